import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from quill.team.web.calls import Call, find_call

TOOLS = {"web_search": ["query"], "visit_webpage": ["url", "find"], "final_answer": ["answer"]}


@pytest.mark.parametrize(
    "reply",
    [
        '{"tool": "web_search", "query": "tea (green)"}',
        'I will search.\n```json\n{"name": "web_search", "arguments": {"query": "tea (green)"}}\n```',
        '<tool_call>[{"name": "web_search", "arguments": "{\\"query\\": \\"tea (green)\\"}"}]</tool_call>',
        '{"type": "function", "function": {"name": "web_search", "parameters": {"q": "tea (green)"}}}',
        '{"thought": "Search.", "action": "web_search", "action_input": "tea (green)"}',
        '{"web_search": {"query": "tea (green)"}}',
        "{'tool': 'web_search', 'query': 'tea (green)',}",
        '```python\nprint(web_search("tea (green)"))\n```',
        'web_search(query="tea (green)")',
        '{"tool": "web_search", "query": "tea (green)"}\n{"tool": "final_answer", "answer": "imagined"}',
    ],
)
def test_a_call_is_read_in_the_forms_that_models_write(reply):
    assert find_call(reply, TOOLS) == Call("web_search", {"query": "tea (green)"})


@pytest.mark.parametrize(
    "reply", ["", "{", '{"tool": "python", "code": "1"}', "web_search(open('f'))", '{"a":' * 5000]
)
def test_anything_else_is_no_call(reply):
    assert find_call(reply, TOOLS) is None


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.text(min_size=1))
def test_a_call_survives_being_written_out_and_no_text_breaks_the_reader(text):
    call = Call("final_answer", {"answer": text})
    assert find_call(str(call), TOOLS) == call
    for reply in (text, f"web_search({text})", json.dumps({"tool": [text], "args": text})):
        assert find_call(reply, TOOLS) is None or "web_search" in reply
