"""Which charts belong to an answer."""

import re
from collections.abc import Mapping
from pathlib import PurePosixPath

from quill.checks.judge.record import Chart, Record
from quill.contract.report import QuillReport

_KIND = (
    r"(?:charts?|plots?|graphs?|histograms?|heat[ ]?maps?|(?:box|scatter|bar|line)plots?|visuali[sz]ations?)"
)
_ASKED = re.compile(
    rf"""(?:^|[.,;:?!]\s*|\b(?:and|then|also|now|please|you|to)\s+)
        (?:chart|plot|graph|draw)\s+(?!(?:of|is|has|had|size)\b)\w
      | \bvisuali[sz]e\b
      | (?:^|\b(?:an?|one|two|three|as|with|some|separate)\s+)(?:[\w-]+\s+){{0,2}}{_KIND}\b
        (?!\s+of\s+(?:accounts|land))
      | \b(?:bar|line|pie|scatter|box)[ -]{_KIND}
      | 图表|画图|[柱条]状?形?图|折线图|饼图""",
    re.IGNORECASE | re.VERBOSE,
)
_NOT_ASKED = re.compile(
    rf"\b(?:no|not|without|don't|skip)\b(?: \w+){{0,3}} (?:{_KIND}|draw|visuali[sz]e)"
    rf"|\b(?:which|what|many|each|per|that|this|(?:in|from|on|does|explain) (?:the|your))(?: \w+)? {_KIND}",
    re.IGNORECASE,
)
_FILE = re.compile(r"[\w-]{1,80}\.(?:png|svg|jpe?g)\b")


def choose_charts(
    answer: QuillReport, record: Record, charts: Mapping[str, Chart], unanswerable: bool
) -> tuple[list[str], list[str]]:
    """The answer's charts, and the reasons to refuse them."""
    typed = {entry.step.number for entry in record.current if entry.trace.typed_chart}
    listed = [path if path in charts else PurePosixPath(path).name for path in answer.chart_paths]
    names = list(dict.fromkeys(listed)) or _standing(record, charts, typed)
    mentioned = [
        name
        for finding in answer.findings
        for name in _FILE.findall(record.entries[-1].trace.mask(finding))
        if not any(name in entry.trace.shown for entry in record.entries)
    ]
    refusals = []
    for name in dict.fromkeys(names + mentioned):
        if name not in charts:
            refusals.append(
                f"No chart {name!r} was saved for this question. "
                "Draw it, then use the path that save_chart() returns."
            )
        elif charts[name].blank:
            refusals.append(f"The chart {name!r} is blank. Draw on it before save_chart().")
        elif charts[name].step in typed:
            refusals.append(
                f"The chart {name!r} shows values that you typed. Plot what load_dataset() or sql() returns."
            )
    if not names and not unanswerable and _ASKED.search(_NOT_ASKED.sub("", record.questions[-1])):
        refusals.append(
            "The question asks for a chart. Draw it with plt, call save_chart(), then answer again."
        )
    return names, refusals


def _standing(record: Record, charts: Mapping[str, Chart], typed: set[int]) -> list[str]:
    """The saved charts, less those that the model has had another go at."""
    sound = {name: chart for name, chart in charts.items() if not chart.blank and chart.step not in typed}
    last = max((chart.step for chart in sound.values()), default=0)
    abandoned = {entry.step.number for entry in record.current if entry.step.error or entry.trace.masks}
    standing = [name for name, chart in sound.items() if chart.step == last or chart.step not in abandoned]
    return standing or [
        name for name, chart in charts.items() if chart.step == record.entries[-1].step.number
    ]
