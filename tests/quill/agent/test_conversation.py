import pytest

from quill.agent.conversation import split_reply


@pytest.mark.parametrize(
    "reply",
    [
        "```python\nx = 1\n```",
        "First this.\n```python\nx = 1",
        "```py\nx = 1\n```\nOutput: 1\n```python\ny = 2\n```",
        "```\nx = 1\n```",
        "```Python \r\nx = 1\r\n```",
        "```python\nx = 1```",
        "1. Do this:\n   ```python\n   x = 1\n   ```",
    ],
)
def test_the_first_block_is_the_code(reply):
    assert split_reply(reply, structured=False)[1] == "x = 1"


def test_code_with_no_fence_is_still_code():
    assert split_reply("x = 1\nprint(x)\n", structured=False) == ("", "x = 1\nprint(x)")


@pytest.mark.parametrize("reply", ["", "42", "I will begin.", "```python\n```"])
def test_prose_is_never_run(reply):
    assert split_reply(reply, structured=False)[1] == ""


@pytest.mark.parametrize(
    "reply", ['{"code": "x = 1"}', '{"code": "```python\\nx = 1\\n```"}', "```python\nx = 1\n```"]
)
def test_a_structured_reply_may_be_fenced(reply):
    assert split_reply(reply, structured=True)[1] == "x = 1"
