"""Keeps a chart readable, and quick to draw, when it has far more points, bars or labels than usual."""

from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.collections import PathCollection
from matplotlib.colors import to_rgba
from matplotlib.container import BarContainer
from matplotlib.transforms import Bbox

_MANY_POINTS = 5000
_SMALLEST_POINT = 2.0
_MANY_LABELS = 50
_LONGEST_LEGEND = 60


def ease(axes: Axes, renderer: RendererBase) -> None:
    for points in axes.collections:
        if isinstance(points, PathCollection):
            _shrink(points)
    for bars in axes.containers:
        if isinstance(bars, BarContainer):
            _outline_thin(bars, pixel=72 / axes.figure.dpi)
    if len(axes.texts) > _MANY_LABELS:
        _hide_overlaps(axes, renderer)
    # No reader can tell so many colours apart, and the list would run off the picture.
    if (legend := axes.get_legend()) and len(legend.texts) > _LONGEST_LEGEND:
        legend.remove()
    elif legend and len(axes.figure.axes) == 1 and _hides_data(axes, legend.get_window_extent(renderer)):
        legend.set_loc("upper left")
        legend.set_bbox_to_anchor((1.01, 1))


def _hides_data(axes: Axes, box: Bbox) -> bool:
    lines = (
        line.get_transform().transform_path(line.get_path())
        for line in axes.lines
        if line.get_linestyle() != "None"
    )
    bars = [
        bar.get_window_extent() for bars in axes.containers if isinstance(bars, BarContainer) for bar in bars
    ]
    return bool(box.count_overlaps(bars)) or any(path.intersects_bbox(box, filled=False) for path in lines)


def _shrink(points: PathCollection) -> None:
    """At their usual size they would merge into one blot. Sizes that differ are data, and stay."""
    count, sizes = len(points.get_offsets()), points.get_sizes()  # type: ignore[arg-type]
    if count > _MANY_POINTS and len(sizes) == 1:
        points.set_sizes(sizes.clip(max=max(20 * _MANY_POINTS / count, _SMALLEST_POINT)))
        points.set_linewidth(0.3)


def _outline_thin(bars: BarContainer, pixel: float) -> None:
    """A bar under a pixel thick may be rounded to nothing, though it is the longest of them all."""
    for bar in bars:
        box = bar.get_window_extent()
        hollow = not to_rgba(bar.get_facecolor())[3]  # Its own outline is all that shows of it.
        if not hollow and abs(box.height if bars.orientation == "horizontal" else box.width) < 1:
            bar.set(edgecolor=bar.get_facecolor(), linewidth=pixel)


def _hide_overlaps(axes: Axes, renderer: RendererBase) -> None:
    """A slanted label's box is mostly empty, so it says nothing of overlaps."""
    axes.apply_aspect()
    shown: list[Bbox] = []
    for text in axes.texts:
        if text.get_visible() and text.get_text() and text.get_rotation() % 90 == 0:
            box = text.get_window_extent(renderer)
            if box.count_overlaps(shown):
                text.set_visible(False)
            else:
                shown.append(box)
