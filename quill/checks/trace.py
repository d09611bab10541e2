"""What the witness saw of one step: all that crosses from the kernel to the checks."""

from quill.contract.base import Frozen

COMPUTED = "\ufffc"
"""Stands for each character of a text that the data produced."""


class Names(Frozen):
    """How a step depends on other steps."""

    reads: list[str] = []
    """Variables that it may use before it sets them."""
    binds: list[str] = []
    """Variables that it surely sets afresh."""
    changes: list[str] = []
    """Variables that it may set or alter."""


class Trace(Frozen):
    warnings: list[str] = []
    """Quiet mistakes, in words for the model."""
    tables: list[str] = []
    read_clock: bool = False
    read_data: bool = False
    """The step worked on a stored table, on something made from one, or on a tool's result."""
    names: Names = Names.model_construct()
    shown: str = ""
    """The output, less whatever the model had typed itself."""
    shown_caveats: list[str] = []
    """The quiet mistakes, of any step, that the output or a chart rests on."""
    settings: list[float] = []
    """Numbers with which the code steered a computation: thresholds, windows, factors."""
    selectors: list[str] = []
    """Strings with which it did so: labels in filters, names of methods."""
    worked_out: list[float] = []
    """Results of arithmetic on figures that the model retyped from earlier output."""
    assumed: list[str] = []
    """Large amounts that the model typed into the arithmetic behind the answer, or else the output."""
    typed_chart: bool = False
    """It saved a chart of values that did not come from the data."""
    saved_table: bool = False
    typed: dict[str, str] = {}
    """Each finding and caveat, with `COMPUTED` in place of every character that the model did not type."""
    answered: str = ""
    """The findings, less the figures that the model typed."""
    labels: list[str] = []
    """The phrases of the findings that are values of a text column."""
    answer_caveats: list[str] = []
    """The quiet mistakes, of any step, that the findings rest on."""
