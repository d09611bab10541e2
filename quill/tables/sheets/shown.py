"""A sheet's rows as text that means what the spreadsheet shows, and what the layout needs to know of them."""

import csv
import io
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

from quill.tables.sheets.markup import Format, Markup, Place

_AMOUNT = re.compile(
    r"[^\w\n]{0,4}(?:[A-Z]{3} ?)?(?!0\d)\d[\d,.' \xa0]{0,18} ?(?:[^\w\n]{0,3}|[A-Z]{3}|[万亿]?元|万)"
)
_PLAIN = frozenset({str, int, float, bool, date, datetime, time})
_BLOCK_ROWS = 1000
_YEAR = re.compile(r"(?:19|20)\d\d")
_KEY_NAME = re.compile(
    r"(?i)(?:(?:^|[\W_])(?:id|code|no|nr|year|month|quarter|week|day)|(?:serial|order|invoice|account) number"
    r"|^order|^invoice|^#|序号|编号|年份?|月份?)\.?$"
)
_TEXT_DATE = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)((?: .*)?)")


def as_text(cell: object) -> str:
    if type(cell) is str:
        return cell.replace("\0", "")
    if type(cell) is float:
        return str(int(cell)) if cell.is_integer() and abs(cell) < 1e18 else repr(cell)
    if isinstance(cell, timedelta):
        minutes, seconds = divmod(round(abs(cell.total_seconds()), 3), 60)
        return f"{'-' * (cell.days < 0)}PT{minutes // 60:.0f}H{minutes % 60:.0f}M{seconds:g}S"
    return str(getattr(cell, "value", cell))


def in_format(cell: object, look: Format) -> str:
    """A code with its zeros, or minutes and seconds as a duration."""
    if isinstance(cell, time) and look.is_duration:
        return as_text(datetime.combine(date.min, cell) - datetime.min)
    text = as_text(cell)
    if not (look.digits and isinstance(cell, int | float) and text.isdecimal()):
        return text
    digits = list(text.zfill(look.digits.count("0")))
    padded = [digits.pop() if mark == "0" else mark for mark in reversed(look.digits)]
    return "".join(digits + padded[::-1])


@dataclass
class Sheet:
    rows: Callable[[], Iterable[Sequence[Any]]]
    """From the sheet's first row, and from the column `left`."""
    markup: Markup
    left: int = 0
    results: Mapping[Place, object] = field(default_factory=dict)
    """Of the formulas that had none saved."""

    def cells(self) -> Iterator[Sequence[Any]]:
        """`rows`, with each unsaved formula's result or else nothing."""
        if not self.markup.unsaved:
            return iter(self.rows())
        return self._recalculated()

    def _recalculated(self) -> Iterator[Sequence[Any]]:
        columns = _by_row(((row, column), None) for row, column in self.markup.unsaved)
        width = max(column for _, column in self.markup.unsaved) + 1 - self.left
        rows, last = iter(self.rows()), max(columns)
        index = 0
        while (cells := next(rows, None)) is not None or index <= last:
            row = [*(cells or ()), *[""] * (width - len(cells or ()))]
            for column in columns.get(index, ()):
                if column >= self.left:
                    row[column - self.left] = self.results.get((index, column), "")
            width = len(row)
            yield row
            index += 1


def _by_row(cells: Iterable[tuple[Place, Any]]) -> dict[int, dict[int, Any]]:
    rows: dict[int, dict[int, Any]] = defaultdict(dict)
    for (row, column), value in cells:
        rows[row][column] = value
    return dict(rows)


