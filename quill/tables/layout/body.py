"""Sort the rows under a header into data and all else: blanks, footnotes, damaged rows, the next table."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

from quill.contract.read_options import HasHeader
from quill.tables.errors import Unreadable
from quill.tables.layout.header import Header, find_header
from quill.tables.layout.rows import COMMENT, HEAD_ROWS, filled, heads, is_labels, kind, trimmed
from quill.tables.layout.totals import label_at, remove_totals
from quill.tables.quoting import counted, listed
from quill.tables.raw import MAX_TABLES_IN_FILE, Note, RawTable, Row, staged_table, staging

Numbered = tuple[int, Row]

_MAX_HELD = 300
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
    "heading": ("{rows} with only a label kept, perhaps headings ({where}): {text}", True),
    "short": ("{rows} with too few fields filled out with missing values ({where})", True),
    "long": ("{rows} with too many fields kept, any extra text joined to the last column ({where})", True),
    "damaged": ("{rows} with fields that don't line up with the header left out ({where}): {text}", True),
}


class Body:
    """Streams one table's rows to `write`, holding back only those that may yet prove to be footnotes."""

    def __init__(self, header: Header, write: Callable[[Row], object], separator: str) -> None:
        self._header, self._write, self._separator = header, write, separator
        self._width, self._names = len(header.names), set(header.names) - {""}
        self._held: list[Numbered] = []
        self._counts: Counter[str] = Counter()
        self._examples: dict[str, list[Numbered]] = defaultdict(list)
        self._more_blanks = 0
        self.rows = 0
        self.last: Row = []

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
                self._keep(row)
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
        if filled(cells) == 1 or COMMENT.match(cells[0]):
            return True
        remark = cells[0].endswith(":") or (bool(_REMARK.match(cells[0])) and self._header.usual_filled > 2)
        few = bool(self._held) and (filled(cells) * 2 <= self._header.usual_filled or not self._fits(cells))
        return (filled(cells) == 2 and remark) or (few and filled(cells) <= min(3, self._width - 1))

    def _may_head(self, cells: Row) -> bool:
        shared = len(self._names.intersection(cells))
        likely = (shared > 1 and shared * 2 > filled(cells)) or (self._after_gap() and filled(cells) > 1)
        return likely and is_labels(cells)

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

    def _keep(self, row: Row) -> None:
        self._write(row)
        self.last = row
        self.rows += 1

    def _place(self, number: int, row: Row) -> None:
        width, cells = self._width, trimmed(row)
        if len(row) not in (self._header.fields, width) or len(cells) > width:
            overflows = len(cells) > width
            usual = self._header.ragged and len(row) < width
            misplaced = not self._fits(row) or (overflows and width - 1 in self._header.typed)
            if misplaced and not usual and label_at(row) is None:
                self._record("damaged", number, cells)
                return
            self._record("short" if len(row) < width else "long", number, cells)
            if overflows:
                row = [*row[: width - 1], self._separator.join(row[width - 1 : len(cells)])]
        elif len(row) < len(trimmed(self._header.names)):
            self._record("short", number, cells)
        self._keep(row[:width] + [""] * (width - len(row)))

    def _release(self, *, last: bool = False) -> None:
        """The held rows have proved to be inside the table."""
        for number, row in self._held:
            cells = trimmed(row)
            if not cells:
                self._record("blank", number, cells)
            elif COMMENT.match(cells[0]) or (filled(cells) == 1 and not self._fits(cells)):
                self._record("remark", number, cells)
            else:
                if (
                    not last
                    and len(cells) == 1
                    and self._header.usual_filled > 2
                    and kind(cells[0]) == "text"
                ):
                    self._record("heading", number, cells)
                self._place(number, row)
        if "blank" in self._counts and not last:
            self._counts["blank"] += self._more_blanks
        self._held, self._more_blanks = [], 0

    def _end(self) -> None:
        """The held rows are data down to the first that can't be, and footnotes from there on."""
        held, first = self._held_cells(), 0
        for i, (_, cells) in enumerate(held):
            if not cells:
                continue
            text = next(filter(None, cells), "")
            alone = len(self._held[i][1]) == 1 and self._header.fields > 2
            prose = kind(text) == "text" and (alone or len(text.split()) > 5 or text.endswith(":"))
            keyed = 0 in self._header.typed and kind(cells[0]) != "blank"
            if (i > first and not keyed) or prose or _REMARK.match(text) or not self._fits(cells):
                break
            first = i + 1
        self._held = self._held[:first]
        self._release(last=True)
        for number, cells in held[first:]:
            if cells:
                figures = any(kind(cell) == "number" for cell in cells[1:] or cells)
                plain = not held[first][1] or _REMARK.match(next(filter(None, held[first][1])))
                self._record("footnote" if plain and not figures else "summary", number, cells)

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
        for event, count in self._counts.items():
            template, matters = _REPORTS[event]
            examples = self._examples[event]
            where = "row " + ", ".join(str(number) for number, _ in examples) + "…" * (count > len(examples))
            text = listed((" ".join(filter(None, cells)) for _, cells in examples), limit=80)
            notes.append(Note(template.format(rows=counted(count, "row"), where=where, text=text), matters))
        return notes


def read_grid(
    grid: Iterable[Row], folder: Path, said: HasHeader | None, separator: str = " "
) -> Iterator[RawTable]:
    """Yield each table in a file's or a sheet's rows. Each must be stored before the next is asked for."""
    rest: Iterator[Numbered] = enumerate(grid, 1)
    unread: list[Numbered] = []
    path = folder / "rows.csv"
    for index in range(MAX_TABLES_IN_FILE + 1):
        rows = chain(waiting := iter(unread), rest)
        first = next((item for item in rows if trimmed(item[1])), None)
        if first is None:
            return
        head = [first, *islice(rows, HEAD_ROWS)]
        header = find_header([row for _, row in head], None if index else said)
        below = iter(head[header.end :])
        with staging(path) as write:
            body = Body(header, write, separator)
            unread = [*body.take(chain(below, rows)), *below, *waiting]
        notes = header.notes + body.notes() + remove_totals(path, header.typed, body.last)
        if index:
            notes.append(
                Note(f"one of several tables in the file or sheet; it starts at row {first[0]}", matters=True)
            )
        elif unread:
            notes.append(Note(f"ends before row {unread[0][0]}, where another table starts", matters=True))
        yield staged_table(path, header.names, notes)
    raise Unreadable(f"it seems to hold over {MAX_TABLES_IN_FILE} tables. Save the one that you need alone.")
