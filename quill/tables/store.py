"""Store a table as a Parquet file behind a view, typed from every cell of each column.

Types are decided on a sample. The one pass that converts the table also keeps each cell that contradicts its
column's verdict; if there are any, they join the sample, and only a changed conversion costs another pass.
"""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from duckdb import DuckDBPyConnection

from quill.contract.limits import MB
from quill.contract.read_options import ReadOptions
from quill.tables.cells.columns import Plan, plan_column, plan_columns, sort_values
from quill.tables.cells.readings import CELL, MISSING_WORDS, kept_as_text
from quill.tables.engine import column_type, stored
from quill.tables.names import column_names
from quill.tables.quoting import counted, identifier, listed, literal
from quill.tables.raw import Note, RawTable, path_literal

_MISFITS = identifier(" misfits")
"""No column's name starts with a space."""
_MAX_PASSES = 6
_GROUP_BYTES = 16 * MB


@dataclass(frozen=True)
class StoredTable:
    notes: list[Note]
    column_notes: dict[str, tuple[Note, ...]]
    units: dict[str, str | None]


def _write(db: DuckDBPyConnection, query: str, target: Path, row_bytes: int) -> str:
    """Parquet is a quarter quicker to write than DuckDB's own format. A row group is held in memory whole."""
    rows = max(2048, min(122_880, _GROUP_BYTES // row_bytes))
    db.execute(f"COPY ({query}) TO {literal(target)} (FORMAT parquet, ROW_GROUP_SIZE {rows})")
    return _parquet(target)


def _parquet(path: Path) -> str:
    return f"read_parquet({path_literal(path)}, hive_partitioning=false)"


def store_text(
    db: DuckDBPyConnection, name: str, target: Path, table: RawTable, options: ReadOptions
) -> StoredTable:
    names, notes = column_names(table.names)
    seen = [[row[i] for row in table.sample] for i in range(len(names))]
    columns = [sort_values(column, cells) for column, cells in zip(names, seen, strict=True)]
    plans = plan_columns(columns, table, options)
    given_up: dict[int, Plan] = {}
    passes = 0
    while True:
        written = _write(db, _conversion(table.source, names, plans), target, table.row_bytes)
        passes += 1
        misfits = _misfits(db, written)
        if not misfits:
            break
        for i, cells in misfits.items():
            seen[i] += cells
            columns[i] = sort_values(names[i], seen[i])
        before, plans = plans, plan_columns(columns, table, options)
        for i, cells in misfits.items():
            odd = [cell for cell in cells if cell.strip().lower() not in MISSING_WORDS]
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
    hidden = ", ".join([_MISFITS, *(identifier(names[i]) for i in empty[: len(names) - 1])])
    db.execute(f"CREATE VIEW {stored(name)} AS SELECT * EXCLUDE ({hidden}) FROM {written}")
    if any(table.names) and (
        blank := [n for i, n in enumerate(names) if not table.names[i] and i not in empty]
    ):
        notes.append(Note(f"{listed(blank)} had no name in the file"))
    kept = {names[i]: plan.reading for i, plan in enumerate(plans) if i not in empty}
    return StoredTable(
        table.notes + notes, {n: r.notes for n, r in kept.items()}, {n: r.unit for n, r in kept.items()}
    )


def _sql(plan: Plan) -> tuple[str, str | None]:
    return plan.cleaned, plan.reading.parse


def _conversion(source: str, names: list[str], plans: list[Plan]) -> str:
    cleaned, parsed, values, tests = [], [], [], {}
    for i, (name, plan) in enumerate(zip(names, plans, strict=True)):
        cleaned.append(f"{plan.cleaned.replace(CELL, f'c{i}')} AS s{i}")
        values.append(f"{'s' if plan.reading.type == 'text' else 'p'}{i} AS {identifier(name)}")
        doubts = []
        if plan.reading.parse:
            parsed.append(f"{plan.reading.parse.replace(CELL, f's{i}')} AS p{i}")
            known = f" AND s{i} NOT IN ({', '.join(map(literal, plan.expected))})" if plan.expected else ""
            doubts.append(f"(p{i} IS NULL AND s{i} IS NOT NULL{known})")
        if plan.reading.type == "text" and not plan.padded:
            doubts.append(f"strlen(c{i}) > coalesce(strlen(s{i}), 0)")
        if doubts:
            tests[i] = " OR ".join(doubts)
    found = ", ".join(f"CASE WHEN {test} THEN '{i}:' || c{i} END" for i, test in tests.items())
    misfits = (
        f"CASE WHEN {_any(list(tests.values()))} THEN concat_ws(chr(0), {found}) END" if tests else "NULL"
    )
    return (
        f"SELECT {', '.join(values)}, ({misfits})::VARCHAR AS {_MISFITS} "
        f"FROM (SELECT {', '.join(['*', *parsed])} FROM (SELECT *, {', '.join(cleaned)} FROM {source}))"
    )


def _any(tests: list[str]) -> str:
    """A balanced OR, since DuckDB limits the depth of an expression."""
    half = len(tests) // 2
    return f"({_any(tests[:half])} OR {_any(tests[half:])})" if half else tests[0]


def _misfits(db: DuckDBPyConnection, written: str) -> dict[int, list[str]]:
    """For each column, every missing-value word among its misfits, and a spread of the others."""
    if db.execute(f"SELECT count({_MISFITS}) FROM {written}").fetchall() == [(0,)]:
        return {}
    words = ", ".join(map(literal, sorted(MISSING_WORDS)))
    rows = db.execute(
        f"""SELECT min(misfit) FROM (
                SELECT misfit, substr(misfit, instr(misfit, ':') + 1) AS cell
                FROM (SELECT unnest(string_split({_MISFITS}, chr(0))) AS misfit FROM {written}))
            GROUP BY split_part(misfit, ':', 1),
                if(lower(trim(cell)) IN ({words}), trim(cell), (hash(cell) % 64)::VARCHAR)
            ORDER BY 1"""
    ).fetchall()
    misfits = defaultdict(list)
    for (misfit,) in rows:
        index, _, cell = misfit.partition(":")
        misfits[int(index)].append(cell)
    return misfits


def store_parquet(db: DuckDBPyConnection, name: str, target: Path, path: Path) -> StoredTable:
    """Parquet states its types, so only those that have no counterpart here are changed."""
    source = _parquet(path)
    relation = db.sql(f"FROM {source}")
    names, notes = column_names(relation.columns)
    values, column_notes = [], {}
    for position, (column, kind) in enumerate(zip(names, relation.types, strict=True), 1):
        value = f"#{position}"
        if kind.id in ("list", "array", "struct", "map", "union"):
            value = f"to_json({value})::VARCHAR"
            column_notes[column] = (Note("nested values kept as JSON text"),)
        elif kind.id == "timestamp with time zone":
            value += "::TIMESTAMP"
            column_notes[column] = (Note("times are in UTC"),)
        elif column_type(kind) == "text":
            value += "::VARCHAR"
        elif kind.id in ("float", "double"):
            value = f"nullif({value}::DOUBLE, 'NaN'::DOUBLE)"
        elif column_type(kind) == "integer" and kind.id not in ("ubigint", "hugeint", "uhugeint"):
            value += "::BIGINT"
        values.append(f"{value} AS {identifier(column)}")
    row_bytes = sum(200 if column_type(kind) == "text" else 16 for kind in relation.types)
    written = _write(db, f"SELECT {', '.join(values)} FROM {source}", target, row_bytes)
    db.execute(f"CREATE VIEW {stored(name)} AS FROM {written}")
    return StoredTable(notes, dict(column_notes), {})
