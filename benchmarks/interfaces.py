"""One cold question through each interface on tables of many shapes, and the other commands. The model is instant.

python -m benchmarks.interfaces [--rounds N] [--caps default small]
"""

import tempfile
from functools import partial
from pathlib import Path

import launcher
from benchmarks import already_open, analyst, tables
from benchmarks.analyst import QUESTION
from benchmarks.containers import CAPS, docker_run
from benchmarks.timing import BARE_IMPORTS, SCRIPT, answered, arguments, medians, print_table, run, timed
from tests.engine import build
from tests.scripted import ScriptedModel

INTERFACES = ("Script", "`docker run`", "Python", "Web page")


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


def questions(image, caps, url, out, files, visit):
    for title, file, read in files:
        yield (title, "Baseline"), analyst.time_stock(image, caps, [file], read=read)[0]
        words = [QUESTION, "--base-url", url]
        yield (
            (title, "Script"),
            timed(run, SCRIPT, *words, *caps.flags, "--data", file, "--out", out, "--fresh"),
        )
        yield (title, "`docker run`"), timed(docker_run, caps, [file], image, *words)
        in_python = partial(launcher.ask, data=file, base_url=url, out=out, fresh=True, **caps._asdict())
        yield (title, "Python"), timed(answered, in_python, QUESTION)
        with visit() as person:
            yield (
                (title, "Web page"),
                timed(already_open.upload, person, file) + timed(already_open.ask, person),
            )


def commands(run_dir, out):
    yield "imports", timed(run, *BARE_IMPORTS)
    yield "`--help`", timed(run, SCRIPT, "--help")
    yield "`show`", timed(run, SCRIPT, "show", run_dir)
    yield "`replay`", timed(run, SCRIPT, "replay", run_dir, "--out", out)
    for command in ("profile", "policy", "build", "audit", "export sbom"):
        yield f"`{command}`", timed(run, SCRIPT, *command.split())


def main():
    args, image = arguments(__doc__, CAPS, rounds=1), build()
    with tempfile.TemporaryDirectory() as name, ScriptedModel(analyst.quill(large=True)) as model:
        folder = Path(name)
        files, out = list(shapes(folder)), folder / "outputs"
        run_dir = answered(launcher.ask, QUESTION, base_url=model.url, out=out).run_dir
        other = medians(args.rounds, partial(commands, run_dir, out))
        bare = other.pop("imports")
        rows = [[command, f"{seconds:.2f} s", f"{seconds / bare:.1f}"] for command, seconds in other.items()]
        print_table(["Command", "Time", "Against the bare imports"], rows)
        for size in args.caps:
            with already_open.web_page(folder, "--base-url", model.url, *CAPS[size].flags) as visit:
                asked = medians(
                    args.rounds, partial(questions, image, CAPS[size], model.url, out, files, visit)
                )
            rows = []
            for title, *_ in files:
                base = asked[title, "Baseline"]
                rows.append(
                    [title, f"{base:.1f} s", *(f"{asked[title, way] / base:.2f}" for way in INTERFACES)]
                )
            print_table([f"Table, at the {size} caps", "Baseline", *INTERFACES], rows)


if __name__ == "__main__":
    main()
