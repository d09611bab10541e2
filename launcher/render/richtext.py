"""An answer's text as a small tree: bold, italics, code and lists, with its figures and citations marked.

No other Markdown is read, so the only characters that a text can lose are list markers, `*` and backticks.
"""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING

from launcher.boundary.text import clean
from quill.contract.report import Figure

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.tree import SyntaxTreeNode

# Unicode sets these code points aside for a program's own use. They carry things past the parser.
_RESERVED = re.compile("[\ufdd0-\ufdef\ufffe\uffff]")
_HIDE = str.maketrans("*`_", "\ufdd0\ufdd1\ufdd2")
_RESTORE = {hidden: shown for shown, hidden in _HIDE.items()}
_OPEN, _CLOSE = "\ufdd3", "\ufdd4"
_CITATION = r"\[(?P<cited>\d{1,3}(?:, ?\d{1,3})*)\]"
_MARKED = re.compile(f"{_OPEN}(?P<index>\\d+):(?P<figure>[^{_CLOSE}]*){_CLOSE}|{_CITATION}")
_NO_FIGURE = re.compile(rf"{_CITATION}|(?<=\n) *\d+[.)] |\A\d+[.)] (?=.*\n)")
_NOT_MARKUP = re.compile(r"_|(?<=[A-Za-z0-9)])\*++(?=[A-Za-z0-9(])|\(\*\)")
"""As in `__name__`, `2*3*4` and `count(*)`."""
_MOST_CHARACTERS = 20_000
_DEEPEST = 20


@dataclass(frozen=True)
class Node:
    tag: str
    """`p`, `ul`, `ol`, `li`, `strong`, `em`, `code` or `br` as in HTML; or `text`, `figure` or `cite`."""
    children: list["Node"] = field(default_factory=list)
    text: str = ""
    """The words of a leaf, or the first number of an `ol`."""
    figure: Figure | None = None


Text = list[Node]


def parse(text: str, figures: Sequence[Figure] = (), literal: Collection[str] = (), sources: int = 0) -> Text:
    """Return paragraphs and lists. Each of `literal` is never markup, and `[n]` cites up to `sources`."""
    source = _RESERVED.sub("", clean(text)).strip()
    for part in literal:
        source = source.replace(part, part.translate(_HIDE))
    source = _NOT_MARKUP.sub(lambda match: match[0].translate(_HIDE), source)
    source = _with_marks(source, figures)

    def leaves(words: str) -> Text:
        return list(_leaves(words, figures, sources))

    if not re.search(r"[*`\n]", source) or len(source) > _MOST_CHARACTERS:
        return [Node("p", leaves(source))]
    from markdown_it.tree import SyntaxTreeNode  # Most answers have no formatting, and never pay for this.

    # One line is never a list: "- 5 is the change" keeps its sign.
    tokens = _parser().parse(source) if "\n" in source else _parser().parseInline(source)
    if any(t.level > _DEEPEST for token in tokens for t in [token, *(token.children or [])]):
        return [Node("p", leaves(source))]
    nodes = _converted(SyntaxTreeNode(tokens), leaves)
    return nodes if "\n" in source else [Node("p", nodes)]


def unformatted(text: str, figures: Sequence[Figure] = ()) -> Text:
    """Return the inline nodes of a title, heading or label, in which nothing is markup."""
    source = " ".join(_RESERVED.sub("", clean(text)).split())
    return list(_leaves(_with_marks(source, figures), figures, 0))


def lines(text: Text, depth: int = 0) -> Iterator[tuple[int, str, Text]]:
    """Yield each paragraph's depth in lists, its list marker if it starts an item, and its inline nodes."""
    for node in text:
        if node.tag == "p":
            yield depth, "", node.children
        for number, item in enumerate(node.children if node.tag != "p" else [], int(node.text or 1)):
            marker = f"{number}." if node.tag == "ol" else "-"
            for level, inner, nodes in lines(item.children or [Node("p")], depth + 1):
                yield level, inner or marker, nodes
                marker = ""


def flatten(text: Text, inline: Callable[[Text], str], indent: str = "  ") -> str:
    """Return lines of text, with `inline` writing each paragraph."""
    written = []
    for depth, marker, nodes in lines(text):
        start = indent * (depth - 1) + f"{marker} " if marker else indent * depth
        written.append(start + inline(nodes).replace("\n", "\n" + " " * len(start)))
    return "\n".join(written)


def words(nodes: Text) -> str:
    """Return inline nodes as plain text."""
    return "".join(node.text + words(node.children) for node in nodes)


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("zero", {"maxNesting": 2 * _DEEPEST}).enable(
        ["list", "emphasis", "backticks", "newline"]
    )


def _with_marks(source: str, figures: Sequence[Figure]) -> str:
    """Bracket each figure, looking from the end of the last, and never inside another number or a code."""
    searched = _NO_FIGURE.sub(lambda match: " " * len(match[0]), source) if figures else source
    parts, done = [], 0
    for index, figure in enumerate(figures if len(source) <= _MOST_CHARACTERS else []):
        if figure.text.strip() and not re.search(r"[*`\n]", figure.text):
            alone = r"(?<![A-Za-z\d])(?<!\d[.,])" if figure.text[0].isdigit() else ""
            if found := re.compile(rf"{alone}{re.escape(figure.text)}(?![.,]?\d)").search(searched, done):
                start = found.start() - (found.start() > done and source[found.start() - 1] in "$€£¥₹+")
                parts += [source[done:start], f"{_OPEN}{index}:{source[start : found.end()]}{_CLOSE}"]
                done = found.end()
    return "".join(parts) + source[done:]


def _leaves(source: str, figures: Sequence[Figure], sources: int) -> Iterator[Node]:
    source, done = source.translate(_RESTORE), 0
    for match in _MARKED.finditer(source):
        cited = [int(number) for number in match["cited"].split(",")] if match["cited"] else []
        if all(1 <= number <= sources for number in cited):
            yield Node("text", text=source[done : match.start()])
            yield from (Node("cite", text=f"[{number}]") for number in cited)
            if not cited:
                yield Node("figure", text=match["figure"], figure=figures[int(match["index"])])
            done = match.end()
    yield Node("text", text=source[done:])


def _converted(parent: "SyntaxTreeNode", leaves: Callable[[str], Text]) -> Text:
    nodes: Text = []
    for child in parent.children:
        if child.type == "text":
            nodes += leaves(child.content)
        elif child.type == "inline":
            nodes += _converted(child, leaves)
        elif child.tag == "br":
            nodes.append(Node("br", text="\n"))
        elif child.tag == "code":
            nodes.append(Node("code", leaves(child.content)))
        else:
            nodes.append(Node(child.tag, _converted(child, leaves), str(child.attrs.get("start", ""))))
    return nodes
