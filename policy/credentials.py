"""The run's secrets, which are checked once and then redacted from logs and from servers' replies."""

import json
import re

from policy.errors import PolicyError
from policy.options import GatewayOptions

_HEADER_NAME = re.compile(r"[\w.-]+", re.ASCII)
_HEADER_VALUE = re.compile(r"([!-~]+( +[!-~]+)*)?")
_SECRET_HEADER = re.compile(r"auth|key|token|secret|cookie|pass", re.IGNORECASE)
# Servers that need no key are given words like "ollama" or "anything", which an answer may hold too.
_PLACEHOLDER = re.compile(r".{1,6}|[a-z]{7,11}")


class Secrets:
    def __init__(self, options: GatewayOptions) -> None:
        named = [("HF_TOKEN", options.hf_token or ""), ("QUILL_API_KEY", options.api_key or "")]
        named.append(("QUILL_CONTACT", options.contact))
        for endpoint in filter(None, [*options.mcp.values(), options.collector]):
            named += endpoint.headers.items()
        for name, value in named:
            if not (_HEADER_NAME.fullmatch(name) and _HEADER_VALUE.fullmatch(value)):
                raise PolicyError(
                    f"{name!r} can't be sent: it holds a line break, an outer space or a non-ASCII letter."
                )
        # The last word of "Bearer abc" is the secret.
        words = {value.split()[-1] for name, value in named if value and _SECRET_HEADER.search(name)}
        spellings = {text for word in words if not _PLACEHOLDER.fullmatch(word) for text in _spellings(word)}
        self._words = sorted((text.encode() for text in spellings), key=len, reverse=True)

    def redact(self, data: bytes) -> bytes:
        for word in self._words:
            data = data.replace(word, b"[secret]")
        return data


def _spellings(word: str) -> tuple[str, ...]:
    """Return a secret as it is and as JSON escapes it. Some servers escape `/` too."""
    escaped = json.dumps(word)[1:-1]
    return word, escaped, escaped.replace("/", "\\/")
