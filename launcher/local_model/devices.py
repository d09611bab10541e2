"""Chooses between the CPU and a GPU by trying both once, since a built-in GPU may be the slower."""

import functools
import importlib.util
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from launcher.local_model.architecture import Architecture
from launcher.local_model.engine import Engine

CHOICE = "device.txt"
_PROMPT = list(range(100, 164))
_WRITTEN_TOKENS = 8
_LEAST_CORRELATION = 0.98


def fastest_engine(folder: Path, shape: Architecture) -> Engine:
    """Load the model on the device that `folder`'s device.txt names, which is written at the first load."""
    choice, gpu = folder / CHOICE, find_gpu()
    if gpu and not choice.exists():
        # Written first, so that a driver that crashes the process is not tried again.
        choice.write_text("cpu")
        with suppress(Exception):
            if _gpu_is_better(folder, shape, gpu):
                choice.write_text("gpu")
    if gpu and choice.read_text().strip() == "gpu":
        # Another program may have taken its memory since.
        with suppress(Exception):
            return Engine(folder, shape, gpu)
    return Engine(folder, shape)


@functools.cache
def find_gpu() -> Any:
    """Return a GPU that WebGPU can drive, through Metal or Vulkan, or None."""
    if not importlib.util.find_spec("onnxruntime_ep_webgpu"):
        return None
    import onnxruntime_ep_webgpu as plugin  # Not every machine has it.

    with suppress(Exception):
        onnxruntime.register_execution_provider_library("webgpu", plugin.get_library_path())
    return next((one for one in onnxruntime.get_ep_devices() if one.ep_name == plugin.get_ep_name()), None)


def _gpu_is_better(folder: Path, shape: Architecture, gpu: Any) -> bool:
    gpu_seconds, gpu_logits = _trial(Engine(folder, shape, gpu))
    cpu_seconds, cpu_logits = _trial(Engine(folder, shape))
    return gpu_seconds < cpu_seconds and bool(np.corrcoef(gpu_logits, cpu_logits)[0, 1] > _LEAST_CORRELATION)


def _trial(engine: Engine) -> tuple[float, NDArray[np.float32]]:
    """Time the second of two short calls, since a GPU compiles its programs during the first."""
    for _ in range(2):
        began = time.perf_counter()
        logits = engine.logits(_PROMPT, 0, 1)
        for written in range(_WRITTEN_TOKENS):
            logits = engine.logits([_PROMPT[written]], len(_PROMPT) + written, 1)
    return time.perf_counter() - began, logits[0]
