"""The files that the image is built from, and the digest that names them."""

import hashlib
from collections.abc import Iterator
from pathlib import Path

from launcher import assets

REPOSITORIES = {
    "sandbox": "quill-sandbox",
    "browser": "quill-sandbox-browser",
    "space": "quill-sandbox-space",
}
"""The image's name for each target."""

PACKAGES = ("launcher", "policy", "quill")
SAMPLE = ("data/corpus", "data/customers.csv", "data/sales.csv")
"""Named one by one, since a person's own tables in `data/` must stay out of the image."""
BUNDLED = ("Dockerfile", "LICENSE", "image", "network-allowlist.yaml", "pyproject.toml", *SAMPLE)


def source_files() -> dict[str, bytes]:
    """Return the content of each file, by its path in a checkout. A wheel gives the same."""
    tops = [(assets.PACKAGES, name) for name in PACKAGES] + [(assets.ROOT, name) for name in BUNDLED]
    return dict(sorted(file for folder, name in tops for file in _read(folder / name, name)))


def source_digest(target: str = "sandbox") -> str:
    """Name the image that this source builds. In the image, that is the image itself."""
    return assets.BAKED_DIGEST.read_text() if assets.IN_IMAGE else digest_of(source_files(), target)


def digest_of(files: dict[str, bytes], target: str) -> str:
    digest = hashlib.sha256(target.encode())
    for name, content in files.items():
        digest.update(f"\0{name}\0{len(content)}\0".encode())
        digest.update(content)
    return digest.hexdigest()[:16]


def write_source(folder: Path) -> None:
    """Write a build context that `docker build` takes as it is."""
    for name, content in source_files().items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def _read(path: Path, name: str) -> Iterator[tuple[str, bytes]]:
    if path.is_file():
        yield name, path.read_bytes()
    elif path.is_dir():
        for child in path.iterdir():
            # A dotfile may be a `.env`, and no secret may reach the image.
            if not child.name.startswith(".") and child.name not in ("__pycache__", "_bundle"):
                yield from _read(child, f"{name}/{child.name}")
