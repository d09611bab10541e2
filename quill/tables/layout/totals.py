"""Totals rows, which would be counted twice. One is set aside when its label and its sums both say so."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from duckdb import DuckDBPyConnection

from quill.contract.limits import MB
from quill.tables.cells.numbers import Number, amounts, parse_number
from quill.tables.quoting import counted, listed, literal
from quill.tables.raw import Mark, Note, Row, restage, staged_rows

_TOTAL = "totals?|totale|totaal|totalt|totaux"
_SUM = (
    r"sum|summe|suma|summa|gesamt\w*|insgesamt|zwischensumme|razem|celkem|toplam"
    "|итого|всего|合计|合計|总计|總計|総計|小计|小計|합계"
)
_WORDS = f"(?:grand |sub-? ?|sous-)?(?:{_TOTAL})|{_SUM}"
_MEANS = "average|mean|avg"
_LABEL = rf"(?i)\W*(?:(?:{_WORDS}|all|overall)\b.{{0,40}}|.{{1,40}}\b(?:{_WORDS})\W*|(?:{_MEANS})\W*)"
_BARE = rf"(?i)\W*(?:{_WORDS})\W*"
_LABEL_CELLS = 4
_MAX_CANDIDATES = 20_000
_FEW_VALUES = 50_000
_BARE_BYTES = 30
_mentions_label = re.compile(rf"(?:{_TOTAL}|{_SUM}|{_MEANS}|overall|all(?<!\wall))\b").search
"""For text in lower case. Each branch starts with a letter, which lets `re` skip ahead."""


def label_at(row: Row) -> int | None:
    """Where the row has a label that a totals row might have."""
    cells = row[:_LABEL_CELLS]
    if not _mentions_label(" ".join(cells).lower()):
        return None
    return next((i for i, cell in enumerate(cells) if re.fullmatch(_LABEL, cell.strip())), None)


def _is_bare(label: str) -> bool:
    return re.fullmatch(_BARE, label) is not None


def may_be_category(label: str, rows: int) -> bool:
    """A label that recurs may be one, as in statistics by sex: male, female, total."""
    return rows > 1 and not re.match("(?i)sub|zwischen|sous", label)


def stored_labels(db: DuckDBPyConnection, source: str) -> dict[str, int]:
    """The bare labels in a table that was not read row by row, and how many rows have each."""
    found: Counter[str] = Counter()
    for n, kind in enumerate(db.sql(f"FROM {source}").types[:_LABEL_CELLS], 1):
        if kind.id != "varchar":
            continue
        labels = f"(SELECT #{n} AS label FROM {source} WHERE strlen(#{n}) <= {_BARE_BYTES})"
        matches = f"regexp_full_match(label, {literal(_BARE)})"
        [(distinct,)] = db.execute(f"SELECT approx_count_distinct(label) FROM {labels}").fetchall()
        # Testing each value once is ten times as quick. The LIMIT keeps DuckDB from testing before it groups.
        query = (
            f"FROM (SELECT label, count(*) FROM {labels} GROUP BY 1 LIMIT {100 * _FEW_VALUES}) WHERE {matches}"
            if distinct < _FEW_VALUES
            else f"SELECT label, count(*) FROM {labels} WHERE {matches} GROUP BY 1"
        )
        found.update(dict(db.execute(f"{query} ORDER BY 1").fetchmany(_MAX_CANDIDATES)))
    return {label: rows for label, rows in found.items() if _is_bare(label)}


def totals_kept(labels: Iterable[str]) -> list[Note]:
    """Warn of rows that are labelled as totals and stay in the table."""
    bare = list(dict.fromkeys(label.strip() for label in labels if _is_bare(label)))
    text = f"rows labelled {listed(bare)} were kept and may be totals of others: leave them out of sums if so"
    return [Note(text, matters=True)] if bare else []


@dataclass
class Sums:
    """Of a run of rows, by column, under each decimal mark."""

    rows: int = 0
    point: defaultdict[int, float] = field(default_factory=lambda: defaultdict(float))
    comma: defaultdict[int, float] = field(default_factory=lambda: defaultdict(float))

    def add(self, row: Row, columns: Iterable[int]) -> None:
        self.rows += 1
        for i in columns:
            point, comma = amounts(row[i].strip())
            self.point[i] += point
            self.comma[i] += comma

    def include(self, other: "Sums") -> None:
        self.rows += other.rows
        for i in other.point:
            self.point[i] += other.point[i]
            self.comma[i] += other.comma[i]

    def of(self, column: int, mark: Mark) -> float:
        return (self.point if mark == "point" else self.comma).get(column, 0)


def _numbers(row: Row) -> dict[int, Number]:
    return {i: number for i, cell in enumerate(row) if (number := parse_number(cell.strip()))}


def _equals(number: Number, total: float, rows: int, mark: Mark) -> bool:
    """Allow for each part having been rounded, up to a thousandth of the total."""
    value = number.value(mark)
    fraction = number.digits.partition("." if mark == "point" else ",")[2]
    rounding = min(rows * 0.5 * 10.0 ** -len(fraction), abs(value) / 1000)
    return value != 0 and abs(value - total) <= max(rounding, abs(value) * 1e-9)


def _adds_up(row: Row, label: str, sums: Sums) -> bool:
    numbers = _numbers(row)
    divisor = sums.rows if re.match(rf"(?i)\W*(?:{_MEANS})", label) else 1
    if not sums.rows:
        return False
    matches = sum(
        any(_equals(number, sums.of(i, mark) / divisor, sums.rows, mark) for mark in number.marks)
        for i, number in numbers.items()
    )
    figures = sum(number.value("point") != 0 for number in numbers.values())
    if not label:
        wordless = not any(re.search(r"[^\W\d]", cell) for i, cell in enumerate(row) if i not in numbers)
        counts = [n for n in numbers.values() if n.unit != "%" and n.value("point")]
        return wordless and sums.rows > 2 and matches > 0 and matches * 2 >= len(counts)
    if sums.rows == 1:
        return matches == figures > 0 and bool(re.search(_WORDS, label.lower()))
    return matches > 0 and (_is_bare(label) or matches * 2 >= figures)


@dataclass(frozen=True)
class Candidate:
    index: int
    row: Row
    label: str
    misplaced: bool
    """Its label is in a column of numbers or dates, so that it can't be data."""


