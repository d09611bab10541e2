"""Store a table as a Parquet file behind a view, typed from every cell of each column.

Types are decided on a sample. The one pass that converts the table also keeps each cell that contradicts its
column's verdict; if there are any, they join the sample, and only a changed conversion costs another pass. A word
among numbers or dates changes nothing if its row proves to be a total or a heading.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from duckdb import DuckDBPyConnection

from quill.contract.read_options import ReadOptions
from quill.tables.aggregates.finding import Aggregates
from quill.tables.cells.columns import Plan, plan_column, plan_columns, proven, sort_values
from quill.tables.cells.dress import is_missing
from quill.tables.cells.durations import DURATION_NOTE
from quill.tables.cells.readings import CELL, MISSING_WORDS, kept_as_text
from quill.tables.engine import column_type
from quill.tables.formats.parquet import read_origin
from quill.tables.layout.rows import filled, kind
from quill.tables.names import column_names
from quill.tables.quoting import counted, listed, literal
from quill.tables.raw import Note, RawTable, by_file, path_literal
from quill.tables.typed import TypedTable, parquet, row_set, stray_words, write_parquet
from quill.tables.views import StoredTable, Structure, read_structure, stored_table, with_totals

__all__ = ["StoredTable", "store_parquet", "store_text", "with_totals"]

_MAX_PASSES = 6
_LABEL_COLUMNS = 4
_has_letter = re.compile(r"[^\W\d_]").search


def store_text(db: DuckDBPyConnection, target: Path, table: RawTable, options: ReadOptions) -> StoredTable:
    names, notes = column_names(table.names)
    seen = _sampled(table)
    columns = [sort_values(column, cells) for column, cells in zip(names, seen, strict=True)]
    plans = plan_columns(columns, table, options)
    given_up: dict[int, Plan] = {}
    passes = 0
    while True:
        write_parquet(db, _conversion(table.source, plans), target, table.row_bytes)
        passes += 1
        types = [plan.reading.type for plan in plans]
        figures = {
            i: p.reading.figure.replace(CELL, f"c{i}") for i, p in enumerate(plans) if i and p.reading.figure
        }
        zoned = [f"{name} UTC offset" for name, plan in zip(names, plans, strict=True) if plan.reading.offset]
        types += ["text" for _ in zoned]
        typed = TypedTable(
            db,
            target,
            column_names(names + zoned)[0],
            types,
            table.row_bytes,
            table.styles,
            table.partition,
            figures,
        )
        misfits, structure = _misfits(typed), None
        if any(stray_words(f":{cell}") for cells in misfits.values() for cell in cells):
            structure = read_structure(typed, form=table.form)
            misfits = _misfits(typed, structure.aside) if structure.aside else misfits
        if not misfits:
            break
        for i, cells in misfits.items():
            seen[i] += cells
            columns[i] = sort_values(names[i], seen[i])
        before, plans = plans, plan_columns(columns, table, options)
        for i, cells in misfits.items():
            odd = [cell for cell in cells if not is_missing(cell)]
            stuck = _sql(plans[i]) == _sql(before[i]) or passes >= _MAX_PASSES
            if odd and stuck and plans[i].reading.type != "text":
                given_up[i] = plan_column(columns[i], kept_as_text(f"{listed(odd[:2])} can't be converted"))
        plans = [given_up.get(i, plan) for i, plan in enumerate(plans)]
        if list(map(_sql, plans)) == list(map(_sql, before)):
            break

    empty = [i for i, column in enumerate(columns) if not (table.names[i] or column.values or column.missing)]
    if not any(table.names):
        empty = [i for i in empty if len(names) - i == len(empty) - empty.index(i)]
    if inner := [i + 1 for i in empty if any(table.names[i:]) and any(table.names[:i])]:
        notes.append(Note(f"{counted(len(inner), 'empty column')} with no name left out"))
    if any(table.names) and (
        blank := [n for i, n in enumerate(names) if not table.names[i] and i not in empty]
    ):
        notes.append(Note(f"{listed(blank)} had no name in the file"))
    result = stored_table(structure or read_structure(typed, form=table.form), empty[: len(names) - 1])
    kept = {i: plan.reading for i, plan in enumerate(plans) if i not in empty}
    return StoredTable(
        table.notes + result.notes + notes,
        {names[i]: r.notes + result.column_notes.get(names[i], ()) for i, r in kept.items()},
        {names[i]: r.unit or (table.units.get(i) if r.type != "text" else None) for i, r in kept.items()},
        result.facts
        | {
            "context": table.context,
            "header_in_doubt": table.header_in_doubt,
            "form": table.form,
            "sheet": table.sheet,
            "hidden_sheets": table.hidden_sheets,
        },
        result.query,
        result.with_totals,
        proven(columns, table),
    )


def _sampled(table: RawTable) -> list[list[str]]:
    """Each column's cells, less the odd words among numbers or dates that may label a total or a heading."""
    seen = [list(cells) for cells in zip(*table.sample, strict=True)] or [[] for _ in table.names]
    lone = {i for row in table.sample if filled(row) == 1 for i, cell in enumerate(row) if cell}
    for i in lone.union(range(_LABEL_COLUMNS)) if len(seen) > 1 else ():
        kinds = list(map(kind, seen[i][:40])) if i < len(seen) else []
        if 0 < len(kinds) - kinds.count("text") - kinds.count("blank") >= kinds.count("text"):
            words = {cell for cell in set(seen[i]) if _has_letter(cell) and stray_words(f":{cell}")}
            seen[i] = [cell for cell in seen[i] if cell not in words]
    return seen


def _sql(plan: Plan) -> tuple[str, str | None, str | None]:
    return plan.cleaned, plan.reading.parse, plan.reading.offset


