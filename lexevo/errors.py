"""The error that wrong input raises."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class InputError(ValueError):
    """A setting, file or argument is wrong. The message names the cause."""


@contextmanager
def errors_from(source: object) -> Iterator[None]:
    """Put the name of their source before the messages of input errors."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{source}: {error}") from None


def unknown(kind: str, name: object, choices: Iterable[object]) -> InputError:
    """The error for a name that is not among `choices`, with the likeliest meant."""
    names = [str(choice) for choice in choices]
    closest = get_close_matches(str(name), names, n=1)
    hint = f" Did you mean {closest[0]!r}?" if closest else ""
    listed = ", ".join(names[:60]) + (", …" if len(names) > 60 else "")
    return InputError(f"Unknown {kind} {name!r}.{hint} Choose from: {listed or '(none)'}.")
