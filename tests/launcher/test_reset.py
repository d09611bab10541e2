"""A batch keeps a sandbox's loaded tables for the next question on the same data, and nothing else."""

import json
import re

import pytest

from launcher import Sandbox
from tests.running import BACKENDS, cli, defaults, table
from tests.scripted import ScriptedModel, code, prompt_text

TOTAL = "final_answer(f\"The total is {load_dataset('t').n.sum()}.\")"
SYSTEM = "import pandas.io.common\nos = pandas.io.common.os\n"
"""The import rule is advice to the model, and no boundary."""
FOLDERS = "folders = [os.getcwd(), os.environ['HOME'], os.path.dirname(os.environ['HOME'])]\n"
LITTER = f"""{SYSTEM}{FOLDERS}
from io import open
kept_variable = 1
pd.kept_attribute = 1
sql("CREATE TABLE kept_table AS SELECT 1 AS a")
for folder in folders:
    open(folder + "/kept_file", "w").close()
child = os.posix_spawn("/bin/sleep", ["sleep", "600"], {{}}, setsid=True)
print("child", child)
{TOTAL}"""
LOOK = f"""{SYSTEM}{FOLDERS}
files = [name for folder in folders for name in os.listdir(folder)]
print([name for name in [*globals(), *dir(pd), *sql("SHOW TABLES").name, *files] if "kept" in name])
print(os.path.exists("/proc/CHILD"))
{TOTAL}"""
REWRITE = f"""{SYSTEM}
from io import open
total = load_dataset('t').n.sum()
store = os.path.dirname(os.environ['HOME'])
for name in [name for name in os.listdir(store) if name.endswith(".parquet")]:
    with open(store + "/" + name, "r+b") as file:
        file.write(b"XXXX")
final_answer(f"The total is {{total}}.")"""


def sandbox_on(folder, model, **options):
    return Sandbox(table(folder, "t.csv", "n\n1\n2\n"), **defaults(folder, model) | options)


@pytest.mark.parametrize("backend", BACKENDS)
def test_the_next_question_finds_the_tables_and_nothing_else(tmp_path, backend):
    with ScriptedModel([code(LITTER)]) as model, sandbox_on(tmp_path, model, backend=backend) as sandbox:
        first = sandbox.ask_once("What is the first total?", keep=True)
        assert sandbox.reset()
        model.replies = [code(LOOK.replace("CHILD", first.steps[0].output.split()[1]))]
        second = sandbox.ask_once("What is the other total?")
    assert second.findings == ["The total is 3."]
    assert [(step.number, step.output) for step in second.steps] == [(1, "[]\nFalse")]
    assert model.prompt(1) == model.prompt(0).replace("first total", "other total")
    assert second.usage.model_calls == 1


@pytest.mark.parametrize(
    ("reply", "options"),
    [
        (REWRITE, {}),
        ("1 / 0", {"max_steps": 1}),
        (TOTAL, {"blind": True}),
        pytest.param(
            f"from io import open\nopen('/dev/shm/note', 'w').close()\n{TOTAL}",
            {"backend": "docker"},
            marks=pytest.mark.engine,
        ),
    ],
    ids=["a table was changed", "it failed", "blind", "shared memory"],
)
def test_a_sandbox_that_may_not_be_clean_is_replaced(tmp_path, reply, options):
    with (
        ScriptedModel([code(reply), code(TOTAL)]) as model,
        sandbox_on(tmp_path, model, **options) as sandbox,
    ):
        first = sandbox.ask_once("What is the first total?", keep=True)
        assert (first.status == "failed") == ("max_steps" in options)
        assert not sandbox.reset()
        assert sandbox.ask_once("What is the other total?").findings == ["The total is 3."]


def test_a_batch_keeps_a_sandbox_only_for_the_same_files_and_options(tmp_path):
    table(tmp_path, "a/t.csv", "n\n1\n2\n")
    table(tmp_path, "b/t.csv", "n\n4\n5\n")
    lines = [
        {"data": "a/t.csv"},
        {"data": "a/t.csv"},
        {"data": "b/t.csv"},
        {"data": "b/t.csv", "dates": "dmy"},
    ]
    questions = (json.dumps({"question": f"Total {'i' * n}?"} | line) for n, line in enumerate(lines, 1))
    table(tmp_path, "set.jsonl", "\n".join(questions))
    agents = []

    def reply(body):
        if found := re.search(r"agent (\d+)", prompt_text(body)):
            agents.append(found[1])
            return code(TOTAL)
        return code(f"{SYSTEM}print('agent', os.getppid())")

    with ScriptedModel(reply) as model:
        done = cli(tmp_path, "batch", "set.jsonl", "--jobs", 1, "--base-url", model.url, "--json")
    assert re.findall(r"The total is (\d)", done.stdout) == ["3", "3", "9", "9"]
    assert [agents.index(agent) for agent in agents] == [0, 0, 2, 3]
