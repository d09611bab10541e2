"""Recognises "the data can't answer that" in the words of a model that did not set the flag."""

import re

from quill.checks.judge.english import FLAWS
from quill.checks.trace import COMPUTED

_CANNOT = re.compile(
    r"\b(?:can ?not|can[’']t|could not|couldn[’']t|unable to|(?:not |im)possible to|no way to|not enough \w+ to)"
    r" (?:be )?(?:answer|determin|comput|calculat|tell|say|know|deriv|measur)"
    r"|\bunanswerable|\b(?:insufficient|not enough) (?:data|information)",
    re.IGNORECASE,
)
_LACKING = re.compile(
    r"\b(?:data(?:set)?|tables?|files?) "
    r"(?:do(?:es)?(?: not|n[’']t) (?:contain|include|have|hold|record|cover|track|say)"
    r"|(?:has|have|holds?|contains?|includes?) no|lacks?)\b"
    r"|\bno (?:\S+ ){0,3}(?:column|field|data|information)\b"
    r"|\bnot (?:available|recorded|present|included) in the",
    re.IGNORECASE,
)


def says_unanswerable(opening: str, masks: list[str]) -> bool:
    """`opening` is the first finding. An answer that leads with a computed value has answered something."""
    if _CANNOT.search(opening) and COMPUTED not in re.split("[.;]", masks[0])[0]:
        return True
    return bool(_LACKING.search(opening)) and not FLAWS.search(opening) and COMPUTED not in "".join(masks)
