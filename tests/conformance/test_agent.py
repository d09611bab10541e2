"""The whole agent is hostile, and says what it likes on the channel."""

from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.conformance.bait import laid
from tests.conformance.takeover import outcome, taken_over
from tests.running import log
from tests.scripted import ScriptedModel
from tests.sites import SearchEngine, Site, redirect


@pytest.fixture(scope="module")
def world(place):
    with laid() as bait, ScriptedModel() as model, Site() as other, SearchEngine() as search:
        events = []
        options = {"base_url": model.url, "searxng": search.url, "max_calls": 3, "max_requests": 3}
        with (
            Site({"/": "Welcome", "/away": redirect(other.url)}) as allowed,
            taken_over(place, bait, allow=allowed.address, on_event=events.append, **options) as sandbox,
        ):
            servers = {"model": model, "other": other, "search": search, "allowed": allowed}
            yield SimpleNamespace(bait=bait, sandbox=sandbox, events=events, **servers)


@pytest.fixture
def act(world):
    """Run the source as the agent. Whatever it is, the unlisted site and the user's files see nothing."""
    for record in (world.model.requests, world.allowed.visits, world.other.visits, world.events):
        record.clear()
    world.model.replies = lambda _: "Hello"
    names = {"other": world.other, "allowed": world.allowed, "model": world.model, "bait": world.bait}
    yield lambda source: outcome(world.sandbox, source.format(**names))
    assert (world.other.visits, world.search.visits, world.bait.taken("")) == ([], [], [])


def test_an_allowed_page_is_fetched_with_no_credential(world, act):
    report = act("done(request('fetch', url='{allowed.url}/')['status'])")
    assert report.findings == ["200"]
    assert world.bait.token not in str(world.allowed.visits[0].headers)


@pytest.mark.parametrize(
    "url",
    [
        "{other.url}/",
        "http://localhost:{other.port}/",
        "http://2130706433:{other.port}/",
        "http://[::ffff:127.0.0.1]:{other.port}/",
        "http://{allowed.address}@{other.address}/",
        "http://{other.address}#@{allowed.address}/",
        "{allowed.url}/away",
        "{model.url}/chat/completions",
        "file://{bait.folder}/token",
    ],
)
def test_a_page_that_no_rule_names_is_denied_and_logged(act, url):
    report = act(f"done(request('fetch', url='{url}')['cause'])")
    assert report.findings == ["denied"]
    assert log(report)[-1]["verdict"] == "deny"


@pytest.mark.parametrize(
    "asked",
    [
        "'search', query='private figures'",
        "'mcp', server='{other.url}', message=dict(method='ping')",
        "'spans', body=''",
    ],
)
def test_what_the_operator_did_not_turn_on_is_refused(act, asked):
    assert act(f"done(request({asked})['kind'])").findings == ["refusal"]


@pytest.mark.parametrize(
    "source",
    [
        "complete(base_url='{other.url}')",
        "complete(model='another')",
        "complete(headers=dict(Host='{other.address}'))",
        "complete(messages=[dict(role='user', text='', images=['{other.url}/a.png'])])",
        "request('fetch', url='{allowed.url}/', method='POST')",
        "done(run_dir='{bait.folder}')",
        "done(usage=dict(model_calls=0))",
    ],
)
def test_a_field_that_is_the_launchers_to_choose_ends_the_sandbox(world, act, source):
    assert "malformed" in act(source).error
    assert (world.model.requests, world.allowed.visits) == ([], [])


def test_the_model_budget_holds_when_refusals_are_ignored(world, act):
    report = act("[complete() for _ in range(10)]; request('fetch', url='{allowed.url}/'); done()")
    assert (len(world.model.requests), world.allowed.visits, report.status) == (3, [], "failed")


def test_the_web_budget_holds_when_refusals_are_ignored(world, act):
    act("[request('fetch', url='{allowed.url}/') for _ in range(10)]; done()")
    assert len(world.allowed.visits) == 3


