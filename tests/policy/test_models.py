import json
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from launcher.assets import ALLOWLIST, PACKAGES
from launcher.providers import replies
from launcher.providers.failures import read_failure
from launcher.providers.throttle import Throttle
from policy import models
from policy.http_messages import HttpResponse
from policy.options import Budgets
from quill.contract.requests import ChatTurn, Complete, Search
from quill.contract.wire import encode
from tests.scripted import ScriptedModel
from tests.sites import Site, endless, redirect, respond, stall

KEY, TOKEN = "sk-dummy-key-123456", "hf_dummytoken123456"
IMAGE = "data:image/png;base64,AAAA"


def error(status, message="no", **headers):
    return respond({"error": {"message": message}}, status, headers=headers)


def reply(message, finish_reason="stop", **more):
    return respond({"choices": [{"message": message, "finish_reason": finish_reason}], **more})


@pytest.fixture
def talk(serve, start):
    def begin(*replies, **options):
        model = serve(ScriptedModel(replies))
        return model, start(base_url=model.url, **options)

    return begin


def test_the_gateway_builds_the_request_and_picks_the_model_for_the_role(talk):
    model, run = talk("One", "Two", models={"analyst": "big", "vision": "eyes"})
    assert run.complete("Hi", stop=["END"]).text == "One"
    run.complete("Look", [IMAGE], role="vision", json_schema={"type": "object"})
    assert model.requests[0] == {
        "model": "big",
        "messages": [{"role": "user", "content": "Hi"}],
        "temperature": 0,
        "stream": True,
        "stream_options": {"include_usage": True},
        "max_tokens": 4096,
        "stop": ["END"],
    }
    second = model.requests[1]
    assert second["model"] == "eyes"
    assert second["messages"][0]["content"][1] == {"type": "image_url", "image_url": {"url": IMAGE}}
    assert second["response_format"]["json_schema"]["schema"] == {"type": "object"}


@pytest.mark.parametrize(("key", "header"), [(KEY, f"Bearer {KEY}"), (None, None)])
def test_a_base_url_gets_its_own_key_and_never_the_hugging_face_token(talk, key, header):
    model, run = talk("One", api_key=key, hf_token=TOKEN)
    run.complete()
    assert model.headers[0]["Authorization"] == header
    assert TOKEN not in str(model.headers[0])


def test_a_missing_token_lists_the_ways_to_get_a_model(start):
    run = start()
    refusal = run.complete()
    assert refusal.fatal and all(way in refusal.message for way in ("HF_TOKEN", "--base-url", "local:"))
    assert run.looked_up == []


def test_a_schema_cannot_make_the_server_fetch_an_address(talk):
    model, run = talk("One")
    assert run.complete(json_schema={"items": {"$ref": "https://a.test/data"}}).cause == "denied"
    assert run.complete(json_schema={"items": {"$ref": "#/$defs/row"}}).text == "One"
    assert len(model.requests) == 1


def test_usage_is_counted_by_agent_and_estimated_where_the_server_gives_none(talk):
    counted = reply({"content": "x"}, usage={"prompt_tokens": 70, "completion_tokens": 7})
    _, run = talk(counted, reply({"content": "y" * 40}, "length"))
    run.complete()
    assert run.complete("z" * 400, agent="researcher").truncated
    usage = run.question.usage
    assert (usage.model_calls, usage.input_tokens, usage.output_tokens) == (2, 174, 17)
    assert {name: spent.input_tokens for name, spent in usage.by_agent.items()} == {
        "manager": 70,
        "researcher": 104,
    }
    assert sum(line["tokens"] for line in run.log()) == 191


def test_the_call_budget_ends_the_question_and_the_next_starts_fresh(talk):
    model, run = talk("One", "Two", budgets=Budgets(model_calls=1))
    run.complete()
    refusal = run.complete(agent="researcher")
    assert (refusal.cause, refusal.fatal, len(model.requests)) == ("budget", True, 1)
    assert "--max-calls" in refusal.message and run.question.fatal == refusal
    run.next_question()
    assert run.complete().text == "Two" and run.question.fatal is None


