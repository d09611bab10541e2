"""Quill's image under a given size of cap, with and without Quill."""

import json
import math
from pathlib import Path
from typing import NamedTuple

from benchmarks.timing import run
from quill.contract.limits import MB, Limits

LIMITS = Limits()


class Caps(NamedTuple):
    memory: str
    cpus: float

    @property
    def flags(self):
        """Docker and Quill spell them alike."""
        return ["--memory", self.memory, "--cpus", str(self.cpus)]

    @property
    def threads(self):
        return math.ceil(self.cpus)


CAPS = {"default": Caps(f"{LIMITS.memory // MB}m", LIMITS.cpus), "small": Caps("512m", 0.5)}


def docker_run(caps, files, *rest, network="host"):
    """The host's network is shared only to reach the model's server on loopback."""
    flags = [*caps.flags, "--memory-swap", caps.memory, "--pids-limit", LIMITS.processes]
    mounts = [flag for file in files for flag in ("-v", f"{Path(file).resolve()}:/data/{Path(file).name}:ro")]
    return run("docker", "run", "--rm", "--network", network, *flags, *mounts, *rest)


def python_in(image, caps, source, files, *arguments, network="none"):
    flags = ["-e", f"OPENBLAS_NUM_THREADS={caps.threads}", "-e", "MPLBACKEND=agg", "--tmpfs", "/outputs"]
    return docker_run(
        caps, files, *flags, "--entrypoint", "python", image, "-c", source, *arguments, network=network
    )


def stock_agent(image, base_url, model, question, files, max_steps=LIMITS.max_steps, caps=CAPS["default"]):
    paths = ", ".join(f"/data/{Path(file).name}" for file in files)
    task = f"{question}\nThe data is in {paths}; read it with pandas. Save any chart in /outputs."
    source = Path(__file__).with_name("stock_agent.py").read_text()
    output = python_in(image, caps, source, files, base_url, model, max_steps, task, network="host")
    return json.loads(output.splitlines()[-1])
