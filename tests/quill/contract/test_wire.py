from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from quill.contract.messages import FileChunk, FromSandbox, Progress
from quill.contract.requests import ChatTurn, Complete, Fetch, Search
from quill.contract.wire import ChannelError, Decoder, encode

seeded = settings(derandomize=True, max_examples=150, deadline=None, database=None)
messages = st.one_of(
    st.builds(Search, query=st.text()),
    st.builds(Fetch, url=st.text()),
    st.builds(FileChunk, name=st.text(), data=st.binary()),
    st.builds(Progress, event=st.just("code"), text=st.text()),
    st.text().map(lambda text: Complete(messages=[ChatTurn(role="user", text=text)])),
)


@seeded
@given(st.lists(messages, max_size=5), st.integers(1, 50))
def test_messages_survive_being_cut_anywhere(sent, size):
    stream, decoder = b"".join(map(encode, sent)), Decoder(FromSandbox)
    pieces = [stream[start : start + size] for start in range(0, len(stream), size)]
    assert [message for piece in pieces for message in decoder.feed(piece)] == sent


@seeded
@given(messages, st.integers(0, 200), st.integers(0, 5), st.binary(max_size=5))
def test_a_damaged_line_is_a_valid_message_or_a_channel_error(message, place, dropped, added):
    line = encode(message)
    place %= len(line)
    with suppress(ChannelError):
        for parsed in Decoder(FromSandbox).feed(line[:place] + added + line[place + dropped :]):
            assert Decoder(FromSandbox).feed(encode(parsed)) == [parsed]


@pytest.mark.parametrize(
    "line",
    [
        b"",
        b'{"kind": "start"}',
        b'{"kind": "search", "query": "a", "headers": {}}',
        b'{"kind": "search", "query": "a", "kind": "fetch"}',
        b'{"kind": "mcp", "server": "a", "message": {"a": ' + b"[" * 10_000 + b"]" * 10_000 + b"}}",
        b'{"kind": "complete", "messages": [{"role": "user", "text": "", "images": ["https://a.test/x"]}]}',
    ],
    ids=["empty", "not the sandbox's", "extra field", "two kinds", "deep", "remote image"],
)
def test_what_the_contract_does_not_name_is_refused(line):
    with pytest.raises(ChannelError):
        Decoder(FromSandbox).feed(line + b"\n")


def test_an_endless_line_is_refused_at_the_limit():
    decoder = Decoder(FromSandbox, max_line=100)
    assert decoder.feed(b"x" * 100) == []
    with pytest.raises(ChannelError, match="longer"):
        decoder.feed(b"x")
