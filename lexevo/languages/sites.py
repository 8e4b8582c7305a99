"""The sites of a word list, sorted into classes by the patterns that they violate."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import accumulate, product

from lexevo.errors import InputError
from lexevo.phonology.patterns import Pattern, Site
from lexevo.phonology.segments import Segment

MAX_TIER_SEGMENTS = 300

# Whether a site violates each of a language's patterns.
Profile = tuple[bool, ...]


class Domain:
    """The sites within morphemes, or those across the boundary, and every way to recombine them.

    A recombination is the left half of one site with the right half of any site, itself included.
    Each is equally likely when right halves are shuffled, as in the Monte Carlo test.
    """

    def __init__(self, sites: Sequence[Site], patterns: Sequence[Pattern]) -> None:
        self.size = len(sites)
        lefts = _positions(site.left for site in sites)
        rights = _positions(site.right for site in sites)
        profiles = {
            site: tuple(pattern.violates(site) for pattern in patterns)
            for site in map(Site._make, product(lefts, rights))
        }
        self.profiles = sorted(set(profiles.values()), reverse=True)
        self.attested: dict[Profile, list[int]] = {profile: [] for profile in self.profiles}
        for position, site in enumerate(sites):
            self.attested[profiles[site]].append(position)
        self._blocks = defaultdict(list)
        for site, profile in profiles.items():
            self._blocks[profile].append((lefts[site.left], rights[site.right]))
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


def _positions(segments: Iterable[Segment]) -> dict[Segment, list[int]]:
    positions = defaultdict(list)
    for position, segment in enumerate(segments):
        positions[segment].append(position)
    if len(positions) > MAX_TIER_SEGMENTS:
        raise InputError(
            f"the tier has {len(positions):,} segments, over the limit of {MAX_TIER_SEGMENTS}."
        )
    return positions
