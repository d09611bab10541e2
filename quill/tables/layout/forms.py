"""A sheet that is laid out as a form: labels beside their values, in cells merged to suit each line."""

from collections.abc import Sequence

from quill.tables.layout.header import Header
from quill.tables.layout.looks import Spans
from quill.tables.layout.rows import HEAD_ROWS, at, filled, is_labels, kind, trimmed
from quill.tables.raw import Row

_SHARE = 0.25


def form_rows(head: Sequence[Row], header: Header, spans: Spans) -> int:
    """How many of the first rows are a form: all of a short sheet, those above a table, or none."""
    if len(head) <= HEAD_ROWS and _is_form(head, header, spans):
        return len(head)
    fields = [row for row in map(trimmed, head[: header.start]) if filled(row) > 2 and not is_labels(row)]
    return header.start if spans and len(fields) > 1 else 0


def _is_form(head: Sequence[Row], header: Header, spans: Spans) -> bool:
    """Whether the header explains the rows badly, and cells are merged across its columns."""
    body = {n: cells for n, row in enumerate(head) if n >= header.end and filled(cells := trimmed(row)) > 1}
    if not spans or len(body) < 3:
        return False
    used = sorted({i for row in body.values() for i, cell in enumerate(row) if cell})
    named = [i for i in used if at(header.names, i)]
    merged = [n for n in body if any(sum(a <= i <= b for i in used) > 1 for a, b in spans.get(n, ()) if a)]
    varied = len({tuple(spans[n]) for n in merged}) > 1 and len(merged) >= _SHARE * len(body)
    mixed = sum(_is_mixed([kind(at(row, i)) for row in body.values()]) for i in used)
    nameless = len(named) <= len(used) / 2 or any(kind(name) == "number" for name in header.names)
    return varied or (nameless and mixed > 1)


def _is_mixed(kinds: Sequence[str]) -> bool:
    words, figures = kinds.count("text"), len(kinds) - kinds.count("text") - kinds.count("blank")
    return min(words, figures) > 1 and min(words, figures) * 10 > words + figures
