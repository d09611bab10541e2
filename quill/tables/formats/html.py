"""The tables of a web page, or of Excel's XML format of 2003. Many programs save either as `.xls`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from html.parser import HTMLParser
from pathlib import Path

from quill.tables.errors import NoTable, Unreadable
from quill.tables.formats.workbooks import sheet_tables
from quill.tables.layout.header import Said
from quill.tables.raw import MAX_COLUMNS, MAX_TABLES_IN_FILE, RawTable, Row, staging_path
from quill.tables.sheets.markup import Format, Markup
from quill.tables.sheets.shown import Sheet, SheetWriter

_BOLD = Format(bold=True)
_BREAKS = ("br", "p", "div", "li")
_UNSEEN = ("script", "style", "comment")
_MAX_ROWS_SPANNED = 65_534


@dataclass
class _Table:
    rows: list[Row] = field(default_factory=list)
    markup: Markup = field(default_factory=Markup)
    covered: dict[int, int] = field(default_factory=dict)
    """For each column, the last row that a cell from above spans."""
    cell: int | None = None
    nests: bool = False


class _Parser(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.tables: list[_Table] = []
        self._open: list[_Table] = []
        self._unseen = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        table = self._open[-1] if self._open else None
        if tag in _UNSEEN:
            self._unseen = True
        elif tag == "table":
            if table:
                table.nests = True
            self._open.append(_Table())
            self.tables.append(self._open[-1])
        elif table and tag in ("tr", "row", "caption"):
            table.rows.append([""] * (tag == "caption"))
            table.cell = 0 if tag == "caption" else None
        elif table and tag in ("td", "th", "cell"):
            self._start_cell(table, {name.removeprefix("ss:"): value or "" for name, value in attrs})
        elif table and table.cell is not None and tag in ("b", "strong"):
            table.markup.add(_BOLD, len(table.rows) - 1, table.cell)
        elif tag in _BREAKS:
            self.handle_data(" ")

    def _start_cell(self, table: _Table, about: dict[str, str]) -> None:
        def number(name: str) -> int:
            return int(about[name][:9]) if about.get(name, "").isdecimal() else 0

        table.rows = table.rows or [[]]
        row, cells = len(table.rows) - 1, table.rows[-1]
        column = max(len(cells), number("index") - 1)
        while table.covered.get(column, -1) >= row:
            column += 1
        across = max(number("colspan") - 1, number("mergeacross"))
        down = min(max(number("rowspan") - 1, number("mergedown")), _MAX_ROWS_SPANNED)
        if column + across >= MAX_COLUMNS:
            raise Unreadable(f"a table has over {MAX_COLUMNS} columns, which is the limit.")
        cells += [""] * (column + across + 1 - len(cells))
        if across or down:
            table.markup.merges.append(((row, column), (row + down, column + across)))
            table.covered |= dict.fromkeys(range(column, column + across + 1), row + down)
        table.cell = column

    def handle_endtag(self, tag: str) -> None:
        if tag in _UNSEEN:
            self._unseen = False
        elif self._open and tag == "table":
            self._open.pop()
        elif self._open and tag in ("td", "th", "cell", "tr", "caption"):
            self._open[-1].cell = None

    def handle_data(self, data: str) -> None:
        if self._open and (table := self._open[-1]).cell is not None and not self._unseen:
            table.rows[-1][table.cell] += data


def html_sheets(path: Path) -> list[Sheet]:
    """A table that holds others only lays out the page."""
    parser = _Parser()
    with path.open(encoding="utf-8-sig") as file:
        parser.feed(file.read())
    parser.close()
    sheets = []
    for table in parser.tables:
        width = max(map(len, table.rows), default=0)
        rows = [[_tidy(cell) for cell in row] + [""] * (width - len(row)) for row in table.rows]
        counts = [width - row.count("") for row in rows]
        if sum(map(bool, counts)) > 1 and (not table.nests or sum(count > 1 for count in counts) > 1):
            sheets.append(Sheet(rows.copy, table.markup))
    if not sheets:
        raise NoTable("it is a web page or XML with no table in it.")
    if len(sheets) > MAX_TABLES_IN_FILE:
        raise Unreadable(f"it holds over {MAX_TABLES_IN_FILE} tables. Save the one that you need alone.")
    return sheets


def _tidy(cell: str) -> str:
    text = re.sub(r"[ \t\r\n]+", " ", cell).strip(" ").rstrip()
    return text.removesuffix("T00:00:00.000")


def read_html(path: Path, folder: Path, said: Said) -> Iterator[RawTable]:
    """Each table is a sheet, named by its number."""
    sheets = html_sheets(path)
    for number, sheet in enumerate(sheets, 1):
        looks = SheetWriter(sheet).write(staged := staging_path(folder))
        yield from sheet_tables(staged, looks, said, str(number), several=len(sheets) > 1)
