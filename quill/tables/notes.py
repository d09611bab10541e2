"""Which notes bear on an answer."""

from quill.contract.tables import DataProfile


def caveats(profile: DataProfile, tables_used: set[str], code: str) -> list[str]:
    return [f"{t.file}: {note}" for t in profile.tables if t.name in tables_used for note in t.notes]
