"""The words by which a question or a search is matched to tables and files."""

import re

_COMMON = {
    "",
    "the",
    "of",
    "in",
    "a",
    "an",
    "by",
    "and",
    "or",
    "to",
    "i",
    "for",
    "on",
    "with",
    "what",
    "which",
}


def terms(text: str) -> set[str]:
    """Lower-case words, less a plural's `s`. `netSales2024` has three."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[^\W\d_]{3})(?=\d)", " ", text)
    return {word.removesuffix("s") for word in re.findall(r"[^\W_]+", spaced.lower())} - _COMMON
