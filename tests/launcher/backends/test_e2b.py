"""The E2B backend and the real SDK, against a stand-in for the service."""

import time

import pytest

from launcher.backends import e2b as backend
from launcher.errors import UnavailableError, UsageError
from tests.hosts.e2b import KEY, StandIn
from tests.running import ask, cli
from tests.scripted import code


@pytest.fixture
def service(monkeypatch):
    with StandIn() as service:
        for name, value in service.variables.items():
            monkeypatch.setenv(name, value)
        yield service


@pytest.fixture
def e2b(image, service):
    return {"backend": "e2b", "image": image}


def test_a_question_is_answered_with_no_internet_and_no_token_there(e2b, service, tmp_path):
    events = []
    replies = [code("final_answer(f'There are {len(load_dataset(\"sales\"))} rows.')")]
    report, _ = ask(tmp_path, replies, api_key="the-models-key", on_event=events.append, **e2b)
    assert report.findings == ["There are 108 rows."]
    assert "Sending the data to E2B" in [event.text for event in events]
    created = service.bodies("create")[-1]
    assert created["allow_internet_access"] is False
    assert created["network"] == {"allowPublicTraffic": False}
    assert created["autoPause"] is False
    assert "the-models-key" not in str(service.calls) and KEY not in str(service.calls)
    assert not service.leases


def test_the_template_is_built_once_and_the_team_has_no_socket(output_of, e2b, service):
    source = "import os, socket\ntry: socket.socket()\nexcept OSError: print('refused to', os.getuid())"
    assert [output_of(source, e2b) for _ in range(2)] == ["refused to 65534"] * 2
    assert [build["fromImage"] for build in service.bodies("build_template")] == [e2b["image"]]


def test_the_commands_get_the_variables_that_the_image_sets(engine, image):
    stated = dict(pair.split("=", 1) for pair in engine.api.inspect_image(image)["Config"]["Env"])
    del stated["HOME"], stated["TMPDIR"]  # The supervisor sets both for the team.
    assert stated == backend.IMAGE_VARIABLES


def test_the_lease_is_renewed_only_while_the_launcher_holds_the_channel(run, e2b, service, monkeypatch):
    monkeypatch.setattr(backend, "LEASE_SECONDS", 3)
    with run("input()", e2b) as container:
        while not service.bodies("renew"):
            assert service.leases
            time.sleep(0.05)
        container.disconnect()
        for _ in range(600):
            time.sleep(0.05 if service.leases else 0)
        assert not service.leases and not service.bodies("kill")


def test_a_character_cut_between_two_chunks_arrives_whole(output_of, e2b, service):
    service.chunk_bytes = 1
    assert output_of("print('é語😀')", e2b) == "é語😀"


@pytest.mark.parametrize(
    ("options", "variables", "fault", "words"),
    [
        ({"image": None}, {}, UsageError, "name it with --image"),
        ({"runtime": "runsc"}, {}, UsageError, "--runtime can't apply"),
        ({}, {"E2B_API_KEY": "e2b_1"}, UnavailableError, "Invalid API key"),
        pytest.param({}, {}, UnavailableError, "image was not found", marks=pytest.mark.engine),
    ],
)
def test_a_wrong_setting_is_named_before_any_data_is_sent(run, service, options, variables, fault, words):
    options = {"backend": "e2b", "image": "localhost/none"} | options
    with pytest.raises(fault, match=words), run("", options, variables):
        pass
    assert not service.bodies("write")


def test_without_a_key_nothing_is_called(run, service, monkeypatch):
    monkeypatch.delenv("E2B_API_KEY")
    with pytest.raises(UnavailableError, match="Set E2B_API_KEY"), run("", {"backend": "e2b", "image": "x"}):
        pass
    assert not service.calls


def test_doctor_starts_a_machine_even_with_no_data_to_send(e2b, tmp_path):
    done = cli(tmp_path, "doctor", "--backend=e2b", f"--image={e2b['image']}", "--data=absent.csv")
    assert "the e2b backend starts" in done.stdout
