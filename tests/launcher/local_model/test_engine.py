"""The converted graph against the model's definition in plain NumPy, and the choice of a device."""

import os
import subprocess
import sys
import threading
from itertools import islice

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from safetensors.numpy import load_file

from launcher.assets import PACKAGES
from launcher.local_model import decoding, devices, prompt_cache, storage
from launcher.local_model.architecture import read_architecture
from launcher.local_model.engine import Engine
from launcher.local_model.prompt_cache import PromptCache
from launcher.local_model.weights import quantise

TOKENS = np.random.default_rng(1).integers(2, 256, 40).tolist()
PLAIN = 100.0 ** -(np.arange(8) / 8)
LLAMA3 = {"factor": 8, "low_freq_factor": 1, "high_freq_factor": 4, "original_max_position_embeddings": 64}
FAMILIES = {
    "llama": {},
    "smollm3": {"no_rope_layers": [1, 0]},
    "qwen2": {"extra_tensors": {"self_attn.q_proj.bias": (64,), "self_attn.v_proj.bias": (32,)}},
    "qwen3": {"extra_tensors": {"self_attn.q_norm.weight": (16,), "self_attn.k_norm.weight": (16,)}},
}


def converted(folder):
    shape = read_architecture(folder)
    return storage.converted(folder, shape, lambda: None), shape


def exact_logits(folder, tokens, rotary):
    weights = {name: array.astype(float) for name, array in load_file(folder / "model.safetensors").items()}
    turn = np.exp(1j * np.outer(range(len(tokens)), PLAIN))[:, None]

    def norm(x, name):
        scale = weights.get(f"{name}.weight")
        return x if scale is None else x / np.sqrt((x**2).mean(-1, keepdims=True) + 1e-6) * scale

    def linear(x, name):
        return x @ weights[f"{name}.weight"].T + weights.get(f"{name}.bias", 0)

    def heads(x, name, rotate):
        x = norm(linear(x, f"{name}_proj").reshape(len(x), -1, 16), f"{name}_norm")
        pairs = (x[..., :8] + 1j * x[..., 8:]) * (turn if rotate else 1)
        return np.concatenate([pairs.real, pairs.imag], -1).repeat(4 // x.shape[1], 1)

    hidden = weights["model.embed_tokens.weight"][tokens]
    for number, rotate in enumerate(rotary):
        layer = f"model.layers.{number}"
        x = norm(hidden, f"{layer}.input_layernorm")
        q, k, v = (heads(x, f"{layer}.self_attn.{part}", rotate and part != "v") for part in "qkv")
        scores = np.tril(np.exp(np.einsum("ahd,bhd->hab", q, k) / 4))
        mixed = np.einsum("hab,bhd->ahd", scores / scores.sum(-1, keepdims=True), v).reshape(len(x), -1)
        hidden = hidden + linear(mixed, f"{layer}.self_attn.o_proj")
        x = norm(hidden, f"{layer}.post_attention_layernorm")
        gate = linear(x, f"{layer}.mlp.gate_proj")
        gated = gate / (1 + np.exp(-gate)) * linear(x, f"{layer}.mlp.up_proj")
        hidden = hidden + linear(gated, f"{layer}.mlp.down_proj")
    return linear(norm(hidden, "model.norm"), "lm_head")


@pytest.mark.parametrize("family", FAMILIES)
def test_logits_match_the_definition_when_read_in_pieces_and_after_going_back(publish, family):
    folder = publish(model_type=family, **FAMILIES[family])
    engine = Engine(*converted(folder))
    first = engine.logits(TOKENS[:30], 0, 30)
    engine.logits([5, 6, 7], 30, 1)
    found = np.concatenate([first, engine.logits(TOKENS[30:39], 30, 9), engine.logits(TOKENS[39:], 39, 1)])
    exact = exact_logits(folder, TOKENS, FAMILIES[family].get("no_rope_layers", [1, 1]))
    assert np.linalg.norm(found - exact) < 0.08 * np.linalg.norm(exact)


def test_llama_3_slows_only_the_long_waves(publish):
    slowed = PLAIN / read_architecture(publish(rope_scaling={"rope_type": "llama3", **LLAMA3})).frequencies
    assert slowed[:2] == pytest.approx(1) and 1 < slowed[2] < slowed[3] < 8 and slowed[5:] == pytest.approx(8)


def test_the_context_ends_at_a_sliding_window_that_is_in_use(publish):
    assert read_architecture(publish(sliding_window=99)).context == 99
    assert read_architecture(publish(sliding_window=99, use_sliding_window=False)).context == 400


def test_rounding_is_within_half_a_step_even_for_a_block_of_zeros():
    matrix = np.random.default_rng(0).normal(size=(300, 256)).astype(np.float32)
    matrix[7] = 0
    values, scales = quantise(matrix)
    error = (values - 128.0) * scales[..., None] - matrix.reshape(values.shape)
    assert (abs(error) <= scales[..., None] * 0.501).all()


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.lists(st.integers(0, 2), max_size=30))
def test_a_guess_continues_an_earlier_occurrence_of_the_ending(tokens):
    text, guessed = bytes(tokens), bytes(decoding.guess(tokens, 5))
    assert bool(guessed) == (len(text) > 2 and text[-2:] in text[:-1])
    assert text[-2:] + guessed in text


