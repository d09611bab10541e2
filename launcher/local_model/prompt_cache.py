"""Keeps the attention cache of recent prompts on disk, so that a later run need not read them again.

A block stands for the user's data, and outlives the run folder. So it is encrypted with a key made from the
whole prompt up to its end, which is not stored: only someone who has that prompt can read it.
"""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from launcher import atomic

BLOCK_TOKENS = 128
MOST_BYTES = 1_000_000_000


class PromptCache:
    """Each method takes a prompt up to the end of a block, and acts on that last block."""

    def __init__(self, folder: Path, layers: Sequence[NDArray[np.float32]]) -> None:
        """`layers` are the engine's keys and values, by position in their third axis. A GPU gives none."""
        self._folder, self._layers = folder, layers

    def load(self, prompt: list[int]) -> bool:
        """Put the block into the engine's cache, and say whether it was there."""
        with suppress(OSError, ValueError):
            file, parts = self._file(prompt), self._parts(prompt)
            stored = np.frombuffer(_cipher(file.read_bytes(), prompt), np.float32)
            for part, values in zip(parts, stored.reshape(len(parts), -1), strict=True):
                part[:] = values.reshape(part.shape)
            file.touch()
            return True
        return False

    def save(self, prompt: list[int]) -> None:
        """Store the block, and drop those that have gone unused longest. A full disk costs only time."""
        if not self._layers:
            return
        content = _cipher(np.stack(self._parts(prompt)).tobytes(), prompt)
        with suppress(OSError):
            self._folder.mkdir(mode=0o700, exist_ok=True)
            atomic.write(self._file(prompt), content)
            newest_first = sorted(self._folder.iterdir(), key=lambda file: -file.stat().st_mtime_ns)
            for file in newest_first[MOST_BYTES // len(content) :]:
                file.unlink()

    def _parts(self, prompt: list[int]) -> list[NDArray[np.float32]]:
        return [layer[:, :, len(prompt) - BLOCK_TOKENS : len(prompt)] for layer in self._layers]

    def _file(self, prompt: list[int]) -> Path:
        return self._folder / hashlib.sha256(f"name {prompt}".encode()).hexdigest()


def _cipher(content: bytes, prompt: list[int]) -> bytes:
    """Encrypt or decrypt, with SHAKE as a stream cipher."""
    stream = hashlib.shake_128(f"key {prompt}".encode()).digest(len(content))
    return (np.frombuffer(content, np.uint8) ^ np.frombuffer(stream, np.uint8)).tobytes()
