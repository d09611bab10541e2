"""The tables as people save them: a plain CSV, an untidy export and a workbook."""

import csv
import io
import zipfile
from datetime import date

SCHEMAS = "http://schemas.openxmlformats.org"
MAIN = f"{SCHEMAS}/spreadsheetml/2006/main"
LINKS = f"{SCHEMAS}/officeDocument/2006/relationships"
TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml"


def grid(rows):
    return [list(rows[0]), *(list(row.values()) for row in rows)]


def plain_csv(lines, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n"} | dialect).writerows(lines)
    return text.getvalue()


def untidy_csv(repairs):
    """Title lines, semicolons, day-first dates, decimal commas, euro signs, "n/a" and a totals row."""

    def german(number, places):
        return f"{number:,.{places}f}".translate(str.maketrans(",.", ".,"))

    def written(row):
        hours = german(row["Hours"], 1) if row["Hours"] else "n/a"
        return row | {
            "Date": f"{row['Date']:%d.%m.%Y}",
            "Cost": f"{german(row['Cost'], 2)} €",
            "Hours": hours,
        }

    cost, hours = (sum(row[column] or 0 for row in repairs) for column in ("Cost", "Hours"))
    total = ["Total", "", "", "", f"{german(cost, 2)} €", german(hours, 1)]
    lines = [["Fleet repairs"], ["Exported 01.07.2025"], [], *grid([written(row) for row in repairs]), total]
    return plain_csv(lines, delimiter=";", lineterminator="\r\n").encode("cp1252")


def workbook(sheets):
    """An xlsx file, stored with no compression or clock, so that its bytes are the same everywhere."""
    paths = [f"worksheets/sheet{number}.xml" for number in range(1, len(sheets) + 1)]
    kinds = {"workbook.xml": "sheet.main", "styles.xml": "styles"} | dict.fromkeys(paths, "worksheet")
    types = "".join(f'<Override PartName="/xl/{p}" ContentType="{TYPE}.{k}+xml"/>' for p, k in kinds.items())
    names = "".join(f'<sheet name="{s}" sheetId="{n}" r:id="rId{n}"/>' for n, s in enumerate(sheets, 1))
    parts = {
        "[Content_Types].xml": f'<Types xmlns="{SCHEMAS}/package/2006/content-types">'
        '<Default Extension="rels"'
        f' ContentType="application/vnd.openxmlformats-package.relationships+xml"/>{types}</Types>',
        "_rels/.rels": _links({"xl/workbook.xml": "officeDocument"}),
        "xl/workbook.xml": f'<workbook xmlns="{MAIN}" xmlns:r="{LINKS}"><sheets>{names}</sheets></workbook>',
        "xl/_rels/workbook.xml.rels": _links(dict.fromkeys(paths, "worksheet") | {"styles.xml": "styles"}),
        "xl/styles.xml": f'<styleSheet xmlns="{MAIN}"><fonts><font/></fonts>'
        "<fills><fill><patternFill/></fill></fills><borders><border/></borders>"
        '<cellXfs><xf numFmtId="0"/><xf numFmtId="14"/></cellXfs></styleSheet>',
    } | {f"xl/{path}": _sheet(lines) for path, lines in zip(paths, sheets.values(), strict=True)}
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, text in parts.items():
            archive.writestr(zipfile.ZipInfo(name), text)
    return packed.getvalue()


def _links(targets):
    links = "".join(
        f'<Relationship Id="rId{number}" Type="{LINKS}/{kind}" Target="{target}"/>'
        for number, (target, kind) in enumerate(targets.items(), 1)
    )
    return f'<Relationships xmlns="{SCHEMAS}/package/2006/relationships">{links}</Relationships>'


def _sheet(lines):
    rows = "".join(
        f'<row r="{row}">{"".join(_cell(f"{chr(65 + n)}{row}", value) for n, value in enumerate(line))}</row>'
        for row, line in enumerate(lines, 1)
    )
    return f'<worksheet xmlns="{MAIN}"><sheetData>{rows}</sheetData></worksheet>'


def _cell(place, value):
    if isinstance(value, str):
        return f'<c r="{place}" t="inlineStr"><is><t>{value}</t></is></c>'
    if isinstance(value, date):
        return f'<c r="{place}" s="1"><v>{(value - date(1899, 12, 30)).days}</v></c>'
    return f'<c r="{place}"><v>{value}</v></c>'
