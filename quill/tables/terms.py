"""The words by which a question or a search is matched to tables and files."""

import re

UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
"""Thai, Japanese and Chinese, in which any character may start a word."""
_COMMON = (
    "a all an and any are as at be by did do does for from has have how i in is it many me much no of on or that the"
    " there this to was were what when which who with"
)
COMMON = frozenset(_COMMON.split())


def words(text: str) -> list[str]:
    """The words in lower case and in order, less a plural's `s`. `netSales2024` has three."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[^\W\d_]{3})(?=\d)", " ", text).lower()
    found = re.findall(rf"[{UNSPACED}]|[^\W_{UNSPACED}]+", spaced)
    return [word if word in COMMON else word.removesuffix("s") for word in found]


def terms(text: str) -> set[str]:
    return set(words(text)) - COMMON - {""}
