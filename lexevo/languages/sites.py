"""The sites of a word list, sorted into classes by the patterns that they violate."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate, product

import numpy as np

from lexevo.errors import InputError
from lexevo.phonology.cuts import Cuts
from lexevo.phonology.numbering import Indices
from lexevo.phonology.sites import Pattern

MAX_TIER_SEGMENTS = 300

# Whether a site violates each of a language's patterns.
Profile = tuple[bool, ...]


class Domain:
    """The sites within morphemes, or those across the boundary, and every way to recombine them.

    A recombination is the left half of one site with the right half of any site, itself included.
    Each is equally likely when right halves are shuffled, as in the Monte Carlo test.
    """

    def __init__(self, cuts: Cuts, patterns: Sequence[Pattern]) -> None:
        self.size = len(cuts)
        counts = [pattern.count(cuts) for pattern in patterns]
        # Halves of one segment stay apart, in the order of the list, since that order decides
        # which stems a seed coins. Longer halves are too many for that, and are merged by type.
        sides = [cuts.left], [cuts.right]
        if cuts.width > 1:
            sides = [each.left for each in counts], [each.right for each in counts]
        lefts, rights = (_positions(side, MAX_TIER_SEGMENTS * cuts.width**2) for side in sides)
        rows, columns = ([group[0] for group in side] for side in (lefts, rights))
        violates = [each.table[np.ix_(each.left[rows], each.right[columns])] > 0 for each in counts]
        self._blocks: dict[Profile, list[tuple[list[int], list[int]]]] = defaultdict(list)
        profiles = zip(*(each.ravel().tolist() for each in violates), strict=True)
        for profile, block in zip(profiles, product(lefts, rights), strict=True):
            self._blocks[profile].append(block)
        self.profiles = sorted(self._blocks, reverse=True)
        self.attested: dict[Profile, list[int]] = {profile: [] for profile in self.profiles}
        found = zip(*((each.counts > 0).tolist() for each in counts), strict=True)
        for position, profile in enumerate(found):
            self.attested[profile].append(position)
        self._starts = {
            profile: [0, *accumulate(len(left) * len(right) for left, right in blocks)]
            for profile, blocks in self._blocks.items()
        }

    def expected(self, profile: Profile) -> float:
        """The mean number of sites with this profile after a shuffle."""
        return self._starts[profile][-1] / self.size

    def recombination(self, profile: Profile, bits: int) -> tuple[int, int]:
        """The two sites whose halves make this profile, picked evenly by 64 random bits."""
        starts = self._starts[profile]
        number = bits * starts[-1] >> 64
        block = bisect_right(starts, number) - 1
        lefts, rights = self._blocks[profile][block]
        left, right = divmod(number - starts[block], len(rights))
        return lefts[left], rights[right]


def _positions(keys: Sequence[Indices], limit: int) -> list[list[int]]:
    """The sites in groups whose halves have the same keys."""
    positions = defaultdict(list)
    for position, key in enumerate(zip(*(each.tolist() for each in keys), strict=True)):
        positions[key].append(position)
    if len(positions) > limit:
        kind = "segments" if limit == MAX_TIER_SEGMENTS else "kinds of sequence"
        raise InputError(f"the tier has {len(positions):,} {kind}, over the limit of {limit:,}.")
    return list(positions.values())
