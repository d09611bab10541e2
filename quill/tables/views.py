"""The queries that give a typed table's data, without and with its totals, and the views that name them."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from duckdb import DuckDBPyConnection

from quill.contract.read_options import ReadOptions
from quill.tables.aggregates.columns import total_columns
from quill.tables.aggregates.finding import Aggregates, find_aggregates
from quill.tables.cells.fill_values import fill_values
from quill.tables.engine import stored
from quill.tables.layout.outline import read_outline
from quill.tables.names import unused
from quill.tables.quoting import identifier, literal
from quill.tables.raw import Note
from quill.tables.typed import TypedTable, row_set, stray_words


@dataclass(frozen=True)
class StoredTable:
    notes: list[Note]
    column_notes: dict[str, tuple[Note, ...]]
    units: dict[str, str | None]
    facts: dict[str, object]
    """Further fields of the table's profile."""
    query: str
    with_totals: str | None = None
    """A query of every row, with `is_total`, if any is a total."""
    settled: ReadOptions = field(default_factory=ReadOptions)
    """The order of day and month, and the decimal mark, where its cells prove them."""


@dataclass(frozen=True)
class Structure:
    """Which of a typed table's rows are data."""

    table: TypedTable
    headings: Collection[int]
    aggregates: Aggregates
    notes: list[Note]
    column_notes: dict[int, Note]

    @property
    def aside(self) -> set[int]:
        return {*self.headings, *self.aggregates.labels}


def read_structure(table: TypedTable, *, form: bool = False) -> Structure:
    """Every row of a form is data."""
    if form:
        return Structure(table, (), Aggregates(), [], {})
    table, fills = fill_values(table)
    outline = read_outline(table)
    aggregates = find_aggregates(outline.table, outline.headings)
    notes = aggregates.notes + outline.notes + total_columns(outline.table)
    return Structure(outline.table, outline.headings, aggregates, notes, fills)


def stored_table(structure: Structure, left_out: Collection[int] = ()) -> StoredTable:
    """`left_out` is the columns that neither query gives."""
    table, totals = structure.table, structure.aggregates.labels
    db, taken = table.db, {name.lower() for name in table.names}
    cells = [
        f"to_microseconds(c{i})" if kind == "duration" else f"c{i}" for i, kind in enumerate(table.types)
    ]
    values = [f"{cells[i]} AS {identifier(name)}" for i, name in enumerate(table.names) if i not in left_out]
    values += [
        f"{sql} AS {identifier(unused(name, taken))}" for name, sql in structure.aggregates.added.items()
    ]
    aside = structure.aside
    where = f"WHERE n NOT IN {row_set(db, aside, table.path.with_suffix('.aside.parquet'))}" if aside else ""
    data, query = f"SELECT {', '.join(values)} FROM {table.source} {where}", None
    if totals:
        is_total = f"n IN {row_set(db, totals, table.path.with_suffix('.totals.parquet'))}"
        if any(
            stray_words(m)
            for (m,) in table.fetch("misfits", f"WHERE misfits IS NOT NULL AND {is_total} LIMIT 99")
        ):
            word = r"nullif(trim(regexp_extract(misfits, ':([^\x00]*\pL[^\x00]*)', 1)), '')"
            values.append(f"if({is_total}, {word}, NULL) AS {identifier(unused('total_label', taken))}")
        values.append(f"{is_total} AS {identifier(unused('is_total', taken))}")
        query = f"SELECT {', '.join(values)} FROM {table.source}"
        query += f" WHERE {is_total} OR {where.removeprefix('WHERE ')}" if structure.headings else ""
    column_notes = {table.names[i]: (note,) for i, note in structure.column_notes.items()}
    return StoredTable(structure.notes, dict(column_notes), {}, {"totals": len(totals)}, data, query)


def create_views(db: DuckDBPyConnection, tables: Mapping[str, StoredTable]) -> None:
    """A view's comment is the query that has its totals too."""
    statements = []
    for name, table in tables.items():
        statements.append(f"CREATE VIEW {stored(name)} WITH (DEFER_BINDING) AS {table.query}")
        if table.with_totals:
            statements.append(f"COMMENT ON VIEW {stored(name)} IS {literal(table.with_totals)}")
    db.execute("; ".join(["BEGIN", *statements, "COMMIT"]))


def with_totals(db: DuckDBPyConnection, name: str) -> str:
    """A relation with every row of a stored table, and `is_total`."""
    own = f"database_name = 'stored' AND view_name = {literal(name)}"
    found = db.execute(f"SELECT comment FROM duckdb_views() WHERE {own} AND comment IS NOT NULL").fetchall()
    if found:
        return f"({found[0][0]})"
    flag = unused("is_total", {column.lower() for column in db.sql(f"FROM {stored(name)}").columns})
    return f"(SELECT *, false AS {flag} FROM {stored(name)})"
