"""The web page's password, which `ui` checks and `export space` hands to a Space."""

from collections.abc import Mapping

from launcher.errors import UsageError

PASSWORD = "QUILL_UI_PASSWORD"
SHORTEST_PASSWORD = 12


def password_in(variables: Mapping[str, str]) -> str | None:
    password = variables.get(PASSWORD)
    if password is not None and len(password) < SHORTEST_PASSWORD:
        raise UsageError(f"{PASSWORD} is too short. Use at least {SHORTEST_PASSWORD} characters.")
    return password
