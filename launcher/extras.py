"""Optional parts of the launcher, whose packages are too large to install for everyone."""

import importlib
import importlib.util
import shlex
import subprocess
import sys
from pathlib import Path

from launcher import assets
from launcher.errors import UnavailableError, UsageError

MODULES = {
    "local": ("ml_dtypes", "onnx", "onnxruntime", "psutil", "safetensors", "tokenizers"),
    "ui": ("starlette", "uvicorn"),
    "mcp": ("mcp",),
    "kubernetes": ("kubernetes",),
    "e2b": ("e2b",),
    "postgresql": ("psycopg",),
    "mysql": ("pymysql",),
}


def require(extra: str) -> None:
    """Make the extra importable. Only the script's own venv is ever changed; progress goes to stderr."""
    script = assets.PACKAGES / "quill-sandbox"
    if Path(sys.prefix).resolve() == (assets.PACKAGES / ".venv").resolve():
        if subprocess.run([sys.executable, script, "--set-up", extra], check=False).returncode:
            raise UnavailableError(f"The `{extra}` extra could not be installed; the reason is above.")
        importlib.invalidate_caches()
    elif not all(importlib.util.find_spec(module) for module in MODULES[extra]):
        raise UsageError(f"This needs the `{extra}` extra, which is not installed. {_advice(extra)}")


def _advice(extra: str) -> str:
    if not assets.IN_IMAGE:
        return f"Run: {shlex.quote(sys.executable)} -m pip install {shlex.join(_requirements(extra))}"
    if extra == "local":
        return "The image runs no model: serve one outside it, and give its address with --base-url."
    return "The image does not have it: use the launcher script on the host."


def _requirements(extra: str) -> list[str]:
    """Name the packages themselves: Quill may have come from a wheel or a git URL that pip can't find."""
    return list(assets.project()["optional-dependencies"][extra])
