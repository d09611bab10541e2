"""A session with one MCP server: on stdio inside the sandbox, or through the gateway."""

import os
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from concurrent.futures import wait
from contextlib import AbstractAsyncContextManager, asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TextIO, TypeVar

import anyio
from anyio.from_thread import BlockingPortal, start_blocking_portal
from mcp import ClientSession, McpError, StdioServerParameters, stdio_client, types
from mcp.shared.message import SessionMessage
from pydantic import ValidationError

from quill.channel import Channel, QuestionOver
from quill.contract.messages import McpServer
from quill.contract.requests import Mcp, McpReply, Refusal
from quill.workspace import Deadline

REPLY_SECONDS = 120
_POLL_SECONDS = 0.1
_LOG_TAIL_BYTES = 300
T = TypeVar("T")


class ServerError(Exception):
    """A server failed, or broke the protocol or a limit."""


@dataclass(frozen=True)
class Session:
    """A blocking handle on an MCP client. The SDK is asynchronous, so it runs in a thread of its own."""

    _server: McpServer
    _deadline: Deadline
    _portal: BlockingPortal
    _client: ClientSession
    _log: TextIO

    def call(self, request: Callable[[ClientSession], Awaitable[T]]) -> T:
        pending = self._portal.start_task_soon(request, self._client)
        deadline = time.monotonic() + REPLY_SECONDS
        try:
            # The gateway keeps its own clock and always replies, and a reply left unread would garble the channel.
            while self._server.command and not wait([pending], _POLL_SECONDS).done:
                self._deadline.check()
                if time.monotonic() > deadline:
                    raise ServerError(f"It gave no reply in {REPLY_SECONDS} s.")
            return pending.result()
        except McpError as error:
            closed = self._server.command and error.error.code == types.CONNECTION_CLOSED
            raise ServerError(self._exit_message() if closed else str(error)) from None
        except (anyio.ClosedResourceError, anyio.BrokenResourceError):
            raise ServerError(self._exit_message()) from None
        except (ValidationError, RuntimeError):
            raise ServerError("Its reply does not follow the protocol.") from None
        finally:
            pending.cancel()

    def _exit_message(self) -> str:
        log = self._log.fileno()
        tail = os.pread(log, _LOG_TAIL_BYTES, max(os.fstat(log).st_size - _LOG_TAIL_BYTES, 0))
        return f"It has exited. {' '.join(tail.decode(errors='replace').splitlines()[-1:])}".strip()


@contextmanager
def connected(server: McpServer, channel: Channel, scratch: str, deadline: Deadline) -> Iterator[Session]:
    """Open a session with a server. `scratch` is the tables' folder, which a stdio server may read."""
    with tempfile.TemporaryFile("w+") as log, start_blocking_portal() as portal:
        transport = _stdio(server, scratch, log) if server.command else _relay(server.name, channel)
        session = portal.wrap_async_context_manager(_client(transport))
        try:
            client = session.__enter__()
        except OSError as error:
            raise ServerError(f"{server.command[0]} can't be run in the sandbox: {error.strerror}.") from None
        try:
            yield Session(server, deadline, portal, client, log)
        finally:
            # The SDK's tasks fail when a server has died, which its caller has already been told.
            with suppress(ExceptionGroup):
                session.__exit__(None, None, None)


@asynccontextmanager
async def _client(transport: AbstractAsyncContextManager[Any]) -> AsyncIterator[ClientSession]:
    async with transport as streams, ClientSession(*streams) as client:
        yield client


def _stdio(server: McpServer, scratch: str, log: TextIO) -> AbstractAsyncContextManager[Any]:
    own = {
        "PATH": f"{Path(sys.executable).parent}:{os.environ.get('PATH', os.defpath)}",
        "QUILL_SCRATCH": scratch,
        "OPENBLAS_NUM_THREADS": "1",
    }
    program, *arguments = server.command
    parameters = StdioServerParameters(
        command=program, args=arguments, env={**os.environ, **own, **server.env}
    )
    return stdio_client(parameters, log)


@asynccontextmanager
async def _relay(name: str, channel: Channel) -> AsyncIterator[tuple[Any, Any]]:
    deliver, incoming = anyio.create_memory_object_stream[SessionMessage](float("inf"))
    outgoing, sent = anyio.create_memory_object_stream[SessionMessage]()

    async def relay() -> None:
        async for item in sent:
            message = item.message.model_dump(mode="json", by_alias=True, exclude_none=True)
            for reply in await anyio.to_thread.run_sync(_exchange, name, message, channel):
                await deliver.send(SessionMessage(reply))

    async with deliver, sent, anyio.create_task_group() as tasks:
        tasks.start_soon(relay)
        yield incoming, outgoing
        tasks.cancel_scope.cancel()


def _exchange(name: str, message: dict[str, Any], channel: Channel) -> list[types.JSONRPCMessage]:
    """Send one message through the gateway, and return the server's replies.

    A refusal becomes the request's error. After a fatal one, the next model call ends the question.
    """
    try:
        reply = channel.request(Mcp(server=name, message=message))
        if isinstance(reply, McpReply):
            # The server's own requests are dropped: an answer could cross the channel after the question.
            return [types.JSONRPCMessage.model_validate(m) for m in reply.messages if "method" not in m]
        assert isinstance(reply, Refusal)
        why = reply.message
    except QuestionOver as reason:
        why = str(reason)
    except ValidationError:
        why = "Its reply is not JSON-RPC."
    if "id" not in message:
        return []
    error = types.ErrorData(code=types.INTERNAL_ERROR, message=why)
    return [types.JSONRPCMessage(types.JSONRPCError(jsonrpc="2.0", id=message["id"], error=error))]
