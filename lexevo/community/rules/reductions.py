"""Calls such as `sum(... for ...)`, which a compiled rule runs as a loop, without making a list."""

import ast
import statistics
from typing import Any, NamedTuple

import numpy as np

from lexevo.community.rules.program import Kind, Refusal, Value


class Steps(NamedTuple):
    """The lines that take in each `item`, and the one that gives the result. Before the first item,
    `total` and `count` are 0. `takes` is how an item is read, and None where it is handed on."""

    takes: Kind | None
    each: tuple[str, ...]
    end: str


class Reduction(NamedTuple):
    name: str
    items: ast.GeneratorExp | ast.ListComp
    key: ast.expr | None = None
    default: ast.expr | None = None


def _best(comparison: str) -> Steps:
    each = f"if count == 0 or key {comparison} best: total, best = item, key"
    return Steps(None, (each,), "return total")


STEPS = {
    "sum": Steps(Kind.NUMBER, ("total += item",), "return total"),
    "mean": Steps(Kind.NUMBER, ("total += item",), "return total / count"),
    "len": Steps(None, (), "return count"),
    "any": Steps(Kind.TRUTH, ("total += item",), "return total > 0"),
    "all": Steps(Kind.TRUTH, ("total += not item",), "return total == 0"),
    "max": _best(">"),
    "min": _best("<"),
    # Each item replaces the one chosen so far with chance 1 / its number.
    "choice": Steps(
        None, ("if random_integer(stream, 0, count + 1) == 0: total = item",), "return total"
    ),
    # The items are weights here, and the result is the place of the one that is drawn.
    "choices": Steps(
        Kind.NUMBER,
        ("total += item", "if random(stream) * total < item: best = count"),
        "return checked_choice(best, total, count, v_target_)",
    ),
    "list": Steps(Kind.WORD, ("list_append(words, item)",), "return list_copy(v_target_, words)"),
}
# Those that give one of the items, and so need at least one.
PICKS = ("max", "min", "choice")
_FUNCTIONS: dict[Any, str] = {
    **{function: function.__name__ for function in (sum, len, any, all, max, min)},
    **{np.sum: "sum", np.mean: "mean", statistics.mean: "mean", statistics.fmean: "mean"},
}


def reduction_of(call: ast.Call, callee: Value, function: Any) -> Reduction | None:
    """What a call reduces, if it is such a call."""
    name = next((name for known, name in _FUNCTIONS.items() if function is known), None)
    if callee.kind is Kind.METHOD and callee.detail[0].kind is Kind.RANDOM:
        name = "choice" if callee.detail[1] == "choice" else None
    if name is None or len(call.args) != 1:
        return None
    if name in ("len", "choice") and not isinstance(call.args[0], ast.GeneratorExp | ast.ListComp):
        return None
    keywords = {str(keyword.arg): keyword.value for keyword in call.keywords}
    if unknown := keywords.keys() - ({"key", "default"} if name in ("max", "min") else set()):
        raise Refusal(f"in compiled rules, {name} takes no {min(unknown)}")
    return Reduction(name, comprehension_of(call.args[0]), **keywords)


def comprehension_of(items: ast.expr) -> ast.GeneratorExp | ast.ListComp:
    if isinstance(items, ast.GeneratorExp | ast.ListComp):
        return items
    loop = ast.comprehension(ast.Name("item", ast.Store()), items, [], 0)
    return ast.GeneratorExp(ast.Name("item", ast.Load()), [loop])
