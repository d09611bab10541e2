"""The closed lists of reasons for which an answer is sent back, or a step gets a warning."""

from typing import Literal

RefusalCode = Literal[
    "empty_answer",
    "no_data",  # Nothing in the answer comes from the data or a source.
    "typed_figure",
    "typed_operand",  # The code calculates with a large number that the model typed.
    "random_figure",
    "unfilled_text",  # A `{name}` in a string that is no f-string.
    "python_object",
    "unknown_name",
    "unmatched_filter",
    "unknown_source",
    "missing_citation",
    "unknown_chart",
    "blank_chart",
    "typed_chart",
]

GuardCode = Literal[
    "unmatched_filter",  # It looked for a text that no row has.
    "empty_filter",
    "too_few_rows",
    "multiplied_rows",
    "lost_rows",
    "overcounted_sum",
    "lost_change",
    "text_dtype",
]
