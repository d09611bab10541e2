"""The workspace of a team that runs with no launcher, in a container of the caller's own."""

from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from quill.contract.limits import Limits, scratch_for
from quill.contract.messages import Start
from quill.contract.read_options import ReadOptions
from quill.contract.tables import DOCUMENT_SUFFIXES, TABLE_SUFFIXES, InputFile
from quill.workspace import Workspace


def own_workspace(owned: ExitStack) -> Workspace:
    tables = _mounted("/data", TABLE_SUFFIXES)
    start = Start(
        data=tables,
        docs=_mounted("/docs", DOCUMENT_SUFFIXES),
        outputs=owned.enter_context(TemporaryDirectory()),
        scratch=owned.enter_context(TemporaryDirectory()),
        scratch_bytes=scratch_for(sum(Path(file.path).stat().st_size for file in tables)),
        limits=Limits(),
        read_options=ReadOptions(),
    )
    return owned.enter_context(Workspace(start, channel=None))


def _mounted(folder: str, suffixes: frozenset[str]) -> list[InputFile]:
    paths = sorted(path for path in Path(folder).glob("[!.]*") if path.suffix.lower() in suffixes)
    return [InputFile(name=path.name, path=str(path), scanned=True) for path in paths]
