"""The mark that asks for a rule to be compiled."""

import inspect
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from lexevo.errors import InputError

Function = TypeVar("Function", bound=Callable[..., Any])
_MARK = "lexevo_source"


class Source(NamedTuple):
    file: str
    first_line: int
    lines: list[str]


def compiled(method: Function) -> Function:
    """Have a speaker's `hear`, `talk_to`, `coin`, `score` or `step` run inside the population's
    compiled loop. Without this mark the method means the same, and runs as Python.

    What cannot be compiled is refused when the model is made, with the line and the reason.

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


def source_of(function: Any) -> Source:
    if is_marked(function):
        return Source(*getattr(function, _MARK))
    if hasattr(function, "__wrapped__"):
        raise InputError(f"{function.__name__} cannot be compiled, as a decorator wraps it.")
    try:
        lines, first = inspect.getsourcelines(function)
    except (OSError, TypeError):
        raise InputError(
            f"{function.__qualname__} cannot be compiled, because Python has not kept its text. "
            "Define it in a script file or a notebook, or leave out @lexevo.compiled."
        ) from None
    return Source(function.__code__.co_filename, first, lines)
