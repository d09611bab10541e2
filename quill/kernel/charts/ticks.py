"""Makes an axis readable: plain numbers, and labels that don't run into each other."""

import math
import textwrap

import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backend_bases import RendererBase
from matplotlib.category import StrCategoryLocator
from matplotlib.patches import Rectangle

_LINE_HEIGHT = 1.2
_TALLEST_INCHES = 16
_WRAPPED_LINES = 6
_LONGEST_LABEL = 45


class _Thousands(ticker.ScalarFormatter):
    """1.5M where two decimals tell every tick exactly; otherwise 1,500,025."""

    def format_ticks(self, values: list[float]) -> list[str]:
        for unit, size in (("B", 1e9), ("M", 1e6)):
            scaled = np.asarray(values) / size
            if 1 <= np.abs(scaled).max(initial=0) < 1e6 and np.abs(scaled - scaled.round(2)).max() < 1e-10:
                return [self.fix_minus(f"{x:,.8g}{unit}") if x else "0" for x in scaled.round(2)]
        texts = super().format_ticks(values)
        if self.get_offset():
            return texts
        places = len(texts[0].partition(".")[2]) if texts else 0
        return [self.fix_minus(f"{x:z,.{places}f}") for x in values]


class _PlainLog(ticker.LogFormatter):
    """The default writes its powers as mathematics, which the style turns off."""

    def __call__(self, x: float, pos: int | None = None) -> str:
        return self.fix_minus(f"{x:,.12g}") if super().__call__(x, pos) else ""


def tidy(axes: Axes, renderer: RendererBase) -> None:
    for axis in (axes.xaxis, axes.yaxis):
        _plain_numbers(axis)
    if axes.name != "rectilinear" or not axes.axison:
        return
    if isinstance(locator := axes.xaxis.get_major_locator(), ticker.AutoLocator) and _whole_x(axes):
        locator.set_params(integer=True)
    _space_rows(axes)
    _space_columns(axes, renderer)


def _plain_numbers(axis: Axis) -> None:
    formatter = axis.get_major_formatter()
    # Below 10,000 a number may be a year.
    if type(formatter) is ticker.ScalarFormatter and np.abs(axis.get_view_interval()).max() >= 10_000:
        axis.set_major_formatter(_Thousands())
    if isinstance(formatter, ticker.LogFormatterMathtext):
        axis.set_major_formatter(_PlainLog())
    if isinstance(axis.get_minor_formatter(), ticker.LogFormatterMathtext):
        axis.set_minor_formatter(_PlainLog())


def _whole_x(axes: Axes) -> bool:
    """Whether lines and bars stand only at whole numbers, so that a tick at 2021.5 would mean nothing."""
    places = [np.asarray(line.get_xydata())[:, 0] for line in axes.lines]
    places += [np.array(bar.get_center()[:1]) for bar in axes.patches if isinstance(bar, Rectangle)]
    return bool(places) and not axes.collections and np.allclose((np.concatenate(places) + 0.5) % 1, 0.5)


def _labels(axis: Axis) -> tuple[list[float], list[str]]:
    """The labelled places in view, from the formatter: a tick object for each of thousands is slow."""
    places = list(axis.get_majorticklocs())
    low, high = sorted(axis.get_view_interval())
    pairs = zip(places, map(str, axis.get_major_formatter().format_ticks(places)), strict=True)
    shown = [(place, label) for place, label in pairs if label and low <= place <= high]
    return [place for place, _ in shown], [label for _, label in shown]


def _is_categorical(axis: Axis) -> bool:
    return isinstance(axis.get_major_locator(), ticker.FixedLocator | StrCategoryLocator)


def _line_pixels(axis: Axis) -> float:
    return float(axis.get_major_ticks(1)[0].label1.get_fontsize()) * _LINE_HEIGHT * axis.axes.figure.dpi / 72


def _thin(axis: Axis, places: list[float], labels: list[str], every: int) -> None:
    if every > 1:
        axis.set_ticks(places[::every], labels[::every])
        axis.set_ticks([], minor=True)


def _fold(axis: Axis, places: list[float], labels: list[str]) -> list[str]:
    """Break labels so long that they would leave the data a corner of the picture."""
    if any(len(label) > _LONGEST_LABEL for label in labels):
        labels = [textwrap.fill(label, _LONGEST_LABEL, max_lines=3, placeholder="…") for label in labels]
        axis.set_ticks(places, labels)
    return labels


def _lines(labels: list[str]) -> int:
    return max((label.count("\n") + 1 for label in labels), default=1)


def _level(axis: Axis) -> None:
    axis.set_tick_params(labelrotation=0)
    for label in axis.get_majorticklabels():
        label.set_horizontalalignment("center")


def _wrapped(labels: list[str], share: float) -> list[str] | None:
    """The labels broken at spaces to `share` of the longest one's width, if a few lines do it."""
    width = max(int(share * max(len(part) for label in labels for part in label.split("\n"))), 1)
    wrapped = [
        textwrap.wrap(label, width, break_long_words=False, break_on_hyphens=False) for label in labels
    ]
    if all(len(lines) <= _WRAPPED_LINES and all(len(line) <= width for line in lines) for lines in wrapped):
        return ["\n".join(lines) for lines in wrapped]
    return None


def _space_rows(axes: Axes) -> None:
    """A bar without its name says nothing, so the figure grows before any label is dropped."""
    figure = axes.get_figure(root=True)
    if figure is None or not _is_categorical(axes.yaxis):
        return
    places, labels = _labels(axes.yaxis)
    labels = _fold(axes.yaxis, places, labels)
    needed = len(places) * _lines(labels) * _line_pixels(axes.yaxis)
    if needed > axes.bbox.height:
        height = figure.get_figheight()
        figure.set_figheight(max(height, min(height * 1.1 * needed / axes.bbox.height, _TALLEST_INCHES)))
        _thin(axes.yaxis, places, labels, math.ceil(needed / axes.bbox.height))


def _space_columns(axes: Axes, renderer: RendererBase) -> None:
    """Level if the labels fit or can be wrapped to fit, else slanted, and thinned if they still touch."""
    axis = axes.xaxis
    places, labels = _labels(axis)
    if not places:
        return
    sample = axis.get_major_ticks(1)[0].label1
    line = _line_pixels(axis)
    room = axes.bbox.width / len(places)
    if len(places) > 1:
        pixels = axes.get_xaxis_transform().transform([(place, 0) for place in places])[:, 0]
        room = max(float(np.median(np.diff(np.sort(pixels)))), 1e-3)
    longest = sorted((part for label in labels for part in label.split("\n")), key=len)[-5:]
    font = sample.get_fontproperties()
    widest = max(renderer.get_text_width_height_descent(part, font, False)[0] for part in longest)
    fits = widest + line / 2 <= room
    if (
        not fits
        and _is_categorical(axis)
        and (wrapped := _wrapped(labels, 0.9 * (room - line / 2) / max(widest, 1)))
    ):
        axis.set_ticks(places, wrapped)
        _level(axis)
        return
    if fits:
        if sample.get_rotation() == 90:  # What pandas gives every bar chart.
            _level(axis)
        return
    if _is_categorical(axis):
        labels = _fold(axis, places, labels)
        line *= _lines(labels)
    upright = line * 0.9 <= room < line * 1.3
    if _is_categorical(axis) and not upright:
        _thin(axis, places, labels, math.ceil(line * 1.3 / room))
    axis.set_tick_params(labelrotation=90 if upright else 45)
    if axis.get_ticks_position() != "top":
        for label in axis.get_majorticklabels():
            label.set(rotation_mode="xtick", horizontalalignment="center")
