"""`report.docx`, in Word's own styles, so that its headings, lists and tables can be edited and restyled."""

import io
import re
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH, WD_TAB_ALIGNMENT
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Cm, Emu, Pt, RGBColor

from launcher import atomic
from launcher.boundary import png
from launcher.boundary.text import clean, one_line, shorten
from launcher.errors import QuillError
from launcher.render import richtext, wording
from launcher.render.outline import Headline, Outline
from launcher.render.preview import Preview, label
from launcher.render.richtext import Text
from quill.contract.report import Report

NAME = "report.docx"
_INK, _QUIET, _DEEP, _LINE, _TINT = "1B2430", "5C6775", "17456B", "D9DEE4", "F2F6FA"
_WIDTH, _CHART_WIDTH, _CHART_HEIGHT = Cm(16.6), Cm(15), Cm(19)
_METRICS_IN_A_ROW = 4
_STYLES = {
    # Font, size, colour, bold, points before and after.
    "Normal": ("Calibri", 11, _INK, False, 0, 7),
    "Title": ("Calibri", 26, _INK, True, 0, 2),
    "Heading 1": ("Calibri", 16, _DEEP, True, 20, 6),
    "Heading 2": ("Calibri", 13, _DEEP, True, 14, 4),
    "Caption": ("Calibri", 10.5, _INK, True, 10, 3),
    "Note": ("Calibri", 9.5, _QUIET, False, 3, 8),
    "Table Text": ("Calibri", 10, _INK, False, 2.5, 2.5),
    "Table Heading": ("Calibri", 9.5, _QUIET, True, 2.5, 2.5),
    "Metric": ("Calibri", 19, _DEEP, True, 0, 0),
    "Small Note": ("Calibri", 9, _QUIET, False, 0, 6),
}


def write(report: Report) -> Path:
    """Write the document into the report's run folder, and return its path."""
    path, out = Path(report.run_dir, NAME), io.BytesIO()
    _Document(Outline(report)).build().save(out)
    try:
        atomic.write(path, out.getvalue())
    except OSError as error:
        raise QuillError(f"Could not write {path}: {error.strerror}.") from error
    return path


