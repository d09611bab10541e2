"""Turns a figure into a PNG, rendering it once."""

import io
import warnings

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import Collection, PathCollection
from matplotlib.container import BarContainer
from matplotlib.figure import Figure
from matplotlib.layout_engine import TightLayoutEngine
from matplotlib.patches import Patch, Rectangle
from matplotlib.transforms import Bbox

from quill.contract.files import CHART_SIDE
from quill.kernel import ticks

_DPI = 150
_MOST_PIXELS = 5_000_000
_MARGIN_INCHES = 0.15


def png(figure: Figure) -> bytes:
    canvas = FigureCanvasAgg(figure)
    figure.set_dpi(_dpi(figure.bbox_inches))
    renderer = canvas.get_renderer()  # type: ignore[no-untyped-call]
    for axes in figure.axes:
        _dress(axes)
        ticks.tidy(axes, renderer)
    engine = figure.get_layout_engine() or (TightLayoutEngine() if len(figure.axes) > 1 else None)
    if engine:
        with warnings.catch_warnings(action="ignore"):  # A layout that can't be bettered is left as it is.
            engine.execute(figure)
    # With an engine, or with bbox_inches="tight", matplotlib would go through the whole figure twice.
    figure.set_layout_engine(None)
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
    bars = [bars.orientation for bars in axes.containers if isinstance(bars, BarContainer)]
    is_twin = not axes.patch.get_visible()
    if axes.name == "rectilinear" and (bars or axes.lines) and not axes.images and not is_twin:
        axes.grid(True, axis="x" if "horizontal" in bars else "y")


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
