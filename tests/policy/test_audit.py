import json
from pathlib import Path

import pytest

from launcher.providers import traces
from policy import audit_log, budget
from policy.options import Endpoint
from quill.contract.requests import Fetch, Mcp, Search, Spans
from tests.scripted import ScriptedModel
from tests.sites import Site, respond

KEY = "sk-dummy-key-123456"


def test_both_lines_are_on_disk_before_the_request_arrives(start, serve):
    seen = []
    model = serve(ScriptedModel(lambda _: seen.extend([run.log(), run.log("transcript")]) or "One"))
    run = start(base_url=model.url)
    run.complete("Größe")
    (line,), (sent,) = seen
    expected = {"kind": "complete", "host": "127.0.0.1", "rule": "--base-url", "verdict": "allow"}
    assert expected.items() <= line.items() and line["bytes"] == int(model.headers[0]["Content-Length"])
    assert (sent["id"], sent["url"], sent["body"]) == (
        line["id"],
        f"{model.url}/chat/completions",
        model.requests[0],
    )
    reply = run.log()[1]
    assert (reply["kind"], reply["id"], reply["status"]) == ("reply", line["id"], 200)


def test_every_other_kind_is_logged_before_it_arrives_too(start, serve, monkeypatch):
    monkeypatch.setattr(traces, "FLUSH_SECONDS", 30)
    seen = []

    def page(handler):
        seen.append([run.log(name)[-1]["kind"] for name in ("audit", "transcript")])
        respond("", 202)(handler)

    site = serve(Site({"/": page, "/search": page}))
    fixed = {"searxng_url": site.url, "mcp": {"crm": Endpoint(site.url)}, "collector": Endpoint(site.url)}
    run = start(web="approved", allow_hosts=(site.address,), **fixed)
    requests = [Search(query="x"), Fetch(url=site.url), Mcp(server="crm", message={}), Spans(body=b"x")]
    for request in requests:
        run.handle(request)
    run.end()
    assert seen == [[request.kind] * 2 for request in requests]


def test_logs_always_exist_and_are_appended_to(start):
    run = start()
    assert run.log() == run.log("transcript") == []
    for _ in range(2):
        run.next_question()
        run.handle(Fetch(url="https://a.test/"))
    assert len(run.log()) == 2


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize("name", ["audit.jsonl", "transcript.jsonl"])
def test_nothing_leaves_when_the_disk_is_full(start, serve, tmp_path, name):
    (tmp_path / name).symlink_to("/dev/full")
    model = serve(ScriptedModel(["Never"]))
    refusal = start(tmp_path, base_url=model.url).complete()
    assert refusal.fatal and "No space left" in refusal.message
    assert model.requests == []


def test_a_flood_of_denials_is_counted_not_written(start):
    run = start()
    for _ in range(audit_log.DENIAL_LINES + 500):
        run.handle(Fetch(url="https://a.test/" + "x" * 5000))
    run.end()
    assert len(run.log()) == audit_log.DENIAL_LINES + 1 and run.log()[-1]["count"] == 500
    assert len(run.logged_text) < 1_000_000


def test_images_cannot_grow_the_transcript_without_bound(start, serve, monkeypatch):
    monkeypatch.setitem(budget.SENT_BYTES, "complete", 10_000)
    run = start(base_url=serve(ScriptedModel(["One", "Never"])).url)
    image = "data:image/png;base64," + "A" * 6000
    assert [run.complete(images=[image]).kind for _ in range(2)] == ["completion", "refusal"]


def test_no_key_reaches_a_log(start, serve):
    model = serve(ScriptedModel(["One"]))
    run = start(base_url=f"{model.url}?key=in-the-query", api_key=KEY)
    run.complete(f"A table that holds {KEY}")
    run.handle(Fetch(url="https://a.test/" + "x" * 275 + KEY))
    assert "[secret]" in run.logged_text
    assert KEY[:8] not in run.logged_text and "in-the-query" not in run.logged_text


def test_a_finished_question_sends_nothing(start, serve):
    model = serve(ScriptedModel(["Never"]))
    run = start(base_url=model.url)
    run.end()
    assert (run.complete().cause, model.requests) == ("stopped", [])


@pytest.mark.parametrize("slash", ["/", "\\/"])
def test_a_key_is_blanked_where_json_escapes_it(start, serve, slash):
    key = 'dummy/key"with\\marks'
    body = json.dumps({"choices": [{"message": {"content": f"Got {key}"}}]}).replace("/", slash)
    run = start(base_url=serve(ScriptedModel([respond(body)])).url, api_key=key)
    assert run.complete(f"A table that holds {key}").text == "Got [secret]"
    assert "dummy" not in run.logged_text
