"""The tables as the model's first prompt shows them."""

from quill.contract.tables import DataProfile


def describe(profile: DataProfile, question: str = "", budget: int = 6000) -> str:
    lines = []
    for table in profile.tables:
        lines.append(f"Table {table.name} ({table.rows} rows)")
        lines += [f'- "{column.name}" {column.type}' for column in table.columns]
    return "\n".join(lines)[:budget]
