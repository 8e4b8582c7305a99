"""Translate the statements of a compiled rule."""

import ast
import builtins
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from lexevo.community.rules.expressions import Expressions
from lexevo.community.rules.program import (
    NONE,
    Kind,
    NotYetDefined,
    Program,
    Refusal,
    Value,
    unified,
)
from lexevo.community.rules.reductions import Reduction
from lexevo.errors import InputError

# Stands for None after `return`, until it is known what else the function returns.
RETURN_NONE = "NOTHING"


class NotCompiled(InputError):
    """A refusal that already names its place."""

    may_be_defined_later = False


def refusal(place: str, reason: object) -> NotCompiled:
    text = str(reason).rstrip(".")
    error = NotCompiled(f"{place}\nThis cannot be compiled: {text}.")
    error.may_be_defined_later = isinstance(reason, NotYetDefined)
    return error


class Statements(Expressions):
    def __init__(self, program: Program, function: Any, variables: dict[str, Value]) -> None:
        super().__init__(program, function, variables)
        self.body: list[tuple[str, str]] = []
        self.returned: list[Value] = []
        self.assignments: Counter[str] = Counter()
        self.source: Any = None
        self.offset, self.given = 0, set[str]()
        self.place, self._depth = "", 0

    def emit(self, *lines: str) -> None:
        self.body += [("    " * self._depth + line, self.place) for line in lines]

    @contextmanager
    def under(self, header: str) -> Iterator[None]:
        self.emit(header)
        self._depth += 1
        self.emit("pass")
        certain = set(self.certain)
        yield
        self.certain = certain
        self._depth -= 1

    def block(self, statements: Sequence[ast.stmt]) -> None:
        for node in statements:
            row = node.lineno - self.offset
            self.place = (
                f"{self.source.file}, line {self.source.first_line + row}, in "
                f"{self.function.__name__}:\n    {self.source.lines[row].strip()}"
            )
            try:
                if not hasattr(self, method := f"_do_{type(node).__name__}"):
                    raise Refusal(f"compiled rules cannot use `{ast.unparse(node).split()[0]}`")
                getattr(self, method)(node)
            except NotCompiled:
                raise
            except (Refusal, InputError) as error:
                raise refusal(self.place, error) from None

    def bind(self, name: str, value: Value) -> None:
        """Note what a variable holds. One that is assigned again holds only what is common."""
        if self.assignments[name] > 1:
            value = value._replace(role=None)
            if value.kind is Kind.WORD_LIST and name in self.variables:
                self.program.note_write(value.detail[0].name)
                value = value._replace(detail=self.variables[name].detail or value.detail)
            earlier = self.variables.get(name, value)
            kinds, value = {earlier.kind, value.kind}, unified([earlier, value])[0]
            if value.kind is Kind.TRUTH and Kind.NONE in kinds:
                raise Refusal(f"{name} may be a number or None. Start it as a number")
        self.variables[name] = value._replace(code=f"v_{name}")
        self.certain.add(name)

    def kept(self, value: Value) -> Value:
        """The value, computed now so that its code can be used later or twice."""
        value = self.resolved(value)
        name = self.program.new_name("kept")
        self.emit(f"{name} = {value.code}")
        return value._replace(code=name)

    def assign(self, target: ast.expr, value: Value) -> None:
        match target:
            case ast.Name(name):
                self.bind(name, value)
                self.emit(f"v_{name} = {value.code}", f"has_{name} = True")
            case ast.Attribute(owner, name):
                self.emit(*self.write_attribute(self.kept(self.value(owner)), name, value))
            case ast.Subscript(owner, index):
                sequence = self.kept(self.value(owner))
                self.emit(*self.write_item(sequence, self.kept(self.value(index)), value))
            case _:
                raise Refusal("several names can be assigned at once only from as many values")

    def _do_Assign(self, node: ast.Assign) -> None:
        match node.targets, node.value:
            case [ast.Attribute() | ast.Subscript()], ast.ListComp() as items if (
                words := self.value(node.targets[0])
            ).kind is Kind.WORD_LIST:
                self.note_list_changed(words)
                self.emit(self.reduce(Reduction("list", items), words).code)
                return
            case [ast.Tuple(targets)], ast.Tuple(sources) if len(targets) == len(sources):
                values = [self.kept(self.value(source)) for source in sources]
            case targets, source:
                values = [self.kept(self.value(source))] * len(targets)
        for target, value in zip(targets, values, strict=True):
            self.assign(target, value)

    def _do_AnnAssign(self, node: ast.AnnAssign) -> None:
        if node.value:
            self.assign(node.target, self.kept(self.value(node.value)))

    def _do_AugAssign(self, node: ast.AugAssign) -> None:
        target: Any = node.target
        if not isinstance(target, ast.Name):
            # What is written to is worked out once, as it may draw random numbers.
            owner = self._named(target.value)
            if isinstance(target, ast.Subscript):
                target = ast.Subscript(owner, self._named(target.slice))
            else:
                target = ast.Attribute(owner, target.attr)
        self.assign(target, self.kept(self.arithmetic(self.value(target), node.op, node.value)))

    def _named(self, node: ast.expr) -> ast.Name:
        value = self.kept(self.value(node))
        self.variables[f"<{value.code}>"] = value
        self.certain.add(f"<{value.code}>")
        return ast.Name(f"<{value.code}>")

    def _do_Expr(self, node: ast.Expr) -> None:
        if not isinstance(node.value, ast.Constant):
            self.emit(self.value(node.value).code)

    def _do_Return(self, node: ast.Return) -> None:
        value = self.resolved(self.value(node.value)) if node.value else NONE
        self.returned.append(value)
        if value.kind is Kind.NONE:
            self.emit(value.code, f"return {RETURN_NONE}")
        else:
            self.emit(f"return {value.code}")

    def _do_If(self, node: ast.If) -> None:
        with self.under(f"if {self.condition(node.test)}:"):
            self.block(node.body)
        self._else(node.orelse)

    def _do_While(self, node: ast.While) -> None:
        self._repeat(node, lambda: self.under(f"while {self.condition(node.test)}:"))

    def _do_For(self, node: ast.For) -> None:
        self._repeat(node, lambda: self._loop(node.target, node.iter))

    def _repeat(self, node: ast.For | ast.While, header: Callable[[], Any]) -> None:
        """A variable may enter the second round as another kind of thing than it entered the
        first, such as a word after None. So the loop is translated until no variable changes."""
        lines, returns, place = len(self.body), len(self.returned), self.place
        while True:
            before = dict(self.variables)
            with header():
                self.block(node.body)
            varying = (name for name in before if self.assignments[name] > 1)
            if all(self.variables[name] == before[name] for name in varying):
                break
            del self.body[lines:], self.returned[returns:]
            self.place = place
        self._else(node.orelse)

    def _else(self, statements: Sequence[ast.stmt]) -> None:
        if statements:
            with self.under("else:"):
                self.block(statements)

    @contextmanager
    def _loop(self, target: ast.expr, over: ast.expr) -> Iterator[None]:
        index = Value(Kind.NUMBER, self.program.new_name("index"))
        match over:
            case ast.Call(ast.Name("range"), bounds, []):
                span, items = ", ".join(map(self.number, bounds)), [(target, index)]
                header = f"for {index.code} in range({span}):"
            case _:
                tests, items = self._in_step(target, over, index)
                self.emit(f"{index.code} = -1")
                header = f"while {' and '.join(tests)}:"
        with self.under(header):
            if header.startswith("while"):
                self.emit(f"{index.code} += 1")
            for name, item in items:
                self.assign(name, item)
            yield

    def _in_step(
        self, target: ast.expr, over: ast.expr, index: Value
    ) -> tuple[list[str], list[tuple[ast.expr, Value]]]:
        """The tests that there is an item after `index`, and what each target is then given."""
        match target, over:
            case ast.Tuple([counter, name]), ast.Call(ast.Name("enumerate"), [sequence], []):
                tests, items = self._in_step(name, sequence, index)
                return tests, [(counter, index), *items]
            case ast.Tuple(names), ast.Call(ast.Name("zip"), parts, []) if len(names) == len(parts):
                each = [self._in_step(*pair, index) for pair in zip(names, parts, strict=True)]
                return [t for tests, _ in each for t in tests], [
                    i for _, items in each for i in items
                ]
        held, following = self._looped_over(over), f"{index.code} + 1"
        # As with any Python list, the loop follows the words that are added or removed on the way.
        if held.kind is Kind.WORD_LIST:
            return [f"list_has({held.code}, {following})"], [(target, self.item(held, index))]
        length = self.kept(Value(Kind.NUMBER, self.length(held)))
        return [f"{following} < {length.code}"], [(target, self.item(held, index))]

    def _looped_over(self, node: ast.expr) -> Value:
        match node:
            case ast.Call(ast.Name("list"), [items], []):
                words = self.kept(self.value(items))
                if words.kind is Kind.WORD_LIST:
                    copy = self.kept(words._replace(code=self._empty_list()))
                    self.emit(f"list_copy({copy.code}, {words.code})")
                    return copy
                if words.kind in (Kind.TIES, Kind.EVERYONE):
                    return words
        return self.kept(self.value(node))

    def _empty_list(self) -> str:
        """The code of a list that can take the words of any State."""
        states = (state for kind in self.program.classes for state in kind.declared_state.values())
        return f"empty_list({max(state.capacity for state in states if state.is_list)})"

    def _do_Raise(self, node: ast.Raise) -> None:
        match node.exc:
            case ast.Call(ast.Name(name), [ast.Constant(str(text))], []) if hasattr(builtins, name):
                self.program.effects += 1
                self.emit(f"raise {name}({text!r})")
            case _:
                raise Refusal("compiled rules can raise only a built-in error with a fixed text")

    def _do_Assert(self, node: ast.Assert) -> None:
        self.program.effects += 1
        self.emit(f"if not {self.condition(node.test)}: raise AssertionError({self.place!r})")

    def _do_Pass(self, node: ast.Pass | ast.Break | ast.Continue) -> None:
        self.emit(ast.unparse(node))

    _do_Break = _do_Continue = _do_Pass
