"""Large tables to measure on, made on demand."""

import duckdb


def sales(folder, rows):
    """About 37 bytes a row."""
    path = folder / str(rows) / "sales.csv"
    path.parent.mkdir()
    duckdb.sql(f"""
        COPY (
            SELECT DATE '2023-01-01' + (hash(n) % 1000)::INT AS day,
                   ['North', 'South', 'East', 'West', 'Central'][1 + (hash(n + 1) % 5)::INT] AS region,
                   'item-' || (hash(n * 3) % 5000) AS product,
                   1 + hash(n * 5) % 40 AS units,
                   (hash(n * 7) % 500000) / 100 AS revenue
            FROM range({rows}) AS numbers(n)
        ) TO '{path}'
    """)
    return path
