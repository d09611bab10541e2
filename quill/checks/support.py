"""Looks for what backs a figure that the model typed."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property

from quill.checks.figures import MONTH, Figure, Pool
from quill.checks.record import Entry, Record
from quill.contract.tables import DataProfile


def _before(words: str) -> re.Pattern[str]:
    return re.compile(rf"(?:{words})[\s(*~]*$", re.IGNORECASE)


def _after(words: str) -> re.Pattern[str]:
    return re.compile(rf"[\s*-]*(?:{words})(?![a-z])", re.IGNORECASE)


RANKING = (
    r"top|bottom|best|worst|most|least|leading|leads?|led|leader|winner"
    r"|first|last|peak(?:s|ed)?|maximum|minimum"
    r"|(?:high|low|larg|small|bigg|great|few|strong|weak|fast|slow|long"
    r"|short|cheap|old|young|rich|poor|clos|\w+i)est"
)
_ROUGHLY = _before(r"\b(?:about|around|roughly|approx(?:imately|\.)?|nearly|almost|some|close to|circa)|[~≈]")
_OVER = _before(r"\b(?:over|above|more than|at least|exceed(?:s|ed|ing)?)|[>≥]")
_UNDER = _before(r"\b(?:under|below|less than|fewer than|at most)|[<≤]")
_NAMED = (
    r"week|quarter|month|day|hour|year|period|row|index|id|rank(?:ed|s)?|step|figure|fig\.|table|chart|group"
    r"|cluster|class|tier|level|segment|bin|decile|quartile|quintile|phase"
    r"|type|version|page|section|finding|no\."
)
_RANK_BEFORE = _before(r"\b(?:top|bottom|first|last|past|next|latest|previous|best|worst|final)-?|#")
_RANK_AFTER = _after(rf"(?:{RANKING})\b(?<!last)(?<!first)|\w+ (?:with|by) (?:the )?(?:{RANKING})")
_PERIODS = _after(r"(?:hour|day|week|month|quarter|year)s?")
_WHEN = _before(
    rf"\b(?:in|for|since|until|during|through|before|after|year|early|late"
    rf"|mid-?|FY|[QH]\d|{MONTH}(?: \d+\w*)?,?|vs\.?)"
)
_COUNTED = _after(
    r"units|orders|rows|customers|items|records|people|users|transactions|dollars|euros|USD|EUR"
)
_CONVENTION = re.compile(
    r"(?:\bp(?:-values?)?|alpha|α|significan\w+)[^\d.]{0,25}(?:[<>≤≥]=?|below|under|above"
    r"|than|at|level of|at the) ?0?\.(?:05|01|001|0001|10?)\b"
    r"|\bp ?= ?[\d.e-]+ \(?[<>≤≥] ?0?\.(?:05|01|10?)\b"
    r"|(?:alpha|α) ?(?:=|of) ?0?\.(?:05|01|10?)\b|(?:\b(?:1|5|10) ?%|0?\.(?:05"
    r"|01|10?)) (?:significance|level|threshold)"
    r"|\b9[059] ?% (?:confidence|CI|prediction|interval)|\b(?:sums?|adds?|total(?:s|ling)?)(?: up)? to 100 ?%"
    r"|\b(?:per|each|every|out of|base)(?: extra| additional)? [$€£]?1(?:,?0)*(?![.,]?\d)|\w ?= ?100\)"
    r"|\b[01](?: ?[-–] ?| to )(?:5|7|10|100) (?:scale|rating|score)|\bscale (?:of|from) [01]\D{1,4}\d+"
    r"|\b80/20\b|\b45(?:°|[ -]degree) (?:\S+ )?line"
    r"|\b1\.5 ?[x×*]? ?(?:times )?(?:the )?IQR"
    r"|\b(?:the|all|over) (?:12 months|52 weeks|4 quarters|24 hours|7 days of the week)"
    r"|^\W*\d\d?[.)](?=\s)|(?<=[\s(])\d\)(?=\s\w)|(?<= )1\.(?= .* 2\. )",
    re.IGNORECASE | re.MULTILINE,
)
_LIMIT_BEFORE = _before(
    r"\b(?:over|above|under|below|than|least|most|exceed\w*|within|between"
    r"|beyond|up to|outside|aged?|every|per|into)"
    r"|[<>≤≥±]=?|\b(?:between|from) \S+ (?:and|to)|\d ?[-–/]|\b(?:k|n|\w+_\w+) ?="
)
_LIMIT_AFTER = _after(
    r"or (?:more|less|fewer|\w+er|above|below)|and (?:over|above|under|below|up)|\+|[-–/] ?\d"
    r"|(?<=-)(?:day|week|month|year|hour|period|point|fold|star)"
)
_METHOD = re.compile(
    r"\b(?:threshold|cut-?off|limit|target|assum|if\b|using|used|appl[iy]"
    r"|with an?\b|at an?\b|after|scenario|would|window"
    r"|rolling|moving|lag|percentile|quantile|deviation|sigma|z-score|IQR"
    r"|bins?\b|bucket|band|cluster|split|test|train"
    r"|fold|seed|(?:re)?sampl|bootstrap|simulat|permut|iterat|level|defin|tax|VAT|discount|convert|forecast|project"
    r"|account for|together|here are|shown|rated)",
    re.IGNORECASE,
)
_ASSERTED = _before(
    r"\b(?:is|was|were|(?<!here )are|by|total(?:l?ed|s)?|reached|rose"
    r"|fell|grew|up|down|had|has|sold|made|earned)"
    r"(?: (?:about|around|roughly|just|only))?|[:=]"
)
_SETTING_IS = _before(
    r"\b(?:threshold|cut-?off|limit|target|window|lag|alpha|level|seed|k)\b(?: \w+){0,2} ?[:=]?"
)
_SCALED = re.compile(r"thousand|million|billion|000s|[_( $€£](?:k|m|mn|bn|b|musd|meur)\b", re.IGNORECASE)


class Support:
    """All that the model was shown before its last step."""

    def __init__(self, record: Record, profile: DataProfile) -> None:
        self._record = record
        self._profile = profile
        self._columns = [column for table in profile.tables for column in table.columns]
        self._asked = Pool.of(record.questions)
        self._settings = Pool(value for entry in record.entries for value in entry.trace.settings)

    def step_showing(self, figure: Figure, text: str) -> Entry | None:
        """The latest step whose output holds the figure, or that worked it out from such figures."""
        last = self._record.entries[-1]
        for entry in reversed(self._record.entries):
            scaled = figure.scale > 1 and (self._in_units(figure, entry.trace.shown))
            if _matches(figure, text, Pool(entry.trace.worked_out), scaled) or (
                entry is not last and _matches(figure, text, entry.values, scaled)
            ):
                return entry
        return None

    def is_given(self, figure: Figure) -> bool:
        """Whether it stands in a question or a profile."""
        counts, cells = self._profiled
        if any(self._asked.near(size) for size, _ in figure.readings()):
            return True
        if figure.percent:
            return any(cells.near(size) for size, _ in figure.readings())
        rounded = figure.unit / 2 if abs(figure.value) >= 100 * figure.unit else 0
        return cells.near(abs(figure.value), rounded) or (
            not figure.currency and counts.near(abs(figure.value))
        )

    def is_name(self, figure: Figure, text: str) -> bool:
        """Whether it is a year, or names something, as in "week 5"."""
        before, after = _around(figure, text)
        if figure.plain and 1900 <= figure.value <= 2100 and not _COUNTED.match(after):
            known = self._years.near(figure.value, 1) or self._settings.near(figure.value)
            if _WHEN.search(before) or (known and (not _ASSERTED.search(before) or "year" in before.lower())):
                return True
        return figure.plain and bool(self._named.search(before))

    def is_method(self, figure: Figure, text: str, beside_result: bool) -> bool:
        """Whether it tells how the work was done: a rank, a convention or one of the code's own settings."""
        before, after = _around(figure, text)
        if any(match.start() <= figure.start < match.end() for match in _CONVENTION.finditer(text)):
            return True
        if figure.plain and after.startswith(". ") and f"{figure.value - 1:.0f}. " in text[: figure.start]:
            return True
        if figure.plain and (_RANK_BEFORE.search(before) or _RANK_AFTER.match(after)):
            # A few rows can be counted off by eye. "The 17 largest" needs code that took 17.
            by_eye = 100 if before.endswith("#") or _PERIODS.match(after) else 10
            if figure.value <= by_eye or self._settings.near(figure.value):
                return True
        # In any language, a setting of this very step that stands beside its result describes that result.
        own = Pool(self._record.entries[-1].trace.settings if beside_result else ())
        if any(own.near(size) for size, _ in figure.readings()) and not _ASSERTED.search(before):
            return True
        return self._is_setting(figure, before, after)

    def _is_setting(self, figure: Figure, before: str, after: str) -> bool:
        sizes = [size for size, _ in figure.readings()]
        if figure.percent:
            share = abs(figure.value) / 100
            sizes += [1 + share, abs(1 - share), abs(1 - share) / 2, 100 - abs(figure.value)]
        # The band that `< 50` closes is written "30-49".
        in_band = re.search(r"\d ?[-–] ?\D?$", before) or re.match(r" ?[-–] ?\D?\d", after)
        slack = 1 if in_band and figure.unit == 1 and not figure.percent else 1e-12
        if not any(self._settings.near(size, slack) for size in sizes):
            return False
        if any(
            cue.search(before) for cue in (_LIMIT_BEFORE, _RANK_BEFORE, _SETTING_IS)
        ) or _LIMIT_AFTER.match(after):
            return True
        supposed = re.search(r"\b(?:if|assum\w+|suppos\w+)\b[^,;]*$", before, re.IGNORECASE)
        return bool(supposed or (_METHOD.search(f"{before} {after}") and not _ASSERTED.search(before)))

    def _in_units(self, figure: Figure, shown: str) -> bool:
        """Whether 1.2 may have meant 1.2M: the code divided by a million, or something speaks of millions."""
        words = [shown, *self._record.questions, *(column.name for column in self._columns)]
        return self._settings.near(figure.scale) or any(map(_SCALED.search, words))

    @cached_property
    def _named(self) -> re.Pattern[str]:
        """Words after which a whole number is a name: "week 5", or "store 12" given a store_id."""
        keys = [
            re.escape(re.sub(r"[ _]?(?:id|no|number|code)$", "", column.name.lower()))
            for column in self._columns
            if re.search(r"(?:[ _]id|_no|number|code)$", column.name, re.IGNORECASE)
        ]
        return re.compile(
            rf"(?<!per )(?<!this )(?<!last )\b(?:{'|'.join([_NAMED, *filter(None, keys)])}) $", re.I
        )

    @cached_property
    def _profiled(self) -> tuple[Pool, Pool]:
        tables = self._profile.tables
        counts = [len(tables), *(size for table in tables for size in (table.rows, len(table.columns)))]
        counts += [
            count
            for column in self._columns
            for count in (column.missing, column.distinct)
            if count is not None
        ]
        return Pool(counts), Pool.of(self._profile_texts)

    @cached_property
    def _profile_texts(self) -> list[str]:
        cells = [
            cell
            for column in self._columns
            for cell in (column.name, column.low, column.high, *column.values)
        ]
        cells += [cell for table in self._profile.tables for row in table.head for cell in row]
        cells += [note for table in self._profile.tables for note in table.notes]
        return [str(cell) for cell in (*cells, *self._profile.joins) if cell is not None]

    @cached_property
    def _years(self) -> Pool:
        shown = [entry.trace.shown for entry in self._record.entries]
        names = [table.name for table in self._profile.tables]
        years = _years_in([*self._profile_texts, *names, *self._record.questions, *shown])
        for column in self._columns:
            if column.type in {"date", "datetime"} and (
                span := _years_in([str(column.low), str(column.high)])
            ):
                years += range(min(span), max(span))
        return Pool(years)


