"""Run an answer's steps again, with no model. Tools answer from the record."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence

from pydantic import JsonValue

from quill.checks.judge.record import Record
from quill.checks.judge.review import mistakes, typed_findings
from quill.checks.trace import COMPUTED
from quill.contract.messages import Replay
from quill.contract.report import Draft, Step, ToolResult
from quill.tables import caveats
from quill.workspace import Workspace


def replay(workspace: Workspace, order: Replay) -> Draft:
    record, answer = Record(), None
    record.begin("")
    charts: dict[str, bool] = {}
    with workspace.question():
        for recorded in order.script:
            workspace.log.progress("code", recorded.code, recorded.number)
            step, ran = workspace.kernel.run(recorded.code, recorded.number, recorded_tools(recorded))
            workspace.log.add_step(step)
            record.add(step, ran.trace)
            if step.error and not recorded.error:
                return workspace.log.failure(f"Step {step.number} fails on this data:\n{step.error}")
            answer, charts = ran.answer, charts | ran.charts
            if recorded.number < order.first_own_step:
                workspace.kernel.begin()
                charts = {}
    if not (answer and ran.trace):
        return workspace.log.failure("The script gave no answer on this data.")
    findings = [finding for finding in answer.findings if finding.strip()]
    masks = list(map(ran.trace.mask, findings))
    typed = typed_findings(findings, record, workspace.kernel.profile)
    drawn = [name for name, blank in charts.items() if not blank]
    tables = {table for entry in record.entries for table in entry.trace.tables}
    about_data = caveats(workspace.kernel.profile, tables, "\n".join(step.code for step in order.script))
    *earlier, last = workspace.log.steps
    own = [step for step in earlier if step.number >= order.first_own_step]
    return Draft(
        status="unanswerable" if answer.unanswerable else "answered",
        findings=findings,
        chart_paths=[name for name in answer.chart_paths if name in drawn] or drawn,
        table_paths=ran.tables,
        caveats=list(dict.fromkeys([*mistakes(record.entries[-1], record.entries), *about_data])),
        steps=[*own, _with_values(last, findings, masks, typed)],
        script=workspace.log.steps,
        typed_findings=typed,
    )


def _with_values(step: Step, findings: Sequence[str], masks: Sequence[str], typed: Sequence[bool]) -> Step:
    """A finding with typed words may be withheld, so what was computed for it is added to the output."""
    lines = [step.output]
    for number, (finding, mask, fixed) in enumerate(zip(findings, masks, typed, strict=True), start=1):
        if fixed and (values := [finding[slice(*run.span())] for run in re.finditer(f"{COMPUTED}+", mask)]):
            lines.append(f"Computed for finding {number}: {'; '.join(values)}")
    return step.model_copy(update={"output": "\n".join(filter(None, lines))})


def recorded_tools(step: Step) -> dict[str, Callable[..., JsonValue]]:
    by_tool: dict[str, list[ToolResult]] = defaultdict(list)
    for result in step.tool_results:
        by_tool[result.tool].append(result)
    return {tool: _player(results) for tool, results in by_tool.items()}


def _player(results: list[ToolResult]) -> Callable[..., JsonValue]:
    def play(*args: JsonValue, **kwargs: JsonValue) -> JsonValue:
        """A result for other arguments would be about something else, such as last month's top region."""
        for result in results:
            if result.arguments == [list(args), kwargs]:
                results.remove(result)
                return result.result
        raise LookupError("the record has no result for these arguments; ask the question again instead")

    return play
