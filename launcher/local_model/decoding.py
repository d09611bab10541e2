"""Greedy decoding, for an agent on a CPU: each prompt extends the last, and code repeats the prompt."""

import itertools
import threading
from collections.abc import Collection, Iterator, Sequence

from launcher.local_model.engine import Engine
from launcher.local_model.prompt_cache import BLOCK_TOKENS, PromptCache

GUESSED_TOKENS = 7
MATCH_LENGTHS = (4, 3, 2)


def guess(tokens: Sequence[int], count: int) -> list[int]:
    """Return what followed the last time the text ended as it does now."""
    for length in MATCH_LENGTHS:
        for end in range(len(tokens) - 1, length - 1, -1):
            if tokens[end - length : end] == tokens[-length:]:
                return list(tokens[end : end + count])
    return []


def shared_length(first: Sequence[int], second: Sequence[int]) -> int:
    return sum(
        1 for _ in itertools.takewhile(lambda pair: pair[0] == pair[1], zip(first, second, strict=False))
    )


class Decoder:
    """Reuses the engine's attention cache between calls. The tokens are those of plain greedy decoding."""

    def __init__(self, engine: Engine, stored: PromptCache, end_tokens: Collection[int]) -> None:
        self._engine, self._stored, self._ends = engine, stored, end_tokens
        self._read: list[int] = []
        self.context = engine.context

    def continuation(self, prompt: list[int], cancelled: threading.Event) -> Iterator[int]:
        """Yield tokens up to the end of the model's turn."""
        tokens = list(prompt)
        while not cancelled.is_set():
            del self._read[shared_length(self._read, tokens[:-1]) :]
            # Reading by the block also bounds the memory of a long prompt, and the wait after a cancellation.
            if (end := (len(self._read) // BLOCK_TOKENS + 1) * BLOCK_TOKENS) < len(prompt):
                self._read_block(prompt[:end])
                continue
            unread = tokens[len(self._read) :]
            # Checking tokens together is cheaper than writing them one by one: the weights are read once.
            guessed = guess(tokens, min(GUESSED_TOKENS, self.context - len(tokens)))
            predicted = self._predict(unread + guessed, len(guessed) + 1)
            for token in predicted[: shared_length(guessed, predicted) + 1]:
                if token in self._ends:
                    return
                tokens.append(token)
                yield token

    def _read_block(self, prompt: list[int]) -> None:
        if self._stored.load(prompt):
            self._read = prompt
        else:
            self._predict(prompt[len(self._read) :], 1)
            self._stored.save(prompt)

    def _predict(self, tokens: list[int], last: int) -> list[int]:
        """Read `tokens`, and return the likeliest successor of each of the last few."""
        logits = self._engine.logits(tokens, len(self._read), last)
        self._read += tokens
        return list(logits.argmax(-1).tolist())
