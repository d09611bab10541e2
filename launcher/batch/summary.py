"""What a batch came to, with a link to each report."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Literal
from urllib.parse import quote

from launcher import atomic
from launcher.boundary.markup import escape_markdown
from launcher.boundary.text import escape_hidden, one_line, shorten
from launcher.runner.outcome import Outcome
from quill.contract.base import Frozen

_CELL = 300


class Result(Outcome):
    question: str

    @property
    def gist(self) -> str:
        mark = "(sample data) " if self.sample else ""
        return mark + shorten(one_line(self.error or " ".join(self.findings)), _CELL)


class Summary(Frozen):
    format: Literal[1] = 1
    error: str | None
    """Why the batch ended early."""
    tokens: int
    """Over every run of the batch, with the tries that crashed."""
    results: Sequence[Result]

    @property
    def totals(self) -> str:
        counts = Counter(result.status for result in self.results)
        return f"{', '.join(f'{n} {status}' for status, n in counts.items())}; {self.tokens:,} tokens"

    def as_json(self) -> str:
        return escape_hidden(self.model_dump_json(indent=2))

    def as_text(self) -> str:
        lines = []
        for result in self.results:
            if result.status != "skipped":
                lines += [f"{one_line(result.id)}. {shorten(one_line(result.question), _CELL)}"]
                lines += [f"   {result.status}: {result.gist}"]
                lines += [f"   {one_line(result.run_dir)}/report.html"] if result.run_dir else []
        return "\n".join([*lines, "", self.totals]).strip()

    def save(self, folder: Path) -> Path:
        """Write the summary's files. Links are relative, so the output folder can be moved whole."""
        lines = ["# Batch", "", self.totals, "", *([escape_markdown(self.error), ""] if self.error else [])]
        lines += ["| Id | Question | Status | Answer |", "| --- | --- | --- | --- |"]
        for result in self.results:
            status: str = result.status
            if (run := Path(result.run_dir)).is_relative_to(folder.parent):
                status = f"[{status}](../{quote(run.relative_to(folder.parent).as_posix())}/report.html)"
            cells = (
                escape_markdown(result.id),
                escape_markdown(shorten(result.question, _CELL)),
                status,
                escape_markdown(result.gist),
            )
            lines.append(f"| {' | '.join(cells)} |")
        atomic.write(folder / "summary.json", self.as_json().encode())
        atomic.write(folder / "summary.md", "\n".join([*lines, ""]).encode())
        return folder / "summary.md"
