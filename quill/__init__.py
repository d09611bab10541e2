"""What runs inside the sandbox. Exports are lazy, so that the launcher can import `quill.contract` alone."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from quill.agent.build import build_quill
    from quill.agent.model import make_model
    from quill.contract.report import QuillReport, Source

__all__ = ["QuillReport", "Source", "build_quill", "make_model"]

_HOMES = {
    "build_quill": "agent.build",
    "make_model": "agent.model",
    "QuillReport": "contract.report",
    "Source": "contract.report",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"quill.{_HOMES[name]}"), name)
