"""Makes text from the sandbox, the data or the web harmless to show."""

import re

_HIDDEN = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufeff]"
_STRING_SEQUENCE = r"(?:\x1b[\]PX^_]|[\x90\x98\x9d-\x9f])[^\x07\x1b\x90-\x9f\n]*+(?:\x07|\x1b\\|\x9c)"
_CONTROL_SEQUENCE = r"(?:\x1b\[|\x9b)[0-?]*+[ -/]*+[@-~]|\x1b[ -/]*+[0-~]"
_UNWANTED = re.compile(f"{_STRING_SEQUENCE}|{_CONTROL_SEQUENCE}|{_HIDDEN}")
_LINE_END = re.compile(r"\r\n?|[\u2028\u2029]")


def clean(text: str) -> str:
    """Drop terminal escapes, control characters and bidi overrides. Tabs and line ends stay, as `\\n`."""
    return _UNWANTED.sub("", _LINE_END.sub("\n", text))


def one_line(text: str) -> str:
    return " ".join(clean(text).split())


def shorten(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def escape_hidden(source: str) -> str:
    """Write what `clean` would drop as `\\uXXXX`, which means the same in a Python or JSON string."""
    return re.sub(_HIDDEN, lambda match: f"\\u{ord(match[0]):04x}", source.replace("\r\n", "\n"))
