"""How a saved workbook's sheet looks: its column widths, and each cell's style. It writes no cell."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any

from launcher.presentation.column_formats import Hints, Value, formatted

_HEADER = {"bold": True, "font_color": "#FFFFFF", "bg_color": "#17456B", "valign": "vcenter"}
_ALIGNED: dict[str, dict[str, object]] = {"left": {"align": "left"}, "right": {"align": "right", "indent": 1}}
_WIDEST = 60


class SheetLayout:
    """Lays out one sheet.

    The first of `rows` is the header. `add_format` is XlsxWriter's, which makes a style from its properties.
    """

    def __init__(self, rows: list[list[Value]], hints: Hints, add_format: Callable[..., Any]) -> None:
        self._header = header = [str(name) for name in rows[0]]
        self._columns = formatted(header, list(zip(*rows[1:], strict=True)) or [()] * len(header), hints)
        self._aligns = ["right" if form.kind == "number" else "left" for form, _ in self._columns]
        self._add_format = add_format
        self._prose = add_format({"text_wrap": True, "valign": "top"})
        self._number = cache(lambda shape, align: add_format({"num_format": shape, **_ALIGNED[align]}))

    def widths(self) -> Iterator[int]:
        for name, (form, values) in zip(self._header, self._columns, strict=True):
            longest = max(map(len, map(form.text, values)), default=0)
            yield min(max(longest, len(name)) + 4, _WIDEST)

    def rows(self) -> Iterator[Sequence[Value]]:
        """Yield the header and the rows, with dates and amounts that came as text now typed."""
        yield self._header
        yield from zip(*(values for _, values in self._columns), strict=True)

    def style(self, row: int, column: int, value: Value) -> Any:
        if row == 0:
            return self._add_format(_HEADER | _ALIGNED[self._aligns[column]])
        if isinstance(value, str):
            return self._prose if len(value) > _WIDEST else None
        if isinstance(value, bool):
            return None
        return self._number(self._columns[column][0].for_excel(value), self._aligns[column])
