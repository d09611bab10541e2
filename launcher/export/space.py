"""The files of a Hugging Face Docker Space that serves the web page."""

import hashlib
import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from launcher import atomic
from launcher.errors import UsageError
from launcher.image.source import source_files
from policy.options import LOCAL_PREFIX

MANIFEST = ".quill-export.json"
"""The hash of each file as it was written, so that a later export overwrites nothing of the user's."""
_COMMAND = ["ui", "--host=0.0.0.0", "--port=7860", "--backend=process"]
_OF_THIS_MACHINE = ("data", "docs", "out", "policy", "mcp", "backend", "runtime", "image", "browse")


def space_files(options: Mapping[str, Any]) -> dict[str, bytes]:
    """Quill's build context. A Space builds with no arguments, so its target and command are written in."""
    files = source_files()
    dockerfile = re.sub(r"(?m)^ARG TARGET=\w+$", "ARG TARGET=space", files["Dockerfile"].decode())
    files["Dockerfile"] = f"{dockerfile}CMD {json.dumps([*_COMMAND, *_flags(options)])}\n".encode()
    files["README.md"] = Path(__file__).with_name("space.md").read_bytes()
    return files


def write(files: dict[str, bytes], folder: Path) -> None:
    try:
        former = json.loads((folder / MANIFEST).read_bytes()) if (folder / MANIFEST).exists() else {}
        ours = {name for name in former if _holds(folder, name, former[name])}
        for name, content in files.items():
            if (folder / name).exists() and name not in ours and (folder / name).read_bytes() != content:
                raise UsageError(
                    f"{folder / name} has content of yours that would be lost. Choose a new folder."
                )
        for name in ours - files.keys():
            (folder / name).unlink()
        manifest = json.dumps({name: _hash(content) for name, content in files.items()}, indent=1)
        for name, content in (files | {MANIFEST: manifest.encode()}).items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            atomic.write(folder / name, content)
    except OSError as error:
        raise UsageError(f"Could not write to {folder}: {error.strerror}. Choose another folder.") from error
    except (ValueError, TypeError, IndexError) as error:
        raise UsageError(f"{folder / MANIFEST} is damaged. Choose a new folder.") from error


def _holds(folder: Path, name: str, digest: str) -> bool:
    path = (folder / name).resolve()
    return path.is_relative_to(folder.resolve()) and path.is_file() and _hash(path.read_bytes()) == digest


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _flags(options: Mapping[str, Any]) -> list[str]:
    flags = []
    for name, given in options.items():
        flag = name.replace("_", "-")
        if name in _OF_THIS_MACHINE:
            raise UsageError(f"--{flag} can't be carried into a Space. Leave it out.")
        if name.endswith("model") and given.startswith(LOCAL_PREFIX):
            raise UsageError("A Space can't run a local: model. Name a hosted one, or give --base-url.")
        if name in ("base_url", "searxng") and re.search("[@?]", given):
            raise UsageError(
                f"--{flag} is written into the Space's files, so it can't hold a login or a query."
            )
        if isinstance(given, bool):
            flags.append(f"--{flag}" if given else f"--no-{flag}")
        else:
            flags += [f"--{flag}={value}" for value in (given if isinstance(given, list) else [given])]
    return flags
