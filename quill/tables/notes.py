"""Which notes bear on an answer. The agent imports this, so it needs neither DuckDB nor pandas."""

import re
from collections import Counter

from quill.contract.tables import DataProfile

MAX_CAVEATS = 8
_EVERY_COLUMN = re.compile(
    r"(?i)\.(?:describe|corr|select_dtypes|melt)\(|\.dropna\(\)|\b(?:summarize|unpivot)\b"
)


def _names(code: str, column: str) -> bool:
    return re.search(rf"(?i)(?<!\w){re.escape(column)}(?!\w)", code) is not None


def caveats(profile: DataProfile, tables_used: set[str], code: str) -> list[str]:
    """The notes on the rows of the tables used, and on those of their columns that `code` touches."""
    found = [error.message for error in profile.errors]
    files = Counter(table.file for table in profile.tables)
    for table in profile.tables:
        if table.name in tables_used:
            several = files[table.file] > 1
            where = f"{table.file} ({table.name})" if several else table.file
            everything = _EVERY_COLUMN.search(code) or not any(_names(code, c.name) for c in table.columns)
            for caveat in table.caveats:
                if everything or not caveat.columns or any(_names(code, name) for name in caveat.columns):
                    found.append(f"{where}: {caveat.text}.")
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
