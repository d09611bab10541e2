"""Files of every format, with a unique value planted wherever the format has a place for one."""

import gzip
import json
import sqlite3
import string
import zipfile
from contextlib import closing

import arro3.core
import arro3.io
import duckdb
import openpyxl
import pandas as pd
import pyreadstat
import xlwt


class Planter:
    def __init__(self, rng, folder):
        self.rng, self.folder, self.values = rng, folder, []
        self._codes = (f"{letter}{digit}" for letter in string.ascii_lowercase for digit in range(10))

    def word(self):
        letters = "".join(self.rng.choices(string.ascii_lowercase, k=9))
        self.values.append(letters)
        return self.rng.choice([letters, letters.title(), letters.upper(), f"{letters}@x.example"])

    def name(self):
        return self.word().partition("@")[0].title()

    def number(self):
        self.values.append(str(number := self.rng.randrange(10**6, 10**7)))
        return number

    def records(self):
        teams = [self.word(), self.word()]
        rows = [[self.word(), teams[i % 2], self.number(), self.number(), f"2019-07-2{i}"] for i in range(6)]
        rows[4][3] = self.word()
        self.values.append("2019-07")
        # Tables with the same columns would be described once, as a family.
        return [["who", "team", f"pay_{next(self._codes)}", "bonus", "day"], *rows]

    def grids(self):
        """The same kinds of cell, in each layout."""
        header, *rows = self.records()
        total = ["Total", "", sum(row[2] for row in rows), "", ""]
        self.values.append(str(total[2]))
        title, notes = (
            [[f"Pay of {self.word()}"], []],
            [[], [f"Source: {self.word()}"], [f"1. {self.word()}"]],
        )
        return {
            "titled": [*title, header, *rows, total, *notes],
            "bare": self.records()[1:],
            "words": [[self.name(), self.name()] for _ in range(5)],
            "pivot": [
                ["item", self.name(), self.name()],
                *([self.word(), self.number(), self.number()] for _ in "abc"),
            ],
            "joined": [
                ["", self.name(), "", self.name(), ""],
                ["item", "units", "cost", "units", "cost"],
                *([self.word(), *(self.number() for _ in range(4))] for _ in "abc"),
            ],
            "form": [["Name", self.name(), "Pay", self.number()], ["Town", self.name(), "Boss", self.name()]],
        }

    def write_all(self):
        writers = [self._text, self._workbooks, self._json, self._databases, self._statistical, self._others]
        for write in writers:
            write()
        return sorted(self.folder.iterdir())

    def _text(self):
        for suffix, gap in (
            (".csv", ","),
            (".tsv", "\t"),
            (".tab", "\t"),
            (".txt", ";"),
            (".psv", "|"),
            (".dat", "\t"),
            (".csv.gz", ","),
        ):
            for layout, grid in self._some(self.grids(), everything=suffix == ".csv").items():
                width = max(map(len, grid))
                text = "".join(gap.join(map(str, [*row, *[""] * (width - len(row))])) + "\n" for row in grid)
                data = gzip.compress(text.encode()) if suffix.endswith("gz") else text.encode()
                (self.folder / f"{layout}{suffix}").write_bytes(data)

    def _some(self, grids, everything=False):
        return grids if everything else {"titled": grids["titled"]}

    def _workbooks(self):
        for suffix in (".xlsx", ".xlsm"):
            book = openpyxl.Workbook()
            book.remove(book.active)
            for layout, grid in self._some(self.grids(), everything=suffix == ".xlsx").items():
                sheet = book.create_sheet(layout)
                for row in grid:
                    sheet.append(row)
            header, *rows = self.records()
            for row in rows[:3]:  # A sheet for each person.
                sheet = book.create_sheet(self.name())
                sheet.append(header)
                sheet.append(row)
            sheet = book.create_sheet(self.name())  # No other is like it, so it is in no family.
            for row in self.records():
                sheet.append(row)
            hidden = book.create_sheet(self.name())
            hidden.sheet_state = "hidden"
            for row in [
                [self.word(), self.word()],
                [self.word(), self.number()],
                [self.word(), self.number()],
            ]:
                hidden.append(row)
            book.save(self.folder / f"book{suffix}")
        old = xlwt.Workbook()
        for layout, grid in {**self._some(self.grids()), self.name(): self.records()}.items():
            sheet = old.add_sheet(layout)
            sheet.visibility = layout.istitle()
            for y, row in enumerate(grid):
                for x, cell in enumerate(row):
                    sheet.write(y, x, cell)
        old.save(self.folder / "book.xls")
        with pd.ExcelWriter(self.folder / "book.ods", engine="odf") as writer:
            for layout, grid in self._some(self.grids()).items():
                pd.DataFrame(grid).to_excel(writer, sheet_name=layout, header=False, index=False)

    def _json(self):
        def records():
            header, *rows = self.records()
            return [dict(zip(header, row, strict=True)) for row in rows]

        documents = {
            "wrapped": {"title": self.word(), "rows": records()},
            "keyed": {self.name(): record for record in records()},
            "nested": [{"who": self.word(), "scores": {self.name(): self.number()}} for _ in range(4)],
        }
        for name, document in documents.items():
            (self.folder / f"{name}.json").write_text(json.dumps(document))
        for suffix in (".jsonl", ".ndjson"):
            (self.folder / f"lines{suffix}").write_text("\n".join(map(json.dumps, records())))

    def frame(self):
        header, *rows = self.records()
        return pd.DataFrame(rows, columns=header).astype({"bonus": str})

    def _databases(self):
        for suffix in (".sqlite", ".sqlite3", ".db"):
            with closing(sqlite3.connect(self.folder / f"base{suffix}")) as db:
                self.frame().to_sql("pay", db, index=False)
        duckdb.from_df(self.frame()).write_parquet(str(self.folder / "pay.parquet"))
        for suffix in (".duckdb", ".ddb"):
            with duckdb.connect(self.folder / f"duck{suffix}") as db:
                db.from_df(self.frame()).create("pay")
                db.execute(
                    f"COMMENT ON TABLE pay IS '{self.word()}'; COMMENT ON COLUMN pay.who IS '{self.word()}'"
                )

    def _statistical(self):
        writers = {".sav": pyreadstat.write_sav, ".dta": pyreadstat.write_dta, ".xpt": pyreadstat.write_xport}
        for suffix, write in (writers | {".por": pyreadstat.write_por}).items():
            labels = {"file_label": self.word(), "column_labels": {"who": self.word()}}
            write(self.frame(), str(self.folder / f"survey{suffix}"), **labels)

    def _others(self):
        for suffix, write in ((".arrow", arro3.io.write_ipc), (".arrows", arro3.io.write_ipc_stream)):
            write(arro3.core.Table.from_arrow(duckdb.from_df(self.frame())), self.folder / f"batch{suffix}")
        page = f"<title>{self.word()}</title><h1>{self.word()}</h1>{self.frame().to_html(index=False)}"
        (self.folder / "page.html").write_text(
            page.replace("<thead>", f"<caption>{self.word()}</caption><thead>")
        )
        with zipfile.ZipFile(self.folder / "packed.zip", "w") as archive:
            archive.writestr("inner.csv", self.frame().to_csv(index=False))
            archive.writestr("README.md", f"About {self.word()}")
        (self.folder / "README.md").write_text(f"# About\n\nRow 1 is {self.word()}.")
        (self.folder / f"{self.name()}.log").write_text(self.word())
