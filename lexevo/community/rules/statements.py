"""Translate a user's function, statement by statement, into one that Numba can compile."""

import ast
import builtins
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from lexevo.community.rules.calls import unified
from lexevo.community.rules.expressions import REDUCTIONS, Expressions
from lexevo.community.rules.marking import source_of
from lexevo.community.rules.program import NONE, Kind, Program, Refusal, Value
from lexevo.errors import InputError

_RETURN_NONE = "NOTHING"


class NotCompiled(InputError):
    """A refusal that already names its place."""


def refusal(place: str, reason: object) -> NotCompiled:
    text = str(reason).rstrip(".")
    return NotCompiled(f"{place}\nThis cannot be compiled: {text}.")


class Statements(Expressions):
    def __init__(self, program: Program, function: Any, variables: dict[str, Value]) -> None:
        super().__init__(program, function, variables)
        self.body: list[tuple[str, str]] = []
        self.returned: list[Value] = []
        self.assignments: Counter[str] = Counter()
        self.source: Any = None
        self.offset, self.given = 0, set[str]()
        self.place, self._depth = "", 0

    def translate_function(self, function: Any, arguments: dict[str, Value]) -> Value:
        program, source = self.program, source_of(function)
        speaker = next(iter(arguments.values()), NONE)
        if (call := (function, speaker.kind is Kind.SPEAKER and speaker.detail)) in program.calling:
            raise Refusal(f"{function.__name__} may call itself, which compiled rules cannot")
        # An indented definition parses as the body of an `if`.
        indented = source.lines[0][:1].isspace()
        tree: Any = ast.parse("if 1:\n" * indented + "".join(source.lines)).body[0]
        definition = tree.body[0] if indented else tree
        if not isinstance(definition, ast.FunctionDef):
            raise Refusal(f"define {function.__name__} with def")
        inner = Statements(program, function, {})
        inner.source, inner.offset = source, 1 + indented
        stored = (n for n in ast.walk(definition) if isinstance(n, ast.Name))
        inner.assignments.update(n.id for n in stored if isinstance(n.ctx, ast.Store))
        inner.assignments.update(list(arguments))
        for name, value in arguments.items():
            inner.bind(name, value)
        inner.given = {f"v_{name}" for name in arguments}
        program.calling.append(call)
        harmless_from = 0
        for statement in definition.body:
            effects = program.effects
            inner.block([statement])
            harmless_from = len(inner.body) if program.effects > effects else harmless_from
        if len(program.calling) == 1 and harmless_from:
            inner.skip_agreement(harmless_from)
        program.calling.pop()
        return inner.finish(function.__name__, arguments)

    def skip_agreement(self, line: int) -> None:
        """From this line on, a `hear` that the loop calls does nothing about a word already held.
        Leaving there spares most encounters the rule's unpredictable branches."""
        names = {
            value.role: value.code for value in self.variables.values() if value.code in self.given
        }
        if names.keys() >= {"hearer", "concept", "heard"} and line < len(self.body):
            held = f"word_of(block, {names['hearer']}, {names['concept']})"
            self.body.insert(line, (f"if {names['heard']} == {held}: return {_RETURN_NONE}", ""))

    def finish(self, name: str, arguments: dict[str, Value]) -> Value:
        """Define the function, and give the call of it with these arguments."""
        try:
            result, nothing = unified(self.returned or [NONE])
        except Refusal as error:
            raise refusal(self.place, f"of what {name} returns, {error}") from None
        if result.kind in (Kind.NUMBER, Kind.WORD, Kind.SPEAKER, Kind.NONE):
            self.emit(f"return {_RETURN_NONE}")
        else:
            self.emit(
                f"raise TypeError('A compiled function returned None, not {result.kind.name}')"
            )
        body = [
            (line.replace(f"return {_RETURN_NONE}", f"return {nothing}"), at)
            for line, at in self.body
        ]
        call = self.program.define(name, [f"v_{key}" for key in arguments], body)
        return result._replace(code=", ".join([call, *(v.code for v in arguments.values())]) + ")")

    def emit(self, *lines: str) -> None:
        self.body += [("    " * self._depth + line, self.place) for line in lines]

    @contextmanager
    def under(self, header: str) -> Iterator[None]:
        self.emit(header)
        self._depth += 1
        self.emit("pass")
        yield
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
            if {earlier.kind, value.kind} == {Kind.NUMBER, Kind.NONE}:
                raise Refusal(f"{name} may be a number or None. Start it as a number")
            value = unified([earlier, value])[0]
        self.variables[name] = value._replace(code=f"v_{name}")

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
                self.emit(f"v_{name} = {value.code}")
            case ast.Attribute(owner, name):
                self.emit(*self.write_attribute(self.kept(self.value(owner)), name, value))
            case ast.Subscript(owner, index):
                sequence = self.kept(self.value(owner))
                self.emit(*self.write_item(sequence, self.kept(self.value(index)), value))
            case _:
                raise Refusal("several names can be assigned at once only from as many values")

    def _do_Assign(self, node: ast.Assign) -> None:
        match node.targets, node.value:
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
        return ast.Name(f"<{value.code}>")

    def _do_Expr(self, node: ast.Expr) -> None:
        if not isinstance(node.value, ast.Constant):
            self.emit(self.value(node.value).code)

    def _do_Return(self, node: ast.Return) -> None:
        value = self.resolved(self.value(node.value)) if node.value else NONE
        self.returned.append(value)
        if value.kind is Kind.NONE and value.code.startswith("v_"):
            raise Refusal(
                "return this variable only below a line that gives it a word or a speaker"
            )
        if value.kind is Kind.NONE:
            self.emit(value.code, f"return {_RETURN_NONE}")
        else:
            self.emit(f"return {value.code}")

    def _do_If(self, node: ast.If) -> None:
        self._with_else(f"if {self.condition(node.test)}:", node)

    def _do_While(self, node: ast.While) -> None:
        self._with_else(f"while {self.condition(node.test)}:", node)

    def _with_else(self, header: str, node: ast.If | ast.While) -> None:
        with self.under(header):
            self.block(node.body)
        self._else(node.orelse)

    def _else(self, statements: Sequence[ast.stmt]) -> None:
        if statements:
            with self.under("else:"):
                self.block(statements)

    def _do_For(self, node: ast.For) -> None:
        with self._loop(node.target, node.iter):
            self.block(node.body)
        self._else(node.orelse)

    @contextmanager
    def _loop(self, target: ast.expr, over: ast.expr) -> Iterator[None]:
        index, counter = Value(Kind.NUMBER, self.program.new_name("index")), None
        match over:
            case ast.Call(ast.Name("enumerate"), [items], []) if isinstance(target, ast.Tuple):
                if len(target.elts) == 2:
                    over, (counter, target) = items, target.elts
        match over:
            case ast.Call(ast.Name("range"), bounds, []) if counter is None:
                span, item = ", ".join(map(self.number, bounds)), index
            case _:
                sequence = self.kept(self.value(over))
                span, item = self.length(sequence), self.item(sequence, index)
        with self.under(f"for {index.code} in range({span}):"):
            if item is not index and sequence.kind is Kind.WORD_LIST:
                # The list may shrink on the way.
                self.emit(f"if {item.code} < 0: break")
            if counter:
                self.assign(counter, index)
            self.assign(target, item)
            yield

    def reduction(self, reducer: Any, items: ast.GeneratorExp | ast.ListComp) -> Value:
        start, step, end = REDUCTIONS[reducer]
        variables = {key: value for key, value in self.variables.items() if key.isidentifier()}
        used = {node.id for node in ast.walk(items) if isinstance(node, ast.Name)}
        first = self.function.__code__.co_varnames[0]
        passed = {key: value for key, value in variables.items() if key in {*used, first}}
        inner = Statements(self.program, self.function, dict(passed))
        inner.place = self.place
        inner.emit(start)
        inner._comprehend(items.generators, items.elt, step)
        inner.emit(end)
        inner.returned.append(Value(Kind.NUMBER))
        return inner.finish(reducer.__name__, passed)

    def _comprehend(self, loops: list[ast.comprehension], element: ast.expr, step: str) -> None:
        if not loops:
            if "{number}" in step:
                step = step.format(number=self.number(element))
            self.emit(step.format(truth=self.condition(element)) if "{truth}" in step else step)
            return
        with self._loop(loops[0].target, loops[0].iter):
            self.emit(*(f"if not {self.condition(test)}: continue" for test in loops[0].ifs))
            self._comprehend(loops[1:], element, step)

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
