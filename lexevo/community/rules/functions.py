"""Translate a user's function, or a comprehension in it, into one that Numba can compile."""

import ast
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

from lexevo.community.rules.calls import or_nothing
from lexevo.community.rules.marking import source_of
from lexevo.community.rules.program import (
    NONE,
    OPTIONAL,
    SCALARS,
    Kind,
    Refusal,
    Value,
    unified,
)
from lexevo.community.rules.reductions import PICKS, STEPS, Reduction
from lexevo.community.rules.statements import RETURN_NONE, Statements, refusal


class Functions(Statements):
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
        inner = Functions(program, function, {})
        inner.source, inner.offset = source, 1 + indented
        stored = (n for n in ast.walk(definition) if isinstance(n, ast.Name))
        inner.assignments.update(n.id for n in stored if isinstance(n.ctx, ast.Store))
        inner.assignments.update(list(arguments))
        for name, value in arguments.items():
            inner.bind(name, value)
        inner.given = {f"v_{name}" for name in arguments}
        inner.emit(*(f"has_{name} = False" for name in inner.assignments if name not in arguments))
        program.calling.append(call)
        harmless_from = 0
        for statement in definition.body:
            effects = program.effects
            inner.block([statement])
            harmless_from = len(inner.body) if program.effects > effects else harmless_from
        if len(program.calling) == 1 and harmless_from:
            inner.skip_agreement(harmless_from)
        program.calling.pop()
        if not _always_leaves(definition.body):
            inner.returned.append(NONE)
        return inner.finish(function.__name__, arguments)

    def skip_agreement(self, line: int) -> None:
        """From this line on, a `hear` that the loop calls does nothing about a word already held.
        Leaving there spares most encounters the rule's unpredictable branches."""
        names = {
            value.role: value.code for value in self.variables.values() if value.code in self.given
        }
        if names.keys() >= {"hearer", "concept", "heard"} and line < len(self.body):
            held = f"word_of(block, {names['hearer']}, {names['concept']})"
            self.body.insert(line, (f"if {names['heard']} == {held}: return {RETURN_NONE}", ""))

    def finish(self, name: str, arguments: dict[str, Value]) -> Value:
        """Define the function, and give the call of it with these arguments."""
        try:
            result, nothing = unified(self.returned or [NONE])
        except Refusal as error:
            raise refusal(self.place, f"of what {name} returns, {error}") from None
        if result.kind in (*OPTIONAL, Kind.TRUTH):
            self.emit(f"return {RETURN_NONE}")
        body = [
            (line.replace(f"return {RETURN_NONE}", f"return {nothing}"), at)
            for line, at in self.body
        ]
        call = self.program.define(name, [f"v_{key}" for key in arguments], body)
        return result._replace(code=", ".join([call, *(v.code for v in arguments.values())]) + ")")

    def reduce(self, reduction: Reduction, target: Value | None = None) -> Value:
        """A function of its own runs the loop. `target` is `v_target_` in its steps."""
        nodes = [node for part in reduction[1:] if part for node in ast.walk(part)]  # type: ignore[arg-type]
        used = {node.id for node in nodes if isinstance(node, ast.Name)}
        loops = (node for node in nodes if isinstance(node, ast.comprehension))
        own = {n.id for loop in loops for n in ast.walk(loop.target) if isinstance(n, ast.Name)}
        # The first parameter is passed on for the sake of super().
        used = used - (own - self.certain) | set(self.function.__code__.co_varnames[:1])
        passed = {name: self.value(ast.Name(name)) for name in self.variables if name in used}
        passed |= {"target_": target} if target else {}
        inner = Functions(self.program, self.function, {})
        inner.place, steps = self.place, STEPS[reduction.name]
        for name, value in passed.items():
            inner.bind(name, value)
        inner.emit("total = best = count = 0")
        if reduction.name == "choice":
            self.program.read.add("random numbers")
        if reduction.name == "list":
            inner.emit(f"words = {self._empty_list()}")
        result = Value(Kind.NUMBER)
        with ExitStack() as nested:
            for loop in reduction.items.generators:
                nested.enter_context(inner._loop(loop.target, loop.iter))
                inner.emit(*(f"if not {inner.condition(test)}: continue" for test in loop.ifs))
            item = inner._take_item(reduction)
            inner.emit(*steps.each, "count += 1")
            # Python works out a whole list before it looks at it, but leaves a generator early.
            if steps.takes is Kind.TRUTH and isinstance(reduction.items, ast.GeneratorExp):
                inner.emit(f"if total: {steps.end}")
        if reduction.name in PICKS:
            result, if_empty = Value(item.kind), "raise ValueError(NO_ITEMS)"
            if reduction.default:
                inner.variables |= {k: v._replace(code=f"v_{k}") for k, v in passed.items()}
                default = inner.resolved(inner.value(reduction.default))
                result, nothing = unified([result, default])
                if_empty = f"return {or_nothing(default, nothing)}"
            inner.emit(f"if count == 0: {if_empty}")
        inner.emit(steps.end)
        inner.returned.append(result)
        return inner.finish(reduction.name, passed)

    def _take_item(self, reduction: Reduction) -> Value:
        """Set the variable `item`, and `key` for `min` and `max`."""
        takes, element = STEPS[reduction.name].takes, reduction.items.elt
        if takes is Kind.TRUTH:
            item = Value(takes, self.condition(element))
        else:
            item = self.resolved(self.value(element))
        if reduction.name in PICKS and item.kind not in SCALARS:
            raise Refusal(f"{reduction.name} cannot pick {item.kind.value}")
        self.emit(f"item = {self.code(item, takes or item.kind)}")
        if reduction.name in ("min", "max"):
            match reduction.key:
                case ast.Lambda(ast.arguments(args=[parameter]), key):
                    name = parameter.arg
                case function:
                    name = "item_"
                    key = ast.Call(function, [ast.Name(name)], []) if function else ast.Name(name)
            outer = dict(self.variables)
            self.variables[name] = item._replace(code="item")
            self.certain.add(name)
            self.emit(f"key = {self.number(key)}")
            self.variables = outer
        return item


def _always_leaves(statements: Sequence[ast.stmt]) -> bool:
    """Whether every path through the statements ends in return or raise."""
    match statements[-1:]:
        case [ast.Return() | ast.Raise()]:
            return True
        case [ast.If(_, body, otherwise)]:
            return _always_leaves(body) and _always_leaves(otherwise)
        case [ast.While(ast.Constant(True)) as loop]:
            return not any(isinstance(node, ast.Break) for node in ast.walk(loop))
    return False
