"""A sandbox's pod in a Kubernetes cluster: made, awaited, filled, and removed."""

import json
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from kubernetes import client, config
from urllib3.exceptions import HTTPError
from yaml import YAMLError

from launcher.assets import IMAGE_PYTHON
from launcher.backends.archive import archive
from launcher.backends.kubernetes.exec_stream import Exec
from launcher.backends.kubernetes.manifest import LOADER, TEAM, manifest, pod_command
from launcher.boundary.container import LABEL, Container, ContainerSpec, DidNotStartError
from launcher.errors import UnavailableError, UsageError

_FAULTS = (client.ApiException, HTTPError, OSError)
_REQUEST_SECONDS = 20
_POLL_SECONDS = (0.1, 2)
_FATAL = {"ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull", "CreateContainerConfigError"}
_SET_UP = "`kubectl apply -f deploy/kubernetes` sets a cluster up; see docs/deployment.md."


@contextmanager
def start(spec: ContainerSpec) -> Iterator[Container]:
    container = Pod(spec)
    try:
        container.open()
        yield container
    finally:
        container.remove()


class Pod(Container):
    def __init__(self, spec: ContainerSpec) -> None:
        self._spec = spec
        self._namespace = spec.settings.variables.get("QUILL_KUBERNETES_NAMESPACE", "quill")
        self._lifetime = _seconds(
            spec, "QUILL_KUBERNETES_LIFETIME", 4 * 3600 + int(spec.settings.limits.timeout)
        )
        self._longest_wait = _seconds(spec, "QUILL_KUBERNETES_WAIT", 600)
        self._name = f"quill-{uuid.uuid4().hex[:16]}"
        self._api = _connect(spec)
        self._execs: list[Exec] = []

    def open(self) -> None:
        try:
            self._sweep()
            self._await(self._create)
            self._await(self._running)
            # A cluster may not enforce the NetworkPolicy, so the team shuts itself in.
            config = self._spec.confined_supervisor(self)
            self._team = self._exec(TEAM, config.command_line(IMAGE_PYTHON))
            self._load()
        except _FAULTS as error:
            if 400 <= (getattr(error, "status", None) or 0) < 500:
                raise UnavailableError(f"Kubernetes refused the sandbox: {_why(error)} {_SET_UP}") from error
            raise DidNotStartError(
                f"Kubernetes could not start the sandbox: {_why(error)} Check the cluster with kubectl."
            ) from error

    def _await(self, hindrance: Callable[[], str | None]) -> None:
        """Wait for the pod to start.

        Scheduling and queueing are the cluster's job; this only says what it is waiting for.
        """
        began, told = time.monotonic(), ""
        while (reason := hindrance()) is not None:
            waited = time.monotonic() - began
            if waited > self._longest_wait:
                raise UnavailableError(
                    f"The pod had not started after {self._longest_wait} s (QUILL_KUBERNETES_WAIT)."
                    f" {reason or f'See why: kubectl --namespace {self._namespace} get events'}"
                )
            if reason and reason != told:
                self._spec.notify(f"Waiting for the cluster: {(told := reason)}")
            time.sleep(min(max(_POLL_SECONDS[0], waited / 20), _POLL_SECONDS[1]))

    def _create(self) -> str | None:
        try:
            self._call(self._api.create_namespaced_pod, body=manifest(self._name, self._spec, self._lifetime))
        except client.ApiException as error:
            if "exceeded quota" in (reason := _why(error)):
                return reason.partition("forbidden: ")[2]
            raise
        return None

    def _running(self) -> str | None:
        status = self._status()
        states = [container["state"] for container in status.get("containerStatuses", [])]
        if states and all("running" in state for state in states):
            return None
        for state in states:
            if (waiting := state.get("waiting", {})).get("reason") in _FATAL:
                raise UnavailableError(
                    f"The cluster can't use the image {self._spec.settings.image!r}: {waiting.get('message')}."
                    " Push it to a registry that the nodes can read."
                )
            if ended := state.get("terminated"):
                raise UnavailableError(
                    f"The pod ended at once: {ended.get('message') or ended.get('reason')}. Check that"
                    f" {self._spec.settings.image!r} is Quill's image, of this version."
                )
        if status["phase"] == "Failed":
            raise DidNotStartError(f"The node gave the pod up: {status.get('message')}")
        unplaced = (c.get("message", "") for c in status.get("conditions", []) if c["type"] == "PodScheduled")
        return next(unplaced, "")

    def _load(self) -> None:
        loader = self._exec(
            LOADER, ["tar", "--extract", "--touch", "--blocking-factor=1", "--directory=/data"]
        )
        with suppress(OSError):
            for chunk in archive(self.names_in_data(self._spec.inputs.files)):
                loader.send(chunk)
        while loader.receive():
            pass
        if not loader.succeeded:
            raise DidNotStartError(f"The data could not be sent to the pod. {self.exit_reason()}")

    def _exec(self, role: str, command: list[str]) -> Exec:
        where = (self._api, self._namespace, self._name, role)
        self._execs.append(Exec(*where, pod_command(role, *command), self._keep_stderr))
        return self._execs[-1]

    def _sweep(self) -> None:
        """Delete the pods that have ended.

        A killed launcher's pod ends by itself, and its files go, but the cluster keeps the record.
        """
        with suppress(client.ApiException):
            self._call(
                self._api.delete_collection_namespaced_pod,
                label_selector=LABEL,
                field_selector="status.phase!=Pending,status.phase!=Running",
            )

    def _status(self) -> Any:
        return self._call(self._api.read_namespaced_pod, name=self._name)["status"]

    def _call(self, method: Callable[..., Any], **arguments: object) -> Any:
        """Call the cluster's API in plain JSON: the client's models refuse what another version leaves out."""
        response = method(
            namespace=self._namespace, _preload_content=False, _request_timeout=_REQUEST_SECONDS, **arguments
        )
        return json.loads(response.data)

    def send(self, data: bytes) -> None:
        self._team.send(data)

    def receive(self) -> bytes:
        return self._team.receive()

    def disconnect(self) -> None:
        for command in self._execs:
            command.disconnect()

    def exit_reason(self) -> str:
        with suppress(*_FAULTS):
            if message := self._status().get("message"):
                return str(message)
        return super().exit_reason()

    def remove(self) -> None:
        """Delete the pod. If the cluster can't be reached, the pod has lost its stream and ends by itself."""
        for command in self._execs:
            command.close()
        with suppress(*_FAULTS):
            self._call(self._api.delete_namespaced_pod, name=self._name)
        self._api.api_client.close()


