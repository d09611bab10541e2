"""Install Quill from the build context into /opt/quill, with its bytecode, metadata and digest."""

import compileall
import sys
import tomllib
from pathlib import Path
from py_compile import PycInvalidationMode

from launcher import assets
from launcher.image import source

HOME = Path("/opt/quill")

source.write_source(HOME)
(HOME / assets.BAKED_DIGEST.name).write_text(source.source_digest(sys.argv[1]))

project = tomllib.loads((HOME / "pyproject.toml").read_text())["project"]
metadata = HOME / f"quill_sandbox-{project['version']}.dist-info" / "METADATA"
metadata.parent.mkdir()
metadata.write_text(f"Metadata-Version: 2.1\nName: {project['name']}\nVersion: {project['version']}\n")

sys.exit(not compileall.compile_dir(HOME, quiet=1, invalidation_mode=PycInvalidationMode.UNCHECKED_HASH))
