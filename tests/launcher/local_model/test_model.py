import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import psutil
import pytest
from huggingface_hub import constants

from launcher.local_model import convert
from launcher.local_model.errors import LocalModelError
from launcher.local_model.model import LocalModel
from quill.contract.requests import ChatTurn, Complete
from tests.running import cli

SMALL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def reply(model, text="w1 w2 w3", max_tokens=12, cancelled=None, **fields):
    request = Complete(messages=[ChatTurn(role="user", text=text)], **fields)
    return model.complete(request, max_tokens, cancelled or threading.Event())


def opened(folder):
    return LocalModel(str(folder), print)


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


def test_a_reply_ends_at_a_stop_text_or_an_end_token_or_is_marked_as_cut(publish):
    folder = publish()
    whole = reply(opened(folder))
    assert (whole.input_tokens, whole.output_tokens, whole.truncated) == (3, 12, True)
    stop = whole.text[5:12]
    stopped = reply(opened(folder), stop=[stop])
    assert (stopped.text, stopped.truncated) == (whole.text.partition(stop)[0], False)
    first = opened(folder).load()[0].encode([ChatTurn(role="user", text=whole.text)])[0]
    (folder / "generation_config.json").write_text(json.dumps({"eos_token_id": [first]}))
    assert reply(opened(folder)).output_tokens == 0


def test_a_cancelled_call_writes_nothing(publish):
    cancelled = threading.Event()
    cancelled.set()
    assert reply(opened(publish()), cancelled=cancelled).output_tokens == 0


def test_the_context_can_be_filled_but_not_passed(publish):
    model = opened(publish())
    assert reply(model, "w1 w2 " * 198).output_tokens == 4
    with pytest.raises(LocalModelError, match="can read 400"):
        reply(model, "w1 w2 " * 200)


def test_a_model_is_converted_once_and_again_when_it_changes(publish):
    notes, folder = [], publish()
    for _ in range(2):
        LocalModel(str(folder), notes.append).load()
    LocalModel(str(publish(rope_theta=50.0)), notes.append).load()
    assert [note.split()[0] for note in notes] == [
        "Converting",
        "Loading",
        "Loading",
        "Converting",
        "Loading",
    ]


def test_a_conversion_that_fails_leaves_nothing_to_load(publish, monkeypatch, converted_models):
    def full_disk(matrix):
        raise OSError("No space left on device")

    monkeypatch.setattr(convert, "quantise", full_disk)
    with pytest.raises(LocalModelError, match="No space left"):
        opened(publish()).load()
    assert not [path for path in converted_models.iterdir() if path.is_dir()]


def test_too_little_memory_is_said_before_loading(publish, monkeypatch):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=1e4))
    with pytest.raises(LocalModelError, match="GB of memory"):
        opened(publish()).load()


def test_pickled_weights_are_refused(publish):
    folder = publish()
    (folder / "model.safetensors").rename(folder / "pytorch_model.bin")
    with pytest.raises(LocalModelError, match="no safetensors"):
        opened(folder).load()


@pytest.mark.parametrize(
    "config",
    [{"model_type": "gemma3"}, {"rope_scaling": {"type": "yarn"}}, {"quantization_config": {"bits": 4}}],
)
def test_a_model_that_would_run_wrongly_is_refused_with_another_way(publish, config):
    with pytest.raises(LocalModelError, match="--base-url"):
        opened(publish(**config)).load()


def test_a_chat_template_cannot_reach_python(publish):
    folder = publish()
    (folder / "chat_template.jinja").write_text("{{ strftime_now.__self__.__name__.upper() }}")
    with pytest.raises(LocalModelError, match="unsafe"):
        reply(opened(folder))


@pytest.mark.full
def test_a_real_model_gives_a_sensible_reply():
    assert "Paris" in reply(opened(SMALL), "What is the capital of France?").text


def test_the_command_line_runs_it_and_exits_quietly(publish, tmp_path):
    model = f"local:{publish(max_position_embeddings=600)}"
    options = ["--model", model, "--max-steps", 1, "--backend", "process", "--json"]
    done = cli(tmp_path, "Which region leads?", *options, HF_ASSETS_CACHE=str(tmp_path / "assets"))
    assert json.loads(done.stdout)["usage"]["model_calls"] == 1
    assert "Traceback" not in done.stderr and "onnxruntime" not in done.stderr
