"""A stdio MCP server that runs read-only SQL over the sandbox's tables. examples/mcp.json starts it."""

import json
import os
from functools import cache
from pathlib import Path
from typing import Any

import duckdb
from mcp.server.fastmcp import FastMCP

from quill.contract.limits import MB
from quill.tables import Catalog

MOST_ROWS = 1000

server = FastMCP("tables", log_level="ERROR")


@cache
def _catalog() -> Catalog:
    return Catalog.reopen(Path(os.environ["QUILL_SCRATCH"]), memory=256 * MB, threads=1)


@server.tool()
def list_tables() -> dict[str, dict[str, str]]:
    """Returns each table's columns and their types."""
    return {t.name: {column.name: column.type for column in t.columns} for t in _catalog().profile.tables}


@server.tool()
def run_query(query: str) -> list[dict[str, Any]]:
    """Runs one DuckDB SELECT over the tables, and returns its rows as a list of dicts."""
    if [statement.type for statement in duckdb.extract_statements(query)] != [duckdb.StatementType.SELECT]:
        raise ValueError("Only one SELECT can be run.")
    frame = _catalog().sql(query)
    if len(frame) > MOST_ROWS:
        raise ValueError(f"The result has over {MOST_ROWS:,} rows. Aggregate it, or add LIMIT.")
    return list(json.loads(frame.to_json(orient="records", date_format="iso", double_precision=15)))


if __name__ == "__main__":
    server.run()
