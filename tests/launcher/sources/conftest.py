import tempfile
from contextlib import ExitStack

import pytest

from launcher.boundary.inputs import gather
from launcher.events import ignore
from launcher.sources.copies import as_files
from quill.contract.limits import MB
from quill.contract.tables import InputFile
from quill.tables import Catalog


@pytest.fixture
def copies(tmp_path, monkeypatch):
    """The folder that temporary files go to, here and in a command."""
    (folder := tmp_path / "tmp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    monkeypatch.setenv("TMPDIR", str(folder))
    return folder


@pytest.fixture
def load(tmp_path):
    """Copy data and read it as a sandbox does, in this process."""

    def load(data, on_event=ignore, **options):
        with as_files({"data": data, **options}, on_event) as chosen:
            files = [InputFile(name=f.name, path=str(f.path)) for f in gather(chosen["data"], ()).files]
            scratch = tmp_path / stack.enter_context(tempfile.TemporaryDirectory(dir=tmp_path))
            catalog = stack.enter_context(Catalog.load(files, scratch, {}, memory=512 * MB, threads=1))
        assert not catalog.profile.errors
        return catalog

    with ExitStack() as stack:
        yield load
