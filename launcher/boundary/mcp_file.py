"""`--mcp FILE`: what the sandbox is told of each server, and what stays with the gateway."""

import re
from collections.abc import Mapping
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from launcher.errors import UsageError
from policy.options import Endpoint
from quill.contract.messages import McpServer

_VARIABLE = re.compile(r"\$\{(\w+)\}")


class _Server(BaseModel, defer_build=True):
    type: str = ""
    command: str = ""
    args: list[str] = []
    env: dict[str, str] = {}
    url: str = ""
    headers: dict[str, str] = {}
    disabled: bool = False


class _File(BaseModel, defer_build=True):
    servers: dict[str, _Server] = Field(alias="mcpServers")


def read(path: Path, variables: Mapping[str, str]) -> tuple[list[McpServer], dict[str, Endpoint]]:
    """Parse the file. Only HTTP servers get `${NAME}` filled in: the model's code can read a stdio one's."""
    try:
        servers = _File.model_validate_json(path.read_text("utf-8-sig")).servers
    except (OSError, UnicodeError) as error:
        raise UsageError(f"{path} can't be read. Check the path given to --mcp.") from error
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"]))
        raise UsageError(
            f'{path} is not of the form {{"mcpServers": {{…}}}}: {place} {fault["msg"]}.'
        ) from None

    def filled(text: str) -> str:
        if unset := [name for name in _VARIABLE.findall(text) if name not in variables]:
            raise UsageError(f"{path} uses ${{{unset[0]}}}, which is not set. Export it.")
        return _VARIABLE.sub(lambda match: variables[match[1]], text)

    inside, outside = [], {}
    for name, server in servers.items():
        if server.disabled:
            continue
        if bool(server.command) == bool(server.url) or server.type == "sse":
            raise UsageError(f"In {path}, {name} needs either a command (stdio) or a url (streamable HTTP).")
        if server.url:
            outside[name] = Endpoint(filled(server.url), {k: filled(v) for k, v in server.headers.items()})
            inside.append(McpServer(name=name))
        elif any(map(_VARIABLE.search, (*server.args, *server.env.values()))):
            raise UsageError(
                f"In {path}, {name} runs inside the sandbox, which gets none of your variables."
                " Run a server that needs a key outside, and give its url."
            )
        else:
            inside.append(McpServer(name=name, command=[server.command, *server.args], env=server.env))
    return inside, outside
