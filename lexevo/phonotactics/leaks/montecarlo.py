"""The Monte Carlo test: do compounds violate a pattern less often than chance would have it?"""

import secrets
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lexevo.errors import InputError
from lexevo.phonology.patterns import Disharmony, Edge, NoSite, Pattern, Site, parse_pattern
from lexevo.phonology.segments import ARPABET, IPA, Features
from lexevo.phonology.wordlists import (
    ENGLISH,
    CompoundList,
    MonomorphemeList,
    Table,
    read_compounds,
    read_monomorphemes,
)
from lexevo.phonotactics.leaks.results import Comparison, MonteCarloResult
from lexevo.phonotactics.leaks.shuffling import draw_matches

MAX_GROUPS = 1_000
MAX_DRAWS = 20_000_000  # Over all of a call's tests together.

Indices = NDArray[np.intp]


def montecarlo(
    compounds: CompoundList | Table,
    pattern: Pattern | str,
    *,
    by: str | None = None,
    monomorphemes: MonomorphemeList | Table | None = None,
    features: Features = None,
    members: str | Sequence[str] | None = None,
    single: bool = False,
    max_distance: int | None = None,
    draws: int = 10_000,
    seed: int | None = None,
) -> MonteCarloResult:
    """Count the compounds that violate a pattern, and compare with shuffled second members.

    `compounds`, `features` and `members` are as in `read_compounds`; `pattern`, `single` and
    `max_distance` as in `parse_pattern`. `by` names a column whose groups are each tested too.
    With `monomorphemes`, which `"english"` brings along, so are the sites within morphemes.

    >>> result = montecarlo("english", "geminate", by="spelling", seed=1)
    >>> result.observed < result.low, sorted(result.groups)
    (True, ['hyphen', 'solid', 'space'])
    """
    seed = secrets.randbits(32) if seed is None else seed
    for name, value, least in (("draws", draws, 1), ("seed", seed, 0)):
        if not isinstance(value, Integral) or value < least:
            raise InputError(f"{name} must be a whole number from {least}, not {value!r}.")
    if not isinstance(compounds, CompoundList):
        if monomorphemes is None and isinstance(compounds, str) and compounds.lower() == ENGLISH:
            monomorphemes = ENGLISH
        compounds = read_compounds(compounds, features=features, members=members)
    if compounds.alphabet not in (IPA, ARPABET):
        features = compounds.alphabet
    if not isinstance(pattern, Pattern):
        pattern = parse_pattern(
            pattern, features=features, single=single, max_distance=max_distance
        )
    elif single or max_distance is not None:
        raise InputError("Give single and max_distance to parse_pattern, with the pattern's text.")
    if monomorphemes is not None and not isinstance(monomorphemes, MonomorphemeList):
        monomorphemes = read_monomorphemes(monomorphemes, features=features)
    groups = {} if by is None else _group_rows(compounds, by)
    tests = 1 + len(groups) + (monomorphemes is not None)
    if draws * tests > MAX_DRAWS:
        raise InputError(f"{draws:,} draws for {tests} tests are over the limit of {MAX_DRAWS:,}.")

    boundaries = _Boundaries(compounds, pattern)
    streams = np.random.default_rng(seed).spawn(2 + len(groups))
    whole = boundaries.compare(slice(None), draws, streams[0])
    if not whole.expected:
        reasons = "".join(f" In {n:,}, {why}." for why, n in boundaries.left_out.items())
        raise InputError(
            f"No compound in {compounds.source} could violate the pattern {pattern}, "
            f"however the members were recombined.{reasons}"
        )
    within = monomorphemes and _compare_within(monomorphemes, pattern, draws, streams[1])
    classes, neutral = _tier_in_use(compounds, pattern)
    return MonteCarloResult(
        **vars(whole),
        source=compounds.source,
        pattern=str(pattern),
        seed=int(seed),
        by=by,
        groups={
            label: boundaries.compare(rows, draws, rng)
            for (label, rows), rng in zip(groups.items(), streams[2:], strict=True)
        },
        within=within or None,
        left_out=boundaries.left_out,
        violating=[compounds.words[row] for row in boundaries.violating_rows()],
        classes=classes,
        neutral=neutral,
    )


