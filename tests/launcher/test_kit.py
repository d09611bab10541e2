import io
from dataclasses import replace

import pytest
import yaml

from launcher.assets import ALLOWLIST
from launcher.errors import UsageError
from launcher.export.kit import descriptor
from launcher.image import host
from policy.options import GatewayOptions
from quill.contract.limits import Limits
from tests.running import docker_run

OPTIONS = GatewayOptions(ALLOWLIST, {"analyst": "a-model"}, hf_token="hf_hunter2")
MODEL = {"hosts": ["router.huggingface.co"], "methods": ["POST"], "paths": ["/v1/chat/completions"]}


def capabilities(**options):
    kit = yaml.safe_load(descriptor(replace(OPTIONS, **options), Limits(), "quill-sandbox"))
    return {
        item["type"].removeprefix("com.docker.sandbox/"): item.get("config") for item in kit["capabilities"]
    }


def test_the_kit_is_a_workload_built_on_the_image():
    text = descriptor(OPTIONS, Limits(), "quill-sandbox:1")
    kit = yaml.safe_load(text)
    assert text.startswith("# syntax=docker/sandbox-kit:3\n") and "hunter2" not in text
    assert (kit["schemaVersion"], kit["kind"], kit["build"].splitlines()[0]) == (
        "3",
        "workload",
        "FROM quill-sandbox:1",
    )
    assert set(kit) == {
        "schemaVersion",
        "kind",
        "displayName",
        "description",
        "licenses",
        "build",
        "capabilities",
    }


@pytest.mark.full
def test_the_kits_image_has_what_sbx_expects_and_starts_a_sandbox(engine, image):
    first, _, rest = yaml.safe_load(descriptor(OPTIONS, Limits(), image))["build"].partition("\n")
    # A base that was made from Debian's packages names no mirror.
    mirrors = "".join(f"RUN echo {line} >> /etc/apt/sources.list\n" for line in host.debian_sources())
    recipe = io.BytesIO(f"{first}\nUSER root\n{mirrors}{rest}".encode())
    built = engine.images.build(fileobj=recipe, network_mode="host", forcerm=True)[0].id
    try:
        script = 'curl -V >&2 && git -v >&2 && test -w "$BASH_ENV" -a -w . && getent passwd $(id -u)'
        user = docker_run(built, "-c", script, flags=["--entrypoint=/bin/bash"]).stdout
        assert user == "agent:x:1000:1000::/home/agent:/bin/bash\n"
        assert "backend starts" in docker_run(built, "doctor", "--base-url=http://127.0.0.1:9").stdout
    finally:
        engine.images.remove(built)


@pytest.mark.parametrize("web", ["off", "ask"])
def test_without_approval_only_the_model_is_reachable(web):
    inject = {"domain": "router.huggingface.co", "header": "Authorization", "format": "Bearer %s"}
    assert capabilities(web=web) == {
        "sbx@1": None,
        "network-policy@2": {"runtime": {"allow": [MODEL]}},
        "credential@1": {
            "service": "huggingface",
            "phase": "runtime",
            "apiKey": {"name": "HF_TOKEN", "proxyManaged": True, "inject": [inject]},
        },
        "resources@1": {"cpu": 2, "memory": "2048m"},
    }


def test_approval_adds_the_web_rules_still_bounded():
    allowed = capabilities(web="approved")["network-policy@2"]["runtime"]["allow"]
    assert {"hosts": ["en.wikipedia.org"], "methods": ["GET"], "paths": ["/wiki/**"]} in allowed


def test_a_base_url_replaces_the_router_and_its_token():
    found = capabilities(base_url="https://llm.test/v1", api_key="sk-1")
    assert found["network-policy@2"]["runtime"]["allow"] == [MODEL | {"hosts": ["llm.test:443"]}]
    key = found["credential@1"]["apiKey"]
    assert (key["name"], key["inject"][0]["domain"]) == ("QUILL_API_KEY", "llm.test")


def test_denials_carry_over(tmp_path):
    rule = {"hosts": ["*.a.test"], "methods": ["GET"], "paths": ["/**"]}
    policy = {
        "version": 1,
        "install": [],
        "runtime": [rule | {"name": "no", "decision": "deny", "reason": "No."}],
    }
    (tmp_path / "p.yaml").write_text(yaml.safe_dump(policy))
    assert capabilities(policy_file=tmp_path / "p.yaml")["network-policy@2"]["runtime"]["deny"] == [rule]


def test_what_a_kit_cannot_say_is_refused_not_widened():
    with pytest.raises(UsageError, match="wildcard"):
        capabilities(web="ask", allow_hosts=("*.a.test",))
    with pytest.raises(UsageError, match="--image"):
        descriptor(OPTIONS, Limits(), "x\nRUN true")
