"""The one place that assembles the team. A member that takes no part is not imported."""

import weakref
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial

from smolagents import ActionStep, Model, MultiStepAgent, Tool

from quill.agent.manager import Check, Manager
from quill.agent.model import OUTSIDE, make_model
from quill.agent.standalone import own_workspace
from quill.contract.report import Step
from quill.workspace import Workspace, current


def build_quill(
    model: Model | None = None,
    *,
    planning_interval: int | None = None,
    instructions: str | None = None,
    final_answer_checks: Sequence[Check] = (),
    use_structured_outputs_internally: bool | None = None,
    extra_tools: Sequence[Tool] = (),
    managed_agents: Sequence[MultiStepAgent] = (),
    browse: bool | None = None,
    retrieve: bool | None = None,
) -> Manager:
    """Return the manager. An argument left at None follows the launcher's options.

    `final_answer_checks` run after Quill's own. `planning_interval=0` never plans. Given a model, this also
    works in a container of your own, over /data and /docs; that container is then the only boundary.
    """
    workspace = current.get()
    if workspace is None and model is None:
        raise RuntimeError(OUTSIDE)
    owned = ExitStack()
    workspace = workspace or own_workspace(owned)
    team = workspace.team
    structured = use_structured_outputs_internally
    retriever = _retriever(workspace) if retrieve is not False and workspace.start.docs else None
    researchers = _researchers(workspace, team.browse if browse is None else browse) if team.web else []
    manager = Manager(
        workspace,
        final_answer_checks,
        model=model or make_model("analyst"),
        tools=[*filter(None, [retriever]), *extra_tools],
        managed_agents=[*researchers, *managed_agents],
        planning_interval=team.planning_interval if planning_interval is None else planning_interval,
        instructions=instructions or team.instructions,
        use_structured_outputs_internally=team.structured if structured is None else structured,
    )
    for agent in managed_agents:
        agent.step_callbacks.register(ActionStep, partial(_note, workspace))
    if retriever:
        manager.briefings.append(retriever.briefing)
    _add_optional_members(workspace, manager)
    manager.amendments.append(workspace.with_caveats)
    manager.cleanup = weakref.finalize(manager, owned.close)
    return manager


def _retriever(workspace: Workspace) -> Tool:
    from quill.team.documents.retriever import Retriever

    return Retriever(workspace)


def _researchers(workspace: Workspace, browse: bool) -> list[MultiStepAgent]:
    from quill.team.web.researcher import Researcher

    researcher = Researcher(workspace, make_model("researcher", Researcher.NAME))
    if not browse:
        return [researcher]
    from quill.team.web.browser import Browser

    return [researcher, Browser(workspace, make_model("vision", Browser.NAME), fallback=researcher)]


def _add_optional_members(workspace: Workspace, manager: Manager) -> None:
    team = workspace.team
    if team.mcp:
        from quill.team.mcp.tools import McpServers

        workspace.openings.append(McpServers(workspace, manager).connect)
    if team.review:
        from quill.team.chart_review import NAME, ChartReview

        review = ChartReview(workspace, make_model("vision", NAME))
        manager.final_answer_checks.append(review.check)
        manager.amendments.append(review.amend)
    if workspace.channel and not team.web:
        from quill.team.offline import Offline

        offline = Offline(workspace)
        manager.briefings.append(offline.briefing)
        manager.amendments.append(offline.amend)


def _note(workspace: Workspace, step: ActionStep, agent: MultiStepAgent) -> None:
    """Show and keep a step of the caller's own sub-agent, as Quill's are."""
    code = str(step.model_output or "")
    workspace.tell("code", code, step.step_number, agent.name)
    error = str(step.error) if step.error else None
    workspace.note(
        Step(
            number=step.step_number, agent=agent.name, code=code, output=step.observations or "", error=error
        )
    )
