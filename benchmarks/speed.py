"""Quill against a stock smolagents agent and a bare query, as ratios from one interleaved run.

python -m benchmarks.speed [--rounds N] [--caps default small]
"""

import os
import shutil
import tempfile
import time
from functools import partial
from pathlib import Path

import launcher
from benchmarks import already_open, analyst, large, tables, throughput
from benchmarks.analyst import QUESTION
from benchmarks.containers import CAPS, docker_run
from benchmarks.timing import SCRIPT, answered, arguments, medians, print_table, run, timed
from launcher import assets
from tests.engine import build
from tests.scripted import ScriptedModel, prompt_text

SLOW = 2.0
TURNS = 10
CASES = [
    ("Cold question, 2 s a call, each in its fewest calls", "slow", "stock slow", 0.45),
    ("Cold question, instant model: script", "script", "stock", 0.7),
    ("The same from Python", "python", "stock", 0.7),
    ("The same through plain `docker run`", "docker run", "stock", 0.7),
    ("First question in an open page", "open page", "stock", 0.25),
    ("First question over MCP", "open MCP", "stock", 0.25),
    ("First question in an open chat", "open chat", "stock", 0.25),
    ("Follow-up with a chart", "follow-up", "stock", 0.2),
    ("The same question again, from the store", "again", "stock", ""),
    (f"Resuming {TURNS} turns and asking, against Quill's cold question", "resume", "script", 1.5),
    ("10M rows, against one bare query and chart", "large", "bare", 1.5),
    ("A second question on them", "large again", "bare", 0.25),
    ("Batch: CPU for a question, against a sandbox for each", "batch", "batch apart", 0.5),
    ("Prompt characters of all calls, on the tables alone", "characters", "stock characters", 0.25),
    ("The same with the sample's documents, which only Quill is given", "with docs", "stock characters", ""),
]


def characters(model):
    return sum(len(prompt_text(body)) for body in model.requests)


def characters_without_documents(model, folder):
    """The sample brings its documents with it, and a copy of its tables does not."""
    model.requests.clear()
    copies = [shutil.copy(file, folder) for file in assets.SAMPLE_DATA]
    answered(launcher.ask, QUESTION, data=copies, base_url=model.url, out=folder / "outputs", fresh=True)
    return characters(model)


def conversation(model, caps, out):
    """Return the last run folder of a conversation with a chart in each turn, and a follow-up's seconds."""
    with launcher.Sandbox(base_url=model.url, out=out, **caps._asdict()) as sandbox:
        for _ in range(TURNS - 1):
            answered(sandbox.ask, QUESTION)
        time.sleep(0.5)
        seconds = timed(answered, sandbox.ask, QUESTION)
        return sandbox.turns[-1].run_dir, seconds


def one_round(image, caps, model, out, visit):
    """Yield each measurement's name and value."""
    with ScriptedModel(analyst.quill(fewest=True), SLOW) as slow:
        yield (
            "slow",
            timed(run, SCRIPT, QUESTION, "--base-url", slow.url, *caps.flags, "--out", out, "--fresh"),
        )
    yield "stock slow", analyst.time_stock(image, caps, assets.SAMPLE_DATA, SLOW, fewest=True)[0]
    options = ["--base-url", model.url, *caps.flags, "--out", out]
    model.requests.clear()
    yield "script", timed(run, SCRIPT, QUESTION, *options, "--fresh")
    yield "with docs", characters(model)
    yield "again", timed(run, SCRIPT, QUESTION, *options)
    seconds, stock_model = analyst.time_stock(image, caps, assets.SAMPLE_DATA)
    yield from (("stock", seconds), ("stock characters", characters(stock_model)))
    yield "docker run", timed(docker_run, caps, [], image, QUESTION, "--base-url", model.url)
    in_python = partial(launcher.ask, base_url=model.url, out=out, fresh=True, **caps._asdict())
    yield "python", timed(answered, in_python, QUESTION)
    last_turn, seconds = conversation(model, caps, out)
    yield "follow-up", seconds
    yield "resume", timed(run, SCRIPT, "chat", "--resume", last_turn, *options, stdin=QUESTION)
    yield from already_open.first_questions(visit, options)


def main():
    args, image = arguments(__doc__, CAPS, rounds=3), build()
    print(f"Medians of {args.rounds} rounds on {os.cpu_count()} cores; the batch is run once.\n")
    with tempfile.TemporaryDirectory() as name, ScriptedModel(analyst.quill()) as model:
        folder, found = Path(name), []
        ten_million = tables.sales(folder, 10_000_000)
        for caps in map(CAPS.get, args.caps):
            with already_open.web_page(folder, "--base-url", model.url, *caps.flags) as visit:
                mid = medians(args.rounds, partial(one_round, image, caps, model, folder / "outputs", visit))
            mid |= medians(args.rounds, partial(large.against_bare, image, caps, ten_million, folder))
            mid["characters"] = characters_without_documents(model, folder)
            found.append(mid | dict(throughput.kept_against_apart(caps)))
    rows = []
    for title, ours, theirs, target in CASES:
        form = ",.0f" if theirs == "stock characters" else ".2f"
        cells = (f"{m[ours]:{form}} / {m[theirs]:{form}} = **{m[ours] / m[theirs]:.2f}**" for m in found)
        rows.append([title, target, *cells])
    print_table(["Case", "Target", *(f"{size.capitalize()} caps" for size in args.caps)], rows)


if __name__ == "__main__":
    main()
