"""The markup of an xls workbook."""

import io

import xlrd

from quill.tables.sheets.markup import Format, Markup


def read_markup(source: str, *, every: bool) -> dict[str, Markup]:
    """By sheet. `every` keeps each cell's format, and not only those that bear on a table."""
    found = {}
    with xlrd.open_workbook(
        source, formatting_info=True, on_demand=True, ragged_rows=True, logfile=io.StringIO()
    ) as book:
        looks = [
            Format(
                book.font_list[entry.font_index].weight >= 700,
                entry.alignment.indent_level,
                getattr(book.format_map.get(entry.format_key), "format_str", None) or "General",
            )
            for entry in book.xf_list
        ]
        formats = {i: look for i, look in enumerate(looks) if every or look.matters}
        for name in book.sheet_names():
            sheet = book.sheet_by_name(name)
            found[name] = markup = Markup()
            markup.hidden_rows.update(row for row, about in sheet.rowinfo_map.items() if about.hidden)
            markup.hidden_columns.update(
                column for column, about in sheet.colinfo_map.items() if about.hidden
            )
            for row in range(sheet.nrows if formats else 0):
                for column, value in enumerate(sheet.row_values(row)):
                    if value != "" and (look := formats.get(sheet.cell_xf_index(row, column))):
                        markup.add(look, row, column)
            book.unload_sheet(name)
    return found
