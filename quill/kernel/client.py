"""The agent's handle on the kernel: runs a step against its clock, and starts afresh after a loss."""

import shutil
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import JsonValue
from pydantic_core import to_jsonable_python

from quill.contract.messages import Progress, Ready, Start
from quill.contract.report import Step, ToolResult
from quill.contract.tables import DataProfile, ReadError
from quill.kernel.messages import LookedUp, Lookup, Ran, Rank, Ranked, Run, Running, ToolCall, ToolReply, Warm
from quill.kernel.process import KernelLost, KernelProcess

Tools = Mapping[str, Callable[..., Any]]

_WARM_UP_SECONDS = 90
_LOST = (
    "The step was killed. {why} All variables and saved files are lost, but the tables are still there: load"
    " what you need again and take a lighter way, such as aggregating with sql()."
)


class Kernel:
    def __init__(
        self,
        start: Start,
        on_status: Callable[[str], None],
        check: Callable[[], None],
        loaded: DataProfile | None = None,
    ) -> None:
        """`check` is called throughout every wait, and raises to abandon it.

        `loaded` is the profile of tables that an earlier kernel has stored.
        """
        self._start = start
        self._on_status = on_status
        self._check = check
        self._new_question = True
        self._deadline = float("inf")
        self._process = KernelProcess(start, loaded=loaded is not None)
        if loaded:
            self.profile = loaded

    @cached_property
    def profile(self) -> DataProfile:
        """Waits for the first load."""
        try:
            while not isinstance(message := self._process.receive(self._check), Ready):
                if isinstance(message, Progress):
                    self._on_status(message.text)
        except KernelLost as why:
            failure = f"was stopped. {why}"
            return DataProfile(
                errors=[
                    ReadError(file=file.name, message=f"Loading {file.name} {failure}")
                    for file in self._start.data
                ]
            )
        return message.profile

    def begin(self) -> None:
        self._new_question = True
        _empty(Path(self._start.outputs))

    def warm_up(self) -> None:
        """If the kernel has gone, the next step finds that out."""
        with suppress(KernelLost):
            self._process.send(Warm())

    def run(
        self, code: str, number: int, tools: Tools, variables: Mapping[str, JsonValue] | None = None
    ) -> tuple[Step, Ran]:
        """Run one step. Whatever the code does, the next one finds a working kernel."""
        _ = self.profile
        request = Run(
            code=code,
            step=number,
            new_question=self._new_question,
            tools=list(tools),
            variables=dict(variables or {}),
        )
        self._new_question = False
        began = time.monotonic()
        results: list[ToolResult] = []
        try:
            ran = self._await_result(request, tools, results)
        except KernelLost as why:
            self._restart()
            ran = Ran(error=_LOST.format(why=why))
        except BaseException:
            self._restart()
            raise
        seconds = round(time.monotonic() - began, 3)
        step = Step(
            number=number,
            code=code,
            output=ran.output,
            error=ran.error,
            seconds=seconds,
            tool_results=results,
            ran=ran.trace is not None,
        )
        return step, ran

    def find_values(
        self, texts: Sequence[str], columns: dict[str, list[str]]
    ) -> dict[str, dict[str, list[str]]]:
        """Return those of `texts` that each column holds."""
        reply = self._ask(Lookup(texts=list(texts), columns=columns)) if texts and columns else None
        return reply.values if isinstance(reply, LookedUp) else {}

    def rank_tables(self, question: str) -> dict[str, float]:
        reply = self._ask(Rank(question=question))
        return reply.scores if isinstance(reply, Ranked) else {}

    def _ask(self, message: Lookup | Rank) -> object:
        """Return the reply. If the kernel has gone, the next step finds that out."""
        try:
            self._process.send(message)
            return self._process.receive(self._check)
        except KernelLost:
            self._process.kill()
            return None
        except BaseException:
            self._restart()
            raise

    def close(self) -> None:
        self._process.kill()

    def _await_result(self, request: Run, tools: Tools, results: list[ToolResult]) -> Ran:
        allowed = self._start.limits.step_timeout
        self._deadline = time.monotonic() + _WARM_UP_SECONDS + allowed
        self._process.send(request)
        while not isinstance(message := self._process.receive(self._check_clock), Ran):
            now = time.monotonic()
            if isinstance(message, Running):
                self._deadline = min(self._deadline, now + allowed)
            elif isinstance(message, ToolCall):
                reply = _call(tools, message, results)
                self._deadline += time.monotonic() - now
                self._process.send(reply)
        return message

    def _check_clock(self) -> None:
        self._check()
        if time.monotonic() > self._deadline:
            allowed = self._start.limits.step_timeout
            raise KernelLost(f"It ran past the limit of {allowed:g} s (--step-timeout raises it).")

    def _restart(self) -> None:
        self._process.kill()
        shutil.rmtree(Path(self._start.scratch, "kernel"), ignore_errors=True)
        _empty(Path(self._start.outputs))
        self._process = KernelProcess(self._start, loaded=True)


def _empty(folder: Path) -> None:
    for entry in folder.iterdir():
        if entry.is_symlink() or not entry.is_dir():
            entry.unlink()
        else:
            shutil.rmtree(entry, ignore_errors=True)


def _call(tools: Tools, call: ToolCall, results: list[ToolResult]) -> ToolReply:
    try:
        result = to_jsonable_python(tools[call.tool](*call.args, **call.kwargs), fallback=str)
    except Exception as error:
        return ToolReply(error=f"{call.tool} failed: {error}")
    results.append(ToolResult(tool=call.tool, arguments=[call.args, call.kwargs], result=result))
    return ToolReply(result=result)
