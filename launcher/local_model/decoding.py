"""Greedy decoding, for an agent on a CPU: each prompt extends the last, and code repeats the prompt."""

import itertools
import threading
from collections.abc import Iterator, Sequence
from typing import Any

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
    """Keeps the model's attention cache between calls. The tokens are those of plain greedy decoding."""

    def __init__(self, model: Any, end_token: int | None) -> None:
        from transformers import DynamicLayer

        self._model = model
        ends = model.generation_config.eos_token_id
        self._ends = {end_token, *(ends if isinstance(ends, list) else [ends])}
        self.context: int = getattr(model.config.get_text_config(), "max_position_embeddings", 2**31)
        self._forget()
        # A sliding window or a recurrent layer drops its past, so it can't take a token back.
        self._rewinds = all(type(layer) is DynamicLayer for layer in self._cache.layers)

    def continuation(self, prompt: list[int], cancelled: threading.Event) -> Iterator[int]:
        """Yield tokens up to the end of the model's turn."""
        tokens = list(prompt)
        while not cancelled.is_set():
            self._keep(shared_length(self._read, tokens[:-1]))
            unread = tokens[len(self._read) :]
            if len(unread) > READ_AT_ONCE:
                self._predict(unread[:READ_AT_ONCE], 1)
                continue
            # Checking tokens together is cheaper than writing them one by one: the weights are read once.
            guessed = guess(tokens, min(GUESSED_TOKENS, self.context - len(tokens))) if self._rewinds else []
            predicted = self._predict(unread + guessed, len(guessed) + 1)
            for token in predicted[: shared_length(guessed, predicted) + 1]:
                if token in self._ends:
                    return
                tokens.append(token)
                yield token

    def _predict(self, tokens: list[int], last: int) -> list[int]:
        """Read `tokens`, and return the likeliest successor of each of the last few."""
        import torch

        try:
            with torch.inference_mode():
                output = self._model(
                    torch.tensor([tokens]), cache=self._cache, use_cache=True, logits_to_keep=last
                )
        except BaseException:
            self._forget()
            raise
        self._read += tokens
        return list(output.logits[0, -last:].argmax(-1).tolist())

    def _keep(self, length: int) -> None:
        if surplus := len(self._read) - length:
            if self._rewinds:
                self._cache.crop(-surplus)
                del self._read[length:]
            else:
                self._forget()

    def _forget(self) -> None:
        from transformers import DynamicCache

        self._cache = DynamicCache(config=self._model.config)
        self._read: list[int] = []
