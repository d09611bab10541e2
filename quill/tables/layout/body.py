"""Sort the rows under a header into data and all else: blanks, footnotes, damaged rows, the next table."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice

from quill.tables.aggregates.labels import has_total_label
from quill.tables.errors import Unreadable
from quill.tables.layout.header import Header
from quill.tables.layout.looks import Looks
from quill.tables.layout.rows import COMMENT, filled, heads, is_labels, kind, trimmed
from quill.tables.quoting import counted, listed
from quill.tables.raw import Note, RawTable, Row, Style

Numbered = tuple[int, Row]

INDENT = ("  ", "\xa0", "\u3000")
"""How an indented label starts. One plain space is more often a slip."""
_MAX_HELD = 300
_MAX_FOOTNOTES = 12
_REMARK = re.compile(
    r"(?i)(?:(?:data )?sources?|notes?|footnotes?|quelle|fuente|fonte|hinweis) ?\d* ?(?:[:.–-]|$)|[*†©]|#+ "
    r"|[-_=]{3}|\(?\d{1,2}\) |\[\w+\] |(?:generated|exported|printed|last updated)(?::| on| by| at| \d)"
    r"|end of (?:report|file|data|statement)|page \d|\(\d+ rows?"
)
_REPORTS = {
    "blank": ("{rows} left out for being empty", False),
    "header": ("{rows} repeating the header set aside ({where})", True),
    "footnote": ("{rows} below the table set aside: {text}", False),
    "summary": ("{rows} below the table set aside: {text}", True),
    "remark": ("{rows} of comment inside the table set aside ({where}): {text}", True),
    "short": ("{rows} with too few fields filled out with missing values ({where})", True),
    "long": ("{rows} with too many fields kept, any extra text joined to the last column ({where})", True),
    "damaged": ("{rows} with fields that don't line up with the header left out ({where}): {text}", True),
}


class Body:
    """Streams one table's rows to `write`, holding back only those that may yet prove to be footnotes."""

    def __init__(
        self, header: Header, write: Callable[[Row], object], separator: str, looks: Looks | None = None
    ) -> None:
        self._looks = looks or Looks()
        self._styles: dict[int, Style] = {}
        self._footnotes: list[str] = []
        self._header, self._write, self._separator = header, write, separator
        self._width, self._names = len(header.names), set(header.names) - {""}
        self._held: list[Numbered] = []
        self._counts: Counter[str] = Counter()
        self._examples: dict[str, list[Numbered]] = defaultdict(list)
        self._more_blanks = 0
        self.rows = 0

    def take(self, rows: Iterator[Numbered]) -> list[Numbered]:
        """Read to the table's end, and return the rows read that belong to the next table."""
        header = self._header
        first_names = {row[0] for row in header.rows} | {""}
        width = self._width if header.fields == self._width > 1 else None
        most_blank = max(self._width - 3, 0)
        ahead: list[Numbered] = []
        while item := (ahead.pop(0) if ahead else next(rows, None)):
            number, row = item
            regular = len(row) == width and row.count("") <= most_blank
            if regular and not self._held and row[0].strip() not in first_names:
                self._keep(number, row)
                continue
            cells = trimmed(row)
            if not cells and self._held and not trimmed(self._held[-1][1]):
                self._more_blanks += 1
                continue
            if cells and cells in header.rows and not any(trimmed(held) for _, held in self._held):
                self._record("header", number, cells)
                continue
            if self.rows and self._may_head(cells):
                ahead += islice(rows, 10 - len(ahead))
                below = [trimmed(other) for _, other in ahead]
                if cells in header.rows or self._starts_table(cells, below):
                    return self._split(item, ahead)
            if not cells or self._is_sparse(cells):
                if len(self._held) >= _MAX_HELD:
                    self._release()
                self._held.append(item)
            else:
                self._release()
                self._place(number, row)
        self._end()
        return []

    def _held_cells(self) -> list[Numbered]:
        return [(number, trimmed(row)) for number, row in self._held]

    def _after_gap(self) -> bool:
        return not all(trimmed(row) for _, row in self._held)

    def _is_sparse(self, cells: Row) -> bool:
        if self._width == 1:
            return bool(self._held) and kind(cells[0]) == "text" and bool(_REMARK.match(cells[0]))
        if filled(cells) == 1 or COMMENT.match(cells[0]) or (self._after_gap() and has_total_label(cells)):
            return True
        if self._header.keyed and not cells[0] and self._after_gap():
            return True
        typed = [i for i in self._header.typed if i < len(cells)]
        if self._held and len(typed) > 1 and all(kind(cells[i]) == "text" for i in typed):
            return True
        remark = cells[0].endswith(":") or (bool(_REMARK.match(cells[0])) and self._header.usual_filled > 2)
        few = bool(self._held) and (filled(cells) * 2 <= self._header.usual_filled or not self._fits(cells))
        return (filled(cells) == 2 and remark) or (few and filled(cells) <= min(3, self._width - 1))

    def _may_head(self, cells: Row) -> bool:
        shared = len(self._names.intersection(cells))
        likely = (shared > 1 and shared * 2 > filled(cells)) or (self._after_gap() and filled(cells) > 1)
        return cells in self._header.rows[:1] or (likely and is_labels(cells))

    def _starts_table(self, cells: Row, below: list[Row]) -> bool:
        figures = [
            row for row in below if filled(row) > 1 and any(kind(c) not in ("text", "blank") for c in row)
        ]
        if not figures or not heads(cells, below):
            return False
        over_figures = any(
            kind(cell) != "blank" and kind(under) == "number"
            for cell, under in zip(cells, figures[0], strict=False)
        )
        return (
            (over_figures and "year" not in map(kind, cells))
            or not self._fits(cells)
            or (over_figures and len(cells) > 2 and all(kind(cell) == "year" for cell in cells[1:]))
        )

    def _split(self, item: Numbered, ahead: list[Numbered]) -> list[Numbered]:
        """Held rows after the first gap are the next table's titles."""
        gap = next((i for i, (_, cells) in enumerate(self._held_cells()) if not cells), 0)
        self._held, titles = self._held[:gap], self._held[gap:]
        self._end()
        return [*titles, item, *ahead]

    def _fits(self, row: Row) -> bool:
        return all(kind(row[i]) != "text" for i in self._header.typed if i < len(row))

    def _keep(self, number: int, row: Row) -> None:
        self._write(row)
        if number in self._looks.rows or (row[0].startswith(INDENT) and 0 not in self._header.typed):
            style = self._looks.style(number, row)
            spaces = len(row[0]) - len(row[0].lstrip()) if row[0].startswith(INDENT) and row[0].strip() else 0
            self._styles[self.rows] = style._replace(indent=3 * style.indent + spaces)
        self.rows += 1

    def _place(self, number: int, row: Row) -> None:
        width, cells = self._width, trimmed(row)
        if len(row) not in (self._header.fields, width) or len(cells) > width:
            overflows = len(cells) > width
            usual = self._header.ragged and len(row) < width
            misplaced = not self._fits(row) or (overflows and width - 1 in self._header.typed)
            if misplaced and not usual and filled(cells) > 1 and not has_total_label(row):
                self._record("damaged", number, cells)
                return
            self._record("short" if len(row) < width else "long", number, cells)
            if overflows:
                row = [*row[: width - 1], self._separator.join(row[width - 1 : len(cells)])]
        elif len(row) < len(trimmed(self._header.names)):
            self._record("short", number, cells)
        self._keep(number, row[:width] + [""] * (width - len(row)))

    def _release(self) -> None:
        """The held rows have proved to be inside the table."""
        for number, row in self._held:
            cells = trimmed(row)
            if not cells:
                self._record("blank", number, cells)
            elif COMMENT.match(cells[0]):
                self._record("remark", number, cells)
            else:
                self._place(number, row)
        if "blank" in self._counts:
            self._counts["blank"] += self._more_blanks
        self._held, self._more_blanks = [], 0

    def _end(self) -> None:
        """The held rows are data down to the first that can't be, and footnotes from there on."""
        held = self._held_cells()
        first = 0 if self.rows else len(held)
        for i, (_, cells) in enumerate(held[first:]):
            if not cells:
                continue
            text = next(filter(None, cells), "")
            alone = len(self._held[i][1]) == 1 and self._header.fields > 2
            prose = kind(text) == "text" and (alone or len(text.split()) > 5 or text.endswith(":"))
            keyed = 0 in self._header.typed and kind(cells[0]) != "blank"
            if (i > first and not keyed) or prose or _REMARK.match(text) or not self._fits(cells):
                break
            first = i + 1
        self._held, self._more_blanks = self._held[:first], 0
        self._release()
        for number, cells in held[first:]:
            if has_total_label(cells) and len(cells) <= self._width and self._has_figure(cells):
                self._keep(number, cells + [""] * (self._width - len(cells)))
                self._styles[self.rows - 1] = self._styles.get(self.rows - 1, Style())._replace(apart=True)
            elif cells:
                if filled(cells) == 1 and kind(cells[-1]) == "text":
                    self._footnotes.append(cells[-1])
                figures = any(kind(cell) == "number" for cell in cells[1:] or cells)
                plain = not held[first][1] or _REMARK.match(next(filter(None, held[first][1])))
                self._record("footnote" if plain and not figures else "summary", number, cells)

    def _has_figure(self, cells: Row) -> bool:
        figures = [i for i, cell in enumerate(cells) if kind(cell) in ("number", "year")]
        return bool(figures) and self._header.typed.issuperset(figures) and self._fits(["", *cells[1:]])

    def add_blank_rows(self, count: int) -> None:
        """Count empty rows that another reader passed over."""
        self._counts["blank"] += count

    @property
    def only_footnotes(self) -> bool:
        """Whether every row was regular, empty or below the table."""
        return self._counts.keys() <= {"blank", "footnote", "summary"}

    def described(self, table: RawTable) -> RawTable:
        """The table with its rows' styles, and the text around it."""
        context = self._header.context + self._footnotes[:_MAX_FOOTNOTES]
        return replace(table, styles=self._styles, context=context, header_in_doubt=self._header.in_doubt)

    def _record(self, event: str, number: int, cells: Row) -> None:
        self._counts[event] += 1
        if len(self._examples[event]) < 3:
            self._examples[event].append((number, cells))

    def notes(self) -> list[Note]:
        damaged = self._counts["damaged"]
        if damaged > max(2, self.rows // 10):
            raise Unreadable(
                f"{damaged} rows don't line up with the header's {self._width} fields, the first being row "
                f"{self._examples['damaged'][0][0]}. Export it again with quotes around text."
            )
        notes = []
        for event, (template, matters) in _REPORTS.items():
            if not (count := self._counts[event]):
                continue
            examples = self._examples[event]
            where = "row " + ", ".join(str(number) for number, _ in examples) + "…" * (count > len(examples))
            text = listed((" ".join(filter(None, cells)) for _, cells in examples), limit=80)
            notes.append(Note(template.format(rows=counted(count, "row"), where=where, text=text), matters))
        return notes
