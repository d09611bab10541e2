"""A sandbox as a pod's manifest, within the `restricted` Pod Security profile. No I/O."""

from typing import Any

from launcher.assets import IMAGE_PYTHON
from launcher.boundary.container import LABEL, NOBODY, Container, ContainerSpec
from launcher.inside.pod_init import PID_FOLDER
from quill.contract.limits import MB, OUTPUT_BYTES

TEAM, LOADER = "team", "loader"
_LOADER_MEMORY = 128 * MB


def pod_command(role: str, *command: str) -> list[str]:
    return [IMAGE_PYTHON, "-P", "-m", "launcher.inside.pod_init", role, *command]


def manifest(name: str, spec: ContainerSpec, lifetime: int) -> dict[str, Any]:
    """Return the pod's manifest.

    The loader alone can write to /data, and has ended before the team is told what to read.
    """
    limits = spec.settings.limits
    caps = {"cpu": f"{max(1, round(limits.cpus * 1000))}m", "memory": str(limits.memory)}
    data_bytes = spec.inputs.unpacked_bytes + OUTPUT_BYTES
    # The supervisor stops a team that passes the disk limit, and can say why. The kubelet's limit lies behind it.
    scratch_bytes = 2 * spec.scratch_bytes
    team = _container(
        TEAM,
        spec,
        {"requests": caps | {"ephemeral-storage": str(spec.scratch_bytes + data_bytes)}, "limits": caps},
        {"name": "data", "mountPath": "/data", "readOnly": True},
        {"name": "scratch", "mountPath": Container.scratch},
        {"name": "outputs", "mountPath": Container.outputs},
    )
    loader = _container(
        LOADER,
        spec,
        {
            "requests": {"cpu": "1m", "memory": str(_LOADER_MEMORY // 4)},
            "limits": caps | {"memory": str(_LOADER_MEMORY)},
        },
        {"name": "data", "mountPath": "/data"},
    )
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": name, "labels": {LABEL: "1"}},
        "spec": {
            "containers": [team, loader],
            "restartPolicy": "Never",
            "activeDeadlineSeconds": lifetime,
            "terminationGracePeriodSeconds": 1,
            "automountServiceAccountToken": False,
            "enableServiceLinks": False,
            "runtimeClassName": spec.settings.runtime,
            "securityContext": {
                "runAsNonRoot": True,
                "runAsUser": NOBODY,
                "runAsGroup": NOBODY,
                "seccompProfile": {"type": "RuntimeDefault"},
            },
            "volumes": [
                {"name": "data", "emptyDir": {"sizeLimit": str(data_bytes)}},
                {"name": "scratch", "emptyDir": {"sizeLimit": str(scratch_bytes)}},
                {"name": "outputs", "emptyDir": {"medium": "Memory", "sizeLimit": str(OUTPUT_BYTES)}},
                {"name": "pids", "emptyDir": {"medium": "Memory", "sizeLimit": str(MB)}},
            ],
        },
    }


def _container(role: str, spec: ContainerSpec, resources: object, *mounts: object) -> dict[str, Any]:
    return {
        "name": role,
        "image": spec.settings.image,
        "command": pod_command(role),
        "resources": resources,
        "volumeMounts": [*mounts, {"name": "pids", "mountPath": PID_FOLDER}],
        "securityContext": {
            "allowPrivilegeEscalation": False,
            "readOnlyRootFilesystem": True,
            "capabilities": {"drop": ["ALL"]},
        },
    }
