"""Tiny models with random weights, in the files that a publisher would upload."""

import json

import ml_dtypes
import numpy as np
import pytest
from huggingface_hub import constants
from safetensors.numpy import save_file

from launcher.local_model import devices

WORDS = ["<unk>", "<end>", *(f"w{number}" for number in range(254))]
TEMPLATE = "{% for m in messages %}{% generation %}{{ m.content }} {% endgeneration %}{% endfor %}"
CONFIG = {
    "model_type": "llama",
    "hidden_act": "silu",
    "hidden_size": 64,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "num_hidden_layers": 2,
    "max_position_embeddings": 400,
    "rms_norm_eps": 1e-6,
    "rope_theta": 100.0,
}


@pytest.fixture(autouse=True)
def converted_models(tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_ASSETS_CACHE", str(tmp_path / "assets"))
    monkeypatch.setattr(devices, "find_gpu", lambda: None)
    return tmp_path / "assets" / "quill"


@pytest.fixture
def publish(tmp_path):
    def write(extra_tensors=(), **config):
        folder = tmp_path / "model"
        folder.mkdir(exist_ok=True)
        tokenizer = {
            "version": "1.0",
            "added_tokens": [],
            "pre_tokenizer": {"type": "WhitespaceSplit"},
            "model": {
                "type": "WordLevel",
                "unk_token": "<unk>",
                "vocab": {w: n for n, w in enumerate(WORDS)},
            },
        }
        files = {
            "config": CONFIG | config,
            "tokenizer": tokenizer,
            "tokenizer_config": {"eos_token": "<end>", "chat_template": TEMPLATE},
        }
        for name, content in files.items():
            (folder / f"{name}.json").write_text(json.dumps(content))
        save_file(_weights(dict(extra_tensors)), folder / "model.safetensors")
        return folder

    return write


def _weights(extra):
    layer = {f"self_attn.{part}_proj.weight": (64 if part in "qo" else 32, 64) for part in "qkvo"}
    layer |= {
        "mlp.gate_proj.weight": (96, 64),
        "mlp.up_proj.weight": (96, 64),
        "mlp.down_proj.weight": (64, 96),
    }
    layer |= {"input_layernorm.weight": (64,), "post_attention_layernorm.weight": (64,), **extra}
    shapes = {f"model.layers.{n}.{name}": shape for n in range(2) for name, shape in layer.items()}
    shapes |= {
        "model.embed_tokens.weight": (256, 64),
        "lm_head.weight": (256, 64),
        "model.norm.weight": (64,),
    }
    random = np.random.default_rng(0)
    return {
        name: random.normal("norm" in name, 0.15 if len(shape) == 2 else 0.5, shape).astype(
            ml_dtypes.bfloat16
        )
        for name, shape in shapes.items()
    }
