"""The markup of an xlsx workbook.

A sheet's XML is searched for the few cells that matter, since parsing it would take longer than reading its values.
"""

import posixpath
import re
import zipfile
from collections.abc import Iterator
from functools import lru_cache
from xml.etree.ElementTree import Element, fromstring

from quill.tables.sheets.markup import Format, Markup, Place, adds_own_column, column_index

_BLOCK = 1 << 20
_TRUE = ("1", "true")
_BUILT_IN = {
    **{1: "0", 2: "0.00", 3: "#,##0", 4: "#,##0.00", 9: "0%", 10: "0.00%", 11: "0.00E+00"},
    **{5: "$#,##0", 6: "$#,##0", 7: "$#,##0.00", 8: "$#,##0.00", 42: "$#,##0", 44: "$#,##0.00"},
    **{37: "#,##0", 38: "#,##0", 39: "#,##0.00", 40: "#,##0.00", 45: "mm:ss", 46: "[h]:mm:ss", 47: "mm:ss.0"},
}
_REFERENCE = re.compile(r' r="([A-Z]+)(\d+)"')
_FORMULA = re.compile(r"<c( [^>]*)><f([^>]*?)(?:/>|>([^<]*)</f>)(?:<v[^>/]*>([^<]*)</v>)?")
_HIDDEN = re.compile(r' hidden="(?:1|true)"')
_column = lru_cache(maxsize=None)(column_index)


def read_markup(source: str, *, every: bool) -> dict[str, Markup]:
    """By sheet. `every` keeps each cell's format, and not only those that bear on a table."""
    with zipfile.ZipFile(source) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            return {}
        book = fromstring(archive.read("xl/workbook.xml"))
        links = fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        targets = {link.get("Id"): posixpath.join("/xl", link.get("Target", ""))[1:] for link in links}
        formats = {str(i): look for i, look in enumerate(_formats(archive)) if look.matters or (every and i)}
        found, zeros, computed = {}, {}, False
        for sheet in book.iterfind("{*}sheets/{*}sheet"):
            link = next((value for key, value in sheet.attrib.items() if key.endswith("}id")), None)
            if (member := targets.get(link)) in archive.namelist():
                name = sheet.get("name", "")
                reader = _SheetReader(formats)
                for block in _blocks(archive, member):
                    reader.read(block)
                found[name], zeros[name] = reader.markup, reader.zeros
                computed |= reader.computed
    # Programs that can't calculate write 0 for each result, and ask the spreadsheet to work them out.
    if not computed and any(c.get("fullCalcOnLoad") in _TRUE for c in book.iterfind("{*}calcPr")):
        for name, markup in found.items():
            markup.unsaved.update(zeros[name])
    return found


def _formats(archive: zipfile.ZipFile) -> Iterator[Format]:
    if "xl/styles.xml" not in archive.namelist():
        return
    styles = fromstring(archive.read("xl/styles.xml"))
    own = styles.iterfind("{*}numFmts/{*}numFmt")
    codes = _BUILT_IN | {_number(entry, "numFmtId"): entry.get("formatCode", "") for entry in own}
    fonts = styles.iterfind("{*}fonts/{*}font")
    bold = {i for i, font in enumerate(fonts) for b in font.iterfind("{*}b") if b.get("val", "1") in _TRUE}
    for entry in styles.iterfind("{*}cellXfs/{*}xf"):
        indent = sum(_number(alignment, "indent") for alignment in entry.iterfind("{*}alignment"))
        yield Format(
            _number(entry, "fontId") in bold, indent, codes.get(_number(entry, "numFmtId"), "General")
        )


def _number(element: Element, name: str) -> int:
    return int(text) if (text := element.get(name, "")).isdecimal() else 0


def _blocks(archive: zipfile.ZipFile, member: str) -> Iterator[str]:
    """Whole rows of a sheet's XML, in the form that Excel writes."""
    rest, prefix = "", None
    with archive.open(member) as file:
        while True:
            data = file.read(_BLOCK)
            text = rest + data.decode("latin-1")
            if prefix is None:
                root = re.search(r"<(\w+:)worksheet", text)
                prefix = root[1] if root else ""
            if prefix:
                text = text.replace(f"<{prefix}", "<").replace(f"</{prefix}", "</")
            whole, ending, rest = text.rpartition("</row>") if data else (text, "", "")
            yield re.sub(r">\s+<", "><", whole) + ending if whole.count("\n") > 3 else whole + ending
            if not data:
                return


class _SheetReader:
    def __init__(self, formats: dict[str, Format]) -> None:
        self.markup = Markup()
        self.zeros: list[Place] = []
        """The formulas whose saved result is 0."""
        self.computed = False
        """Some formula has another result."""
        self._formats = formats
        self._styled = re.compile(f' s="({"|".join(formats)})"')
        self._shared_sums: set[str] = set()
        self._row = self._next_column = 0

    def read(self, text: str) -> None:
        first = re.search(r"<c[ >][^>]*", text)
        if first and ' r="' not in first[0]:
            text = re.sub(r"<(row|c)(?=[ >/])([^>]*)", self._numbered, text)
        for found in self._styled.finditer(text) if self._formats else ():
            tag = _tag(text, found.start())
            if tag.startswith("<c ") and not tag.endswith("/") and (place := _place(tag)):
                self.markup.add(self._formats[found[1]], *place)
        for found in _HIDDEN.finditer(text):
            tag = _tag(text, found.start())
            numbers = {name: int(value) for name, value in re.findall(r' (r|min|max)="(\d+)"', tag)}
            if tag.startswith("<row ") and "r" in numbers:
                self.markup.hidden_rows.add(numbers["r"] - 1)
            elif tag.startswith("<col "):
                self.markup.hidden_columns.update(range(numbers["min"] - 1, min(numbers["max"], 1 << 14)))
        for cell, about, formula, result in _FORMULA.findall(text) if "</f>" in text or "<f " in text else ():
            if place := _place(cell):
                self._formula(place, about, formula)
                # A formula whose saved result is empty text has t="str".
                if not result and 't="str"' not in cell:
                    self.markup.unsaved.add(place)
                elif result == "0" and not self.computed:
                    self.zeros.append(place)
                else:
                    self.computed |= bool(result)

    def _formula(self, place: Place, about: str, formula: str) -> None:
        shared = re.search(r'si="(\d+)"', about) if about else None
        if ("SU" in formula and adds_own_column(formula, place[1])) or (
            shared and shared[1] in self._shared_sums
        ):
            self.markup.sums.append(place)
            self._shared_sums.update(shared.groups() if shared else ())

    def _numbered(self, found: re.Match[str]) -> str:
        """A row or cell may leave out its place, and then follows the one before."""
        name, rest = found.groups()
        given = re.search(r' r="([A-Z]*)(\d+)"', rest)
        if name == "row":
            self._row, self._next_column = int(given[2]) if given else self._row + 1, 0
            return found[0] if given else f'<row r="{self._row}"{rest}'
        column = _column(given[1]) if given else self._next_column
        self._next_column, letters = column + 1, ""
        while column >= 0:
            letters, column = chr(65 + column % 26) + letters, column // 26 - 1
        return found[0] if given else f'<c r="{letters}{self._row}"{rest}'


def _tag(text: str, at: int) -> str:
    return text[text.rfind("<", 0, at) : text.find(">", at)]


def _place(tag: str) -> Place | None:
    found = _REFERENCE.search(tag)
    return (int(found[2]) - 1, _column(found[1])) if found else None
