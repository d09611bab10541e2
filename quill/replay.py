"""Run an answer's steps again, with no model. Tools answer from the record."""

from collections import defaultdict, deque
from collections.abc import Callable

from pydantic import JsonValue

from quill.contract.report import Draft, Step, ToolResult
from quill.tables import caveats
from quill.workspace import Workspace


def replay(workspace: Workspace, script: list[Step]) -> Draft:
    charts: dict[str, bool] = {}
    tables: set[str] = set()
    with workspace.question():
        for recorded in script:
            workspace.tell("code", recorded.code, recorded.number)
            step, ran = workspace.kernel.run(recorded.code, recorded.number, _recorded_tools(recorded))
            workspace.note(step)
            charts |= ran.charts
            tables.update(ran.trace.tables if ran.trace else ())
            if step.error and not recorded.error:
                return workspace.failure(f"Step {step.number} fails on this data:\n{step.error}")
    if not (script and ran.answer and ran.trace):
        return workspace.failure("The script gave no answer on this data.")
    code = "\n".join(step.code for step in script)
    return Draft(
        status="unanswerable" if ran.answer.unanswerable else "answered",
        findings=ran.answer.findings,
        chart_paths=[name for name, blank in charts.items() if not blank],
        table_paths=ran.tables,
        caveats=[*ran.trace.answer_caveats, *caveats(workspace.kernel.profile, tables, code)],
        steps=workspace.steps,
        script=workspace.steps,
    )


def _recorded_tools(step: Step) -> dict[str, Callable[..., JsonValue]]:
    by_tool: dict[str, deque[ToolResult]] = defaultdict(deque)
    for result in step.tool_results:
        by_tool[result.tool].append(result)
    return {tool: _player(results) for tool, results in by_tool.items()}


def _player(results: deque[ToolResult]) -> Callable[..., JsonValue]:
    def play(*args: JsonValue, **kwargs: JsonValue) -> JsonValue:
        """A result for other arguments would be about something else, such as last month's top region."""
        for result in results:
            if result.arguments == [list(args), kwargs]:
                results.remove(result)
                return result.result
        raise LookupError("the record has no result for these arguments; ask the question again instead")

    return play
