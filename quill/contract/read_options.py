"""What a person can say to settle how an ambiguous file is read.

Each option is declared here alone, with its help text and, if it takes free text, a name for its value. The
flag, the Python keyword, the batch field and the run's signature all come from this declaration.
"""

from typing import Annotated, Literal

from typing_extensions import TypedDict

HasHeader = Literal["yes", "no"]


class ReadOptions(TypedDict, total=False):
    dates: Annotated[Literal["dmy", "mdy"] | None, "whether 01/02/2024 is day or month first"]
    decimal: Annotated[Literal["point", "comma"] | None, "the decimal mark, where 1.234 is unclear"]
    header: Annotated[HasHeader | None, "whether an unclear first row names the columns"]
    encoding: Annotated[str | None, "of text files (default: detected)", "NAME"]
