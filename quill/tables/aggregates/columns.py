"""Columns that are totals of other columns. They stay, and a note names them."""

from quill.tables.aggregates.evidence import Line, unit_of
from quill.tables.aggregates.labels import has_total_label
from quill.tables.aggregates.runs import LABELLED, find_sums
from quill.tables.quoting import listed, shown
from quill.tables.raw import Note
from quill.tables.typed import TypedTable

_ROWS = 12
_FEW_COLUMNS = 100
_MAX_NAMED = 4


def total_columns(table: TypedTable) -> list[Note]:
    numeric = [
        i
        for i, kind in enumerate(table.types)
        if kind in ("integer", "number") and i not in table.roles.labels
    ]
    named = {i for i in numeric if len(numeric) > 2 and has_total_label([table.names[i]])}
    if len(numeric) < 3 or table.rows < 2 or (len(numeric) > _FEW_COLUMNS and not named):
        return []
    if all(i in table.head for i in numeric):
        columns = [table.head[i][:_ROWS] for i in numeric]
    else:
        columns = list(zip(*table.fetch(", ".join(map(table.value, numeric)), f"LIMIT {_ROWS}"), strict=True))
    values = [[value or 0.0 for value in column] for column in columns]
    units = [unit_of(row) for row in zip(*values, strict=True)]
    texts = []
    # Counts may alternate with their percents.
    for step, start in ((1, 0), (2, 0), (2, 1)):
        chosen = numeric[start::step]
        lines = [
            Line(n, figures, label=table.names[i], support=LABELLED * (i in named))
            for n, (i, figures) in enumerate(zip(chosen, values[start::step], strict=True))
        ]
        for match in find_sums(lines, units):
            if match.rows > 1 and match.share > 0.7:
                near = match.line.row + (1 if match.far.row > match.line.row else -1)
                first, last = (lines[n].label for n in sorted((near, match.far.row)))
                which = "the columns" if step == 1 else "every other column"
                texts.append((match.line.label, f"{which} from {shown(first, 60)} to {shown(last, 60)}"))
        if texts:
            break
    notes = [
        Note(f"the column {shown(name, 60)} is the total of {parts}") for name, parts in texts[:_MAX_NAMED]
    ]
    if more := [name for name, _ in texts[_MAX_NAMED:]]:
        notes.append(Note(f"other columns that are totals of their neighbours: {listed(more, 8, 60)}"))
    return notes
