"""The trusted side: starts a sandbox, answers its requests through the gateway, and keeps the results.

Exports are lazy, so that `--help` and the supervisor start quickly.
"""

from importlib import import_module

TYPE_CHECKING = False
if TYPE_CHECKING:
    from launcher.api import ask, first_prompt, profile
    from launcher.errors import QuillError, UnavailableError, UsageError
    from launcher.runs.replay import replay
    from launcher.sandbox import Sandbox

__all__ = [
    "QuillError",
    "Sandbox",
    "UnavailableError",
    "UsageError",
    "ask",
    "first_prompt",
    "profile",
    "replay",
]

_MODULES = {
    "ask": "api",
    "first_prompt": "api",
    "profile": "api",
    "replay": "runs.replay",
    "Sandbox": "sandbox",
}


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"launcher.{_MODULES.get(name, 'errors')}"), name)
