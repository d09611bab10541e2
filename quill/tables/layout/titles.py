"""Find where a table starts, past what is written above it."""

import re
from collections.abc import Sequence

from quill.tables.layout.rows import COMMENT, at, filled, heads, heads_values, is_labels, kind, kinds_below
from quill.tables.raw import Row

_MAX_TITLE_ROWS = 100


def table_start(rows: Sequence[Row]) -> int:
    """The index of the first row that is not a title, a comment or a `label, value` line."""
    present = [i for i, row in enumerate(rows) if row]
    start = present[0]
    for i in present[1:_MAX_TITLE_ROWS]:
        row, above = rows[i], [r for r in rows[start:i] if r]
        comments = all(r[0].startswith("#") for r in above) and not row[0].startswith("#")
        titles = all(filled(r) == 1 for r in above)
        apart = not rows[i - 1]
        if COMMENT.match(row[0]) and not apart and filled(rows[i - 1]) > 1 and rows[i - 1][0][:1] != "#":
            continue
        if filled(row) < 2:
            if apart and titles and len(above) <= 3 and max(map(len, rows)) == 1 and kinds_below(rows[i:]):
                start = i if kind(row[0]) == "text" and not kinds_below(above[1:]) else start
            continue
        wider = all(len(row) > len(r) for r in above) or all(filled(row) > 2 * filled(r) for r in above)
        labelled = all(filled(r) == 1 or (filled(r) == 2 and r[0].endswith(":")) for r in above)
        if not (comments or titles or wider or (labelled and not row[0].endswith(":"))):
            if (
                apart
                and len(above) <= 2
                and not heads(above[0], rows[i:])
                and heads_values(row, rows[i + 1 :])
            ):
                start = i
            continue
        below = rows[i + 1 :]
        hashed = comments and _is_hashed_header(rows[i - 1], row)
        if hashed and heads(row, below) and not heads_values(row, below):
            start = i - 1
        elif titles and (apart or len(above) > 1 or len(row) > 2):
            start = i
        elif not (_is_table(above) and (apart or len(above) > 8) and not comments) and heads(row, below):
            settings = len(above) > 2 and all(filled(r) <= 2 < filled(row) - 1 for r in above)
            sure = settings or apart or comments or labelled or heads_values(row, below)
            if sure or (len(above) == 1 and len(row) > 2 * len(above[0])):
                start = i
    return start


def _is_hashed_header(row: Row, below: Row) -> bool:
    """`#code` or `#` opens a header, where `# a remark` does not."""
    return filled(row) == len(row) >= len(below) and bool(re.fullmatch(r"#\w*", row[0]))


def _is_table(rows: Sequence[Row]) -> bool:
    """A small table above a wider one is no title."""
    if len(rows) < 3 or filled(rows[0]) < 2 or any(row[0].endswith(":") for row in rows):
        return False
    columns = [[kind(at(row, i)) for row in rows] for i in range(len(rows[0]))]
    return is_labels(rows[0]) and any(c[0] == "text" and "text" not in c[1:] for c in columns)
