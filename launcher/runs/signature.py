"""A run's name: equal for two runs only if everything that bears on the answer is equal."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict

from launcher.config.settings import Settings
from launcher.errors import UnavailableError, UsageError
from launcher.image import source_digest
from launcher.inputs import Inputs
from quill.contract.report import Report


def signature(settings: Settings, inputs: Inputs, question: object, earlier: Sequence[Report] = ()) -> str:
    """16 hex digits. They start with `prefix`, which needs no file to be read."""
    gateway = settings.gateway
    try:
        policy = gateway.policy_file.read_bytes().hex()
    except OSError as error:
        raise UsageError(f"{gateway.policy_file} can't be read. Check the path given to --policy.") from error
    rest = [
        question,
        [(report.question, report.findings) for report in earlier],
        [(file.kind, file.name, file.sha256) for file in inputs.hashes],
        [inputs.sample, inputs.unfollowed],
        _image(settings),
        policy,
        gateway.models,
        gateway.base_url,
        [gateway.web, gateway.allow_hosts, gateway.allow_results, gateway.searxng_url],
        {name: endpoint.url for name, endpoint in gateway.mcp.items()},
        asdict(gateway.budgets),
        settings.team.model_dump(exclude={"telemetry"}),
        settings.limits.model_dump(include={"memory", "step_timeout", "max_steps"}),
        settings.read_options,
    ]
    return prefix(question) + _digest(rest)[:12]


def prefix(question: object) -> str:
    return _digest(question)[:4]


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()


def _image(settings: Settings) -> str:
    if not settings.image:
        return source_digest(settings.target)
    if settings.backend != "docker":
        return settings.image
    from launcher.backends.engine import connect

    with connect() as client:
        try:
            return str(client.images.get(settings.image).id)
        except OSError as error:
            raise UnavailableError(
                f"The engine has no image {settings.image!r}. Pull it, or leave out --image to build Quill's own."
            ) from error
