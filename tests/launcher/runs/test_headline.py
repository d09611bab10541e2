from pathlib import Path

import pandas as pd

from tests.running import ask, cli, table
from tests.scripted import code

ANSWER = """pay = load_dataset("shop").pay
top = Metric("Pay", pay.sum(), f"{pay.max() / pay.sum():.0%} from one")
final_answer(QuillReport(headline=[top], table_paths=[save_table(pay, "pay")]))"""


def test_a_headline_alone_is_shown_once_and_replayed_with_its_note(tmp_path):
    report, _ = ask(tmp_path, [code(ANSWER)], data={"shop": pd.DataFrame({"pay": [100, 300]})})
    shown = Path(report.run_dir, "report.md").read_text()
    assert shown.count("400") == 1 and "Data: shop\n" in shown and report.table_paths == ["pay.csv"]

    later = table(tmp_path, "shop.csv", "who,pay\na,100\nb,900\n")
    replayed = cli(tmp_path, "replay", report.run_dir, "--data", later).stdout
    assert replayed.count("Said of the earlier data") == 1
    assert "400 → 1,000; 75% → 90%" in " ".join(replayed.split())
