"""Check the columns that `--reveal` names, and say what the model saw of the data."""

from launcher.boundary.text import one_line
from launcher.errors import UsageError
from quill.contract.messages import Privacy
from quill.contract.report import Draft
from quill.contract.tables import DataProfile


def require_revealed_columns(privacy: Privacy, profile: DataProfile) -> None:
    """Refuse a name that is no column's, since it is probably mistyped."""
    columns = [(table.name, column.name) for table in profile.tables for column in table.columns]
    for name in privacy.reveal:
        one = Privacy(reveal=[name])
        if not (one.reveals() or any(one.reveals(*column) for column in columns)):
            known = list(dict.fromkeys(one_line(column) for _, column in columns))
            raise UsageError(
                f"--reveal names {name!r}, which is no column. Use `all` or one of:"
                f" {', '.join(known[:30])}{', …' * (len(known) > 30)}"
            )


def model_saw(privacy: Privacy, draft: Draft, is_follow_up: bool) -> str:
    """Complete "The model saw…" for one question."""
    revealed = ", ".join(map(one_line, privacy.reveal))
    also = f", and examples or the exact range of {revealed}" if revealed else ""
    if privacy.reveals():
        described = "table and column names, example values and exact ranges (--reveal all)"
    elif privacy.blind:
        described = f"table and column names, types, value shapes and rough sizes{also}"
    else:
        described = f"table and column names, category values, value shapes and rounded ranges{also}"
    if privacy.blind:
        return f"{'no printed output' if revealed else 'no value'} (blind), only {described}."
    # The model is not called again after the step that answers.
    shown = draft.steps if draft.status == "failed" else draft.steps[:-1]
    texts = ["what its code printed"] * any(step.output or step.error for step in shown)
    texts += ["the earlier answers"] * is_follow_up
    if not texts:
        return f"{described}; no printed output."
    masked = "" if privacy.reveals() else ", with placeholders for contact details"
    return f"{described}; also {' and '.join(texts)}{masked}."


def with_notes(question: str, notes: str) -> str:
    """The person's turn in a blind conversation, which the sandbox has no part in writing."""
    briefing = notes and f"The user's notes, which every answer must follow:\n{notes}\n\n"
    return f"{briefing}Question: {question}"
