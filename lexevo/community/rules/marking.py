"""The mark that asks for a rule to be compiled."""

import inspect
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from types import CodeType
from typing import Any, NamedTuple, TypeVar

from lexevo.errors import InputError

Function = TypeVar("Function", bound=Callable[..., Any])
_MARK = "lexevo_source"
_KEPT = "lexevo_text"
_IMPORTED_AT = time.time()


class Source(NamedTuple):
    file: str
    first_line: int
    lines: list[str]


def compiled(method: Function) -> Function:
    """Have a speaker's `hear`, `talk_to`, `coin`, `score` or `step` run inside the population's
    compiled loop. Without this mark the method means the same, and runs as Python.

    What cannot be compiled is refused with the line and the reason.

    Args:
        method: The method of a subclass of `Speaker` that is to be compiled.

    >>> class Sceptic(lexevo.Speaker):
    ...     @lexevo.compiled
    ...     def hear(self, concept, word):
    ...         return self.rng.random() < 0.5 and self.compete(concept, word)
    """
    if not inspect.isfunction(method):
        raise InputError("@lexevo.compiled goes directly above a def.")
    if method.__name__ in ("learn", "__init__"):
        raise InputError(
            f"{method.__name__} cannot be compiled. hear, talk_to, coin, score and step can."
        )
    # Read now, so that the text travels with the class to machines that lack its file.
    setattr(method, _MARK, source_of(method))
    return method


def is_marked(function: Any) -> bool:
    # Another decorator copies the mark, and compiling the text would skip what that one does.
    return hasattr(function, _MARK) and not hasattr(function, "__wrapped__")


def keep_text(function: Any) -> None:
    """Have a function carry its text to another process, where a compiled rule may call it. If the
    text cannot be had, it carries the reason."""
    try:
        setattr(function, _KEPT, source_of(function))
    except InputError as error:
        setattr(function, _KEPT, str(error))


def source_of(function: Any) -> Source:
    if is_marked(function):
        return Source(*getattr(function, _MARK))
    if hasattr(function, "__wrapped__"):
        raise InputError(f"{function.__name__} cannot be compiled, as a decorator wraps it.")
    if kept := getattr(function, _KEPT, None):
        if isinstance(kept, str):
            raise InputError(kept)
        return Source(*kept)
    try:
        lines, first = inspect.getsourcelines(function)
    except (OSError, TypeError):
        raise InputError(
            f"{function.__qualname__} cannot be compiled, because Python has not kept its text. "
            "Define it in a script file or a notebook, or leave out @lexevo.compiled."
        ) from None
    if _was_edited(function):
        raise InputError(
            f"The text of {function.__name__} has changed since Python loaded it. Load its file "
            "again, or restart Python."
        )
    return Source(function.__code__.co_filename, first, lines)


def _was_edited(function: Any) -> bool:
    """Whether the function's file now says something other than what Python runs."""
    file = Path(function.__code__.co_filename)
    if not file.is_file() or file.stat().st_mtime < _IMPORTED_AT:
        return False
    try:
        module = compile("".join(inspect.findsource(function)[0]), file, "exec", dont_inherit=True)
    except SyntaxError:
        return True
    return function.__code__ not in _nested_code(module)


def _nested_code(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested_code(constant)


def names_used_by(kind: type, method: str) -> set[str]:
    """The attributes named by a class's Python method, and by users' helpers that it names."""
    names, waiting = {method}, [vars(base).get(method) for base in kind.__mro__]
    while waiting:
        member: Any = waiting.pop()
        function = inspect.unwrap(getattr(member, "fget", member))
        if inspect.isfunction(function) and not function.__module__.startswith("lexevo."):
            used = {name for code in _nested_code(function.__code__) for name in code.co_names}
            for name in used - names:
                waiting += [function.__globals__.get(name)]
                waiting += [vars(base).get(name) for base in kind.__mro__]
            names |= used
    return names
