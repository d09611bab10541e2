"""How a text file separates and quotes its fields, and its rows read that way."""

import csv
import io
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice

from quill.contract.limits import MB
from quill.contract.tables import MAX_ROW_BYTES
from quill.tables.errors import Unreadable
from quill.tables.layout.rows import HEAD_ROWS, filled, kind
from quill.tables.raw import Row

_DELIMITERS = "\t;|,\x1f\x01^~"
"""In order of preference: a comma is the likeliest to be part of a value."""
_NONE = "\x1e"
_HINT = re.compile(r'(?i)"?sep=(.)"?[,;\t]*\r?$')


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    quote: str = '"'
    escape: str | None = None
    spaced: bool = False
    """Spaces follow the delimiter."""
    hinted: bool = False
    """The first line is `sep=`."""
    agreement: float = 0
    """The share of the first rows that have the usual number of fields, where that is two or more."""

    def reader(self, lines: Iterable[str], *, strict: bool) -> Iterator[Row]:
        if self.escape:
            # Most writers escape only what they must, so any other backslash is part of the text.
            needed = re.escape(f"\\{self.quote}{self.delimiter}\r\n")
            lines = (re.sub(rf"(\\[{needed}])|\\", lambda m: m[1] or r"\\", line) for line in lines)
        return csv.reader(
            map(str.strip, lines) if self.delimiter == " " else lines,
            delimiter=self.delimiter,
            quotechar=self.quote,
            escapechar=self.escape,
            skipinitialspace=self.spaced,
            strict=strict,
        )

    @property
    def separator(self) -> str:
        return "" if self.delimiter == _NONE else self.delimiter


class Rows:
    """A file's rows. A stray quote spoils only its own line, where it would otherwise swallow those below."""

    def __init__(self, lines: Iterable[str], dialect: Dialect) -> None:
        self._lines, self._dialect = iter(lines), dialect
        self._again: deque[str] = deque()
        self._record: list[str] = []
        self.stray_quotes = 0
        self.first_stray = 0

    def _feed(self) -> Iterator[str]:
        again = (self._again.popleft() for _ in range(len(self._again)))
        for line in chain(again, self._lines):
            self._record.append(line)
            yield line

    def __iter__(self) -> Iterator[Row]:
        number = width = 0
        if self._dialect.hinted:
            next(self._lines, "")
            yield []
        while True:
            try:
                for row in self._dialect.reader(self._feed(), strict=True):
                    self._record.clear()
                    number, width = number + 1, len(row) or width
                    yield row
                return
            except csv.Error as error:
                number += 1
                if len(self._record[0]) > MAX_ROW_BYTES:
                    raise Unreadable(f"row {number} is over the limit of {MAX_ROW_BYTES // MB} MB.") from None
                if "end of data" in str(error) and not self._record[-1].endswith(("\n", "\r")):
                    raise Unreadable(
                        f"it ends inside a quoted value that starts in row {number}, so it seems cut short. "
                        "Export or download it again."
                    ) from None
                yield self._mend(number, width)

    def _mend(self, number: int, width: int) -> Row:
        line, *others = self._record
        self._again.extendleft(reversed(others))
        self._record.clear()
        line, quote = line.rstrip("\r\n"), self._dialect.quote
        # Quotes that touch a separator enclose the field, and any others are part of its text.
        q, d = re.escape(quote), re.escape(self._dialect.delimiter)
        fields = re.findall(f"(?:^|{d})(?: *{q}(.{{0,5000}}?){q} *(?={d}|$)|([^{d}]*))", line)
        row = [inside.replace(quote * 2, quote) or bare for inside, bare in fields]
        if not re.fullmatch(f"(?:[^{q}]*+(?:(?<![^{d} ]){q}[^{q}]*+{q} *(?={d}|$))?)*+", line):
            self.stray_quotes += 1
            self.first_stray = self.first_stray or number
        plain = line.split(self._dialect.delimiter)
        return plain if len(row) != width == len(plain) else row


