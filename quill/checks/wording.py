"""Reads the words of a finding: slips of the pen, claims about labels, and what a replay can't trust."""

import re
from collections.abc import Iterator
from functools import cached_property

from quill.checks.figures import MONTH, find_figures
from quill.checks.record import Entry, Record
from quill.checks.support import RANKING
from quill.checks.trace import COMPUTED
from quill.contract.tables import DataProfile

_SLIPS = [
    (
        r"\{[A-Za-z_][^{}\n]*\}|\{(?::[^{}]*)?\}|%[,.]\d*[df]\b|(?<!\S)%[sd]\b",
        "holds the unfilled {!r}. Put an f before the string, so that the value is filled in.",
    ),
    (
        r"<(?:bound method|function|built-in|class|generator|module)\b"
        r"|<[\w.]+ object\b|\bdtype[:=]"
        r"|\bnp\.\w+\(|\b(?:Timestamp|Period|Index|array|dict_\w+)\(|Empty DataFrame|Series\(\[\]",
        "shows a Python object ({!r}). Take the plain value, with "
        ".iloc[0], .item() or a call, and format it.",
    ),
    (
        r"(?i:[<\[](?:insert|your|value|number|amount|name|total|result"
        r"|answer|placeholder|region|x)\b[\w ]*[>\]])"
        r"|\$[XYN]\b|\b[XY]+(?:\.X+)? ?%|\bXX+\b|\bTBD\b|\bTODO\b|\?\?\?|\b(?:is|was|are) (?:\.\.\.|…|_{3})",
        "holds the placeholder {!r}. Compute the value and put it in with an f-string.",
    ),
]
_DRAWING = re.compile(r"\b(?:Axes|Figure|Text)\(\d|\bLine2D\(|<(?:Axes|Figure|BarContainer)\b")
_NO_VALUE = re.compile(
    r"(?:^|\b(?:is|was|are|were|of|at|by|to|with) |[:=] ?|[$€£])[-+]?(nan"
    r"|NaN|NaT|None|inf|<NA>)(?=%|[.,;)]|$)"
    r"|(?<![\w'\"])(nan|inf)(?!\w| values?)"
)
_PROMISE = re.compile(
    r"\W*(?:(?:ok(?:ay)?|sure|first|now|next)\W+)*(?:I will|I'll"
    r"|I am going to|I'm going to|I need to|let me|let's"
    r"|we will|we need to|to answer this)\b|\W*(?:done|ok|(?:the )?(?:final )?answer|findings?(?: \d)?|result"
    r"|(?:analysis|task) (?:is )?completed?|see (?:the output )?above|your answer here)?\W*$",
    re.IGNORECASE,
)
_CANNOT = (
    r"(?:can ?not|can[’']t|could not|couldn[’']t|unable to|(?:not "
    r"|im)possible to|no way to|not enough \w+ to)"
)
_UNANSWERABLE = re.compile(
    rf"\b{_CANNOT} (?:be )?(?:answer|determin|comput|calculat|tell|say|know|deriv|measur)|\bunanswerable"
    r"|\b(?:insufficient|not enough) (?:data|information)",
    re.IGNORECASE,
)
_LACKING = re.compile(
    r"\b(?:data(?:set)?|tables?|files?) (?:do(?:es)?(?: not|n[’']t) (?:contain"
    r"|include|have|hold|record|cover|track|say)"
    r"|(?:has|have|holds?|contains?|includes?) no|lacks?)\b"
    r"|\bno (?:\S+ ){0,3}(?:column|field|data|information)\b"
    r"|\bnot (?:available|recorded|present|included) in the",
    re.IGNORECASE,
)
_FLAWS = re.compile(
    r"missing|duplicat|outlier|null|blank|empty|negative|gaps?\b|errors?\b|anomal", re.IGNORECASE
)
_DIRECTION = re.compile(
    r"\b(?:r[oi]se[ns]?|rising|fell|fall(?:s|en|ing)?|gr[eo]w(?:s|n|ing)?"
    r"|shr[aui]nk\w*|(?:in|de)creas\w+|declin\w+"
    r"|drop(?:s|ped|ping)?|climb\w*|jump\w*|surg\w+|dipp?\w*|gain\w*"
    r"|improv\w+|worsen\w*|doubl\w+|halved|tripl\w+"
    r"|up|down|(?:up|down)wards?|flat|stable|steady|unchanged|higher|lower"
    r"|larger|smaller|greater|better|worse|ahead"
    r"|behind|outperform\w*|outs\w+ld|(?:more|less|fewer) than|(?:posi"
    r"|nega)tive(?:ly)?|(?:in)?significant(?:ly)?"
    r"|strong(?:ly|er)?|weak(?:ly|er)?|yes|no)\b",
    re.IGNORECASE,
)
_RANKED = re.compile(
    rf"\b(?:{RANKING}|higher|lower|more|less|outperform\w*|ahead|beats?)\b|最", re.IGNORECASE
)
_SUPERLATIVE = re.compile(rf"\b(?!first|last)(?:{RANKING})\b|最", re.IGNORECASE)
_CALENDAR = re.compile(
    rf"\b(?:{MONTH}|(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day|[QH][1-4])\b|\b\d{{4}}-\d\d\b"
)
_NAME = r"(?:[A-Z][\w’'-]*[a-z\d](?: [A-Z][\w-]*)*)"
_NAME_LIST = re.compile(rf"{_NAME}(?: \([^()]*\))?(?:(?:,? and |, ){_NAME}(?: \([^()]*\))?)+")
_CLAIMS = [
    re.compile(
        rf"(?P<name>{_NAME})(?: \w+)? (?:(?:is|was|has|had|\w+ed|sold) the (?:{RANKING})|leads|led|ranks)\b"
    ),
    re.compile(rf"\b(?i:{RANKING})\b[\w -]{{0,40}}?(?: is| was| are| were|:) (?P<name>{_NAME})"),
]
_ATTRIBUTION = re.compile(
    rf"\b(?:[Aa]ccording to|[Ss]ource:|reported by|published by) (?:the |an? )?({_NAME})"
)
_COMMON = re.compile(
    r"(?:The|This|That|These|It|Its|Overall|Total|Average|Mean|Median|However"
    r"|Also|Both|Each|Only|None|No|Yes|In|On|Of"
    r"|Spring|Summer|Autumn|Fall|Winter|Week\w*|Morning|Afternoon|Evening|Night"
    r"|Pearson|Spearman|Kendall|Welch|Men|Women)\b"
)


