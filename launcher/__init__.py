"""The trusted side: starts a sandbox, answers its requests through the gateway, and keeps the results.

Exports are lazy, so that `--help` and the warden start quickly.
"""

from importlib import import_module

TYPE_CHECKING = False
if TYPE_CHECKING:
    from launcher.errors import QuillError, UnavailableError, UsageError
    from launcher.once import ask, profile
    from launcher.runs.replaying import replay
    from launcher.sandbox import Sandbox

__all__ = ["QuillError", "Sandbox", "UnavailableError", "UsageError", "ask", "profile", "replay"]

_HOMES = {"ask": "once", "profile": "once", "replay": "runs.replaying", "Sandbox": "sandbox"}


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"launcher.{_HOMES.get(name, 'errors')}"), name)
