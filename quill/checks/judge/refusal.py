"""Why an answer is sent back."""

from typing import NamedTuple

from quill.checks.codes import RefusalCode


class Refusal(NamedTuple):
    code: RefusalCode
    text: str
    """What the model must change. It may quote the answer and the data."""
