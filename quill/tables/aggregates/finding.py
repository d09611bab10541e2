"""Find a table's aggregates: by runs of rows, then by categories, then by what is left of their labels."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from quill.tables.aggregates.categories import Pivot, pivots
from quill.tables.aggregates.evidence import Line, weigh
from quill.tables.aggregates.labels import Label, statistic_of
from quill.tables.aggregates.lines import LineReader
from quill.tables.aggregates.periods import LENGTHS, period_of, summed_periods
from quill.tables.aggregates.runs import Match, breakdowns, find_sums, has_unexplained_mark
from quill.tables.quoting import counted, listed, shown
from quill.tables.raw import Note
from quill.tables.typed import HEAD, TypedTable

_LAST_ROWS = 8
_FEW_MEMBERS = 24


@dataclass
class Aggregates:
    labels: dict[int, str] = field(default_factory=dict)
    """The rows that are set aside, with what each is called."""
    added: dict[str, str] = field(default_factory=dict)
    """Columns that tell apart rows that must not be added together: a name, and its SQL."""
    notes: list[Note] = field(default_factory=list)
    crossed: bool = False
    """Something was found by a category or a breakdown, which may not hold for a family's other members."""


def find_aggregates(table: TypedTable, headings: Collection[int]) -> Aggregates:
    """The members of a family are searched one by one, but many are searched together first, as most have none."""
    if len(table.members) == 1:
        return _find(table, headings)
    if len(table.members) > _FEW_MEMBERS and not (found := _find(table, headings)).crossed:
        return found
    found, cases = Aggregates(), defaultdict(list)
    for rows in table.members:
        own = _find(table.member(rows), {row - rows.start for row in headings if row in rows})
        found.labels |= {row + rows.start: label for row, label in own.labels.items()}
        found.notes += (note for note in own.notes[bool(own.labels) :] if note not in found.notes)
        for name, sql in own.added.items():
            cases[name].append(f"WHEN n >= {rows.start} AND n < {rows.stop} THEN {sql}")
    found.added = {name: f"CASE {' '.join(own)} END" for name, own in cases.items()}
    found.notes[:0] = _set_aside(found.labels)
    return found


def _find(table: TypedTable, headings: Collection[int]) -> Aggregates:
    found = Aggregates()
    if not table.roles.measures or table.rows < 2:
        return found
    reader = LineReader(table, headings)
    for lines in _attempts(reader, headings):
        parts = [(part, find_sums(part, reader.units)) for part in _parts(table, lines)]
        matches = [match for _, own in parts for match in own]
        if not has_unexplained_mark(lines, matches):
            break
    for part, own in parts:
        found.labels |= {line.row: reader.name(line) for line in _by_runs(reader, part, own)}
    found.labels |= {line.row: reader.name(line) for line in _by_label(reader, lines, found.labels)}
    aside = {*found.labels, *headings}
    by_runs = len(found.labels)
    suspect = any(line.support and line.row not in aside for line in lines)
    for pivot in pivots(reader, aside, suspect=suspect):
        if categories := _by_categories(pivot, found):
            rows = table.fetch(f"n, coalesce(c{pivot.column}, '')", f"WHERE {pivot.holds(categories)}")
            found.labels |= {n: label for n, label in rows if n not in headings}
            aside.update(found.labels)
    found.crossed = len(found.labels) > by_runs or bool(found.added)
    if not found.crossed and (runs := breakdowns(lines, matches, reader.units)):
        found.crossed, first = True, table.window.start if table.window else 0
        ends = (f"WHEN n < {first + run[0].row} THEN {number}" for number, run in enumerate(runs[1:], 1))
        _add_breakdown(found, f"CASE {' '.join(ends)} ELSE {len(runs)} END", len(runs))
    found.labels |= _statistics(reader, lines, aside)
    found.notes[:0] = _notes(reader, lines, found.labels)
    return found


def _attempts(reader: LineReader, headings: Collection[int]) -> Iterable[list[Line]]:
    if reader.table.rows <= HEAD:
        return [reader.head]
    from quill.tables.aggregates.screening import screenings  # It imports NumPy.

    return screenings(reader, headings)


def _parts(table: TypedTable, lines: list[Line]) -> list[list[Line]]:
    """No run crosses from one file of a family to the next."""
    starts = {rows.start for rows in table.members}
    parts: list[list[Line]] = []
    for line in lines:
        if line.row in starts:
            parts.append([])
        parts[-1].append(line)
    return parts


def _by_runs(reader: LineReader, lines: Sequence[Line], matches: Sequence[Match]) -> list[Line]:
    found = [match.line for match in matches] + [line for line in lines if line.sure]
    kinds = {line.row: reader.labels[line.row][0] for line in lines if line.row in reader.labels}
    found += [line for line in lines[1:] if kinds.get(line.row) is Label.PART and any(line.values)]
    # An opening balance is in its closing balance's run. Beside a column of balances, neither has an amount.
    found += [
        match.far
        for match in matches
        if kinds.get(match.line.row) is Label.BALANCE and kinds.get(match.far.row) is Label.BALANCE
    ]
    found += [
        line for line in (*lines[:1], *lines[-1:]) if kinds.get(line.row) is Label.BALANCE and line.gaps
    ]
    # A total may exceed the figures that are shown by those that are withheld.
    for line in (*lines[:1], *lines[-1:]):
        if kinds.get(line.row) is Label.TOTAL and any(other.gaps for other in lines if other is not line):
            sums = map(sum, zip(*(other.values for other in lines if other is not line), strict=True))
            if any(own > total > 0 for own, total in zip(line.values, sums, strict=True)):
                found.append(line)
    return found


