"""The memory and CPUs that an engine has, and the default caps and concurrency that fit in them."""

import os
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from launcher.errors import UnavailableError
from quill.contract.limits import MB, Limits

if TYPE_CHECKING:
    from launcher.image.engine import Engine

_SHARE = 0.75
"""Of a machine's memory. The rest is left to its system."""
_SANDBOXES_A_CPU = 2
"""A sandbox spends most of a question waiting for the model."""
_MOST_SANDBOXES = 8


class Capacity(NamedTuple):
    memory: int
    cpus: float

    def fit(self, limits: Limits) -> Limits:
        """Lower the default caps to what there is. Those that the person gave stay as they are."""
        defaults = set(self._fields) - limits.model_fields_set
        return limits.model_copy(update={n: min(getattr(limits, n), getattr(self, n)) for n in defaults})


def of_engine(engine: "Engine") -> Capacity:
    try:
        info = engine.info()
    except OSError as error:
        raise UnavailableError(f"The Docker engine did not answer: {error}.") from error
    return Capacity(_usable(info["MemTotal"]), info["NCPU"])


def of_this_machine() -> Capacity:
    """Return this machine's memory and CPUs. In a container, its own caps count too."""
    from launcher.inside.audit_probe import cgroup_caps  # The docker backend does without its imports.

    memory, cpus = _usable(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")), os.cpu_count() or 1
    caps = cgroup_caps()
    return Capacity(int(min(memory, caps["memory"] or memory)), min(cpus, caps["cpus"] or cpus))


def sandboxes_that_fit(backend: str, limits: Limits) -> int:
    """Return how many to run at once by default."""
    if backend not in ("docker", "process"):
        return _MOST_SANDBOXES // 2
    capacity = of_this_machine()
    if backend == "docker":
        from launcher.image.engine import connect  # The process backend does without Docker's client.

        # The first question reports an engine that can't be reached.
        with suppress(UnavailableError), connect() as engine:
            capacity = of_engine(engine)
    by_memory = capacity.memory // capacity.fit(limits).memory
    return max(1, min(by_memory, int(capacity.cpus * _SANDBOXES_A_CPU), _MOST_SANDBOXES))


def _usable(memory: int) -> int:
    return int(memory * _SHARE) // MB * MB
