import math
import random
from typing import get_args

import pytest
from pydantic import ValidationError

from policy.blind import BlindChat, next_prompt
from policy.errors import Denied
from quill.checks.codes import GuardCode, RefusalCode
from quill.contract.limits import Limits
from quill.contract.outcomes import LAST_LINE, OUTCOMES
from quill.contract.requests import ChatTurn, Complete, Completion, Fetch, Mcp, Outcome, Search, Spans

DESCRIPTION = Complete(messages=[ChatTurn(role="system", text="Tables.")], stop=["end"])
SMUGGLED = [
    Complete(messages=[ChatTurn(role="user", text="secret")]),
    Outcome(code="secret"),
    Outcome(code="ran secret"),
    Search(query="secret"),
    Fetch(url="https://a.test/secret"),
    Mcp(server="secret", message={}),
    Spans(body=b"secret"),
]


@pytest.mark.parametrize("question", [None, "Why?"])
@pytest.mark.parametrize("request_", SMUGGLED, ids=lambda request: request.kind)
def test_only_a_listed_outcome_is_taken(request_, question):
    with pytest.raises(Denied):
        next_prompt(DESCRIPTION, question, request_)


@pytest.mark.parametrize("fields", [{"line": LAST_LINE + 1}, {"line": -1}, {"text": "secret"}])
def test_an_outcome_has_no_room_for_more(fields):
    with pytest.raises(ValidationError):
        Outcome(code="ran", **fields)


def test_each_prompt_is_the_last_plus_the_reply_plus_a_listed_text_or_the_question():
    rng, chat, sent = random.Random(19), BlindChat(DESCRIPTION), []
    expected = [("system", "Tables.")]
    for step in range(100):
        code, line = rng.choice(list(OUTCOMES)), rng.choice([0, 7])
        text = "Line 7: " * bool(line) + OUTCOMES[code]
        if step % 6 == 0:
            chat.begin(f"Why {step}?")
            text = f"Question: Why {step}?"
        chat.step(Outcome(code=code, line=line), lambda p: sent.append(p) or Completion(text=f"r{len(sent)}"))
        expected.append(("user", text))
        assert [(turn.role, turn.text) for turn in sent[-1].messages] == expected
        assert sent[-1].model_copy(update={"messages": DESCRIPTION.messages}) == DESCRIPTION
        expected.append(("assistant", f"r{len(sent)}"))


@pytest.mark.parametrize("blind", [True, False])
def test_with_no_conversation_an_outcome_is_denied_and_logged(start, blind):
    run = start(blind=blind)
    assert run.handle(Outcome(code="ran")).fatal and run.verdicts == [("deny", "blind")]


def test_with_no_conversation_a_blind_gateway_takes_no_chat_message(start):
    run = start(blind=True)
    assert run.complete().fatal and run.verdicts == [("deny", "blind")]


def test_a_question_carries_fewer_bits_than_the_manual_says():
    choices = len(OUTCOMES) * (LAST_LINE + 1)
    assert math.log2(choices) < 14
    assert math.log2(1 + sum(choices**outcomes for outcomes in range(Limits().max_steps))) < 100


def test_every_check_and_guard_has_its_text():
    assert {*get_args(RefusalCode), *get_args(GuardCode)} <= OUTCOMES.keys()
