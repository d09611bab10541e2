"""Every argument of `build_quill`, in this process, with the real kernel and gateway."""

import json
import subprocess
import sys
import threading

import pytest
from PIL import Image
from smolagents import ActionStep, ChatMessage, LogLevel, Model, ToolCallingAgent, tool

from launcher.config.options import Options
from launcher.config.settings import resolve
from launcher.providers.gateway import open_gateway
from quill import assembly, build_quill, make_model
from quill.agent import executor
from quill.contract.limits import Limits
from quill.contract.messages import Start, Team
from quill.contract.read_options import ReadOptions
from quill.contract.tables import InputFile
from quill.workspace import Workspace
from tests.running import ROOT, ask, docker_run
from tests.scripted import ScriptedModel, code
from tests.team import DONE, images_in


class DirectChannel:
    """Hands each request straight to the gateway."""

    waited, stopped = 0, threading.Event()

    def __init__(self, question):
        self.request, self.send = question.handle, lambda _: None


@pytest.fixture(scope="module")
def sandbox(tmp_path_factory):
    start = Start(
        data=[InputFile(name="customers.csv", path=str(ROOT / "data/customers.csv"))],
        docs=[InputFile(name="definitions.md", path=str(ROOT / "data/corpus/definitions.md"))],
        outputs=str(tmp_path_factory.mktemp("outputs")),
        scratch=str(tmp_path_factory.mktemp("scratch")),
        scratch_bytes=1 << 30,
        # The agent's share is this whole test process.
        limits=Limits(memory=1 << 34, processes=10_000),
        read_options=ReadOptions(),
    )
    with ScriptedModel() as model, pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(ROOT))
        roles = Options(
            base_url=model.url, model="big", researcher_model="small", vision_model="eyes", web=False
        )
        with (
            open_gateway(resolve(roles).gateway) as gateway,
            gateway.question(tmp_path_factory.mktemp("logs")) as question,
            Workspace(start, DirectChannel(question)) as workspace,
        ):
            yield workspace, model


@pytest.fixture
def model(sandbox):
    workspace, model = sandbox
    model.replies, model.requests = [DONE], []
    token = assembly.current_workspace.set(workspace)
    launch_with(Team())
    yield model
    assembly.current_workspace.reset(token)


def launch_with(team):
    workspace = assembly.current_workspace.get()
    workspace.start = workspace.start.model_copy(update={"team": team})


def test_outside_a_sandbox_it_points_to_ask():
    for make in (build_quill, make_model):
        with pytest.raises(RuntimeError, match=r"launcher\.ask"):
            make()


def test_a_given_model_is_used_and_each_role_has_its_own(model):
    model.replies *= 3
    for given in (None, make_model("researcher"), make_model("vision")):
        assert build_quill(given).run("Hello?").status == "answered"
    assert [request["model"] for request in model.requests] == ["big", "small", "eyes"]


def test_instructions_reach_the_prompt_and_override_the_launchers(model):
    launch_with(Team(instructions="Write in French."))
    build_quill(instructions="Write in Welsh.").run("Hello?")
    assert "Write in Welsh." in model.prompt() and "French" not in model.prompt()


def test_a_planning_interval_plans_before_the_first_step(model):
    model.replies = ["First look, then answer.", DONE]
    assert build_quill(planning_interval=2).run("Hello?").status == "answered"
    assert "plan the rest" in model.last_turn(0) and "First look, then answer." in model.prompt()


def test_a_check_of_the_callers_can_refuse_an_answer(model):
    def is_polite(answer, memory, agent):
        if "Thanks" not in answer.findings[0]:
            raise ValueError("Say thanks.")
        return True

    model.replies = [DONE, code("final_answer(f'Thanks, {len(load_dataset(\"customers\"))} rows.')")]
    assert build_quill(final_answer_checks=[is_polite]).run("Hello?").findings == ["Thanks, 360 rows."]
    assert "Say thanks." in model.last_turn()


def test_structured_outputs_send_a_schema_and_read_json(model):
    source = """final_answer(f"There are {len(load_dataset('customers'))} rows.")"""
    model.replies = [json.dumps({"thought": "Count.", "code": source})]
    draft = build_quill(use_structured_outputs_internally=True).run("How many rows?")
    assert draft.findings == ["There are 360 rows."]
    assert "code" in model.requests[0]["response_format"]["json_schema"]["schema"]["properties"]


def test_an_extra_tool_and_a_managed_agent_are_called_from_the_code(model):
    @tool
    def shout(word: str) -> str:
        """Makes a word loud.

        Args:
            word: any
        """
        return word.upper()

    poet = ToolCallingAgent(
        [], make_model("researcher", "poet"), name="poet", description="rhymes", verbosity_level=LogLevel.OFF
    )
    rhyme = json.dumps({"name": "final_answer", "arguments": {"answer": "bee"}})
    model.replies = [code('print(shout(poet("Rhyme with tea.")))'), rhyme, DONE]
    draft = build_quill(extra_tools=[shout], managed_agents=[poet]).run("Hello?")
    assert "- shout(word): Makes a word loud.\n- poet(task): rhymes" in model.prompt(0)
    assert "BEE" in model.last_turn()
    assert [step.agent for step in draft.steps] == ["poet", "manager", "manager"]


