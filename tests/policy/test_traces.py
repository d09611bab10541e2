import base64

import pytest

from launcher.providers import traces
from policy import budget, endpoints
from policy.options import Endpoint
from quill.contract.requests import Accepted, Spans
from tests.sites import Site, respond, stall

KEY = "Basic ZHVtbXk6ZHVtbXk="


def test_spans_reach_the_collector_in_order_with_its_key(start, serve, monkeypatch):
    monkeypatch.setattr(traces, "FLUSH_SECONDS", 30)
    site = serve(Site({"/v1/traces": ""}))
    run = start(collector=Endpoint(f"{site.url}/v1/traces", {"Authorization": KEY}))
    bodies = [b"\x00\xff", b"second"]
    assert [run.handle(Spans(body=body)) for body in bodies] == [Accepted()] * 2
    run.end()
    assert [visit.body for visit in site.visits] == bodies
    headers = site.visits[0].headers
    assert (headers["Authorization"], headers["Content-Type"]) == (KEY, "application/x-protobuf")
    assert [base64.b64decode(line["body_base64"]) for line in run.log("transcript")] == bodies
    assert KEY[6:] not in run.logged_text and run.notes == []


@pytest.mark.parametrize("page", [stall, respond("", 401), lambda _: None], ids=["stalled", "401", "hang-up"])
def test_a_bad_collector_is_mentioned_once_and_fails_nothing(start, serve, monkeypatch, page):
    monkeypatch.setattr(traces, "FLUSH_SECONDS", 0.2)
    monkeypatch.setattr(endpoints, "EXPORT_SECONDS", 3600)
    run = start(collector=Endpoint(serve(Site({"/": page})).url))
    assert [run.handle(Spans(body=b"x")) for _ in range(3)] == [Accepted()] * 3
    run.end()
    assert run.question.fatal is None
    assert len(run.notes) == 1 and "traces were not delivered" in run.notes[0]


def test_spans_need_a_collector_and_have_a_bound(start, serve, monkeypatch):
    monkeypatch.setitem(budget.SENT_BYTES, "spans", 10)
    assert start().handle(Spans(body=b"x")).cause == "denied"
    run = start(collector=Endpoint(serve(Site({"/": ""})).url))
    assert run.handle(Spans(body=bytes(6))) == Accepted()
    refusal = run.handle(Spans(body=bytes(6)))
    assert (refusal.cause, refusal.fatal) == ("budget", False)
