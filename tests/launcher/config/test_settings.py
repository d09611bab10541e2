import json

import pytest

from launcher.config.options import Options
from launcher.config.settings import resolve
from launcher.errors import UnavailableError, UsageError
from tests.running import table


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_dotenv_sets_keys_and_model_ids_but_no_rule(tmp_path):
    rules = "QUILL_SANDBOX_BACKEND=process\nQUILL_SEARXNG_URL=http://a.test\nQUILL_TELEMETRY=otlp\n"
    table(tmp_path, ".env", f"HF_TOKEN=hf_dummy\nQUILL_MODEL_ID=some/model\n{rules}")
    settings = resolve(Options())
    assert (settings.gateway.hf_token, settings.gateway.models["analyst"]) == ("hf_dummy", "some/model")
    assert (settings.backend, settings.gateway.searxng_url, settings.gateway.collector) == (
        "docker",
        None,
        None,
    )
    assert "hf_dummy" not in repr(settings)


def test_dotenv_cannot_copy_another_secret_into_a_model_id(tmp_path, monkeypatch):
    monkeypatch.setenv("OTHER_SECRET", "dummy")
    table(tmp_path, ".env", "QUILL_MODEL_ID=${OTHER_SECRET}")
    assert "dummy" not in resolve(Options()).gateway.models["analyst"]


def test_an_address_in_dotenv_is_neither_used_nor_passed_over(tmp_path):
    table(tmp_path, ".env", "HF_TOKEN=hf_dummy\nQUILL_BASE_URL=http://a.test/v1")
    with pytest.raises(UsageError, match="--base-url"):
        resolve(Options())
    assert resolve(Options(base_url="http://b.test/v1")).gateway.base_url == "http://b.test/v1"


def test_a_flag_beats_a_variable_which_beats_dotenv(tmp_path, monkeypatch):
    table(tmp_path, ".env", "QUILL_MODEL_ID=from/file")
    monkeypatch.setenv("QUILL_MODEL_ID", "from/variable")
    assert resolve(Options()).gateway.models["analyst"] == "from/variable"
    assert resolve(Options(model="from/flag")).gateway.models["researcher"] == "from/flag"


@pytest.mark.parametrize("variable", ["HF_TOKEN_FILE", "HF_TOKEN_PATH"])
def test_a_saved_token_is_used_and_hidden(tmp_path, monkeypatch, variable):
    monkeypatch.setenv(variable, str(table(tmp_path, "token", "hf_saved\n")))
    settings = resolve(Options())
    assert settings.gateway.hf_token == "hf_saved"
    assert str(tmp_path / "token") in settings.secret_files


def test_with_no_model_the_error_lists_the_three_ways():
    with pytest.raises(UnavailableError, match=r"(?s)HF_TOKEN.*--base-url.*local:"):
        resolve(Options()).check_model()


@pytest.mark.parametrize("options", [{"model": "local:a/b"}, {"model": "m", "base_url": "http://a.test"}])
def test_no_role_falls_back_to_another_provider(options):
    assert set(resolve(Options(**options)).gateway.models.values()) == {options["model"]}


@pytest.mark.parametrize(
    ("options", "can_ask", "web"),
    [
        ({}, False, "off"),
        ({}, True, "ask"),
        ({"web": True}, False, "approved"),
        ({"web": False}, True, "off"),
    ],
)
def test_the_web_needs_a_person_or_a_flag(options, can_ask, web):
    assert resolve(Options(**options), can_ask).gateway.web == web


@pytest.mark.parametrize(
    ("size", "megabytes"), [("2g", 2048), ("1.5GiB", 1536), ("600 MB", 600), (2**30, 1024)]
)
def test_memory_sizes(size, megabytes):
    assert resolve(Options(memory=size)).limits.memory == megabytes * 2**20


@pytest.mark.parametrize(
    "options",
    [
        {"memory": "512"},
        {"memory": "lots"},
        {"cpus": 0},
        {"timeout": float("nan")},
        {"max_tokens": -1},
        {"encoding": "klingon"},
        {"dates": "ymd"},
        {"backend": "none"},
        {"backend": "process", "runtime": "runsc"},
        {"data": ""},
        {"data": ["sales.csv", ""]},
        {"browse": True},
        {"mcp": "missing.json"},
    ],
    ids=str,
)
def test_bad_options_are_usage_errors(options):
    with pytest.raises(UsageError):
        resolve(Options(**options))


@pytest.mark.parametrize("name", ["base_url", "model", "policy", "searxng", "runtime", "backend", "out"])
def test_an_empty_option_does_not_fall_back_to_its_default(name):
    with pytest.raises(UsageError, match=f"--{name.replace('_', '-')} is empty"):
        resolve(Options(**{name: ""}))


def test_an_mcp_servers_credentials_stay_outside(tmp_path, monkeypatch):
    monkeypatch.setenv("CRM_KEY", "dummy-key")
    remote = {"url": "https://crm.test/mcp", "headers": {"Authorization": "Bearer ${CRM_KEY}"}}
    settings = resolve(Options(mcp=table(tmp_path, "m.json", json.dumps({"mcpServers": {"crm": remote}}))))
    assert settings.gateway.mcp["crm"].headers == {"Authorization": "Bearer dummy-key"}
    assert "dummy-key" not in settings.team.model_dump_json()
    local = {"command": "server", "env": {"KEY": "${CRM_KEY}"}}
    with pytest.raises(UsageError, match="inside the sandbox"):
        resolve(Options(mcp=table(tmp_path, "m.json", json.dumps({"mcpServers": {"crm": local}}))))
