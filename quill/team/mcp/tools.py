"""The tools of the operator's MCP servers, as functions for the manager's code."""

import builtins
import json
import keyword
import re
from collections.abc import Collection, Container, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any

from mcp import types
from pydantic import BaseModel, ValidationError

from quill.agent.member import Function, Member
from quill.channel import Channel, QuestionOver
from quill.contract.messages import McpServer
from quill.team.mcp.session import ServerError, Session, connected
from quill.workspace import Deadline, QuestionLog

_KERNEL_NAMES = (
    "pd np plt sql load_dataset load_grid profile_dataframe save_chart save_table QuillReport Source"
)
_MOST_TOOLS = 100
_DESCRIPTION_CHARACTERS = 240
_PARAMETER_CHARACTERS = 120
_RESULT_CHARACTERS = 1_000_000


class _Schema(BaseModel):
    properties: dict[str, Any] | None = None
    required: list[str] | None = None


class McpServers(Member, ExitStack):
    """Connects to the servers as the first question begins, and keeps their sessions until it is closed.

    The gateway serves no request before a question, and by then the tables are loaded.
    """

    def __init__(
        self,
        servers: Sequence[McpServer],
        channel: Channel,
        scratch: str,
        log: QuestionLog,
        deadline: Deadline,
    ) -> None:
        super().__init__()
        self._unconnected, self._log = list(servers), log
        self._connected = partial(connected, channel=channel, scratch=scratch, deadline=deadline)
        self._functions: dict[str, Function] = {}

    def functions(self, taken: Collection[str]) -> Sequence[Function]:
        while self._unconnected:
            server = self._unconnected[0]
            self._log.status(f"Connecting to the MCP server {server.name}")
            try:
                self._connect(server, taken)
            except (ServerError, ValidationError) as why:
                raise QuestionOver(
                    f"The MCP server {server.name} did not start. {why}"
                    " Mend it, or take it out of the --mcp file."
                ) from None
            del self._unconnected[0]
        return list(self._functions.values())

    def _connect(self, server: McpServer, taken: Collection[str]) -> None:
        with ExitStack() as stack:
            session = stack.enter_context(self._connected(server))
            has_tools = session.call(lambda client: client.initialize()).capabilities.tools
            functions = dict(self._functions)
            for tool in _list_tools(session) if has_tools else ():
                name = function_name(server.name, tool.name, {*taken, *functions})
                functions[name] = _as_function(name, tool, session)
            self._functions = functions
            self.enter_context(stack.pop_all())


def _as_function(name: str, tool: types.Tool, session: Session) -> Function:
    schema = _Schema.model_validate(tool.inputSchema)
    required = schema.required or []
    parameters = dict(sorted((schema.properties or {}).items(), key=lambda item: item[0] not in required))
    notes = "; ".join(_describe_parameter(key, value, key in required) for key, value in parameters.items())
    description = _one_line(tool.description or "", _DESCRIPTION_CHARACTERS) + (notes and f" ({notes})")
    return Function(name, list(parameters), description, partial(_call, session, tool.name, list(parameters)))


def _call(session: Session, tool: str, parameters: list[str], /, *args: object, **kwargs: object) -> object:
    if len(args) > len(parameters):
        raise TypeError(f"It takes only: {', '.join(parameters) or 'no arguments'}.")
    arguments = dict(zip(parameters, args, strict=False)) | kwargs
    result = session.call(lambda client: client.call_tool(tool, arguments))
    text = "\n".join(map(_text, result.content))
    if result.isError:
        raise ServerError(text[:1000])
    value: object = text if result.structuredContent is None else result.structuredContent
    if len(json.dumps(value, ensure_ascii=False)) > _RESULT_CHARACTERS:
        raise ServerError(f"The result is over {_RESULT_CHARACTERS:,} characters. Ask for less.")
    # The protocol allows only an object, so servers wrap any other value.
    return value["result"] if isinstance(value, dict) and list(value) == ["result"] else value


def function_name(server: str, tool: str, taken: Container[str]) -> str:
    """Return a Python name for a tool: its own if that is free, or else with the server's name before it."""

    def free(name: str) -> bool:
        reserved = keyword.iskeyword(name) or hasattr(builtins, name) or name in _KERNEL_NAMES.split()
        return name.isidentifier() and not reserved and name not in taken

    name = re.sub(r"\W", "_", tool, flags=re.ASCII)
    if not free(name):
        name = re.sub(r"\W|^(?=\d)", "_", f"{server}_{name}", flags=re.ASCII)
    while not free(name):
        name += "_"
    return name


def _list_tools(session: Session) -> Iterator[types.Tool]:
    page, count = types.PaginatedRequestParams(), 0
    while count <= _MOST_TOOLS:
        found = session.call(lambda client: client.list_tools(params=page))
        yield from found.tools
        count += len(found.tools) or 1
        if not found.nextCursor and count <= _MOST_TOOLS:
            return
        page.cursor = found.nextCursor
    raise ServerError(f"It has over {_MOST_TOOLS} tools, which is too many for a prompt.")


def _describe_parameter(name: str, schema: Any, required: bool) -> str:
    facts = schema if isinstance(schema, dict) else {}
    kind = json.dumps(facts["enum"]) if "enum" in facts else facts.get("type")
    parts = ("" if required else "optional", kind, facts.get("description"))
    return _one_line(f"{name}: {', '.join(map(str, filter(None, parts)))}", _PARAMETER_CHARACTERS)


def _one_line(text: str, length: int) -> str:
    return " ".join(text.split())[:length]


def _text(block: types.ContentBlock) -> str:
    return str(getattr(getattr(block, "resource", block), "text", f"({block.type} left out)"))
