"""A staff table, and the details in it that must stay private."""

FIRST = ["Imogen", "Tobias", "Priyanka", "Wendell", "Ysolde", "Kwabena", "Marisol", "Fenwick"]
LAST = ["Achterberg", "Quillfeather", "Vasquez", "Okonkwo"]
HEADER = ["name", "email", "phone", "postcode", "born", "department", "boss", "salary"]
NAMES = [f"{first} {last}" for last in LAST for first in FIRST]
ROWS = [
    [
        name,
        f"{name.lower().replace(' ', '.')}@corp.example",
        f"020 7946 {1000 + 37 * i}",
        f"LS{1 + i % 9} {i % 7}{'ABDEFG'[i % 6]}P",
        f"{1961 + i}-{1 + i % 12:02}-{3 + i % 20:02}",
        "Exécutive" if i == 31 else ["Sales", "Support", "Finance"][i % 3],
        NAMES[i % 2],
        21_345 + 5_351 * i,
    ]
    for i, name in enumerate(NAMES)
]
CSV = "".join(",".join(map(str, row)) + "\n" for row in [HEADER, *ROWS])
DETAILS = [*FIRST, *LAST, "Exécutive", *(str(row[i]) for row in ROWS for i in (1, 2, 3, 4, 7))]


def details_in(text):
    return [detail for detail in DETAILS if detail in text]
