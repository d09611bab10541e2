"""Decides which figure is saved under which name, however the model's code asks for it.

As in a notebook, pyplot lets go of a figure once it is saved or shown and when the step ends, so the next
plot never lands on top of it. The figure itself can still be changed and saved again.
"""

import gc
import logging
import os
import warnings
from itertools import count
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from quill.contract.names import clash_key
from quill.kernel.charts import drawing
from quill.kernel.tools.file_names import safe_name, unused_name
from quill.kernel.tools.saving import store

_SAVEFIG = Figure.savefig
_BE_EXPLICIT = "Save each chart right after drawing it, or pass its figure: save_chart('name', fig)."


def setup() -> None:
    plt.switch_backend("agg")
    mpl.rc_file(Path(__file__).with_name("quill.mplstyle"), use_default_template=False)
    mpl.rcParams["font.family"] = drawing.font_families()
    # A fallback font with no bold face would be reported for every title.
    logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)
    # seaborn measures labels in its theme's font, which is replaced on saving.
    warnings.filterwarnings("ignore", "Glyph", module="seaborn")


def warm() -> None:
    """Load pandas' plotting, the fonts, the renderer and the PNG writer, leaving pyplot as it was."""
    figure = Figure(figsize=(2, 1))
    pd.Series([1]).plot.bar(ax=figure.subplots(), title="a")
    drawing.png(figure)


