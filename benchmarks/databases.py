"""Time the copy of a PostgreSQL table against psql's, on a server that this starts.

python -m benchmarks.databases
"""

import subprocess
import sys
import time
from tempfile import TemporaryDirectory

from benchmarks.timing import medians, print_table
from tests.databases import postgresql, program

ROUNDS = 5
TABLE = """CREATE TABLE {name} AS SELECT n AS id, 'region ' || n % 20 AS region, (n % 99999 / 100.0)::numeric(8, 2)
AS amount, timestamptz '2024-01-01' + n * interval '7 s' AS at, jsonb_build_object('k', n % 7) AS doc
FROM generate_series(1, {rows}) n"""
COPY = """
import sys, time
import psycopg
import launcher.config.settings, launcher.sources.databases.copying
from launcher.sources.copies import as_files
began = time.perf_counter()
with as_files({"data": sys.argv[1], "table": sys.argv[2]}, lambda event: None):
    print(time.perf_counter() - began, open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""


def one_round(url, name, folder):
    began = time.perf_counter()
    subprocess.run([program("psql"), "-Xq", url, "-c", rf"\copy {name} to '{folder}/t.csv' csv"], check=True)
    yield "psql", time.perf_counter() - began
    printed = subprocess.check_output([sys.executable, "-c", COPY, url, name], text=True)
    yield from zip(("quill", "memory"), map(float, printed.split()), strict=True)


def main():
    lines = []
    with postgresql() as server, TemporaryDirectory() as folder:
        for rows in (100_000, 1_000_000):
            server.run(TABLE.format(name=(name := f"t{rows}"), rows=rows), f"VACUUM {name}")
            found = medians(ROUNDS, lambda name=name: one_round(server.url(), name, folder))
            times = (
                f"{found['psql']:.2f} s",
                f"{found['quill']:.2f} s",
                f"{found['quill'] / found['psql']:.2f}",
            )
            lines.append((f"{rows:,}", *times, f"{found['memory'] / 1024:.0f} MB"))
    print_table(("Rows", r"psql's `\copy`", "Quill", "Ratio", "Quill's peak memory"), lines)


if __name__ == "__main__":
    main()
