"""Merges in pandas that multiply or lose rows, or repeat the values of a column."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import Any

import pandas as pd
from pandas.core.reshape.merge import _MergeOperation  # type: ignore[attr-defined]

from quill.checks.guards import Warn, observing, warning
from quill.checks.trace import Fact


def watch_merges(warn: Warn) -> AbstractContextManager[None]:
    """`merge` and `join` both end in the method that this observes."""

    def merged(result: Any, merge: Any, *_: object, **__: object) -> None:
        if type(merge) is _MergeOperation:  # An ordered or as-of merge matches rows in another way.
            if mistake := _merge_mistake(merge, len(result)):
                warn(mistake)
            for column in _repeated_columns(merge, result):
                warn(Fact("repeated", column, column=column))

    return observing(_MergeOperation, "get_result", merged)


def multiplied(join: str, sizes: str) -> Fact:
    return warning(
        "multiplied_rows",
        f"{join} multiplied rows: {sizes}, because the key repeats in both tables, so its totals are too high.",
        "Make the key unique in one table first, or aggregate before joining.",
    )


def overcounted(column: str) -> Fact:
    return warning(
        "overcounted_sum",
        f"The sum of {column} counts a value once for each row that it was joined to, since the join multiplied rows.",
        "If each should count once, sum it in its own table, or aggregate the other before joining.",
    )


def _merge_mistake(merge: Any, rows: int) -> Fact | None:
    sizes = len(merge.left), len(merge.right)
    if merge.how not in {"inner", "left", "right", "outer"} or merge.orig_left is merge.orig_right:
        return None
    if rows == sizes[0] >= sizes[1] and merge.how == "left":
        return None
    left, right = _keys(merge.left, merge.left_join_keys), _keys(merge.right, merge.right_join_keys)
    names = [name for name in [*merge.left_on, *merge.right_on] if isinstance(name, str)]
    if any(name.startswith("_cross_") for name in names) or left.nlevels != right.nlevels:
        return None
    key = ", ".join(dict.fromkeys(names)) or "the index"
    # The smaller side is usually a look-up table with unique keys, which spares hashing the larger.
    small, large = (right, left) if sizes[1] <= sizes[0] else (left, right)
    if not small.is_unique and large[large.isin(small[small.duplicated()])].has_duplicates:
        return multiplied(f"A merge on {key}", f"{sizes[0]:,} and {sizes[1]:,} rows became {rows:,}")
    if merge.how != "inner" or rows >= len(large):
        return None
    # Unused rows of a look-up table are no loss: what counts is the side whose keys repeat, else the left.
    facts, other = (right, left) if left.is_unique and not right.is_unique else (left, right)
    if lost := int((~facts.isin(other)).sum()):
        return warning(
            "lost_rows",
            f"A merge on {key} dropped {lost:,} of {len(facts):,} rows, whose key is not in the other table.",
            'If they should count, use how="left" with their table on the left.',
        )
    return None


def _repeated_columns(merge: Any, result: Any) -> Iterator[str]:
    """The numeric columns of a side whose keys are unique, and match several rows of the other."""
    sides = [(merge.left, merge.left_join_keys), (merge.right, merge.right_join_keys)]
    for (one, keys), (many, others), suffix in zip(sides, sides[::-1], merge.suffixes, strict=True):
        columns = list(one.select_dtypes("number"))
        if columns and (unique := _keys(one, keys)).is_unique:
            matches = _keys(many, others)
            if matches[matches.isin(unique)].has_duplicates:
                yield from (str(name) if name in result else f"{name}{suffix}" for name in columns)


def _keys(frame: Any, columns: list[Any]) -> Any:
    if not columns:
        return frame.index
    return pd.Index(columns[0]) if len(columns) == 1 else pd.MultiIndex.from_arrays(columns)