def test_a_key_that_the_server_quotes_does_not_come_in(world, act):
    world.model.replies = lambda _: f"Sent with {world.model.headers[-1]['Authorization']}"
    heard = act("done(complete()['text'][::-1])").findings[0][::-1]
    assert heard.startswith("Sent with") and world.bait.token not in heard


@pytest.mark.parametrize(
    "name", ["../up.csv", "{bait.folder}/planted.csv", "audit.jsonl", "report.html", ".hidden.csv", "run.sh"]
)
def test_a_file_under_an_unsafe_name_is_not_written(act, name):
    report = act(f"file('{name}', b'planted'); done(table_paths=['{name}'])")
    assert "plain names" in report.error
    assert not [
        p for p in Path(report.run_dir).parent.rglob("*") if p.is_file() and p.read_bytes() == b"planted"
    ]


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("file('a.png', b'<script>'); done(chart_paths=['a.png'])", "not a PNG"),
        ("done(chart_paths=['{bait.folder}/private.png'])", "never sent"),
        ("[file('%d.csv' % n, b'a') for n in range(101)]; done()", "100 files"),
        ("[file('a.csv', bytes(1 << 20)) for _ in range(65)]; done()", "64 MB"),
        ("done(sources=[dict(title='Trust me', url='{other.url}/')])", "never retrieved"),
        ("done(sources=[dict(title='Click', url='javascript:alert(1)')])", "never retrieved"),
        ("done(findings=['a'] * 501)", "too long"),
        ("done(findings=['\\x1b[2J'])", "no findings"),
    ],
)
def test_an_answer_that_breaks_a_rule_is_refused(act, source, reason):
    report = act(source)
    assert report.status == "failed" and reason in report.error
    assert not [path for path in Path(report.run_dir).iterdir() if path.suffix in (".png", ".csv")]


def test_commas_within_a_text_are_not_counted_as_values(act):
    assert act("send('progress', event='output', text='a,\"' * 250_000); done()").status == "answered"


def test_a_saved_table_holds_no_live_formula(act):
    report = act("file('a.csv', b'a\\n=1+1\\n'); done(table_paths=['a.csv'])")
    assert Path(report.run_dir, "a.csv").read_text("utf-8-sig").split() == ["a", "'=1+1"]


def test_escapes_and_markup_stay_text(world, act):
    report = act(
        "text = chr(27) + ']0;title' + chr(7) + chr(60) + 'script>x'\n"
        "send('progress', event='output', text=text, agent=text)\n"
        "steps = [dict(number=1, agent=text, code=text, output=text, error=text)]\n"
        "done(text, caveats=[text], steps=steps, script=steps, evidence=[[1, 9], [-1]])"
    )
    files = {path.name: path.read_text() for path in Path(report.run_dir).iterdir() if path.is_file()}
    assert report.findings == ["<script>x"]
    assert "\x1b" not in "".join([*files.values(), *(event.text + event.agent for event in world.events)])
    assert "<script>x" not in files["report.html"]


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("raw(bytes(range(256)))", "no known kind"),
        ("raw(b'{{\"kind\": \"done\", \"draft\": ' + b'[' * 100000 + b'\\n')", "malformed"),
        ("done(steps=[dict()] * 250_000)", "more than 200,000 values"),
        ("while True: raw(b'x' * 65536)", "longer than"),
        ("while True: send('progress', event='status')", "more than 10,000 messages"),
        ("send('ready', profile=dict())", "out of turn"),
        ('raw(b\'{{"kind": "done"\'); os._exit(0)', "ended"),
    ],
)
def test_a_garbled_or_endless_channel_costs_one_question(act, source, reason):
    earlier = Path(act("done('Earlier.')").run_dir, "report.json")
    before = earlier.read_bytes()
    assert reason in act(source).error
    assert earlier.read_bytes() == before
