"""The code that runs inside the sandbox.

The exports are imported on first use, so that the launcher can import `quill.contract` without the rest.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from quill.assembly import build_quill, make_model
    from quill.contract.report import QuillReport, Source

__all__ = ["QuillReport", "Source", "build_quill", "make_model"]

_MODULES = {
    "build_quill": "quill.assembly",
    "make_model": "quill.assembly",
    "QuillReport": "quill.contract.report",
    "Source": "quill.contract.report",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)
