"""A strict parser for network-allowlist.yaml."""

from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

import yaml
from pydantic import Field, ValidationError

from policy.errors import PolicyError
from policy.rules import METHODS, Decision, Rule, Site
from quill.contract.base import Frozen

_PATH = r"^(/[^*?#%\s]*|(/[^*?#%\s]*)?/\*\*)$"


class _Entry(Frozen):
    name: str = Field(pattern=r"^[a-z0-9][a-z0-9-]*$")
    kind: Literal["complete", "search", "fetch"] = "fetch"
    hosts: list[str] = Field(min_length=1)
    methods: list[Literal["GET", "POST"]] = Field(min_length=1)
    paths: list[Annotated[str, Field(pattern=_PATH)]] = Field(min_length=1)
    decision: Decision
    reason: str = Field(min_length=1)
    credential: Literal["HF_TOKEN"] | None = None


class _File(Frozen):
    version: Literal[1]
    require_blind: bool = False
    install: list[None] = Field(max_length=0)
    runtime: list[_Entry]


class _Loader(yaml.SafeLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        """Refuse a repeated key: YAML would keep the last, and a reviewer may have read the first."""
        mapping = super().construct_mapping(node, deep)
        if len(mapping) != len(node.value):
            raise yaml.YAMLError(f"a key is repeated in the entry at line {node.start_mark.line + 1}")
        return mapping


class AllowList(NamedTuple):
    rules: tuple[Rule, ...]
    require_blind: bool


def read_allowlist(path: Path) -> AllowList:
    try:
        file = _File.model_validate(yaml.load(path.read_bytes(), _Loader))
        return AllowList(tuple(map(_rule, file.runtime)), file.require_blind)
    except ValidationError as error:
        problem = "; ".join(f"{'.'.join(map(str, e['loc'])) or 'file'}: {e['msg']}" for e in error.errors())
    except (OSError, ValueError, yaml.YAMLError) as error:
        problem = " ".join(str(error).split())
    raise PolicyError(f"The allow-list {path} can't be used: {problem}. docs/security.md gives the format.")


def _rule(entry: _Entry) -> Rule:
    method = METHODS[entry.kind]
    if entry.decision != "deny" and entry.methods != [method]:
        raise ValueError(f"rule {entry.name}: `methods` must be [{method}] for the kind {entry.kind}")
    if entry.kind == "complete" and entry.decision == "ask":
        raise ValueError(f"rule {entry.name}: a model's rule is `allow` or `deny`")
    if entry.credential and entry.kind != "complete":
        raise ValueError(f"rule {entry.name}: only a model's rule may have a credential")
    try:
        hosts = tuple(map(Site.parse, entry.hosts))
    except ValueError as error:
        raise ValueError(f"rule {entry.name} has a bad host: {error}") from None
    methods, paths = tuple(entry.methods), tuple(entry.paths)
    return Rule(entry.name, entry.kind, hosts, methods, paths, entry.decision, entry.reason, entry.credential)
