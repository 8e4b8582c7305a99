"""The notation of constraints over features, for a reader who has not met it."""

import re

NOTATION = (
    "A constraint penalises a sequence of segments, and each pair of square brackets describes one "
    "segment by its features. Thus *[+nas][−voi] penalises a nasal before a voiceless segment. A "
    "bracket that begins with ^ means any segment but those, [=1] means the first segment again, "
    "and # is the edge of a word. A constraint on a tier sees only that tier's segments, however "
    "far apart they stand."
)


def breakable(constraint: str) -> str:
    """A constraint that a line may break between its classes, but not after a minus."""
    return re.sub(r"(?<=[\[^,])-", "−", constraint.replace("][", "] ["))
