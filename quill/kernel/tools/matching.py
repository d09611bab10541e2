"""Find how the data spells a value, for code that is written without seeing the data."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from typing import Any

from quill.tables.quoting import listed

_SHORT = 3
"""Letters in an abbreviation such as `F` or `Jan`."""
_MINOR_WORDS = ("of", "and", "the")


class NoMatchError(LookupError):
    pass


class ManyMatchesError(LookupError):
    pass


def find_matches(values: Iterable[Any], text: object) -> tuple[list[Any], bool]:
    """Return the values that `text` names, and whether they differ from it by more than case and punctuation.

    Near spellings never match, since Austria is not Australia.
    """
    wanted = _words(text)
    spelled = [(value, _words(value)) for value in values]
    tests: list[Callable[[Any, list[str]], bool]] = [
        lambda value, words: "".join(words) == "".join(wanted) if wanted else str(value) == str(text),
        lambda _, words: _singular(words) == _singular(wanted),
        lambda _, words: _abbreviates(words, wanted) or _abbreviates(wanted, words),
        lambda _, words: f" {' '.join(wanted)} " in f" {' '.join(words)} ",
    ]
    for place, test in enumerate(tests if wanted else tests[:1]):
        if found := [value for value, words in spelled if test(value, words)]:
            return found, place > 1
    examples = (
        listed((str(value) for value, _ in spelled), 12) if len(spelled) <= 12 else f"{len(spelled)} values"
    )
    raise NoMatchError(f"No value matches {text!r}. The column has {examples or 'no values'}.")


def only(found: list[Any], text: object) -> Any:
    if len(found) > 1:
        raise ManyMatchesError(
            f"{text!r} matches {listed(map(str, found), 8)}. Be more exact, or use .isin(match(…, every=True))."
        )
    return found[0]


def _words(value: object) -> list[str]:
    """Signs, decimal points and marks that tell `A+` from `A-` or `C#` from `C` count as words."""
    text = str(int(value) if isinstance(value, float) and value.is_integer() else value)
    letters = "".join(
        c for c in unicodedata.normalize("NFKD", text.casefold()) if not "\u0300" <= c <= "\u036f"
    )
    return re.findall(r"\d+(?:\.\d+)+|(?:[^\W_]|[\u0900-\u0e7f\u3099\u309a])+|[+#<>=]|^-|-$", letters.strip())


def _singular(words: list[str]) -> list[str]:
    return [word.removesuffix("s") if len(word) > _SHORT else word for word in words]


def _abbreviates(short: list[str], long: list[str]) -> bool:
    letters = "".join(short)
    if len(long) > 1:
        return letters == "".join(word[0] for word in long if word not in _MINOR_WORDS)
    return letters.isalpha() and len(letters) <= _SHORT and "".join(long).startswith(letters)
