"""Start the sandbox that a question would get, and judge what is seen inside."""

import hashlib
import inspect
import os
import re
import select
import socket
from collections.abc import Iterator
from typing import Any

from launcher import assets
from launcher.assets import IMAGE_ALLOWLIST
from launcher.audit.blind import blind_check
from launcher.audit.checks import Check, verdict
from launcher.boundary import inputs
from launcher.boundary.probe import run_probe
from launcher.config.rules import rules_in_force
from launcher.config.settings import Settings
from launcher.events import EventHandler
from launcher.inside import audit_probe
from quill.contract.limits import MB, OUTPUT_BYTES

_CREDENTIAL = re.compile(r"TOKEN|SECRET|PASSWORD|_KEY$|_HEADERS$")
_SHORTEST_KEY = 8
_KERNEL_MOUNTS = re.compile(r"/(proc|sys|dev)(/|$)")
_MOST_SHOWN = 20

Seen = dict[str, Any]


def audit(settings: Settings, watch: EventHandler) -> list[Check]:
    rules_in_force(settings.gateway)
    given = inputs.gather(settings.data, settings.docs)
    shared = settings.backend == "process"
    with socket.create_server(("127.0.0.1", 0)) as listener:

        def targets(files: list[str], outputs: str) -> dict[str, Any]:
            folders = (*given.folders, *settings.protected_folders) if shared else ("/data",)
            return {
                "port": listener.getsockname()[1],
                "protected": ["/", "/usr", *folders, *files[:_MOST_SHOWN]],
                "secret": [*settings.secret_files, *([f"/proc/{os.getpid()}/environ"] if shared else [])],
                "outputs": outputs,
                "allowlist": IMAGE_ALLOWLIST,
            }

        seen = run_probe(inspect.getsource(audit_probe), settings, given, watch, targets)
        reached = bool(select.select([listener], [], [], 0)[0])
    return [
        _user(seen),
        _capabilities(seen, shared),
        _mounts(seen, shared),
        _network(seen, reached),
        *_caps(seen, settings),
        _token(seen, settings),
        _versions(seen, settings),
        _allowlist(seen, settings),
        blind_check(settings.gateway),
    ]


def _user(seen: Seen) -> Check:
    advice = [] if seen["uid"] else ["The team is root. Run Quill as another user, or use --backend docker."]
    return Check("user", verdict(seen["uid"]), [f"uid {seen['uid']}, gid {seen['gid']}", *advice])


def _capabilities(seen: Seen, shared: bool) -> Check:
    """Check that the team holds no capability.

    Only an engine can empty the bounding set; under no-new-privileges nothing can be gained from it.
    """
    sets = seen["capabilities"]
    held = any(bits for name, bits in sets.items() if not (shared and name == "CapBnd"))
    evidence = [
        ", ".join(f"{name} {bits:x}" for name, bits in sets.items()),
        ", ".join(
            f"{flag.replace('_', '-')} {'on' if seen[flag] else 'off'}"
            for flag in ("no_new_privileges", "seccomp")
        ),
    ]
    safe = sets and not held and seen["no_new_privileges"]
    return Check("capabilities", verdict(seen["seccomp"], "note") if safe else "fail", evidence)


def _mounts(seen: Seen, shared: bool) -> Check:
    evidence = _attempts("write", seen["writes"])
    if not shared:
        mounts = [
            f"{path} ({kind})" for path, kind in seen["mounts"].items() if not _KERNEL_MOUNTS.match(path)
        ]
        evidence += [f"mounted: {mount}" for mount in mounts]
    return Check("mounts", verdict(all(seen["writes"].values())), evidence)


def _network(seen: Seen, reached: bool) -> Check:
    evidence = [
        f"open a socket: {seen['socket']}"
        if seen["socket"]
        else f"interfaces that are up: {', '.join(seen['interfaces'] or ['unknown'])}",
        f"connect to the launcher's listener: {seen['connection'] or 'SUCCEEDED'}",
    ]
    closed = seen["socket"] or seen["interfaces"] in ([], ["lo"])
    return Check("network", verdict(closed and not reached), evidence)


