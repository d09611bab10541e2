"""Figures that are no results, and so need no backing: they name something, or tell how the work was done."""

import re
from functools import cached_property

from quill.checks.figures import MONTH, Figure, Pool
from quill.checks.judge.english import RANKING, ending_in, starting_with
from quill.checks.judge.knowledge import Knowledge

_ASSERTED = ending_in(
    r"\b(?:is|was|were|(?<!here )are|by|total(?:l?ed|s)?|reached|rose|fell|grew|up|down|had|has|sold|made|earned)"
    r"(?: (?:about|around|roughly|just|only))?|[:=]"
)
"""What follows is given as a result."""

_WHEN = ending_in(
    r"\b(?:in|for|since|until|during|through|before|after|year|early|late|mid-?|FY|[QH]\d|vs\.?"
    rf"|{MONTH}(?: \d+\w*)?,?)"
)
_COUNTED = starting_with(
    r"units|orders|rows|customers|items|records|people|users|transactions|dollars|euros|USD|EUR"
)
_NUMBERED = (
    r"week|quarter|month|day|hour|year|period|row|index|id|rank(?:ed|s)?|step|figure|fig\.|table|chart|group"
    r"|cluster|class|tier|level|segment|bin|decile|quartile|quintile|phase|type|version|page|section|finding|no\."
)
_KEY_COLUMN = re.compile(r"(.+?)(?:[ _]id|_no|[ _]?number|[ _]?code)", re.IGNORECASE)

_ALPHA = r"0?\.(?:05|01|10?)"
_CONVENTION = re.compile(
    rf"""
    # Tests and intervals
      (?:\bp(?:-values?)?|alpha|α|significan\w+) [^\d.]{{0,25}}
        (?:[<>≤≥]=?|below|under|above|than|at|level\ of|at\ the) \ ?(?:{_ALPHA}|0?\.000?1)\b
    | (?:\bp\ ?=\ ?[\d.e-]+\ \(?[<>≤≥] | (?:alpha|α)\ ?(?:=|of)) \ ?{_ALPHA}\b
    | (?:\b(?:1|5|10)\ ?%|{_ALPHA})\ (?:significance|level|threshold)
    | \b9[059]\ ?%\ (?:confidence|CI|prediction|interval)
    # Wholes and bases: "sums to 100%", "per 1,000", "(January = 100)", "all 12 months"
    | \b(?:sums?|adds?|total(?:s|ling)?)(?:\ up)?\ to\ 100\ ?%
    | \b(?:per|each|every|out\ of|base)(?:\ extra|\ additional)?\ [$€£]?1(?:,?0)*(?![.,]?\d)
    | \w\ ?=\ ?100\)
    | \b(?:the|all|over)\ (?:12\ months|52\ weeks|4\ quarters|24\ hours|7\ days\ of\ the\ week)
    # Scales
    | \b[01](?:\ ?[-–]\ ?|\ to\ )(?:5|7|10|100)\ (?:scale|rating|score)
    | \bscale\ (?:of|from)\ [01]\D{{1,4}}\d+
    # Rules that are named for a number
    | \b80/20\b | \b45(?:°|[ -]degree)\ (?:\S+\ )?line | \b1\.5\ ?[x×*]?\ ?(?:times\ )?(?:the\ )?IQR
    """,
    re.IGNORECASE | re.VERBOSE,
)

_RANK_BEFORE = ending_in(r"\b(?:top|bottom|first|last|past|next|latest|previous|best|worst|final)-?|#")
_RANK_AFTER = starting_with(rf"(?:{RANKING})\b(?<!last)(?<!first)|\w+ (?:with|by) (?:the )?(?:{RANKING})")
_PERIODS = starting_with(r"(?:hour|day|week|month|quarter|year)s?")

_SETTING_BEFORE = ending_in(
    r"\b(?:over|above|under|below|than|least|most|exceed\w*|within|between|beyond|up to|outside|aged?|every|per"
    r"|into)|[<>≤≥±]=?|\b(?:between|from) \S+ (?:and|to)|\d ?[-–/]|\b(?:k|n|\w+_\w+) ?="
    r"|\b(?:threshold|cut-?off|limit|target|window|lag|alpha|level|seed|k)\b(?: \w+){0,2} ?[:=]?"
    r"|\b(?:if|assum\w+|suppos\w+)\b[^,;]*"
)
_SETTING_AFTER = starting_with(
    r"or (?:more|less|fewer|\w+er|above|below)|and (?:over|above|under|below|up)|\+|[-–/] ?\d"
    r"|(?<=-)(?:day|week|month|year|hour|period|point|fold|star)"
)
_METHOD = re.compile(
    r"\b(?:threshold|cut-?off|limit|target|assum|if\b|using|used|appl[iy]|with an?\b|at an?\b|after|scenario"
    r"|would|window|rolling|moving|lag|percentile|quantile|deviation|sigma|z-score|IQR|bins?\b|bucket|band"
    r"|cluster|split|test|train|fold|seed|(?:re)?sampl|bootstrap|simulat|permut|iterat|level|defin|tax|VAT"
    r"|discount|convert|forecast|project|account for|together|here are|shown|rated)",
    re.IGNORECASE,
)