class _Boundaries:
    """A list's compound boundaries, sorted into the few types that a pattern tells apart."""

    def __init__(self, compounds: CompoundList, pattern: Pattern) -> None:
        self.pattern = pattern
        lefts, left_index = self._edges(compounds, compounds.first, final=True)
        rights, right_index = self._edges(compounds, compounds.second, final=False)
        codes, self.type_of = np.unique(left_index * len(rights) + right_index, return_inverse=True)
        self.edges = [(lefts[code // len(rights)], rights[code % len(rights)]) for code in codes]
        self.sites = [pattern.join(left, right) for left, right in self.edges]

        # Where segments must touch, a compound without a site stays in: shuffled, it may get one.
        self.kept = [isinstance(site, Site) or not pattern.tier for site in self.sites]
        reasons: Counter[Site | NoSite] = Counter()
        for site, count in zip(self.sites, np.bincount(self.type_of).tolist(), strict=True):
            reasons[site] += count
        self.left_out = {str(why): reasons[why] for why in NoSite if reasons[why] and pattern.tier}

    def _edges(
        self, compounds: CompoundList, members: Indices, *, final: bool
    ) -> tuple[list[Edge | NoSite], Indices]:
        used = np.flatnonzero(np.bincount(members))
        edges = [self.pattern.edge(compounds.forms[form], final=final) for form in used.tolist()]
        distinct, index = _numbered(edges)
        return distinct, index[np.searchsorted(used, members)]

    def violating_rows(self) -> list[int]:
        bad = [isinstance(site, Site) and self.pattern.violates(site) for site in self.sites]
        return np.flatnonzero(np.array(bad)[self.type_of]).tolist()

    def compare(self, rows: Indices | slice, draws: int, rng: np.random.Generator) -> Comparison:
        pairs: Counter[tuple[Any, Any]] = Counter()
        for boundary, count in enumerate(np.bincount(self.type_of[rows]).tolist()):
            if count and self.kept[boundary]:
                left, right = (getattr(edge, "segment", None) for edge in self.edges[boundary])
                pairs[left, right] += count
        return _compare(pairs, self.pattern, draws, rng)


def _compare(
    pairs: Mapping[Any, int], pattern: Pattern, draws: int, rng: np.random.Generator
) -> Comparison:
    """Test counted pairs of segments. None stands for an edge that can be in no site."""
    lefts: Counter[Hashable] = Counter()
    rights: Counter[Hashable] = Counter()
    matches = 0
    for (left, right), count in pairs.items():
        left_kind, right_kind = (
            left and pattern.left_kind(left),
            right and pattern.right_kind(right),
        )
        lefts[left_kind] += count
        rights[right_kind] += count
        matches += count * (left_kind is not None and left_kind == right_kind)
    n = lefts.total()
    # Sorted, so that the order of the list's rows has no bearing on a seed's draws.
    kinds = sorted((lefts[kind], rights[kind]) for kind in lefts if kind is not None)
    left_counts, right_counts = np.array(kinds, dtype=np.int64).reshape(-1, 2).T
    null = draw_matches(left_counts, right_counts, n, draws, rng)
    expected = int(left_counts @ right_counts) / n if n else 0.0
    if pattern.matches_violate:
        return Comparison(n, matches, expected, null)
    return Comparison(n, n - matches, n - expected, n - null)


def _compare_within(
    words: MonomorphemeList, pattern: Pattern, draws: int, rng: np.random.Generator
) -> Comparison:
    sites = Counter(site for word in words for site in pattern.sites_within(word.segments))
    return _compare(sites, pattern, draws, rng)


def _group_rows(compounds: CompoundList, by: str) -> dict[str, Indices]:
    labels, index = _numbered(compounds.column(by))
    if len(labels) > MAX_GROUPS:
        raise InputError(f"{by!r} has {len(labels):,} groups, over the limit of {MAX_GROUPS:,}.")
    return {label: np.flatnonzero(index == labels.index(label)) for label in sorted(labels)}


def _numbered(values: Sequence[Any]) -> tuple[list[Any], Indices]:
    """The distinct values, and each value's place among them."""
    places: dict[Any, int] = {}
    index = np.array([places.setdefault(value, len(places)) for value in values])
    return list(places), index


def _tier_in_use(compounds: CompoundList, pattern: Pattern) -> tuple[list[list[str]], list[str]]:
    """The list's segments in each class, and its neutral vowels, for the user to check."""
    if not isinstance(pattern, Disharmony):
        return [], []
    kinds = {segment: pattern.left_kind(segment) for segment in compounds.inventory}
    classes = [
        [segment.symbol for segment, kind in kinds.items() if kind == index]
        for index in range(len(pattern.classes))
    ]
    if not all(segment.syllabic for segment, kind in kinds.items() if kind is not None):
        return classes, []
    return classes, [each.symbol for each, kind in kinds.items() if kind is None and each.syllabic]
