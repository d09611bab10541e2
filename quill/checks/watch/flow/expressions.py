"""The origin of an expression, from its syntax and what the probes noted."""

import ast
from collections.abc import Callable, Sequence

from quill.checks.figures import Pool
from quill.checks.watch.events import Events, noted_at
from quill.checks.watch.flow import calls
from quill.checks.watch.flow.effects import Effects
from quill.checks.watch.flow.literals import assumed, typed_column
from quill.checks.watch.flow.origin import DATA, NOTHING, Origin, combined
from quill.checks.watch.flow.queries import query_origin
from quill.checks.watch.flow.variables import Variables
from quill.checks.watch.guards.merges import overcounted
from quill.checks.watch.probes import FORMATTERS, PRINTERS, Probes, rendered
from quill.checks.watch.syntax import MUTATORS, Function, called, is_method_call, stored


class Expressions:
    def __init__(
        self,
        variables: Variables,
        effects: Effects,
        probes: Probes,
        events: Events,
        invoke: Callable[[Function, Sequence[Origin], dict[str, Origin]], Origin],
    ) -> None:
        self._variables, self._effects, self._probes, self._events = variables, effects, probes, events
        self._invoke = invoke

    def origin(self, node: ast.AST | None) -> Origin:
        if node is None:
            return NOTHING
        origin = self._from_syntax(node)
        self._effects.read_data |= origin.data
        if not origin.data and (value := self._probes.scalars.get(node)) is not None:
            if self._effects.is_retyped(origin):
                self._effects.worked_out.add(value)
            origin |= Origin(carried=frozenset({repr(value)}))
        if texts := self._probes.texts.get(node):
            origin = origin.shown_as(texts)
        return origin

    def mistakes_at(self, node: ast.expr) -> Origin:
        found = noted_at(node, self._events.mistakes)
        return Origin(mistakes=found) if found else NOTHING

    def _from_syntax(self, node: ast.AST) -> Origin:
        match node:
            case ast.Constant(value=str(text)):
                return Origin(carried=frozenset({text}), wording=frozenset({text}))
            case ast.Constant(value=int() | float() as number) if not isinstance(number, bool):
                return Origin(carried=frozenset({repr(number)}))
            case ast.Lambda():
                return NOTHING
            case ast.Name(id=name):
                return self._variables[name]
            case ast.FormattedValue(value=value):
                return self.origin(value)
            case ast.NamedExpr(target=target, value=value):
                self._variables.bind(target, self.origin(value))
                return self.origin(target)
            case ast.Attribute(value=value, attr=name):
                whole = self.origin(value)
                return whole.influence if name in calls.COUNTING else whole.column(name)
            case ast.Subscript(value=value, slice=key):
                whole, index = self.origin(value), self.origin(key)
                if isinstance(key, ast.Constant):
                    return whole.column(str(key.value))
                return whole.chosen_by(index) | self._effects.steer(index)
            case ast.Compare(left=left, comparators=others):
                sides = map(self.origin, (left, *others))
                return combined(map(self._effects.steer, sides)) | self.mistakes_at(node)
            case ast.IfExp(test=test, body=body, orelse=orelse):
                return (self.origin(body) | self.origin(orelse)).chosen_by(self.origin(test))
            case ast.Dict(keys=keys, values=values):
                origins = list(map(self.origin, values))
                columns = map(typed_column, keys, values, origins)
                return combined([*map(self.origin, keys), *origins, *columns])
            case ast.ListComp() | ast.SetComp() | ast.GeneratorExp() | ast.DictComp():
                return self._comprehension(node)
            case ast.BinOp():
                return self._arithmetic(node)
            case ast.Call():
                return self._with_repeats(node, self._call(node)) | self.mistakes_at(node)
        return combined(map(self.origin, ast.iter_child_nodes(node)))

    def _comprehension(self, node: ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp) -> Origin:
        items = NOTHING
        with self._variables.local({name for loop in node.generators for name in stored(loop.target)}):
            for loop in node.generators:
                self._variables.bind(loop.target, source := self.origin(loop.iter))
                items |= source
            tests = combined(self.origin(test) for loop in node.generators for test in loop.ifs)
            parts = [node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt]
            return combined(map(self.origin, parts)).chosen_by(tests) | items.influence

    def _arithmetic(self, node: ast.BinOp) -> Origin:
        """Arithmetic on the data makes a new number, of which a typed operand is no part."""
        left, right = self.origin(node.left), self.origin(node.right)
        both = left | right
        if rendered(node) or not both.data:
            return both
        typed = combined(side for side in (left, right) if not side.data)
        value = self._probes.scalars.get(node)
        numbers = both.carried - {"100", "100.0"}
        # In `total * 0 + 987654` the data is only there for show.
        unchanged = {text for text in numbers if value is not None and Pool.of([text]).near(abs(value))}
        if not typed.wording:
            self._effects.settings |= (typed.carried & numbers) - unchanged
        if value is not None:
            return both.influence | Origin(carried=frozenset(unchanged)) | assumed(typed)
        if typed.wording or isinstance(node.op, ast.Add | ast.Mod):  # These may put texts or lists together.
            return both
        return combined(side for side in (left, right) if side.data) | assumed(typed)

    def _call(self, node: ast.Call) -> Origin:
        name = called(node)
        receiver = self.origin(node.func.value if isinstance(node.func, ast.Attribute) else node.func)
        args = list(map(self.origin, node.args))
        keywords = {keyword.arg or "": self.origin(keyword.value) for keyword in node.keywords}
        given = combined([*args, *keywords.values()])
        if not is_method_call(node) and name in self._variables.functions:
            return self._invoke(self._variables.functions[name], args, keywords)
        if name == "load_dataset" or name in self._events.tools or calls.reads_file(node):
            return DATA
        if name == "sql":
            result, steering = query_origin(given, self._events.queries, self._variables.origins)
            self._effects.settings |= steering
            return result
        if name in calls.RANDOM and not receiver.data:
            shape = [origin for key, origin in keywords.items() if key not in {"size", "k"}]
            if not (made_up := combined([*args[: calls.RANDOM[name]], *shape])).data:
                return made_up | Origin(carried=frozenset({"0", "1"}))
        if name in PRINTERS:
            self._effects.printed |= self._variables.controlled(given)
        elif name == "final_answer":
            self._effects.answer = self._variables.controlled(given) | (self._effects.answer or NOTHING)
        elif name == "save_chart":
            self._effects.save_chart()
        else:
            return self._other_call(node, receiver, args, keywords)
        return NOTHING

    def _other_call(
        self, node: ast.Call, receiver: Origin, args: list[Origin], keywords: dict[str, Origin]
    ) -> Origin:
        """A call to a library, or to a method of the model's own."""
        name, functions = called(node), self._variables.functions
        inputs = combined([receiver, *args, *keywords.values()])
        if calls.draws(node):
            self._effects.draw(node, receiver, args, keywords)
        if name == "range":
            self._effects.steer(inputs)
        result = receiver
        if is_method_call(node) and (method := functions.get(f".{name}")):
            result |= self._invoke(method, [receiver, *args], keywords)
        arguments: list[tuple[int | str, Origin]] = [*enumerate(args), *keywords.items()]
        for key, argument in arguments:
            result |= self._argument(name, key, argument, on_data=inputs.data)
        for keyword in node.keywords:
            result |= typed_column(ast.Constant(keyword.arg), keyword.value, keywords[keyword.arg or ""])
        for operand in (*node.args, *(keyword.value for keyword in node.keywords)):
            function = functions.get(operand.id) if isinstance(operand, ast.Name) else operand
            if isinstance(function, Function):  # As in `column.apply(function)`.
                result |= self._invoke(function, [inputs] if function.args.args else [], {}).as_codes()
        if name in calls.COUNTING:
            return result.influence
        if name in calls.RECODING and result.data:
            result = result.chosen_by(DATA).as_codes()
        if name in MUTATORS:
            self._variables.alter(node, self._variables.controlled(result))
        return result

    def _argument(self, name: str, key: int | str, argument: Origin, on_data: bool) -> Origin:
        """What an argument, given by position or keyword, adds to the result of a call."""
        if calls.is_cosmetic(name, key):
            return argument.influence
        if argument.data or name in calls.CARRYING or name in FORMATTERS:
            return argument
        if name[:1].isupper():
            # A library's class takes settings by keyword. A report, a table or the model's own takes content.
            own = name in self._variables.origins
            if not (own or isinstance(key, int) or key == "data" or argument.wording):
                self._effects.steer(argument)
            return argument
        if not on_data:
            return argument
        return self._effects.steer(argument) | (assumed(argument) if name in calls.ARITHMETIC else NOTHING)

    def _with_repeats(self, node: ast.Call, result: Origin) -> Origin:
        """Follow the columns that a merge repeated, and warn of a sum of one."""
        if called(node) in {"merge", "join"}:
            return result | Origin(repeated_columns=noted_at(node, self._events.repeated_columns))
        if not result.repeated_columns or called(node) not in calls.REDUCING:
            return result
        warnings = frozenset(map(overcounted, result.repeated_columns & calls.summed(node)))
        self._effects.warnings |= warnings
        return result._replace(repeated_columns=frozenset(), mistakes=result.mistakes | warnings)
