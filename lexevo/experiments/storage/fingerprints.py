"""Notice when users' classes and functions have changed, so that their runs are not mixed."""

import dis
import functools
import hashlib
import inspect
from collections.abc import Iterator, Mapping
from contextlib import suppress
from types import CodeType, FunctionType
from typing import Any

import numpy as np

from lexevo.community.serialization import digest

_FILLING = {"append", "extend", "add", "update", "setdefault"}


def code_digest(value: Any) -> str:
    """A hash of the code in `value`, with the constants and the helpers of its own module."""
    return digest(_outline(value, (), None))


def _outline(value: Any, within: tuple[int, ...], home: str | None) -> Any:
    """`home` is the module of the first function or class met. Others count by name only."""

    def inner(item: Any) -> Any:
        return _outline(item, (*within, id(value)), home)

    if isinstance(value, str | int | float | np.generic | range | None):
        return str(value)
    if id(value) in within:
        return None
    if isinstance(value, Mapping):
        return {str(key): inner(item) for key, item in value.items()}
    if isinstance(value, list | tuple | set | frozenset):
        items = [inner(item) for item in value]
        return sorted(items, key=str) if isinstance(value, set | frozenset) else items
    if isinstance(value, np.ndarray):
        return inner(value.tolist()) if value.dtype.hasobject else _hash(value.tobytes())
    if isinstance(value, CodeType):
        return [_hash(value.co_code), value.co_names, inner(value.co_consts)]
    if isinstance(value, functools.partial):
        return inner([value.func, value.args, value.keywords])
    if isinstance(value, property | staticmethod | classmethod):
        return inner(value.fget if isinstance(value, property) else value.__func__)
    if inspect.ismethod(value):
        return inner([value.__func__, value.__self__])

    kind = value if isinstance(value, FunctionType | type) else type(value)
    module = str(kind.__module__)
    if home not in (None, module) or module.split(".")[0] in ("lexevo", "mesa", "builtins"):
        return kind.__name__
    home = module
    if isinstance(value, FunctionType):
        return inner([value.__code__, value.__defaults__, value.__kwdefaults__, _outside(value)])
    if isinstance(value, type):
        members = {k: v for k, v in vars(value).items() if callable(v) or not k.startswith("__")}
        bases = [_outline(base, (*within, id(value)), None) for base in value.__bases__]
        return [value.__name__, bases, inner(members)]
    return inner([kind, getattr(value, "__dict__", None)])


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _nested(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def _outside(function: FunctionType) -> dict[str, Any]:
    """What a function reads from outside itself. A container that it may be filling is a log."""
    steps = list(_nested(function.__code__))
    names = {step.argval for step in steps if step.opname == "LOAD_GLOBAL"}
    used = {name: function.__globals__[name] for name in names & function.__globals__.keys()}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # not yet assigned
            used[name] = cell.cell_contents
    if any(step.opname == "STORE_SUBSCR" or str(step.argval) in _FILLING for step in steps):
        return {k: v for k, v in used.items() if not isinstance(v, list | dict | set)}
    return used
