import pytest

from quill.contract.limits import MB
from quill.contract.read_options import ReadOptions
from quill.contract.tables import InputFile
from quill.tables import Catalog


@pytest.fixture
def load(tmp_path):
    """Write `{name: content}` as inputs, and load them. None means that the test wrote the file."""
    catalogs = []

    def load(files, *, scanned=False, memory=420 * MB, progress=lambda _: None, **options):
        inputs = []
        for name, content in files.items():
            path = tmp_path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if content is not None:
                path.write_bytes(content.encode() if isinstance(content, str) else content)
            inputs.append(InputFile(name=name, path=str(path), scanned=scanned))
        scratch = tmp_path / f"scratch{len(catalogs)}"
        catalogs.append(
            Catalog.load(
                inputs, scratch, ReadOptions(**options), memory=memory, threads=1, head=100, progress=progress
            )
        )
        return catalogs[-1]

    yield load
    for catalog in catalogs:
        catalog.close()


@pytest.fixture
def read(load):
    """The profile of the one table in one file."""

    def read(content, name="t.csv", **options):
        profile = load({name: content}, **options).profile
        assert profile.errors == []
        [table] = profile.tables
        return table

    return read
