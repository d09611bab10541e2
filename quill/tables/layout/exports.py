"""Common exports whose header block has a fixed shape, which the cells alone would not reveal."""

from collections.abc import Sequence

from quill.tables.raw import Row


def known_header(rows: Sequence[Row]) -> range | None:
    """The rows of the block. The first holds the names, and the others describe the columns."""
    firsts = [row[0] if row else "" for row in rows]
    if len(rows) > 2 and firsts[0] and firsts[2].startswith('{"ImportId":'):  # Qualtrics
        return range(3)
    if len(rows) > 3 and firsts[0] == "TOA5" and firsts[1]:  # Campbell Scientific loggers
        return range(1, 4)
    if firsts[:2] == ["Title", "CDID"]:  # Time series of the UK's Office for National Statistics
        return next((range(i) for i, period in enumerate(firsts) if period[:4].isdigit()), None)
    return None
