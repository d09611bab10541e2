"""The one place that assembles the team."""

import weakref
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from smolagents import Model, MultiStepAgent, Tool

from quill.agent.manager import Check, Manager
from quill.agent.model import OUTSIDE, make_model
from quill.contract.limits import MB, Limits
from quill.contract.messages import Start
from quill.contract.tables import TABLE_SUFFIXES, InputFile, ReadOptions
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
    works in a container of your own, over the tables in /data; that container is then the only boundary.
    """
    workspace = current.get()
    if workspace is None and model is None:
        raise RuntimeError(OUTSIDE)
    owned = ExitStack()
    workspace = workspace or _own_workspace(owned)
    team = workspace.team
    structured = use_structured_outputs_internally
    tools, briefings = list(extra_tools), []
    if workspace.start.docs and retrieve is not False:
        from quill.team.retriever import Retriever

        tools.append(retriever := Retriever(workspace))
        briefings.append(retriever.briefing)
    manager = Manager(
        workspace,
        final_answer_checks,
        model=model or make_model("analyst"),
        tools=tools,
        managed_agents=list(managed_agents),
        planning_interval=team.planning_interval if planning_interval is None else planning_interval,
        instructions=instructions or team.instructions,
        use_structured_outputs_internally=team.structured if structured is None else structured,
    )
    manager.briefings += briefings
    manager.cleanup = weakref.finalize(manager, owned.close)
    return manager


def _own_workspace(owned: ExitStack) -> Workspace:
    tables = sorted(path for path in Path("/data").glob("[!.]*") if path.suffix.lower() in TABLE_SUFFIXES)
    start = Start(
        data=[InputFile(name=path.name, path=str(path), scanned=True) for path in tables],
        outputs=owned.enter_context(TemporaryDirectory()),
        scratch=owned.enter_context(TemporaryDirectory()),
        scratch_bytes=1024 * MB + 2 * sum(path.stat().st_size for path in tables),
        limits=Limits(),
        read_options=ReadOptions(),
    )
    return owned.enter_context(Workspace(start, channel=None))
