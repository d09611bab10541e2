"""Totals rows, which would be counted twice. One is set aside when its label and its sums both say so."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from quill.tables.numbers import Number, parse_number
from quill.tables.quoting import counted, listed
from quill.tables.raw import Mark, Note, Row, staged_rows, staging

_WORDS = (
    r"(?:grand |sub-? ?|sous-)?(?:totals?|totale|totaal|totalt|totaux)|sum|summe|suma|summa"
    r"|gesamt\w*|insgesamt|zwischensumme|razem|celkem|итого|всего|合计|合計|总计|總計|総計|小计|小計|합계|toplam"
)
_MEANS = "average|mean|avg"
_LABEL_CELLS = 4
_MAX_CANDIDATES = 20_000
_MARKS: tuple[Mark, ...] = ("point", "comma")
_search = re.compile(rf"\b(?:{_WORDS}|{_MEANS}|all|overall)\b").search


def label_at(row: Row) -> int | None:
    """Where the row has a label that a totals row might have."""
    pattern = rf"(?i)\W*(?:(?:{_WORDS}|all|overall)\b.{{0,40}}|.{{1,40}}\b(?:{_WORDS})\W*|(?:{_MEANS})\W*)"
    if not _search(" ".join(row[:_LABEL_CELLS]).lower()):
        return None
    return next((i for i, cell in enumerate(row[:_LABEL_CELLS]) if re.fullmatch(pattern, cell.strip())), None)


def _is_bare(label: str) -> bool:
    return re.fullmatch(rf"(?i)\W*(?:{_WORDS})\W*", label) is not None


def totals_kept(labels: Iterable[str]) -> list[Note]:
    """Warn of rows that are labelled as totals and stay in the table."""
    bare = list(dict.fromkeys(label.strip() for label in labels if _is_bare(label)))
    text = f"rows labelled {listed(bare)} were kept and may be totals of others: leave them out of sums if so"
    return [Note(text, matters=True)] if bare else []


@dataclass
class Sums:
    """Of a run of rows, by column, under each decimal mark."""

    rows: int = 0
    values: defaultdict[tuple[int, Mark], float] = field(default_factory=lambda: defaultdict(float))

    def add(self, row: Row) -> None:
        self.rows += 1
        for i, cell in enumerate(row):
            for mark, value in _values(cell):
                self.values[i, mark] += value

    def plus(self, other: "Sums") -> "Sums":
        values = self.values.copy()
        for key, value in other.values.items():
            values[key] += value
        return Sums(self.rows + other.rows, values)


@lru_cache(maxsize=16384)
def _values(cell: str) -> tuple[tuple[Mark, float], ...]:
    number = parse_number(cell.strip())
    return tuple((mark, number.value(mark)) for mark in _MARKS) if number else ()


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
        any(_equals(number, sums.values[i, mark] / divisor, sums.rows, mark) for mark in number.marks)
        for i, number in numbers.items()
    )
    figures = sum(number.value("point") != 0 for number in numbers.values())
    if not label:
        wordless = not any(re.search(r"[^\W\d]", cell) for i, cell in enumerate(row) if i not in numbers)
        amounts = [n for n in numbers.values() if n.unit != "%" and n.value("point")]
        return wordless and sums.rows > 2 and matches > 0 and matches * 2 >= len(amounts)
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


def _survey(path: Path, typed: Collection[int]) -> tuple[list[Candidate], list[Sums]]:
    """The labelled rows, and the sums of the runs of rows before, between and after them."""
    candidates: list[Candidate] = []
    runs = [Sums()]
    rows = enumerate(staged_rows(path))
    item, named = next(rows, None), True
    while item and len(candidates) <= _MAX_CANDIDATES:
        (index, row), item = item, next(rows, None)
        at = label_at(row)
        if at is not None:
            candidates.append(Candidate(index, row, row[at].strip(), at in typed))
        elif item is None and named and not row[0].strip():
            candidates.append(Candidate(index, row, "", misplaced=False))
        else:
            named = named and bool(row[0].strip())
            runs[-1].add(row)
            continue
        runs.append(Sums())
    return candidates, runs


def _proven(candidates: Sequence[Candidate], runs: Sequence[Sums]) -> list[Candidate]:
    everything = Sums()
    for run in runs:
        everything = everything.plus(run)
    labels = Counter(candidate.label for candidate in candidates)
    proven, doubted, so_far = [], set(), Sums()
    for candidate, before, after in zip(candidates, runs, runs[1:], strict=False):
        so_far = so_far.plus(before)
        label, row = candidate.label, candidate.row
        # A label that recurs in complete rows is a category, as in statistics by sex: male, female, total.
        category = labels[label] > 1 and all(row) and not re.match("(?i)sub|zwischen|sous", label)
        wide = [everything] if candidate.index == 0 or so_far.rows == everything.rows else []
        near = [before, so_far, after] if re.search(_WORDS, label.lower()) else []
        if candidate.misplaced or (not category and any(_adds_up(row, label, s) for s in wide + near)):
            proven.append(candidate)
        else:
            doubted.add(label)
    return [candidate for candidate in proven if candidate.misplaced or candidate.label not in doubted]


def remove_totals(path: Path, typed: Collection[int]) -> list[Note]:
    """Take the totals out of a staged table."""
    candidates, runs = _survey(path, typed)
    proven = _proven(candidates, runs) if len(candidates) <= _MAX_CANDIDATES else []
    indexes = {candidate.index for candidate in proven}
    notes = totals_kept(candidate.label for candidate in candidates if candidate.index not in indexes)
    if proven:
        kept = path.with_suffix(".kept")
        with staging(kept) as write:
            for index, row in enumerate(staged_rows(path)):
                if index not in indexes:
                    write(row)
        kept.replace(path)
        text = listed((" ".join(filter(None, candidate.row)) for candidate in proven), 2, 60)
        notes.insert(0, Note(f"{counted(len(proven), 'totals row')} set aside: {text}", matters=True))
    return notes
