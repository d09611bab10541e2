"""Filters that match no row, and requests for more rows than there are, in pandas and in SQL."""

import difflib
import operator
import re
import sys
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import AbstractContextManager
from types import FrameType
from typing import Any

import pandas as pd
from pandas.core.indexing import _LocIndexer
from pandas.core.strings.accessor import StringMethods

from quill.checks.guards import observing, warning
from quill.checks.sql_tree import Node, arguments, select, selects, text_of, walk
from quill.checks.trace import Fact
from quill.contract.tables import TableProfile

Report = Callable[[object, Callable[[], Fact] | None], None]
"""Called with a key for the condition, and a maker of its warning, or None when the condition did match."""

_SIGNS = {operator.lt: "<", operator.le: "<=", operator.gt: ">", operator.ge: ">=", operator.eq: "=="}
_MOST_VALUES = 5000


def unmatched(condition: str, wanted: object, values: "pd.Series[Any]") -> Fact:
    """Return the warning for a condition that no row meets, with the nearest real values as its advice."""
    said = f"No row matches {condition}."
    if not (isinstance(wanted, str) and wanted.strip() and values.dtype.kind == "O"):
        return warning("empty_filter", said, f"Its values run from {values.min()} to {values.max()}.")
    real = {str(value).casefold().strip(): value for value in values.dropna().unique()[:_MOST_VALUES]}
    near = difflib.get_close_matches(wanted.casefold().strip("% "), real, 5, 0.6) or list(real)[:5]
    advice = f"The nearest values are {', '.join(repr(real[key]) for key in near)}."
    return warning("unmatched_filter", said, advice)._replace(kind="unmatched")


def misspelt(wanted: Collection[object], values: Iterable[object]) -> Iterator[str]:
    """Yield the listed texts that no row has, but that resemble a value which the list leaves out.

    A list may rightly name what is absent, such as a month with no rows, so texts whose digits differ are not alike.
    """
    real = {value for value in values if isinstance(value, str)}
    for text in (one for one in wanted if isinstance(one, str) and one not in real):
        digits = re.findall(r"\d", text)
        others = [one.casefold() for one in real.difference(wanted) if re.findall(r"\d", one) == digits]
        if difflib.get_close_matches(text.casefold(), others, 1, 0.65):
            yield text


def watch_filters(
    report: Report, is_models: Callable[[FrameType], bool]
) -> Iterator[AbstractContextManager[None]]:
    """Yield the contexts in which pandas' filters are observed.

    A text that no row has is reported at once. Any other condition may rightly be false throughout, as in a test
    for outliers, so it is reported only when a selection comes out empty.
    """
    last_miss: list[Callable[[], Fact]] = []

    def caller() -> FrameType | None:
        """Return the model's frame, unless a library made the call for its own ends."""
        frame: FrameType | None = sys._getframe(3)
        way_in = ""
        while frame and not is_models(frame):
            way_in, frame = frame.f_code.co_name, frame.f_back
        return frame if way_in in ("", "new_method", "eq", "ne", "query", "__getitem__") else None

    def condition(result: Any, values: Any, sign: str, wanted: Any) -> None:
        if not len(values) or not pd.api.types.is_scalar(wanted):
            return
        text = (
            f"{values.name or 'the column'} {sign} {wanted!r}"
            if isinstance(wanted, str)
            else f"{values.name} {sign} {wanted}"
        )
        miss = None if result.any() else lambda: unmatched(f"`{text}`", wanted, values)
        if (
            isinstance(wanted, str)
            and wanted.strip()
            and values.dtype.kind == "O"
            and sign in ("==", "contains")
        ):
            report(text, miss)
        if miss:
            last_miss[:] = [miss]

    def compared(result: Any, values: Any, wanted: Any, op: Any) -> None:
        if op is operator.ne and isinstance(wanted, str) and caller() and result.all():
            fact = unmatched(f"`{values.name} == {wanted!r}`, so `!=` left nothing out", wanted, values)
            if repr(wanted.casefold()) in fact.detail.casefold():
                report(fact.value, lambda: fact)
        elif op in _SIGNS and caller():
            condition(result, values, _SIGNS[op], wanted)

    def listed(result: Any, values: Any, wanted: Any) -> None:
        if isinstance(wanted, list | tuple | set) and 0 < len(wanted) <= 20 and caller():
            present = set(values[result.to_numpy()].unique())
            absent = [one for one in wanted if one not in present]
            if present and absent:
                absent = list(misspelt(wanted, [*present, *values.unique()[:_MOST_VALUES]]))
            for one in absent:
                condition(values.eq(one), values, "==", one)
            for one in present:  # In a loop, another group may lack it.
                report(f"{values.name or 'the column'} == {one!r}", None)

    def searched(result: Any, accessor: Any, pat: Any, *_: Any, **__: Any) -> None:
        if caller() and str(pat).replace(" ", "").isalnum():
            condition(result, accessor._orig, "contains", pat)

    def selected(result: Any, source: Any, mask: Any, *_: Any, **__: Any) -> None:
        if len(mask) and (frame := caller()):
            both = warning(
                "empty_filter",
                f"No row meets the filter on line {frame.f_lineno}.",
                "Test its conditions one by one.",
            )
            miss = None if pd.Series(mask).any() else last_miss.pop() if last_miss else lambda: both
            report((frame.f_code, frame.f_lasti), miss)
        last_miss.clear()

    def ranked(result: Any, source: Any, n: int = 5, *_: Any, **__: Any) -> None:
        if frame := caller():
            report(
                (frame.f_code, frame.f_lasti),
                (lambda: too_few(n, len(source))) if 0 < len(source) < n else None,
            )

    yield observing(pd.Series, "_cmp_method", compared)
    yield observing(pd.Series, "isin", listed)
    yield observing(StringMethods, "contains", searched)
    yield observing(pd.DataFrame, "_getitem_bool_array", selected)
    yield observing(pd.Series, "_get_rows_with_mask", selected)
    yield observing(_LocIndexer, "_getbool_axis", selected)
    yield from (
        observing(kind, name, ranked)
        for kind in (pd.Series, pd.DataFrame)
        for name in ("nlargest", "nsmallest")
    )


