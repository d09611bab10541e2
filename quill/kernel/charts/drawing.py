"""Turns a figure into a PNG, rendering it once."""

import io
import re
import warnings
from functools import cache

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import Collection, PathCollection
from matplotlib.container import BarContainer
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.layout_engine import TightLayoutEngine
from matplotlib.patches import Patch, Rectangle, Wedge
from matplotlib.text import Text
from matplotlib.transforms import Bbox

from quill.contract.limits import CHART_SIDE
from quill.kernel.charts import crowds, ticks

_DPI = 150
_MOST_PIXELS = 5_000_000
_MARGIN_INCHES = 0.15
_MILLIONS = re.compile(r"-?\d(\.\d+)?e\+(0[6-9]|1[01])")
_CJK_FONTS = ("WenQuanYi Micro Hei", "Noto Sans CJK SC", "Noto Sans CJK JP", "Droid Sans Fallback")


@cache
def font_families() -> list[str]:
    installed = {font.name for font in fontManager.ttflist}
    return ["DejaVu Sans", *[name for name in _CJK_FONTS if name in installed][:1]]


def png(figure: Figure) -> bytes:
    canvas = FigureCanvasAgg(figure)
    figure.set_dpi(_dpi(figure.bbox_inches))
    renderer = canvas.get_renderer()  # type: ignore[no-untyped-call]
    _restore_fonts(figure)
    for axes in figure.axes:
        _dress(axes)
        ticks.tidy(axes, renderer)
    engine = figure.get_layout_engine() or (TightLayoutEngine() if len(figure.axes) > 1 else None)
    if engine:
        with warnings.catch_warnings(action="ignore"):  # A layout that can't be bettered is left as it is.
            engine.execute(figure)
    # With an engine, or with bbox_inches="tight", matplotlib would go through the whole figure twice.
    figure.set_layout_engine(None)
    for axes in figure.axes:
        crowds.ease(axes, renderer)
    frame = _frame(figure, figure.get_tightbbox(renderer))
    out = io.BytesIO()
    canvas.print_figure(
        out, format="png", dpi=_dpi(frame), bbox_inches=frame, pil_kwargs={"compress_level": 3}
    )
    return out.getvalue()


def is_blank(figure: Figure) -> bool:
    """Whether no data shows. Frames, titles and labels alone are blank."""
    return not figure.images and not any(map(_shows_data, figure.axes))


def _dpi(frame: Bbox) -> float:
    by_area = (_MOST_PIXELS / (frame.width * frame.height)) ** 0.5
    return float(min(_DPI, by_area, (CHART_SIDE - 1) / max(frame.size)))


def _frame(figure: Figure, content: Bbox) -> Bbox:
    """All that is drawn, unless a stray label is so far out that the chart would shrink to a dot."""
    reach = figure.bbox_inches.expanded(3, 3)
    return (Bbox.intersection(content, reach) or figure.bbox_inches).padded(_MARGIN_INCHES)


def _dress(axes: Axes) -> None:
    for line in axes.lines:
        if np.shape(line.get_xydata())[0] == 1 and line.get_marker() in ("None", ""):
            line.set_marker("o")  # A line through one point draws nothing.
    for text in (axes.title, axes.xaxis.label, axes.yaxis.label, *axes.texts):
        text.set_text(text.get_text().replace(r"\$", "$"))
        if _MILLIONS.fullmatch(text.get_text()):  # How `bar_label` writes them unless told otherwise.
            value = float(text.get_text())
            text.set_text(f"{value / 1e6:.4g}M" if abs(value) < 1e9 else f"{value / 1e9:.4g}B")
    if any(isinstance(patch, Wedge) for patch in axes.patches):
        for text in axes.texts:
            if text.get_text().endswith("%") and text.get_bbox_patch() is None:
                text.set_bbox({"boxstyle": "round,pad=0.2", "color": "white", "alpha": 0.8})
    if axes.name == "rectilinear":
        _trim_grid(axes)


def _trim_grid(axes: Axes) -> None:
    """Keep the lines that help to read a value: none across bars, an image or a second scale."""
    bars = [bars.orientation for bars in axes.containers if isinstance(bars, BarContainer)]
    if axes.images or not axes.patch.get_visible():
        axes.grid(False)
    elif "horizontal" in bars:
        axes.grid(False, axis="y")
    elif bars or not axes.collections:
        axes.grid(False, axis="x")


def _restore_fonts(figure: Figure) -> None:
    """`plt.style.use`, or a font that is not installed, must not bring back empty boxes or mathematics."""
    if mpl.rcParams["font.family"] != font_families() or mpl.rcParams["text.parse_math"]:
        for text in figure.findobj(Text):
            text.set(fontfamily=font_families(), parse_math=False)


def _shows_data(axes: Axes) -> bool:
    return bool(
        axes.images
        or axes.tables
        or (axes.patches and axes.texts)
        or any(np.isfinite(line.get_xydata()).all(axis=1).any() for line in axes.lines)
        or any(map(_has_area, axes.patches))
        or any(map(_has_marks, axes.collections))
    )


def _has_area(patch: Patch) -> bool:
    return not isinstance(patch, Rectangle) or abs(patch.get_width() * patch.get_height()) > 0


def _has_marks(collection: Collection) -> bool:
    if isinstance(collection, PathCollection):
        return bool(np.isfinite(np.ma.filled(collection.get_offsets(), np.nan)).all(axis=1).any())
    return collection.get_array() is not None or len(collection.get_paths()) > 0
