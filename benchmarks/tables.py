"""Tables to measure on, made on demand. Each is called `sales`, and has a region and a revenue."""

import duckdb
import openpyxl


def sales(folder, rows, suffix="csv", more_columns=0):
    """A CSV row of the five usual columns is about 37 bytes."""
    path = folder / f"{rows}-{more_columns}-{suffix}" / f"sales.{suffix}"
    path.parent.mkdir()
    more = "".join(f", hash(n, {k}) % 100000 / 10 AS measure_{k}" for k in range(more_columns))
    query = f"""
        SELECT DATE '2023-01-01' + (hash(n) % 1000)::INT AS day,
               ['North', 'South', 'East', 'West', 'Central'][1 + (hash(n + 1) % 5)::INT] AS region,
               'item-' || (hash(n * 3) % 5000) AS product,
               1 + hash(n * 5) % 40 AS units,
               (hash(n * 7) % 500000) / 100 AS revenue {more}
        FROM range({rows}) AS numbers(n)
    """
    if suffix == "xlsx":
        _save_workbook(duckdb.sql(query), path)
    else:
        duckdb.sql(f"COPY ({query}) TO '{path}' (FORMAT {suffix.replace('jsonl', 'json')})")
    return path


def with_title_and_footer(path):
    path.write_text(f"Sales report\n\n{path.read_text()}\nSource: the ledger\n")
    return path


def _save_workbook(table, path):
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in (table.columns, *table.fetchall()):
        sheet.append(row)
    book.save(path)
