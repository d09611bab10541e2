"""Which environment variables the launcher reads, and the few that a sandbox on this machine inherits."""

import os
from pathlib import Path

from launcher.errors import UsageError

DOTENV = Path(".env")
_FROM_DOTENV = frozenset(
    {
        "HF_TOKEN",
        "QUILL_API_KEY",
        "LANGFUSE_PUBLIC_KEY",
        "LANGFUSE_SECRET_KEY",
        "PHOENIX_API_KEY",
        "E2B_API_KEY",
    }
    | {"QUILL_MODEL_ID", "QUILL_RESEARCHER_MODEL_ID", "QUILL_VISION_MODEL_ID", "QUILL_JUDGE_MODEL_ID"}
)
"""Keys and model ids. A folder that someone sent you must not be able to say where your data goes."""
SYSTEM_VARIABLES = ("PATH", "LANG", "MPLCONFIGDIR", "SMOLAGENTS_VENV", "SMOLAGENTS_PYTHON")
TEAM_VARIABLES = ("TZ", "QUILL_TEAM")
"""These can change an answer. The process backend passes on both lists, and a container gets none of either."""


def variables(has_base_url: bool) -> dict[str, str]:
    """Return the process's variables, with the keys and model ids from a `.env` in the working folder."""
    found = {name: value for name, value in os.environ.items() if value}
    if not DOTENV.is_file():
        return found
    from dotenv import dotenv_values  # Most folders have no .env, and start sooner without it.

    try:
        stated = {name: value for name, value in dotenv_values(DOTENV, interpolate=False).items() if value}
    except (OSError, UnicodeError) as error:
        raise UsageError(f"{DOTENV.resolve()} can't be read as UTF-8 text. Fix or remove it.") from error
    # Passing over it in silence would send the data to another provider than the one meant.
    if "QUILL_BASE_URL" in stated and not has_base_url and "QUILL_BASE_URL" not in found:
        raise UsageError(
            "A .env may hold keys and model ids, but not QUILL_BASE_URL. Pass --base-url, or export the variable."
        )
    return {name: value for name, value in stated.items() if name in _FROM_DOTENV} | found


def token_files(found: dict[str, str]) -> list[Path]:
    """Where a Hugging Face token may be saved, first choice first: ours, then `hf auth login`'s."""
    cache = Path(found.get("XDG_CACHE_HOME", "~/.cache"), "huggingface")
    login = found.get("HF_TOKEN_PATH") or Path(found.get("HF_HOME", cache), "token")
    named = [found["HF_TOKEN_FILE"]] if "HF_TOKEN_FILE" in found else []
    return [Path(os.path.expanduser(path)) for path in (*named, login)]  # noqa: PTH111


def hf_token(found: dict[str, str]) -> str | None:
    if "HF_TOKEN" in found:
        return found["HF_TOKEN"].strip()
    path = token_files(found)[0]
    try:
        return path.read_text("utf-8-sig").strip() or None
    except (OSError, UnicodeError) as error:
        if "HF_TOKEN_FILE" in found:
            raise UsageError(f"HF_TOKEN_FILE names {path}, which can't be read. Check the path.") from error
        return None
