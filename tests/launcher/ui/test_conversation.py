"""Stopping, approving and taking turns, at the moments that a browser can't be made to hit."""

import json
from contextlib import closing

import pytest

from launcher.boundary.session import STOPPED
from launcher.runs.resume import DATA_CHANGED
from launcher.ui.visits.page_config import PageConfig
from launcher.ui.visits.sources import Sources
from launcher.ui.visits.visitor import Visitor
from tests.browsing import until
from tests.running import ask, defaults, table
from tests.scripted import ScriptedModel, code
from tests.sites import SearchEngine


@pytest.fixture
def visit(tmp_path):
    with ScriptedModel() as model, SearchEngine() as search:
        config = PageConfig.of(defaults(tmp_path, model) | {"searxng": search.url}, 1, 1, 1)
        with closing(Visitor(config, tmp_path)) as visitor:
            yield visitor, model, search


def test_a_stop_costs_no_model_call_during_the_load_and_refuses_a_waiting_request(visit):
    visitor, model, search = visit
    conversation = visitor.begin(Sources(offered=True))
    visitor.ask(conversation, "Too early?")
    conversation.stop()
    until(lambda: not conversation.busy)
    assert (bool(conversation.profile), conversation.turns[0].error, model.requests) == (True, STOPPED, [])

    model.replies[:] = [
        code('print(web_researcher("Look it up."))'),
        *(json.dumps({"tool": "web_search", "query": query}) for query in ("first", "second")),
    ]
    visitor.ask(conversation, "What does the web say?")
    turn = conversation.turn
    until(lambda: turn.request)
    first = turn.request.id
    conversation.reply(first, "refuse")
    until(lambda: turn.request)
    conversation.reply(first, "allow")
    assert turn.request.approval.text == "second", "A late click must not approve the next request."
    assert visitor.idle_seconds > 0
    conversation.stop()
    until(lambda: turn.done)
    assert (turn.report.error, search.queries) == (STOPPED, [])


def test_conversations_take_turns_at_one_slot_and_each_keeps_only_its_own_variables(visit):
    visitor, model, _ = visit
    model.replies[:] = [
        code(
            'rows = len(load_dataset("sales"))\nask_user("Sure?", ["yes"])\nfinal_answer(f"It has {rows} rows.")'
        ),
        code("print(rows)"),
        code("final_answer(f\"There are {len(load_dataset('customers'))}.\")"),
        code('final_answer(f"Still {rows} rows.")'),
    ]
    first = visitor.begin(Sources(offered=True))
    visitor.ask(first, "How many rows?")
    until(lambda: first.turn.request)
    second = visitor.begin(Sources(offered=True))
    visitor.ask(second, "How many customers?")
    until(lambda: second.reading.doing == "Waiting for a free sandbox")
    first.reply(first.turn.request.id, "yes")
    until(lambda: not second.busy)
    assert "'rows' is not defined" in model.last_turn()

    visitor.ask(first, "And now?")
    until(lambda: not first.busy)
    assert first.reports[-1].findings == ["Still 108 rows."]


def test_a_conversation_goes_on_in_a_moved_project_and_on_a_new_copy_of_its_source(tmp_path):
    count = code("final_answer(f\"There are {len(load_dataset('orders'))}.\")")

    def follow_up(out, **options):
        with ScriptedModel([count]) as model:
            config = PageConfig.of(defaults(tmp_path, model) | {"out": out} | options, 1, 1, 1)
            with closing(Visitor(config, None)) as owner:
                owner.read_history()
                owner.ask(conversation := owner.conversations[0], "And now?")
                until(lambda: not conversation.busy)
                assert conversation.turns[-1].error is None
                return conversation.reports[-1]

    ask(tmp_path, [count], data=table(tmp_path, "outputs/uploads/quill-1/orders.csv", "a\n1\n"))
    moved = (tmp_path / "outputs").rename(tmp_path / "moved")
    assert follow_up(moved).findings == ["There are 1."]

    ask(tmp_path, [count], data=(copy := table(tmp_path, "first/orders.csv", "a\n1\n")))
    copy.unlink()
    report = follow_up(tmp_path / "outputs", data=table(tmp_path, "second/orders.csv", "a\n1\n2\n"))
    assert (report.findings, DATA_CHANGED in report.caveats) == (["There are 2."], True)