class SheetWriter:
    def __init__(self, sheet: Sheet) -> None:
        self._sheet, self._left, self._markup = sheet, sheet.left, sheet.markup
        self._currencies: dict[int, set[str]] = defaultdict(set)
        self._native: set[int] = set()
        self._dated: set[int] = set()
        self._worded: set[int] = set()
        """The columns with text or an empty cell below the first row."""
        self._absent: list[int] = []
        self._swapped: dict[int, str] = {}
        self._repeated = 0
        symbols: dict[Format, str] = {}
        for (_, column), look in self._markup.formatted(lambda look: symbols.setdefault(look, look.currency)):
            self._currencies[column].add(symbols[look])

    def write(self, path: Path) -> dict[str, Any]:
        """Write the rows as CSV, and return the sheet's looks. Rows count from 1 there."""
        self._write(path)
        if swapped := {column: form for column in self._dated & self._worded if (form := self._swap(column))}:
            self._swapped = swapped
            self._write(path)
        markup = self._markup
        indents = _by_row(markup.formatted(lambda look: look.indent))
        spans = _by_row((first, last[1]) for first, last in markup.merges if last[1] > first[1])
        return {
            "left": self._left,
            "bold": [
                (row + 1, list(cells)) for row, cells in _by_row(markup.formatted(lambda f: f.bold)).items()
            ],
            "sums": [(row + 1, list(cells)) for row, cells in _by_row((at, 0) for at in markup.sums).items()],
            "indents": [
                (r + 1, sorted((c, f.indent) for c, f in cells.items())) for r, cells in indents.items()
            ],
            "merges": [(row + 1, list(cells.items())) for row, cells in spans.items()],
            "hidden_rows": [row + 1 for row in markup.hidden_rows],
            "hidden_columns": list(markup.hidden_columns),
            "absent": self._absent,
            "native": [column + self._left for column in self._native],
            "currencies": [(column, *found) for column, found in self._currencies.items() if len(found) == 1],
            "swapped": [column + self._left for column in self._swapped],
            "repeated": self._repeated,
            "computed": list(Counter(column for _, column in self._sheet.results).items()),
            "unsaved": list(Counter(at[1] for at in markup.unsaved if at not in self._sheet.results).items()),
        }

    def _write(self, path: Path) -> None:
        self._absent, rows = [], self._rows()
        with path.open("w", encoding="utf-8", newline="") as file:
            while True:
                csv.writer(block := io.StringIO(newline="")).writerows(islice(rows, _BLOCK_ROWS))
                if not (text := block.getvalue()):
                    break
                file.write(text.replace("\0", ""))

    def _rows(self) -> Iterator[Sequence[object]]:
        """In a plain row, only the cells that the CSV writer would spell wrongly are touched."""
        mixed = {column for column, found in self._currencies.items() if len(found) > 1}
        special = _by_row(
            self._markup.formatted(lambda f: f.digits or f.is_duration or (mixed and f.currency))
        )
        merges, native = _by_row(self._markup.merges), self._native
        running: list[tuple[int, int, int, str]] = []
        kinds: list[type] = []
        floats: list[int] = []
        for index, cells in enumerate(self._sheet.cells()):
            if (own := list(map(type, cells))) != kinds:
                kinds, floats = own, [i for i, kind in enumerate(own) if kind is float]
                plain = _PLAIN.issuperset(own) and not self._swapped
                self._dated.update(i for i, kind in enumerate(own) if kind in (date, datetime))
                self._worded.update(i for i, kind in enumerate(own) if kind is str and index)
            row = list(cells)
            for i in floats:
                if not row[i].is_integer():
                    native.add(i)
                elif -1e18 < row[i] < 1e18:
                    row[i] = int(row[i])
            if not plain or running or index in merges or index in special:
                row = self._shown(cells, special.get(index, {}), mixed)
                running = self._merge(index, row, running, merges.get(index, {}))
            yield row

    def _shown(self, cells: Sequence[Any], looks: dict[int, Format], mixed: set[int]) -> list[str]:
        row = list(map(as_text, cells))
        for column, look in looks.items():
            if 0 <= (i := column - self._left) < len(row):
                priced = column in mixed and type(cells[i]) in (int, float)
                row[i] = look.currency * priced + in_format(cells[i], look)
        for i, form in self._swapped.items():
            if isinstance(cells[i], date):
                row[i] = cells[i].strftime(form).removesuffix(" 00:00:00")
        return row

    def _merge(
        self, index: int, row: list[str], running: list[tuple[int, int, int, str]], starting: dict[int, Place]
    ) -> list[tuple[int, int, int, str]]:
        """Empty the cells under each merge, and repeat its label. `running` has its columns, last row and label."""
        running = [merge for merge in running if merge[2] >= index]
        for first, end, _, _ in running:
            row[first:end] = [""] * len(row[first:end])
        if any(label for _, _, _, label in running) and not any(row):
            self._absent.append(index + 1)
        for first, _, _, label in running:
            row[first] = label
            self._repeated += bool(label)
        for column, (bottom, right) in starting.items():
            if (first := column - self._left) < len(row) and (end := right - self._left + 1) > 0:
                shown = row[first] if first >= 0 else ""
                first = max(first, 0)
                row[first:end] = [shown] + [""] * (len(row[first:end]) - 1)
                if bottom > index:
                    # A label merged down applies to each row; an amount would be counted again.
                    amount = _is_amount(shown) and first not in self._key_columns
                    running.append((first, end, bottom, "" if amount else shown))
        return running

    @cached_property
    def _key_columns(self) -> set[int]:
        """Those whose numbers are years, or are named as serial numbers or codes."""
        names: dict[int, str] = {}
        numbers: dict[int, list[str]] = defaultdict(list)
        for cells in self._sheet.cells():
            for i, text in enumerate(map(as_text, cells)):
                if _is_amount(text):
                    numbers[i] += [text] * (len(numbers[i]) < 100)
                elif text and i not in numbers:
                    names[i] = text.strip()
        return {
            i
            for i, texts in numbers.items()
            if all(map(str.isdecimal, texts))
            and (
                _KEY_NAME.search(names.get(i, ""))
                or (all(map(_YEAR.fullmatch, texts)) and len(set(texts)) > 1)
            )
        }

    def _swap(self, column: int) -> str | None:
        """How to write a column's dates, if Excel read those that it could with day and month the wrong way round.

        It then left as text each date with a day over 12, and no other.
        """
        dates, texts = [], []
        for cells in self._sheet.cells():
            if isinstance(cell := cells[column], date):
                dates.append(cell)
            elif isinstance(cell, str) and (found := _TEXT_DATE.fullmatch(cell.strip())):
                texts.append((int(found[1]), int(found[3]), found[2]))
        if not texts or any(day.day > 12 for day in dates) or all(day.day == day.month for day in dates):
            return None
        gap = texts[0][2]
        if all(first > 12 for first, _, _ in texts):
            return f"%m{gap}%d{gap}%Y %H:%M:%S"
        return f"%d{gap}%m{gap}%Y %H:%M:%S" if all(second > 12 for _, second, _ in texts) else None


def _is_amount(text: str) -> bool:
    return (
        _AMOUNT.fullmatch(text.strip()) is not None
        or re.fullmatch(r"-?\d*\.\d+(?:e[-+]\d+)?", text) is not None
    )