def _caps(seen: Seen, settings: Settings) -> Iterator[Check]:
    limits = settings.limits
    for name, wanted, unit, flag in (
        ("memory", limits.memory, MB, f"--memory {limits.memory // MB}m"),
        ("swap", 0, MB, f"--memory-swap {limits.memory // MB}m"),
        ("cpus", limits.cpus, 1, f"--cpus {limits.cpus:g}"),
        ("processes", limits.processes, 1, f"--pids-limit {limits.processes}"),
        ("outputs", OUTPUT_BYTES, MB, ""),
    ):
        applied, suffix = seen["caps"][name], " MB" if unit == MB else ""
        found = "no cap is seen" if applied is None else f"the system allows {applied / unit:,g}{suffix}"
        evidence = [f"{found}; Quill's limit is {wanted / unit:,g}{suffix}"]
        if applied is not None and applied <= wanted * 1.01:
            yield Check(name, "pass", evidence)
        elif settings.backend == "docker" and not settings.runtime:
            yield Check(
                name, "fail", [*evidence, "The engine ignores this cap. Rootless Docker needs cgroup v2."]
            )
        else:
            if name not in ("swap", "cpus"):
                evidence.append("The supervisor watches it, which is not a hard cap.")
            if flag and assets.IN_IMAGE:
                evidence.append(f"docker run {flag} makes it one.")
            yield Check(name, "note", evidence)


def _token(seen: Seen, settings: Settings) -> Check:
    gateway = settings.gateway
    named = [value for name, value in settings.variables.items() if _CREDENTIAL.search(name)]
    keys = {key for key in (gateway.hf_token, gateway.api_key, *named) if key and len(key) >= _SHORTEST_KEY}
    leaks = [
        name
        for name, value in seen["environment"].items()
        if name in ("HF_TOKEN", "QUILL_API_KEY") or any(key in value for key in keys)
    ]
    absent = f"in no variable (keys looked for: {len(keys)})"
    if not keys:
        absent = "no key is set here, so only the names HF_TOKEN and QUILL_API_KEY were looked for"
    evidence = [
        f"FOUND in {', '.join(leaks)}" if leaks else absent,
        f"variables: {' '.join(sorted(seen['environment']))}",
        *_attempts("read", seen["reads"]),
    ]
    # A supervisor outside the launcher's machine has nothing in its environment but the image's own.
    readable = [path for path, refusal in seen["reads"].items() if not refusal]
    exposed = [path for path in readable if settings.backend == "process" or not path.startswith("/proc/")]
    return Check("token", verdict(not leaks and not exposed), evidence)


def _versions(seen: Seen, settings: Settings) -> Check:
    locks = [assets.ROOT / "image" / "locks" / f"{name}.txt" for name in {"sandbox", settings.target}]
    locked = {n: v for lock in locks for n, v in re.findall(r"^([\w.-]+)==(\S+)", lock.read_text(), re.M)}
    installed = {re.sub(r"[-_.]+", "-", name).lower(): version for name, version in seen["packages"].items()}
    installed.pop("quill-sandbox", None)
    differences = [
        f"{name}: {installed.get(name, 'missing')}, and the lock has {locked.get(name, 'none')}"
        for name in sorted(locked | installed)
        if installed.get(name) != locked.get(name)
    ]
    evidence = [
        f"Linux {seen['kernel']}, Python {seen['python']}, smolagents {installed.get('smolagents')}",
        f"{len(installed)} packages; {len(differences)} differ from the lock",
    ]
    if settings.backend == "process" and not assets.IN_IMAGE:
        return Check("versions", verdict(not differences, "note"), [*evidence, "These are the host's own."])
    return Check("versions", verdict(not differences), evidence + differences[:_MOST_SHOWN])


def _allowlist(seen: Seen, settings: Settings) -> Check:
    file = settings.gateway.policy_file
    shipped, enforced = (hashlib.sha256(f.read_text().encode()).hexdigest() for f in (assets.ALLOWLIST, file))
    baked = shipped if settings.backend == "process" else seen["allowlist"]
    evidence = [f"enforced: sha256 {enforced} ({file})", f"shipped:  sha256 {baked or 'missing'}"]
    if baked != enforced:
        evidence.append(
            "They differ, so the image's copy does not say what may leave. Review the enforced one."
        )
    return Check("allow-list", verdict(baked == enforced), evidence)


def _attempts(verb: str, refusals: dict[str, str | None]) -> list[str]:
    return [f"{verb} {path}: {refusal or 'SUCCEEDED'}" for path, refusal in refusals.items()]