def too_few(wanted: int, rows: int) -> Fact:
    return warning(
        "too_few_rows",
        f"The code asks for the top {wanted}, but there are only {rows}.",
        "Say so, and add none.",
    )


def filter_mistakes(
    statement: Node, result: pd.DataFrame, sql: Callable[[str], pd.DataFrame]
) -> Iterator[Fact]:
    """Yield the query's conditions that no row meets. They are tested only if a column of the result is blank."""
    sample = result.head(100)
    if not (sample.empty or (sample.isna() | sample.isin([0])).all().any()):
        return
    for query in selects(statement):
        source = {"from_table": query["from_table"], "cte_map": query["cte_map"]}
        in_where = list(walk(query.get("where_clause") or {}, into_subqueries=False))
        for node in walk(query, into_subqueries=False):
            sides = _sides(node)
            literals = [one["literal"] for side in sides[1:] for one in walk(side) if one.get("literal")]
            if not literals or "literal" in sides[0]:
                continue
            try:
                if not sql(select("1", **source, where_clause=node) + " LIMIT 1").empty:
                    continue
                column = select("1", **source, select_list=[sides[0] | {"alias": "value"}])
                values = sql(f"SELECT DISTINCT * FROM ({column}) LIMIT {_MOST_VALUES}")["value"]
            except Exception:  # The condition needs its enclosing query, or is about an aggregate.
                continue
            is_text = literals[0]["kind"] == "STRING" and node["type"] in (
                "COMPARE_EQUAL",
                "COMPARE_IN",
                "FUNCTION",
            )
            fact = unmatched(
                f"`{text_of(node).removeprefix('(').removesuffix(')')}`",
                literals[0]["text"] if is_text else None,
                values,
            )
            if len(values) and (fact.kind == "unmatched" or node in in_where):
                yield fact


def list_mistakes(
    statement: Node, stored: Collection[TableProfile], sql: Callable[[str], pd.DataFrame]
) -> Iterator[Fact]:
    """Yield the misspelt texts in `IN` lists. No query is needed for a list whose texts the profile shows."""
    for query in selects(statement):
        for node in walk(query, into_subqueries=False):
            if node.get("type") not in ("COMPARE_IN", "COMPARE_NOT_IN"):
                continue
            subject, *items = node["children"]
            wanted = [
                one["literal"]["text"] for one in items if one.get("literal", {}).get("kind") == "STRING"
            ]
            name = subject.get("column_names", [""])[-1].lower()
            known = [set(c.values) for table in stored for c in table.columns if c.name.lower() == name]
            if not wanted or (known and all(values.issuperset(wanted) for values in known)):
                continue
            source = {"from_table": query["from_table"], "cte_map": query["cte_map"]}
            listed = node | {"type": "COMPARE_IN", "alias": "listed"}
            try:
                column = select("1", **source, select_list=[subject | {"alias": "value"}, listed])
                values = sql(
                    f"SELECT DISTINCT * FROM ({column}) ORDER BY listed DESC, value LIMIT {_MOST_VALUES}"
                )
            except Exception:  # The list needs its enclosing query, or is about an aggregate.
                continue
            for text in misspelt(wanted, values["value"]):
                yield unmatched(f"`{text_of(subject)} = {text!r}`", text, values["value"])


def _sides(node: Node) -> list[Node]:
    """Return a condition's subject and what it is compared with, or nothing if the node is no condition."""
    if node.get("class") == "COMPARISON":
        return [node["left"], node["right"]]
    if node.get("class") == "BETWEEN":
        return [node["input"], node["lower"]]
    if node.get("type") == "COMPARE_IN":
        return list(node["children"])
    return arguments(node) if node.get("function_name") in ("~~", "~~*") else []