def test_guessing_and_the_cache_change_no_token_and_spare_the_shared_start(publish, monkeypatch, tmp_path):
    engine, fresh = (Engine(*converted(publish())) for _ in range(2))
    decoder, starts, logits = decoding.Decoder(engine, PromptCache(tmp_path, []), ()), [], engine.logits
    monkeypatch.setattr(engine, "logits", lambda *given: starts.append(given[1]) or logits(*given))
    for prompt in (TOKENS * 7, TOKENS * 7 + TOKENS[:9]):
        starts.clear()
        plain = list(prompt)
        for _ in range(8):
            plain.append(int(fresh.logits(plain, 0, 1).argmax()))
        assert list(islice(decoder.continuation(prompt, threading.Event()), 8)) == plain[len(prompt) :]
    assert min(starts) >= len(TOKENS * 7)


@pytest.fixture
def new_run(publish, tmp_path):
    """Returns a new process's first tokens for a prompt, where it began to read, and its engine."""
    model = converted(publish())

    def run(prompt):
        engine, starts = Engine(*model), []
        logits = engine.logits
        engine.logits = lambda *given: starts.append(given[1]) or logits(*given)
        decoder = decoding.Decoder(engine, PromptCache(tmp_path / "prompts", engine.cache), ())
        return list(islice(decoder.continuation(prompt, threading.Event()), 8)), starts[0], engine

    return run


def test_a_later_run_reads_only_what_follows_the_stored_blocks(new_run, tmp_path):
    prompt = TOKENS * 7
    first, start, _ = new_run(prompt)
    assert (start, new_run(prompt)[:2]) == (0, (first, 256))
    assert new_run([*prompt[:200], 1, *prompt[201:]])[1] == 128
    assert new_run([1, *prompt[1:]])[1] == 0
    for file in (tmp_path / "prompts").iterdir():
        file.write_bytes(file.read_bytes()[:-1024])
    assert new_run(prompt)[:2] == (first, 0)


def test_a_stored_block_shows_nothing_and_old_ones_make_room(new_run, tmp_path, monkeypatch):
    engine = new_run(TOKENS * 4)[2]
    (file,) = (tmp_path / "prompts").iterdir()
    assert engine.cache[0][0, 0, 5].tobytes() not in file.read_bytes()
    monkeypatch.setattr(prompt_cache, "MOST_BYTES", 2 * file.stat().st_size)
    os.utime(file, (0, 0))
    new_run(TOKENS[::-1] * 7)
    assert len(list(file.parent.iterdir())) == 2 and not file.exists()


@pytest.mark.parametrize(
    ("gpu_trial", "chosen"),
    [((1, [1, 2, 4]), "gpu"), ((9, [1, 2, 4]), None), ((1, [4, 2, 1]), None), (RuntimeError(), None)],
    ids=["faster", "slower", "wrong", "broken"],
)
def test_a_gpu_is_tried_once_and_kept_only_if_it_is_faster_and_right(
    tmp_path, monkeypatch, gpu_trial, chosen
):
    tried = []

    def trial(device):
        tried.append(device)
        if isinstance(gpu_trial, Exception):
            raise gpu_trial
        return gpu_trial if device else (5, [1, 2, 4])

    monkeypatch.setattr(devices, "find_gpu", lambda: "gpu")
    monkeypatch.setattr(devices, "Engine", lambda folder, shape, gpu=None: gpu)
    monkeypatch.setattr(devices, "_trial", trial)
    assert [devices.fastest_engine(tmp_path, None) for _ in range(2)] == [chosen] * 2
    assert tried.count("gpu") == 1


def test_onnx_runtimes_telemetry_is_off_before_it_is_imported():
    script = """
import os, sys
os.environ["ORT_DISABLE_TELEMETRY"] = "0"
def watch(event, details):
    if event == "import" and details[0] == "onnxruntime":
        os._exit(10 + int(os.environ["ORT_DISABLE_TELEMETRY"]))
sys.addaudithook(watch)
import launcher.providers.local
"""
    assert subprocess.run([sys.executable, "-c", script], cwd=PACKAGES).returncode == 11
