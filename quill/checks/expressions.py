"""The origin of an expression, from its syntax and what the probes noted."""

import ast
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from quill.checks import calls, guards
from quill.checks.events import Events, at
from quill.checks.figures import Pool
from quill.checks.literals import assumed, column_of, own_figures, typed_column
from quill.checks.origin import DATA, TYPED, Origin, join
from quill.checks.probes import FORMATTERS, PRINTERS, Probes, rendered
from quill.checks.queries import typed_results
from quill.checks.syntax import MUTATORS, called, root, stored, summed

Function = ast.FunctionDef | ast.Lambda
_SQL_SOURCE = re.compile(r'\b(?:from|join|pivot|unpivot|summarize|describe)\s+"?(\w+)', re.IGNORECASE)
_COPIED = (
    "A chart's values were copied from earlier output, so other data won't change it. Plot the variable."
)


class Expressions(ABC):
    def __init__(
        self,
        variables: dict[str, Origin],
        functions: dict[str, Function],
        probes: Probes,
        events: Events,
        seen: Pool,
    ) -> None:
        self.variables = variables
        self.functions = functions
        self._probes = probes
        self._events = events
        self._seen = seen
        self.read_data = bool(events.tables or events.tools)
        self.printed = self.drawn = self.charted = TYPED
        self.answer: Origin | None = None
        self.settings: set[str] = set()
        self.warnings: set[str] = set()
        self.worked_out: set[float] = set()
        self.typed_chart = self._drew = False

    @abstractmethod
    def invoke(self, function: Function, args: Sequence[Origin], keywords: dict[str, Origin]) -> Origin: ...

    @abstractmethod
    def store(self, target: ast.expr | None, origin: Origin) -> None: ...

    @abstractmethod
    def controlled(self, origin: Origin) -> Origin:
        """The origin, given the conditions under which the current statement runs."""

    def origin(self, node: ast.AST | None) -> Origin:
        origin = self._evaluate(node)
        self.read_data |= origin.data
        if node is None:
            return origin
        if not origin.data and (value := self._probes.scalars.get(node)) is not None:
            if self._retyped(origin):
                self.worked_out.add(value)
            origin |= Origin(carried=frozenset({repr(value)}))
        if texts := self._probes.texts.get(node):
            origin = origin.shown_as(texts)
        return origin

    def iterate(self, target: ast.expr, source: ast.expr) -> Origin:
        items = self.origin(source)
        self.store(target, items)
        return items

    def alter(self, call: ast.Call, result: Origin) -> None:
        if (name := root(call)) in self.variables:
            self.variables[name] |= self.controlled(result) | self.idle(call)

    def idle(self, node: ast.AST) -> Origin:
        warning = self._events.idle.get(node)
        return Origin(mistakes=frozenset({warning})) if warning else TYPED

    @contextmanager
    def scope(self, names: Iterable[str]) -> Iterator[None]:
        outer = {name: self.variables.get(name) for name in names}
        yield
        for name, origin in outer.items():
            self.variables.pop(name, None)
            self.variables.update({name: origin} if origin else {})

    def _evaluate(self, node: ast.AST | None) -> Origin:
        match node:
            case ast.Constant(value=str(text)):
                return Origin(carried=frozenset({text}), wording=frozenset({text}))
            case ast.Constant(value=int() | float() as number) if not isinstance(number, bool):
                return Origin(carried=frozenset({repr(number)}))
            case None | ast.Lambda():
                return TYPED
            case ast.Name(id=name):
                return self.variables.get(name, TYPED)
            case ast.FormattedValue(value=value):
                return self.origin(value)
            case ast.NamedExpr(target=target, value=value):
                self.store(target, self.origin(value))
                return self.origin(target)
            case ast.Attribute(value=value, attr=name):
                whole = self.origin(value)
                return whole.influence if name in calls.COUNTING else column_of(whole, name)
            case ast.Subscript(value=value, slice=key):
                whole, index = self.origin(value), self.origin(key)
                if isinstance(key, ast.Constant):
                    return column_of(whole, str(key.value))
                return whole.chosen_by(index) | self._steer(index)
            case ast.Compare(left=left, comparators=others):
                return join(self._steer(self.origin(side)) for side in (left, *others)) | self._mistakes(node)
            case ast.IfExp(test=test, body=body, orelse=orelse):
                return (self.origin(body) | self.origin(orelse)).chosen_by(self.origin(test))
            case ast.Dict(keys=keys, values=values):
                origins = list(map(self.origin, values))
                return join([*map(self.origin, keys), *origins, *map(typed_column, keys, values, origins)])
            case ast.ListComp() | ast.SetComp() | ast.GeneratorExp() | ast.DictComp():
                return self._comprehension(node)
            case ast.BinOp():
                return self._arithmetic(node)
            case ast.Call():
                return self._merged(node, self._call(node)) | self._mistakes(node)
        return join(map(self.origin, ast.iter_child_nodes(node)))

    def _comprehension(self, node: ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp) -> Origin:
        with self.scope(name for loop in node.generators for name in stored(loop.target)):
            items = join(self.iterate(loop.target, loop.iter) for loop in node.generators)
            tests = join(self.origin(test) for loop in node.generators for test in loop.ifs)
            parts = [node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt]
            return join(map(self.origin, parts)).chosen_by(tests) | items.influence

    def _arithmetic(self, node: ast.BinOp) -> Origin:
        sides = self.origin(node.left), self.origin(node.right)
        both = join(sides)
        if rendered(node) or not both.data:
            return both
        typed = join(side for side in sides if not side.data)
        value = self._probes.scalars.get(node)
        # Arithmetic makes a new number, unless the data was only there for show.
        numbers = both.carried - {"100", "100.0"}
        unchanged = frozenset(
            text for text in numbers if value is not None and Pool.of([text]).near(abs(value))
        )
        if not typed.wording:
            self.settings |= (typed.carried & numbers) - unchanged
        if value is not None:
            return both.influence | Origin(carried=unchanged) | assumed(typed)
        if typed.wording or isinstance(node.op, ast.Add | ast.Mod):
            return both
        return join(side for side in sides if side.data) | assumed(typed)

    def _call(self, node: ast.Call) -> Origin:
        name = called(node)
        receiver = self.origin(node.func.value if isinstance(node.func, ast.Attribute) else node.func)
        args = list(map(self.origin, node.args))
        keywords = {keyword.arg or "": self.origin(keyword.value) for keyword in node.keywords}
        given = join([*args, *keywords.values()])
        if isinstance(node.func, ast.Name) and name in self.functions:
            return self.invoke(self.functions[name], args, keywords)
        if (special := self._special(node, name, given)) is not None:
            return special
        if name in calls.RANDOM and not receiver.data:
            shape = [origin for key, origin in keywords.items() if key not in {"size", "k"}]
            if not (made_up := join([*args[: calls.RANDOM[name]], *shape])).data:
                return made_up | Origin(carried=frozenset({"0", "1"}))
        if name == "range":
            self._steer(given)
        if name in calls.DRAWING or (
            isinstance(node.func, ast.Attribute) and ".plot." in ast.unparse(node.func)
        ):
            self._draw(node, receiver, args, keywords)

        result = receiver
        if isinstance(node.func, ast.Attribute) and (method := self.functions.get(f".{name}")):
            result |= self.invoke(method, [receiver, *args], keywords)
        arguments: list[tuple[int | str, Origin]] = [*enumerate(args), *keywords.items()]
        for key, argument in arguments:
            result |= self._argument(name, key, argument, steers=receiver.data or given.data)
        for keyword in node.keywords:
            result |= typed_column(ast.Constant(keyword.arg), keyword.value, keywords[keyword.arg or ""])
        for operand in (*node.args, *(keyword.value for keyword in node.keywords)):
            function = self.functions.get(operand.id) if isinstance(operand, ast.Name) else operand
            if isinstance(function, ast.FunctionDef | ast.Lambda):
                result |= self.invoke(
                    function, [receiver | given] * len(function.args.args[:1]), {}
                ).as_codes()
        if name in calls.COUNTING:
            return result.influence
        if name in calls.RECODING and result.data:
            result = result.chosen_by(DATA).as_codes()
        if name in MUTATORS:
            self.alter(node, result)
        return result

    def _special(self, node: ast.Call, name: str, given: Origin) -> Origin | None:
        """The origin of a call that reads data or gives something out."""
        if name == "sql":
            return self._query(given)
        if name == "load_dataset" or name in self._events.tools:
            return DATA
        if name.startswith("read_") and not re.search("StringIO|BytesIO", ast.unparse(node)):
            return DATA
        if name in PRINTERS:
            self.printed |= self.controlled(given)
        elif name == "final_answer":
            self.answer = self.controlled(given) | (self.answer or TYPED)
        elif name == "save_chart":
            self.typed_chart |= self._drew and not self.drawn.data
            self.charted |= self.drawn
            self.drawn, self._drew = TYPED, False
        else:
            return None
        return TYPED

    def _argument(self, name: str, key: int | str, argument: Origin, steers: bool) -> Origin:
        if calls.is_cosmetic(name, key):
            return argument.influence
        if argument.data or name in calls.CARRYING | FORMATTERS:
            return argument
        if name[:1].isupper():
            # A library's class takes settings by keyword. A report, a table or the model's own takes content.
            content = isinstance(key, int) or key == "data" or argument.wording or name in self.variables
            return argument | (TYPED if content else self._steer(argument))
        return self._steer(argument) if steers else argument

    def _query(self, text: Origin) -> Origin:
        known = self._events.queries
        ran = [query for query in known if query in text.wording] or list(known)
        words = {word for query in ran for word in _SQL_SOURCE.findall(query)}
        frames = join(self.variables[word] for word in words & self.variables.keys())
        reads = not ran or any(known[query] for query in ran)
        parts = list(map(typed_results, ran))
        if reads or frames.data:
            self.settings.update(rest for _, rest in parts)
        typed = frozenset(result for results, _ in parts for result in results)
        return (DATA if reads else frames) | Origin(carried=typed, mistakes=text.mistakes | frames.mistakes)

    def _draw(
        self, node: ast.Call, receiver: Origin, args: list[Origin], keywords: dict[str, Origin]
    ) -> None:
        values = [args[1]] if called(node) in {"bar", "barh", "plot", "scatter"} and len(args) > 1 else []
        values = [value for value in values if not value.wording]
        if not values:
            on_table = "plot" in ast.unparse(node.func).split(".") or not args
            table = [column_of(receiver, name) for name in keywords.get("y", TYPED).wording] or [receiver]
            values = [*(table if on_table else []), *args, *keywords.values()]
        drawn = join(values)
        numbers = join(value for value in values if value.data or value.carried - value.wording)
        if not drawn.data and self._retyped(replace(numbers, carried=numbers.carried - numbers.wording)):
            drawn = Origin(data=True, mistakes=frozenset({_COPIED}))
        # Beside real data, a typed reference line is fine, but not a typed series.
        elif not drawn.data and len(args) > 1 and values == [args[1]] != [args[0]]:
            self.typed_chart |= len(own_figures(drawn)) > 1
        self.drawn |= drawn.influence
        self._drew = True

    def _merged(self, node: ast.Call, result: Origin) -> Origin:
        """Follow the columns that a merge repeated, and note a sum of one."""
        if called(node) in {"merge", "join"}:
            return result | Origin(repeated_columns=at(node, self._events.repeated))
        if not result.repeated_columns or called(node) not in calls.REDUCING:
            return result
        warnings = frozenset(map(guards.overcounted, result.repeated_columns & summed(node)))
        self.warnings |= warnings
        return replace(result, repeated_columns=frozenset(), mistakes=result.mistakes | warnings)

    def _steer(self, origin: Origin) -> Origin:
        """Note a value that steers a computation, such as a threshold or the label in a filter."""
        if not origin.data:
            self.settings |= origin.carried
        return origin.influence

    def _mistakes(self, node: ast.expr) -> Origin:
        found = at(node, self._events.mistakes)
        return Origin(mistakes=found) if found else TYPED

    def _retyped(self, origin: Origin) -> bool:
        """Whether the value is made only of figures from earlier output, and units such as 100."""
        own = own_figures(origin)
        return any(len(figure.text) > 2 for figure in own) and all(
            figure.value in self.worked_out or self._seen.holds(figure) for figure in own
        )