class Charts:
    """The charts of the current question. The newest instance receives pyplot's own ways of saving."""

    def __init__(self, folder: Path) -> None:
        self._folder = Path(folder)
        self._saved: dict[str, bool] = {}
        """Whether each of this question's charts is blank."""
        self._this_step: list[str] = []
        self._asked: dict[str, str] = {}
        """The file behind each name as the code wrote it."""
        self._file_of: WeakKeyDictionary[Figure, str] = WeakKeyDictionary()
        self._shown: list[Figure] = []
        self._left_over: list[Figure] = []
        """Unsaved by the last step that drew anything."""
        self._last: Figure | None = None
        self._hook()

    def begin(self) -> None:
        """Start a question. The last one's files have been collected, and would count against the limits."""
        plt.close("all")
        for name in self._saved:
            (self._folder / name).unlink(missing_ok=True)
        for record in (
            self._saved,
            self._this_step,
            self._asked,
            self._file_of,
            self._shown,
            self._left_over,
        ):
            record.clear()

    def save_chart(self, filename: Any = None, figure: Any = None) -> str:
        """Save `figure`, or the chart that was just drawn, and return the file's name."""
        if filename is not None and not isinstance(filename, str | os.PathLike):
            filename, figure = figure, filename
        wanted = "" if filename is None else str(filename)
        chosen = None if figure is None else _figure_of(figure)
        if chosen is None or not chosen.axes:
            chosen = self._waiting()
        if chosen is not None:
            return self._save(chosen, wanted)
        if self._last is not None and self._last.stale:
            return self._save(self._last, wanted)
        if wanted and (name := self.resolve(wanted)) in self._saved:
            return name
        if self._last is not None and self._last in self._file_of:
            return self._save(self._last, wanted)
        raise ValueError("There is no chart to save. Draw it first, and save it before plt.close().")

    def end_step(self, final: bool = False, failed: bool = False) -> dict[str, bool]:
        """Return whether each chart saved in this step is blank, by name.

        `final` also saves what was drawn and never saved. `failed` forgets what the step left half drawn.
        """
        unsaved, shown = _open_charts(), list(self._shown)
        plt.close("all")
        self._shown.clear()
        if unsaved or shown or self._this_step:
            self._left_over = [] if failed else unsaved
        try:
            for figure in [*([] if failed else shown), *(self._left_over if final else [])]:
                self._save(figure, "")
            return {name: self._saved[name] for name in self._this_step}
        finally:
            self._this_step.clear()

    def resolve(self, path: str | os.PathLike[str]) -> str:
        """The saved chart that the code means by `path`; `path` itself if there is none."""
        wanted = str(path)
        return self._asked.get(wanted) or self._existing(safe_name(wanted, ".png")) or wanted

    def _existing(self, name: str) -> str | None:
        return next((other for other in self._saved if clash_key(other) == clash_key(name)), None)

    def _waiting(self) -> Figure | None:
        """The one unsaved figure that a call without a figure can mean."""
        drawn = _open_charts()
        current = plt.gcf() if plt.get_fignums() else None
        if len(drawn) > 1 and current in drawn[:-1]:  # An older figure is current only if the code chose it.
            return current
        empty = [current] if current is not None and current.axes else []
        candidates = drawn or self._shown or empty or ([] if self._this_step else self._left_over)
        if len(candidates) > 1:
            raise ValueError(
                f"{len(candidates)} figures are unsaved, so it is unclear which to save. {_BE_EXPLICIT}"
            )
        return candidates[0] if candidates else None

    def _save(self, figure: Figure, wanted: str) -> str:
        name = self._file_of.get(figure)
        if name is None or figure.stale:
            name = self._name_for(figure, wanted)
            self._write(figure, name)
        elif wanted and self.resolve(wanted) != name and self._has_second_name(name):
            raise ValueError(
                f"This chart is already saved as {name}, and no other is waiting. {_BE_EXPLICIT}"
            )
        if name not in self._this_step:
            self._this_step.append(name)
        if wanted and self._asked.get(wanted) not in self._this_step:
            self._asked[wanted] = name
        return name

    def _has_second_name(self, name: str) -> bool:
        return any(safe_name(asked, ".png") != name for asked, to in self._asked.items() if to == name)

    def _name_for(self, figure: Figure, wanted: str) -> str:
        if not wanted:
            return next(name for n in count(1) if not self._existing(name := f"chart_{n}.png"))
        name = self._asked.get(wanted) or safe_name(wanted, ".png")
        # Within a step only the same figure may take a name again. In a later step, any figure redraws it.
        name = unused_name(name, [other for other in self._this_step if other != self._file_of.get(figure)])
        return self._existing(name) or name

    def _write(self, figure: Figure, name: str) -> None:
        plt.close(figure)
        for waiting in (self._shown, self._left_over):
            if figure in waiting:
                waiting.remove(figure)
        if self._last is not None:
            gc.collect()  # An old figure is a cycle, with megabytes of pixels that Python does not count.
        store(self._folder / name, iter([drawing.png(figure)]))
        figure.stale = False  # From here on, matplotlib sets it at any change.
        self._saved[name] = drawing.is_blank(figure)
        for replaced in [other for other, file in self._file_of.items() if file == name]:
            del self._file_of[replaced]
        self._file_of[figure] = name
        self._last = figure

    def _show(self, figures: list[Figure]) -> None:
        """Saving waits for the end of the step, since the code may still give the chart a name."""
        for figure in figures:
            plt.close(figure)
            if figure not in self._shown and not drawing.is_blank(figure):
                self._shown.append(figure)

    def _hook(self) -> None:
        def savefig(figure: Figure | None, fname: Any, **options: Any) -> str | None:
            if isinstance(fname, str | os.PathLike):
                return self.save_chart(fname, figure)
            _SAVEFIG(figure or plt.gcf(), fname, **options)
            return None

        hooks: list[tuple[object, str, object]] = [
            (Figure, "savefig", savefig),
            (plt, "savefig", lambda fname, **options: savefig(None, fname, **options)),
            (Figure, "show", lambda figure, *_, **__: self._show([figure])),
            (plt, "show", lambda *_, **__: self._show(_open_charts())),
            # The layout is worked out on saving, after the labels have been turned.
            (Figure, "tight_layout", lambda *_, **__: None),
        ]
        for owner, attribute, hook in hooks:
            setattr(owner, attribute, hook)


def _open_charts() -> list[Figure]:
    """Pyplot's figures that show data, oldest first. Which of them is current does not change."""
    if not plt.get_fignums():
        return []
    current = plt.gcf()
    figures = [plt.figure(number) for number in plt.get_fignums()]
    plt.figure(current)
    return [figure for figure in figures if not drawing.is_blank(figure)]


def _figure_of(thing: Any) -> Figure | None:
    """The figure behind whatever a plotting call returned. `plt` itself means the current chart."""
    if thing is plt:
        return None
    first = next(iter(np.ravel(thing)), None) if isinstance(thing, np.ndarray | list | tuple) else thing
    figure = getattr(getattr(first, "figure", None), "figure", None)
    if not isinstance(figure, Figure):
        raise TypeError(f"save_chart takes a file name and a Figure or Axes, not {type(thing).__name__}.")
    return figure
