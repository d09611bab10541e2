"""What a format that states its columns' types is read into: a Parquet file."""

from dataclasses import dataclass, field
from pathlib import Path

from quill.tables.raw import Note, staging_path

VIEW_SECONDS = 30
VIEW_ROWS = 1_000_000
"""A database's view may have this many rows more than all of its tables together."""
VIEW_TOO_LARGE = f"it takes over {VIEW_SECONDS} s to compute, or has far more rows than the tables"


@dataclass(frozen=True)
class ParquetTable:
    path: Path
    part: str = ""
    """The table's name, where the file has several."""
    notes: list[Note] = field(default_factory=list)
    labels: dict[str, str] = field(default_factory=dict)
    """What the file says that each column holds."""
    context: list[str] = field(default_factory=list)
    column_notes: dict[str, tuple[Note, ...]] = field(default_factory=dict)
    as_it_is: bool = False
    """Its rows are records, as a survey's or a database's are, so none is taken for a total or a heading."""


@dataclass(frozen=True)
class SkippedView:
    """A view can depend on what the database does not hold, so its failure does not spoil the tables."""

    part: str
    reason: str


def new_file(folder: Path, suffix: str) -> Path:
    return staging_path(folder).with_suffix(suffix)
