"""`report.md`. Its only images are the run's own charts, and its only links the sources and its own files."""

from pathlib import Path
from urllib.parse import quote

from launcher.boundary.markup import escape_markdown, safe_link
from launcher.render import richtext, wording
from launcher.render.outline import Outline, Part
from launcher.render.preview import Preview, label
from launcher.render.richtext import Text
from quill.contract.report import Report, Source

_EMPHASIS = {"strong": "**", "em": "*"}


def document(report: Report, folder: Path | None = None) -> str:
    outline = Outline(report, folder)
    blocks = [f"# {_inline(outline.title)}", escape_markdown(wording.byline(report))]
    blocks += [f"> **{name}:** {escape_markdown(text)}" for name, text in wording.reader_notices(report)]
    blocks.append(
        "\n".join(
            f"- {_inline(metric.label)}: **{_inline(metric.value)}**"
            + (f" ({_inline(metric.note)})" if metric.note else "")
            for metric in outline.headline
        )
    )
    for part in outline.parts:
        blocks += _part(outline, part)
    assumed = [f"- **{escape_markdown(a.value)}**: {escape_markdown(a.why)}" for a in outline.assumptions]
    lists = {
        "Recommendations": [_item(f"{n}. ", text) for n, text in enumerate(outline.recommendations, 1)],
        "Assumptions": [wording.ASSUMED_KEY, "", *assumed] if assumed else [],
        "Definitions": [f"- {escape_markdown(text)}" for text in outline.definitions],
        "Caveats": [_item("- ", text) for text in outline.caveats],
        "Sources": [f"{number}. {_source(source)}" for number, source in enumerate(report.sources, 1)],
    }
    blocks += [f"## {title}\n\n" + "\n".join(lines) for title, lines in lists.items() if lines]
    files = ", ".join(f"[{escape_markdown(name)}]({quote(name)})" for name in outline.attachments)
    blocks += ["---", files and f"Tables in full: {files}", wording.AUTHORSHIP if report.findings else ""]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _part(outline: Outline, part: Part) -> list[str]:
    return [
        f"## {_inline(part.heading)}" if part.heading else "",
        *map(_text, part.findings),
        *(f"![{escape_markdown(label(Path(name).stem))}]({quote(name)})" for name in part.charts),
        *(block for table in outline.previews(part) for block in _table(table)),
    ]


def _table(table: Preview) -> list[str]:
    rule = ["--:" if index in table.numeric else "---" for index in range(len(table.header))]
    rows = [list(map(escape_markdown, row)) for row in (table.header, *table.rows)]
    grid = "\n".join(f"| {' | '.join(row)} |" for row in (rows[0], rule, *rows[1:])) if rule else ""
    extent = escape_markdown(wording.extent(table.extent, table.file)) if table.extent else ""
    return [table.title and f"**{escape_markdown(table.title)}**", grid, extent]


def _item(marker: str, text: Text) -> str:
    return marker + _text(text).replace("\n", "\n" + " " * len(marker))


def _text(text: Text) -> str:
    return "\n\n".join(richtext.flatten([block], _inline, indent="    ") for block in text)


def _inline(nodes: Text) -> str:
    """Neighbouring leaves are escaped together, since markup could otherwise form across them."""
    written, pending = "", ""
    for node in nodes:
        if node.tag in ("text", "figure", "cite"):
            pending += wording.marked(node)
            continue
        written, pending = written + _escaped(pending), ""
        if node.tag == "br":
            written += "\\\n"
        elif node.tag == "code":
            code = "".join(map(wording.marked, node.children))
            written += _escaped(code) if "`" in code else f"`{code}`"
        else:
            written += _EMPHASIS[node.tag] + _inline(node.children) + _EMPHASIS[node.tag]
    return written + _escaped(pending)


def _escaped(text: str) -> str:
    """As `escape_markdown`, but a space at either end stays."""
    return (
        " " * text[:1].isspace() + escape_markdown(text) + " " * (text[-1:].isspace() and not text.isspace())
    )


def _source(source: Source) -> str:
    if address := safe_link(source.url):
        target = quote(address, safe="/:?#&=%+,;@~")
        return f"{escape_markdown(source.title)}: <{target}>" if source.title.strip() else f"<{target}>"
    return escape_markdown(f"{source.title} ({source.url})" if source.url else source.title)
