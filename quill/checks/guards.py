"""Notices code that runs without an error and gives a wrong result."""

import ast
import importlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

from quill.checks.queries import plain_joins, summed_from
from quill.checks.syntax import called, root

_MULTIPLIED = (
    "so totals made from it are too high. Make the key unique in one "
    "table first, or aggregate before joining."
)


class IdleChange(NamedTuple):
    node: ast.AST
    variable: str
    column: str
    warning: str


@contextmanager
def watching_merges(warn: Callable[[str], None], repeat: Callable[[str], None]) -> Iterator[None]:
    """Report merges that multiply or lose rows, and the columns that they repeat. `join` shares this."""
    operation = importlib.import_module("pandas.core.reshape.merge")._MergeOperation
    original = operation.get_result

    def get_result(merge: Any, *args: object, **kwargs: object) -> Any:
        result = original(merge, *args, **kwargs)
        with suppress(TypeError, ValueError, MemoryError):  # A guard must not fail a merge that worked.
            if type(merge) is operation and (mistake := _merge_mistake(merge, len(result))):
                warn(mistake)
            for column in _repeated_columns(merge, result) if type(merge) is operation else ():
                repeat(column)
        return result

    operation.get_result = get_result
    try:
        yield
    finally:
        operation.get_result = original


def _merge_mistake(merge: Any, rows: int) -> str | None:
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
        return (
            f"A merge on {key} multiplied rows: {sizes[0]:,} and {sizes[1]:,} rows became {rows:,}, "
            f"because the key repeats in both tables, {_MULTIPLIED}"
        )
    if merge.how != "inner" or rows >= len(large):
        return None
    # Unused rows of a look-up table are no loss: what counts is the side whose keys repeat, else the left.
    facts, other = (right, left) if left.is_unique and not right.is_unique else (left, right)
    if lost := int((~facts.isin(other)).sum()):
        return (
            f"A merge on {key} dropped {lost:,} of {len(facts):,} rows, whose key is not in the other table. "
            'If they should count, use how="left" with their table on the left.'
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


def overcounted(column: str) -> str:
    return (
        f"The sum of {column} counts a value once for each row that it was joined to. "
        "If each should count once, sum it in its own table, or aggregate the other before joining."
    )


def _keys(frame: Any, columns: list[Any]) -> Any:
    import pandas as pd

    if not columns:
        return frame.index
    return pd.Index(columns[0]) if len(columns) == 1 else pd.MultiIndex.from_arrays(columns)


def join_mistakes(query: str, tables: set[str], sql: Callable[[str], Any]) -> Iterator[str]:
    """SQL joins that multiply or lose rows, or whose "one" side is summed."""
    for join in plain_joins(query, tables):
        try:
            keys = sql(join.keys_query()).iloc[0]
            one, many = (
                (join.left, join.right) if keys.right_repeats > keys.left_repeats else (join.right, join.left)
            )
            columns = {name.lower() for name in sql(f"FROM {one} LIMIT 0")}
        except Exception:  # A name that only the model's query defines, or too little memory.
            continue
        named = f"The SQL join of {join.left} and {join.right} on {', '.join(join.left_keys)}"
        if keys.both_repeat:
            yield f"{named} multiplied rows, because the key repeats in both tables, {_MULTIPLIED}"
            continue
        if join.inner and (lost := int(keys.left_lost if many == join.left else keys.right_lost)):
            yield (
                f"{named} leaves out the rows of {many} whose key is not in {one}: {lost:,} in the whole table. "
                f"If they should count, use {many} LEFT JOIN {one}."
            )
        if keys.left_repeats or keys.right_repeats:
            yield from (overcounted(name) for name in summed_from(query, one) if name.lower() in columns)


def idle_changes(tree: ast.Module, namespace: Mapping[str, object]) -> Iterator[IdleChange]:
    """Changes that pandas 3 makes to a copy and drops."""
    for node in ast.walk(tree):
        match node:
            case ast.Call(func=ast.Attribute(value=part, attr=method), keywords=keywords) if any(
                ast.unparse(keyword) == "inplace=True" for keyword in keywords
            ):
                fix = f"Assign the result: {ast.unparse(part)} = {ast.unparse(part)}.{method}(...)."
            case ast.Subscript(value=part, ctx=ast.Store()):
                if isinstance(part, ast.Attribute) and part.attr in {"loc", "iloc", "at", "iat"}:
                    part = part.value
                fix = f"Write {root(part)}.loc[rows, column] = value."
            case _:
                continue
        frame: Any = namespace.get(root(part))
        if type(frame).__name__ != "DataFrame":
            continue
        match part:
            case ast.Attribute(value=ast.Name(), attr=column) if column in frame.columns:
                pass
            case ast.Subscript(
                value=ast.Name() | ast.Attribute(value=ast.Name(), attr="loc" | "iloc"), slice=key
            ):
                keys = [key, node.slice] if isinstance(node, ast.Subscript) else [key]
                column = next((str(key.value) for key in keys if isinstance(key, ast.Constant)), "")
            case _:
                continue
        warning = f"`{ast.unparse(node)}` changed only a copy, so {root(part)} is as it was. {fix}"
        yield IdleChange(node, root(part), column, warning)


def object_tests(tree: ast.Module) -> Iterator[tuple[int, str]]:
    """Tests for text by `object`, which pandas 3 no longer uses for it: the line and a warning."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Compare):
            left, right = (ast.unparse(side) for side in (node.left, node.comparators[0]))
            wrong = "dtype" in left and right in {"object", "'object'", "'O'", "np.object_"}
        else:
            wrong = called(node) == "is_object_dtype"
        if wrong and isinstance(node, ast.expr):
            yield (
                node.lineno,
                f"`{ast.unparse(node)}` does not find text columns, whose dtype is str. "
                "Use pd.api.types.is_string_dtype(column).",
            )


def mends(tree: ast.Module, variable: str, column: str, warning: str) -> bool:
    """Whether the code makes a change that an earlier `idle_changes` warning was about."""
    for node in ast.walk(tree):
        match node:
            case ast.Assign(
                targets=[ast.Subscript(value=ast.Name() | ast.Attribute(value=ast.Name())) as target]
            ):
                if root(target) == variable and column in ast.unparse(target):
                    return True
            case ast.Call(func=ast.Attribute(attr=method)) if (
                f".{method}(...)" in warning and root(node) == variable
            ):
                return True
    return False
