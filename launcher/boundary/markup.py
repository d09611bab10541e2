"""Put untrusted text into Markdown and HTML as text. Every form of the report escapes through here."""

import base64
import hashlib
import re
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from launcher.boundary.text import clean, one_line

_MARKDOWN = re.compile(
    r"(?P<citation>\[\d{1,3}\](?![(:]))"
    r"|[\\`*\[\]|~{}#]|(?<![^\W_])_|_(?![^\W_])"  # An underscore inside a word is never emphasis.
    r"|:(?=//)|(?<=www)\.|@"  # What would make a bare address a link.
    r"|\A[-+>]",
    re.IGNORECASE,
)
_WEB_ADDRESS = re.compile(r"https?://[^\s/\\@?#]+(?:[/?#]\S*)?", re.IGNORECASE)


def escape_markdown(text: str) -> str:
    """Return one line of Markdown that renders as exactly this text."""
    text = re.sub(r"&(?=#?\w+;)", "&amp;", one_line(text)).replace("<", "&lt;")
    text = _MARKDOWN.sub(lambda match: match["citation"] or "\\" + match[0], text)
    text = re.sub(r"\A(\d+)([.)])(?= |\Z)", r"\1\\\2", text)
    return text.replace("$", r"\$") if text.count("$") > 1 else text  # A pair would be typeset as maths.


def safe_link(url: str) -> str | None:
    """Return the address if it is a web page whose host is what it seems to be."""
    return url if url.isprintable() and _WEB_ADDRESS.fullmatch(url) else None


def html_templates(folder: Path, stylesheet: str) -> Environment:
    """Load templates that escape every value. `content_policy` lets their page run and request nothing."""
    environment = Environment(
        loader=FileSystemLoader(folder),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        # Every value passes here on its way to being escaped. Markup is the template's own.
        finalize=lambda value: clean(value) if type(value) is str else value,
    )
    style = (folder / stylesheet).read_text(encoding="utf-8")
    allowed = f"img-src data:; style-src 'sha256-{_base64(hashlib.sha256(style.encode()).digest())}'"
    policy = f"default-src 'none'; {allowed}; base-uri 'none'; form-action 'none'"
    environment.globals |= {"style": Markup(style), "content_policy": Markup(policy), "safe_link": safe_link}
    environment.filters["base64"] = _base64
    return environment


def _base64(data: bytes) -> str:
    return Markup(base64.b64encode(data).decode())
