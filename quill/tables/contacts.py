"""Recognise e-mail addresses, and phone, card, bank and identity numbers, in text."""

import re
from collections.abc import Iterator

_PATTERNS = {
    # pandas cuts a long cell short with three dots.
    "email": r"(?<![\w.+%-])[\w.+%-]{1,64}@[\w-]+(?:(?:\.[\w-]+)+|(?=\.\.\.|…))",
    "iban": r"\b[A-Z]{2}\d\d(?=(?:[ A-Z]{0,6}\d){8})(?: ?[A-Z\d]{4}){2,7}(?: ?[A-Z\d]{1,3})?\b",
    "card": r"(?<![\w.])[2-6]\d{3}(?:\d{9,15}|([ -]\d{4}){3}|[ -]\d{6}[ -]\d{4,5})(?!\w|\.\d*[1-9])",
    "id": r"(?<![\w-])\d{3}-\d\d-\d{4}(?![\w-])",
}
_CONTACT = re.compile("|".join(f"(?P<{kind}>{p})" for kind, p in _PATTERNS.items()))
_PHONE = re.compile(
    r"""(?<![\w.+-])(?:
        \+\d{1,3}(?:[ .-]?\(\d{1,4}\))?(?:[ .-]?\d{2,}|[ -]\d(?=[ .-]\d\d)){1,5}
      | \(\d{2,5}\)[ ]?\d{3,4}[ .-]?\d{3,4}
      | (?:0{0,2}1[.-])?\d{3}(?P<mark>[.-])\d{3}(?P=mark)\d{4}
      | 0\d{1,4}(?:[ /-]\d{3,8}){1,2} | 0\d(?:[ .]\d\d){4} | 0\d{9,13}
    )(?:x\d{1,5})?(?!\w|[.-]\d)""",
    re.VERBOSE,
)
_LEAST_PHONE_DIGITS = 9


def find_contacts(text: str) -> Iterator[tuple[str, str]]:
    """Yield the kind and the text of each. A plain figure is none, however long."""
    for found in _CONTACT.finditer(text):
        assert found.lastgroup
        if found.lastgroup != "card" or "-" in found[0] or _has_check_digit(found[0]):
            yield found.lastgroup, found[0]
    for found in _PHONE.finditer(text):
        is_figure = re.fullmatch(r"\+\d+\.\d+", found[0])
        if sum(map(str.isdigit, found[0])) >= _LEAST_PHONE_DIGITS and not is_figure:
            yield "phone", found[0]


def has_contact(text: str) -> bool:
    return any(find_contacts(text))


def _has_check_digit(number: str) -> bool:
    """Luhn's test, which every payment card passes."""
    digits = [int(digit) for digit in reversed(number) if digit.isdigit()]
    return (sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])) % 10 == 0
