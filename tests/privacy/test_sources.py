"""Privacy holds for every kind of source, and for every model of the team."""

import json

import openpyxl
import pandas as pd

from tests.running import ask, table
from tests.scripted import code
from tests.sites import SearchEngine
from tests.team import call, conversation

NAMES = ["Greta Holm", "Otto Vesely", "Nell Farrow"]


def frames():
    people = pd.DataFrame(
        {
            "manager": pd.Categorical(NAMES * 2, ordered=True),
            "size": pd.Categorical(["petite", "jumbo"] * 3, ["petite", "jumbo"], ordered=True),
            "pay": range(6),
        }
    )
    return {"people": people}


def workbook(path, sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_by_default_no_model_gets_a_detail_from_a_readme_a_path_a_frame_a_task_or_a_finding(tmp_path):
    folder = tmp_path / "data"
    table(folder, "README.md", "# Fees\n\nAsk mira@clinic.example about refunds.\n")
    for name in ("job description.md", "manual_adjustments.md"):
        table(folder, name, f"# Warning\n\n{NAMES[0]} was late again.\n")
    table(folder, "fees manual v2.md", "# Refunds\n\nA refund takes a fortnight.\n")
    table(folder, "clients.csv", "mail,fee\nhugo@home.example,5\nines@home.example,7\n")
    for i, name in enumerate(NAMES):
        table(folder, f"shifts/doctor={name}/part-0.csv", f"hours\n{i}\n9\n")
    replies = [
        code("df = load_dataset('clients')\nprint(profile_dataframe('clients'))\nweb_researcher(df.mail[0])"),
        call("final_answer", answer="Nothing."),
        code("df.fee.plot()\nfinal_answer(f'{df.mail[1]} paid {df.fee[1]}. Ask <email 1>.')"),
        "OK.",
    ]
    with SearchEngine() as engine:
        options = {"web": True, "searxng": engine.url, "review": True, "vision_model": "eyes"}
        report, model = ask(tmp_path, replies, data=[folder, frames()], **options)
    assert report.findings == ["ines@home.example paid 7. Ask mira@clinic.example."]
    sent = json.dumps(model.requests)
    assert [text for text in ["mira@", "hugo@", "ines@", *NAMES] if text in sent] == []
    assert "Ask <email 1> about" in model.prompt(0) and "petite" in model.prompt(0).split("In order")[2]
    assert "a fortnight" in model.prompt(0)
    assert "<email 2>" in model.prompt(1) and "<email 3> paid 7" in model.prompt(3)
    assert "shaped aaa@aaa.aaa" in model.last_turn(2)


def test_a_blind_model_gets_no_name_from_a_sheet_a_first_row_or_a_frame(tmp_path):
    sheets = {
        "Otto Vesely": [["week", "hours"], [1, 4], [2, 5]],
        "Nell Farrow": [["week", "cost"], [1, 20], [2, 30]],
        "Summary": [["item", "total"], ["a", 1]],
    }
    bare = table(tmp_path, "bare.csv", "Greta Holm,unknown\nPer Ask,5000\nUna Bell,6000\n")
    wide = frames()["people"].pivot_table(index="size", columns="manager", values="pay")
    data = [workbook(tmp_path / "pay.xlsx", sheets), bare, frames() | {"wide": wide}]
    answer = """hours = load_dataset("pay_Otto_withheld_1").hours.sum()
final_answer(f"{hours} and {sql('SELECT sum(cost) FROM pay_withheld_2').iloc[0, 0]:.0f}")"""
    with conversation(tmp_path, data=data, blind=True) as asked:
        report, model = asked([code(answer)], "How long did Otto work?")
    assert report.findings == ["9 and 50"]
    assert all(
        f"Table pay_{name}:" in model.prompt() for name in ("Otto_withheld_1", "withheld_2", "Summary")
    )
    values = ["Vesely", "Nell", "Farrow", "Greta", "petite", "jumbo"]
    assert [value for value in values if value in model.prompt()] == []
