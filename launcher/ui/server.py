"""Puts the guard before the routes, and serves them."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

import uvicorn
from starlette.applications import Starlette

from launcher.ui.access.address import Address
from launcher.ui.access.guard import Guard
from launcher.ui.routes import REFUSALS, routes
from launcher.ui.visits.visitors import Visitors


def serve(visitors: Visitors, address: Address, ready: Callable[[], None]) -> None:
    @asynccontextmanager
    async def announce(_: Starlette) -> AsyncIterator[None]:
        ready()
        yield

    app = Starlette(routes=routes(visitors), lifespan=announce)
    for kind, handler in REFUSALS.items():
        app.add_exception_handler(kind, handler)
    config = uvicorn.Config(
        Guard(app, address),
        ws="none",
        log_level="warning",
        server_header=False,
        # X-Forwarded-For would let a client choose the port by which its account is found.
        proxy_headers=False,
        timeout_graceful_shutdown=2,
    )
    uvicorn.Server(config).run([address.listener])
