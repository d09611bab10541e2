import subprocess
import sys

from tests.running import environment

PROBE = """
import sys
from quill.agent.lean import import_smolagents
import_smolagents()
print(sorted({"huggingface_hub", "requests", "markdown_it"} & set(sys.modules)))

import smolagents
smolagents.AgentLogger(level=2).log_code("A title", "x = 1")
print(smolagents.agent_types.requests.Session().headers["Accept"])
import requests
print(requests.__version__[0])
"""


def test_what_the_sandbox_does_not_use_is_imported_only_if_it_is_used():
    lines = subprocess.check_output([sys.executable, "-c", PROBE], env=environment(), text=True).splitlines()
    assert lines[0] == "[]"
    assert any("x = 1" in line for line in lines)
    assert lines[-2:] == ["*/*", "2"]
