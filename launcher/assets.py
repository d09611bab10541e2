"""Where the files that ship with Quill are: in a checkout, in an installed wheel or in the image."""

from pathlib import Path
from typing import Any

PACKAGES = Path(__file__).resolve().parent.parent
"""The folder that holds `quill`, `policy` and `launcher`."""

_BUNDLE = PACKAGES / "launcher" / "_bundle"
ROOT = _BUNDLE if _BUNDLE.is_dir() else PACKAGES
"""The folder that holds `data`, `image`, the Dockerfile and the allow-list. A wheel has them in a package."""

DATA_DIR = ROOT / "data"
SAMPLE_DATA = [DATA_DIR / "sales.csv", DATA_DIR / "customers.csv"]
SAMPLE_DOCS = DATA_DIR / "corpus"
ALLOWLIST = ROOT / "network-allowlist.yaml"

IMAGE_PYTHON = "/opt/smolagents/bin/python"
IMAGE_ALLOWLIST = "/opt/quill/network-allowlist.yaml"

BAKED_DIGEST = ROOT / "source-digest"
"""Written by the image's build, and found nowhere else."""
IN_IMAGE = BAKED_DIGEST.is_file()


def project() -> dict[str, Any]:
    """Return the `project` table of `pyproject.toml`."""
    import tomllib  # Few commands need it.

    return dict(tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"])
