"""Reads a model's safetensors weights, and rounds a matrix to 8 bits."""

import math
from pathlib import Path

import ml_dtypes  # noqa: F401  # Teaches NumPy bfloat16.
import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

from launcher.local_model.architecture import SERVE_IT
from launcher.local_model.errors import LocalModelError

_ROWS_AT_ONCE = 256


class Weights:
    """A file is opened again for each tensor, so that no more than one is in memory."""

    def __init__(self, folder: Path) -> None:
        self._files: dict[str, Path] = {}
        for file in folder.glob("model*.safetensors"):
            with safe_open(file, "numpy") as tensors:
                for name in tensors.keys():  # noqa: SIM118
                    self._files[name] = file
        if not self._files:
            raise LocalModelError(f"it has no safetensors weights. {SERVE_IT}")

    def __contains__(self, name: str) -> bool:
        return name in self._files

    def __getitem__(self, name: str) -> NDArray[np.floating]:
        with safe_open(self._files[name], "numpy") as tensors:
            return np.asarray(tensors.get_tensor(name))


def quantise(matrix: NDArray[np.floating]) -> tuple[NDArray[np.uint8], NDArray[np.float32]]:
    """Return each row's blocks as bytes in which 128 is zero, and each block's scale."""
    rows, columns = matrix.shape
    blocks = matrix.reshape(rows, -1, math.gcd(columns, 128))
    values, scales = np.empty(blocks.shape, np.uint8), np.empty(blocks.shape[:2], np.float32)
    for start in range(0, rows, _ROWS_AT_ONCE):
        part = slice(start, start + _ROWS_AT_ONCE)
        exact = blocks[part].astype(np.float32)
        scales[part] = np.maximum(np.abs(exact).max(axis=-1), 1e-30) / 127
        values[part] = np.rint(exact / scales[part, :, None]) + 128
    return values, scales
