"""Where a sandbox runs, and how to start the command line there."""

import os
import subprocess
import uuid
from contextlib import contextmanager
from dataclasses import dataclass, field

from tests.running import command, environment

LABEL = "dev.quill.test"


@dataclass(frozen=True)
class Place:
    name: str
    options: dict = field(default_factory=dict)
    variables: dict = field(default_factory=dict)
    image: str | None = None
    """For plain `docker run`, with `flags`."""
    flags: tuple = ()

    @property
    def backend(self):
        return "process" if self.image else self.options.get("backend", "docker")

    @property
    def keeps_outputs(self):
        """`nobody` can't write to the user's folder, so its results stay in the container."""
        return not self.image or "--user" in self.flags

    @contextmanager
    def launch(self, folder, *arguments, **variables):
        """The command line, running in `folder`, whose standard error goes to `folder`.stderr."""
        mark = uuid.uuid4().hex
        with folder.with_suffix(".stderr").open("a") as errors:
            process = subprocess.Popen(
                self._command(folder, arguments, variables, mark),
                cwd=folder,
                env=environment(QUILL_SANDBOX_BACKEND=self.backend) | self.variables | variables,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                text=True,
            )
        with process:
            try:
                yield process
            finally:
                process.stdin.close()
                process.terminate()
                try:
                    process.wait(60)
                finally:
                    process.kill()
                    if self.image and (left := self.containers(f"label={LABEL}={mark}")):
                        subprocess.run(["docker", "rm", "--force", "--volumes", *left], capture_output=True)

    def containers(self, *filters):
        """The ids of those that match, on this place's engine."""
        listing = ["docker", "ps", "--all", "--quiet", *(f"--filter={one}" for one in filters)]
        return subprocess.check_output(listing, env=os.environ | self.variables, text=True).split()

    def _command(self, folder, arguments, variables, mark):
        if not self.image:
            flags = [f"--{name.replace('_', '-')}={value}" for name, value in self.options.items()]
            return command(*arguments, *flags)
        # The worst case: the host's network, and the whole folder mounted writable.
        return [
            *("docker", "run", "--rm", "-i", "--network=host", f"--label={LABEL}={mark}", *self.flags),
            *(f"--volume={folder}:{folder}", f"--workdir={folder}", *(f"--env={name}" for name in variables)),
            *([f"--volume={folder / 'outputs'}:/outputs"] if self.keeps_outputs else []),
            *(self.image, *map(str, arguments)),
        ]


def plain(name, image):
    flags = {"run": (), "run-init": ("--init",), "run-user": ("--user", f"{os.getuid()}:{os.getgid()}")}
    return Place(name, image=image, flags=flags[name])
