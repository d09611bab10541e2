"""Where the page listens, and the rule that any address but loopback has a login."""

import ipaddress
import socket
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field

from launcher.config.password import PASSWORD, SHORTEST_PASSWORD, password_in
from launcher.errors import UsageError


@dataclass(frozen=True)
class Address:
    listener: socket.socket
    url: str
    password: str | None = field(repr=False)
    on_space: bool
    """Hugging Face shows a Space in a frame, which no other site may do."""
    personal: bool
    """Whoever may open the page is the operator."""


def is_loopback(host: str) -> bool:
    """Say whether a host is loopback.

    No name is looked up: one that resolves to loopback now may belong to anyone.
    """
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


@contextmanager
def listening(host: str, port: int, variables: Mapping[str, str], personal: bool) -> Iterator[Address]:
    password = password_in(variables)
    if not (password or is_loopback(host)):
        raise UsageError(
            f"Others can reach {host or 'every address'}, so the page needs a login. Set {PASSWORD} to a"
            f" password of at least {SHORTEST_PASSWORD} characters (on a Space, as a secret)."
        )
    family, name = (socket.AF_INET6, f"[{host}]") if ":" in host else (socket.AF_INET, host)
    try:
        listener = socket.create_server((host, port), family=family)
    except (OSError, OverflowError) as error:
        reason = str(getattr(error, "strerror", None) or "there is no such port").partition(" (")[0]
        raise UsageError(
            f"Can't listen on {name}:{port}: {reason}. Choose another --port or --host."
        ) from None
    with listener:
        url = f"http://{name}:{listener.getsockname()[1]}"
        yield Address(listener, url, password, "SPACE_ID" in variables, personal)
