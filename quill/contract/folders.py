"""Which files of a data folder, or of an archive, may be read. No I/O."""

import re
from collections.abc import Callable
from posixpath import basename, splitext

from quill.contract.tables import TABLE_SUFFIXES

MOST_FILES = 20_000
OPENING_BYTES = 256 * 1024
PRIVATE = "private"
"""The reason for which a file is only counted, and not even named."""
LITTER = re.compile(
    r"(?i)\._.*|~\$.*|\.DS_Store|Thumbs\.db|desktop\.ini|__MACOSX|__pycache__|_SUCCESS|\..*\.crc"
)
"""What programs leave beside the user's files."""
HIDDEN = (".", "node_modules")

_AMBIGUOUS = {".json", ".txt", ".dat", ".db", ".html", ".htm"}
"""Tables' suffixes that settings and secrets are saved under too."""
_PAGED = (".pdf", ".docx")
_ABOUT_DATA = re.compile(
    r"read.?me|diction|code.?book|gloss|defini|meta.?data|documentation|schema"
    r"|(manual|guide|(^|(data|set|table|column|field|variable|file)s?[\W_]*)description)s?[\W\d_v]*(\.\w+)?$"
)
"""Such a file goes to the model unasked, which `manual adjustments` and `job description` must not."""
_PRIVATE_NAME = re.compile(
    r"passw|secret(?!ar)|credential|cookies|api.?key|service.?account|(recovery|backup).?codes"
    r"|^(config|settings)|^id_[^.]+(\.pub)?$|(^|[\W_])(token|key|env|o?auth)s?(\.\w+)?$"
    r"|\.(pem|p8|p12|pfx|ppk|jks|kdbx|gpg|ovpn|har|tfvars|tfstate)$"
)
_PRIVATE_FOLDER = re.compile(r"(^|/)(secrets?|credentials?|passwords?|tokens?|keys?|certs?|private)/")
_SECRET = re.compile(
    rb"private key-----|://[^\s/:]+:[^\s/@]+@|\b(hf_|sk-|ghp_|xox[bp]-|akia)[\w-]{16}"
    rb'|bearer [\w.-]{12}|"key": ?"[\w-]{24}'
    rb"""|(passw(or)?d|secret|token|(api|access|private).?key)["']?[ \t]*[:=][ \t]*(["'][^"']|\S+\s*$)""",
    re.MULTILINE,
)
_CODE = re.compile(r"\.(py|ipynb|r|rmd|do|sas|sql|js|ts|sh|ps1|bat|ini|cfg|conf|toml|ya?ml|properties|lock)|")
_RECORDS = re.compile(rb"(\xef\xbb\xbf|\xff\xfe|\xfe\xff)?\s*(\[\s*\{|\{.*\}[ \t\r]*\n\s*\{)")
_DATABASE = re.compile(rb"SQLite format 3|.{8}DUCK", re.DOTALL)


def suffix_of(name: str) -> str:
    return splitext(name.lower().removesuffix(".gz"))[1]


def is_document(name: str) -> bool:
    """Whether a file given as data is a document too, as a README or a data dictionary is."""
    prose = suffix_of(name) in ("", ".md", ".markdown", ".txt", ".rst", ".html", ".htm")
    return suffix_of(name) in _PAGED or (prose and bool(_ABOUT_DATA.search(basename(name).lower())))


def why_left_out(name: str, opening: Callable[[], bytes], *, named: bool = False) -> str | None:
    """Return why a file stays out, or None. `opening` gives its first bytes, unzipped. `named` is by the user."""
    in_private = not named and _PRIVATE_FOLDER.search(name.lower())
    name, suffix = basename(name).lower().removesuffix(".gz"), suffix_of(name)
    if suffix in TABLE_SUFFIXES and (named or suffix not in _AMBIGUOUS):
        return None
    start = opening()
    text = start.replace(b"\0", b"")
    if _DATABASE.match(start) if suffix == ".db" else suffix == ".json" and _RECORDS.match(text):
        return None
    if in_private or name.startswith(HIDDEN) or _PRIVATE_NAME.search(name):
        return PRIVATE
    if suffix in _PAGED:
        return None if named or _ABOUT_DATA.search(name) else "It is a document: pass it with --docs."
    if suffix == ".db" or (len(text) < len(start) and not start.startswith((b"\xff\xfe", b"\xfe\xff"))):
        return "It is not in a format that Quill reads. Save it as CSV."
    if not named and _SECRET.search(text.lower()):
        return (
            "It seems to hold a password. To include it, name it with --docs."
            if is_document(name)
            else PRIVATE
        )
    if not (named or is_document(name)) and _CODE.fullmatch(suffix):
        return "It may be a program or its settings. To include it, name it with --data."
    return None
