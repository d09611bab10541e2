"""What a sheet shows beyond the text of its cells. Rows count from 1, and columns from 0."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from quill.tables.layout.rows import kind
from quill.tables.quoting import counted, listed
from quill.tables.raw import Note, RawTable, Row, Style

Spans = Mapping[int, list[tuple[int, int]]]
"""For each row, the first and last column of each cell that is merged across."""


@dataclass(frozen=True)
class Looks:
    """The columns are the sheet's own; `left` and `right` bound the part of it that is being read."""

    left: int = 0
    right: int = 1 << 20
    bold: Mapping[int, list[int]] = field(default_factory=dict)
    sums: Mapping[int, list[int]] = field(default_factory=dict)
    indents: Mapping[int, list[tuple[int, int]]] = field(default_factory=dict)
    merges: Spans = field(default_factory=dict)
    hidden_rows: Collection[int] = frozenset()
    hidden_columns: Collection[int] = frozenset()
    native: Collection[int] = frozenset()
    """The columns with a fraction that was stored as a number."""
    currencies: Mapping[int, str] = field(default_factory=dict)
    column_notes: Collection[tuple[int, Note]] = ()
    absent: Collection[int] = frozenset()
    """Rows that are only the lower part of merged cells."""

    @cached_property
    def rows(self) -> set[int]:
        """Those that may have a style."""
        return {*self.bold, *self.sums, *self.indents, *self.merges, *self.hidden_rows}

    def between(self, start: int, end: int) -> "Looks":
        return replace(self, left=self.left + start, right=self.left + end)

    def spans(self, numbers: list[int]) -> Spans:
        """Of these rows, by their place in the list."""
        return {at: self._spans(number) for at, number in enumerate(numbers) if number in self.merges}

    def last_bold(self, rows: Sequence[tuple[int, Row]]) -> set[int]:
        """Of these numbered rows, the places of those that are all bold, over one that is not."""
        bold = {
            at
            for at, (number, row) in enumerate(rows)
            if number in self.bold
            and all(self.left + i in self.bold[number] for i, c in enumerate(row[:20]) if c)
        }
        return {at for at in bold if at + 1 not in bold and at + 1 < len(rows)}

    def _spans(self, number: int) -> list[tuple[int, int]]:
        inside = (span for span in self.merges.get(number, ()) if self.left <= span[0] < self.right)
        return [(first - self.left, last - self.left) for first, last in inside]

    def style(self, number: int, row: Row) -> Style:
        """A row is bold if all of its figures are, or the label just before them."""
        own = [self.left + i for i, cell in enumerate(row[: self.right - self.left]) if cell]
        bold = self.bold.get(number, ())
        figures = [i for i in own if kind(row[i - self.left]) == "number"] if bold else []
        label = [i for i in own if not figures or i < figures[0]][-1:]
        return Style(
            bold=any(cells and all(i in bold for i in cells) for cells in (label, figures)),
            indent=next((level for i, level in self.indents.get(number, ()) if i in own[:2]), 0),
            sums=any(i in own for i in self.sums.get(number, ())),
            spans=bool(self._spans(number)),
            hidden=number in self.hidden_rows,
        )

    def applied(self, table: RawTable) -> RawTable:
        """Add what is known of the table's columns."""
        names = dict(enumerate(table.names, self.left))
        notes = [
            replace(note, text=f"{listed([names[i]])}: {note.text}")
            for i, note in self.column_notes
            if i in names
        ]
        if hidden := sum(style.hidden for style in table.styles.values()):
            text = (
                f"{counted(hidden, 'hidden or filtered row')} kept, so sums may differ from those on screen"
            )
            notes.append(Note(text, matters=True))
        if unseen := [names[i] for i in sorted(self.hidden_columns) if names.get(i)]:
            notes.append(Note(f"{counted(len(unseen), 'hidden column')} kept: {listed(unseen)}"))
        return replace(
            table,
            notes=table.notes + notes,
            native=frozenset(i - self.left for i in self.native if i in names),
            units={i - self.left: unit for i, unit in self.currencies.items() if i in names},
        )