def _connect(spec: ContainerSpec) -> client.CoreV1Api:
    """As kubectl does: KUBECONFIG, ~/.kube/config, or the account of the pod that the launcher runs in."""
    variables, settings = spec.settings.variables, client.Configuration()
    try:
        if "KUBERNETES_SERVICE_HOST" in variables and "KUBECONFIG" not in variables:
            config.load_incluster_config(settings)  # type: ignore[no-untyped-call]
        else:
            file = variables.get("KUBECONFIG", "~/.kube/config")
            context = variables.get("QUILL_KUBERNETES_CONTEXT")
            config.load_kube_config(file, context, settings)  # type: ignore[no-untyped-call]
    except (config.ConfigException, YAMLError, OSError) as error:
        raise UnavailableError(
            f"No Kubernetes cluster is set up: {error} Point KUBECONFIG at the file that kubectl uses."
        ) from error
    settings.retries = 0
    return client.CoreV1Api(client.ApiClient(settings))


def _seconds(spec: ContainerSpec, name: str, default: int) -> int:
    text = spec.settings.variables.get(name, str(default))
    if not (text.isdecimal() and int(text)):
        raise UsageError(f"{name} takes a whole number of seconds, not {text!r}.")
    return min(int(text), 2**31 - 1)


def _why(error: Exception) -> str:
    """The server's own sentence, without the headers that the client's text lists."""
    with suppress(AttributeError, KeyError, TypeError, ValueError):
        return f"{json.loads(error.body)['message']}."  # type: ignore[attr-defined]
    return f"{getattr(error, 'reason', error)}."
