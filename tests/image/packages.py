"""The Python packages of an image: those that its locks name, and those that it has."""

import ast
import re

from launcher import assets


def locked(*targets):
    text = "".join((assets.ROOT / "image" / "locks" / f"{target}.txt").read_text() for target in targets)
    return dict(re.findall(r"^(\S+)==(\S+)", text, re.MULTILINE))


def installed(inside):
    code = "import importlib.metadata as m; print({d.name: d.version for d in m.distributions()})"
    versions = ast.literal_eval(inside.check_output("smolagents-python -c %s", code))
    return {re.sub(r"[_.]", "-", name.lower()): v for name, v in versions.items() if name != "quill-sandbox"}
