"""Four scripted reports on made-up data. `python -m tests.showcase DIR` writes them, to be looked at."""

import csv
import random
from datetime import date, timedelta
from pathlib import Path

from tests.running import ask
from tests.scripted import code

QUESTIONS = {
    "review": "Prepare the Q4 2026 business review for the leadership team. Cover revenue, regions, products, "
    "channels and returns, with charts, and give me a workbook with the tables behind it.",
    "experiment": "Did the one-page checkout convert better? Should we ship it?",
    "audit": "Audit the quality of the customer export before we load it into the CRM.",
    "brief": "Which region has the most revenue?",
}
PLANTED = "ada.okafor@example.org"
"""An address in the customer table, which the audit prints and never reports."""


def run(name, folder, **options):
    """Answer one of `QUESTIONS` with the steps in the file of its name."""
    table = {"experiment": _visits, "audit": _customers}.get(name, _orders)
    path = folder / f"{table.__name__.strip('_')}.csv"
    with path.open("w", newline="") as file:
        csv.writer(file).writerows(table(random.Random(7)))
    steps = Path(__file__).with_name(f"{name}.txt").read_text().split("# %%\n")
    return ask(folder, [code(step) for step in steps], QUESTIONS[name], data=path, **options)[0]


def _orders(rng):
    yield "order_id", "date", "region", "product", "channel", "revenue", "returned"
    prices = {"Desks": 640, "Chairs": 380, "Storage": 240, "Lighting": 120, "Accessories": 55}
    for number in range(8400):
        day = int(rng.triangular(0, 1500, 1400)) % 730 if number % 3 == 0 else int(730 * rng.random() ** 0.85)
        region = rng.choices(
            ["North America", "Europe", "Asia Pacific", "Latin America"], [42, 31, 8 + day / 40, 8]
        )[0]
        product = rng.choices(list(prices), [18, 27, 17, 16, 22])[0]
        channel = rng.choices(["Online", "Retail", "Partners"], [35 + day / 25, 40, 20])[0]
        revenue = f"${prices[product] * rng.uniform(0.8, 1.3) * rng.choice([1, 1, 2, 4]):,.2f}"
        returned = int(rng.random() < (0.11 if product == "Chairs" else 0.04))
        yield 100_001 + number, date(2025, 1, 1) + timedelta(day), region, product, channel, revenue, returned


def _visits(rng):
    yield "visitor_id", "date", "variant", "device", "converted", "order_value"
    for number in range(30_000):
        variant, device = rng.choice(["Control", "One-page"]), rng.choices(["Mobile", "Desktop"], [6, 4])[0]
        rate = 0.066 if device == "Desktop" else 0.06 if variant == "One-page" else 0.038
        converted = int(rng.random() < rate)
        day = date(2026, 11, 2) + timedelta(rng.randrange(21))
        yield number + 1, day, variant, device, converted, round(rng.gauss(84, 20), 2) if converted else ""


def _customers(rng):
    yield "customer_id", "email", "country", "postcode", "signed_up", "age", "phone"
    for number in range(5200):
        own = number if rng.random() > 0.024 else rng.randrange(number + 1)
        email = rng.choices([f"person{own}@example.org", f"person{own}.example.org", ""], [93, 2, 5])[0]
        country = rng.choices(["Germany", "France", "Spain", "germany", "DE"], [40, 30, 22, 5, 3])[0]
        postcode = "" if rng.random() < 0.08 else f"{rng.randrange(1000, 99999):05}"
        age = rng.choices([rng.randrange(18, 80), 999, ""], [87, 1, 12])[0]
        phone = "" if rng.random() < 0.27 else f"+49 30 {rng.randrange(10**6, 10**7)}"
        day = date(2022, 1, 1) + timedelta(rng.randrange(1800))
        yield 50_000 + own, email if number else PLANTED, country, postcode, day, age, phone
