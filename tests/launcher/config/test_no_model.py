import pytest

from launcher.config import no_model
from tests.hosts import free_port
from tests.running import cli
from tests.sites import Site, respond, stall

NAMES = ["nomic-embed-text", "qwen3:8b", "my model; rm", "\x1b[2J"]


def test_a_server_on_this_machine_is_named_and_sent_nothing(tmp_path):
    with Site({"/v1/models": respond({"data": [{"id": name} for name in NAMES]})}) as server:
        done = cli(tmp_path, "A secret question?", QUILL_LOCAL_PORTS=f"{free_port()}, {server.port}")
    offers = [line.strip() for line in done.stderr.splitlines() if server.url in line]
    assert offers == [f"--base-url {server.url}/v1 --model {name}" for name in ("qwen3:8b", "'my model; rm'")]
    assert (done.returncode, server.targets) == (3, ["/v1/models"])


@pytest.mark.parametrize("page", ["<html>", respond({"data": None}), respond({"data": [{"id": 7}]}), stall])
def test_any_other_server_is_passed_over_and_the_local_model_offered(page, monkeypatch):
    monkeypatch.setattr(no_model, "_SECONDS", 0.2)
    with Site({"/v1/models": page}) as server:
        message = no_model.advice({"QUILL_LOCAL_PORTS": str(server.port)})
    assert server.url not in message and no_model.LOCAL_MODEL in message
