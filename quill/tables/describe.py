"""The tables as the model sees them. The agent imports this, so it needs neither DuckDB nor pandas."""

import re
from collections.abc import Sequence

from quill.contract.tables import Cell, ColumnProfile, DataProfile, TableProfile
from quill.tables.quoting import counted, listed, printable, shown

_TABLE_BUDGET = 8000
_MIN_SHARE = 350
_NAME = 300
"""A column's name is shown whole, since the model must type it."""


def _value(cell: Cell) -> str:
    if isinstance(cell, float):
        return f"{cell:.6g}" if abs(cell) < 1e5 or abs(cell) > 1e15 else f"{cell:.0f}"
    return str(cell).replace("T00:00:00", "")


def _column(column: ColumnProfile, rows: int) -> str:
    facts = []
    texts = [str(value) for value in column.values]
    if column.missing == rows:
        facts.append("empty")
    elif texts and len(texts) == column.distinct and sum(map(len, texts)) <= 200:
        facts.append(listed(texts, len(texts), 60))
    elif texts:
        variety = (
            "unique, " if column.distinct == rows else f"{column.distinct} values, " * bool(column.distinct)
        )
        facts.append(f"{variety}like {listed(texts[: 1 if len(texts[0]) > 30 else 2])}")
    elif column.type != "boolean":
        facts.append(f"{_value(column.low)} to {_value(column.high)}")
    if 0 < column.missing < rows:
        facts.append(f"{column.missing} missing")
    unit = f" ({'fraction' if column.unit == '%' else column.unit})" if column.unit else ""
    return f"- {shown(column.name, _NAME)} {column.type}{unit}" + f": {'; '.join(facts)}" * bool(facts)


def _terms(text: str) -> set[str]:
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower())
    return {word.removesuffix("s") for word in words} - {"", "the", "of", "in", "a", "by", "and", "to", "i"}


def _relevance(name: str, asked: set[str]) -> float:
    terms = _terms(name)
    return len(terms & asked) / len(terms) if terms else 0


def _column_relevance(column: ColumnProfile, asked: set[str]) -> float:
    named = any(_relevance(str(value), asked) == 1 for value in column.values)
    return max(_relevance(column.name, asked), 0.75 * named) if asked else 0


def _fitting(lines: Sequence[str], budget: int) -> int:
    """How many of the first lines fit, each with a separator."""
    for count, line in enumerate(lines):
        budget -= len(line) + 2
        if budget < 0:
            return count
    return len(lines)


def _notes(table: TableProfile, asked: set[str], budget: int) -> list[str]:
    weight = {
        c.text: 1 + max((_relevance(name, asked) for name in c.columns), default=2) for c in table.caveats
    }
    lines = [f"Note: {note}" for note in sorted(table.notes, key=lambda note: -weight.get(note, 0))]
    count = _fitting(lines, budget)
    return lines[:count] + [f"({counted(len(lines) - count, 'more note')})"] * (count < len(lines))


def _title(table: TableProfile) -> str:
    return f"{'Table ' * bool(table.file)}{table.name}: {counted(table.rows, 'row')}"


def describe_table(table: TableProfile, question: str = "", budget: int = _TABLE_BUDGET) -> str:
    """Every column in full if that fits; else first those that the question mentions, the rest by name."""
    asked, title = _terms(question), _title(table)
    lines = [_column(column, table.rows) for column in table.columns]
    whole = "\n".join([title, *lines, *(f"Note: {note}" for note in table.notes)])
    if len(whole) <= budget:
        return whole
    notes = _notes(table, asked, budget // 3)
    hint = "(More: profile_dataframe(df[[names]]); all names: list(df))"
    if table.file:
        hint = f"(More: profile_dataframe(\"{table.name}\") or sql('DESCRIBE {table.name}'))"
    room = budget - len("\n".join([title, *notes, hint])) - 50
    scores = [_column_relevance(column, asked) for column in table.columns]
    order = sorted(range(len(lines)), key=lambda i: -scores[i])
    names = [shown(table.columns[i].name, _NAME) for i in order]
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
    tables: Sequence[TableProfile], scores: dict[str, float], question: str, budget: int
) -> list[str]:
    """Describe the tables within `budget`; one with the columns of an earlier one only says so."""
    firsts: dict[tuple[tuple[str, str], ...], str] = {}
    short = {}
    for table in tables:
        first = firsts.setdefault(tuple((c.name, c.type) for c in table.columns), table.name)
        if first != table.name and len(tables) > 3:
            notes = _notes(table, _terms(question), 200)
            short[table.name] = "\n".join([f"{_title(table)}, same columns as {first}", *notes])
    full = [table for table in tables if table.name not in short]
    room = budget - sum(len(text) for text in short.values()) - 2 * len(tables)
    needs = [len(describe_table(table, question, budget)) for table in full]
    shares = _shares(needs, [1 + 3 * scores[table.name] for table in full], room)
    texts = short | {
        t.name: describe_table(t, question, share) for t, share in zip(full, shares, strict=True)
    }
    return [texts[table.name] for table in tables]


def describe(profile: DataProfile, question: str = "", budget: int = 6000) -> str:
    """The text for the first prompt, in at most `budget` characters."""
    asked = _terms(question)
    scores = {
        table.name: 2 * _relevance(table.name, asked)
        + max(_column_relevance(c, asked) for c in table.columns)
        for table in profile.tables
    }
    ranked = sorted(profile.tables, key=lambda table: -scores[table.name])
    failures = [f"Not loaded: {printable(error.message)[:200]}" for error in profile.errors]
    failures = failures[: _fitting(failures, budget // 8)]
    count = min(len(ranked), budget // 40)
    while True:
        chosen = {table.name for table in ranked[:count]}
        joins = [f"Join: {j}" for j in profile.joins if set(re.findall(r"(?:^|= )(\w+)\.", j)) <= chosen]
        ending = joins[: _fitting(joins, budget // 6)] + failures
        if others := [table.name for table in ranked[count:]]:
            named = _fitting(others, budget // 4)
            more = [f"… {len(others) - named} more in sql('SHOW TABLES')"] * (named < len(others))
            ending.append(f'Other tables (see profile_dataframe("name")): {", ".join(others[:named] + more)}')
        tail = "\n".join(ending)
        tables = [table for table in profile.tables if table.name in chosen]
        blocks = _blocks(tables, scores, question, budget - len(tail))
        text = "\n\n".join(filter(None, [*blocks, tail]))
        cramped = any("(More: " in block and len(block) < _MIN_SHARE for block in blocks)
        if count <= 1 or (len(text) <= budget and not cramped):
            return text[:budget]
        count = count * 3 // 4
