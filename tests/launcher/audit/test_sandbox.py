"""`audit` must fail when the sandbox is not what was asked for."""

import json

import docker

from launcher import assets, cli
from tests.running import cli as run
from tests.running import table

TOKEN = "hf_dummy_token_of_this_test"


def test_an_engine_that_ignores_its_orders_fails_each_check(image, tmp_path, monkeypatch, capsys):
    create = docker.APIClient.create_container

    def careless(api, *arguments, host_config, **options):
        for key in (
            "ReadonlyRootfs",
            "CapDrop",
            "SecurityOpt",
            "Memory",
            "MemorySwap",
            "NanoCpus",
            "PidsLimit",
        ):
            del host_config[key]
        host_config |= {"NetworkMode": "host", "Tmpfs": {"/outputs": "size=128m"}}
        options |= {"user": "0", "environment": {"INNOCENT": TOKEN}}
        return create(api, *arguments, host_config=host_config, **options)

    monkeypatch.setattr(docker.APIClient, "create_container", careless)
    monkeypatch.setattr(cli, "unwind_on_signals", lambda: None)
    monkeypatch.setenv("HF_TOKEN", TOKEN)
    policy = table(
        tmp_path, "policy.yaml", assets.ALLOWLIST.read_text().replace("decision: ask", "decision: deny")
    )
    table(tmp_path, "image/locks/sandbox.txt", "smolagents==1.0\n")
    monkeypatch.setattr(assets, "ROOT", tmp_path)
    status = cli.main(["audit", "--json", "--backend=docker", f"--image={image}", f"--policy={policy}"])
    printed = capsys.readouterr().out
    report = json.loads(printed)
    assert (status, report["passed"]) == (1, False)
    assert {check["name"] for check in report["checks"] if check["verdict"] != "fail"} <= {"swap", "blind"}
    assert "FOUND in INNOCENT" in printed and "listener: SUCCEEDED" in printed and TOKEN not in printed


def test_a_broken_allow_list_is_a_usage_error(tmp_path):
    done = run(tmp_path, "audit", "--policy", table(tmp_path, "policy.yaml", "version: 7"))
    assert done.returncode == 2 and "policy.yaml" in done.stderr
