import json
import shutil
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import psutil
import pytest
from huggingface_hub import constants
from hypothesis import given, settings
from hypothesis import strategies as st

from launcher.local_model import decoding
from launcher.local_model.model import LocalModel, LocalModelError
from quill.contract.requests import ChatTurn, Complete
from tests.running import cli

SMALL = "HuggingFaceTB/SmolLM2-135M-Instruct"
CODE = 'totals = df.groupby("region")["revenue"].sum()\nprint(totals)'
ASK = f"Repeat this code with units in place of revenue:\n{CODE}"


def chat(*texts, **fields):
    turns = [ChatTurn(role=("user", "assistant")[n % 2], text=text) for n, text in enumerate(texts)]
    return Complete(messages=turns, **fields)


def reply(model, request, max_tokens=30):
    return model.complete(request, max_tokens, threading.Event())


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.lists(st.integers(0, 2), max_size=30))
def test_a_guess_continues_an_earlier_occurrence_of_the_ending(tokens):
    text, guessed = bytes(tokens), bytes(decoding.guess(tokens, 5))
    assert bool(guessed) == (len(text) > 2 and text[-2:] in text[:-1])
    assert text[-2:] + guessed in text


def test_a_malformed_id_is_explained():
    with pytest.raises(LocalModelError, match="OWNER/NAME"):
        LocalModel("not/a/model id", print).load()


@pytest.mark.parametrize(("code", "advice"), [("RepoNotFound", "has no model"), ("GatedRepo", "gated")])
def test_the_hubs_refusal_is_explained(monkeypatch, tmp_path, code, advice):
    class Hub(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(401)
            self.send_header("X-Error-Code", code)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Hub) as hub:
        threading.Thread(target=hub.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setattr(constants, "ENDPOINT", f"http://127.0.0.1:{hub.server_port}")
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
        with pytest.raises(LocalModelError, match=advice):
            LocalModel("owner/name", print).load()
        hub.shutdown()


@pytest.fixture(scope="module")
def model():
    return LocalModel(SMALL, print)


@pytest.fixture
def folder(model, tmp_path):
    """A copy of the small model that a test may spoil."""
    for file in model._download().iterdir():
        if file.suffix == ".json":
            shutil.copy(file, tmp_path)
        else:
            (tmp_path / file.name).symlink_to(file)
    return tmp_path


@pytest.mark.full
def test_replies_are_those_of_transformers_own_greedy_decoding(model):
    tokenizer, decoder = model._load()
    for request in (chat(ASK), chat(ASK, CODE, "Now with cost."), chat("one two " * 200), chat("Hi!")):
        turns = [{"role": turn.role, "content": turn.text} for turn in request.messages]
        prompt = tokenizer.apply_chat_template(turns, add_generation_prompt=True, return_tensors="pt")
        length = prompt["input_ids"].shape[1]
        expected = decoder._model.generate(**prompt, do_sample=False, max_new_tokens=20)[0, length:]
        completion = reply(model, request, 20)
        assert completion.text == tokenizer.decode(expected, skip_special_tokens=True)
        assert completion.input_tokens == length


@pytest.mark.full
def test_a_longer_conversation_is_read_from_where_the_last_one_ended(model):
    first = reply(model, chat("one two " * 100), 1)
    with model._load()[1]._model.register_forward_pre_hook(lambda _, args: read.append(args[0].shape[1])):
        read = []
        second = reply(model, chat("one two " * 100, "three", "Go on."), 1)
    assert sum(read) <= second.input_tokens - first.input_tokens + decoding.GUESSED_TOKENS


@pytest.mark.full
def test_reply_ends_at_a_stop_string_or_is_marked_as_cut(model):
    whole = reply(model, chat(ASK), 12)
    assert (whole.output_tokens, whole.truncated) == (12, True)
    stop = whole.text[5:12]
    stopped = reply(model, chat(ASK, stop=[stop]))
    assert (stopped.text, stopped.truncated) == (whole.text.partition(stop)[0], False)


@pytest.mark.full
def test_a_cancelled_call_writes_nothing(model):
    cancelled = threading.Event()
    cancelled.set()
    assert model.complete(chat(ASK), 30, cancelled).output_tokens == 0


@pytest.mark.full
def test_a_prompt_past_the_context_is_refused(model):
    with pytest.raises(LocalModelError, match="can read 8,192"):
        reply(model, chat("one two " * 5000))


@pytest.mark.full
def test_too_little_memory_is_said_before_loading(monkeypatch):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=1e8))
    with pytest.raises(LocalModelError, match=r"needs about 0\.6 GB"):
        LocalModel(SMALL, print).load()


@pytest.mark.full
def test_pickled_weights_are_refused(folder):
    (folder / "model.safetensors").rename(folder / "pytorch_model.bin")
    with pytest.raises(LocalModelError, match="no safetensors"):
        LocalModel(str(folder), print).load()


@pytest.mark.full
def test_a_models_own_code_never_runs(folder):
    own = {"model_type": "own", "auto_map": {"AutoConfig": "own.Config", "AutoModelForCausalLM": "own.Model"}}
    (folder / "config.json").write_text(json.dumps(own))
    (folder / "own.py").write_text(f"open({str(folder / 'ran')!r}, 'w')")
    with pytest.raises(LocalModelError, match="can't be loaded"):
        LocalModel(str(folder), print).load()
    assert not (folder / "ran").exists()


@pytest.mark.full
def test_the_command_line_runs_it_and_exits_quietly(tmp_path):
    done = cli(tmp_path, "Which region leads?", "--model", f"local:{SMALL}", "--max-steps", 1, "--json")
    assert json.loads(done.stdout)["usage"]["model_calls"] == 1
    assert "leaked" not in done.stderr
