"""The user's files as the sandbox gets them, and how it read them."""

from typing import Literal

from quill.contract.base import Frozen
from quill.contract.limits import MB

MAX_ROW_BYTES = 2 * MB
TABLE_SUFFIXES = frozenset(
    {".csv", ".tsv", ".tab", ".txt", ".json", ".jsonl", ".ndjson"}
    | {".xlsx", ".xlsm", ".xls", ".ods", ".parquet", ".sqlite", ".sqlite3", ".db", ".table"}
    | {".duckdb", ".ddb", ".arrow", ".arrows", ".feather", ".ipc", ".zip", ".dat", ".psv", ".html", ".htm"}
    | {".sav", ".zsav", ".por", ".dta", ".sas7bdat", ".sas7bcat", ".xpt"}
)
"""A text format may also end in `.gz`."""
DATABASE_LOGS = ("-wal", "-journal", ".wal")
"""The endings of the files beside a SQLite or DuckDB database that are part of it."""
DOCUMENT_SUFFIXES = frozenset({".md", ".markdown", ".txt", ".rst", ".pdf", ".docx", ".html", ".htm"})

ColumnType = Literal["integer", "number", "text", "date", "datetime", "duration", "boolean"]
Cell = bool | int | float | str | None


class InputFile(Frozen):
    name: str
    """Unique, with `/` between folders: `sales.csv`, or `2025/sales.csv` for one found in a folder."""
    path: str
    """Where the sandbox reads it. Take the format from `name`."""
    folder: str = ""
    """The name of the folder that `name` starts from."""
    scanned: bool = False
    """Found by scanning a folder, so it is passed over with a note if it proves to hold no table."""


SQL_ROWS = 1_000_000
"""Above this, the prompt advises sql() whatever the memory."""


class ColumnProfile(Frozen):
    name: str
    type: ColumnType
    label: str = ""
    """What the file says that it holds: a variable label, or a database's comment."""
    missing: int = 0
    distinct: int | None = None
    low: Cell = None
    high: Cell = None
    values: list[Cell] = []
    """Every value of a small category; otherwise a few examples, or none."""
    recurring: list[str] = []
    """If it is a category, the values that several rows share, commonest first."""
    shapes: list[str] = []
    """The commonest forms of its text, such as `AA9 9AA`."""
    unit: str | None = None
    """The currency or percent sign that was taken off the numbers."""


class Caveat(Frozen):
    """A note that can change an answer."""

    text: str
    columns: list[str] = []
    """The columns that it is about; none if it is about the table's rows."""


class TableProfile(Frozen):
    name: str
    file: str
    """For a family of like files, a pattern such as `sales_*.csv`."""
    family: str = ""
    """The table that holds this one's rows with those of like files. In a huge family, only it has `columns`."""
    rows: int
    notes: list[str] = []
    """Everything that was set aside, changed or left ambiguous."""
    columns: list[ColumnProfile]
    head: list[list[Cell]] = []
    caveats: list[Caveat] = []
    """Those of the notes that can change an answer."""
    context: list[str] = []
    """Its titles, footnotes and descriptions of columns. Never a row of data."""
    header_in_doubt: bool = False
    """The names may hold values: the header looks like data, or was joined from several rows."""
    totals: int = 0
    """How many rows were set aside as totals of others. `rows` and `head` leave them out."""
    form: bool = False
    """It comes from a sheet that is laid out as a form, and is better read cell by cell."""
    too_large: bool = False
    """It was found not to fit in memory as a DataFrame."""
    sheet: str = ""
    hidden_sheets: list[str] = []
    """Those of its workbook, which only the first table names. They are loaded on request."""


class ReadError(Frozen):
    file: str
    message: str


class DataProfile(Frozen):
    tables: list[TableProfile] = []
    errors: list[ReadError] = []
    skipped: list[ReadError] = []
    """Files that were not read, each with the reason."""
    private: int = 0
    """How many hidden or private files were left out, besides."""
    texts: list[str] = []
    """Files that are no table, and can be read as text."""
    documents: list[str] = []
    """Files among the data that are documents, such as a README."""
    joins: list[str] = []
    """Likely join keys, one short line each."""

    @property
    def listed(self) -> list[TableProfile]:
        """The tables, with each family in place of its members."""
        return [table for table in self.tables if not table.family]
