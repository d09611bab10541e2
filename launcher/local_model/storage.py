"""Downloads a model and converts it, once. Only the download touches the network."""

import hashlib
import shutil
from collections.abc import Callable
from pathlib import Path

import httpx2
from filelock import FileLock
from huggingface_hub import constants, errors, snapshot_download

from launcher.local_model.architecture import Architecture
from launcher.local_model.errors import LocalModelError, first_line

SETTINGS = ["*.json", "*.jinja"]
WEIGHTS = ["model*.safetensors"]
"""Neither pickles nor Python files are ever fetched."""
FORMAT = 1
"""Raise it when convert.py changes what it writes."""


def download(model_id: str, files: list[str], progress: Callable[[str], None] = lambda _: None) -> Path:
    """Return the model's folder, with `files` in it. What is already here is used with no request."""
    constants.HF_HUB_DISABLE_TELEMETRY = True
    if Path(model_id).is_dir():
        return Path(model_id)

    def snapshot(offline: bool) -> Path:
        return Path(
            snapshot_download(model_id, allow_patterns=files, ignore_patterns="*/*", local_files_only=offline)
        )

    try:
        try:
            return snapshot(offline=True)
        except errors.LocalEntryNotFoundError:
            progress(f"Downloading {model_id}; this happens once")
            return snapshot(offline=False)
    except errors.GatedRepoError as error:
        raise LocalModelError("it is gated. Accept its terms on its Hub page and set HF_TOKEN.") from error
    except (errors.RepositoryNotFoundError, errors.HFValidationError) as error:
        raise LocalModelError(
            "the Hub has no model of that name that you can read. Give its id as local:OWNER/NAME."
        ) from error
    except (OSError, httpx2.HTTPError) as error:
        raise LocalModelError(
            f"the download failed ({first_line(error)}). Check the id, the network and the free disk space."
        ) from error


def converted(source: Path, shape: Architecture, progress: Callable[[], None]) -> Path:
    """Return the folder of the model's 8-bit copy, which is made again if the source has changed."""
    files = sorted(file.resolve() for pattern in ("config.json", *WEIGHTS) for file in source.glob(pattern))
    stamp = [
        FORMAT,
        shape.context,
        *((str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in files),
    ]
    folder = Path(constants.HF_ASSETS_CACHE, "quill", hashlib.sha256(repr(stamp).encode()).hexdigest()[:16])
    with FileLock(folder.with_suffix(".lock")):
        if not folder.exists():
            from launcher.local_model.convert import convert  # onnx is slow to import.
            from launcher.local_model.weights import Weights

            weights, partial = Weights(source), folder.with_suffix(".partial")
            progress()
            partial.mkdir(exist_ok=True)
            try:
                convert(weights, shape, partial)
                partial.rename(folder)
            finally:
                shutil.rmtree(partial, ignore_errors=True)
    return folder