@pytest.mark.parametrize(
    ("team", "arguments", "members"),
    [
        (Team(), {}, {"retriever"}),
        (Team(), {"retrieve": False, "browse": True}, set()),
        (
            Team(web=True),
            {"retrieve": True, "browse": True},
            {"retriever", "web_researcher", "vision_browser"},
        ),
        (Team(web=True, browse=True), {"retrieve": False, "browse": False}, {"web_researcher"}),
    ],
)
def test_a_member_that_takes_no_part_costs_no_prompt_text(model, team, arguments, members):
    launch_with(team)
    build_quill(**arguments).run("What is a key account?")
    assert {
        name for name in ("retriever", "web_researcher", "vision_browser") if name in model.prompt()
    } == members
    assert ("# Key account" in model.prompt()) == ("retriever" in members)


def test_run_honours_its_step_limit_images_and_variables(model):
    manager, model.replies = build_quill(), [code("print(factor * 2)"), DONE]
    draft = manager.run(
        "Hello?", images=[Image.new("RGB", (2, 2))], additional_args={"factor": 21}, max_steps=1
    )
    assert "within 1 steps" in draft.error and [step.output for step in draft.steps] == ["42"]
    assert len(images_in(model.requests[0])) == 1 and "defined: factor" in model.last_turn()


@pytest.mark.parametrize("argument", ["stream", "return_full_result"])
def test_run_refuses_what_it_cannot_honour(model, argument):
    with pytest.raises(ValueError, match="Quill's manager"):
        build_quill().run("Hello?", **{argument: True})
    assert model.requests == []


def test_only_a_follow_up_remembers_the_last_question(model):
    manager, model.replies = build_quill(), [DONE] * 3
    for question, reset in (("One?", True), ("Two?", False), ("Three?", True)):
        manager.run(question, reset=reset)
    assert ["One?" in model.prompt(n) for n in range(3)] == [True, True, False]


def test_smolagents_callbacks_see_each_step_and_a_check_runs_once(model):
    seen, checked = [], []
    manager = build_quill(final_answer_checks=[lambda answer, memory, agent: not checked.append(answer)])
    manager.step_callbacks.register(ActionStep, lambda step: seen.append(step))
    model.replies = [code("print(1)\n1 / 0"), DONE]
    manager.run("Hello?")
    assert [(step.observations, bool(step.error)) for step in seen] == [("1", True), ("", False)]
    assert seen[0].token_usage.input_tokens and checked == [seen[1].action_output]


def imported_by(probe):
    command = [sys.executable, "-c", f"import sys, quill.assembly\n{probe}\nprint(*sys.modules)"]
    return subprocess.check_output(command, cwd=ROOT, text=True).split()


def test_the_default_members_import_nothing_heavy():
    heavy = {"smolagents", "numpy", "pandas", "duckdb", "mcp", "playwright", "pypdf", "bs4"}
    loaded = imported_by("import quill.team.documents.retriever, quill.team.web.browser")
    assert "quill.team.web.researcher" in loaded and not heavy.intersection(loaded)


@pytest.mark.parametrize(
    ("probe", "members"),
    [
        ("import quill.telemetry; quill.telemetry.instrument(None, False)", set()),
        ("import quill.team.documents.retriever", {"documents", "text"}),
        ("import quill.team.web.researcher", {"web", "text"}),
    ],
)
def test_neither_traces_nor_one_member_import_another(probe, members):
    assert {name.split(".")[2] for name in imported_by(probe) if name.startswith("quill.team.")} == {
        "offline",
        "person",
        *members,
    }


def test_only_the_first_model_call_starts_a_thread_to_import_the_checks(model, monkeypatch):
    threads = []
    monkeypatch.setattr(executor, "Thread", lambda **how: threads.append(how) or threading.Thread(**how))
    manager = build_quill()
    manager.run("One?")
    threads.clear()
    model.replies = [code("print(1)"), DONE]
    assert manager.run("Two?").status == "answered" and threads == []


def test_code_that_came_with_a_stopped_questions_plan_is_not_run_for_the_next(model):
    def plan_and_stop(_):
        DirectChannel.stopped.set()
        return code("print('for the first question')")

    manager, model.replies = build_quill(planning_interval=2), plan_and_stop
    assert "Stopped" in manager.run("One?").error
    DirectChannel.stopped.clear()
    manager.planning_interval, model.replies = 0, [DONE]
    assert len(manager.run("Two?", reset=False).steps) == 1


def test_given_a_model_it_works_with_no_launcher_and_cleans_up(monkeypatch):
    class Own(Model):
        def generate(self, messages, **_):
            return ChatMessage("assistant", DONE)

    mounted = assembly._mounted_files
    folders = {"/data": ROOT / "data", "/docs": ROOT / "data/corpus"}
    monkeypatch.setattr(assembly, "_mounted_files", lambda folder, kinds: mounted(folders[folder], kinds))
    monkeypatch.setattr(assembly, "Limits", lambda: Limits(memory=1 << 34, processes=10_000))
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    with build_quill(Own()) as manager:
        assert manager.run("How many customers?").findings == ["There are 360 customers."]
        outputs = manager.analyst._workspace.outputs
    assert not outputs.exists()


@pytest.mark.full
def test_a_derived_image_runs_its_own_team(tmp_path, engine, image):
    built, _ = engine.images.build(path=str(ROOT / "examples/derived"), buildargs={"BASE": image}, rm=True)
    answer = code("""load_dataset("sales")\nfinal_answer(f"The rate is {vat_rate('DE'):.0%}.")""")
    try:
        replies, servers = [code("print(list_tables())"), answer], ROOT / "examples/mcp.json"
        report, _ = ask(tmp_path, replies, backend="docker", image=built.id, mcp=servers)
        with ScriptedModel([answer]) as model:
            plain = docker_run(built.id, "What is the rate?", "--base-url", model.url)
    finally:
        engine.images.remove(built.id)
    assert "customers" in report.steps[0].output
    assert report.findings == ["The rate is 19%."] and "The rate is 19%." in plain.stdout
