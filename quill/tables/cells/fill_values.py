"""Numbers that instruments and models write for "no value", such as 9.99e32 and -9999."""

import re
from dataclasses import replace

from quill.tables.quoting import listed
from quill.tables.raw import Note, path_literal
from quill.tables.typed import TypedTable, write_parquet

_FILL = re.compile(
    r"-?(?:9\.9+|9\.96921|3\.40282|1\.79769|1\.70141|1)e\+(?:19|[2-9]\d|\d{3})|-9{3,}(?:\.9+)?|-99\.9+"
)
_APART = 3
"""How many times as large as the column's every other value a fill value must be."""


def fill_values(table: TypedTable) -> tuple[TypedTable, dict[int, Note]]:
    """The table with its fill values missing, and a note for each column that had any."""
    ends = table.db.execute(
        f"""SELECT DISTINCT column_id, value FROM (
                SELECT column_id, TRY_CAST(unnest([stats_min_value, stats_max_value]) AS DOUBLE) AS value
                FROM parquet_metadata({path_literal(table.path)}) WHERE type IN ('DOUBLE', 'INT64'))
            WHERE value < -99 OR value > 1e19"""
    ).fetchall()
    suspects: dict[int, list[float]] = {}
    for i, value in sorted(ends):
        spelt = f"{value:.6g}" if abs(value) > 1e18 else f"{value:.12g}"
        if i < len(table.types) and table.types[i] in ("integer", "number") and _FILL.fullmatch(spelt):
            suspects.setdefault(i, []).append(value)
    notes, changes = {}, []
    for i, values in suspects.items():
        is_fill = f"c{i} IN ({', '.join(map(repr, values))})"
        [(others, below, count)] = table.fetch(
            f"max(abs(c{i})) FILTER (NOT {is_fill}), count(*) FILTER (c{i} < 0 AND NOT {is_fill}), "
            f"count(*) FILTER ({is_fill})"
        )
        least = min(map(abs, values))
        # One refund of 999 among small sales is no fill value, but the only negative value, recurring, is.
        stands_apart = least > _APART * float(others or 0) and (
            count > 1 or least not in (999, 999.99, 99.99)
        )
        if stands_apart or (count > 2 and not below):
            changes.append(f"if({is_fill}, NULL, c{i}) AS c{i}")
            notes[i] = Note(
                f"the fill value {listed(f'{value:g}' for value in values)} read as missing", True
            )
    if changes:
        query = f"SELECT * EXCLUDE (n) REPLACE ({', '.join(changes)}) FROM {table.source}"
        write_parquet(table.db, query, new := table.path.with_suffix(".new"), table.row_bytes)
        new.replace(table.path)
    return replace(table) if changes else table, notes
