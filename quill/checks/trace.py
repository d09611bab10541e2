"""What the witness saw of one step: all that crosses from the kernel to the judge."""

from quill.contract.base import Frozen

COMPUTED = "\ufffc"
"""A text's mask is the text with this in place of each character that the model did not type."""


class VariableUse(Frozen):
    """How a step depends on other steps."""

    reads: list[str] = []
    """Variables that it may use before it sets them."""
    binds: list[str] = []
    """Variables that it surely sets afresh."""
    changes: list[str] = []
    """Variables that it may set or alter."""


class Trace(Frozen):
    warnings: list[str] = []
    """The guards' warnings about this step, in words for the model."""
    tables: list[str] = []
    read_clock: bool = False
    read_data: bool = False
    """The step worked on a stored table, on something made from one, or on a tool's result."""
    variables: VariableUse = VariableUse.model_construct()
    shown: str = ""
    """The output, less whatever the model had typed itself."""
    shown_mistakes: list[str] = []
    """The warnings, of any step, about results that the output or a chart rests on."""
    settings: list[float] = []
    """Numbers with which the code steered a computation: thresholds, windows, factors."""
    selectors: list[str] = []
    """Strings with which it did so: labels in filters, names of methods."""
    worked_out: list[float] = []
    """Results of arithmetic on figures that the model retyped from earlier output."""
    assumed: list[tuple[float, ...]] = []
    """Typed numbers mixed into the answer (or else the output) and the charts. See `Origin.assumed`."""
    typed_chart: bool = False
    """It saved a chart of values that did not come from the data."""
    saved_table: bool = False
    masks: dict[str, str] = {}
    """For each finding and caveat of the step's answer, if it gave one."""
    answered: str = ""
    """The findings, less the figures that the model typed."""
    labels: list[str] = []
    """The phrases of the findings that are values of a text column."""
    answer_mistakes: list[str] = []
    """The warnings, of any step, about results that the findings rest on."""

    def mask(self, text: str) -> str:
        """A text that the witness did not see counts as typed."""
        return self.masks.get(text, text)
