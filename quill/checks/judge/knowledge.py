"""All that the model had been shown when it answered."""

from collections.abc import Sequence
from functools import cached_property

from quill.checks.figures import Pool
from quill.checks.judge.citations import Retrieved
from quill.checks.judge.record import Record
from quill.contract.tables import DataProfile


class Knowledge:
    def __init__(self, record: Record, profile: DataProfile, retrieved: Sequence[Retrieved]) -> None:
        self.questions, self.entries = record.questions, record.entries
        self.profile, self.retrieved = profile, retrieved
        self.last = record.entries[-1]
        """The step that answered. The model had not yet seen its output."""
        self.earlier = [entry for entry in record.entries[:-1] if entry.trace.shown.strip()]
        """The steps before it that showed something computed."""
        self.output = [entry.trace.shown for entry in record.entries]
        self.settings = Pool(value for entry in record.entries for value in entry.trace.settings)
        self.columns = [column for table in profile.tables for column in table.columns]

    @cached_property
    def profiled(self) -> list[str]:
        """The names, cells and notes of the profiles."""
        tables = self.profile.tables
        cells = [cell for one in self.columns for cell in (one.name, one.low, one.high, *one.values)]
        cells += [cell for table in tables for row in table.head for cell in row]
        cells += [note for table in tables for note in table.notes]
        return [str(cell) for cell in (*cells, *self.profile.joins) if cell is not None]
