"""Failures that a person can act on. Each text says what happened and what to do next."""

import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from quill.contract.report import Report


_DATABASE_ADDRESS = r"(?i)\b((?:postgres|mysql|mariadb)[\w+]*):/+(?:[^:@/\s]*:[^\n]*@\S*|\S*password=\S*)"


class QuillError(Exception):
    """No checked answer within the limits."""

    exit_status = 1
    report: "Report | None" = None
    """The failed run's report, if it got as far as having a folder."""

    def __init__(self, message: str = "") -> None:
        """Hide the password of any database address that the message quotes as a bad argument or path."""
        super().__init__(re.sub(_DATABASE_ADDRESS, r"\1://…", message))


class UsageError(QuillError):
    """Bad usage or input."""

    exit_status = 2


class UnavailableError(QuillError):
    """The sandbox or the model can't be used."""

    exit_status = 3


def require_utf8(text: str, what: str) -> None:
    """Refuse text that came in another encoding, since it can't be put into a message or a report."""
    try:
        text.encode()
    except UnicodeError:
        raise UsageError(f"{what} is not valid UTF-8: {text!a}. Change it so that it is.") from None
