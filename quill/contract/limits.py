"""The caps on one sandbox, one question and its output files."""

from pydantic import Field

from quill.contract.base import Frozen

MB = 1024 * 1024
OUTPUT_BYTES = 64 * MB
OUTPUT_FILES = 100
CHART_SIDE = 4096
"""Pixels, in either direction. The kernel keeps within this and the next four, and the launcher enforces them."""
CELL_CHARACTERS = 100_000
ROW_CHARACTERS = 1_000_000
WORKBOOK_CELLS = 3_000_000
WORKBOOK_SHEETS = 100


def scratch_for(input_bytes: int) -> int:
    return 1024 * MB + 2 * input_bytes


class Limits(Frozen):
    memory: int = Field(default=2048 * MB, gt=0)
    """Bytes for the whole sandbox, with no swap."""
    cpus: float = Field(default=2, gt=0)
    processes: int = Field(default=100, gt=0)
    """Processes and threads together."""
    timeout: float = Field(default=600, gt=0)
    """Seconds for a question, less the first load, a local model's time and waits for the person."""
    step_timeout: float = Field(default=120, gt=0)
    """Seconds for one step's code, less its waits on tools and sub-agents."""
    max_steps: int = Field(default=8, gt=0)
    """The manager's steps for one question."""

    @property
    def out_of_time(self) -> str:
        return f"No answer within the time limit of {self.timeout:g} s. Raise it with --timeout."
