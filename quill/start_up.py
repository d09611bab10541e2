"""Settings that make the sandbox's Python processes start sooner."""

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def importing() -> Iterator[None]:
    """Imports make many objects and no garbage, so searching them for it, now or later, only costs time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        if was_on:
            gc.enable()


def collect_seldom() -> None:
    """For a process whose objects mostly come from imports and live to the end."""
    gc.set_threshold(50_000)


def no_plugins() -> None:
    """Before its first validator, pydantic would read every installed package's metadata to look for some."""
    os.environ["PYDANTIC_DISABLE_PLUGINS"] = "1"
