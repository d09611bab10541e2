"""The architecture page's map of the folders."""

from tests.running import ROOT


def test_every_folder_of_the_launcher_and_the_sandbox_is_on_it():
    page = (ROOT / "docs/architecture.md").read_text()
    folders = [path.parent for top in ("launcher", "quill") for path in ROOT.glob(f"{top}/*/__init__.py")]
    assert folders
    assert [folder for folder in folders if f"`{folder.relative_to(ROOT)}/`" not in page] == []
