import json
import random
from pathlib import Path

import pytest

import launcher
from quill.checks.numbers import without_noise
from tests.running import ask, table
from tests.scripted import code


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("It is 181,179.37000000002 €.", "It is 181,179.37 €."),
        ("From -0.30000000000000004 to 2.9999999999999996.", "From -0.3 to 3."),
        ("999,999.9999999999", "1,000,000"),
    ],
)
def test_noise_goes(text, shown):
    assert without_noise(text) == shown


@pytest.mark.parametrize(
    "text",
    [
        "1.000001",
        "0.3333333333333333",
        "0.00000000000000001",
        "1.2000000000000002e-05",
        "v1.0000000000000002",
    ],
)
def test_real_digits_stay(text):
    assert without_noise(text) == text


def test_a_figure_keeps_its_value():
    rng = random.Random(0)
    for _ in range(5000):
        value = sum(rng.randrange(10**7) / 100 for _ in range(20)) / rng.choice([1, 1, 7, 1000])
        assert float(without_noise(str(value))) == pytest.approx(value, rel=1e-9)


def test_a_report_shows_none_and_a_stored_one_that_did_still_replays(tmp_path):
    reply = code("""final_answer(f"The total is {load_dataset('t').x.sum()}.")""")
    report, _ = ask(tmp_path, [reply], data=table(tmp_path, "t.csv", "x\n0.1\n0.2\n"))
    assert report.findings == ["The total is 0.3."]
    stored = Path(report.run_dir, "report.json")
    noisy = {"findings": [f"The total is {0.1 + 0.2}."]}
    stored.write_text(json.dumps(json.loads(stored.read_text()) | noisy))
    assert launcher.replay(report.run_dir, backend="process", out=tmp_path / "again").replay == "confirmed"
