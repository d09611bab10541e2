"""A sandbox as a pod's manifest, within the `restricted` Pod Security profile. No I/O."""

from typing import Any

from launcher.backends.box import IMAGE_PYTHON, LABEL, NOBODY, Box, Order
from launcher.backends.keeper import MEETING
from quill.contract.limits import MB, OUTPUT_BYTES

TEAM, LOADER = "team", "loader"
_LOADER_MEMORY = 128 * MB


def keeper(role: str, *command: str) -> list[str]:
    return [IMAGE_PYTHON, "-P", "-m", "launcher.backends.keeper", role, *command]


def manifest(name: str, order: Order, lifetime: int) -> dict[str, Any]:
    """The loader alone can write to /data, and has ended before the team is told what to read."""
    limits = order.limits
    caps = {"cpu": f"{max(1, round(limits.cpus * 1000))}m", "memory": str(limits.memory)}
    data_bytes = order.inputs.unpacked_bytes + OUTPUT_BYTES
    # The warden stops a team that passes the disk limit, and can say why. The kubelet's limit lies behind it.
    scratch_bytes = 2 * order.scratch_bytes
    team = _container(
        TEAM,
        order,
        {"requests": caps | {"ephemeral-storage": str(order.scratch_bytes + data_bytes)}, "limits": caps},
        {"name": "data", "mountPath": "/data", "readOnly": True},
        {"name": "scratch", "mountPath": Box.scratch},
        {"name": "outputs", "mountPath": Box.outputs},
    )
    loader = _container(
        LOADER,
        order,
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
            "runtimeClassName": order.runtime,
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
                {"name": "meeting", "emptyDir": {"medium": "Memory", "sizeLimit": str(MB)}},
            ],
        },
    }


def _container(role: str, order: Order, resources: object, *mounts: object) -> dict[str, Any]:
    return {
        "name": role,
        "image": order.image,
        "command": keeper(role),
        "resources": resources,
        "volumeMounts": [*mounts, {"name": "meeting", "mountPath": MEETING}],
        "securityContext": {
            "allowPrivilegeEscalation": False,
            "readOnlyRootFilesystem": True,
            "capabilities": {"drop": ["ALL"]},
        },
    }
