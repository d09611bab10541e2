"""Places to run a sandbox. Each module has `start(order)`, a context manager that gives a `Box`."""

from contextlib import AbstractContextManager
from importlib import import_module

from launcher.backends.box import Box, Order


def start(backend: str, order: Order) -> AbstractContextManager[Box]:
    box: AbstractContextManager[Box] = import_module(f"launcher.backends.{backend}").start(order)
    return box
