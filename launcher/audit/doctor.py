"""Whether this machine is ready for a question. Nothing is built, and no data is sent to the model."""

import platform
import shutil
import sys
import tempfile
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from docker.errors import DockerException

from launcher.audit.checks import Check, verdict
from launcher.boundary import inputs
from launcher.boundary.probe import run_probe
from launcher.config.rules import rules_in_force
from launcher.config.settings import Settings
from launcher.errors import QuillError, UnavailableError
from launcher.events import ignore
from launcher.image.engine import connect, no_such_image
from launcher.image.source import REPOSITORIES, source_digest
from launcher.providers.gateway import open_gateway
from launcher.runs import store
from policy.credentials import Secrets
from policy.effective_policy import chat_address
from policy.errors import PolicyError
from policy.options import LOCAL_PREFIX, Budgets
from policy.rules import decide
from quill.contract.limits import MB, OUTPUT_BYTES
from quill.contract.requests import ChatTurn, Complete, Completion, Refusal

_CALL_TOKENS = 100
_ENGINE_CAPS = {"MemoryLimit": "memory", "CpuCfsQuota": "CPU", "PidsLimit": "processes"}
_PYTHON_VERSION = "from platform import python_version as probe"


def diagnose(settings: Settings, call_model: bool = False) -> list[Check]:
    def run(name: str, step: Callable[[Settings], Check | str]) -> Check:
        try:
            found = step(settings)
        except (QuillError, PolicyError) as error:
            advice = str(error).removesuffix(" `quill-sandbox doctor` checks the set-up.")
            return Check(name, "fail", [advice])
        return found if isinstance(found, Check) else Check(name, "pass", [found])

    checks = [Check("python", "pass", [f"{platform.python_version()} on {platform.platform()}"])]
    checks += [run("allow-list", _allowlist), run("model", _model)]
    if call_model and all(check.verdict == "pass" for check in checks):
        checks.append(run("model call", _model_call))
    checks += [run("data", _data), run("outputs", _outputs)]
    image = settings.image
    if settings.backend == "docker":
        image = image or f"{REPOSITORIES[settings.target]}:{source_digest(settings.target)}"
        for name, step in (("engine", _engine), ("image", partial(_image, image))):
            checks.append(run(name, step))
            if checks[-1].verdict != "pass":
                return checks
    return [*checks, run("sandbox", _sandbox)]


def _allowlist(settings: Settings) -> str:
    gateway = settings.gateway
    rules, model = rules_in_force(gateway), chat_address(gateway.base_url)
    if gateway.hosted and decide(rules, "complete", "POST", model).decision == "deny":
        raise UnavailableError(
            f"{gateway.policy_file} denies the model at {model.authority}. Allow it there, or use another server."
        )
    return f"{len(rules)} rules, from {gateway.policy_file}"


def _model(settings: Settings) -> str:
    settings.check_model()
    gateway = settings.gateway
    Secrets(gateway)  # Refuses a key that no header could carry.
    model = gateway.models["analyst"]
    if model.startswith(LOCAL_PREFIX):
        return f"{model}, on this machine; its packages and weights are fetched at first use"
    if gateway.base_url:
        return f"{model} at --base-url, with {'a' if gateway.api_key else 'no'} key; --call-model tries it"
    if not (gateway.hf_token or "").startswith("hf_"):
        raise UnavailableError("The Hugging Face token does not start with hf_. Check HF_TOKEN.")
    return f"{model} at Hugging Face, with a token; --call-model tries it"


def _model_call(settings: Settings) -> str:
    """Send what a question's call would, with a few words for a prompt and a low cap on the reply."""
    options = replace(settings.gateway, budgets=Budgets(tokens=_CALL_TOKENS))
    request = Complete(messages=[ChatTurn(role="user", text="Reply with the word OK.")], stop=["\n```\n"])
    with (
        tempfile.TemporaryDirectory(prefix="quill-") as logs,
        open_gateway(options, notify=partial(print, file=sys.stderr)) as gateway,
        gateway.question(Path(logs)) as session,
    ):
        reply = session.handle(request)
    if isinstance(reply, Refusal):
        raise UnavailableError(reply.message)
    assert isinstance(reply, Completion)
    # A model that reasons may use up so low a cap before it answers.
    if not (reply.text.strip() or reply.truncated):
        raise UnavailableError("The model's reply was empty. Check that --model names a chat model.")
    return f"the model replied, in {reply.input_tokens + reply.output_tokens:,} tokens"


def _data(settings: Settings) -> str:
    found = inputs.gather(settings.data, settings.docs)
    counts = f"data files: {len(found.of_kind('data'))}, documents: {len(found.of_kind('docs'))}"
    return counts + (" (the sample)" if found.sample else "")


def _outputs(settings: Settings) -> Check:
    store.check_writable(settings.out)
    free = shutil.disk_usage(next(f for f in (settings.out, *settings.out.parents) if f.exists())).free
    return Check("outputs", verdict(free > OUTPUT_BYTES, "note"), [f"{settings.out}, {free // MB:,} MB free"])


def _engine(settings: Settings) -> str:
    with connect() as client:
        try:
            info = client.info()
        except (DockerException, OSError) as error:
            raise UnavailableError(f"The Docker engine does not answer: {error}. Restart it.") from error
    if info["OSType"] != "linux":
        raise UnavailableError("The engine runs Windows containers. Switch it to Linux containers.")
    if ignored := [cap for key, cap in _ENGINE_CAPS.items() if not info.get(key)]:
        raise UnavailableError(
            f"The engine can't cap {', '.join(ignored)}. A rootless engine needs cgroup v2."
        )
    if settings.runtime and settings.runtime not in info["Runtimes"]:
        raise UnavailableError(
            f"The engine has no runtime {settings.runtime}. It has: {', '.join(info['Runtimes'])}."
        )
    name = "Podman" if client.podman else "Docker"
    return (
        f"{name} {info['ServerVersion']}, Linux {info['KernelVersion']}; it can cap memory, CPU and processes"
    )


def _image(reference: str, settings: Settings) -> Check | str:
    with connect() as client:
        if client.api.images(reference, quiet=True):
            return reference
    if settings.image:
        raise no_such_image(reference)
    return Check("image", "note", ["Not built for this source yet. The first question or `build` builds it."])


def _sandbox(settings: Settings) -> str:
    try:
        given = inputs.gather(settings.data, settings.docs)
    except QuillError:
        given = inputs.NO_INPUTS
    python = run_probe(_PYTHON_VERSION, settings, given, ignore)
    return f"the {settings.backend} backend starts, with Python {python}; see also `audit`"
