"""The allow-list as a Docker sandbox kit descriptor, schema version 3."""

import re
from dataclasses import replace

import yaml

from launcher.config.rules import rules_in_force
from launcher.errors import UsageError
from policy.options import GatewayOptions
from policy.rules import Rule
from quill.contract.limits import MB, Limits

_SERVICES = {"HF_TOKEN": "huggingface", "QUILL_API_KEY": "quill-model"}
"""The names under which the host's credential store keeps each key."""
_PLATFORM = """USER root
RUN apt-get update && apt-get install --yes --no-install-recommends curl git && rm -rf /var/lib/apt/lists/*
RUN echo agent:x:1000:1000::/home/agent:/bin/bash >> /etc/passwd && echo agent:x:1000: >> /etc/group
RUN install -d -o agent -g agent /home/agent /home/agent/workspace
RUN install -m 644 -o agent /dev/null /etc/sandbox-persistent.sh
ENV HOME=/home/agent BASH_ENV=/etc/sandbox-persistent.sh
USER agent
WORKDIR /home/agent/workspace
"""
"""What sbx and other kits expect of a workload, and Quill's own image leaves out."""


class _Dumper(yaml.SafeDumper):
    def represent_scalar(self, tag: str, value: str, style: str | None = None) -> yaml.ScalarNode:
        return super().represent_scalar(tag, value, "|" if "\n" in value else style)


def descriptor(options: GatewayOptions, limits: Limits, image: str) -> str:
    """Return the kit's descriptor.

    A kit has no way to ask, so `ask` rules stay out unless --web has approved them.
    """
    if not re.fullmatch(r"\w[\w.:/@-]*", image, re.ASCII):
        raise UsageError(f"{image!r} is not an image reference. Give --image one such as quill-sandbox.")
    allowed = [rule for rule in rules_in_force(options) if rule.decision == "allow"]
    # With the web off its rules read as denials, but a kit's denial would also bind the kits beside it.
    denied = [rule for rule in rules_in_force(replace(options, web="ask")) if rule.decision == "deny"]
    for rule in allowed:
        if any(site.host.startswith("*") for site in rule.hosts):
            raise UsageError(
                f"A kit can't limit methods on a wildcard. Name each host of the rule {rule.name}."
            )
    runtime = {"allow": list(map(_entry, allowed))} | ({"deny": list(map(_entry, denied))} if denied else {})
    kit = {
        "schemaVersion": "3",
        "kind": "workload",
        "displayName": "Quill",
        "description": "Answers a question about your tables with a cited report and charts.",
        "licenses": ["Apache-2.0"],
        "build": f"FROM {image}\n{_PLATFORM}",
        "capabilities": [
            {"type": "com.docker.sandbox/sbx@1"},
            _capability("network-policy@2", {"runtime": runtime}),
            *(
                _credential(key, rules)
                for key in _SERVICES
                if (rules := [r for r in allowed if r.credential == key])
            ),
            _capability("resources@1", {"cpu": limits.cpus, "memory": f"{-(-limits.memory // MB)}m"}),
        ],
    }
    return "# syntax=docker/sandbox-kit:3\n" + yaml.dump(
        kit, Dumper=_Dumper, sort_keys=False, default_flow_style=None
    )


def _entry(rule: Rule) -> dict[str, list[str]]:
    return {
        "hosts": list(map(str, rule.hosts)),
        "methods": sorted(set(rule.methods)),
        "paths": list(rule.paths),
    }


def _credential(key: str, rules: list[Rule]) -> dict[str, object]:
    hosts = sorted({site.host for rule in rules for site in rule.hosts})
    inject = [{"domain": host, "header": "Authorization", "format": "Bearer %s"} for host in hosts]
    api_key = {"name": key, "proxyManaged": True, "inject": inject}
    return _capability("credential@1", {"service": _SERVICES[key], "phase": "runtime", "apiKey": api_key})


def _capability(name: str, config: dict[str, object]) -> dict[str, object]:
    return {"type": f"com.docker.sandbox/{name}", "config": config}
