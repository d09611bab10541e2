"""Records how each text is built while the code runs, and splits a finished text back into those parts."""

import ast
import re
from collections.abc import Iterator
from typing import Any

from quill.checks.numbers import FORMAT_FIELD, numbers_in
from quill.checks.recording.facts import Facts, for_judge
from quill.checks.syntax import called, is_string
from quill.checks.trace import Origin, Part, has_data, of_kind
from quill.contract.base import Frozen

BUILD = "__text__"
"""`f"a{x}"` is rewritten to `__text__(site, "a", f"{x}") if site in __recording__ else f"a{x}"`."""
_RECORDING = "__recording__"
_TEXTS_A_STEP = 300
"""After one expression has built this many texts in a step, it runs as written, so that loops stay fast."""
_LONGEST = 20_000
_CHANGEABLE = re.compile(rf"{FORMAT_FIELD.pattern}|(?<!\d)[.,]|[.,](?!\d)")
_INSIDE = re.compile(r"(?<=\d)(?=[.,]?\d)|(?<=\d[.,])(?=\d)|(?<=[A-Za-z])(?=[A-Za-z])")


class Texts(ast.NodeTransformer):
    def __init__(self, namespace: dict[str, Any]) -> None:
        self._step = 0
        self._sites: list[list[Origin]] = []
        """For each expression that builds a text, the origin of each part. Functions outlive their step."""
        self._built: list[dict[str, tuple[str, ...]]] = []
        self._left: dict[int, int] = {}
        self._in_functions: set[int] = set()
        namespace.update({BUILD: self._build, _RECORDING: self._left})

    def instrument(self, tree: ast.Module, step: int) -> None:
        """Rewrite f-strings, `str()`, `format`, `%` and the arguments of `print` to record what they give."""
        self._step = step
        ast.fix_missing_locations(self.visit(tree))
        self._left.update(dict.fromkeys(range(len(self._sites)), _TEXTS_A_STEP))

    def visit_FunctionDef(self, node: ast.FunctionDef | ast.Lambda) -> ast.AST:
        first = len(self._sites)
        self.generic_visit(node)
        self._in_functions.update(range(first, len(self._sites)))
        return node

    def visit_Lambda(self, node: ast.Lambda) -> ast.AST:
        return self.visit_FunctionDef(node)

    def visit_JoinedStr(self, node: ast.JoinedStr) -> ast.expr:
        origins = [
            self._origin(p.value) if isinstance(p, ast.FormattedValue) else Origin() for p in node.values
        ]
        for part in node.values:
            if isinstance(part, ast.FormattedValue):
                part.value = self.visit(part.value)
        return self._record(node, [ast.JoinedStr([part]) for part in node.values], origins)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        if isinstance(node.func, ast.Name) and node.func.id == "print":
            node.args = [
                arg
                if isinstance(arg, ast.Starred | ast.JoinedStr | ast.Constant)
                else ast.copy_location(ast.JoinedStr([ast.FormattedValue(arg, ord("s"), None)]), arg)
                for arg in node.args
            ]
        return (
            self._whole(node)
            if called(node) in ("str", "format", "replace", "Metric")
            else self.generic_visit(node)
        )

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        formats = isinstance(node.op, ast.Mod) and is_string(node.left)
        return self._whole(node) if formats else self.generic_visit(node)

    def add_facts(self, site: int, parts: list[Facts]) -> None:
        self._sites[site] = [
            origin._replace(facts=origin.facts | facts) if origin.code else origin
            for origin, facts in zip(self._sites[site], parts, strict=True)
        ]

    def split(self, text: str, origin: Origin, enclosing: frozenset[int] = frozenset()) -> Iterator[Part]:
        """Yield the parts of a text that `origin` produced.

        Recorded and typed texts that went into it are found in it again, longest first. The rest is its own.
        """
        sites = {int(fact.value) for fact in of_kind(origin.facts, "built")} - enclosing
        typed = {fact: _fragments(fact.value) for fact in of_kind(origin.facts, "text")}
        pieces: list[tuple[str, int | None]] = [(piece, None) for own in typed.values() for piece in own]
        pieces += [(piece, site) for site in sites for piece in self._built[site]]
        found: dict[int, tuple[str, int | None]] = {}
        free = text
        for piece, site in sorted(pieces, key=self._precedence):
            for start in _occurrences(piece, free) if piece else ():
                found[start] = (piece, site)
                free = free[:start] + "\0" * len(piece) + free[start + len(piece) :]
        located = {
            fact
            for fact, own in typed.items()
            if all(next(_occurrences(one, text), -1) >= 0 for one in own[1:])
        }
        kept = (fact for fact in origin.facts - located if fact.kind not in ("threshold", "count"))
        own = origin._replace(facts=for_judge(kept))
        at = 0
        for start, (piece, site) in sorted(found.items()):
            if start > at:
                yield Part(text[at:start], own)
            if site is None:
                yield Part(piece, Origin())
            else:
                for part, inner in zip(self._built[site][piece], self._sites[site], strict=True):
                    inner = _narrowed(inner, origin)
                    # A function that only formats one number says less about it than the call does.
                    if (
                        inner.code
                        and enclosing
                        and site in self._in_functions
                        and len(numbers_in(piece)) == 1
                    ):
                        inner = origin._replace(facts=inner.facts)
                    yield from self.split(part, inner, enclosing | {site})
            at = start + len(piece)
        if at < len(text):
            yield Part(text[at:], own)

    def _precedence(self, piece: tuple[str, int | None]) -> tuple[int, bool]:
        """Of two equal texts the typed one wins, so that a coincidence never makes a figure computed."""
        text, site = piece
        return -len(text), site is not None and any(has_data(origin.facts) for origin in self._sites[site])

    def _origin(self, node: ast.expr) -> Origin:
        return Origin(self._step, node.lineno, ast.unparse(node)[:200])

    def _whole(self, node: ast.expr) -> ast.expr:
        origin = self._origin(node)
        self.generic_visit(node)
        return self._record(node, [node], [origin])

    def _record(self, node: ast.expr, parts: list[ast.expr], origins: list[Origin]) -> ast.expr:
        site = ast.Constant(len(self._sites))
        self._sites.append(origins)
        self._built.append({})
        wanted = ast.Compare(site, [ast.In()], [ast.Name(_RECORDING, ast.Load())])
        build = ast.Call(ast.Name(BUILD, ast.Load()), [site, *parts], [])
        return ast.copy_location(ast.IfExp(wanted, build, node), node)

    def _build(self, site: int, *parts: Any) -> Any:
        text = parts[0] if len(parts) == 1 else "".join(parts)
        if isinstance(text, str) and len(text) <= _LONGEST:
            self._built[site][text] = parts
        elif isinstance(text, Frozen):  # A headline metric, which formats its own value.
            value = str(getattr(text, "value", ""))
            self._built[site][value] = (value,)
        if (left := self._left.pop(site, 0)) > 1:
            self._left[site] = left - 1
        return text


def _fragments(typed: str) -> list[str]:
    """Return a typed string, then the pieces of it that outlast formatting and a change of its punctuation."""
    pieces = [piece.strip() for piece in _CHANGEABLE.split(typed)]
    # A mark alone may be part of a number, as after `.replace(",", " ")`.
    return [piece for piece in (typed, *pieces) if re.search(r"\w", piece)]


def _occurrences(piece: str, text: str) -> Iterator[int]:
    """Yield each offset at which the piece stands without cutting a word or a number in two."""
    start = text.find(piece)
    while start >= 0:
        whole = not (_INSIDE.match(text, start) or _INSIDE.match(text, start + len(piece)))
        if whole:
            yield start
        start = text.find(piece, start + (len(piece) if whole else 1))


def _narrowed(inner: Origin, outer: Origin) -> Origin:
    """A function's f-string has the facts of all its calls. Keep those that also reached the enclosing text."""
    reached = {(fact.value, fact.step, fact.line) for fact in outer.facts}
    return inner._replace(facts=frozenset(f for f in inner.facts if (f.value, f.step, f.line) in reached))
