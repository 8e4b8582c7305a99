"""Lists of names, as messages and reports write them."""

from collections.abc import Iterable


def joined(items: Iterable[object], last: str = "and") -> str:
    """As in "ring, lattice and random"."""
    names = list(map(str, items))
    return f" {last} ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
