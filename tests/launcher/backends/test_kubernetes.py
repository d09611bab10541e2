"""The pod, on a real one-node cluster with admission on, as the account in deploy/kubernetes."""

import subprocess
import sys
import time
from dataclasses import replace

import pytest
from kubernetes import client, config

from launcher.backends.kubernetes import manifest as pod
from launcher.boundary import inputs
from launcher.boundary.container import ContainerSpec
from launcher.config.settings import resolve
from launcher.errors import UnavailableError, UsageError
from quill.contract.limits import MB, Limits
from tests.hosts import free_port
from tests.hosts.admin import admin, pods
from tests.running import ROOT

full = pytest.mark.full
SOMEWHERE = {"backend": "kubernetes", "image": "localhost/none"}
NO_SOCKET = "import socket\ntry: socket.socket()\nexcept OSError: print('refused')"


@pytest.fixture
def spec():
    settings = resolve({"memory": "300m", "cpus": 0.25, "image": "localhost/none"})
    return ContainerSpec(settings, inputs.gather([], []), print)


def test_the_pod_has_the_caps_and_no_token_and_only_the_loader_writes_the_data(spec):
    spec = pod.manifest("name", replace(spec, settings=replace(spec.settings, runtime="gvisor")), 99)["spec"]
    team, loader = spec["containers"]
    assert team["resources"]["limits"] == {"cpu": "250m", "memory": str(300 * MB)}
    assert (spec["activeDeadlineSeconds"], spec["runtimeClassName"]) == (99, "gvisor")
    assert spec["automountServiceAccountToken"] is spec["enableServiceLinks"] is False
    data = [[m.get("readOnly") for m in c["volumeMounts"] if m["name"] == "data"] for c in (team, loader)]
    assert data == [[True], [None]]


def test_a_pods_first_process_gives_up_when_no_launcher_comes(tmp_path):
    source = "from launcher.inside import pod_init\n"
    source += (
        f"pod_init.PID_FOLDER, pod_init._ABANDONED_SECONDS = {str(tmp_path)!r}, 0; pod_init.wait('team')"
    )
    done = subprocess.run(
        [sys.executable, "-c", source], cwd=ROOT, capture_output=True, text=True, timeout=60
    )
    assert done.stderr == "No launcher came.\n"


@pytest.mark.parametrize(
    ("options", "variables", "fault", "words"),
    [
        ({"image": None}, {}, UsageError, "name it with --image"),
        ({}, {"QUILL_KUBERNETES_WAIT": "soon"}, UsageError, "whole number of seconds"),
        ({}, {}, UnavailableError, "No Kubernetes cluster is set up"),
    ],
)
def test_a_wrong_setting_is_named(run, tmp_path, options, variables, fault, words):
    variables = {"KUBECONFIG": str(tmp_path / "none")} | variables
    with pytest.raises(fault, match=words), run("", SOMEWHERE | options, variables):
        pass


def test_a_cluster_that_does_not_answer_is_reported(run, tmp_path):
    (file := tmp_path / "config").write_text(
        f"clusters: [{{name: a, cluster: {{server: 'https://127.0.0.1:{free_port()}'}}}}]\n"
        "contexts: [{name: a, context: {cluster: a}}]\ncurrent-context: a\n"
    )
    with (
        pytest.raises(UnavailableError, match="Connection refused"),
        run("", SOMEWHERE, {"KUBECONFIG": str(file)}),
    ):
        pass


@full
def test_admission_refuses_the_same_pod_with_one_privilege_more(kubernetes, spec):
    manifest, api = pod.manifest("trial", spec, 60), admin(kubernetes[1])
    api.create_namespaced_pod("quill", manifest, dry_run="All", field_validation="Strict")
    manifest["spec"]["containers"][0]["securityContext"]["allowPrivilegeEscalation"] = True
    with pytest.raises(client.ApiException, match="violates PodSecurity"):
        api.create_namespaced_pod("quill", manifest, dry_run="All")


@full
def test_the_launchers_account_reaches_nothing_else(kubernetes):
    api = client.CoreV1Api(config.new_client_from_config(kubernetes[1]["KUBECONFIG"]))
    for call in (
        lambda: api.list_namespaced_secret("quill"),
        lambda: api.read_namespaced_pod("a", "default"),
    ):
        with pytest.raises(client.ApiException, match="Forbidden"):
            call()


@full
@pytest.mark.parametrize("runtime", [None, "named"])
def test_the_team_has_no_socket_though_the_cluster_enforces_no_policy(output_of, kubernetes, runtime):
    assert output_of(NO_SOCKET, *kubernetes, runtime=runtime) == "refused"


@full
def test_the_channel_stays_out_of_the_nodes_logs_and_the_pod_is_removed(run, kubernetes):
    with run("import sys; print('data', file=sys.stderr); print('data'); input()", *kubernetes) as container:
        assert container.receive().startswith(b"data")
        (running,) = pods(kubernetes[1])
        log = admin(kubernetes[1]).read_namespaced_pod_log(
            running.metadata.name, "quill", container=pod.TEAM, _preload_content=False
        )
        assert log.data == b""
        assert {volume.name for volume in running.spec.volumes} == {"data", "scratch", "outputs", "meeting"}
    assert not pods(kubernetes[1])


@full
def test_a_file_larger_than_the_loaders_memory_arrives(output_of, kubernetes, tmp_path):
    with (path := tmp_path / "large.csv").open("wb") as file:
        file.truncate(300 * MB)
    assert (
        output_of("import os; print(os.stat('/data/large.csv').st_size >> 20)", *kubernetes, data=path)
        == "300"
    )


@full
def test_the_cluster_ends_a_pod_at_its_deadline(run, kubernetes):
    options, variables = kubernetes
    with run("input()", options, variables | {"QUILL_KUBERNETES_LIFETIME": "20"}) as container:
        assert container.receive() == b""
        for _ in range(100):
            time.sleep(0 if "deadline" in container.exit_reason() else 0.2)
        assert "deadline" in container.exit_reason()


@full
def test_a_full_quota_is_waited_for(output_of, kubernetes):
    api, told = admin(kubernetes[1]), []
    api.create_namespaced_resource_quota(
        "quill", {"metadata": {"name": "none"}, "spec": {"hard": {"pods": "0"}}}
    )
    while not api.read_namespaced_resource_quota("none", "quill").status.hard:
        time.sleep(0.1)

    def lift(text):
        told.append(text)
        api.delete_collection_namespaced_resource_quota("quill")

    assert output_of("print('ran')", *kubernetes, notify=lift) == "ran"
    assert "exceeded quota" in told[0]


@full
@pytest.mark.parametrize(
    ("options", "variables", "words"),
    [
        ({"limits": Limits(cpus=9999)}, {"QUILL_KUBERNETES_WAIT": "3"}, "Insufficient cpu"),
        ({"image": "localhost/none:1"}, {}, "can't use the image"),
        ({"image": "localhost/pause:1"}, {}, "is Quill's image"),
        ({"runtime": "none"}, {}, 'RuntimeClass "none" not found'),
        ({}, {"QUILL_KUBERNETES_NAMESPACE": "default"}, "kubectl apply"),
    ],
)
def test_a_pod_that_cannot_start_says_why_and_is_removed(run, kubernetes, options, variables, words):
    with (
        pytest.raises(UnavailableError, match=words),
        run("", kubernetes[0] | options, kubernetes[1] | variables),
    ):
        pass
    assert not pods(kubernetes[1])
