"""Watches the model's code run in the kernel, to tell what the data produced from what the model typed."""

import ast
from typing import Any

from quill.checks.trace import Trace
from quill.contract.report import QuillReport


class Witness:
    def __init__(self, namespace: dict[str, Any]) -> None:
        self._tables: set[str] = set()

    def prepare(self, tree: ast.Module, step: int) -> ast.Module:
        self._tables = set()
        return tree

    def saw_data(self, frame: Any, tables: set[str], query: str | None) -> None:
        self._tables |= tables

    def saw_tool(self, name: str, result: object) -> None:
        pass

    def saw_answer(self, raw: object) -> None:
        pass

    def finish(self, output: str, answer: QuillReport | None, failed: bool) -> Trace:
        return Trace(tables=sorted(self._tables))