def _tried(text: str, dialect: Dialect) -> tuple[float, Dialect]:
    """Score a dialect by how even its rows are, and by how few of its cells look unsplit."""
    reader = Rows(io.StringIO(text, newline=""), dialect)
    rows = [row for row in islice(reader, HEAD_ROWS) if any(row) and not row[0].startswith("# ")]
    widths = Counter(len(row) for row in rows if len(row) > 1 and (filled(row) > 1 or len(row) > 2))
    if not widths:
        return 0, dialect
    width = max(widths, key=lambda w: (widths[w], w))
    agreement = (widths[width] + (widths.total() - widths[width]) / 2) / len(rows)
    split = [row for row in rows if len(row) > 1]
    cells = [cell.strip() for row in split[:10] + split[10:][-10:] for cell in row[:30]]
    unsplit = sum(bool(re.search(r"""[\t;|]|,\S|^["']|["']$""", c)) and kind(c) == "text" for c in cells)
    score = agreement - unsplit / len(cells) / 2 - reader.stray_quotes / len(rows)
    # A separator that every line has equally often is not likely to be part of the text.
    return score + min(width, 10) / 100 + 0.25 * (agreement == 1), replace(dialect, agreement=agreement)


def _variants(text: str, delimiter: str) -> Iterator[Dialect]:
    plain = Dialect(delimiter, spaced=delimiter == " " or f'{delimiter} "' in text)
    yield plain
    if '\\"' in text:
        yield replace(plain, escape="\\")
    d = re.escape(delimiter)
    if re.search(f"(?m)(?:^|{d})'[^'\n]+'(?:{d}|\r?$)", text) and not re.search(f'(?m)(?:^|{d})"', text):
        yield replace(plain, quote="'")


def sniff(text: str) -> Dialect:
    """`text` is the first whole lines of a file."""
    text = re.sub(r"\A(?:#(?: .*)?\r?\n)+(?=.)", "", text)
    lines = [
        line.strip() for line in re.split(r"[\r\n]+", text, maxsplit=HEAD_ROWS)[:HEAD_ROWS] if line.strip()
    ]
    text += "\n"
    if lines and (hint := _HINT.match(text.partition("\n")[0].partition("\r")[0])):
        options = [_tried(text, replace(d, hinted=True)) for d in _variants(text, hint[1])]
        return max(options, key=lambda option: option[0])[1]
    single = Dialect(_NONE)
    if not text.strip(",; \t\r\n"):
        return Dialect(";" if ";" in text else ",")
    present = [d for d in _DELIMITERS if d in text]
    named_alone = not any(d in line for d in present for line in lines[:1])
    if named_alone and all(kind(line) != "text" for line in lines[1:]):
        return single
    options = [_tried(text, dialect) for delimiter in present for dialect in _variants(text, delimiter)]
    _, best = max(options, key=lambda option: option[0], default=(0, single))
    if best.agreement < (0.9 if best.delimiter == "," else 0.5) and " " in text:
        _, spaces = _tried(text, Dialect(" ", spaced=True))
        last = lines[-1].split()
        if spaces.agreement == 1 and ('"' in lines[-1] or any(kind(cell) == "number" for cell in last)):
            return spaces
    if not best.agreement or (named_alone and not _has_table(text, best)):
        return single
    return best


def _has_table(text: str, dialect: Dialect) -> bool:
    """Under a first line with no separator: a table below a title, or one column whose text has commas?"""
    rows = [row for row in islice(Rows(io.StringIO(text, newline=""), dialect), HEAD_ROWS) if any(row)]
    split = [i for i, row in enumerate(rows) if len(row) > 1]
    runs = [i for i in split[:-1] if len(rows[i + 1]) >= len(rows[i]) - 1 > 0 and len(rows[i + 1]) > 1]
    tight = sum(not any(cell.startswith(" ") for cell in rows[i][1:]) for i in split)
    figures = sum(any(kind(cell) in ("number", "date") for cell in rows[i]) for i in split)
    return bool(runs) and (dialect.delimiter != "," or max(tight, figures) * 2 >= len(split))
