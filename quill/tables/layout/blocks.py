"""Tables side by side: with an empty column between them, or with totals that are in different rows."""

import math
from collections.abc import Sequence
from itertools import accumulate, groupby

from quill.tables.aggregates.labels import has_total_label
from quill.tables.cells.numbers import amounts
from quill.tables.layout.rows import at, filled, is_labels, kind, kinds_below, trimmed
from quill.tables.layout.titles import table_start
from quill.tables.raw import Row

_FEW_COLUMNS = 40
_ROWS_SEEN = 20


def side_by_side(head: Sequence[Row]) -> list[int]:
    """The columns at which a further table starts. An empty column that only spaces out figures starts none."""
    rows = [trimmed(row) for row in head]
    rows = rows[table_start(rows) :]
    whole = all(rows[0]) and len(rows[0]) >= max(map(len, rows))
    return ([] if whole else _after_gaps(rows)) or _with_own_totals([row for row in rows if row])


def _with_own_totals(rows: list[Row]) -> list[int]:
    """A row can't be a total on one side and an item on the other."""
    if len(rows[0]) > _FEW_COLUMNS or len(rows) < 4:
        return []
    kinds = [[kind(at(row, i)) for row in rows[1:_ROWS_SEEN]] for i in range(max(map(len, rows)))]
    numeric = [own.count("number") > 1 for own in kinds]
    worded = [i for i, own in enumerate(kinds[:-1]) if own.count("text") > 1 + own.count("number") * 4]
    labels = [i for i in worded if numeric[i + 1] and (i == worded[0] or numeric[i - 1])]
    labels = [
        i for i in labels if len(cells := [row[i] for row in rows if at(row, i)]) < 1.2 * len(set(cells))
    ]
    for n, row in enumerate(rows if labels[1:] else []):
        totals = [i for i in labels if has_total_label([at(row, i)])]
        if totals and any(at(row, i) for i in labels if i not in totals):
            repeated = len(set(rows[0])) < filled(rows[0])
            if repeated or any(_adds_up([at(other, i + 1) for other in rows[: n + 1]]) for i in totals):
                return labels[1:]
    return []


def _adds_up(cells: Row) -> bool:
    *parts, total = (amounts(cell)[0] for cell in cells)
    return total != 0 and any(math.isclose(total, run) for run in accumulate(reversed(parts)))


def _after_gaps(rows: list[Row]) -> list[int]:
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
