"""The errors that end a request or a run."""

from quill.contract.requests import Cause, Refusal


class PolicyError(Exception):
    """The allow-list or an operator's rule can't be used, so nothing runs."""


class Refused(Exception):
    """A request has ended without a reply. The sandbox gets `refusal` instead."""

    def __init__(self, cause: Cause, message: str, *, fatal: bool = False) -> None:
        super().__init__(message)
        self.refusal = Refusal(cause=cause, message=message, fatal=fatal)


class Denied(Refused):
    """A request was refused before anything was sent. `rule` and `host` go to the audit log."""

    def __init__(
        self, rule: str, message: str, *, host: str = "", cause: Cause = "denied", fatal: bool = False
    ) -> None:
        super().__init__(cause, message if fatal else f"{message} Do not try again.", fatal=fatal)
        self.rule, self.host = rule, host


class Failed(Refused):
    """A request was allowed, but no usable reply came. `transient` says whether another try could help."""

    def __init__(self, message: str, *, transient: bool = False, cause: Cause = "unavailable") -> None:
        super().__init__(cause, message)
        self.transient = transient


class Stopped(Refused):
    def __init__(self) -> None:
        super().__init__("stopped", "The question was stopped.", fatal=True)
