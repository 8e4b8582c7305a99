"""Put users' compiled rules in the place of the built-in ones, in copies of the same loops."""

import hashlib
import math
import re
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from types import FunctionType
from typing import Any

import numba
import numpy as np
from numba.core.errors import NumbaError

from lexevo.community.block import class_of
from lexevo.community.phases import competition
from lexevo.community.population import CompiledRules
from lexevo.community.rules import runtime
from lexevo.community.rules.functions import Functions
from lexevo.community.rules.program import Kind, Program, Refusal, Value
from lexevo.community.rules.statements import refusal
from lexevo.community.speaker import Speaker
from lexevo.compiling import jit, jit_inline, signed
from lexevo.errors import InputError

# As in Python, and unlike in the built-in rules, division by zero raises.
_OPTIONS: dict[str, Any] = {"_nrt": False, "forceinline": True, "error_model": "python"}
_FILE = "<compiled rules>"
_CONCEPT = Value(Kind.NUMBER, "concept", role="concept")
_HEARER = Value(Kind.SPEAKER, "hearer", role="hearer")
# For each rule: the kernel that it replaces, that kernel's parameters, and the method's arguments.
_HOOKS: dict[str, tuple[str, str, list[Value]]] = {
    "hear": (
        "hear",
        "hearer, concept, code",
        [_CONCEPT, Value(Kind.WORD, "(concept << 32 | code)", role="heard")],
    ),
    "talk_to": ("talk_to", "speaker, hearer, concept", [_HEARER, _CONCEPT]),
    "coin": ("coin", "speaker, concept", [_CONCEPT]),
    "step": ("act", "speaker", []),
    "score": ("act", "speaker", []),
}
_NAMES = {
    **{name: item for name, item in vars(runtime).items() if not name.startswith("_")},
    **{"score": competition.score, "grammar_score": competition.grammar_score},
    **{"class_of": class_of, "signed": signed, "math": math, "np": np, "__name__": __name__},
}


def compile_rule(
    rule: str,
    model: Any,
    classes: Sequence[type],
    in_python: Mapping[str, set[type]],
    assumptions: list[Callable[[], bool]],
) -> CompiledRules:
    """The rule as every class has it, for the loop that calls it. What the translation takes for
    granted is added to `assumptions`."""
    program = _translated(rule, Program(model, classes, in_python, assumptions))
    changing = program.written | ({"violation_rate"} if "lexicon" in program.written else set())
    for name in sorted(changing & program.read_by_python_scores):
        raise InputError(
            f"score reads {name}, which a compiled {rule} changes. Mark score "
            "@lexevo.compiled too, so that it sees each change."
        )
    # Scores are asked before coinage, so rules that run before this one or beside it count too.
    own_coin = any(kind.coin is not Speaker.coin for kind in program.classes)
    any_in_python = any(in_python[other] for other in ("coin", "talk_to", "hear"))
    if rule == "step" or any_in_python or (own_coin and rule != "coin"):
        changing |= program.read_by_scores
    if program.asks_scores and not program.read_by_scores & (changing | {"random numbers"}):
        unrefreshed = Program(model, classes, in_python, assumptions, refreshes_scores=False)
        program = _translated(rule, unrefreshed)
    source = "\n".join(line for line, _ in program.lines)
    places, readers = [place for _, place in program.lines], list(program.readers.values())
    hook, functions = _HOOKS[rule][0], tuple(program.functions)

    def link(kernel: Any) -> Callable[..., Any]:
        linked = _linked(kernel, hook, source, functions, program.effects > 0)

        def call(*arguments: Any) -> Any:
            try:
                return linked(*arguments)
            except NumbaError as error:
                raise _explained(error, places) from None

        return call

    return CompiledRules(
        link,
        lambda: tuple(reader() for reader in readers),
        program.ties_concepts,
        program.effects > 0,
        program.coins,
        "grammar" in program.written,
    )


def _translated(rule: str, program: Program) -> Program:
    _, parameters, arguments = _HOOKS[rule]
    translator = Functions(program, None, {})
    speaker = (
        _HEARER if rule == "hear" else Value(Kind.SPEAKER, "speaker", role=f"called for {rule}")
    )
    try:
        if rule == "score":
            call = translator.ask_scores(speaker)
        else:
            call = translator.call_method(speaker, rule, arguments, {}).code
    except Refusal as error:
        raise refusal(f"In the compiled {rule}:", error) from None
    if rule == "step" and program.in_python["step"]:
        # This loop calls every speaker, and Python steps those of these classes afterwards.
        numbers = sorted(map(program.classes.index, program.in_python["step"]))
        call = f"if block.traits[speaker].speaker_class not in {(*numbers,)}: {call}"
    program.functions.append("entry")
    lines = (
        f"def entry(block, own, {parameters}, bits):",
        "    stream = new_stream(bits)",
        f"    {call}",
    )
    program.lines += [(line, "") for line in lines]
    return program


@lru_cache(maxsize=256)
def _linked(
    kernel: Any, hook: str, source: str, functions: tuple[str, ...], acts_on_agreement: bool
) -> Any:
    # Numba caches by name, so every name carries a hash of the rules.
    suffix = hashlib.sha256(f"{hook}{acts_on_agreement}{source}".encode()).hexdigest()[:16]
    names = dict(_NAMES)
    exec(compile(source, _FILE, "exec"), names)
    for name in functions:
        names[name].__qualname__ = f"{name}_{suffix}"
        names[name] = numba.njit(**_OPTIONS)(names[name])
    replacements = {hook: names["entry"], "ACTS_ON_AGREEMENT": acts_on_agreement}
    return _with_globals(kernel, replacements, suffix)


def _with_globals(kernel: Any, replacements: Mapping[str, Any], suffix: str) -> Any:
    """A copy of a kernel in which these names are replaced, also in the kernels that it calls."""
    function, changed = kernel.py_func, {}
    for name in function.__globals__.keys() & set(function.__code__.co_names):
        item = function.__globals__[name]
        if name in replacements:
            changed[name] = replacements[name]
        elif hasattr(item, "py_func"):
            linked = _with_globals(item, replacements, suffix)
            changed |= {name: linked} if linked is not item else {}
    if not changed:
        return kernel
    copy = FunctionType(function.__code__, function.__globals__ | changed)
    copy.__qualname__ = f"{function.__name__}_{suffix}"
    return (jit_inline if kernel.targetoptions.get("forceinline") else jit)(copy)


def _explained(error: Exception, places: Sequence[str]) -> InputError:
    """Numba's complaint, at the user's line. It names the innermost line first."""
    text = re.sub(r"\x1b\[[0-9;]*m", "", str(error))
    rows = re.findall(rf'File "{_FILE}", line (\d+)', text)
    place = next(filter(None, (places[int(row) - 1] for row in rows)), "A compiled rule:")
    if runtime.NOT_WHOLE in text:
        return refusal(place, runtime.NOT_WHOLE)
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    told = [line for line in lines if not line.startswith("Failed in nopython")][:2]
    return refusal(place, "its numbers do not fit together. Numba says: " + " ".join(told)[:300])
