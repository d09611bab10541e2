"""Import smolagents without the libraries behind features that the sandbox has no use for.

Its Hub client, HTTP client, YAML and console Markdown are two thirds of its import time, and that time comes before
the first model call. Each is still imported if it is ever used.
"""

import sys
from importlib import import_module
from types import ModuleType
from typing import Any

from quill.contract.start_up import importing

_PUT_OFF = ("huggingface_hub", "requests", "requests.exceptions", "rich.markdown", "rich.syntax", "yaml")


class _Later(ModuleType):
    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)

        def call(*args: object, **kwargs: object) -> object:
            return getattr(import_module(self.__name__), name)(*args, **kwargs)

        return call if sys.modules.get(self.__name__) is self else getattr(import_module(self.__name__), name)


def import_smolagents() -> None:
    stand_ins = {name: _Later(name) for name in _PUT_OFF if name not in sys.modules}
    sys.modules.update(stand_ins)
    try:
        with importing():
            import_module("smolagents")
    finally:
        for name in stand_ins:
            del sys.modules[name]