class _Document:
    def __init__(self, outline: Outline) -> None:
        self._outline = outline
        self._word: Any = docx.Document()

    def build(self) -> Any:
        outline, report = self._outline, self._outline.report
        self._set_up()
        _write(self._paragraph("Title"), outline.title)
        self._paragraph("Note", wording.byline(report))
        for name, text in wording.reader_notices(report):
            self._labelled("Normal", f"{name}.", f" {text}")
        if outline.headline:
            self._headline(outline.headline)
        for part in outline.parts:
            if part.heading:
                _write(self._paragraph("Heading 1"), part.heading)
            start = len(self._word.paragraphs)
            for finding in part.findings:
                self._text(finding)
            if len(part.findings) <= 3 and part.heading and (part.charts or part.tables):
                for paragraph in self._word.paragraphs[start:]:
                    paragraph.paragraph_format.keep_with_next = True
            for path in outline.files(part.charts):
                self._chart(path)
            for table in outline.previews(part):
                self._table(table)
        self._closing()
        return self._word

    def _set_up(self) -> None:
        section, styles = self._word.sections[0], self._word.styles
        section.page_width, section.page_height = Cm(21), Cm(29.7)
        section.left_margin = section.right_margin = section.top_margin = section.bottom_margin = Cm(2.2)
        for name, (font, size, colour, bold, before, after) in _STYLES.items():
            style = styles[name] if name in styles else styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
            for inherited in style.element.xpath(
                ".//w:rFonts | .//w:pBdr"
            ):  # The template's theme would win.
                inherited.getparent().remove(inherited)
            style.font.name, style.font.size, style.font.bold = font, Pt(size), bold
            style.font.color.rgb = RGBColor.from_string(colour)
            spacing = style.paragraph_format
            spacing.space_before, spacing.space_after, spacing.line_spacing = Pt(before), Pt(after), 1.08
        footer = section.footer.paragraphs[0]
        footer.style, footer.text = "Small Note", wording.AUTHORSHIP * bool(self._outline.findings) + "\t"
        footer.paragraph_format.tab_stops.add_tab_stop(_WIDTH, WD_TAB_ALIGNMENT.RIGHT)
        _add(_add(_add(footer._p, "fldSimple", instr="PAGE"), "r"), "t").text = "1"
        about = self._word.core_properties
        about.title = shorten(richtext.words(self._outline.title), 250)
        about.author = about.comments = ""
        about.created = about.modified = datetime.now(UTC)

    def _closing(self) -> None:
        outline = self._outline
        if outline.recommendations:
            self._paragraph("Heading 1", "Recommendations")
            self._text([_list("ol", outline.recommendations)])
        if outline.assumptions:
            self._paragraph("Heading 2", "Assumptions")
            self._paragraph("Note", wording.ASSUMED_KEY).paragraph_format.keep_with_next = True
            for assumption in outline.assumptions:
                self._labelled("List Bullet", assumption.value, f": {assumption.why}")
        if outline.definitions:
            self._paragraph("Heading 2", "Definitions")
            for text in outline.definitions:
                self._paragraph("List Bullet", text)
        if outline.caveats:
            self._paragraph("Heading 2", "Caveats")
            self._text([_list("ul", outline.caveats)])
        if outline.report.sources:
            self._paragraph("Heading 2", "Sources")
            for number, source in enumerate(outline.report.sources, 1):
                self._paragraph("Normal", f"[{number}] {source.title} {source.url}")
        if outline.attachments:
            self._paragraph("Note", f"Tables in full: {', '.join(outline.attachments)}")

    def _paragraph(self, style: str, text: str = "") -> Any:
        return self._word.add_paragraph(_xml_text(one_line(text)), style)

    def _labelled(self, style: str, name: str, text: str) -> None:
        paragraph = self._paragraph(style)
        paragraph.add_run(_xml_text(name)).bold = True
        paragraph.add_run(_xml_text(text))

    def _text(self, text: Text) -> None:
        numbering: dict[int, tuple[int, int]] = {}
        """For each depth, the open numbered list and the number of its next item."""
        for depth, marker, nodes in richtext.lines(text):
            kind = "Bullet" if marker == "-" else "Number" if marker else "Continue"
            level = f" {min(depth, 3)}" if depth > 1 else ""
            paragraph = self._paragraph(f"List {kind}{level}" if depth else "Normal")
            if kind == "Number":
                number = int(marker[:-1])
                own, expected = numbering.get(depth, (0, -1))
                numbering[depth] = own if number == expected else self._restart(paragraph, number), number + 1
                paragraph._p.get_or_add_pPr().get_or_add_numPr().get_or_add_numId().val = numbering[depth][0]
            _write(paragraph, nodes)

    def _restart(self, paragraph: Any, start: int) -> int:
        """Return a new numbering in the paragraph's style. Word would otherwise count on from the last list."""
        definitions = self._word.part.numbering_part.element
        shared = definitions.num_having_numId(paragraph.style.element.pPr.numPr.numId.val)
        own = definitions.add_num(shared.abstractNumId.val)
        own.add_lvlOverride(0).add_startOverride(start)
        return int(own.numId)

    def _headline(self, metrics: list[Headline]) -> None:
        rows = -(-len(metrics) // _METRICS_IN_A_ROW)
        table = self._word.add_table(rows, -(-len(metrics) // rows))
        _borders(table._tbl.tblPr, "tblBorders", "FFFFFF", 36, "insideH", "insideV")
        for metric, cell in zip(metrics, (cell for row in table.rows for cell in row.cells), strict=False):
            _add(cell._tc.get_or_add_tcPr(), "shd", val="clear", fill=_TINT)
            cell.paragraphs[0].style = "Table Heading"
            cell.paragraphs[0].paragraph_format.space_before = Pt(6)
            _write(cell.paragraphs[0], metric.label)
            _write(cell.add_paragraph(style="Metric"), metric.value)
            if metric.note:
                _write(cell.add_paragraph(style="Small Note"), metric.note)
            cell.paragraphs[-1].paragraph_format.space_after = Pt(6)
        self._paragraph("Small Note")

    def _chart(self, path: Path) -> None:
        try:
            picture = io.BytesIO(png.rewrite(path.read_bytes()))
        except ValueError as error:
            raise QuillError(f"{path} can't be shown: {error}.") from error
        paragraph = self._paragraph("Normal")
        paragraph.alignment = WD_ALIGN_PARAGRAPH.CENTER
        shape = paragraph.add_run().add_picture(picture)
        scale = min(_CHART_WIDTH / shape.width, _CHART_HEIGHT / shape.height)
        shape.width, shape.height = Emu(int(shape.width * scale)), Emu(int(shape.height * scale))
        shape._inline.docPr.set("descr", f"Chart: {label(path.stem)}")

    def _table(self, preview: Preview) -> None:
        if preview.title:
            self._paragraph("Caption", preview.title).paragraph_format.keep_with_next = True
        if preview.header:
            self._grid([tuple(preview.header), *preview.rows], preview.numeric)
        self._paragraph("Small Note", preview.extent and wording.extent(preview.extent, preview.file))

    def _grid(self, rows: list[tuple[str, ...]], numeric: set[int]) -> None:
        table = self._word.add_table(len(rows), len(rows[0]))
        _borders(table._tbl.tblPr, "tblBorders", _LINE, 4, "bottom", "insideH")
        # A heading may wrap between its words; a cell should not have to.
        needs = [
            min(max([*map(len, name.split()), *map(len, cells), 4]), 40) + 3
            for name, *cells in zip(*rows, strict=True)
        ]
        widths = [Emu(_WIDTH * need // sum(needs)) for need in needs]
        for column, width in zip(table.columns, widths, strict=True):
            column.width = width
        for number, (row, texts) in enumerate(zip(table.rows, rows, strict=True)):
            _add(row._tr.get_or_add_trPr(), "cantSplit")
            if number == 0:
                _add(row._tr.trPr, "tblHeader")
            for index, (cell, text) in enumerate(zip(row.cells, texts, strict=True)):
                cell.width, paragraph = widths[index], cell.paragraphs[0]
                paragraph.style = "Table Text" if number else "Table Heading"
                paragraph.add_run(_xml_text(text)).font.size = Pt(8) if sum(needs) > 95 else None
                paragraph.alignment = WD_ALIGN_PARAGRAPH.RIGHT if index in numeric else None
                paragraph.paragraph_format.keep_with_next = number < min(len(rows) - 1, 15)
                if number == 0:
                    _borders(cell._tc.tcPr, "tcBorders", _DEEP, 10, "bottom")


def _list(tag: str, items: list[Text]) -> richtext.Node:
    return richtext.Node(tag, [richtext.Node("li", item) for item in items])


def _write(paragraph: Any, nodes: Text, styles: frozenset[str] = frozenset()) -> None:
    for node in nodes:
        _write(paragraph, node.children, styles | {node.tag})
        if node.text:
            run = paragraph.add_run(_xml_text(wording.marked(node)))
            run.bold, run.italic = "strong" in styles or None, "em" in styles or None
            if "code" in styles:
                run.font.name, run.font.size = "Consolas", Pt(10)


def _xml_text(text: str) -> str:
    return re.sub("[\ufffe\uffff]", "", clean(text))


def _borders(properties: Any, tag: str, colour: str, eighths: int, *sides: str) -> None:
    borders = _add(properties, tag)
    for side in sides:
        _add(borders, side, val="single", sz=str(eighths), color=colour)
    for look in properties.findall(qn("w:tblLook")):  # Word's schema has it after the borders.
        properties.append(look)


def _add(parent: Any, tag: str, **attributes: str) -> Any:
    element = OxmlElement(f"w:{tag}", {qn(f"w:{name}"): value for name, value in attributes.items()})
    parent.append(element)
    return element
