"""Whether the tables that were saved for a question hold data."""

from quill.checks.judge.origins import Basis, Origins
from quill.checks.judge.record import Record
from quill.checks.judge.refusal import Refusal
from quill.checks.trace import Origin, of_kind


def judge_tables(record: Record, origins: Origins) -> tuple[list[Basis], list[Refusal]]:
    """Return what the tables rest on, and the reasons to refuse them. A table of words alone may be typed."""
    latest = {
        name: Origin(entry.step.number, facts=facts)
        for entry in record.current
        for name, facts in entry.trace.saved.items()
    }
    bases, refusals = [], []
    for name, origin in latest.items():
        if basis := origins.of_facts(origin):
            bases.append(basis)
        elif of_kind(origin.facts, "value"):
            why = f"The table {name!r} holds numbers that you typed. Save a computed one under the same name."
            refusals.append(Refusal("typed_figure", why))
    return bases, refusals
