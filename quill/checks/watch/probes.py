"""Notes the values that the code turns into text, and the scalars that it works out along the way."""

import ast
import copy
from collections import defaultdict
from contextlib import suppress
from numbers import Real
from typing import Any

from quill.checks.watch.syntax import called

PRINTERS = frozenset({"print", "__show__", "pprint", "display", "write"})
FORMATTERS = frozenset({"str", "repr", "format"})
_TEXT_LIMIT = 20_000
_BUDGET = 200
"""What one probe may spend in a step. A scalar costs 1, and anything larger `_LARGE`."""
_LARGE = 20
_REPEATING = (
    *(ast.For, ast.While, ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda),
    *(ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp),
)


def rendered(node: ast.AST) -> list[ast.expr]:
    """The operands that this node turns into text."""
    match node:
        case ast.FormattedValue(value=value):
            return [value]
        case ast.BinOp(op=ast.Mod(), left=ast.Constant(value=str()), right=right):
            return right.elts if isinstance(right, ast.Tuple) else [right]
        case ast.Call(args=args, keywords=keywords) if called(node) in PRINTERS | FORMATTERS:
            operands = args + [keyword.value for keyword in keywords if called(node) == "format"]
            return [operand.value if isinstance(operand, ast.Starred) else operand for operand in operands]
    return []


class Probes:
    """Probes outlive their step, since a function may be called in a later one."""

    def __init__(self, namespace: dict[str, Any]) -> None:
        self._namespace = namespace
        self._nodes: list[ast.AST] = []
        self._budgets: dict[int, int] = {}
        self.texts: dict[ast.AST, list[str]] = defaultdict(list)
        """For each rendered operand, how it read in this step."""
        self.scalars: dict[ast.AST, float] = {}

    def instrument(self, tree: ast.Module) -> ast.Module:
        """A probed copy of the tree. What is noted is filed under the nodes of the original."""
        probed = copy.deepcopy(tree)
        self._visit(tree, probed, repeats=False)
        self.texts.clear()
        self.scalars.clear()
        self._budgets = dict.fromkeys(range(len(self._nodes)), _BUDGET)
        self._namespace.update(__probing__=self._budgets, __text__=self._text, __scalar__=self._scalar)
        return ast.fix_missing_locations(probed)

    def _visit(
        self, node: ast.AST, twin: ast.AST, repeats: bool, shown: tuple[ast.expr, ...] = ()
    ) -> ast.AST:
        if isinstance(node, ast.pattern | ast.Constant):
            return twin
        repeats = repeats or isinstance(node, _REPEATING)
        inner = (*shown, *rendered(node))
        for field, child in ast.iter_fields(node):
            copied = getattr(twin, field)
            if isinstance(child, ast.AST):
                setattr(twin, field, self._visit(child, copied, repeats, inner))
            elif isinstance(child, list):
                for index, item in enumerate(child):
                    if isinstance(item, ast.AST):
                        copied[index] = self._visit(item, copied[index], repeats, inner)
        if not isinstance(node, ast.expr) or not isinstance(twin, ast.expr):
            return twin
        if isinstance(node, ast.BinOp | ast.Call) and not repeats:
            twin = self._probe("__scalar__", node, twin)
        if node in shown:
            # A probe that has spent its budget costs a loop one dictionary look-up, not a call.
            wanted = ast.Compare(
                ast.Constant(len(self._nodes)), [ast.In()], [ast.Name("__probing__", ast.Load())]
            )
            twin = ast.copy_location(ast.IfExp(wanted, self._probe("__text__", node, twin), node), node)
        return twin

    def _probe(self, function: str, node: ast.expr, twin: ast.expr) -> ast.expr:
        self._nodes.append(node)
        call = ast.Call(ast.Name(function, ast.Load()), [ast.Constant(len(self._nodes) - 1), twin], [])
        return ast.copy_location(call, node)

    def _text(self, probe: int, value: object) -> object:
        left = self._budgets.pop(probe, 0) - (1 if isinstance(value, Real | str) else _LARGE)
        if left > 0:
            self._budgets[probe] = left
        self.texts[self._nodes[probe]].append(as_text(value))
        return value

    def _scalar(self, probe: int, value: object) -> object:
        if isinstance(value, Real) and not isinstance(value, bool):
            with suppress(OverflowError, TypeError):
                self.scalars[self._nodes[probe]] = float(value)
        return value


def as_text(value: object) -> str:
    if isinstance(value, list | tuple) and len(value) > _TEXT_LIMIT:
        value = value[:_TEXT_LIMIT]
    try:
        text = str(value)
    except Exception:  # The model's own code meets the same error, at its own line.
        return ""
    return text if len(text) <= 2 * _TEXT_LIMIT else f"{text[:_TEXT_LIMIT]}\n{text[-_TEXT_LIMIT:]}"
