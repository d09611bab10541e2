"""The markup of an OpenDocument workbook."""

import re
import zipfile
from itertools import product
from xml.etree.ElementTree import Element, iterparse

from quill.tables.sheets.markup import Format, Markup, adds_own_column

_MAX_COLUMNS = 1 << 14
_MAX_ROWS = 1 << 20
_INDENT = {"cm": 0.35, "mm": 3.5, "in": 0.14, "pt": 10}
"""One level, in each unit."""


def _name(name: str) -> str:
    return name.rpartition("}")[2]


def _attributes(element: Element) -> dict[str, str]:
    return {_name(key): value for key, value in element.attrib.items()}


def read_markup(source: str, *, every: bool) -> dict[str, Markup]:
    """By sheet. `every` keeps each cell's format, and not only those that bear on a table."""
    reader = _Reader(every)
    with zipfile.ZipFile(source) as archive:
        for member in ("styles.xml", "content.xml"):
            if member in archive.namelist():
                with archive.open(member) as file:
                    for _, element in iterparse(file):
                        reader.read(element)
    return reader.sheets


class _Reader:
    def __init__(self, every: bool) -> None:
        self.sheets: dict[str, Markup] = {}
        self._every = every
        self._codes: dict[str, str] = {}
        self._formats: dict[str, Format] = {}
        self._markup, self._row = Markup(), 0
        self._columns: list[str] = []
        """Each column's style, which holds for a cell with none."""

    def read(self, element: Element) -> None:
        name = _name(element.tag)
        if name == "table-row":
            self._read_row(element)
            element.clear()
        elif name == "table-column":
            about, first = _attributes(element), len(self._columns)
            repeats = min(int(about.get("number-columns-repeated", 1)), _MAX_COLUMNS - first)
            self._columns += [about.get("default-cell-style-name", "")] * repeats
            if about.get("visibility", "visible") != "visible":
                self._markup.hidden_columns.update(range(first, first + repeats))
        elif name == "table":
            self.sheets[_attributes(element).get("name", "")] = self._markup
            self._markup, self._row, self._columns = Markup(), 0, []
            element.clear()
        elif name == "style":
            self._read_style(element)
        elif name.endswith("-style"):
            self._codes[_attributes(element).get("name", "")] = _code(element)

    def _read_style(self, element: Element) -> None:
        about = {key: value for part in element.iter() for key, value in _attributes(part).items()}
        look = self._formats.get(about.get("parent-style-name", ""), Format())
        margin = re.fullmatch(r"([\d.]+)(cm|mm|in|pt)", about.get("margin-left", ""))
        self._formats[_attributes(element).get("name", "")] = Format(
            about["font-weight"] == "bold" if "font-weight" in about else look.bold,
            round(float(margin[1]) / _INDENT[margin[2]]) if margin else look.indent,
            self._codes.get(about.get("data-style-name", ""), look.code),
        )

    def _read_row(self, element: Element) -> None:
        markup, column = self._markup, 0
        own = _attributes(element)
        rows = range(self._row, min(self._row + int(own.get("number-rows-repeated", 1)), _MAX_ROWS))
        for cell in element:
            about = _attributes(cell)
            columns = range(column, min(column + int(about.get("number-columns-repeated", 1)), _MAX_COLUMNS))
            down, across = (
                int(about.get("number-rows-spanned", 1)),
                int(about.get("number-columns-spanned", 1)),
            )
            if down * across > 1:
                markup.merges.append(((rows.start, column), (rows.start + down - 1, column + across - 1)))
            if "formula" in about and adds_own_column(about["formula"], column):
                markup.sums.append((rows.start, column))
            if "formula" in about and "value-type" not in about and not len(cell):
                markup.unsaved.add((rows.start, column))
            for row, at in product(rows, columns) if "value-type" in about else ():
                inherited = self._columns[at] if at < len(self._columns) else ""
                look = self._formats.get(about.get("style-name", inherited), Format())
                if "currency" in about and not look.currency:
                    look = look._replace(code=f"[${about['currency']}] 0.00")
                if self._every or (look != Format() and look.matters):
                    markup.add(look, row, at)
            column = columns.stop
        if own.get("visibility", "visible") != "visible":
            markup.hidden_rows.update(rows)
        self._row = rows.stop


def _code(style: Element) -> str:
    """A number style, as the nearest format of Excel's."""
    if _attributes(style).get("truncate-on-overflow") == "false":
        return "[h]:mm:ss"
    code = ""
    for part in style:
        about, name = _attributes(part), _name(part.tag)
        if name == "number":
            code += "#,##" * (about.get("grouping") == "true") + "0" * int(about.get("min-integer-digits", 1))
            code += ("." + "0" * int(about.get("decimal-places", 0))).rstrip(".")
        elif name == "currency-symbol":
            code += f"[${part.text}]"
        elif name == "text" and code and "%" in (part.text or ""):
            code += "%"
    return code if code not in ("", "0") else "General"
