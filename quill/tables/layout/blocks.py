"""Tables side by side, with an empty column between them."""

from collections.abc import Sequence
from itertools import groupby

from quill.tables.layout.rows import at, filled, is_labels, kind, kinds_below, trimmed
from quill.tables.layout.titles import table_start
from quill.tables.raw import Row


def side_by_side(head: Sequence[Row]) -> list[int]:
    """The columns at which a further table starts. An empty column that only spaces out figures starts none."""
    rows = [trimmed(row) for row in head]
    rows = rows[table_start(rows) :]
    if all(rows[0]) and len(rows[0]) >= max(map(len, rows)):
        return []
    used = {i for row in rows if filled(row) > 1 for i, cell in enumerate(row) if cell}
    runs = groupby(range(max(used, default=-1) + 1), key=used.__contains__)
    spans = [list(columns) for is_used, columns in runs if is_used]
    starts: list[int] = []
    for span, following in zip(spans[1:], [*(span[0] for span in spans[2:]), None], strict=False):
        left = [trimmed(row[starts[-1] if starts else spans[0][0] : span[0]]) for row in rows]
        if len(span) > 1 and _are_separate(left, [trimmed(row[span[0] : following]) for row in rows]):
            starts.append(span[0])
    return starts


def _are_separate(left: list[Row], right: list[Row]) -> bool:
    lefts, rights = ([i for i, row in enumerate(side) if filled(row) > 1] for side in (left, right))
    if len(lefts) < 2 or len(rights) < 2:
        return False
    names, own = left[lefts[0]], right[rights[0]]
    labels = [at(right[i], 0) for i in rights[1:]]
    if not (is_labels(names) and is_labels(own)):
        return False
    if own[0] and own[0] == names[0]:
        return True
    if sum(kind(label) in ("text", "date", "year") for label in labels) * 4 < len(labels) * 3:
        return False
    figures = [
        any(i for i in kinds_below([side[i] for i in rows[1:]]))
        for side, rows in ((left, lefts), (right, rights))
    ]
    unbroken = rights[-1] - rights[0] + 1 == len(rights)
    return (all(figures) and len(set(labels)) == len(labels)) or (unbroken and rights[-1] != lefts[-1])