def _candidates(path: Path, typed: Collection[int]) -> list[Candidate]:
    """The labelled rows, and the last row if it alone has nothing in its first cell."""
    found: list[Candidate] = []
    unnamed: list[Candidate] = []
    for index, row in enumerate(staged_rows(path)):
        if (at := label_at(row)) is not None:
            found.append(Candidate(index, row, row[at].strip(), at in typed))
            if len(found) > _MAX_CANDIDATES:
                break
        elif not unnamed and not row[0].strip():
            unnamed.append(Candidate(index, row, "", misplaced=False))
    return found + [first for first in unnamed if first.index == index]


def _runs(path: Path, candidates: Sequence[Candidate]) -> list[Sums]:
    """The sums of the rows before, between and after the candidates, in the columns where those have numbers."""
    indexes = {candidate.index for candidate in candidates}
    columns = {i for candidate in candidates for i in _numbers(candidate.row)}
    runs = [Sums()]
    for index, row in enumerate(staged_rows(path)):
        if index in indexes:
            runs.append(Sums())
        else:
            runs[-1].add(row, columns)
    return runs


def _proven(candidates: Sequence[Candidate], runs: Sequence[Sums]) -> list[Candidate]:
    everything = Sums()
    for run in runs:
        everything.include(run)
    labels = Counter(candidate.label for candidate in candidates)
    proven, doubted, so_far = [], set(), Sums()
    for candidate, before, after in zip(candidates, runs, runs[1:], strict=False):
        so_far.include(before)
        label, row = candidate.label, candidate.row
        category = all(row) and may_be_category(label, labels[label])
        # Sorting a table by name leaves its total in the middle.
        of_all = candidate.index == 0 or so_far.rows == everything.rows or _is_bare(label)
        wide = [everything] if of_all else []
        near = [before, so_far, after] if re.search(_WORDS, label.lower()) else []
        if candidate.misplaced or (not category and any(_adds_up(row, label, s) for s in wide + near)):
            proven.append(candidate)
        else:
            doubted.add(label)
    return [candidate for candidate in proven if candidate.misplaced or candidate.label not in doubted]


def _may_have_labels(path: Path) -> bool:
    with path.open(encoding="utf-8") as file:
        return any(
            _mentions_label(text.lower()) for text in iter(lambda: file.read(MB) + file.readline(), "")
        )


def remove_totals(path: Path, typed: Collection[int], last: Row) -> list[Note]:
    """Take the totals out of a staged table, whose last row is `last`."""
    if not last or (last[0].strip() and not _may_have_labels(path)):
        return []
    candidates = _candidates(path, typed)
    proven = _proven(candidates, _runs(path, candidates)) if 0 < len(candidates) <= _MAX_CANDIDATES else []
    indexes = {candidate.index for candidate in proven}
    notes = totals_kept(candidate.label for candidate in candidates if candidate.index not in indexes)
    if proven:
        restage(path, (row for index, row in enumerate(staged_rows(path)) if index not in indexes))
        text = listed((" ".join(filter(None, candidate.row)) for candidate in proven), 2, 60)
        notes.insert(0, Note(f"{counted(len(proven), 'totals row')} set aside: {text}", matters=True))
    return notes
