"""Keep sheets' names from a blind model, since a sheet is often named for a person or a customer.

The model gets a stand-in for the table's name, which is turned back before its code runs.
"""

import re

from quill.contract.tables import DataProfile, TableProfile
from quill.tables.name_meaning import is_plain, words

_STAND_IN = re.compile(r"\b(\w+)_withheld_(\d{1,5})\b")


def hide_sheet_names(text: str, profile: DataProfile, question: str) -> str:
    """`pay_Ann_Lee` becomes `pay_withheld_2`, or `pay_Ann_withheld_2` if the question mentions Ann."""
    asked, stand_ins = set(words(question)), {}
    from_sheets = {table.family or table.name for table in profile.tables if table.sheet}
    for number, table in enumerate(profile.listed, 1):
        if table.name in from_sheets and (kept := _harmless_parts(table, asked)) != table.name.split("_"):
            stand_ins[table.name] = f"{'_'.join(kept) or 't'}_withheld_{number}"
    return re.sub(r"\w+", lambda word: stand_ins.get(word[0], word[0]), text) if stand_ins else text


def restore_sheet_names(code: str, profile: DataProfile) -> str:
    """A stand-in is known by its form, so those of a resumed conversation still work."""
    names = {str(number): table.name for number, table in enumerate(profile.listed, 1)}

    def real(found: re.Match[str]) -> str:
        name = names.get(found[2], "")
        return name if name and set(found[1].split("_")) <= {"t", *name.split("_")} else found[0]

    return _STAND_IN.sub(real, code)


def _harmless_parts(table: TableProfile, asked: set[str]) -> list[str]:
    known = {*asked, *words(table.file), "sheet", "all"}
    return [
        part
        for part in table.name.split("_")
        if len(part) < 3 or is_plain(part, known) or set(words(part)) <= known
    ]
