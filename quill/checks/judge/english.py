"""Words that several of the judge's rules look for."""

import re

RANKING = (
    r"top|bottom|best|worst|most|least|leading|leads?|led|leader|winner|first|last|peak(?:s|ed)?|maximum|minimum"
    r"|(?:high|low|larg|small|bigg|great|few|strong|weak|fast|slow|long|short|cheap|old|young|rich|poor|clos"
    r"|\w+i)est"
)
DIRECTION = re.compile(
    r"""\b(?: r[oi]se[ns]? | rising | fell | fall(?:s|en|ing)? | gr[eo]w(?:s|n|ing)? | shr[aui]nk\w*
      | (?:in|de)creas\w+ | declin\w+ | drop(?:s|ped|ping)? | climb\w* | jump\w* | surg\w+ | dipp?\w* | gain\w*
      | improv\w+ | worsen\w* | doubl\w+ | halved | tripl\w+ | up | down | (?:up|down)wards?
      | flat | stable | steady | unchanged
      | higher | lower | larger | smaller | greater | better | worse | ahead | behind | outperform\w* | outs\w+ld
      | (?:more|less|fewer)\ than | (?:posi|nega)tive(?:ly)? | (?:in)?significant(?:ly)?
      | strong(?:ly|er)? | weak(?:ly|er)? | yes | no )\b""",
    re.IGNORECASE | re.VERBOSE,
)
"""A conclusion in words, which other data could reverse."""
FLAWS = re.compile(
    r"missing|duplicat|outlier|null|blank|empty|negative|gaps?\b|errors?\b|anomal", re.IGNORECASE
)
"""A finding about the data's quality, where "no data" or "NaN" is the result."""


def ending_in(words: str) -> re.Pattern[str]:
    """To search the text before a figure."""
    return re.compile(rf"(?:{words})[\s(*~]*$", re.IGNORECASE)


def starting_with(words: str) -> re.Pattern[str]:
    """To match the text after a figure."""
    return re.compile(rf"[\s*-]*(?:{words})(?![a-z])", re.IGNORECASE)
