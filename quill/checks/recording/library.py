"""What the functions of Python, NumPy and pandas do with their arguments, by name.

An argument that holds no data only steers a function, as `0.9` does `quantile`, unless it is listed here.
"""

import re


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


KEEP_COLUMNS = _names("DataFrame concat merge join assign dict QuillReport Metric Section final_answer")
CARRY = KEEP_COLUMNS | _names(
    "Series array asarray full full_like repeat tile column_stack concatenate hstack vstack where mask"
    " select fillna nan_to_num combine_first map replace get getattr setdefault next apply transform agg aggregate"
    " pipe append extend insert update zip list tuple sum max min format print"
)
"""Their arguments may come out in the result."""
CARRYING_KEYWORDS = _names("fill_value default weights")
ARITHMETIC = _names("add sub mul div truediv radd rsub rmul rdiv dot multiply divide subtract")
COUNT = _names("head tail nlargest nsmallest range arange enumerate rolling shift diff pct_change zeros ones")
"""Their arguments are positions or numbers of rows."""
SETTINGS_ONLY = _names("ppf isf interval Timedelta timedelta DateOffset Timestamp to_datetime date datetime")
TAKE_SAMPLES = re.compile(
    r"corr\w*|cov|\w*test\w*|pearsonr|spearmanr|linregress|polyfit|f_oneway|interp|fit|OLS"
)
"""A typed list that is passed to one of these stands for data."""
RESAMPLE = _names("choice choices permutation shuffle sample integers")
CLOCK = _names("now today utcnow")
PARSE_DATES = _names("Timestamp to_datetime datetime64")
ONE_A_KEY = _names("drop_duplicates unique first last max min mean median sum agg aggregate")
"""After these, the values that a merge repeated no longer repeat."""
PLOT = re.compile(r"barh?|line|area|pie|scatter|hist|imshow|heatmap|(?!sub)\w*plot")
FIRST_IS_PLOTTED = _names("pie hist boxplot violinplot imshow heatmap")
