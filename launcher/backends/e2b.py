"""A virtual machine at E2B for each sandbox. The data goes to E2B; the model's token does not."""

from collections.abc import Iterator
from contextlib import contextmanager

from launcher.backends.box import Box, Order
from launcher.errors import UnavailableError, UsageError
from launcher.extras import require


@contextmanager
def start(order: Order) -> Iterator[Box]:
    if order.runtime:
        raise UsageError("E2B starts a virtual machine and no container, so --runtime can't apply.")
    order.require_image("E2B")
    if "E2B_API_KEY" not in order.variables:
        raise UnavailableError("E2B needs a key. Set E2B_API_KEY to one from your E2B dashboard.")
    require("e2b")
    from launcher.backends.e2b_machine import Machine

    machine = Machine(order)
    try:
        machine.open()
        yield machine
    finally:
        machine.remove()
