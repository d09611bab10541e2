"""Text from the data, made safe for a query or a message."""

import json
from collections.abc import Iterable


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(text: object) -> str:
    return "'" + str(text).replace("'", "''") + "'"


def printable(text: str) -> str:
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def shown(text: str, limit: int = 40) -> str:
    """Quote `text` on one bounded line, so that it can't pass for part of a prompt or drive a terminal."""
    cut = text if len(text) <= limit else text[: limit - 1] + "…"
    return printable(json.dumps(cut, ensure_ascii=False)).replace("```", r"\x60\x60\x60")


def listed(texts: Iterable[str], most: int = 3, limit: int = 40) -> str:
    items = list(texts)
    more = f" and {len(items) - most} more" if len(items) > most else ""
    return ", ".join(shown(item, limit) for item in items[:most]) + more


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"
