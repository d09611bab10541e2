"""The golden set's tables, as the values that their files were written from."""

import csv
import random
from datetime import date, timedelta
from pathlib import Path

SEED = 11
PRODUCTS = {
    "Kettle": ("Kitchen", 34.5),
    "Toaster": ("Kitchen", 42.0),
    "Blender": ("Kitchen", 68.9),
    "Lamp": ("Furniture", 27.25),
    "Stool": ("Furniture", 55.0),
    "Bookcase": ("Furniture", 119.0),
    "Hose": ("Garden", 22.4),
    "Shovel": ("Garden", 18.75),
    "Towel": ("Bathroom", 12.5),
    "Mirror": ("Bathroom", 47.8),
}
PAY = {"Engineering": 78_000, "Marketing": 61_000, "Finance": 69_000, "Support": 44_000, "Legal": 83_000}
FIRST_NAMES = (
    "Ada",
    "Bruno",
    "Chidi",
    "Dana",
    "Emil",
    "Farah",
    "Goran",
    "Hana",
    "Ivo",
    "Jun",
    "Kira",
    "Luis",
)
LAST_NAMES = ("Abara", "Berg", "Costa", "Dietz", "Endo", "Fofana", "Gill", "Horvat", "Iyer", "Jovic")
FIELDS = {"Brookside": 12.5, "Hilltop": 8.0, "Longacre": 21.0, "Millpond": 6.5, "Oakridge": 15.0}


def sample(name):
    with (Path(__file__).parents[2] / name).open(newline="") as file:
        return [{k: int(v) if v.isdigit() else v for k, v in row.items()} for row in csv.DictReader(file)]


def days(chance, first, span, count):
    return sorted(first + timedelta(chance.randrange(span)) for _ in range(count))


def orders(chance):
    for number, day in enumerate(days(chance, date(2024, 1, 1), 366, 420), start=1001):
        product = chance.choice(list(PRODUCTS))
        category, price = PRODUCTS[product]
        quantity = chance.choice([1, 1, 1, 2, 2, 3, 4, 6])
        yield {
            "order_id": number,
            "order_date": day.isoformat(),
            "country": chance.choices(["France", "Germany", "Italy", "Poland", "Spain"], [3, 4, 2, 2, 3])[0],
            "product": product,
            "category": category,
            "quantity": quantity,
            "unit_price": price,
            "amount": round(quantity * price, 2),
            "status": chance.choices(["delivered", "returned", "cancelled"], [16, 3, 1])[0],
            "shipping_days": chance.randint(1, 9),
        }


def employees(chance):
    names = [f"{first} {last}" for first in FIRST_NAMES for last in LAST_NAMES]
    for number, name in enumerate(chance.sample(names, 96), start=1):
        department = chance.choices(list(PAY), [6, 3, 3, 5, 1])[0]
        age = chance.randint(22, 63)
        yield {
            "employee_id": f"E{number:03}",
            "name": name,
            "department": department,
            "office": chance.choice(["Lisbon", "Nairobi", "Osaka", "Toronto"]),
            "age": age,
            "hire_year": chance.randint(max(2010, 2046 - age), 2024),
            "salary": round(PAY[department] * (0.6 + age / 100) * chance.uniform(0.88, 1.12) / 10) * 10,
            "remote": chance.choice(["yes", "no", "no"]),
            "rating": round(chance.uniform(2.4, 5), 1),
        }


def repairs(chance):
    for number, day in enumerate(days(chance, date(2025, 1, 1), 181, 140), start=1):
        yield {
            "Ticket": f"T-{number:04}",
            "Date": day,
            "Workshop": chance.choice(["Köln", "München", "Düsseldorf", "Lübeck"]),
            "Job": chance.choice(["Brakes", "Gearbox", "Tyres", "Paint; dents"]),
            "Cost": round(chance.uniform(60, 2400), 2),
            "Hours": None if chance.random() < 0.1 else chance.randint(2, 24) / 2,
        }


def harvests(chance):
    for day in days(chance, date(2025, 7, 1), 92, 60):
        field = chance.choice(list(FIELDS))
        yield {
            "Date": day,
            "Field": field,
            "Crop": chance.choice(["Barley", "Oats", "Wheat", "Rye"]),
            "Tonnes": round(FIELDS[field] ** 0.7 * chance.uniform(0.6, 1.6), 1),
        }


SALES, CUSTOMERS = sample("sales.csv"), sample("customers.csv")
ORDERS, EMPLOYEES, REPAIRS, HARVESTS = (
    list(table(random.Random(SEED))) for table in (orders, employees, repairs, harvests)
)
