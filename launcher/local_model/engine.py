"""Runs a converted model with ONNX Runtime, on the CPU or a GPU, and keeps its attention cache."""

import math
import mmap
import os
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from launcher.local_model.architecture import Architecture

GRAPH = "model.onnx"
DATA = "weights.bin"
EMBEDDINGS = "embeddings.npy"
_FATAL_ONLY = 4


def cache_names(layer: int) -> dict[str, str]:
    """Return the graph's inputs for a layer's keys and values, each with the output that extends it."""
    return {f"past_{part}_{layer}": f"present_{part}_{layer}" for part in ("keys", "values")}


class Engine:
    def __init__(self, folder: Path, shape: Architecture, gpu: Any = None) -> None:
        """`gpu` is one of ONNX Runtime's devices."""
        options = onnxruntime.SessionOptions()
        options.log_severity_level = _FATAL_ONLY
        threads = os.environ.get("OMP_NUM_THREADS", "")
        options.intra_op_num_threads = int(threads) if threads.isdecimal() else 0
        if gpu:
            options.add_provider_for_devices([gpu], {})
        providers = None if gpu else ["CPUExecutionProvider"]
        self._session = onnxruntime.InferenceSession(
            folder / GRAPH, options, providers, enable_fallback=False
        )
        self._embeddings = np.load(folder / EMBEDDINGS, mmap_mode="r")
        self._binding = self._session.io_binding()
        self._binding.bind_output("logits")  # Outputs keep the order in which they were first bound.
        self._buffers = []
        self.cache: list[NDArray[np.float32]] = []
        """Each layer's keys and values, unless they are on a GPU."""
        for layer in range(len(shape.rotary_layers)):
            for past, present in cache_names(layer).items():
                self._buffers.append(buffer := self._allocate(shape.cache_shape, gpu))
                self._binding.bind_ortvalue_input(past, buffer)
                self._binding.bind_ortvalue_output(present, buffer)
        self.context = shape.context

    def logits(self, tokens: list[int], start: int, last: int) -> NDArray[np.float32]:
        """Read `tokens` from position `start`, in place of what was there. Score what follows the last few."""
        length = start + len(tokens)
        inputs = {
            "embeddings": self._embeddings[tokens][None].astype(np.float32),
            "last_position": np.array([length - 1], np.int32),
            "length": np.array(length, np.int32),
            "first": np.array([-last], np.int64),
        }
        for name, value in inputs.items():
            self._binding.bind_cpu_input(name, value)
        self._binding.bind_output("logits")
        self._session.run_with_iobinding(self._binding)
        return np.array(self._binding.get_outputs()[0].numpy()[0])

    def _allocate(self, shape: tuple[int, ...], gpu: Any) -> Any:
        if gpu:
            memory = gpu.memory_info(onnxruntime.OrtDeviceMemoryType.DEFAULT)
            return onnxruntime.OrtValue.ortvalue_from_shape_and_type(shape, np.float32, memory_info=memory)
        # Mapped memory is taken only as the conversation grows into it.
        self.cache.append(np.frombuffer(mmap.mmap(-1, math.prod(shape) * 4), np.float32).reshape(shape))
        return onnxruntime.OrtValue.ortvalue_from_numpy(self.cache[-1])
