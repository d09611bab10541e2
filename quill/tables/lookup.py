"""Find texts among the stored tables' values, whatever their case or accents."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from quill.contract.tables import ColumnProfile, DataProfile, TableProfile
from quill.tables.disclosure import Found
from quill.tables.quoting import identifier, literal
from quill.tables.terms import COMMON, UNSPACED

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_MOST_WORDS = 8
_MOST_PHRASES = 2000
_MOST_CELLS = 20_000_000
_LONG_ROWS = 100_000
_MOST_COLUMNS = 100
_MOST_TABLES = 12


def phrases(question: str) -> list[str]:
    """Each run of the question's words that could be a value, shortest first."""
    spans = [word.span() for word in re.finditer(rf"[{UNSPACED}]|[^\W{UNSPACED}]+", question)]
    found: dict[str, None] = {}
    for length in range(_MOST_WORDS):
        for (start, _), (_, end) in zip(spans, spans[length:], strict=False):
            text = " ".join(question[start:end].split())
            if text.isupper() or text.lower() not in COMMON:
                wider = question[start : end + 1].strip()
                spellings = (
                    text,
                    wider,
                    text.removesuffix("s"),
                    text.replace(" ", "_"),
                    text.replace(" ", "-"),
                )
                found |= dict.fromkeys(filter(None, spellings))
    return list(found)[:_MOST_PHRASES]


def listed_values(profile: DataProfile, texts: Sequence[str]) -> Found:
    """Which of `texts` the profile lists, for the columns whose every value it has."""
    wanted = set(map(_folded, texts))
    return {
        table.name: {
            column.name: [str(value) for value in column.values if _folded(str(value)) in wanted]
            for column in table.columns
            if len(column.values) == column.distinct
        }
        for table in profile.listed
    }


def columns_to_search(
    profile: DataProfile,
    chosen: Callable[[TableProfile, ColumnProfile], bool],
    scores: Mapping[str, float] = {},
) -> dict[str, list[str]]:
    """The columns for which `chosen(table, column)` holds, in as many tables as a prompt could describe."""
    columns = {
        table.name: [column.name for column in table.columns if chosen(table, column)][:_MOST_COLUMNS]
        for table in sorted(profile.listed, key=lambda table: -scores.get(table.name, 0))
    }
    return dict([(table, names) for table, names in columns.items() if names][:_MOST_TABLES])


def find_values(
    db: "DuckDBPyConnection", texts: Sequence[str], columns: Mapping[str, Sequence[str]]
) -> Found:
    """Which of `texts` each column holds, in its own spelling. Past 20 million cells, only first rows are read."""
    from duckdb import OutOfMemoryException

    from quill.tables.engine import stored

    wanted = ", ".join(map(literal, dict.fromkeys(map(_folded, texts))))
    rows = _MOST_CELLS // max(1, sum(map(len, columns.values())))

    def search(table: str) -> Iterator[tuple[str, str]]:
        yield from db.execute(
            f"SELECT DISTINCT place, cell FROM ({_cells(db, stored(table), columns[table], rows)}) "
            f"WHERE lower(strip_accents(cell)) IN (SELECT unnest([{wanted}])) ORDER BY length(cell) DESC, cell"
        ).fetchall()

    found: Found = {}
    for table in columns if texts else ():
        # Very long texts may not fit. Their table is passed over, since an error here would end the kernel.
        with suppress(OutOfMemoryException):
            for place, cell in search(table):
                found.setdefault(table, {}).setdefault(columns[table][int(place[1:])], []).append(cell)
    return found


def _cells(db: "DuckDBPyConnection", table: str, columns: Sequence[str], rows: int) -> str:
    """Return a query for each `cell` with its column's `place`, or each value once where a long table has few."""
    names = ", ".join(f"{identifier(name)}::VARCHAR AS c{i}" for i, name in enumerate(columns))
    cells = f"SELECT {names} FROM {table}"
    probe = f"SELECT count(*), approx_count_distinct(COLUMNS(*)) FROM ({cells} LIMIT {_LONG_ROWS})"
    ((length, *varieties),) = db.execute(probe).fetchall()
    if length == _LONG_ROWS and max(varieties) < _LONG_ROWS // 5:
        distinct = (
            f"SELECT 'c{i}' AS place, c{i} AS cell FROM ({cells}) GROUP BY c{i}" for i in range(len(columns))
        )
        return " UNION ALL ".join(distinct)
    return f"UNPIVOT ({cells} LIMIT {rows}) ON COLUMNS(*) INTO NAME place VALUE cell"


def _folded(text: str) -> str:
    if text.isascii() and text.isprintable():
        return text.lower()
    letters = (c for c in unicodedata.normalize("NFD", text) if unicodedata.category(c)[0] not in "MC")
    return unicodedata.normalize("NFC", "".join(letters)).lower()