class Roles:
    def __init__(self, known: Knowledge) -> None:
        self._known = known

    def is_name(self, figure: Figure, text: str) -> bool:
        """Whether it is a year, or names something, as in "week 5"."""
        before, after = _around(figure, text)
        return figure.plain and (self._is_year(figure, before, after) or bool(self._numbered.search(before)))

    def is_method(self, figure: Figure, text: str, beside_result: bool) -> bool:
        """Whether it is a convention, an item's number, a rank or one of the code's own settings."""
        before, after = _around(figure, text)
        return (
            any(match.start() <= figure.start < match.end() for match in _CONVENTION.finditer(text))
            or _numbers_an_item(figure, text)
            or self._is_rank(figure, before, after)
            or self._is_setting(figure, before, after, beside_result)
        )

    def _is_year(self, figure: Figure, before: str, after: str) -> bool:
        if not 1900 <= figure.value <= 2100 or _COUNTED.match(after):
            return False
        if _WHEN.search(before):
            return True
        familiar = self._years.near(figure.value, 1) or self._known.settings.near(figure.value)
        return familiar and (not _ASSERTED.search(before) or "year" in before.lower())

    def _is_rank(self, figure: Figure, before: str, after: str) -> bool:
        """A few rows can be counted off by eye. "The 17 largest" needs code that took 17."""
        if not (figure.plain and (_RANK_BEFORE.search(before) or _RANK_AFTER.match(after))):
            return False
        by_eye = 100 if before.endswith("#") or _PERIODS.match(after) else 10
        return figure.value <= by_eye or self._known.settings.near(figure.value)

    def _is_setting(self, figure: Figure, before: str, after: str, beside_result: bool) -> bool:
        """The code must have used the number, and the words must not give it as a result."""
        sizes = figure.forms_in_code()
        if figure.percent:  # The top 10% starts at percentile 90.
            sizes.append(100 - abs(figure.value))
        # The band that `< 50` closes is written "30-49".
        in_band = re.search(r"\d ?[-–] ?\D?$", before) or re.match(r" ?[-–] ?\D?\d", after)
        slack = 1 if in_band and figure.unit == 1 and not figure.percent else 1e-12
        if not any(self._known.settings.near(size, slack) for size in sizes):
            return False
        if _SETTING_BEFORE.search(before) or _RANK_BEFORE.search(before) or _SETTING_AFTER.match(after):
            return True
        # In any language, a setting of this very step that stands beside its result describes that result.
        describes = beside_result and Pool(self._known.last.trace.settings).holds_exactly(figure)
        return bool(describes or _METHOD.search(f"{before} {after}")) and not _ASSERTED.search(before)

    @cached_property
    def _numbered(self) -> re.Pattern[str]:
        """Words after which a whole number is a name: "week 5", or "store 12" given a store_id."""
        keys = (_KEY_COLUMN.fullmatch(column.name) for column in self._known.columns)
        words = "|".join([_NUMBERED, *(re.escape(key[1]) for key in keys if key)])
        return re.compile(rf"(?<!per )(?<!this )(?<!last )\b(?:{words}) $", re.IGNORECASE)

    @cached_property
    def _years(self) -> Pool:
        known = self._known
        names = [table.name for table in known.profile.tables]
        years = _years_in(" ".join([*known.profiled, *names, *known.questions, *known.output]))
        for column in known.columns:
            if column.type in {"date", "datetime"} and (span := _years_in(f"{column.low} {column.high}")):
                years += range(min(span), max(span))
        return Pool(years)


def _numbers_an_item(figure: Figure, text: str) -> bool:
    """As "2." and "2)" do at the start of a line, or in a run of such numbers."""
    before, mark = text[: figure.start], text[figure.end : figure.end + 2]
    if not (figure.plain and figure.value < 100 and re.fullmatch(r"[.)]\s", mark)):
        return False
    neighbour, side = (2, text[figure.end :]) if figure.value == 1 else (int(figure.value) - 1, before)
    return not re.search(r"\w", before.rpartition("\n")[2]) or f"{neighbour}{mark}" in side


def _around(figure: Figure, text: str) -> tuple[str, str]:
    return text[max(0, figure.start - 60) : figure.start], text[figure.end : figure.end + 80]


def _years_in(text: str) -> list[int]:
    return list(map(int, re.findall(r"(?<![\d.])(?:19|20)\d\d(?!\d)", text)))
