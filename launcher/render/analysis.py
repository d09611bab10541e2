"""`analysis.py` and `analysis.ipynb`: the code that an answer rests on."""

import json
import shlex

from launcher.boundary.markup import escape_markdown
from launcher.boundary.text import clean, escape_hidden, one_line
from launcher.render import wording
from quill.contract.report import Report, Step

_WHERE_IT_RUNS = (
    "A language model wrote this code. It needs the sandbox, which gives it load_dataset, sql,",
    "save_chart and the rest. To run it there, with no model (add --data FILE for new data):",
)


def exists(report: Report) -> bool:
    return report.status != "failed"


def script(report: Report) -> str:
    # Python reads an encoding from a comment on the first two lines, so those hold no outside text.
    header = ["The code behind a Quill report.", "", *_about(report), "", *_WHERE_IT_RUNS]
    comments = [f"# {one_line(line)}".rstrip() for line in header]
    comments.append(f"#   {_command(report)}")
    steps = [f"# %% Step {step.number}\n{_code(step)}" for step in report.script]
    return "\n\n".join(["\n".join(comments), *steps]) + "\n"


def notebook(report: Report) -> str:
    introduction = [
        "# The code behind a Quill report",
        *map(escape_markdown, _about(report)),
        escape_markdown(" ".join(_WHERE_IT_RUNS)),
        f"    {_command(report)}",
    ]
    opening: dict[str, object] = {"cell_type": "markdown", "source": "\n\n".join(introduction)}
    cells = [opening, *map(_cell, report.script)]
    document = {
        "cells": [{"id": f"cell-{index}", "metadata": {}, **cell} for index, cell in enumerate(cells)],
        "metadata": {
            "kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"},
            "language_info": {"name": "python"},
        },
        "nbformat": 4,
        "nbformat_minor": 5,
    }
    return json.dumps(document, indent=1, ensure_ascii=False) + "\n"


def _about(report: Report) -> list[str]:
    return [
        *([wording.SAMPLE] if report.sample else []),
        *(f"Earlier question: {question}" for question in report.earlier_questions),
        f"Question: {report.question}",
        *(f"Input: {file.name}, {file.bytes:,} bytes, SHA-256 {file.sha256}" for file in report.inputs),
    ]


def _command(report: Report) -> str:
    folder = report.run_dir if report.run_dir and report.run_dir.isprintable() else "RUN_DIR"
    return f"quill-sandbox replay {shlex.quote(folder)}"


def _code(step: Step) -> str:
    return escape_hidden(step.code).strip("\n")


def _cell(step: Step) -> dict[str, object]:
    printed = {"output_type": "stream", "name": "stdout", "text": clean(step.output)}
    return {
        "cell_type": "code",
        "execution_count": max(step.number, 0),
        "source": _code(step),
        "outputs": [printed] if step.output else [],
    }
