"""What a format that states its columns' types is read into: a Parquet file."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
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
    """It is a copy of a frame or of a database's table, in which no row is taken for a total."""


@dataclass(frozen=True)
class SkippedView:
    """A view can depend on what the database does not hold, so its failure does not spoil the tables."""

    part: str
    reason: str


def new_file(folder: Path, suffix: str) -> Path:
    return staging_path(folder).with_suffix(suffix)


@contextmanager
def view_deadline(interrupt: Callable[[], None]) -> Iterator[None]:
    timer = threading.Timer(VIEW_SECONDS, interrupt)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
