"""Assembles the team, and hands each member what it needs.

Imports here are inside functions so that a member that takes no part costs no start-up time, and so that the first
model call need not wait for smolagents, which takes 0.4 s of CPU to import.
"""

import weakref
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from contextvars import ContextVar
from functools import cached_property
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread
from typing import TYPE_CHECKING

from quill.agent.analyst import Analyst, Question
from quill.agent.member import Delegate, Function, Member
from quill.agent.model import ChatModel, GatewayModel
from quill.contract.limits import Limits, scratch_for
from quill.contract.messages import Start, Team
from quill.contract.read_options import ReadOptions
from quill.contract.report import Draft
from quill.contract.requests import Role
from quill.contract.tables import DOCUMENT_SUFFIXES, TABLE_SUFFIXES, InputFile
from quill.team.offline import Offline
from quill.team.person import Person
from quill.workspace import Workspace

if TYPE_CHECKING:
    from quill.agent.adapter import ChannelModel, Manager, Model, MultiStepAgent, Tool

current_workspace: ContextVar[Workspace | None] = ContextVar("workspace", default=None)
"""The sandbox in which a derived image's function calls `build_quill` and `make_model`. Only they read it."""

_NO_SANDBOX = (
    "This is not a Quill sandbox, so there is no model to call. From your own machine use"
    " launcher.ask(question, data=[...]), which starts one."
)


def build_quill(
    model: "Model | None" = None,
    *,
    planning_interval: int | None = None,
    instructions: str | None = None,
    final_answer_checks: Sequence[Callable[..., object]] = (),
    use_structured_outputs_internally: bool | None = None,
    extra_tools: Sequence["Tool"] = (),
    managed_agents: Sequence["MultiStepAgent"] = (),
    browse: bool | None = None,
    retrieve: bool | None = None,
) -> "Manager":
    """Return the manager. An argument left at None follows the launcher's options.

    `final_answer_checks` run after Quill's own. `planning_interval=0` never plans. Given a model, this also
    works in a container of your own, over /data and /docs; that container is then the only boundary.
    """
    from quill.agent.adapter import Manager, SmolagentsModel

    model = model or make_model("analyst")
    owned = ExitStack()
    workspace = current_workspace.get() or _standalone_workspace(owned)
    given = {
        "planning_interval": planning_interval,
        "instructions": instructions,
        "structured": use_structured_outputs_internally,
        "browse": browse,
    }
    changes = {name: value for name, value in given.items() if value is not None}
    options = (workspace.start.team or Team()).model_copy(update=changes)
    manager = Manager(
        *_assemble(workspace, options, SmolagentsModel(model), retrieve=retrieve is not False),
        max_steps=workspace.start.limits.max_steps,
        planning_interval=options.planning_interval,
        model=model,
        extra_tools=extra_tools,
        managed_agents=managed_agents,
        final_answer_checks=final_answer_checks,
    )
    manager.cleanup = weakref.finalize(manager, owned.close)
    return manager


def make_model(role: Role = "analyst", agent: str = "manager") -> "ChannelModel":
    """Return the launcher's model for a role, as a smolagents model. The report charges its tokens to `agent`."""
    from quill.agent.adapter import ChannelModel

    return ChannelModel(_gateway_model(current_workspace.get(), role, agent), role)


class DefaultTeam:
    """The team that `build_quill()` gives, except that its first model call comes before smolagents is loaded."""

    def __init__(self, workspace: Workspace, options: Team) -> None:
        self._options, self._max_steps = options, workspace.start.limits.max_steps
        model = _gateway_model(workspace, "analyst", "manager")
        self.analyst, self._delegates = _assemble(workspace, options, model, retrieve=True)

    def answer(self, text: str) -> Draft:
        question = Question(text, self._max_steps)
        return self.analyst.answer(question, lambda: self._run_steps(question))

    def _run_steps(self, question: Question) -> None:
        is_first, plans_first = not self.analyst.history, bool(self._options.planning_interval)
        if is_first and not plans_first:
            Thread(target=import_module, args=("quill.agent.adapter",), daemon=True).start()
            self.analyst.ask_ahead()
        self._manager.run_steps(question)

    @cached_property
    def _manager(self) -> "Manager":
        from quill.agent.adapter import Manager

        interval = self._options.planning_interval
        return Manager(self.analyst, self._delegates, max_steps=self._max_steps, planning_interval=interval)