def slips(finding: str, typed: str) -> Iterator[str]:
    """What is wrong with a finding as a piece of text."""
    if _DRAWING.search(finding):
        yield 'is a chart, not words. The chart is saved. Now state the result: final_answer(f"... {value}").'
        return
    for index, (pattern, reason) in enumerate(_SLIPS):
        # Braces and brackets that the data produced are not the model's slips.
        if match := re.search(pattern, finding if index == 1 else typed):
            yield reason.format(match[0])
    for match in _NO_VALUE.finditer(finding):
        word = match[1] or match[2]
        if COMPUTED in typed[match.start() : match.end()] or not _FLAWS.search(finding):
            yield (
                f"gives {word} as a value. Find out why it is missing (an "
                f"empty filter?), and compute it again."
            )
            break
    if (
        COMPUTED not in typed
        and not find_figures(finding.removeprefix("Finding "))
        and _PROMISE.match(finding)
    ):
        yield "is not an answer. Do the analysis now, and give its result."


def says_unanswerable(findings: list[str], typed: list[str]) -> bool:
    if _UNANSWERABLE.search(findings[0]) and COMPUTED not in typed[0].partition(".")[0].partition(";")[0]:
        return True
    lacking = any(_LACKING.search(finding) and not _FLAWS.search(finding) for finding in findings[:1])
    return lacking and not any(COMPUTED in text for text in typed)