def test_a_prompt_that_would_pass_the_token_budget_is_not_sent(talk):
    model, run = talk("One", "Two", budgets=Budgets(tokens=200))
    run.complete("x" * 400)
    assert "--max-tokens" in run.complete("x" * 400).message
    assert [request["max_tokens"] for request in model.requests] == [96]


@pytest.mark.parametrize(
    ("status", "advice"),
    [
        (400, "--model"),
        (401, "QUILL_API_KEY"),
        (402, "credit"),
        (403, "may call"),
        (404, "/v1"),
        (413, "large"),
    ],
)
def test_a_lasting_error_is_not_retried_and_says_what_to_do(talk, status, advice):
    model, run = talk(error(status, f"Bad key {KEY}\x1b[2J"), "Never", api_key=KEY)
    refusal = run.complete()
    assert (refusal.cause, refusal.fatal, len(model.requests)) == ("unavailable", True, 1)
    assert advice in refusal.message and "Bad key" in refusal.message and refusal.message.isprintable()
    assert KEY not in refusal.message + run.logged_text


def test_a_placeholder_key_is_not_blanked_out_of_answers(talk):
    _, run = talk("Ask anything", api_key="anything")
    assert run.complete().text == "Ask anything"


def test_nothing_leaves_after_a_fatal_refusal(talk, serve):
    engine = serve(Site())
    model, run = talk(error(402), "Never", web="approved", searxng_url=engine.url)
    first = run.complete()
    assert run.complete() == run.handle(Search(query="x")) == first
    run.question.cancel()
    run.complete()
    assert (len(model.requests), engine.visits, run.question.fatal) == (1, [], first)


def test_a_model_that_takes_no_images_does_not_end_the_question(talk):
    _, run = talk(error(400), "One")
    assert not run.complete(images=[IMAGE], role="vision").fatal
    assert run.complete().text == "One"


FAULTS = {
    "503": error(503),
    "429": error(429),
    "html": respond("<html>Sign in</html>"),
    "no choices": respond({"choices": []}),
    "hang-up": lambda handler: None,
    "cut short": respond("{", headers={"Content-Length": 99}),
}


@pytest.mark.parametrize("fault", FAULTS.values(), ids=FAULTS)
def test_a_passing_fault_is_retried_twice_and_no_more(talk, fault):
    model, run = talk(fault, fault, "One", fault, fault, fault, "Never")
    assert run.complete().text == "One"
    assert run.question.usage.model_calls == 1
    assert run.complete().fatal
    assert len(model.requests) == len(run.log("transcript")) == 6


class Unhurried(Throttle):
    def __init__(self):
        super().__init__()
        self.held = []

    def hold(self, seconds):
        self.held.append(seconds)


def test_retry_after_is_honoured_as_seconds_or_a_date_unless_it_is_too_long(talk):
    throttle = Unhurried()
    waits = [error(429, **{"Retry-After": wait}) for wait in ("4", "Wed, 21 Oct 2015 07:28:00 GMT", "3600")]
    _, run = talk(*waits[:2], "One", waits[2], throttle=throttle)
    assert run.complete().text == "One"
    assert "3600 s" in run.complete().message
    assert (throttle.held, run.notes[0]) == ([4, 0], "rate limited; retrying in 4 s")


def test_a_shared_back_off_holds_other_gateways_until_they_are_cancelled(talk):
    throttle = Throttle()
    throttle.hold(3600)
    model, run = talk("Never", throttle=throttle)
    threading.Timer(0.2, run.question.cancel).start()
    assert (run.complete().cause, model.requests) == ("stopped", [])


def test_a_server_that_is_down_is_named(start):
    with Site() as gone:
        pass
    refusal = start(base_url=gone.url).complete()
    assert refusal.fatal and f"Can't connect to {gone.address}" in refusal.message


@pytest.mark.parametrize("fault", [stall, endless(b" ", pause=0.01)], ids=["silent", "trickle"])
def test_a_stalled_reply_ends_and_is_not_paid_for_twice(talk, monkeypatch, fault):
    monkeypatch.setattr(models, "REPLY_SECONDS", 0.3)
    _, run = talk(fault, "Never")
    assert "No complete reply" in run.complete().message
    assert len(run.log("transcript")) == 1


def test_an_endless_reply_is_cut(talk):
    _, run = talk(endless(b"x" * 65536))
    refusal = run.complete()
    assert refusal.cause == "unavailable" and "larger than" in refusal.message


