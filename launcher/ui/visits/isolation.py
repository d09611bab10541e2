"""On the process backend all visitors are one user of one machine, so the page first proves them apart."""

import inspect
import os
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from launcher.boundary.inputs import NO_INPUTS
from launcher.boundary.probe import run_probe
from launcher.errors import UnavailableError
from launcher.events import ignore
from launcher.inside import isolation_probe
from launcher.inside.supervisor import landlock
from launcher.ui.visits.page_config import PageConfig

_SCOPES_SIGNALS = 6


def prove_isolation(config: PageConfig, folder: Path) -> None:
    """Raise unless confined code really fails to reach the server, or a stand-in for another visitor."""

    found = landlock.version() if sys.platform == "linux" else 0
    if found < _SCOPES_SIGNALS:
        has = f"version {found}" if found else "none"
        raise _refusal(f"that takes Landlock {_SCOPES_SIGNALS} (Linux 6.12), and this machine has {has}")
    if exposed := _probe(config, folder):
        raise _refusal(f"a visitor's code could {', '.join(exposed)}")


def _probe(config: PageConfig, folder: Path) -> list[str]:
    with (
        tempfile.NamedTemporaryFile(dir=folder) as file,
        subprocess.Popen(
            [sys.executable, "-I", "-S", "-c", "open(0).read()"], stdin=subprocess.PIPE, env={}
        ) as other,
    ):
        targets = {"path": file.name, "server": os.getpid(), "neighbour": other.pid}
        source, settings = inspect.getsource(isolation_probe), replace(config.settings, out=folder)
        try:
            return list(run_probe(source, settings, NO_INPUTS, ignore, lambda *_: targets))
        except UnavailableError as error:
            raise _refusal(f"the check of it did not run. {error}".rstrip(". ")) from error


def _refusal(reason: str) -> UnavailableError:
    return UnavailableError(
        f"The page will not start, because the process backend can't keep visitors apart here: {reason}."
        " Serve it from a machine with Docker instead: ./quill-sandbox ui --backend docker"
    )
