"""Write the sample tables. They describe an invented software company, and are the same on every run."""

import csv
import random
import sys
from collections.abc import Iterator
from pathlib import Path

SEED = 7
MONTHS = [f"2025-{month:02}" for month in range(1, 13)]
SIGNUP_MONTHS = [f"{year}-{month:02}" for year in (2023, 2024) for month in range(1, 13)]

# Share of sales, and monthly growth.
REGIONS = {"NA": (0.5, 0.015), "EMEA": (0.32, 0.02), "APAC": (0.18, 0.07)}
# Monthly units, price of a unit, customers, and customers lost in each quarter of 2025.
SEGMENTS = {
    "Enterprise": (120, 900, 80, (1, 2, 1, 1)),
    "Midmarket": (300, 300, 120, (4, 3, 4, 3)),
    "Startup": (700, 80, 160, (4, 8, 13, 19)),
}

Row = dict[str, str | int]


def sales(chance: random.Random) -> Iterator[Row]:
    for elapsed, month in enumerate(MONTHS):
        for region, (share, growth) in REGIONS.items():
            for segment, (volume, price, _, _) in SEGMENTS.items():
                units = round(volume * share * (1 + growth) ** elapsed * chance.uniform(0.93, 1.07))
                revenue = round(units * price * chance.uniform(0.92, 1))
                yield {
                    "month": month,
                    "region": region,
                    "segment": segment,
                    "units": units,
                    "revenue": revenue,
                    "cost": round(revenue * chance.uniform(0.55, 0.7)),
                }


def customers(chance: random.Random) -> Iterator[Row]:
    accounts = []
    for segment, (_, price, count, lost) in SEGMENTS.items():
        ends = [
            chance.choice(MONTHS[3 * quarter : 3 * quarter + 3])
            for quarter, number in enumerate(lost)
            for _ in range(number)
        ]
        accounts += [(segment, price, end) for end in ends + [""] * (count - len(ends))]
    chance.shuffle(accounts)
    for number, (segment, price, end) in enumerate(accounts, start=1):
        yield {
            "customer_id": f"C{number:03}",
            "region": chance.choices(list(REGIONS), [share for share, _ in REGIONS.values()])[0],
            "segment": segment,
            "signup_month": chance.choice(SIGNUP_MONTHS),
            "monthly_fee": round(price * chance.uniform(0.7, 1.6)),
            "logins": 0 if end else round(chance.expovariate(1 / 14)),
            "churned": int(bool(end)),
            "churn_month": end,
        }


def write_tables(folder: Path) -> None:
    for table in (sales, customers):
        rows = list(table(random.Random(SEED)))
        with (folder / f"{table.__name__}.csv").open("w", newline="") as file:
            writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
            writer.writeheader()
            writer.writerows(rows)


if __name__ == "__main__":
    write_tables(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent)