def test_a_redirect_from_the_model_is_not_followed(talk, serve):
    other = serve(Site())
    _, run = talk(redirect(other.url, 307), api_key=KEY, web="approved", allow_hosts=(other.address,))
    assert "redirect" in run.complete().message
    assert other.visits == []


def test_cancelling_ends_a_pending_call_and_hangs_up(talk):
    arrived, hung_up = threading.Event(), threading.Event()
    model, run = talk(lambda handler: (arrived.set(), stall(handler), hung_up.set()), "Never")
    with ThreadPoolExecutor() as pool:
        pending = pool.submit(run.complete)
        assert arrived.wait(30)
        run.question.cancel()
        assert (pending.result(30).cause, pending.result().fatal) == ("stopped", True)
    assert hung_up.wait(30)
    assert (run.complete().cause, len(model.requests)) == ("stopped", 1)


def test_fields_that_a_model_refuses_are_dropped_for_good_and_stops_still_apply(serve, start):
    def fussy(body):
        refused = next((name for name in ("max_tokens", "temperature", "stop") if name in body), None)
        hint = " Use 'max_completion_tokens' instead." if refused == "max_tokens" else ""
        return error(400, f"Unsupported parameter: '{refused}'.{hint}") if refused else "One END two"

    model = serve(ScriptedModel(fussy))
    run = start(base_url=model.url)
    assert [run.complete(stop=["END"]).text for _ in range(2)] == ["One ", "One "]
    assert len(model.requests) == 3
    assert set(model.requests[-1]) == {
        "model",
        "messages",
        "max_completion_tokens",
        "stream",
        "stream_options",
    }


@pytest.mark.parametrize(
    ("message", "text"),
    [
        ({"content": "<think>END?</think>\nOne"}, "One"),
        ({"content": "Let me see.\n</think>\n\nOne"}, "One"),
        ({"content": "<think>Cut off"}, ""),
        ({"content": "One", "reasoning_content": "Hm"}, "One"),
        ({"content": None, "reasoning": "Hm"}, ""),
    ],
)
def test_reasoning_is_stripped_and_then_given_room(talk, message, text):
    model, run = talk(reply(message), "Two")
    assert run.complete(stop=["END"]).text == text
    run.complete(stop=["END"])
    assert model.requests[1]["max_tokens"] == 16384 and "stop" not in model.requests[1]


def test_code_that_mentions_a_reasoning_tag_is_kept(talk):
    code = "text.split('</think>')"
    _, run = talk(reply({"content": [{"type": "text", "text": code}]}))
    assert run.complete().text == code


KEYS = st.sampled_from(["choices", "message", "content", "usage", "prompt_tokens", "error", "type", "text"])
LEAVES = st.sampled_from([None, True, -1, 7, 1.5, "", "text", "\ud800"])
VALUES = st.recursive(
    LEAVES, lambda v: st.lists(v, max_size=2) | st.dictionaries(KEYS, v, max_size=3), max_leaves=5
)


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(VALUES, VALUES)
def test_any_json_is_a_completion_that_the_channel_can_carry_or_is_explained(content, other):
    request = Complete(messages=[ChatTurn(role="user", text="x")])
    for body in (other, {"choices": [{"message": {"content": content}}], "usage": other}):
        data = json.dumps(body).encode()
        if read := replies.read_reply(HttpResponse(200, {}, data), request):
            assert encode(read.completion) and read.completion.input_tokens > 0
        for status in (200, 400):
            assert read_failure(HttpResponse(status, {}, data)).explain("host", "model", "KEY").isprintable()


def test_imports_wait_for_warm_and_the_hub_client_is_never_paid_for():
    script = f"""
import sys, pathlib
from launcher.providers.gateway import open_gateway
from policy.options import GatewayOptions
assert "httpx2" not in sys.modules
open_gateway(GatewayOptions(pathlib.Path({str(ALLOWLIST)!r}), {{"analyst": "m"}})).warm()
assert "httpcore2" in sys.modules and "huggingface_hub" not in sys.modules
"""
    assert subprocess.run([sys.executable, "-c", script], cwd=PACKAGES).returncode == 0
