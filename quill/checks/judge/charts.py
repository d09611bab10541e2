"""Which charts belong to an answer, and whether they plot data."""

import re
from collections.abc import Mapping
from pathlib import PurePosixPath
from typing import NamedTuple

from quill.checks.judge.origins import Basis, Origins
from quill.checks.judge.record import Chart, Entry, Record
from quill.checks.judge.refusal import Refusal
from quill.checks.trace import Origin, has_data, of_kind
from quill.contract.report import QuillReport

_FILE = re.compile(r"[\w-]{1,80}\.(?:png|svg|jpe?g)\b")


class Charts(NamedTuple):
    names: list[str]
    refusals: list[Refusal]
    bases: list[Basis]
    """What their series rest on."""


def choose_charts(
    answer: QuillReport, typed_text: str, record: Record, charts: Mapping[str, Chart], origins: Origins
) -> Charts:
    series = {entry.step.number: _series(entry, origins) for entry in record.current}
    typed = {step for step, bases in series.items() if None in bases}
    unsound = {step for step, bases in series.items() if any(not one or one.refusal for one in bases)}
    listed = [path if path in charts else PurePosixPath(path).name for path in answer.chart_paths]
    names = list(dict.fromkeys(listed)) or _standing(record, charts, unsound)
    shown = "".join(part.text for entry in record.entries for part in entry.trace.output if part.is_computed)
    refusals = []
    for name in dict.fromkeys(names + [name for name in _FILE.findall(typed_text) if name not in shown]):
        if name not in charts:
            why = f"No chart {name!r} was saved for this question. Draw it, and use the path that save_chart() returns."
            refusals.append(Refusal("unknown_chart", why))
        elif charts[name].blank:
            refusals.append(
                Refusal("blank_chart", f"The chart {name!r} is blank. Draw on it before save_chart().")
            )
        elif charts[name].step in typed:
            why = (
                f"The chart {name!r} shows values that you typed. Plot what load_dataset() or sql() returns."
            )
            refusals.append(Refusal("typed_chart", why))
    steps = dict.fromkeys(charts[name].step for name in names if name in charts)
    drawn = [name for name in names if name in charts and not charts[name].blank]
    return Charts(drawn, refusals, [basis for step in steps for basis in series.get(step, ()) if basis])


def _series(entry: Entry, origins: Origins) -> list[Basis | None]:
    """Return the basis of each series that the step drew. Beside data, one with no value of its own is a guide."""
    plotted = entry.trace.plotted
    if any(map(has_data, plotted)):
        plotted = [facts for facts in plotted if of_kind(facts, "data", "value", "random", "assumed")]
    # The typed range over which a fitted line is drawn is not a claim about the data.
    plotted = [facts - {f for f in of_kind(facts, "operand") if f.detail == "range"} for facts in plotted]
    return [origins.of_facts(Origin(entry.step.number, facts=facts)) for facts in plotted if facts]


def _standing(record: Record, charts: Mapping[str, Chart], unsound: set[int]) -> list[str]:
    """Return the saved charts, less those that the model has had another go at."""
    sound = {name: chart for name, chart in charts.items() if not chart.blank and chart.step not in unsound}
    last = max((chart.step for chart in sound.values()), default=0)
    abandoned = {entry.step.number for entry in record.current if entry.step.error or entry.trace.texts}
    standing = [name for name, chart in sound.items() if chart.step == last or chart.step not in abandoned]
    return standing or [
        name for name, chart in charts.items() if chart.step == record.entries[-1].step.number
    ]
