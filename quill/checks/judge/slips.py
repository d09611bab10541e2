"""What is wrong with a finding as a piece of text, whatever the data holds."""

import re
from collections.abc import Iterator

from quill.checks.figures import find_figures
from quill.checks.judge.english import FLAWS
from quill.checks.trace import COMPUTED

_CHART = re.compile(r"\b(?:Axes|Figure|Text)\(\d|\bLine2D\(|<(?:Axes|Figure|BarContainer)\b")
_UNFILLED = re.compile(r"\{[A-Za-z_][^{}\n]*\}|\{(?::[^{}]*)?\}|%[,.]\d*[df]\b|(?<!\S)%[sd]\b")
_OBJECT = re.compile(
    r"<(?:bound method|function|built-in|class|generator|module)\b|<[\w.]+ object\b|\bdtype[:=]"
    r"|\bnp\.\w+\(|\b(?:Timestamp|Period|Index|array|dict_\w+)\(|Empty DataFrame|Series\(\[\]"
)
_PLACEHOLDER = re.compile(
    r"(?i:[<\[](?:insert|your|value|number|amount|name|total|result|answer|placeholder|region|x)\b[\w ]*[>\]])"
    r"|\$[XYN]\b|\b[XY]+(?:\.X+)? ?%|\bXX+\b|\bTBD\b|\bTODO\b|\?\?\?|\b(?:is|was|are) (?:\.\.\.|…|_{3})"
)
_NO_VALUE = re.compile(
    r"(?:^|\b(?:is|was|are|were|of|at|by|to|with) |[:=] ?|[$€£])[-+]?(nan|NaN|NaT|None|inf|<NA>)(?=%|[.,;)]|$)"
    r"|(?<![\w'\"])(nan|inf)(?!\w| values?)"
)
_PROMISE = re.compile(
    r"\W*(?:(?:ok(?:ay)?|sure|first|now|next)\W+)*"
    r"(?:I will|I'll|I am going to|I'm going to|I need to|let me|let's|we will|we need to|to answer this)\b"
    r"|\W*(?:done|ok|(?:the )?(?:final )?answer|findings?(?: \d)?|result|(?:analysis|task) (?:is )?completed?"
    r"|see (?:the output )?above|your answer here)?\W*$",
    re.IGNORECASE,
)


def slips(text: str, mask: str) -> Iterator[str]:
    if _CHART.search(text):
        yield 'is a chart, not words. The chart is saved. Now state the result: final_answer(f"... {value}").'
        return
    # Braces and brackets that the data produced are not the model's slips, so these look at the mask.
    if match := _UNFILLED.search(mask):
        yield f"holds the unfilled {match[0]!r}. Put an f before the string, so that the value is filled in."
    if match := _PLACEHOLDER.search(mask):
        yield f"holds the placeholder {match[0]!r}. Compute the value and put it in with an f-string."
    if match := _OBJECT.search(text):
        yield (
            f"shows a Python object ({match[0]!r}). "
            "Take the plain value, with .iloc[0], .item() or a call, and format it."
        )
    for match in _NO_VALUE.finditer(text):
        if COMPUTED in mask[match.start() : match.end()] or not FLAWS.search(text):
            yield (
                f"gives {match[1] or match[2]} as a value. "
                "Find out why it is missing (an empty filter?), and compute it again."
            )
            break
    if COMPUTED not in mask and _PROMISE.match(text) and not find_figures(text.removeprefix("Finding ")):
        yield "is not an answer. Do the analysis now, and give its result."
