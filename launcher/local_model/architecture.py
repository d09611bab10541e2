"""A model's shape, read from its config.json. Llama and its close relatives are supported."""

import json
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from launcher.local_model.errors import LocalModelError

MODEL_TYPES = ("llama", "mistral", "qwen2", "qwen3", "smollm3")
LONGEST_CONTEXT = 12_288
"""With a full attention cache of this length, the default model stays under 6 GB."""
SERVE_IT = "Choose another model, or serve this one with Ollama or llama.cpp and use --base-url."


@dataclass(frozen=True)
class Architecture:
    width: int
    heads: int
    cache_heads: int
    head_size: int
    rotary_layers: tuple[bool, ...]
    """For each layer, whether it has rotary position embeddings."""
    frequencies: NDArray[np.float64]
    epsilon: float
    context: int

    @property
    def cache_shape(self) -> tuple[int, ...]:
        """The shape of one layer's keys, and of its values."""
        return 1, self.cache_heads, self.context, self.head_size


def read_architecture(folder: Path) -> Architecture:
    config = json.loads((folder / "config.json").read_bytes())
    if (kind := config.get("model_type")) not in MODEL_TYPES:
        raise LocalModelError(f"its type is {kind!r}, and Quill runs {', '.join(MODEL_TYPES)}. {SERVE_IT}")
    if config.get("quantization_config") or config["hidden_act"] != "silu":
        raise LocalModelError(f"it is already quantised, or its activation is not SiLU. {SERVE_IT}")
    heads, layers = config["num_attention_heads"], config["num_hidden_layers"]
    head_size = config.get("head_dim") or config["hidden_size"] // heads
    # Within its window, sliding attention is the same as full attention.
    window = config.get("use_sliding_window", True) and config.get("sliding_window")
    return Architecture(
        width=config["hidden_size"],
        heads=heads,
        cache_heads=config.get("num_key_value_heads") or heads,
        head_size=head_size,
        # Despite the name, a 1 in this list marks a layer that has them.
        rotary_layers=tuple(map(bool, config.get("no_rope_layers", [1] * layers)[:layers])),
        frequencies=_frequencies(config, head_size),
        epsilon=config["rms_norm_eps"],
        context=min(config["max_position_embeddings"], window or LONGEST_CONTEXT, LONGEST_CONTEXT),
    )


def _frequencies(config: dict[str, Any], head_size: int) -> NDArray[np.float64]:
    rope = config | (config.get("rope_parameters") or config.get("rope_scaling") or {})
    plain: NDArray[np.float64] = rope.get("rope_theta", 10_000.0) ** -(np.arange(0, head_size, 2) / head_size)
    kind = rope.get("rope_type") or rope.get("type") or "default"
    if kind not in ("default", "llama3") or rope.get("partial_rotary_factor", 1) != 1:
        raise LocalModelError(f"its position embeddings ({kind}) are not supported. {SERVE_IT}")
    if kind == "default":
        return plain
    turns = rope["original_max_position_embeddings"] * plain / math.tau
    kept = np.interp(turns, (rope["low_freq_factor"], rope["high_freq_factor"]), (0, 1))
    return np.asarray(plain * (kept + (1 - kept) / rope["factor"]))
