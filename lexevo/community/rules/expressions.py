"""Translate the expressions of a compiled rule."""

import ast
import builtins
from typing import Any

from lexevo.community.rules.calls import Calls, or_nothing
from lexevo.community.rules.program import (
    NONE,
    OPTIONAL,
    SCALARS,
    SEQUENCES,
    Kind,
    NotYetDefined,
    Program,
    Refusal,
    Value,
    described,
    outside,
    unified,
)
from lexevo.community.rules.reductions import Reduction, comprehension_of, reduction_of
from lexevo.errors import unknown

_OPERATORS: dict[type, str] = {
    **{ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//", ast.Mod: "%"},
    **{ast.Pow: "**", ast.BitAnd: "&", ast.BitOr: "|", ast.BitXor: "^", ast.LShift: "<<"},
    **{ast.RShift: ">>", ast.USub: "-", ast.UAdd: "+", ast.And: "and", ast.Or: "or"},
    **{ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!="},
    **{ast.Is: "==", ast.IsNot: "!="},
}
_LISTS_ADVICE = (
    "compiled rules cannot keep a list of their own. Loop over the items, give the comprehension "
    "straight to sum, len, any, all, min, max or choice, or assign it to a State"
)


class Expressions(Calls):
    """`variables` has what each local name holds, and `certain` the names that have a value on
    every path to the statement at hand."""

    def __init__(self, program: Program, function: Any, variables: dict[str, Value]) -> None:
        super().__init__(program)
        self.function, self.variables, self.certain = function, variables, set(variables)

    def reduce(self, reduction: Reduction, target: Value | None = None) -> Value:
        raise NotImplementedError

    def value(self, node: ast.expr) -> Value:
        translate = getattr(self, f"_{type(node).__name__}", None)
        if isinstance(node, ast.ListComp | ast.GeneratorExp):
            raise Refusal(_LISTS_ADVICE)
        if translate is None:
            raise Refusal(f"compiled rules cannot use `{ast.unparse(node)[:60]}`")
        return translate(node)

    def number(self, node: ast.expr) -> str:
        return self.code(self.value(node), Kind.NUMBER)

    def condition(self, node: ast.expr) -> str:
        """Code that is true where Python would take the expression to be."""
        if isinstance(node, ast.BoolOp):
            return f"({f' {_OPERATORS[type(node.op)]} '.join(map(self.condition, node.values))})"
        return self.truth(self.value(node))

    def truth(self, value: Value) -> str:
        if (value := self.resolved(value)).kind in OPTIONAL:
            return f"({value.code} >= 0)"
        if value.kind in SEQUENCES:
            return f"({self.length(value)} > 0)"
        return f"({value.code if value.kind is Kind.TRUTH else self.code(value, Kind.NUMBER)} != 0)"

    def _Constant(self, node: ast.Constant) -> Value:
        if isinstance(node.value, int | float):
            return Value(Kind.NUMBER, repr(node.value).replace("inf", "math.inf"))
        if isinstance(node.value, str):
            return self.text(node.value)
        if node.value is not None:
            raise Refusal(f"compiled rules cannot use {node.value!r}")
        return NONE

    def _Name(self, node: ast.Name) -> Value:
        name, function = node.id, self.function
        if name in self.variables:
            held = self.variables[name]
            if name in self.certain:
                return held
            # Numba would go on with a zero where Python finds no value.
            return held._replace(code=f"({held.code} if assigned(has_{name}) else {held.code})")
        if name in function.__code__.co_varnames + function.__code__.co_cellvars:
            raise Refusal(f"{name} is used on a line above the first that gives it a value")
        cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
        if name in cells:
            return outside(lambda: cells[name].cell_contents, f"{id(cells[name])}:{name}")
        for names in (function.__globals__, vars(builtins)):
            if name in names:
                return outside(lambda: names[name], f"{id(names)}:{name}")  # noqa: B023
        raise NotYetDefined(f"{name} is not defined")

    def _Attribute(self, node: ast.Attribute) -> Value:
        return self.attribute(self.value(node.value), node.attr)

    def _Subscript(self, node: ast.Subscript) -> Value:
        match node:
            case ast.Subscript(
                ast.Call(ast.Attribute(source, "choices"), [items, weights], [])
                | ast.Call(
                    ast.Attribute(source, "choices"), [items], [ast.keyword("weights", weights)]
                ),
                ast.Constant(0),
            ) if self.resolved(self.value(source)).detail == "random":
                return self._weighted_choice(self.resolved(self.value(items)), weights)
        owner = self.value(node.value)
        if owner.kind is Kind.WEIGHTS:
            return Value(Kind.NUMBER, self.weight(owner, self.value(node.slice)))
        sequence = self.resolved(owner)
        if sequence.kind is Kind.OUTSIDE:
            if isinstance(node.slice, ast.Constant):
                return self.python_item(owner, node.slice.value)
            if (key := self.resolved(self.value(node.slice))).kind is Kind.TEXT and key.detail:
                return self.python_item(owner, key.detail)
            return self.looked_up(owner, key)
        several = isinstance(node.slice, ast.Tuple) and sequence.kind is Kind.ARRAY
        for part in node.slice.elts if several else [node.slice]:  # type: ignore[attr-defined]
            index = self.value(part)
            sequence = self.once(sequence, lambda s: self.item(s, self.index(s, index)))  # noqa: B023
        return sequence

    def _weighted_choice(self, sequence: Value, weights: ast.expr) -> Value:
        def pick(items: Value) -> Value:
            length = Value(Kind.NUMBER, self.length(items))
            return self.item(
                items, self.reduce(Reduction("choices", comprehension_of(weights)), length)
            )

        self.program.read.add("random numbers")
        return self.once(sequence, pick)

    def _Tuple(self, node: ast.Tuple | ast.List) -> Value:
        items = [self.resolved(self.value(item)) for item in node.elts]
        if not items:
            return Value(Kind.TUPLE)
        kind = unified(items)[0].kind
        if kind not in SCALARS:
            raise Refusal(f"a tuple or list cannot hold {kind.value}")
        return Value(Kind.TUPLE, f"alike(({''.join(f'{item.code}, ' for item in items)}))", kind)

    _List = _Tuple

    def _BinOp(self, node: ast.BinOp) -> Value:
        return self.arithmetic(self.value(node.left), node.op, node.right)

    def arithmetic(self, left: Value, operator: ast.operator, right: ast.expr) -> Value:
        if type(operator) not in _OPERATORS:
            raise Refusal("compiled rules cannot use this operator")
        code, symbol = self.code(left, Kind.NUMBER), _OPERATORS[type(operator)]
        # In Python a whole number to a negative power is a fraction.
        if symbol == "**" and not isinstance(right, ast.Constant):
            code = f"float({code})"
        return Value(Kind.NUMBER, f"({code} {symbol} {self.number(right)})")

    def _UnaryOp(self, node: ast.UnaryOp) -> Value:
        if isinstance(node.op, ast.Not):
            return Value(Kind.NUMBER, f"(not {self.condition(node.operand)})")
        if type(node.op) not in _OPERATORS:
            raise Refusal("compiled rules cannot use ~. Use not")
        return Value(Kind.NUMBER, f"({_OPERATORS[type(node.op)]}(0 + {self.number(node.operand)}))")

    def _BoolOp(self, node: ast.BoolOp) -> Value:
        first, *others = node.values
        left = self.resolved(self.value(first))
        right = self.value(ast.BoolOp(node.op, others) if len(others) > 1 else others[0])
        right = self.resolved(right)
        kinds = {left.kind, right.kind}
        if len(kinds - {Kind.NONE}) > 1 or not (kinds <= {*OPTIONAL} or kinds == {Kind.NUMBER}):
            code = f"({self.truth(left)} {_OPERATORS[type(node.op)]} {self.truth(right)})"
            return Value(Kind.TRUTH, code)

        def choose(kept: Value) -> Value:
            if isinstance(node.op, ast.Or):
                return self._either(self.truth(kept), kept, right)
            return self._either(self.truth(kept), right, kept)

        return self.once(left, choose)

    def _IfExp(self, node: ast.IfExp) -> Value:
        sides = (self.resolved(self.value(side)) for side in (node.body, node.orelse))
        return self._either(self.condition(node.test), *sides)

    def _either(self, test: str, one: Value, other: Value) -> Value:
        result, nothing = unified([one, other])
        first, second = or_nothing(one, nothing), or_nothing(other, nothing)
        return result._replace(code=f"({first} if {test} else {second})")

    def _Compare(self, node: ast.Compare) -> Value:
        return self._chain(self.resolved(self.value(node.left)), node.ops, node.comparators)

    def _chain(self, left: Value, operators: list[ast.cmpop], rest: list[ast.expr]) -> Value:
        if isinstance(operators[0], ast.In | ast.NotIn) and len(rest) == 1:
            found = self._membership(left, rest[0])
            return Value(
                Kind.NUMBER, found if isinstance(operators[0], ast.In) else f"(not {found})"
            )
        right = self.resolved(self.value(rest[0]))
        if len(rest) == 1:
            return Value(Kind.NUMBER, self._compare(left, operators[0], right))

        def both(middle: Value) -> Value:
            later = self._chain(middle, operators[1:], rest[1:]).code
            return Value(Kind.NUMBER, f"({self._compare(left, operators[0], middle)} and {later})")

        return self.once(right, both)

    def _compare(self, left: Value, operator: ast.cmpop, right: Value) -> str:
        symbol = _OPERATORS.get(type(operator))
        left, right = self._as_name(left, right.kind), self._as_name(right, left.kind)
        kinds = {left.kind, right.kind}
        equatable = (
            (len(kinds) == 1 and left.kind in SCALARS)
            or kinds == {Kind.TEXT, Kind.CLASS_NAME}
            or any(kinds <= {kind, Kind.NONE} for kind in (Kind.WORD, Kind.SPEAKER, Kind.TEXT))
        )
        if symbol and (kinds == {Kind.NUMBER} or (symbol in ("==", "!=") and equatable)):
            return f"({left.code} {symbol} {right.code})"
        if isinstance(operator, ast.Is | ast.IsNot) and kinds == {Kind.NUMBER, Kind.NONE}:
            return f"second(({left.code}, {right.code}), {symbol == '!='})"
        raise Refusal(f"compiled rules cannot compare {described(left)} with {described(right)} so")

    def _as_name(self, value: Value, kind: Kind) -> Value:
        """Text that is compared with a name stands for that name's number."""
        fixed = value.kind is Kind.TEXT and value.detail is not None
        if not fixed or kind not in (Kind.GROUP, Kind.CLASS_NAME):
            return value
        population = self.population
        names = population.group_names if kind is Kind.GROUP else population.language.table.classes
        if value.detail not in names:
            raise unknown("group" if kind is Kind.GROUP else "word class", value.detail, names)
        return Value(kind, str(names.index(value.detail)))

    def _membership(self, needle: Value, node: ast.expr) -> str:
        if isinstance(node, ast.Tuple | ast.List | ast.Set):
            items = [self.resolved(self.value(item)) for item in node.elts]

            def any_of(kept: Value) -> Value:
                tests = [self._compare(kept, ast.Eq(), item) for item in items]
                return Value(Kind.NUMBER, f"({' or '.join(tests) or 'False'})")

            return self.once(needle, any_of).code
        if isinstance(node, ast.ListComp | ast.GeneratorExp):
            raise Refusal("compiled rules cannot use `in` with a comprehension. Use any")
        sequence = self.resolved(self.value(node))
        inner = sequence._replace(code="items")
        length, item = self.length(inner), self.item(inner, Value(Kind.NUMBER, "i"))
        test = self._compare(needle._replace(code="needle"), ast.Eq(), item)
        body = [f"for i in range({length}):", f"    if {test}: return True", "return False"]
        call = self.program.define("among", ["needle", "items"], [(line, "") for line in body])
        return f"{call}, {needle.code}, {sequence.code})"

    def _Call(self, node: ast.Call) -> Value:
        if any(keyword.arg is None for keyword in node.keywords):
            raise Refusal("compiled rules cannot use ** in a call")
        callee, inherited = self._callee(node.func)
        function = self.function_of(callee)
        if function is bool and len(node.args) == 1:
            return Value(Kind.NUMBER, self.condition(node.args[0]))
        if reduction := reduction_of(node, callee, function):
            return self.reduce(reduction)
        arguments = inherited + [self.value(argument) for argument in node.args]
        if function is isinstance and len(arguments) == 2 and arguments[1].kind is Kind.OUTSIDE:
            wanted, classes = arguments[1].detail[0](), self.program.classes
            numbers = [-1, *(n for n, kind in enumerate(classes) if issubclass(kind, wanted))]
            speaker = self.existing(arguments[0], Kind.SPEAKER)
            return Value(Kind.NUMBER, f"(block.traits[{speaker}].speaker_class in {(*numbers,)})")
        keywords = {str(keyword.arg): self.value(keyword.value) for keyword in node.keywords}
        return self.call(callee, arguments, keywords)

    def _callee(self, node: ast.expr) -> tuple[Value, list[Value]]:
        """What is called, and `self` as a first argument if it is called through `super()`."""
        match node:
            case ast.Attribute(ast.Call(ast.Name("super"), [] | [_, _] as given), name):
                first = self.function.__code__.co_varnames[0]
                kind, speaker = map(self.value, given or [ast.Name("__class__"), ast.Name(first)])
                owner = self.function_of(kind)
                if not speaker.detail or not hasattr(super(owner, speaker.detail), name):
                    raise Refusal(f"super() has no {name} here")
                inherited = getattr(super(owner, speaker.detail), name)
                return outside(lambda: inherited, f"super().{name}"), [speaker]
        return self.value(node), []
