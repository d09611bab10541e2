"""An error as the model is told it: the failing line of its own code, and a way forward."""

import re
import traceback
from collections.abc import Mapping

from quill.contract.tables import DataProfile
from quill.kernel.feedback.output import sendable

_MESSAGE_CHARACTERS = 700
_HINTS = {
    r"Invalid frequency|is no longer supported for offsets": "pandas 3 spells these 'ME', 'QE', 'YE', 'h' and 'min'.",
    r"fillna\(\) got an unexpected keyword argument 'method'": "Use .ffill() or .bfill().",
    r"no attribute 'applymap'": "Use .map().",
    r"'DataFrame' object has no attribute 'append'": "Use pd.concat().",
    r"Can only use \.dt accessor": "Convert the column first with pd.to_datetime().",
    r"does not support operation|Cannot perform reduction|could not convert string": (
        "Select the numeric column first, as in df.groupby('a')['b'].mean()."
    ),
    r"unsupported format string passed to (Series|DataFrame|numpy)": (
        "That value is a whole column or table. Pick one value, as with .iloc[0] or .sum()."
    ),
    r"^MemoryError|Unable to allocate": "Aggregate with sql() instead of holding all rows.",
    r"^SystemExit": "Don't exit: end with final_answer().",
}


def file_name(step: int) -> str:
    return f"<step {step}>"


def explain(error: BaseException, namespace: Mapping[str, object], profile: DataProfile) -> str:
    message = traceback.format_exception_only(error)
    own = [
        frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename.startswith("<step ")
    ]
    if isinstance(error, SyntaxError) and not own:
        places, text = [f"Line {error.lineno}: {(error.text or '').strip()}"], message[-1]
    else:
        places, text = [f"Line {frame.lineno}: {frame.line}" for frame in own], "".join(message)
    text = re.sub(r"^(\w+\.)+(?=\w+:)", "", text.strip())
    if len(text) > _MESSAGE_CHARACTERS:
        text = f"{text[:_MESSAGE_CHARACTERS]} […]"
    places = [place[:200] for place in list(dict.fromkeys(places))[-3:]]
    hints = [hint for pattern, hint in _HINTS.items() if re.search(pattern, text)]
    line = places[-1] if places else ""
    if hints and ".corr()" in line:
        hints = ["Name the two columns, as in df['a'].corr(df['b'])."]
    hints += _about_names(error, line, namespace, profile)
    return sendable("\n".join([*places, text, *hints]))


def _about_names(
    error: BaseException, line: str, namespace: Mapping[str, object], profile: DataProfile
) -> list[str]:
    if isinstance(error, NameError) and any(table.name == error.name for table in profile.tables):
        return [f'Load it first: {error.name} = load_dataset("{error.name}")']
    if isinstance(error, NameError) and error.name == "df":
        calls = [f'df = load_dataset("{table.name}")' for table in profile.listed[:3]]
        return [f"Load it first: {' or '.join(calls)}"]
    if not isinstance(error, KeyError):
        return []
    frames = {name: namespace.get(name) for name in re.findall(r"\w+", line)}
    hints = [
        f"The columns of {name} are {list(getattr(frame, 'columns', []))[:30]}."
        for name, frame in frames.items()
        if type(frame).__name__ == "DataFrame"
    ]
    missing = str(error.args[0] if error.args else "").removeprefix("Column not found: ")
    homes = [
        table.name for table in profile.listed if any(column.name == missing for column in table.columns)
    ]
    elsewhere = [f"The table {home} has a column {missing!r}." for home in homes[:2]]
    return [*hints[:2], *elsewhere, *_respellings(line, profile)]


def _respellings(line: str, profile: DataProfile) -> list[str]:
    """For each quoted name that is a column's but for its case, spaces or underscores."""
    names = [column.name for table in profile.tables for column in table.columns]
    exact = {_loosely(name): name for name in names}
    quoted = dict.fromkeys(re.findall(r"""["']([^"']+)["']""", line))
    return [
        f"Write {exact[_loosely(name)]!r} in place of {name!r}."
        for name in quoted
        if name not in names and _loosely(name) in exact
    ]


def _loosely(name: str) -> str:
    return re.sub(r"[\s_]", "", name).casefold()
