"""Notices that a server has dropped part of a prompt to fit its context, which Ollama does without a word."""

import re

from launcher.providers.replies import ModelReply
from policy.budget import prompt_tokens
from policy.errors import Failed
from quill.contract.requests import ChatTurn, Complete

SMALLEST_CONTEXT = 2048
# No tokenizer in use joins two of these pieces into one token, so their count is a lower bound.
_PIECE = re.compile(r"[A-Za-z]+|[0-9]{1,3}|(?<= )[!-/:-@\[-^`{-~]+")


class ContextCheck:
    """Compares the prompt tokens that a server reports with the fewest that the prompt could have."""

    def __init__(self) -> None:
        self._last: dict[str, tuple[list[ChatTurn], int]] = {}

    def check(self, request: Complete, reply: ModelReply) -> None:
        """Raise if the model can't have read the whole prompt."""
        read, turns = reply.completion.input_tokens, request.messages
        # A message that was cut short fills the context exactly.
        fills = read >= SMALLEST_CONTEXT - 1 and 1 in (read.bit_count(), (read + 1).bit_count())
        if reply.from_ollama:
            earlier, counted = self._last.get(request.agent, ([], 0))
            if turns[: len(earlier)] != earlier:
                earlier, counted = [], 0
            self._last[request.agent] = turns, read
            fewest = counted + sum(len(_PIECE.findall(turn.text)) for turn in turns[len(earlier) :])
            dropped = fills or read < fewest
        else:
            # Most servers refuse a prompt that is too long, but Ollama may be behind a relay.
            dropped = fills and read < 0.7 * prompt_tokens(request)
        if dropped:
            raise Failed(
                f"The model read only {read:,} tokens of the conversation: its server dropped the rest to fit"
                " its context. With Ollama, raise the context length in its settings, or start it with"
                " OLLAMA_CONTEXT_LENGTH=16384 ollama serve."
            )
