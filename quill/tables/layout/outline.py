"""Labels that hold for the rows below them: a heading over a section, and a label written once over its group."""

import csv
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from quill.tables.aggregates.labels import has_total_label
from quill.tables.names import unused
from quill.tables.quoting import counted, listed, shown
from quill.tables.raw import Note, csv_source
from quill.tables.typed import TypedTable, stray_words, write_parquet

_NEIGHBOURS = 6


@dataclass(frozen=True)
class Outline:
    table: TypedTable
    """With its groups' labels in every row, and a last column for the sections if it has any."""
    headings: dict[int, str]
    notes: list[Note]


def read_outline(table: TypedTable) -> Outline:
    headings, notes = _headings(table)
    filled = _written_once(table, headings)
    sections = _sections(headings) if len(headings) > 1 or min(headings, default=9) < 2 else {}
    if headings and not sections:
        notes.append(Note(f"1 row of comment inside the table set aside: {listed(headings.values())}", True))
    if not (filled or sections):
        return Outline(table, headings, notes)

    within = "" if table.partition is None else f"PARTITION BY c{table.partition} "
    running = f"last_value({{}} IGNORE NULLS) OVER ({within}ORDER BY n ROWS UNBOUNDED PRECEDING)".format
    values, source = [f"c{i}" for i in range(len(table.names))], table.source
    for i in filled:
        inner = " OR ".join(f"c{j} IS NOT NULL" for j in table.roles.labels if j > i)
        # An inner label ends where the next outer one starts.
        starts = " OR ".join(f"c{j} IS NOT NULL" for j in filled if j <= i)
        held = running(f"if({starts}, [c{i}], NULL)")
        values[i] = f"if({inner} OR misfits IS NOT NULL OR c{i} IS NOT NULL, ({held})[1], NULL) AS c{i}"
    if filled:
        names = listed(table.names[i] for i in filled)
        notes.append(Note(f"{names}: a label written once over its group was filled down", matters=True))
    grown, listing = table, table.path.with_suffix(".sections")
    if sections:
        with listing.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(sections.items())
        own = csv_source(listing, 2, r"delim=',', new_line='\r\n'")
        source += f" LEFT JOIN (SELECT c0::BIGINT AS n, c1 AS section FROM {own}) USING (n)"
        values.append(f"{running('section')} AS c{len(values)}")
        name = unused("section", {name.lower() for name in table.names})
        grown = replace(table, names=[*table.names, name], types=[*table.types, "text"])
        text = f"{counted(len(headings), 'heading')} inside the table became the column {shown(name)}"
        notes.append(Note(text, matters=True))
    target = table.path.with_suffix(".new")
    write_parquet(
        table.db,
        f"SELECT {', '.join(values)}, misfits, withheld FROM {source} ORDER BY n",
        target,
        table.row_bytes,
    )
    target.replace(table.path)
    listing.unlink(missing_ok=True)
    return Outline(replace(grown), headings, notes)


def _sections(headings: dict[int, str]) -> dict[int, str]:
    """Each heading with those that it falls under: of adjacent headings, the first is the outer one."""
    sections: dict[int, str] = {}
    path: list[str] = []
    run: list[str] = []
    for row, text in headings.items():
        run.append(text)
        if row + 1 not in headings:
            path = path[: max(len(path) - len(run), 0)] + run
            sections[row], run = " / ".join(path), []
    return sections


