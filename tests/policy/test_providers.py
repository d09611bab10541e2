"""Every shape in provider_replies.yaml, whole and streamed, through the gateway and a real server."""

import json
import time
from pathlib import Path

import pytest
import yaml

from launcher.providers import hosted, streaming
from launcher.providers.throttle import Throttle
from policy import transport
from quill.contract.requests import ChatTurn, Complete
from tests.scripted import ScriptedModel
from tests.sites import respond, stall

SHAPES = yaml.safe_load(Path(__file__).with_name("provider_replies.yaml").read_text())
RATE_LIMIT_SECONDS = hosted.RATE_LIMIT_SECONDS
THINKS = "<think>Hm</think>One"


def shapes(kind):
    return pytest.mark.parametrize("shape", SHAPES[kind].values(), ids=SHAPES[kind])


def events(*items, pause=0.0, then=lambda handler: None):
    def page(handler):
        handler.send_response(200)
        handler.send_header("Content-Type", "text/event-stream")
        handler.end_headers()
        for item in items:
            time.sleep(pause)
            handler.wfile.write(f"data: {item if isinstance(item, str) else json.dumps(item)}\n\n".encode())
        then(handler)

    return page


def delta(finish=None, **fields):
    return {"choices": [{"delta": fields, "finish_reason": finish}]}


def whole(shape):
    choice = {"message": shape.get("message"), "finish_reason": shape.get("finish", "stop")}
    body = shape.get("body", {"choices": [choice], "usage": shape.get("usage")})
    return respond(body, shape.get("status", 200), headers=shape.get("headers", ()))


def streamed(shape):
    if "message" not in shape:
        return whole(shape) if "status" in shape else events(shape["body"])
    pieces = [
        delta(**{name: value[start : start + 3]})
        for name, value in shape["message"].items()
        for start in range(0, len(value or ""), 3)
    ]
    return events(
        *pieces, delta(shape.get("finish", "stop")), {"choices": [], "usage": shape.get("usage")}, "[DONE]"
    )


@pytest.fixture(params=[whole, streamed])
def sent(request):
    return request.param


@pytest.fixture
def talk(serve, start):
    def begin(replies, **options):
        model = serve(ScriptedModel(replies))
        return model, start(base_url=model.url, **options)

    return begin


@shapes("answers")
def test_only_the_answer_is_passed_on_and_reasoning_gets_room(talk, sent, shape):
    model, run = talk([sent(shape), "Two"])
    assert run.complete().text == shape["text"]
    assert run.question.usage.output_tokens == shape.get("billed", run.question.usage.output_tokens)
    run.complete(stop=["END"])
    second = model.requests[1]
    room = (16384, False, False) if shape.get("reasons") else (4096, True, True)
    assert (second["max_tokens"], "stop" in second, "temperature" in second) == room


@shapes("refused_fields")
def test_a_refused_field_costs_one_request_in_a_conversation(talk, sent, shape):
    model, run = talk(lambda body: sent(shape) if shape["field"] in body else "One END")
    assert [run.complete(stop=[" END"]).text for _ in range(2)] == ["One", "One"]
    dropped = set(model.requests[0]) - set(model.requests[-1])
    assert len(model.requests) == 3 and dropped - {"stream_options"} <= {shape["field"]}


@shapes("caps")
def test_the_cap_stays_within_what_the_server_allows(talk, shape):
    model, run = talk(lambda body: whole(shape) if body["max_tokens"] > shape["most"] else THINKS)
    assert [run.complete().text for _ in range(3)] == ["One"] * 3
    assert shape["most"] / 2 < model.requests[-1]["max_tokens"] == model.requests[-2]["max_tokens"]


def test_a_prompt_that_no_cap_fits_does_not_shorten_the_next_questions_replies(talk):
    too_long = whole(SHAPES["caps"]["vLLM"])
    model, run = talk(lambda body: too_long if body["messages"][0]["content"] == "Long" else "One")
    assert run.complete("Long").fatal
    run.next_question()
    assert run.complete().text == "One" and model.requests[-1]["max_tokens"] == 4096


@shapes("waits")
def test_a_rate_limit_is_waited_out_as_told(talk, shape, monkeypatch):
    held = []
    monkeypatch.setattr(Throttle, "hold", lambda _, seconds: held.append(seconds))
    monkeypatch.setattr(hosted, "RATE_LIMIT_SECONDS", RATE_LIMIT_SECONDS)
    _, run = talk([whole(shape), "One"])
    assert (run.complete().text, held) == ("One", [shape["seconds"]])


@shapes("failures")
def test_a_failure_is_named_in_the_providers_words(talk, sent, shape):
    _, run = talk(lambda _: sent(shape))
    refusal = run.complete()
    assert (refusal.cause, refusal.fatal) == (shape.get("cause", "unavailable"), True)
    assert shape["words"] in refusal.message


def test_a_slow_stream_shows_progress_and_only_silence_ends_it(talk, monkeypatch):
    monkeypatch.setattr(transport, "SILENCE_SECONDS", 0.6)
    monkeypatch.setattr(streaming, "PROGRESS_SECONDS", 0)
    slow = events(delta(reasoning="Hm"), *[delta(content="x")] * 15, delta("stop"), pause=0.05)
    model, run = talk([slow, events(delta(content="x"), then=stall), "Never"])
    assert run.complete().text == "x" * 15
    assert run.notes[:2] == [
        f"The model is {doing} characters so far)" for doing in ("reasoning (2", "writing (1")
    ]
    assert "sent nothing for" in run.complete().message and len(model.requests) == 2


def test_a_stream_that_breaks_off_is_asked_for_again_and_one_that_says_done_is_whole(talk):
    _, run = talk([events(delta(content="half")), events(delta(content="whole"), "[DONE]")])
    assert run.complete().text == "whole"


def test_a_key_that_is_split_across_a_stream_is_still_redacted(talk):
    _, run = talk(
        [events(delta(content="sk-dummy"), delta("stop", content="-key-123"))], api_key="sk-dummy-key-123"
    )
    assert run.complete().text == "[secret]"


def read_by(server, tokens):
    choice = {"message": {"content": "One"}, "finish_reason": "stop"}
    return respond({"system_fingerprint": server, "choices": [choice], "usage": {"prompt_tokens": tokens}})


@pytest.mark.parametrize(
    ("server", "counts", "dropped"),
    [
        ("fp_ollama", [3300, 5500], False),
        ("fp_ollama", [4096], True),
        ("fp_ollama", [3300, 2200], True),
        ("a relay", [3300, 4096], True),
        ("a relay", [3300, 4500], False),
    ],
)
def test_a_server_that_drops_the_start_of_a_conversation_is_noticed(talk, server, counts, dropped):
    _, run = talk([read_by(server, tokens) for tokens in counts])
    turns = [ChatTurn(role="user", text="seven " * words) for words in (3000, 2000)]
    *earlier, last = (run.handle(Complete(messages=turns[: n + 1])) for n in range(len(counts)))
    assert all(reply.kind == "completion" for reply in earlier)
    assert "OLLAMA_CONTEXT_LENGTH" in last.message if dropped else last.text == "One"