class Vocabulary:
    """The labels of the data, and the words that the model has been shown."""

    def __init__(self, record: Record, profile: DataProfile, sources: list[str]) -> None:
        self._record = record
        self._profile = profile
        self._sources = sources
        self._last = record.entries[-1]
        self._earlier = [entry for entry in record.entries[:-1] if entry.trace.shown.strip()]
        columns = [column for table in profile.tables for column in table.columns]
        listed = {value for column in columns for value in column.values if isinstance(value, str)}
        self._labels = listed.union(self._last.trace.labels) - {column.name for column in columns}

    def labels_in(self, text: str) -> list[str]:
        """The labels of the data in a text. A lone letter or a small word is too likely to be English."""
        labels = [label for label in self._labels if _stands_in(label, text) and not _COMMON.fullmatch(label)]
        return sorted(
            label for label in labels if len(label) > 2 or not text.startswith(label) or label == text
        )

    def step_showing(self, label: str) -> Entry | None:
        """The latest earlier step that showed the label, or a result that was filtered by it."""
        for entry in reversed(self._earlier):
            if any(
                _stands_in(label.lower(), text.lower())
                for text in (entry.trace.shown, *entry.trace.selectors)
            ):
                return entry
        return None

    def guesses(self, finding: str, typed: str) -> Iterator[str]:
        """Claims that the model typed without having seen anything that could back them."""
        has_value = COMPUTED in typed
        asked = " ".join(self._record.questions).lower()
        chosen = " ".join(self._last.trace.selectors).lower()
        # "H2 beat H1 by {gap}" shows its own sign. "March is best, with {most}" could be any month.
        compared = has_value and not _SUPERLATIVE.search(typed)
        dated = [] if self._earlier or compared else _CALENDAR.findall(typed)
        # Asked which is best, "North has {most}" claims it with no word of ranking.
        picking = _SUPERLATIVE.search(self._record.questions[-1]) and not self._names_computed(finding, typed)
        for label in self.labels_in(typed) + dated:
            claim = (
                _RANKED.search(typed)
                or picking
                or (not has_value and len(finding.split()) <= len(label.split()) + 3)
            )
            subject = has_value and (_stands_in(label.lower(), asked) or _stands_in(label.lower(), chosen))
            # Beside a label that the data picked, a typed one sets the scene: "In Q1, {best} sold the most".
            scene = has_value and (label in dated or label.islower()) and self._names_computed(finding, typed)
            if (
                claim
                and not subject
                and not scene
                and not self.step_showing(label)
                and not self._quoted(label)
            ):
                yield (
                    f"names {label!r} before any output showed it. "
                    "Take the label from the result (idxmax(), .index[0]) and put it in with an f-string."
                )
                return
        for name in self._claimed_names(finding):
            if name in typed and not self._known(name):
                yield (
                    f"names {name!r}, which is not in the data. Name only what "
                    f"the data holds, even if that is fewer."
                )
                return

    def uncited_authority(self, typed: str) -> str | None:
        names = (match[1] for match in _ATTRIBUTION.finditer(typed))
        return next((name for name in names if not self._known(name)), None)

    def is_fixed(self, typed: str) -> bool:
        """Whether the typed words hold something that other data could make false."""
        return bool(self.labels_in(typed) or _DIRECTION.search(typed) or _CALENDAR.search(typed))

    def _names_computed(self, finding: str, typed: str) -> bool:
        computed = "".join(
            letter if mark == COMPUTED else " " for letter, mark in zip(finding, typed, strict=True)
        )
        return bool(self.labels_in(computed) or _CALENDAR.search(computed))

    def _claimed_names(self, finding: str) -> Iterator[str]:
        """Capitalised names that stand where a label would: in a list of labels, or as what ranks first."""
        for match in _NAME_LIST.finditer(finding):
            names = re.findall(_NAME, re.sub(r"\([^()]*\)", "", match[0]))
            names = names[1:] if match.start() == 0 and match[0].startswith(f"{names[0]},") else names
            if self.labels_in(match[0]) or _RANKED.search(finding):
                yield from names
        if not self.labels_in(finding):
            yield from (match["name"] for claim in _CLAIMS for match in claim.finditer(finding))

    def _quoted(self, label: str) -> bool:
        return any(label in text for text in self._sources)

    def _known(self, name: str) -> bool:
        words = [
            word for word in name.split() if not _COMMON.fullmatch(word) and not _CALENDAR.fullmatch(word)
        ]
        stems = [re.sub(r"(?:[’']s|ern|s)$", "", word.lower()) for word in words]
        return name in self._labels or all(stem in self._shown for stem in stems)

    @cached_property
    def _shown(self) -> str:
        traces = [entry.trace for entry in self._record.entries]
        texts = [text for trace in traces for text in (trace.shown, *trace.selectors, *trace.labels)]
        return "\n".join(
            [self._profile.model_dump_json(), *self._record.questions, *self._sources, *texts]
        ).lower()


def has_direction(text: str) -> bool:
    return bool(_DIRECTION.search(text))


def _stands_in(label: str, text: str) -> bool:
    return (
        label in text and bool(label) and bool(re.search(rf"(?<!\w){re.escape(label)}(?!\w)", text, re.ASCII))
    )