def _headings(table: TypedTable) -> tuple[dict[int, str], list[Note]]:
    """The rows with only a label that head those below. A record whose figures are all missing is none."""
    roles = table.roles
    if not (typed := roles.measures or roles.times) or len(table.names) < 2:
        return {}, []
    texts = [i for i in roles.labels[:2] if table.types[i] == "text" and i < typed[0]]
    empty = " AND ".join(f"c{i} IS NULL" for i in typed)
    if table.rows == len(table.head["n"]):
        figures = zip(*(table.head[i] for i in typed), strict=True)
        if not any(row.count(None) == len(row) for row in figures):
            return {}, []
    elif not table.fetch("1", f"WHERE {empty} LIMIT 1"):
        return {}, []
    others = [f"c{i} IS NULL" for i in range(len(table.names)) if i not in (*texts, table.partition)]
    values = ", ".join(["n", "misfits", *map(table.value, texts)])
    lone: dict[int, str] = {}
    misplaced = set()
    for row, misfits, *labels in table.fetch(
        values, f"WHERE list_bool_and([{', '.join(others)}]) AND (misfits IS NOT NULL OR NOT withheld)"
    ):
        words = [*filter(None, labels), *(strays := stray_words(misfits))]
        if len(words) == 1 and (misfits or "").count("\0") + bool(misfits) == len(strays):
            lone[row] = words[0]
            if strays:
                misplaced.add(row)
    last = table.rows - 1
    while last in lone:
        last -= 1
    lone = {row: text for row, text in lone.items() if row < last or row in misplaced}
    sure = {row for row in lone if row in misplaced or _stands_out(table, row, lone[row])}
    if len(sure) < len(lone) and texts and _divide(table, texts, lone):
        sure = set(lone)
    notes = []
    if (kept := [text for row, text in lone.items() if row not in sure]) and len(table.names) > 2:
        text = f"{counted(len(kept), 'row')} with only a label kept, perhaps headings: {listed(kept)}"
        notes.append(Note(text, matters=True))
    return {row: lone[row] for row in sorted(sure)}, notes


def _stands_out(table: TypedTable, row: int, text: str) -> bool:
    own, below = table.style(row), table.style(row + 1)
    plain = not all(table.style(n).bold for n in range(row + 1, min(row + 4, table.rows)))
    return (own.bold and plain) or own.spans or below.indent > own.indent or text.endswith(":")


def _divide(table: TypedTable, texts: Sequence[int], lone: dict[int, str]) -> bool:
    """Whether these rows divide the table: the same labels follow each, or a total ends each part."""
    rows = [row for row in lone if row + 1 not in lone][:_NEIGHBOURS]
    if not rows or min(lone) > 2:
        return False
    wanted = ", ".join(str(n) for row in rows for n in (row - 1, row + 1))
    label = f"concat_ws(' ', {', '.join(f'c{i}' for i in table.roles.labels if i != table.partition)})"
    labels = dict(table.fetch(f"n, {label}", f"WHERE n IN ({wanted}, {table.rows - 1})"))
    below = [labels.get(row + 1, "") for row in rows]
    ends = [labels.get(row - 1, "") for row in rows[1:]] or [labels[table.rows - 1]]
    capitals = all(lone[row].isupper() for row in rows) and not any(text.isupper() for text in below)
    repeated = len(rows) > 1 and len(set(below)) * 2 <= len(below)
    closed = len(rows) > 1 and sum(has_total_label([text]) for text in ends) * 2 > len(ends)
    return capitals or repeated or closed


def _written_once(table: TypedTable, headings: dict[int, str]) -> list[int]:
    """The leading columns in which each label starts a group, and is left out of the group's other rows."""
    found: list[int] = []
    labels = table.roles.labels
    rows = [n for n in table.head["n"] if n not in headings]
    for column, inner in pairwise(labels):
        if column != len(found) or not rows or table.head[column][rows[0]] is None:
            break
        # Rows with no inner label, such as totals, say nothing either way.
        detail = [n for n in rows if any(table.head[i][n] is not None for i in labels if i >= inner)]
        starts = [at for at, n in enumerate(detail) if table.head[column][n] is not None]
        sizes = [end - start for start, end in pairwise([*starts, len(detail)])]
        values = [[table.head[i][detail[at]] for i in range(column + 1)] for at in starts]
        repeats = any(a[-1] == b[-1] and not any(b[:-1]) for a, b in pairwise(values))
        if not sizes or repeats or sum(size > 1 for size in sizes) * 2 < len(sizes) or len(detail) < 3:
            break
        found.append(column)
    return found
