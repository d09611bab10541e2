"""Puts the guard, the file routes and the Gradio app together, and serves them."""

import os
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

import gradio as gr
import uvicorn
from fastapi import FastAPI

from launcher.ui import view
from launcher.ui.access.address import Address
from launcher.ui.access.guard import Guard
from launcher.ui.page import Page
from launcher.ui.routes import routes
from launcher.ui.visits.visitors import Visitors


def serve(visitors: Visitors, address: Address, ready: Callable[[], None]) -> None:
    """Gradio is mounted and never launched, so no variable can turn on its sharing tunnel."""

    @asynccontextmanager
    async def announce(_: FastAPI) -> AsyncIterator[None]:
        ready()
        yield

    # Gradio asks matplotlib for its backend at each event, and finding one would import pyplot.
    os.environ["MPLBACKEND"] = "agg"
    app = FastAPI(routes=[*routes(visitors)], openapi_url=None, lifespan=announce)
    gr.mount_gradio_app(
        app,
        Page(visitors).blocks,
        "/",
        # The usual themes load fonts from Google.
        theme=gr.themes.Base(font=["system-ui"], font_mono=["monospace"]),
        css=view.asset("page.css"),
        head=view.head(),
        favicon_path=str(view.WEB / "icon.svg"),
        footer_links=[],
        run_history=False,
        show_error=False,
        ssr_mode=False,
        mcp_server=False,
        enable_monitoring=False,
        pwa=False,
    )
    config = uvicorn.Config(
        Guard(app, address), ws="none", log_level="warning", server_header=False, timeout_graceful_shutdown=2
    )
    uvicorn.Server(config).run([address.listener])