def _conversion(source: str, plans: list[Plan]) -> str:
    cleaned, parsed, values, tests = [], [], [], {}
    for i, plan in enumerate(plans):
        cleaned.append(f"{plan.cleaned.replace(CELL, f'c{i}')} AS s{i}")
        values.append(f"{'s' if plan.reading.type == 'text' else 'p'}{i} AS c{i}")
        doubts = []
        if plan.reading.parse:
            parsed.append(f"{plan.reading.parse.replace(CELL, f's{i}')} AS p{i}")
            known = f" AND s{i} NOT IN ({', '.join(map(literal, plan.expected))})" if plan.expected else ""
            doubts.append(f"(p{i} IS NULL AND s{i} IS NOT NULL{known})")
        if plan.reading.type == "text" and not plan.padded:
            doubts.append(f"strlen(c{i}) > coalesce(strlen(s{i}), 0)")
        if doubts:
            tests[i] = " OR ".join(doubts)
    offsets = [
        plan.reading.offset.replace(CELL, f"s{i}") for i, plan in enumerate(plans) if plan.reading.offset
    ]
    values += [f"{offset} AS c{i}" for i, offset in enumerate(offsets, len(plans))]
    found = ", ".join(f"CASE WHEN {test} THEN '{i}:' || c{i} END" for i, test in tests.items())
    misfits = (
        f"CASE WHEN {_any(list(tests.values()))} THEN concat_ws(chr(0), {found}) END" if tests else "NULL"
    )
    worded = [
        f"(p{i} IS NULL AND s{i} IS NOT NULL)"
        for i, plan in enumerate(plans)
        if plan.expected and plan.reading.parse
    ]
    withheld = _any(worded[:_LABEL_COLUMNS]) if worded else "false"
    return (
        f"SELECT {', '.join(values)}, ({misfits})::VARCHAR AS misfits, {withheld} AS withheld "
        f"FROM (SELECT {', '.join(['*', *parsed])} FROM (SELECT *, {', '.join(cleaned)} FROM {source}))"
    )


def _any(tests: list[str]) -> str:
    """A balanced OR, since DuckDB limits the depth of an expression."""
    half = len(tests) // 2
    return f"({_any(tests[:half])} OR {_any(tests[half:])})" if half else tests[0]


def _misfits(table: TypedTable, aside: set[int] | None = None) -> dict[int, list[str]]:
    """For each column, every missing-value word among its misfits, and a spread of the others."""
    if not table.fetch("1", "WHERE misfits IS NOT NULL LIMIT 1"):
        return {}
    words, listing = ", ".join(map(literal, sorted(MISSING_WORDS))), table.path.with_suffix(".rows")
    is_label = (
        f"n IN {row_set(table.db, aside, listing)} AND regexp_matches(cell, '\\pL')" if aside else "false"
    )
    rows = table.db.execute(
        f"""SELECT min(misfit) FROM (
                SELECT n, misfit, substr(misfit, instr(misfit, ':') + 1) AS cell
                FROM (SELECT n, unnest(string_split(misfits, chr(0))) AS misfit FROM {table.source}))
            WHERE NOT ({is_label})
            GROUP BY split_part(misfit, ':', 1),
                if(lower(trim(cell)) IN ({words}), trim(cell), (hash(cell) % 64)::VARCHAR)
            ORDER BY 1"""
    ).fetchall()
    listing.unlink(missing_ok=True)
    misfits = defaultdict(list)
    for (misfit,) in rows:
        index, _, cell = misfit.partition(":")
        misfits[int(index)].append(cell)
    return misfits


def store_parquet(
    db: DuckDBPyConnection,
    target: Path,
    paths: Sequence[Path],
    labels: tuple[str, Sequence[str]] | None = None,
    *,
    as_it_is: bool = False,
) -> StoredTable:
    """Parquet states its types, so only those that have no counterpart here are changed.

    The files have one schema. `labels` adds a column: its name, and its value for each file. `as_it_is` looks
    for no totals.
    """
    source = f"read_parquet([{', '.join(map(path_literal, paths))}], hive_partitioning=false)"
    origin = read_origin(db, paths[0])
    relation = db.sql(f"FROM {source}")
    columns = [
        (origin.name(column), *origin.value(column, kind, f"#{position}"), column in origin.index)
        for position, (column, kind) in enumerate(zip(relation.columns, relation.types, strict=True), 1)
    ]
    if origin.counter and not labels:
        column, start, step = origin.counter
        columns.append((column, f"{start} + {step} * (row_number() OVER () - 1)", None, True))
    columns.sort(key=lambda column: not column[3])
    if labels:
        columns.append((labels[0], by_file(labels[1]), None, False))
    names, notes = column_names([column[0] for column in columns])
    values = ", ".join(f"{column[1]} AS c{i}" for i, column in enumerate(columns))
    row_bytes = sum(200 if column_type(kind) == "text" else 16 for kind in relation.types)
    write_parquet(
        db, f"SELECT {values}, NULL::VARCHAR AS misfits, false AS withheld FROM {source}", target, row_bytes
    )
    types = list(map(column_type, db.sql(f"FROM {parquet(target)}").types[:-2]))
    types = [
        "duration" if column[2] is DURATION_NOTE else kind
        for column, kind in zip(columns, types, strict=True)
    ]
    typed = TypedTable(db, target, names, types, row_bytes, {}, len(names) - 1 if labels else None)
    result = stored_table(Structure(typed, (), Aggregates(), [], {}) if as_it_is else read_structure(typed))
    changes = {name: (column[2],) for name, column in zip(names, columns, strict=True) if column[2]}
    return replace(result, notes=notes + result.notes, column_notes=changes | result.column_notes)
