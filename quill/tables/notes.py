"""Which notes bear on an answer, and what the model can do about them.

The agent imports this, so it needs neither DuckDB nor pandas."""

import re
from collections import Counter
from collections.abc import Collection, Iterator

from quill.contract.tables import DataProfile, TableProfile
from quill.tables.names import as_identifier, split_suffix
from quill.tables.quoting import shown

MAX_CAVEATS = 8
_FLAG = re.compile(r"(?:pass )?--(header|dates|decimal) (yes|no|dmy|mdy|point|comma)\b")
_LAYOUT_IN_DOUBT = re.compile(r"--header|the table set aside|don't line up|check the names|mostly numbers")
_EVERY_COLUMN = re.compile(
    r"(?i)\.(?:describe|corr|select_dtypes|melt)\(|\.dropna\(\)|\b(?:summarize|unpivot)\b"
)


def _names(code: str, column: str) -> bool:
    return re.search(rf"(?i)(?<!\w){re.escape(column)}(?!\w)", code) is not None


def hidden_tables(profile: DataProfile) -> list[TableProfile]:
    """The hidden sheets, under the names by which the model can load them."""
    return [
        TableProfile(
            name=as_identifier(f"{split_suffix(table.file)[0]}_{sheet}"),
            file=table.file,
            sheet=sheet,
            rows=0,
            columns=[],
        )
        for table in profile.tables
        for sheet in table.hidden_sheets
    ]


def for_model(note: str, table: TableProfile) -> str:
    """A note names the flag that settles its doubt, and the model has an argument for the same."""
    if table.too_large:
        return note
    note = note.replace("(--dates changes that)", "(--dates dmy or mdy changes that)")
    return _FLAG.sub(lambda found: f'load_dataset("{table.name}", {found[1]}="{found[2]}")', note)


def advice(table: TableProfile) -> list[str]:
    """The model's ways to what the table leaves out. Each is mentioned only where it can help."""
    lines = []
    if table.too_large:
        lines.append("It is too large for a DataFrame: query it with sql()")
    elif table.totals:
        lines.append(f'load_dataset("{table.name}", totals=True) has the totals too, marked by is_total')
    if table.form or any(_LAYOUT_IN_DOUBT.search(caveat.text) for caveat in table.caveats):
        columns = "row, column, value, text, bold, indent, merged, hidden"
        lines.append(f'load_grid("{table.name}") gives every cell as it is, one to a row: {columns}')
    return lines


def _own_caveats(table: TableProfile, code: str, arguments: list[str]) -> Iterator[str]:
    readings = [argument for argument in arguments if argument != "totals=True"]
    if readings != arguments and table.totals:
        yield "the analysis also loaded the totals rows, marked as such"
    if readings:
        how = ", ".join(readings)
        yield f"the analysis read the file again in a way of its own choosing ({how})"
    everything = _EVERY_COLUMN.search(code) or not any(_names(code, c.name) for c in table.columns)
    for caveat in table.caveats:
        if any(f"--{reading.partition('=')[0]}" in caveat.text for reading in readings):
            continue
        if everything or not caveat.columns or any(_names(code, name) for name in caveat.columns):
            yield caveat.text


def caveats(
    profile: DataProfile, tables_used: set[str], code: str, readings: Collection[tuple[str, str]] = ()
) -> list[str]:
    """The notes on the rows of the tables used, and on those of their columns that `code` touches.

    `readings` pairs a table with each argument that it was loaded with, such as `dates=dmy`.
    """
    found = [error.message for error in profile.errors]
    # A member of a huge family has no notes of its own.
    tables_used = tables_used | {t.family for t in profile.tables if t.name in tables_used and not t.columns}
    files = Counter(table.file for table in profile.tables)
    for table in profile.tables:
        if table.name in tables_used:
            several = files[table.file] > 1
            where = f"{table.file} ({table.name})" if several else table.file
            arguments = sorted(argument for name, argument in readings if name == table.name)
            found += (f"{where}: {text}." for text in _own_caveats(table, code, arguments))
    for table in hidden_tables(profile):
        if table.name in tables_used:
            found.append(f"{table.file}: the analysis read the hidden sheet {shown(table.sheet)}.")
    read = tables_used | {table.file for table in profile.tables}
    if unread := [name for name in profile.texts if name not in read]:
        more = f" and {len(unread) - 5:,} more" if unread[5:] else ""
        found.insert(
            0, f"Not read: {', '.join(unread[:5])}{more}. Text that is no table was offered, and not used."
        )
    if len(found) > MAX_CAVEATS:
        rest = f"{len(found) - MAX_CAVEATS + 1} more notes on the data: run `quill-sandbox profile`."
        return [*found[: MAX_CAVEATS - 1], rest]
    return found
