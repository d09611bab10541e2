"""Python in Quill's image, under Quill's default caps, with no Quill."""

import json
import subprocess
from pathlib import Path

from quill.contract.limits import Limits

LIMITS = Limits()


def python_in(image, source, files, *arguments, network="none"):
    caps = ["--memory", LIMITS.memory, "--memory-swap", LIMITS.memory, "--cpus", LIMITS.cpus]
    caps += ["--pids-limit", LIMITS.processes, "-e", "OPENBLAS_NUM_THREADS=1", "-e", "MPLBACKEND=agg"]
    mounts = [flag for file in files for flag in ("-v", f"{Path(file).resolve()}:/data/{Path(file).name}:ro")]
    command = ["docker", "run", "--rm", "--network", network, *caps, *mounts, "--tmpfs", "/outputs"]
    command += ["--entrypoint", "python", image, "-c", source, *arguments]
    return subprocess.run(list(map(str, command)), capture_output=True, text=True, check=True).stdout


def stock_agent(image, base_url, model, question, files, max_steps=LIMITS.max_steps):
    """It shares the host's network to reach the model's server on loopback."""
    paths = ", ".join(f"/data/{Path(file).name}" for file in files)
    task = f"{question}\nThe data is in {paths}; read it with pandas. Save any chart in /outputs."
    source = Path(__file__).with_name("stock_agent.py").read_text()
    output = python_in(image, source, files, base_url, model, max_steps, task, network="host")
    return json.loads(output.splitlines()[-1])
