"""On the process backend all visitors are one user of one machine, so the page first proves them apart."""

import json
import os
import subprocess
import sys
import tempfile
import threading
from dataclasses import replace
from pathlib import Path

from launcher import backends
from launcher.channel.starting import order_for
from launcher.errors import UnavailableError
from launcher.events import ignore
from launcher.inputs import Inputs
from launcher.ui.visits.terms import Terms

_SCOPES_SIGNALS = 6
_PROBE_SECONDS = 60


def prove_isolation(terms: Terms, folder: Path) -> None:
    """Raise unless confined code really fails to reach the server, or a stand-in for another visitor."""
    from launcher.warden import landlock

    found = landlock.version() if sys.platform == "linux" else 0
    if found < _SCOPES_SIGNALS:
        has = f"version {found}" if found else "none"
        raise _refusal(f"that takes Landlock {_SCOPES_SIGNALS} (Linux 6.12), and this machine has {has}")
    if exposed := _probe(terms, folder):
        raise _refusal(f"a visitor's code could {', '.join(exposed)}")


def _probe(terms: Terms, folder: Path) -> list[str]:
    source = Path(__file__).with_name("probe.py").read_text(encoding="utf-8")
    order = order_for(replace(terms.settings, out=folder), Inputs(()), ignore)
    with (
        tempfile.NamedTemporaryFile(dir=folder) as file,
        subprocess.Popen(
            [sys.executable, "-I", "-S", "-c", "open(0).read()"], stdin=subprocess.PIPE, env={}
        ) as other,
    ):
        arguments = ("-I", "-S", "-c", source, file.name, str(os.getpid()), str(other.pid))
        with backends.start("process", replace(order, arguments=arguments)) as box:
            deadline = threading.Timer(_PROBE_SECONDS, box.hang_up)
            deadline.daemon = True
            deadline.start()
            said = b"".join(iter(box.receive, b""))
            deadline.cancel()
            if not said:
                raise _refusal(f"the check of it did not run. {box.last_words()}".rstrip(". "))
            return list(json.loads(said))


def _refusal(reason: str) -> UnavailableError:
    return UnavailableError(
        f"The page will not start, because the process backend can't keep visitors apart here: {reason}."
        " Serve it from a machine with Docker instead: ./quill-sandbox ui --backend docker"
    )
