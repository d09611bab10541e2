"""DataFrames for the model's code."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd


def profile_dataframe(df: "pd.DataFrame") -> str:
    return "\n".join([f"{len(df)} rows", *(f'- "{name}" {kind}' for name, kind in df.dtypes.items())])
