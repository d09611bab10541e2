"""Whether a connection on loopback comes from the account that runs the server."""

import os
import sys
from contextlib import suppress
from pathlib import Path

_ESTABLISHED = "01"


def is_own_account(client_port: int, server_port: int) -> bool:
    """Say whether a connection comes from the server's own account.

    Linux lists the owner of each socket. Root counts, since it can read the output folder anyway.
    """
    if sys.platform != "linux":
        return True
    wanted = (f"{client_port:04X}", f"{server_port:04X}", _ESTABLISHED)
    owners = {int(row[7]) for row in _sockets() if (row[1][-4:], row[2][-4:], row[3]) == wanted}
    return bool(owners) and owners <= {0, os.getuid()}


def _sockets() -> list[list[str]]:
    rows = []
    for table in ("tcp", "tcp6"):
        with suppress(OSError):
            rows += [line.split() for line in Path("/proc/net", table).read_text().splitlines()[1:]]
    return rows
