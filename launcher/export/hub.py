"""Upload a Space through huggingface-hub."""

import secrets
from collections.abc import Callable, Mapping
from http import HTTPStatus

import httpx2
from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi
from huggingface_hub.errors import HfHubHTTPError, HFValidationError
from huggingface_hub.utils import validate_repo_id  # type: ignore[attr-defined]

from launcher import assets
from launcher.boundary import environment
from launcher.boundary.text import one_line, shorten
from launcher.config.password import PASSWORD, password_in
from launcher.errors import UnavailableError, UsageError

SPACE_TOKEN = "QUILL_SPACE_TOKEN"
"""The token that pushes can write to the user's repositories, so it is never the one left in the Space."""
_OF_A_NEW_SPACE = {".gitattributes", "README.md"}


def push(
    files: dict[str, bytes], repo: str, public: bool, variables: Mapping[str, str], say: Callable[[str], None]
) -> None:
    """Upload a Space. Only `files` are sent, and not whatever else lies in the folder that they were written to."""
    _check_name(repo)
    token = environment.hf_token(dict(variables))
    if not token:
        raise UnavailableError("--push needs a token that may write. Set HF_TOKEN, or run `hf auth login`.")
    given = {PASSWORD: password_in(variables), "HF_TOKEN": variables.get(SPACE_TOKEN)}
    api = HfApi(token=token)
    try:
        present = _present_files(api, repo, public)
        # A Space with none of Quill's files is new, or was left so by a push that failed.
        if made_up := not given[PASSWORD] and present <= _OF_A_NEW_SPACE:
            given[PASSWORD] = secrets.token_urlsafe(15)
        for name, value in given.items():
            if value:
                api.add_space_secret(repo, name, value)
        folders = {name.partition("/")[0] for name in files}
        stale = [name for name in sorted(present - files.keys()) if name.partition("/")[0] in folders]
        operations: list[CommitOperationAdd | CommitOperationDelete] = [
            *map(CommitOperationDelete, stale),
            *(CommitOperationAdd(*file) for file in files.items()),
        ]
        api.create_commit(repo, operations, repo_type="space", commit_message="Export Quill's web page")
    except HfHubHTTPError as error:
        reason = shorten(one_line(error.server_message or ""), 300)
        raise UnavailableError(
            f"The Hub answered {error.response.status_code} for {repo}: {reason}\n"
            "Check the name, that the token may write to that owner's repositories, and that the owner has a"
            " paid plan, which a Docker Space needs."
        ) from error
    except (httpx2.HTTPError, OSError, ValueError) as error:
        raise UnavailableError(
            f"The push failed: {one_line(str(error))}. Check the network, and push again."
        ) from error
    say(f"Pushed it to {api.endpoint}/spaces/{repo}")
    if made_up:
        say(f"Its password, saved as the secret {PASSWORD} and shown only now: {given[PASSWORD]}")
    if not given["HF_TOKEN"]:
        say(
            "It answers once it has the secret HF_TOKEN: a token that may only call Inference Providers. Add"
            f" that in the Space's settings, or set {SPACE_TOKEN} to it and push again."
        )


def _check_name(repo: str) -> None:
    try:
        validate_repo_id(repo)
        repo.index("/")
    except (HFValidationError, ValueError):
        raise UsageError(f"--push takes OWNER/NAME, such as me/quill, not {repo!r}.") from None


def _present_files(api: HfApi, repo: str, public: bool) -> set[str]:
    """Create the Space, or check that the one of that name is fit to be replaced."""
    try:
        api.create_repo(repo, repo_type="space", space_sdk="docker", private=not public)
        return set()
    except HfHubHTTPError as error:
        if error.response.status_code != HTTPStatus.CONFLICT:
            raise
    space = api.space_info(repo)
    present = {file.rfilename for file in space.siblings or ()}
    if not (present <= _OF_A_NEW_SPACE or assets.ALLOWLIST.name in present):
        raise UsageError(f"{repo} already holds another Space. Choose another name.")
    if not (space.private or public):
        raise UsageError(f"{repo} is public. Add --public to push to it, or make it private first.")
    if space.private and public:
        raise UsageError(f"{repo} is private, and a push won't change that. Leave out --public.")
    return present
