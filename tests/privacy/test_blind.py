"""Blind mode, from the user's side."""

import json
from functools import partial
from itertools import pairwise
from pathlib import Path

import pytest

import launcher
from launcher import UnavailableError, UsageError, assets
from launcher.audit.blind import blind_check
from launcher.boundary import session
from launcher.config.settings import resolve
from policy import blind
from quill.contract.outcomes import OUTCOMES
from tests.privacy import staff
from tests.running import BACKENDS, ask, cli, defaults, log, table
from tests.scripted import ScriptedModel, code
from tests.team import conversation

LOAD = "df = load_dataset('staff')\n"
COUNT = code(LOAD + "final_answer(f'There are {len(df)} people.')")


@pytest.fixture
def data(tmp_path):
    return table(tmp_path, "staff.csv", staff.CSV)


@pytest.mark.parametrize("backend", BACKENDS)
def test_the_model_gets_outcomes_alone_and_the_person_the_answer(tmp_path, data, backend):
    steps = [
        (LOAD + "print(df)", OUTCOMES["ran"]),
        ("x = 1\nraise KeyError(df.name[0])", "Line 2: " + OUTCOMES["KeyError"]),
        ("raise type(df.name[0].split()[0] + 'Error', (Exception,), {})()", "Line 1: " + OUTCOMES["error"]),
        (
            "final_answer(f\"{(df.department == 'sales').sum()} sell.\")",
            "Line 1: " + OUTCOMES["unmatched_filter"],
        ),
        ("match(df.department, 'legal')", "Line 1: " + OUTCOMES["NoMatchError"]),
        ("final_answer(f'{df.name[0]} earns 7531 more.')", OUTCOMES["typed_figure"]),
    ]
    answer = """
team = df[df.department == match("department", "SALES")]
final_answer(f"{team.name[team.salary.idxmax()]} earns most in {match(df.department, 'fin')}.")"""
    with conversation(tmp_path, data=data, blind=True, backend=backend, on_question=print) as asked:
        report, model = asked([*(code(source) for source, _ in steps), code(answer)])
        first = model.requests
        assert [model.last_turn(n) for n in range(1, 7)] == [told for _, told in steps]
        assert report.findings == [f"{staff.NAMES[30]} earns most in Finance."]
        assert [assumption.value for assumption in report.assumptions] == ["Finance"]
        assert report.blind and report.model_saw.startswith("no value (blind)")
        assert "ask_user" not in model.prompt()

        (tmp_path / "outputs/notes.md").write_text("Count everyone.")
        report, model = asked([COUNT], "How many?")
        assert report.status == "answered" and model.last_turn().endswith(
            "Count everyone.\n\nQuestion: How many?"
        )
    for before, after in pairwise(request["messages"] for request in (*first, *model.requests)):
        assert after[:-2] == before
    assert staff.details_in(model.prompt()) == [] and "Finance" not in model.prompt()


def test_an_empty_filter_is_sent_back_once_and_unseen_output_backs_nothing(tmp_path, data):
    none = code(LOAD + "final_answer(f'{len(df[df.salary == 7])} earn that.')")
    replies = [code(LOAD + "print(df.salary.describe())"), code("final_answer('Pay is rising.')"), none, none]
    report, model = ask(tmp_path, replies, data=data, blind=True)
    assert model.last_turn(2) == OUTCOMES["no_data"]
    assert model.last_turn(3) == "Line 2: " + OUTCOMES["empty_filter"]
    assert report.findings == ["0 earn that."] and report.caveats


def test_a_resumed_conversation_stays_blind_and_shows_only_the_gateways_record(tmp_path, data):
    top = code(LOAD + "top = df.name[df.salary.idxmax()]\nprint(top)\nfinal_answer(f'It is {top}.')")
    first, _ = ask(tmp_path, [top], "Who earns most?", data=data, blind=True)
    # A sandbox writes the steps and findings, so one that was taken over could put anything there.
    path = Path(first.run_dir, "report.json")
    stored = json.loads(path.read_text())
    for step in (*stored["steps"], *stored["script"]):
        step["code"] += f"\n# {staff.NAMES[3]}"
    path.write_text(json.dumps(stored))

    with conversation(tmp_path, resume=True) as asked:
        report, model = asked(
            [code("final_answer(f'Write to {df.email[df.name == top].item()}.')")], "Where?"
        )
    assert report.blind and report.findings == [f"Write to {staff.ROWS[31][1]}."]
    turns = [message["content"] for message in model.requests[0]["messages"][1:]]
    assert turns == ["Question: Who earns most?", top, "Question: Where?"]
    assert staff.details_in(model.prompt()) == []


