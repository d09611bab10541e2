import json

import pytest

from tests.running import cli, docker_run, table
from tests.scripted import ScriptedModel
from tests.sites import respond


def doctor(folder, *arguments, **variables):
    done = cli(folder, "doctor", "--json", *arguments, **variables)
    checks = json.loads(done.stdout)["checks"]
    failed = {check["name"]: check["evidence"][0] for check in checks if check["verdict"] == "fail"}
    assert done.returncode == bool(failed)
    return failed, done.stdout


def test_a_good_set_up_passes_without_calling_the_model(image, tmp_path):
    with ScriptedModel() as model:
        flags = ("--backend=docker", f"--image={image}", f"--base-url={model.url}")
        failed, printed = doctor(tmp_path, *flags, QUILL_API_KEY="dummy-key")
    assert (failed, model.requests) == ({}, [])
    assert "backend starts" in printed and "dummy-key" not in printed


@pytest.mark.parametrize(
    ("reply", "advice"),
    [
        ("OK", None),
        ("", "chat model"),
        (
            respond({"error": {"message": "model 'm' not found"}}, 404),
            "model 'm' not found\"). Check --model",
        ),
    ],
)
def test_when_asked_it_makes_one_tiny_call_and_says_what_is_wrong(tmp_path, reply, advice):
    with ScriptedModel([reply]) as model:
        flags = ("--call-model", "--backend=docker", f"--base-url={model.url}")
        failed, printed = doctor(tmp_path, *flags, DOCKER_HOST=f"unix://{tmp_path}/none")
    assert advice in failed["model call"] if advice else "the model replied" in printed
    assert len(model.requests) == 1 and len(model.prompt()) < 30 and model.requests[0]["max_tokens"] < 100


def test_plain_docker_run_passes_too(image):
    done = docker_run(image, "doctor", "--base-url=http://127.0.0.1:9")
    assert done.returncode == 0 and "process backend starts" in done.stdout, done.stdout


def test_what_would_fail_every_model_call_is_found(tmp_path):
    nothing = table(tmp_path, "policy.yaml", "{version: 1, install: [], runtime: []}")
    failed, printed = doctor(tmp_path, f"--policy={nothing}", HF_TOKEN="hf_dummy_tökén")
    assert "denies the model" in failed["allow-list"] and "HF_TOKEN" in failed["model"]
    assert "hf_dummy" not in printed


def test_every_fault_is_listed_at_once_with_what_to_do(tmp_path):
    file = table(tmp_path, "file", "version: 7")
    flags = ("--backend=docker", "--data=absent.csv", f"--out={file}", f"--policy={file}")
    failed, _ = doctor(tmp_path, *flags, DOCKER_HOST=f"unix://{tmp_path}/none")
    assert list(failed) == ["allow-list", "model", "data", "outputs", "engine"]
    assert "three ways" in failed["model"] and "Start Docker" in failed["engine"]
    assert "doctor" not in failed["engine"]


@pytest.mark.engine
@pytest.mark.parametrize(
    ("flag", "check"), [("--runtime=absent", "engine"), ("--image=quill-absent", "image")]
)
def test_what_the_engine_lacks_is_named(tmp_path, flag, check):
    assert "absent" in doctor(tmp_path, "--backend=docker", flag)[0][check]
