"""The facts behind an expression: those of the names and literals in it, by the role that each plays."""

import ast
import re
from abc import ABC, abstractmethod

from quill.checks.guards.merges import overcounted
from quill.checks.recording import library
from quill.checks.recording.facts import (
    NOTHING,
    Facts,
    arithmetic,
    deciding,
    in_column,
    literal_operand,
    named_factor,
    steering,
    union,
    using,
    whole_only,
)
from quill.checks.recording.texts import BUILD, Texts
from quill.checks.recording.variables import Variables
from quill.checks.syntax import called, is_string, keys, root, stored, strings
from quill.checks.trace import Fact, has_data, of_kind

Function = ast.FunctionDef | ast.Lambda
Position = tuple[int, int | None, int | None]
"""The step, line and column at which an expression ends."""


class Expressions(ABC):
    def __init__(self, variables: Variables, texts: Texts) -> None:
        self.variables, self.texts = variables, texts
        self.sources: set[str] = {"open"}
        """The functions that always return data."""
        self.columns: set[str] = set()
        self.functions: dict[str, tuple[Function, int]] = {}
        self.notes: dict[Position, set[Fact]] = {}
        """What happened at an expression while the step ran."""
        self.tables: dict[Position, tuple[set[str], set[str]]] = {}
        """The variables and tables that a query read, and those that it wrote."""
        self.step = 0
        self.control = self.printed = self.answer = self._callback_input = NOTHING
        self.plotted: list[Facts] = []
        self.saved: dict[str, Facts] = {}

    @abstractmethod
    def bind(self, target: ast.expr, facts: Facts) -> None: ...

    @abstractmethod
    def run(self, function: Function, step: int, call: ast.Call | None, given: Facts) -> Facts: ...

    def of(self, node: ast.AST | None) -> Facts:
        if node is None:
            return NOTHING
        facts = self._own(node)
        noted = self.noted(node) if isinstance(node, ast.Call | ast.Compare | ast.Subscript) else None
        return facts | noted if noted else facts

    def noted(self, node: ast.expr) -> Facts:
        return frozenset(self.notes.get((self.step, node.end_lineno, node.end_col_offset), ()))

    def _own(self, node: ast.AST) -> Facts:
        match node:
            case ast.Constant(value=str(text)):
                return frozenset({Fact("text", text, self.step, node.lineno)})
            case ast.Constant(value=int() | float() as number) if not isinstance(number, bool):
                return frozenset({Fact("value", str(number), self.step, node.lineno)})
            case ast.Name(id=name):
                facts = self.variables.read(name)
                if name in self.functions:
                    return self.run(*self.functions[name], None, self._callback_input)
                return facts
            case ast.Lambda():
                return self.run(node, self.step, None, self._callback_input)
            case ast.Attribute(attr="random") if root(node) in ("np", "numpy"):
                return self.of(node.value) | {Fact("random")}
            case ast.Attribute(attr="shape" | "size" | "columns") if node.attr not in self.columns:
                return deciding(whole_only(self.of(node.value)))
            case ast.Attribute():
                return self._select(self.of(node.value), {node.attr})
            case ast.Subscript():
                picked = self._select(self.of(node.value), keys(node.slice))
                index = self.of(node.slice)
                return picked | (
                    steering(index, counts=True) if has_data(picked | index) else deciding(index)
                )
            case ast.Compare():
                sides = self._children(node)
                return steering(sides) if has_data(sides) else deciding(sides)
            case ast.IfExp(
                body=ast.Call(func=ast.Name(id=name), args=[ast.Constant(value=int(site)), *parts])
            ) if name == BUILD:
                each = [self.of(part) for part in parts]
                self.texts.add_facts(site, each)
                return union(each) | {Fact("built", str(site))}
            case ast.IfExp():
                return deciding(self.of(node.test)) | self.of(node.body) | self.of(node.orelse)
            case ast.FormattedValue():
                return using(self.of(node.value))
            case ast.BinOp():
                return self._binary(node)
            case ast.Dict():
                return union(
                    self._entry(key, value) for key, value in zip(node.keys, node.values, strict=True)
                )
            case ast.NamedExpr():
                self.bind(node.target, facts := self.of(node.value))
                return facts
            case ast.ListComp() | ast.SetComp() | ast.GeneratorExp() | ast.DictComp():
                return self._comprehension(node)
            case ast.Call():
                return self._call(node)
        return self._children(node)

    def _children(self, node: ast.AST) -> Facts:
        return union(map(self.of, ast.iter_child_nodes(node)))

    def _select(self, facts: Facts, names: set[str]) -> Facts:
        return using(facts, names, only=names <= self.columns) if names else facts

    def _entry(self, key: ast.expr | None, value: ast.expr) -> Facts:
        if key is None or not is_string(key):
            return self.of(key) | self.of(value)
        self.columns |= (name := strings(key))
        return self.of(key) | in_column(self.of(value), *name)

    def _comprehension(self, node: ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp) -> Facts:
        facts = NOTHING
        with self.variables.scope(set().union(*(stored(loop.target) for loop in node.generators))):
            for loop in node.generators:
                self.bind(loop.target, items := self.of(loop.iter))
                facts |= deciding(whole_only(items) | union(map(self.of, loop.ifs)))
            return facts | union(
                map(self.of, [node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt])
            )

    def _binary(self, node: ast.BinOp) -> Facts:
        left, right = self.of(node.left), self.of(node.right)
        is_sequence = any(is_string(side) or isinstance(side, ast.List) for side in (node.left, node.right))
        if is_sequence or (isinstance(node.op, ast.Add) and of_kind(left | right, "built")):
            return left | right
        if isinstance(node.op, ast.Pow | ast.FloorDiv | ast.Mod):
            return left | steering(right)
        if (
            isinstance(node.op, ast.Div)
            and not has_data(left)
            and ast.unparse(node.right) in ("100", "100.0")
        ):
            return frozenset(
                f._replace(value=f"{float(f.value) / 100:.12g}") if f.kind == "value" else f for f in left
            )
        operator = "*" if isinstance(node.op, ast.Mult) else "/" if isinstance(node.op, ast.Div) else "+"
        return arithmetic(
            self._operand(node.left, left, operator), self._operand(node.right, right, operator)
        )

    @staticmethod
    def _operand(node: ast.expr, facts: Facts, operator: str) -> Facts:
        if isinstance(node, ast.Constant) and not is_string(node):
            return frozenset(literal_operand(fact, operator) for fact in facts)
        return (
            named_factor(facts)
            if operator != "+" and isinstance(node, ast.Name) and len(facts) == 1
            else using(facts)
        )

    def _call(self, node: ast.Call) -> Facts:
        name, is_method = called(node), isinstance(node.func, ast.Attribute)
        owner = self.of(node.func.value) if isinstance(node.func, ast.Attribute) else NOTHING
        if name in self.functions and is_method == (name not in self.variables.facts):
            self.variables.read(name)
            return owner | self.run(*self.functions[name], node, owner)
        owner = owner if is_method else self.of(node.func)
        given = self._arguments(node, owner)
        self._note_output(node, owner, given)
        first = given[node.args[0]] if node.args else NOTHING
        words = {word for arg in given if not isinstance(arg, ast.Lambda) for word in self._words(name, arg)}
        owner = using(owner, words) if words else owner
        if name == "assumed":
            return deciding(first)
        if name == "linspace":
            ends = union(given[arg] for arg in node.args[:2])
            return frozenset(fact._replace(detail="range") if fact.kind == "value" else fact for fact in ends)
        if name in ("len", "size"):
            return whole_only(owner) | deciding(whole_only(first))
        if name == "sql":
            return self._query(node, first)
        if name in ("query", "eval"):
            owner |= union(
                steering(self.variables.read(word)) for word in words & self.variables.facts.keys()
            )
        if name == "eval":
            numbers = (word for word in words if re.fullmatch(r"\d+\.?\d*", word))
            owner |= {
                literal_operand(Fact("operand", number, self.step, node.lineno), "*") for number in numbers
            }
        draws_rows = name in ("integers", "randint") and any(has_data(given[arg]) for arg in node.args[1:2])
        if draws_rows or (name in library.RESAMPLE and has_data(first)):
            owner = frozenset(fact for fact in owner if fact.kind != "random")
        if (
            name in self.sources
            or name in library.CLOCK
            or (name in library.PARSE_DATES and library.CLOCK & words)
        ):
            owner |= {Fact("data")}
        if name == "rvs":
            owner |= {Fact("random")}
        if name in library.ONE_A_KEY:
            owner = self._aggregated(node, owner)
        return self._result(node, owner, given)

    def _arguments(self, node: ast.Call, owner: Facts) -> dict[ast.expr, Facts]:
        """A function passed as an argument is taken to be called with the receiver and the other arguments."""
        given, before = {}, self._callback_input
        arguments = [*node.args, *(keyword.value for keyword in node.keywords)]
        self._callback_input = owner
        for arg in sorted(
            arguments, key=lambda arg: isinstance(arg, ast.Lambda) or root(arg) in self.functions
        ):
            given[arg] = self.of(arg)
            self._callback_input |= given[arg] if has_data(given[arg]) else NOTHING
        self._callback_input = before
        return given

    @staticmethod
    def _words(function: str, argument: ast.expr) -> set[str]:
        """Return the columns and variables that a string argument may name."""
        texts = strings(argument)
        return set(re.findall(r"[\w.]*\w", " ".join(texts))) if function in ("query", "eval") else texts

    def _result(self, node: ast.Call, owner: Facts, given: dict[ast.expr, Facts]) -> Facts:
        name, is_method = called(node), isinstance(node.func, ast.Attribute)
        if name in library.ARITHMETIC:
            for arg in node.args:
                owner = arithmetic(owner, self._operand(arg, given[arg], "/" if "div" in name else "*"))
            return owner
        is_own_class = (
            not is_method and name in self.variables.facts and not of_kind(owner, "statistics", "random")
        )
        carries = name in library.CARRY and not (is_method and name in ("sum", "max", "min"))
        on_data = has_data(owner) or any(map(has_data, given.values()))
        is_setting = (
            name in library.COUNT
            or name in library.SETTINGS_ONLY
            or (of_kind(owner, "random") and not has_data(owner))
        )
        keywords = {keyword.value: keyword.arg for keyword in node.keywords}
        for index, (arg, facts) in enumerate(given.items()):
            keyword = keywords.get(arg)
            is_sample = library.TAKE_SAMPLES.fullmatch(name) and len(of_kind(facts, "value")) > 2
            if keyword in ("random_state", "rng", "seed") or (
                name == "round" and is_method != bool(index) and not has_data(facts)
            ):
                continue
            if name in ("assign", "dict") and keyword:
                self.columns.add(keyword)
                owner |= in_column(facts, keyword)
            elif (
                name in library.KEEP_COLUMNS
                or keyword in library.CARRYING_KEYWORDS
                or (is_own_class and not on_data)
            ):
                owner |= facts
            elif keyword not in ("key", "axis") and (
                carries or has_data(facts) or is_sample or not (on_data or is_setting or keyword)
            ):
                owner |= using(facts)
            else:
                owner |= steering(facts, counts=name in library.COUNT)
        return owner

    def _aggregated(self, node: ast.Call, facts: Facts) -> Facts:
        """Warn of a sum over a column that a merge repeated. After any aggregate, values no longer repeat."""
        named = strings(ast.Tuple([*node.args, *(keyword.value for keyword in node.keywords)]))
        summed = [
            fact for fact in of_kind(facts, "repeated") if not fact.column and "sum" in {called(node), *named}
        ]
        warnings = {overcounted(fact.value) for fact in summed}
        self.notes.setdefault((self.step, node.end_lineno, node.end_col_offset), set()).update(warnings)
        return frozenset(fact for fact in facts if fact.kind != "repeated")

    def _query(self, node: ast.Call, text: Facts) -> Facts:
        """The query's own facts were noted as it ran. A number that an f-string computed into it is not typed."""
        position = (self.step, node.end_lineno, node.end_col_offset)
        read, written = self.tables.get(position, ((), ()))
        if of_kind(text, "data", "assumed") and position in self.notes:
            typed = " ".join(fact.value for fact in of_kind(text, "text", "value"))
            self.notes[position] = {
                fact
                for fact in self.notes[position]
                if fact.kind not in ("value", "operand") or fact.value in typed
            }
        facts = frozenset(fact for fact in text if fact.kind not in ("text", "value", "built"))
        facts |= union(using(self.variables.read(name)) for name in read)
        for name in written:
            self.variables.alter(name, facts | self.noted(node))
        return facts

    def _note_output(self, node: ast.Call, owner: Facts, given: dict[ast.expr, Facts]) -> None:
        name = called(node)
        if name == "final_answer":
            self.answer |= self.control.union(*map(using, given.values()))
        elif name == "save_table":
            table = union(using(facts) for arg, facts in given.items() if not is_string(arg))
            self.saved |= {file.value: table for file in of_kind(self.noted(node), "file")}
        elif name in ("print", "pprint", "info"):
            self.printed |= self.control.union(using(owner), *map(using, given.values()))
        elif library.PLOT.fullmatch(name):
            named = {keyword.arg: keyword.value for keyword in node.keywords}
            series = [arg for arg in node.args if not is_string(arg)][
                : 1 if name in library.FIRST_IS_PLOTTED else 2
            ]
            if len(series) == 2 and ast.dump(series[0]) == ast.dump(series[1]):
                return  # A diagonal, drawn for reference.
            chosen = [
                named[key]
                for key in ("y", "height", "data")
                if key in named and not strings(named[key]) & self.columns
            ]
            facts = given[(series[-1:] or chosen)[0]] if series or chosen else owner
            columns = strings(named["y"]) & self.columns if "y" in named else set()
            bins = steering(given[named["bins"]], counts=True) if "bins" in named else NOTHING
            self.plotted.append(using(self._select(facts, columns)) | bins)
