"""Fit the description of the tables into a prompt. `disclosure` decides what may be said of each.

The agent imports this, so it needs neither DuckDB nor pandas.
"""

import re
from collections.abc import Mapping, Sequence

from quill.contract.tables import DataProfile, TableProfile
from quill.tables.disclosure import ColumnText, Disclosure
from quill.tables.notes import advice, for_model
from quill.tables.quoting import counted
from quill.tables.terms import terms

_TABLE_BUDGET = 8000
_MIN_SHARE = 350


def _relevance(name: str, asked: set[str]) -> float:
    own = terms(name)
    return len(own & asked) / len(own) if own else 0


def _column_relevance(column: ColumnText, asked: set[str]) -> float:
    return max(_relevance(column.name, asked), _relevance(column.meaning, asked), 0.75 * column.mentioned)


def _fitting(lines: Sequence[str], budget: int) -> int:
    """How many of the first lines fit, each with a separator."""
    for count, line in enumerate(lines):
        budget -= len(line) + 2
        if budget < 0:
            return count
    return len(lines)


def _notes(table: TableProfile, view: Disclosure, budget: int) -> list[str]:
    asked = terms(view.question)
    weight = {
        c.text: 1 + max((_relevance(name, asked) for name in c.columns), default=2) for c in table.caveats
    }
    notes = sorted(view.notes(table), key=lambda note: -weight.get(note, 0))
    lines = advice(table)
    lines += [f"Note: {for_model(view.note(table, note), table)}" for note in notes]
    lines += [f"The file says: {text}" for text in view.context(table)]
    count = _fitting(lines, budget)
    return lines[:count] + [f"({counted(len(lines) - count, 'more note')})"] * (count < len(lines))


def _title(table: TableProfile, view: Disclosure) -> str:
    return f"{'Table ' * bool(table.file)}{table.name}: {view.size(table)}"


def describe_table(table: TableProfile, view: Disclosure | None = None, budget: int = _TABLE_BUDGET) -> str:
    """Every column in full if that fits; else first those that the question mentions, the rest by name."""
    view = view or Disclosure()
    asked, title, columns = terms(view.question), _title(table, view), view.columns(table)
    lines = [column.line for column in columns]
    whole = "\n".join([title, *lines, *_notes(table, view, 2 * budget)])
    if len(whole) <= budget:
        return whole
    notes = _notes(table, view, budget // 3)
    hint = "(More: profile_dataframe(df[[names]]); all names: list(df))"
    if view.privacy.blind:
        hint = '(More: match(df.columns, "words") finds a name)'
    elif table.file:
        hint = f"(More: profile_dataframe(\"{table.name}\") or sql('DESCRIBE {table.name}'))"
    room = budget - len("\n".join([title, *notes, hint])) - 50
    scores = [_column_relevance(column, asked) for column in columns]
    order = sorted(range(len(lines)), key=lambda i: -scores[i])
    names = [columns[i].label for i in order]
    spare = room - sum(len(name) + 2 for name in names)
    extra = [lines[i][len(name) + 2 :] + " " for i, name in zip(order, names, strict=True)]
    full = max(_fitting(extra, spare), _fitting([lines[i] for i in order], room // 3))
    detailed = [lines[i] for i in sorted(order[:full])]
    rest = names[full:]
    named = _fitting(rest, room - sum(len(line) + 1 for line in detailed))
    if rest:
        more = [f"… {len(rest) - named} more"] * (named < len(rest))
        detailed.append(f"Other columns: {', '.join(rest[:named] + more)}")
    return "\n".join([title, *detailed, *notes, hint])


def _shares(needs: Sequence[int], weights: Sequence[float], budget: int) -> list[int]:
    """Split the budget by weight, passing on what the smaller tables don't need."""
    shares, left = [0] * len(needs), sum(weights)
    for i in sorted(range(len(needs)), key=lambda i: needs[i] / weights[i]):
        shares[i] = min(needs[i], int(budget * weights[i] / left))
        budget, left = budget - shares[i], left - weights[i]
    return shares


def _blocks(
    tables: Sequence[TableProfile], scores: dict[str, float], view: Disclosure, budget: int
) -> list[str]:
    """Describe the tables within `budget`; one with the columns of an earlier one only says so."""
    firsts: dict[tuple[tuple[str, str], ...], str] = {}
    short = {}
    for table in tables:
        first = firsts.setdefault(tuple((c.name, c.type) for c in table.columns), table.name)
        if first != table.name and len(tables) > 3:
            notes = _notes(table, view, 200)
            short[table.name] = "\n".join([f"{_title(table, view)}, same columns as {first}", *notes])
    full = [table for table in tables if table.name not in short]
    room = budget - sum(len(text) for text in short.values()) - 2 * len(tables)
    needs = [len(describe_table(table, view, budget)) for table in full]
    shares = _shares(needs, [1 + 3 * scores[table.name] for table in full], room)
    texts = short | {t.name: describe_table(t, view, share) for t, share in zip(full, shares, strict=True)}
    return [texts[table.name] for table in tables]


def _joins(profile: DataProfile, chosen: set[str], view: Disclosure) -> list[str]:
    lines = []
    if not view.privacy.blind:
        chosen = chosen | {table.name for table in profile.tables if table.family in chosen}
    for join in profile.joins:
        if (names := set(re.findall(r"(?:^|= )(\w+)\.", join))) <= chosen:
            lines.append(view.join(join, [table for table in profile.tables if table.name in names]))
    return [f"Join: {line}" for line in lines if line]


def describe(
    profile: DataProfile, view: Disclosure | None = None, budget: int = 6000, found: Mapping[str, float] = {}
) -> str:
    """The text for the first prompt, in at most `budget` characters. `found` has a search's scores for the question."""
    view = view or Disclosure()
    asked = terms(view.question)
    scores = {
        table.name: 2 * _relevance(table.name, asked)
        + 4 * found.get(table.name, 0) ** 2
        + max(_column_relevance(c, asked) for c in view.columns(table))
        for table in profile.listed
    }
    ranked = sorted(profile.listed, key=lambda table: -scores[table.name])
    failures = [f"Not loaded: {view.failure(error.message)}" for error in profile.errors]
    failures = failures[: _fitting(failures, budget // 8)]
    count = min(len(ranked), budget // 40)
    while True:
        chosen = {table.name for table in ranked[:count]}
        joins = _joins(profile, chosen, view)
        ending = joins[: _fitting(joins, budget // 6)] + failures
        if others := [table.name for table in ranked[count:]]:
            named = _fitting(others, budget // 4)
            more = [f"… {len(others) - named} more"] * (named < len(others))
            how = "" if view.privacy.blind else ' (see profile_dataframe("name"))'
            ending.append(f"Other tables{how}: {', '.join(others[:named] + more)}")
        tail = "\n".join(ending)
        tables = [table for table in profile.listed if table.name in chosen]
        blocks = _blocks(tables, scores, view, budget - len(tail))
        text = "\n\n".join(filter(None, [*blocks, tail]))
        cramped = any("(More: " in block and len(block) < _MIN_SHARE for block in blocks)
        if count <= 1 or (len(text) <= budget and not cramped):
            return text[:budget]
        count = count * 3 // 4
