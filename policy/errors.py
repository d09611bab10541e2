"""How the gateway says no."""

from typing import Literal

from quill.contract.requests import Refusal

Cause = Literal["denied", "budget", "rate_limited", "unavailable", "stopped"]


class PolicyError(Exception):
    """The allow-list or an operator's rule can't be used, so nothing runs."""


class Refused(Exception):
    """Ends one request. The sandbox gets `refusal`."""

    def __init__(self, cause: Cause, message: str, *, fatal: bool = False) -> None:
        super().__init__(message)
        self.refusal = Refusal(cause=cause, message=message, fatal=fatal)


class Denied(Refused):
    """Refused before anything left. `rule` and `host` go to the audit log."""

    def __init__(
        self, rule: str, message: str, *, host: str = "", cause: Cause = "denied", fatal: bool = False
    ) -> None:
        super().__init__(cause, message if fatal else f"{message} Do not try again.", fatal=fatal)
        self.rule, self.host = rule, host


class Failed(Refused):
    """Allowed, but no usable reply came. `transient` says whether another try could help."""

    def __init__(self, message: str, *, transient: bool = False, cause: Cause = "unavailable") -> None:
        super().__init__(cause, message)
        self.transient = transient


class Stopped(Refused):
    def __init__(self) -> None:
        super().__init__("stopped", "The question was stopped.", fatal=True)
