"""The packages installed where this runs. It runs inside a sandbox, on the standard library alone."""

import platform
import re
from email import message_from_string
from importlib import metadata
from pathlib import Path
from typing import Any


def probe() -> dict[str, Any]:
    digest = Path("/opt/quill/source-digest")
    return {
        "system": platform.freedesktop_os_release(),
        "digest": digest.read_text() if digest.exists() else "",
        "wheels": _wheels(),
        "debs": _debs(),
    }


def _wheels() -> list[dict[str, str]]:
    return [
        {
            "name": re.sub(r"[-_.]+", "-", fields["Name"]).lower(),
            "version": fields["Version"],
            "expression": (fields.get_all("License-Expression") or [""])[0],
            "licence": _licence(fields),
        }
        for fields in (distribution.metadata for distribution in metadata.distributions())
    ]


def _licence(fields: metadata.PackageMetadata) -> str:
    """The `License` field often holds the whole text, so a classifier is preferred."""
    classified = [line for line in fields.get_all("Classifier") or [] if line.startswith("License ::")]
    stated = [text for text in fields.get_all("License") or [] if "\n" not in text]
    return str([*classified, *stated, ""][0]).rpartition(":: ")[2]


def _debs() -> list[dict[str, str]]:
    entries = map(message_from_string, Path("/var/lib/dpkg/status").read_text().strip().split("\n\n"))
    return [
        {name.lower(): entry.get(name, "") for name in ("Package", "Version", "Architecture", "Source")}
        for entry in entries
        if entry.get("Status", "").endswith(" installed")
    ]
