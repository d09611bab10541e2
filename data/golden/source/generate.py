"""Write the golden set: `python data/golden/source/generate.py [FOLDER]`. It is the same on every run."""

import json
import random
import sys
from pathlib import Path

import harder
import simple
import tables
from files import grid, plain_csv, untidy_csv, workbook

DRAW_SEED = 2025
PATHS = {
    "sales": "../sales.csv",
    "customers": "../customers.csv",
    "orders": "orders.csv",
    "employees": "employees.csv",
    "repairs": "repairs.csv",
    "farm": "farm.xlsx",
}


def case(name, tags, data, question, expect):
    docs = {"docs": ["../corpus"]} if "definition" in tags else {}
    paths = [PATHS[table] for table in data.split()]
    return {"id": name, "tags": tags, "question": question, "data": paths, **docs, "expect": expect}


def simple_cases():
    """One seeded draw puts half of the questions in each part."""
    drawn = [(table, *question) for table, questions in simple.QUESTIONS.items() for question in questions]
    random.Random(DRAW_SEED).shuffle(drawn)
    for part, half in (("dev", drawn[::2]), ("holdout", drawn[1::2])):
        for number, (table, kind, question, expect) in enumerate(half, start=1):
            yield case(f"{part}-{number:02}", ["simple", part, kind], table, question, expect)


def harder_cases():
    for kind, questions in harder.QUESTIONS.items():
        for number, question in enumerate(questions, start=1):
            yield case(f"{kind}-{number}", [kind], *question)


def contents():
    cases = [*simple_cases(), *harder_cases()]

    def lines(held_out):
        chosen = (case for case in cases if ("holdout" in case["tags"]) == held_out)
        return "".join(json.dumps(case, ensure_ascii=False) + "\n" for case in chosen).encode()

    harvests = [["Harvest log, 2025"], [], *grid(tables.HARVESTS)]
    return {
        "questions.jsonl": lines(held_out=False),
        "holdout.jsonl": lines(held_out=True),
        "orders.csv": plain_csv(grid(tables.ORDERS)).encode(),
        "employees.csv": plain_csv(grid(tables.EMPLOYEES)).encode(),
        "repairs.csv": untidy_csv(tables.REPAIRS),
        "farm.xlsx": workbook(
            {"Harvests": harvests, "Fields": [["Field", "Hectares"], *tables.FIELDS.items()]}
        ),
    }


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parents[1]
    for name, content in contents().items():
        (folder / name).write_bytes(content)
