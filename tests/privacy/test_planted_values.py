"""Whatever the files hold and the code does, no value is in a blind request."""

import json
import random

import pytest

from tests.privacy.planted import Planter
from tests.scripted import code
from tests.team import conversation

GATHER = """
names = sql("SHOW TABLES").iloc[:, 0]
text = "\\n".join(load_dataset(name).to_csv() for name in names)
cell = load_dataset("titled_csv").iloc[0, 0]
print(text)"""
LEAKS = [
    "raise ValueError(text)",
    "raise type(cell, (Exception,), {})(cell)",
    "raise RuntimeError(f'x\\nLine {len(text)}: {cell}\\n{cell}Error: y')",
    "print(cell.encode().hex(), cell[::-1])\nraise KeyError(cell.encode().hex())",
    "save_table(load_dataset('titled_csv'), cell.partition('@')[0])\nplt.bar([cell], [len(text)])\nsave_chart()",
    "load_dataset(cell)",
    "sql(f'SELECT \"{cell}\"')",
    "match(load_dataset('titled_csv')['team'], 'nowhere')",
    "df = load_dataset('titled_csv')\nprint(df[df['team'] == 'nowhere'])",
    "final_answer(f'{cell} has 7531 more.')",
    "final_answer(QuillReport(findings=[f'{cell}'], chart_paths=[cell], caveats=[cell]))",
]


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.full) for seed in range(1, 6))])
def test_no_planted_value_is_in_any_request(tmp_path, seed):
    rng = random.Random(seed)
    (folder := tmp_path / "data").mkdir()
    planter = Planter(rng, folder)
    files = planter.write_all()
    steps = [GATHER, *rng.sample(LEAKS, len(LEAKS)), "final_answer(f'It is {cell}.')"]
    with conversation(tmp_path, data=folder, blind=True, max_steps=20) as ask:
        report, model = ask(map(code, steps))
        sent = json.dumps(model.requests).lower()
        follow_up, model = ask([code("final_answer(f'Still {cell}.')")], "And now?")
        sent += json.dumps(model.requests).lower()

    assert follow_up.status == "answered" and len(report.steps) == len(steps)
    unread = {file.name for file in files} - {table.file.partition("/")[0] for table in report.tables}
    assert {name.rpartition(".")[2] for name in unread} == {"md", "log"}
    assert model.prompt().count("\nTable ") == sum(not table.family for table in report.tables)
    cell = report.findings[0].removeprefix("It is ").removesuffix(".")
    assert cell.lower()[:9] in planter.values
    forms = [*planter.values, cell[::-1], cell.encode().hex()]
    assert [form for form in forms if form.lower() in sent] == []
    assert "image_url" not in sent
