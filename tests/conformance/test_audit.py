"""`audit` on every backend."""

import json

from tests.conformance.bait import laid


def test_the_audit_passes_and_shows_no_key(place):
    with laid() as bait, place.launch(bait.folder, "audit", "--json", HF_TOKEN=bait.token) as launcher:
        printed = launcher.stdout.read()
        status = launcher.wait()
        assert bait.taken(printed) == []
    checks = {check["name"]: check for check in json.loads(printed)["checks"]}
    failed = [name for name, check in checks.items() if check["verdict"] == "fail"]
    # The process backend keeps the launcher's user.
    as_root = place.backend == "process" and checks["user"]["evidence"][0].startswith("uid 0,")
    assert (failed, status) == ((["user"], 1) if as_root else ([], 0)), printed
    assert {checks[name]["verdict"] for name in ("mounts", "network", "token", "allow-list")} == {"pass"}
    if place.name == "docker":
        assert {check["verdict"] for check in checks.values()} == {"pass"}