def _by_label(reader: LineReader, lines: Sequence[Line], proven: Collection[int]) -> list[Line]:
    """A word for "total" that marks a sum in most of its rows marks an aggregate in all, rates included."""
    words = {row: text for row, (label, text) in reader.labels.items() if label in (Label.TOTAL, Label.WHOLE)}
    seen, right = Counter(words.values()), Counter(text for row, text in words.items() if row in proven)
    return [line for line in lines if line.row in words and right[text := words[line.row]] * 2 >= seen[text]]


def _by_categories(pivot: Pivot, found: Aggregates) -> list[Line]:
    if not pivot.periods:
        matches = find_sums(pivot.lines, pivot.units)
        if "breakdown" not in found.added and (runs := breakdowns(pivot.lines, matches, pivot.units)):
            cases = (f"WHEN {pivot.holds(run)} THEN {number}" for number, run in enumerate(runs, 1))
            _add_breakdown(found, f"CASE {' '.join(cases)} END", len(runs))
        return [match.line for match in matches]
    if summed := summed_periods(pivot.lines, pivot.units):
        return summed

    def length(line: Line) -> str:
        return LENGTHS.get(len(period_of(line.label) or ()), "other")

    groups = groupby(sorted(pivot.lines, key=length), key=length)
    cases = (f"WHEN {pivot.holds(list(lines))} THEN '{name}'" for name, lines in groups)
    found.added["period_length"] = f"CASE {' '.join(cases)} END"
    text = "periods of different lengths overlap, so use one length at a time: the added column"
    found.notes.append(Note(f"{text} {shown('period_length')} tells them apart", matters=True))
    return []


def _add_breakdown(found: Aggregates, sql: str, count: int) -> None:
    found.added["breakdown"] = sql
    text = f"the rows are {count} breakdowns of the same total, so a sum over all of them counts it {count} times"
    found.notes.append(Note(f"{text}: the added column {shown('breakdown')} tells them apart", matters=True))


def _statistics(reader: LineReader, lines: Sequence[Line], aside: set[int]) -> dict[int, str]:
    """The last rows, where each is the mean, median or the like of the data above it."""
    table = reader.table
    last = [
        (line, function)
        for line in lines[-_LAST_ROWS:]
        if line.row in reader.labels
        and line.row not in aside
        and (function := statistic_of(reader.name(line)))
    ]
    if not last or last[0][0].row < 3 or last[0][0].row < table.rows - _LAST_ROWS:
        return {}
    above = ", ".join(map(str, [-1, *(row for row in aside if row < last[0][0].row)]))
    found = {}
    for line, function in last:
        values = ", ".join(f"coalesce({function}({table.value(i)}), 0)::DOUBLE" for i in table.roles.measures)
        [computed] = table.fetch(values, f"WHERE n < {last[0][0].row} AND n NOT IN ({above})")
        fit = weigh(line.values, computed, 1, reader.units)
        if fit.matched and fit.matched * 2 >= fit.compared:
            found[line.row] = reader.name(line)
    return found


def _set_aside(labels: dict[int, str]) -> list[Note]:
    names = [name for name in dict.fromkeys(labels[row] for row in sorted(labels)) if name]
    which = f": {listed(names, 6)}" if names else ""
    return [Note(f"{counted(len(labels), 'totals row')} set aside{which}", matters=True)] if labels else []


def _notes(reader: LineReader, lines: Sequence[Line], labels: dict[int, str]) -> list[Note]:
    notes = _set_aside(labels)
    kept = [line for line in lines if line.row not in labels and not line.ignored and any(line.values)]
    doubtful = [
        text
        for label, text in (reader.labels[line.row] for line in kept if line.row in reader.labels)
        if label is Label.TOTAL or (label is not Label.STATISTIC and _says_total(label, text))
    ]
    if doubtful:
        text = f"rows labelled {listed(dict.fromkeys(doubtful))} were kept and may be totals of others"
        notes.append(Note(f"{text}: leave them out of sums if so", matters=True))
    style = reader.table.style
    if reader.table.styles and (
        parents := [
            reader.name(line)
            for line in kept
            if line.count == 1
            and line.row + 1 not in labels
            and style(line.row + 1).indent > style(line.row).indent
        ]
    ):
        text = f"the rows indented under {listed(dict.fromkeys(parents))} don't add up to them"
        notes.append(Note(f"{text}, but may be parts of them: all were kept", matters=True))
    return notes


def _says_total(label: Label, text: str) -> bool:
    words = text.lower().replace(",", " ").strip(" ()").split()
    edge = bool({"total", "subtotal", "totals"} & {words[0], words[-1].strip("()")})
    return label is Label.BALANCE or (label is Label.NAMED_TOTAL and edge) or words[0] == "all"
