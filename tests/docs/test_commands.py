"""The manual's commands, as written. Those that need an account, a server of the reader's or hours are only parsed."""

import os
import re
import shlex
import shutil
import subprocess
import sys

import pytest

from launcher.commands.usage import parse, take_command
from tests.running import ROOT, cli, environment, table
from tests.scripted import ScriptedModel, code, prompt_text

ONLY_PARSED = re.compile(
    r"local:|--call-model|ssh://|(registry|db)\.example|--push|sandbox (ui|eval)|my-quill|examples/derived|--base-url"
)
NEEDS_AN_ENGINE = re.compile(r"docker |sandbox (audit|build|doctor|export sbom)")
SALES = "month,region,revenue\n2025-01,North,{}\n2025-02,South,700\n"


def blocks(language):
    for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))):
        yield from re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S)


LINES = [" ".join(line.split()) for block in blocks("sh") for line in block.replace("\\\n", " ").splitlines()]
COMMANDS = sorted(
    {line for line in LINES if re.search(r"(^|[ /])quill-sandbox ", line) and "docker tag" not in line}
)


def reply(body):
    name = (re.findall(r"^Table (\w+)", prompt_text(body), re.M) or ["sales"])[0]
    chart = "by.plot.bar()\nsave_chart()\n" if "Chart" in prompt_text(body).rpartition("Question:")[2] else ""
    load = f'by = load_dataset("{name}").groupby("region")["revenue"].sum()\n'
    return code(load + chart + 'final_answer(f"{by.idxmax()} has the most: {by.max()}.")')


@pytest.fixture(scope="module")
def reader(tmp_path_factory):
    """A folder with the files that the manual speaks of, and the variables of a reader who has a model."""
    folder = tmp_path_factory.mktemp("reader")
    for name in ("sales.csv", "orders.csv", "data/sales.csv"):
        table(folder, name, SALES.format(1200))
    table(folder, "february.csv", SALES.format(300))
    for name in ("notes.md", "handbook/terms.md"):
        table(folder, name, "# Revenue\n\nRevenue is what was billed.\n")
    table(folder, "questions.jsonl", '{"question": "Which region leads?", "data": "sales.csv"}\n')
    shutil.copytree(ROOT / "examples", folder / "examples")
    table(folder, "quill-sandbox", f'#!/bin/sh\nexec {sys.executable} -m launcher "$@"\n').chmod(0o755)
    with ScriptedModel(reply) as model:
        variables = environment(QUILL_BASE_URL=model.url, PATH=f"{folder}:{os.environ['PATH']}")
        assert (
            cli(folder, "--data", "sales.csv", "Which region leads?", QUILL_BASE_URL=model.url).returncode
            == 0
        )
        shutil.copytree(next(folder.glob("outputs/quill-*")), folder / "RUN_DIR")
        yield folder, variables


@pytest.mark.parametrize("line", COMMANDS)
def test_it_parses(line):
    words = shlex.split(line.partition(" > ")[0], comments=True)
    words = words[max(n for n, word in enumerate(words) if word.endswith("quill-sandbox")) + 1 :]
    name = take_command(words)
    assert bool(getattr(parse(name, words), "question", None)) == (name in (None, "ask"))


@pytest.mark.parametrize(
    "line",
    [
        pytest.param(line, marks=[pytest.mark.engine] if NEEDS_AN_ENGINE.search(line) else [])
        for line in COMMANDS
        if not ONLY_PARSED.search(line)
    ],
)
def test_it_runs(line, reader, request):
    folder, variables = reader
    if NEEDS_AN_ENGINE.search(line):
        # The container reaches the scripted model on loopback, and is of this source whatever `latest` is.
        line = line.replace("docker run", "docker run --network host -e QUILL_BASE_URL")
        line = line.replace(' quill-sandbox "', f' {request.getfixturevalue("image")} "')
        variables = variables | {"QUILL_SANDBOX_BACKEND": "docker"}
    done = subprocess.run(
        line, shell=True, cwd=folder, env=variables, capture_output=True, text=True, input=""
    )
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize(
    "source",
    [block for block in blocks("python") if "import launcher" in block],
    ids=lambda source: str(len(source)),
)
def test_the_python_runs(source, reader):
    folder, variables = reader
    printed = subprocess.check_output([sys.executable, "-c", source], cwd=folder, env=variables, text=True)
    assert "North has the most: 1200." in printed
