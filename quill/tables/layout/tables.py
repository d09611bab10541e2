"""Find each table in the rows of a file or sheet: one below another, or side by side."""

from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from itertools import chain, islice, pairwise
from pathlib import Path

from quill.tables.errors import Unreadable
from quill.tables.layout.blocks import side_by_side
from quill.tables.layout.body import Body, Numbered
from quill.tables.layout.forms import form_rows
from quill.tables.layout.header import Said, find_header
from quill.tables.layout.looks import Looks
from quill.tables.layout.rows import HEAD_ROWS, at, trimmed
from quill.tables.raw import (
    MAX_TABLES_IN_FILE,
    Note,
    RawTable,
    Row,
    restage,
    staged_rows,
    staged_table,
    staging,
    staging_path,
)


def read_grid(
    grid: Iterable[Row],
    folder: Path,
    said: Said,
    separator: str = " ",
    looks: Looks | None = None,
) -> Iterator[RawTable]:
    """`said` is about the first table's header."""
    looks, rows = looks or Looks(), enumerate(grid, 1)
    if isinstance(said, range):
        next(islice(rows, said.start - 1, said.start - 1), None)
    present = (item for item in rows if item[0] not in looks.absent) if looks.absent else rows
    tables = _Reader(folder, separator).tables(present, looks, said)
    for count, table in enumerate(tables):
        if count == MAX_TABLES_IN_FILE:
            raise Unreadable(f"it seems to hold over {count} tables. Save the one that you need alone.")
        yield table


@dataclass
class _Reader:
    folder: Path
    separator: str
    found: int = 0

    def tables(self, rest: Iterator[Numbered], looks: Looks, said: Said) -> Iterator[RawTable]:
        unread: list[Numbered] = []
        while True:
            rows = chain(waiting := iter(unread), rest)
            first = next((item for item in rows if trimmed(item[1])), None)
            if first is None:
                return
            head = [first, *islice(rows, HEAD_ROWS)]
            cells = [row for _, row in head]
            if starts := side_by_side(cells):
                unread = yield from self._blocks(head, rows, starts, looks, said)
            else:
                table, unread = self._table(head, rows, looks, said)
                yield looks.applied(table)
            unread += waiting
            said = None

    def _table(
        self, head: list[Numbered], rows: Iterator[Numbered], looks: Looks, said: Said
    ) -> tuple[RawTable, list[Numbered]]:
        """The first table, and the rows that were read beyond it."""
        cells, spans = [row for _, row in head], looks.spans([number for number, _ in head])
        header, path = find_header(cells, said, spans, looks.last_bold(head)), staging_path(self.folder)
        self.found += 1
        if not said and (size := form_rows(cells, header, spans)):
            restage(path, filter(trimmed, cells[:size]))
            note = Note(
                "the sheet is laid out as a form, so its rows are given as they are, with no header", True
            )
            return replace(staged_table(path, [""] * len(cells[0]), [note]), form=True), head[size:]
        below = iter(head[header.end :])
        with staging(path) as write:
            body = Body(header, write, self.separator, looks)
            unread = [*body.take(chain(below, rows)), *below]
        notes = header.notes + body.notes()
        if self.found > 1:
            notes.append(
                Note(f"one of several tables in the file or sheet; it starts at row {head[0][0]}", True)
            )
        elif unread:
            notes.append(Note(f"ends before row {unread[0][0]}, where another table starts", True))
        return body.described(staged_table(path, header.names, notes)), unread

    def _blocks(
        self,
        head: list[Numbered],
        rows: Iterator[Numbered],
        starts: list[int],
        looks: Looks,
        said: Said,
    ) -> Generator[RawTable, None, list[Numbered]]:
        """Read each side by itself, down to a row that crosses a gap. Return the rows read from there on."""
        edges = list(pairwise([0, *starts, max(len(row) for _, row in head)]))
        paths = [staging_path(self.folder) for _ in edges]
        gaps = [start - 1 for start in starts if not any(at(row, start - 1).strip() for _, row in head[-20:])]
        unread: list[Numbered] = []
        with ExitStack() as stack:
            writers = [stack.enter_context(staging(path)) for path in paths]
            for index, (number, row) in enumerate(chain(head, rows)):
                if index >= len(head) and any(at(row, gap).strip() for gap in gaps):
                    unread = [(number, row)]
                    break
                for write, (start, end) in zip(writers, edges, strict=True):
                    write([number, *row[start:end], *[""] * (end - max(len(row), start))])
        for path, (start, end) in zip(paths, edges, strict=True):
            side = ((int(row[0]), row[1:]) for row in staged_rows(path))
            for table in self.tables(side, looks.between(start, end), said):
                note = Note(
                    f"one of {len(edges)} tables side by side; it starts at column {looks.left + start + 1}"
                )
                yield replace(table, notes=[*table.notes, note])
            path.unlink()
        return unread
