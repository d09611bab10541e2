"""Labels and names that the model typed: each must come from the data, and a winner must have been seen."""

import re
from collections.abc import Iterator
from functools import cached_property

from quill.checks.figures import MONTH
from quill.checks.judge.english import DIRECTION, RANKING
from quill.checks.judge.knowledge import Knowledge
from quill.checks.judge.record import Entry
from quill.checks.trace import COMPUTED

_RANKED = re.compile(
    rf"\b(?:{RANKING}|higher|lower|more|less|outperform\w*|ahead|beats?)\b|最", re.IGNORECASE
)
_SUPERLATIVE = re.compile(rf"\b(?!first|last)(?:{RANKING})\b|最", re.IGNORECASE)
_CALENDAR = re.compile(
    rf"\b(?:{MONTH}|(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day|[QH][1-4])\b|\b\d{{4}}-\d\d\b"
)
_NAME = r"(?:[A-Z][\w’'-]*[a-z\d](?: [A-Z][\w-]*)*)"
_NAME_LIST = re.compile(rf"{_NAME}(?: \([^()]*\))?(?:(?:,? and |, ){_NAME}(?: \([^()]*\))?)+")
_WINNERS = [
    re.compile(rf"({_NAME})(?: \w+)? (?:(?:is|was|has|had|\w+ed|sold) the (?:{RANKING})|leads|led|ranks)\b"),
    re.compile(rf"\b(?i:{RANKING})\b[\w -]{{0,40}}?(?: is| was| are| were|:) ({_NAME})"),
]
_CREDITED = re.compile(rf"\b(?:[Aa]ccording to|[Ss]ource:|reported by|published by) (?:the |an? )?({_NAME})")
_COMMON = re.compile(
    r"The|This|That|These|It|Its|Overall|Total|Average|Mean|Median|However|Also|Both|Each|Only|None|No|Yes|In|On"
    r"|Of|Spring|Summer|Autumn|Fall|Winter|Week\w*|Morning|Afternoon|Evening|Night|Men|Women"
    r"|Pearson|Spearman|Kendall|Welch"
)


class Names:
    def __init__(self, known: Knowledge, cited: list[str]) -> None:
        self._known = known
        self._cited = cited
        listed = {value for column in known.columns for value in column.values if isinstance(value, str)}
        self._labels = listed.union(known.last.trace.labels) - {column.name for column in known.columns}

    def steps_showing(self, mask: str) -> list[Entry]:
        """The steps from whose output the model retyped labels."""
        return list(filter(None, map(self._step_showing, self._labels_in(mask))))

    def could_go_stale(self, mask: str) -> bool:
        """Whether the typed words hold a label, a date or a direction."""
        return bool(self._labels_in(mask) or DIRECTION.search(mask) or _CALENDAR.search(mask))

    def guessed(self, text: str, mask: str) -> str | None:
        """A label that is given as the result, though the model had seen nothing that could show it."""
        known, has_value = self._known, COMPUTED in mask
        computed = "".join(
            letter if mark == COMPUTED else " " for letter, mark in zip(text, mask, strict=True)
        )
        data_picked = bool(self._labels_in(computed) or _CALENDAR.search(computed))
        # Asked which is best, "North has {most}" claims it with no word of ranking.
        ranks = _RANKED.search(mask) or (_SUPERLATIVE.search(known.questions[-1]) and not data_picked)
        # "H2 beat H1 by {gap}" shows its own sign. "March is best, with {most}" could be any month.
        compares = has_value and not _SUPERLATIVE.search(mask)
        dates = [] if known.earlier or compares else _CALENDAR.findall(mask)
        chosen = " ".join([*known.questions, *known.last.trace.selectors]).lower()
        for label in self._labels_in(mask) + dates:
            alone = not has_value and len(text.split()) <= len(label.split()) + 3
            is_subject = has_value and _stands_in(label.lower(), chosen)
            # Beside a label that the data picked, a typed one sets the scene: "In Q1, {best} sold the most".
            is_scene = data_picked and (label in dates or label.islower())
            if not (ranks or alone) or is_subject or is_scene:
                continue
            if not self._step_showing(label) and not any(label in source for source in self._cited):
                return label
        return None

    def made_up(self, text: str, mask: str) -> str | None:
        """An unknown name that stands where a label would."""
        return next((name for name in self._claimed(text) if name in mask and not self._is_known(name)), None)

    def unknown_authority(self, mask: str) -> str | None:
        return next((name for name in _CREDITED.findall(mask) if not self._is_known(name)), None)

    def _labels_in(self, text: str) -> list[str]:
        """A common word, or a letter or two that opens a sentence, is too likely to be English."""
        labels = [label for label in self._labels if _stands_in(label, text) and not _COMMON.fullmatch(label)]
        return sorted(
            label for label in labels if len(label) > 2 or not text.startswith(label) or label == text
        )

    def _step_showing(self, label: str) -> Entry | None:
        """The latest earlier step that showed the label, or a result that was filtered by it."""
        for entry in reversed(self._known.earlier):
            if _stands_in(label.lower(), "\n".join([entry.trace.shown, *entry.trace.selectors]).lower()):
                return entry
        return None

    def _claimed(self, text: str) -> Iterator[str]:
        """Capitalised names in a list of labels, or given as what ranks first."""
        for match in _NAME_LIST.finditer(text):
            names = re.findall(_NAME, re.sub(r"\([^()]*\)", "", match[0]))
            if self._labels_in(match[0]) or _RANKED.search(text):
                # In "Meanwhile, North and South", the first only opens the sentence.
                yield from names[1:] if text.startswith(f"{names[0]},") else names
        if not self._labels_in(text):
            yield from (name for winner in _WINNERS for name in winner.findall(text))

    def _is_known(self, name: str) -> bool:
        words = [word for word in name.split() if not (_COMMON.fullmatch(word) or _CALENDAR.fullmatch(word))]
        stems = [re.sub(r"(?:[’']s|ern|s)$", "", word.lower()) for word in words]
        return name in self._labels or all(stem in self._everything for stem in stems)

    @cached_property
    def _everything(self) -> str:
        known = self._known
        used = [text for entry in known.entries for text in (*entry.trace.selectors, *entry.trace.labels)]
        texts = [known.profile.model_dump_json(), *known.questions, *known.output, *self._cited, *used]
        return "\n".join(texts).lower()


def _stands_in(label: str, text: str) -> bool:
    return (
        label in text and bool(label) and bool(re.search(rf"(?<!\w){re.escape(label)}(?!\w)", text, re.ASCII))
    )