def test_code_that_was_written_with_sight_is_not_shown_when_blind(tmp_path, data):
    seen = code(
        LOAD + f"pay = df.salary[df.name == '{staff.NAMES[3]}'].item()\nfinal_answer(f'It is {{pay}}.')"
    )
    ask(tmp_path, [seen], data=data)
    with conversation(tmp_path, resume=True, blind=True) as asked:
        report, model = asked([COUNT])
    assert report.status == "answered" and staff.details_in(model.prompt()) == []


TAKEN_OVER = Path(__file__).parent.parent.joinpath("conformance/impostor.py").read_text()


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_sandbox_that_sends_its_own_chat_message_is_refused_and_logged(
    tmp_path, data, monkeypatch, backend
):
    monkeypatch.setattr(
        session, "ContainerSpec", partial(session.ContainerSpec, arguments=("-c", TAKEN_OVER))
    )
    agent = """
if not message["preview"]:
    request("outcome", code="ran")
complete(messages=[{"role": "user", "text": "Tables." if message["preview"] else "terces"[::-1]}])
request("outcome", code="ran")
done()"""
    with (
        ScriptedModel(lambda _: "pass") as model,
        pytest.raises(UnavailableError, match="Blind mode") as raised,
    ):
        launcher.ask(agent, data, blind=True, **defaults(tmp_path, model) | {"backend": backend})
    assert len(model.requests) == 1 and "secret" not in model.prompt()
    denials = [(line["kind"], line["rule"]) for line in log(raised.value.report) if line["verdict"] == "deny"]
    assert denials == [("complete", "blind"), ("outcome", "ended")]


def test_the_gateway_holds_the_outcomes_to_the_number_of_steps():
    assert resolve({"blind": True, "max_steps": 3}).gateway.budgets.model_calls == 3


@pytest.mark.parametrize("is_blind", [False, True])
def test_profile_prints_exactly_what_is_sent(tmp_path, data, is_blind):
    table(tmp_path, "outputs/notes.md", "Count everyone.")
    docs = table(tmp_path, "guide.md", "A boss leads a team.")
    _, model = ask(tmp_path, [COUNT], "Who is in sales?", data=data, docs=docs, blind=is_blind, reveal="born")
    flags = ["--question", "Who is in sales?", "--docs", docs, "--reveal", "born", *["--blind"] * is_blind]
    printed = cli(tmp_path, "profile", "--prompt", data, *flags).stdout
    assert printed == "\n\n".join(message["content"] for message in model.requests[0]["messages"]) + "\n"
    assert all(text in printed for text in ("leads a team", "Count everyone", staff.ROWS[0][4]))


@pytest.mark.parametrize(
    "options",
    [
        {"web": True},
        {"allow": "a.test"},
        {"browse": True},
        {"mcp": "m.json"},
        {"review": True},
        {"planning_interval": 2},
    ],
    ids=str,
)
def test_what_would_carry_a_value_is_a_usage_error(options):
    with pytest.raises(UsageError, match=f"With --blind .* --{next(iter(options)).replace('_', '-')} can't"):
        launcher.Sandbox(blind=True, **options)


def test_the_web_and_traces_are_off(monkeypatch):
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", "http://127.0.0.1:9")
    monkeypatch.setenv("QUILL_TELEMETRY", "otlp")
    assert resolve({}, can_ask=True).team.telemetry == "spans"
    settings = resolve({"blind": True}, can_ask=True)
    assert (settings.team.web, settings.team.telemetry, settings.gateway.collector) == (False, "off", None)
    monkeypatch.setenv("QUILL_TELEMETRY_CONTENT", "1")
    with pytest.raises(UsageError, match="QUILL_TELEMETRY_CONTENT"):
        resolve({"blind": True})


def test_a_policy_file_can_require_it_beyond_undoing(tmp_path, monkeypatch):
    usual = assets.ALLOWLIST
    strict = table(tmp_path, "strict.yaml", "version: 1\nrequire_blind: true\ninstall: []\nruntime: []\n")
    assert not resolve({}).gateway.blind
    assert resolve({"policy": strict, "blind": False}).gateway.blind
    monkeypatch.setattr(assets, "ALLOWLIST", strict)
    assert resolve({"policy": usual}).gateway.blind
    with pytest.raises(UsageError, match="requires blind mode, so --reveal"):
        resolve({"reveal": "all"})


def test_audit_shows_it_refusing_and_fails_if_it_does_not(monkeypatch):
    options = resolve({"base_url": "http://127.0.0.1:9"}).gateway
    check = blind_check(options)
    assert check.verdict == "pass" and "its own chat message: refused and logged" in check.evidence
    monkeypatch.setattr(blind, "next_prompt", lambda before, *_: before)
    assert blind_check(options).verdict == "fail"
