import random

import pytest

from quill.contract.names import clash_key, is_safe
from quill.kernel.tools.file_names import safe_name, unused_name


@pytest.mark.parametrize(
    "name", ["sales.png", "Année-2025.csv", "销售额.png", "बिक्री.csv", "매출_1.png", "reports.csv"]
)
def test_a_name_in_any_language_is_kept(name):
    assert is_safe(name)
    assert safe_name(name, name[-4:]) == name


@pytest.mark.parametrize(
    "name",
    [
        *[
            "",
            ".png",
            "../a.png",
            "a/b.png",
            "a\\b.png",
            "c:a.png",
            ".a.png",
            "-rf.csv",
            "a b.png",
            "a.png\n",
        ],
        *["a.html", "a.PNG", "a.exe.png", "CON.png", "com1.csv", "lpt².csv", "a" * 200 + ".png"],
        *[
            "report.png",
            "Audit.csv",
            "r\u0435port.csv",
            "a\u202e.png",
            "a\u3164.png",
            "e\u0301.png",
            "\ud800.png",
        ],
    ],
)
def test_a_risky_name_is_refused(name):
    assert not is_safe(name)


@pytest.mark.parametrize(
    ("wanted", "name"),
    [
        ("/outputs/Sales by region.JPG", "Sales_by_region.png"),
        ("cost/unit", "cost_unit.png"),
        ("growth 2.5", "growth_2_5.png"),
        ("nul", "nul_chart.png"),
        ("???", "chart.png"),
    ],
)
def test_a_wanted_name_is_mended(wanted, name):
    assert safe_name(wanted, ".png") == name


def test_names_that_differ_by_case_clash():
    assert clash_key("Été.png") == clash_key("éTÉ.png") != clash_key("ete.png")
    assert unused_name("Sales.png", ["sales.png", "SALES_2.png"]) == "Sales_3.png"


def test_any_text_gives_a_safe_name_inside_the_folder(tmp_path):
    rng = random.Random(1)
    pieces = [*"./\\ _-:\0\né\u0301王ß²", "..", "con", "report", ".png", "长" * 35]
    for _ in range(3000):
        parts = [
            rng.choice([*pieces, chr(rng.randrange(0x3400)), chr(rng.randrange(0x110000))]) for _ in range(6)
        ]
        name = safe_name("".join(parts[: rng.randrange(7)]), ".png")
        assert is_safe(name) and safe_name(name, ".png") == name, parts
        assert (tmp_path / name).resolve().parent == tmp_path.resolve()
        assert is_safe(other := unused_name(name, [name])) and other != name
