"""The tools of the operator's MCP servers, as functions for the manager's code."""

import builtins
import json
import keyword
import re
from collections.abc import Container, Iterator
from contextlib import ExitStack
from typing import Any

from mcp import types
from pydantic import BaseModel, ValidationError
from smolagents import Tool

from quill.agent.manager import Manager
from quill.channel import QuestionOver
from quill.contract.messages import McpServer
from quill.team.mcp.session import ServerError, Session, connected
from quill.workspace import Workspace

_KERNEL_NAMES = "pd np plt sql load_dataset profile_dataframe save_chart save_table QuillReport Source"
_MOST_TOOLS = 100
_DESCRIPTION_CHARACTERS = 240
_PARAMETER_CHARACTERS = 120
_RESULT_CHARACTERS = 1_000_000


class _Schema(BaseModel):
    properties: dict[str, Any] | None = None
    required: list[str] | None = None


class McpTool(Tool):
    output_type = "any"
    skip_forward_signature_validation = True

    def __init__(self, name: str, listed: types.Tool, session: Session) -> None:
        super().__init__()
        self.name, self._listed, self._session = name, listed, session
        schema = _Schema.model_validate(listed.inputSchema)
        required = schema.required or []
        parameters = dict(sorted((schema.properties or {}).items(), key=lambda item: item[0] not in required))
        self.inputs = {key: {"type": "any", "description": key} for key in parameters}
        notes = "; ".join(_parameter(key, value, key in required) for key, value in parameters.items())
        self.description = _line(listed.description or "", _DESCRIPTION_CHARACTERS) + (
            notes and f" ({notes})"
        )

    def __call__(self, /, *args: object, **kwargs: object) -> object:
        if len(args) > len(self.inputs):
            raise TypeError(f"It takes only: {', '.join(self.inputs) or 'no arguments'}.")
        arguments = dict(zip(self.inputs, args, strict=False)) | kwargs
        result = self._session.call(lambda client: client.call_tool(self._listed.name, arguments))
        text = "\n".join(map(_text, result.content))
        if result.isError:
            raise ServerError(text[:1000])
        value: object = text if result.structuredContent is None else result.structuredContent
        if len(json.dumps(value, ensure_ascii=False)) > _RESULT_CHARACTERS:
            raise ServerError(f"The result is over {_RESULT_CHARACTERS:,} characters. Ask for less.")
        # The protocol allows only an object, so servers wrap any other value.
        return value["result"] if isinstance(value, dict) and list(value) == ["result"] else value


class McpServers:
    def __init__(self, workspace: Workspace, manager: Manager) -> None:
        self._workspace, self._manager = workspace, manager
        self._waiting = list(workspace.team.mcp)

    def connect(self) -> None:
        """Run as a question begins: the gateway serves nothing sooner, and the tables are loaded by then."""
        while self._waiting:
            server = self._waiting[0]
            self._workspace.tell("status", f"Connecting to the MCP server {server.name}")
            try:
                self._add(server)
            except (ServerError, ValidationError) as why:
                raise QuestionOver(
                    f"The MCP server {server.name} did not start. {why}"
                    " Mend it, or take it out of the --mcp file."
                ) from None
            del self._waiting[0]

    def _add(self, server: McpServer) -> None:
        tools = self._manager.tools
        with ExitStack() as stack:
            session = stack.enter_context(connected(server, self._workspace))
            offers = session.call(lambda client: client.initialize()).capabilities.tools
            for listed in list(_listing(session)) if offers else []:
                name = function_name(server.name, listed.name, {*tools, *self._manager.managed_agents})
                tools[name] = McpTool(name, listed, session)
            self._workspace.owned.enter_context(stack.pop_all())


def function_name(server: str, tool: str, taken: Container[str]) -> str:
    """The tool's own name where it is free; otherwise the server's goes before it."""

    def free(name: str) -> bool:
        reserved = keyword.iskeyword(name) or hasattr(builtins, name) or name in _KERNEL_NAMES.split()
        return name.isidentifier() and not reserved and name not in taken

    name = re.sub(r"\W", "_", tool, flags=re.ASCII)
    if not free(name):
        name = re.sub(r"\W|^(?=\d)", "_", f"{server}_{name}", flags=re.ASCII)
    while not free(name):
        name += "_"
    return name


def _listing(session: Session) -> Iterator[types.Tool]:
    page, count = types.PaginatedRequestParams(), 0
    while count <= _MOST_TOOLS:
        found = session.call(lambda client: client.list_tools(params=page))
        yield from found.tools
        count += len(found.tools) or 1
        if not found.nextCursor and count <= _MOST_TOOLS:
            return
        page.cursor = found.nextCursor
    raise ServerError(f"It has over {_MOST_TOOLS} tools, which is too many for a prompt.")


def _parameter(name: str, schema: Any, required: bool) -> str:
    facts = schema if isinstance(schema, dict) else {}
    kind = json.dumps(facts["enum"]) if "enum" in facts else facts.get("type")
    parts = ("" if required else "optional", kind, facts.get("description"))
    return _line(f"{name}: {', '.join(map(str, filter(None, parts)))}", _PARAMETER_CHARACTERS)


def _line(text: str, length: int) -> str:
    return " ".join(text.split())[:length]


def _text(block: types.ContentBlock) -> str:
    return str(getattr(getattr(block, "resource", block), "text", f"({block.type} left out)"))
