import re
import tomllib

import pytest
from packaging.requirements import Requirement

from launcher import assets

PROJECT = tomllib.loads((assets.ROOT / "pyproject.toml").read_text())["project"]
SANDBOX = "image/locks/sandbox.txt"


@pytest.mark.parametrize(
    ("extra", "locks"),
    [
        ("team", [SANDBOX]),
        ("browser", [SANDBOX, "image/locks/browser.txt"]),
        ("ui", [SANDBOX, "image/locks/space.txt"]),
        *((extra, ["tests/requirements.txt"]) for extra in ("dev", "team", "ui", "kubernetes", "e2b")),
    ],
)
def test_locks_satisfy_pyproject_with_hashes_and_no_addresses(extra, locks):
    text = "".join((assets.ROOT / lock).read_text() for lock in locks)
    hashed = dict(re.findall(r"^(\S+)==(\S+).*\\\n +--hash=", text, re.MULTILINE))
    wanted = map(Requirement, PROJECT["dependencies"] + PROJECT["optional-dependencies"][extra])
    unmet = [
        str(requirement)
        for requirement in wanted
        if requirement.name != PROJECT["name"]
        and not (requirement.name in hashed and hashed[requirement.name] in requirement.specifier)
    ]
    assert unmet == [], "Run image/lock."
    assert "://" not in text
