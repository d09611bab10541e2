"""Decide whether a run is blind, and what that rules out."""

from collections.abc import Mapping
from pathlib import Path
from typing import cast

from launcher import assets
from launcher.config.collector import sends_content
from launcher.config.options import OPTIONS, Options
from launcher.errors import UsageError
from policy.allowlist import read_allowlist
from policy.errors import PolicyError
from policy.options import Budgets
from quill.contract.limits import Limits

_RULED_OUT = ("web", "allow", "allow_results", "searxng", "browse", "mcp", "review", "planning_interval")
"""Each would carry text that the sandbox wrote to a model or a site."""


def with_blind_applied(options: Options, variables: Mapping[str, str]) -> Options:
    """Return the options as blind mode sets them, if they or a policy file ask for it."""
    requiring = policy_requiring_blind(options)
    if not (requiring or options.get("blind")):
        return options
    asked = [OPTIONS[name].flag for name in _RULED_OUT if options.get(name)]
    asked += ["QUILL_TELEMETRY_CONTENT"] * sends_content(variables)
    asked += ["--reveal"] * bool(requiring and options.get("reveal"))
    if asked:
        why = (
            f"{requiring} requires blind mode"
            if requiring
            else "With --blind no value may reach a model or a site"
        )
        raise UsageError(f"{why}, so {' and '.join(asked)} can't be used.")
    # Each call can carry one outcome, so the gateway holds the sandbox to the number of steps.
    calls = min(
        options.get("max_calls") or Budgets().model_calls, options.get("max_steps") or Limits().max_steps
    )
    return options | {"blind": True, "web": False, "planning_interval": 0, "max_calls": calls}


def policy_requiring_blind(options: Options) -> Path | None:
    """Quill's own file counts even under --policy, so that an image can require what its user can't undo."""
    files = dict.fromkeys([assets.ALLOWLIST, Path(options.get("policy") or assets.ALLOWLIST)])
    return next(filter(_requires_blind, files), None)


def made_blind(options: Options) -> Options:
    """Return options that were chosen without blind mode in mind, with it on and all that it rules out off."""
    kept = {name: value for name, value in options.items() if name not in (*_RULED_OUT, "reveal")}
    return cast(Options, {**kept, "blind": True})


def _requires_blind(path: Path) -> bool:
    try:
        return read_allowlist(path).require_blind
    except PolicyError as error:
        if path == assets.ALLOWLIST:
            raise UsageError(str(error)) from None
        return False  # The gateway reads it too, and then nothing runs.