def _assemble(
    workspace: Workspace, options: Team, model: ChatModel, retrieve: bool
) -> tuple[Analyst, list[Delegate]]:
    """Return the manager's analyst, with the members that the options call for, and its sub-agents."""
    start, kernel, log = workspace.start, workspace.kernel, workspace.log
    functions: list[Function] = []
    members: list[Member] = [Person(lambda: workspace.asked, workspace.channel)]
    if retrieve and (docs := [*start.docs, *_zipped_documents(workspace, options)]):
        from quill.team.documents.retriever import Retriever

        retriever = Retriever(docs, lambda: kernel.profile, workspace.sources, log, workspace.deadline)
        members.append(workspace.enter_context(retriever))
        functions.append(retriever.function)
    if options.mcp:
        from quill.team.mcp.tools import McpServers

        assert workspace.channel
        servers = McpServers(options.mcp, workspace.channel, start.scratch, log, workspace.deadline)
        members.append(workspace.enter_context(servers))
    if options.review:
        from quill.agent.adapter import SmolagentsModel
        from quill.team.chart_review import NAME, ChartReview

        eyes = SmolagentsModel(make_model("vision", NAME))
        members.append(ChartReview(eyes, workspace.outputs, log, lambda text: analyst.hide(text)))
    if workspace.channel and not options.web:
        members.append(Offline(lambda: kernel.profile, log))
    delegates = _researchers(workspace, options.browse) if options.web else []
    functions += [
        Function(agent.name, ["task"], agent.description, agent, is_agent=True) for agent in delegates
    ]
    analyst: Analyst = Analyst(
        workspace,
        model,
        functions=functions,
        members=members,
        instructions=options.instructions,
        structured=options.structured,
    )
    return analyst, delegates


def _zipped_documents(workspace: Workspace, options: Team) -> list[InputFile]:
    """Return each README or the like that the kernel found in an archive."""
    given = {file.name for file in workspace.start.data}
    if options.privacy.blind or not any(name.lower().endswith(".zip") for name in given):
        return []
    from quill.tables.names import unpacked_path

    names = (name for name in workspace.kernel.profile.documents if name not in given)
    return [
        InputFile(name=name, path=str(unpacked_path(Path(workspace.start.scratch), name))) for name in names
    ]


def _researchers(workspace: Workspace, browse: bool) -> list[Delegate]:
    from quill.team.web.researcher import Researcher

    assert workspace.channel
    shared = (workspace.channel, workspace.sources, workspace.log, workspace.deadline)
    researcher = Researcher(_gateway_model(workspace, "researcher", Researcher.name), *shared)
    if not browse:
        return [researcher]
    from quill.team.web.browser import Browser

    return [researcher, Browser(_gateway_model(workspace, "vision", Browser.name), *shared, researcher)]


def _gateway_model(workspace: Workspace | None, role: Role, agent: str) -> GatewayModel:
    if not (workspace and workspace.channel):
        raise RuntimeError(_NO_SANDBOX)
    return GatewayModel(workspace.channel, role, agent)


def _standalone_workspace(owned: ExitStack) -> Workspace:
    """Return a workspace over /data and /docs, for a team that runs with no launcher."""
    tables = _mounted_files("/data", TABLE_SUFFIXES)
    start = Start(
        data=tables,
        docs=_mounted_files("/docs", DOCUMENT_SUFFIXES),
        outputs=owned.enter_context(TemporaryDirectory()),
        scratch=owned.enter_context(TemporaryDirectory()),
        scratch_bytes=scratch_for(sum(Path(file.path).stat().st_size for file in tables)),
        limits=Limits(),
        read_options=ReadOptions(),
    )
    return owned.enter_context(Workspace(start, channel=None))


def _mounted_files(folder: str, suffixes: frozenset[str]) -> list[InputFile]:
    paths = sorted(path for path in Path(folder).glob("[!.]*") if path.suffix.lower() in suffixes)
    return [InputFile(name=path.name, path=str(path), scanned=True) for path in paths]
