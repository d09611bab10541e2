"""A typed table's rows as lines: their figures, and what their labels and styles suggest."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any

from quill.tables.aggregates.evidence import Line, unit_of
from quill.tables.aggregates.labels import ANY_LABEL, MAX_LABEL, Label, label_of
from quill.tables.aggregates.periods import period_of
from quill.tables.aggregates.runs import LABELLED, STYLED
from quill.tables.quoting import literal
from quill.tables.typed import WORDS_IN_MISFITS, TypedTable, stray_words

_SUPPORT = {
    Label.TOTAL: LABELLED,
    Label.NAMED_TOTAL: LABELLED,
    Label.BALANCE: 6,
    Label.WHOLE: 4,
    Label.STATISTIC: 0,
    Label.PART: 0,
}
_BLANK, _MISPLACED = 4, 6
_FEW_VALUES = 50_000


class LineReader:
    def __init__(self, table: TypedTable, headings: Collection[int]) -> None:
        self.table, self._headings = table, headings
        roles, head = table.roles, table.head
        self.keys: list[int | str] = ["n", "misfits", *roles.labels, *roles.measures]
        self.values = ", ".join(map(table.value, self.keys))
        self.units = [unit_of([value for value in head[i][:200] if value]) for i in roles.measures]
        self._texts = [at for at, i in enumerate(roles.labels) if table.types[i] == "text"]
        self.has_names = bool(self._texts)
        """An unmarked total needs a name of its own."""
        self._times = [at for at, i in enumerate(roles.labels) if i in roles.times]
        self._usual = [at for at, i in enumerate(roles.labels) if head[i].count(None) * 2 <= len(head[i])]
        bold = sum(style.bold for style in table.styles.values())
        self._bold_stands_out = bold * 3 <= table.rows * 2
        self.labels: dict[int, tuple[Label, str]] = {}
        """By row, for each line read so far that has a word of the vocabulary."""

    @cached_property
    def head(self) -> list[Line]:
        return list(self.lines(zip(*(self.table.head[key] for key in self.keys), strict=True)))

    def lines(self, rows: Iterable[Sequence[Any]]) -> Iterator[Line]:
        """`rows` have the columns `self.values`."""
        first = 2 + len(self.table.roles.labels)
        for row in rows:
            labels, figures = row[2:first], row[first:]
            texts = [labels[at] for at in self._texts if labels[at]]
            line = Line(
                row[0], [value or 0.0 for value in figures], label="\t".join(texts), gaps=None in figures
            )
            line.when = [labels[at] for at in self._times], bool(texts) and period_of(texts[0])
            if row[0] in self._headings:
                line.ignored = True
            else:
                blank = tuple(at for at in self._usual if labels[at] is None)
                strays = stray_words(row[1])
                self._mark(line, texts, blank, [word for word in strays if word not in texts])
            yield line

    def _mark(self, line: Line, texts: list[str], blank: tuple[int, ...], strays: list[str]) -> None:
        label, text = next(((found, t) for t in strays + texts if (found := label_of(t))), (None, ""))
        styled = self._is_styled(line.row) if self.table.styles else False
        if strays:
            line.label = "\t".join([*strays[:1], line.label]).strip()
        if label:
            self.labels[line.row] = label, text
        line.support = _SUPPORT[label] if label else 0
        line.support += STYLED * styled + _MISPLACED * bool(strays)
        if blank and not strays:
            line.support += _BLANK + 2 * (len(blank) == len(self._usual))
        # Only a word can reach the support of a word.
        line.support = (
            line.support if label and _SUPPORT[label] == LABELLED else min(line.support, LABELLED - 1)
        )
        line.sign = (text if label else None, blank, styled) if line.support else None
        line.ignored = label is Label.PART
        style = self.table.style(line.row) if self.table.styles else None
        total = label in (Label.TOTAL, Label.NAMED_TOTAL)
        line.sure = any(line.values) and (
            (text in strays and label is not Label.PART)
            or (label is Label.TOTAL and bool(blank) and len(blank) == len(self._usual) - 1)
            or bool(
                style and (style.sums or (total and (style.apart or (style.bold and self._bold_stands_out))))
            )
        )

    def name(self, line: Line) -> str:
        """What a note calls the row."""
        return self.labels[line.row][1] if line.row in self.labels else line.label.partition("\t")[0]

    def support_of(self, category: str | None, line: Line) -> int:
        """The support for a category, of which `line` is the first row."""
        label = label_of(category) if category else None
        support = _SUPPORT[label] if label else _BLANK * (category is None)
        return max(support, STYLED * bool(self.table.styles and self._is_styled(line.row)))

    def _is_styled(self, row: int) -> bool:
        """Whether the row is bold, or is indented less than the one below."""
        own = self.table.style(row)
        below = self.table.style(row + 1).indent if row + 1 < self.table.rows else 0
        return own.sums or (own.bold and self._bold_stands_out) or below > own.indent

    def marked(self, failed: Collection[Any]) -> str:
        """SQL that holds for each row with a label or a blank that may give support, but for the `failed` signs."""
        table, labels = self.table, self.table.roles.labels
        words = {text for text, _, _ in failed if text}
        tests = [f"misfits IS NOT NULL AND regexp_matches({WORDS_IN_MISFITS}, '[^\\x00-@]')"]
        for column in (f"c{labels[at]}" for at in self._texts):
            test = (
                f"length({column}) <= {MAX_LABEL} AND regexp_matches(lower({column}), {literal(ANY_LABEL)})"
            )
            test += "".join(f" AND {column} != {literal(word)}" for word in sorted(words))
            if self._has_few_values(column):
                # Testing each value once is ten times as quick. The LIMIT keeps DuckDB from testing first.
                found = f"FROM (SELECT DISTINCT {column} FROM {table.source} LIMIT {table.rows}) WHERE {test}"
                test = (
                    f"{column} IN ({found})" if table.db.execute(f"{found} LIMIT 1").fetchall() else "false"
                )
            tests.append(test)
        patterns = sorted({blank for text, blank, _ in failed if not text and blank})
        nulls = [f"c{labels[at]} IS NULL" for at in self._usual]
        known = [
            " AND ".join(f"c{labels[at]} IS {'' if at in blank else 'NOT '}NULL" for at in self._usual)
            for blank in patterns
        ]
        if nulls:
            tests.append(f"({' OR '.join(nulls)})" + "".join(f" AND NOT ({test})" for test in known))
        return " OR ".join(f"({test})" for test in tests)

    def _has_few_values(self, column: str) -> bool:
        sample = f"(SELECT {column} FROM {self.table.source} LIMIT {2 * _FEW_VALUES})"
        [(distinct,)] = self.table.db.execute(
            f"SELECT approx_count_distinct({column}) FROM {sample}"
        ).fetchall()
        return bool(distinct < _FEW_VALUES)
