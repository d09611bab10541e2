"""The run's secrets: checked once, and blanked wherever a server or a log could repeat them. No I/O."""

import re

from policy.errors import PolicyError
from policy.options import GatewayOptions

_SECRET_HEADER = re.compile(r"auth|key|token|secret|cookie|pass", re.IGNORECASE)
# Servers that need no key are given words like "ollama" or "anything", which an answer may hold too.
_PLACEHOLDER = re.compile(r".{1,6}|[a-z]{7,11}")


class Secrets:
    def __init__(self, options: GatewayOptions) -> None:
        named = [("HF_TOKEN", options.hf_token or ""), ("QUILL_API_KEY", options.api_key or "")]
        for endpoint in filter(None, [*options.mcp.values(), options.collector]):
            named += endpoint.headers.items()
        for name, value in named:
            if not re.fullmatch(r"[\w.-]+", name, re.ASCII) or not re.fullmatch(
                r"([!-~]+( +[!-~]+)*)?", value
            ):
                raise PolicyError(
                    f"{name!r} can't be sent: it holds a line break, an outer space or a non-ASCII letter."
                )
        # The last word of "Bearer abc" is the secret.
        words = {value.split()[-1] for name, value in named if value and _SECRET_HEADER.search(name)}
        self._words = sorted(
            (word.encode() for word in words if not _PLACEHOLDER.fullmatch(word)), key=len, reverse=True
        )

    def blank(self, data: bytes) -> bytes:
        for word in self._words:
            data = data.replace(word, b"[secret]")
        return data
