"""A pod for each sandbox."""

from collections.abc import Iterator
from contextlib import contextmanager

from launcher.backends.box import Box, Order
from launcher.extras import require


@contextmanager
def start(order: Order) -> Iterator[Box]:
    order.require_image("A cluster")
    require("kubernetes")
    from launcher.backends.cluster import Pod

    pod = Pod(order)
    try:
        pod.open()
        yield pod
    finally:
        pod.remove()
