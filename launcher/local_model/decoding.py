"""Greedy decoding, for an agent on a CPU: each prompt extends the last, and code repeats the prompt."""

import itertools
import threading
from collections.abc import Collection, Iterator, Sequence

from launcher.local_model.engine import Engine

READ_AT_ONCE = 256
"""Bounds the memory that a long prompt takes, and the wait after a cancellation."""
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

    def __init__(self, engine: Engine, end_tokens: Collection[int]) -> None:
        self._engine, self._ends = engine, end_tokens
        self._read: list[int] = []
        self.context = engine.context

    def continuation(self, prompt: list[int], cancelled: threading.Event) -> Iterator[int]:
        """Yield tokens up to the end of the model's turn."""
        tokens = list(prompt)
        while not cancelled.is_set():
            del self._read[shared_length(self._read, tokens[:-1]) :]
            unread = tokens[len(self._read) :]
            if len(unread) > READ_AT_ONCE:
                self._predict(unread[:READ_AT_ONCE], 1)
                continue
            # Checking tokens together is cheaper than writing them one by one: the weights are read once.
            guessed = guess(tokens, min(GUESSED_TOKENS, self.context - len(tokens)))
            predicted = self._predict(unread + guessed, len(guessed) + 1)
            for token in predicted[: shared_length(guessed, predicted) + 1]:
                if token in self._ends:
                    return
                tokens.append(token)
                yield token

    def _predict(self, tokens: list[int], last: int) -> list[int]:
        """Read `tokens`, and return the likeliest successor of each of the last few."""
        logits = self._engine.logits(tokens, len(self._read), last)
        self._read += tokens
        return list(logits.argmax(-1).tolist())
