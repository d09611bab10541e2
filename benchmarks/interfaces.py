"""One cold question through each interface on tables of many shapes, and the other commands. The model is instant.

python -m benchmarks.interfaces [--rounds N]
"""

import argparse
import tempfile
import time
from functools import partial
from pathlib import Path

from playwright.sync_api import sync_playwright

import launcher
from benchmarks import analyst, tables
from benchmarks.analyst import QUESTION
from benchmarks.containers import docker_run
from benchmarks.timing import BARE_IMPORTS, SCRIPT, answered, medians, print_table, run, timed
from tests.browsing import Person, serving
from tests.engine import build
from tests.scripted import ScriptedModel

INTERFACES = ("Script", "`docker run`", "Python", "Web page", "Open page", "`profile`")
TYPING_SECONDS = 3


def shapes(folder):
    """Yield a title, a file, and how the baseline's model reads it, knowing its layout at once."""
    make = partial(tables.sales, folder)
    yield "100 rows", make(100), "read_csv({})"
    yield "1M rows", make(1_000_000), "read_csv({})"
    yield "2,000 rows of 500 columns", make(2000, more_columns=495), "read_csv({})"
    footed = tables.with_title_and_footer(make(500_000))
    yield "500,000 rows with a title and a footer", footed, "read_csv({}, skiprows=2)"
    yield "200,000 JSON lines", make(200_000, "jsonl"), "read_json({}, lines=True)"
    yield "A workbook of 50,000 rows", make(50_000, "xlsx"), "read_excel({}, engine='calamine')"


def questions(image, url, out, files, page, browser):
    for title, file, read in files:
        yield (title, "Baseline"), analyst.time_stock(image, [file], read=read)[0]
        options = [QUESTION, "--base-url", url]
        yield (title, "Script"), timed(run, SCRIPT, *options, "--data", file, "--out", out, "--fresh")
        yield (title, "`docker run`"), timed(docker_run, [file], image, *options)
        in_python = partial(launcher.ask, data=file, base_url=url, out=out, fresh=True)
        yield (title, "Python"), timed(answered, in_python, QUESTION)
        with browser.new_context() as context:
            yield (title, "Web page"), timed(upload_and_ask, Person(context, page.url), file)
            person = Person(context, page.url)
            upload(person, file)
            time.sleep(TYPING_SECONDS)
            yield (title, "Open page"), timed(person.ask, QUESTION)
        yield (title, "`profile`"), timed(run, SCRIPT, "profile", file)


def upload(person, file):
    person.tab.locator("#chooser").set_input_files(file)
    person.reading()


def upload_and_ask(person, file):
    upload(person, file)
    person.ask(QUESTION)


def commands(run_dir, out):
    yield "imports", timed(run, *BARE_IMPORTS)
    yield "`show`", timed(run, SCRIPT, "show", run_dir)
    yield "`replay`", timed(run, SCRIPT, "replay", run_dir, "--out", out)
    for command in ("policy", "build", "audit", "export sbom"):
        yield f"`{command}`", timed(run, SCRIPT, *command.split())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    rounds, image = parser.parse_args().rounds, build()
    with (
        tempfile.TemporaryDirectory() as name,
        ScriptedModel(analyst.quill(large=True)) as model,
        sync_playwright() as playwright,
    ):
        folder = Path(name)
        files, out = list(shapes(folder)), folder / "outputs"
        browser = playwright.chromium.launch(executable_path="/usr/bin/chromium")
        began = time.perf_counter()
        with serving(folder, "--base-url", model.url, "--backend", "docker") as page:
            ui = time.perf_counter() - began
            asked = medians(rounds, partial(questions, image, model.url, out, files, page, browser))
        run_dir = answered(launcher.ask, QUESTION, base_url=model.url, out=out).run_dir
        other = medians(rounds, partial(commands, run_dir, out)) | {"`ui`, until it serves": ui}
    rows = []
    for title, *_ in files:
        base = asked[title, "Baseline"]
        rows.append([title, f"{base:.1f} s", *(f"{asked[title, way] / base:.2f}" for way in INTERFACES)])
    print_table(["Table", "Baseline", *INTERFACES], rows)
    bare = other.pop("imports")
    print_table(
        ["Command", "Time", "Against the bare imports"],
        [[command, f"{seconds:.2f} s", f"{seconds / bare:.1f}"] for command, seconds in other.items()],
    )


if __name__ == "__main__":
    main()