def is_quoted(figure: Figure, text: str, sources: Sequence[str]) -> bool:
    return _matches(figure, text, Pool.of(sources), scaled=False)


def _around(figure: Figure, text: str) -> tuple[str, str]:
    return text[max(0, figure.start - 60) : figure.start], text[figure.end : figure.end + 80]


def _years_in(texts: Iterable[str]) -> list[int]:
    return [int(year) for text in texts for year in re.findall(r"(?<![\d.])(?:19|20)\d\d(?!\d)", text)]


def _matches(figure: Figure, text: str, values: Pool, scaled: bool) -> bool:
    """Whether a value rounds to the figure. After "about" or "over", its trailing zeros are not digits."""
    before = text[max(0, figure.start - 20) : figure.start]
    zeros = len(digits := str(round(abs(figure.value) / figure.unit))) - len(digits.rstrip("0") or "0")
    for size, unit in figure.readings():
        if figure.scale > 1 and size < abs(figure.value) and not scaled:
            continue
        loose = max(unit, min(unit * 10**zeros, size / 5))
        if (
            values.near(size, unit / 2)
            or (_ROUGHLY.search(before) and values.near(size, loose / 2))
            or (_OVER.search(before) and values.near(size + loose / 2, loose / 2))
            or (_UNDER.search(before) and values.near(size - loose / 2, loose / 2))
        ):
            return True
    return False
