"""Stopping and approving, at the moments that a browser can't be made to hit."""

import json

import pytest

from launcher.boundary.session import STOPPED
from launcher.ui.visits.page_config import PageConfig
from launcher.ui.visits.visitor import Visitor
from tests.browsing import until
from tests.scripted import ScriptedModel, code
from tests.sites import SearchEngine


@pytest.fixture
def visit(tmp_path):
    with ScriptedModel() as model, SearchEngine() as search:
        options = {"backend": "process", "base_url": model.url, "searxng": search.url, "planning_interval": 0}
        visitor = Visitor(PageConfig.of(options, 1, 1, 1), tmp_path)
        yield visitor, model, search
        visitor.close()


def test_a_stop_costs_no_model_call_during_the_load_and_refuses_a_waiting_request(visit):
    visitor, model, search = visit
    visitor.use_offered()
    visitor.ask("Too early?")
    visitor.stop()
    until(lambda: not visitor.busy)
    reading, turn = visitor.entries
    assert (bool(reading.profile), turn.error, model.requests) == (True, STOPPED, [])

    model.replies[:] = [
        code('print(web_researcher("Look it up."))'),
        *(json.dumps({"tool": "web_search", "query": query}) for query in ("first", "second")),
    ]
    visitor.ask("What does the web say?")
    turn = visitor.turn
    until(lambda: turn.request)
    first = turn.request.id
    visitor.decide(first, allowed=False)
    until(lambda: turn.request)
    visitor.decide(first, allowed=True)
    assert turn.request.approval.text == "second", "A late click must not approve the next request."
    assert visitor.idle_seconds > 0
    visitor.stop()
    until(lambda: turn.done)
    assert (turn.report.error, search.queries) == (STOPPED, [])
