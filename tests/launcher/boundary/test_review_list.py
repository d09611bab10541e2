"""The reviewer's reading list is complete: no other code on the host reaches a sandbox or picks its files."""

import ast

import pytest

from tests.running import ROOT

ON_THE_LIST = ("launcher/boundary/", "launcher/backends/")
CHANNEL_MODULES = ("launcher.backends", "launcher.boundary.channel", "quill.contract.wire")
CHANNEL_NAMES = {"_channel", "start_container", "ContainerSpec", "attach_socket", "exec_create", "exec_run"}
FILE_NAMES = {"with_files", "Mount", "create_container", "create_host_config", "put_archive", "containers"}
FILE_CONSTRUCTORS = {"Input", "Inputs", "InputFile", "Start"}


def offences(source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import | ast.ImportFrom):
            names = [f"{getattr(node, 'module', '') or ''}.{alias.name}".lstrip(".") for alias in node.names]
            yield from (name for name in names if name.startswith(CHANNEL_MODULES))
        name = getattr(node, "attr", None) or getattr(node, "id", None)
        if name in CHANNEL_NAMES | FILE_NAMES:
            yield name
        if isinstance(node, ast.Call):
            called = ast.unparse(node.func).rpartition(".")[2]
            changed = {keyword.arg for keyword in node.keywords}
            if called in FILE_CONSTRUCTORS or (called == "replace" and changed & {"path", "files"}):
                yield called


def test_no_code_outside_the_list_touches_the_channel_or_hands_over_a_file():
    files = {path.relative_to(ROOT).as_posix(): path for path in ROOT.glob("launcher/**/*.py")}
    outside = {name: path for name, path in files.items() if not name.startswith(ON_THE_LIST)}
    assert len(outside) > 50
    found = {name: list(offences(path.read_text())) for name, path in outside.items()}
    assert {name: uses for name, uses in found.items() if uses} == {}


@pytest.mark.parametrize(
    "source",
    [
        "from launcher.boundary import channel",
        "import launcher.backends.docker",
        "from quill.contract.wire import encode",
        "session._channel.send(message)",
        "container.start_container(spec)",
        "inputs.Input('a.csv', path, 'data')",
        "dataclasses.replace(file, path=other)",
        "client.containers.run(image, volumes=volumes)",
    ],
)
def test_each_way_around_the_boundary_is_noticed(source):
    assert list(offences(source))


@pytest.mark.parametrize("folder", ["launcher/boundary", "policy", "quill/contract"])
def test_the_manual_names_every_file_of_the_list(folder):
    page = (ROOT / "docs/security.md").read_text()
    files = [path.name for path in ROOT.glob(f"{folder}/[!_]*.py")]
    assert files
    assert [name for name in files if f"`{name}`" not in page and f"`{folder}/{name}`" not in page] == []
