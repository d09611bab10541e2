"""Quill's image under Quill's default caps, with and without Quill."""

import json
from pathlib import Path

from benchmarks.timing import run
from quill.contract.limits import Limits

LIMITS = Limits()


def docker_run(files, *rest, network="host"):
    """The host's network is shared only to reach the model's server on loopback."""
    caps = ["--memory", LIMITS.memory, "--memory-swap", LIMITS.memory, "--cpus", LIMITS.cpus]
    caps += ["--pids-limit", LIMITS.processes]
    mounts = [flag for file in files for flag in ("-v", f"{Path(file).resolve()}:/data/{Path(file).name}:ro")]
    return run("docker", "run", "--rm", "--network", network, *caps, *mounts, *rest)


def python_in(image, source, files, *arguments, network="none"):
    flags = ["-e", "OPENBLAS_NUM_THREADS=1", "-e", "MPLBACKEND=agg", "--tmpfs", "/outputs"]
    return docker_run(
        files, *flags, "--entrypoint", "python", image, "-c", source, *arguments, network=network
    )


def stock_agent(image, base_url, model, question, files, max_steps=LIMITS.max_steps):
    paths = ", ".join(f"/data/{Path(file).name}" for file in files)
    task = f"{question}\nThe data is in {paths}; read it with pandas. Save any chart in /outputs."
    source = Path(__file__).with_name("stock_agent.py").read_text()
    output = python_in(image, source, files, base_url, model, max_steps, task, network="host")
    return json.loads(output.splitlines()[-1])
