"""What common calls do with their arguments. In any other call on data, a typed argument only steers it."""

import ast
import re

from quill.checks.watch.syntax import called, strings


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


RECODING = _names("map replace where mask select fillna case_when")
"""The data picks among the arguments."""
CARRYING = RECODING | _names(
    """
    append extend insert update setdefault add assign get join format_map substitute concat concatenate
    array asarray full full_like from_dict from_records dict list tuple set zip sum max min sorted next
    float int abs merge reindex combine_first vstack hstack column_stack
    """
)
"""The arguments may come out in the result."""
ARITHMETIC = _names("mul multiply div divide truediv sub subtract")
"""A typed argument is an operand."""
COUNTING = _names("len count size shape nunique ngroups isna isnull notna notnull duplicated any all")
"""Nothing that went in comes out."""
RANDOM = {
    **dict.fromkeys(_names("rand randn random random_sample standard_normal"), 0),
    **dict.fromkeys(_names("choice choices poisson exponential"), 1),
    **dict.fromkeys(_names("uniform normal gauss lognormal randint integers binomial beta gamma"), 2),
}
"""How many arguments say what is drawn. The rest only say how much, so they don't make it data."""
REDUCING = _names("drop_duplicates unique first last mean median min max sum agg aggregate pivot_table")
"""Rows that a merge repeated are no longer repeated in the result."""
_DRAWING = _names(
    """
    plot bar barh pie hist hist2d scatter boxplot violinplot imshow matshow pcolormesh hexbin stackplot
    fill_between errorbar stem step stairs
    """
)
_COSMETIC_CALLS = _names("subplots subplot figure set_option to_string to_markdown text annotate ljust rjust")
_COSMETIC_KEYWORDS = _names(
    "figsize fontsize rotation dpi axis color linewidth lw marker decimals ndigits title"
)


def is_cosmetic(name: str, argument: int | str) -> bool:
    """Whether an argument, by position or keyword, affects only how the result looks."""
    return name in _COSMETIC_CALLS or argument in _COSMETIC_KEYWORDS or (name, argument) == ("round", 1)


def draws(call: ast.Call) -> bool:
    return called(call) in _DRAWING or ".plot." in ast.unparse(call.func)


def reads_file(call: ast.Call) -> bool:
    return called(call).startswith("read_") and not re.search("StringIO|BytesIO", ast.unparse(call))


def summed(call: ast.Call) -> set[str]:
    """The columns that a call adds up as they are: `df.x.sum()`, `agg({"x": "sum"})` and the like."""
    pairs = re.findall(r"'([^']+)'[:,] \[?'sum'", " ".join(map(ast.unparse, [*call.args, *call.keywords])))
    if called(call) == "sum" or (not pairs and "sum" in strings(call)):
        match call.func:
            case ast.Attribute(value=ast.Attribute(attr=column)):
                return {column}
            case ast.Attribute(value=ast.Subscript(slice=ast.Constant() | ast.List() as columns)):
                return set(strings(columns))
    return set(pairs)
