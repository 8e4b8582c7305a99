"""The Monte Carlo test: do compounds violate a pattern less often than chance would have it?"""

from collections.abc import Sequence
from typing import Any, Unpack, overload

import numpy as np

from lexevo.errors import InputError
from lexevo.phonology.cuts import CutCounts, Cuts
from lexevo.phonology.notation import Constraint
from lexevo.phonology.numbering import Indices
from lexevo.phonology.patterns import BUILT_IN, parse_pattern
from lexevo.phonology.segments import Segment
from lexevo.phonology.sites import DISHARMONY, GEMINATE, HARMONY, Pattern, count_reasons
from lexevo.phonology.wordlists import (
    CompoundList,
    ReadingOptions,
    Table,
    WordList,
)
from lexevo.phonotactics.leaks.boundaries import (
    input_origin,
    unit_of,
)
from lexevo.phonotactics.leaks.chance import (
    MAX_DRAWS,
    check_draws,
    compare_with_null,
    compare_with_shuffles,
)
from lexevo.phonotactics.leaks.inputs import read_lists, sample_of
from lexevo.phonotactics.leaks.results import Comparison, MonteCarloResult, MonteCarloResults
from lexevo.phonotactics.leaks.samples import Sample
from lexevo.seeds import resolve_seed

OnePattern = Pattern | Constraint | str


@overload
def montecarlo(
    compounds: CompoundList | Table, pattern: OnePattern, **options: Any
) -> MonteCarloResult: ...
@overload
def montecarlo(
    compounds: CompoundList | Table, pattern: list[Any] | tuple[Any, ...], **options: Any
) -> MonteCarloResults: ...
def montecarlo(  # type: ignore[misc]
    compounds: CompoundList | Table,
    pattern: OnePattern | Sequence[OnePattern],
    *,
    by: str | None = None,
    weights: str | None = None,
    boundary: str | None = None,
    monomorphemes: WordList | Table | None = None,
    members: str | Sequence[str] | None = None,
    identical: str | None = None,
    single: bool = False,
    max_distance: int | None = None,
    draws: int = 10_000,
    seed: int | None = None,
    **reading: Unpack[ReadingOptions],
) -> MonteCarloResult | MonteCarloResults:
    """Count the compounds that violate a pattern, and compare with shuffled second members.

    Args:
        compounds: `"english"`, or anything that `read_compounds` takes.
        pattern: What counts as a violation, as in `parse_pattern`. A list of patterns gives a
            mapping from each to its result.
        by: A column whose groups are each tested too. The list is then shuffled within them.
        weights: A column of token frequencies, by which each compound then counts.
        boundary: `"affix"` or `"word"` for those boundaries, as in `read_boundaries`.
        monomorphemes: Words of one morpheme, to test the pattern within morphemes too. `"english"`
            brings its own.
        members: The columns that hold the members, as in `read_compounds`.
        identical: Which segments make a geminate, as in `parse_pattern`.
        single: Keep only compounds with exactly one segment on the tier in each member.
        max_distance: Keep only sites whose segments are at most this many syllables apart.
        draws: The number of shuffles.
        seed: Decides the shuffles. One is drawn and reported if none is given.
        **reading: `features`, `orthography` and the other options of `read_words`.

    >>> result = montecarlo("english", "geminate", by="spelling", seed=1)
    >>> result.observed < result.low, sorted(result.groups)
    (True, ['hyphen', 'solid', 'space'])
    """
    check_draws(draws)
    seed = resolve_seed(seed)
    compounds, monomorphemes = read_lists(
        compounds, monomorphemes, members=members, boundary=boundary, by=by, weights=weights,
        **reading,
    )  # fmt: skip
    given = list(pattern) if isinstance(pattern, list | tuple) else [pattern]
    options: dict[str, Any] = {
        "identical": identical,
        "single": single,
        "max_distance": max_distance,
    }
    if any(options.values()) and any(isinstance(each, Pattern) for each in given):
        raise InputError("Give identical, single and max_distance to parse_pattern, with the text.")
    patterns = [
        each
        if isinstance(each, Pattern)
        else parse_pattern(each, features=compounds.alphabet, **options)  # type: ignore[arg-type]
        for each in given
    ]
    if not patterns or len({each.name for each in patterns}) < len(patterns):
        raise InputError("Give one or more patterns, and each of them once.")
    if identical and not any(each.has_identity for each in patterns):
        raise InputError("identical applies only to a geminate, or to a constraint with [=1].")
    sample, groups = sample_of(compounds, by, weights)
    tests = len(patterns) * (1 + len(groups) + (monomorphemes is not None))
    if draws * tests > MAX_DRAWS:
        raise InputError(f"{draws:,} draws for {tests} tests are over the limit of {MAX_DRAWS:,}.")
    results = {
        each.name: _test(compounds, monomorphemes, each, sample, groups, (by, weights), draws, seed)
        for each in patterns
    }
    several = isinstance(pattern, list | tuple)
    return MonteCarloResults(results) if several else results[patterns[0].name]


def _test(
    compounds: CompoundList,
    monomorphemes: WordList | None,
    pattern: Pattern,
    sample: Sample,
    groups: dict[str, Indices],
    columns: tuple[str | None, str | None],
    draws: int,
    seed: int,
) -> MonteCarloResult:
    cuts, reasons = pattern.boundaries(compounds)
    counts = pattern.count(cuts)
    # Where segments must touch, a compound without a site stays in: shuffled, it may get one.
    kept = np.array([why is None for why in reasons]) if pattern.tier else np.ones(len(cuts), bool)
    left_out = input_origin(compounds).left_out | (count_reasons(reasons) if pattern.tier else {})
    lists: list[CompoundList | WordList] = [compounds]
    lists += [] if monomorphemes is None else [monomorphemes]
    segments = sorted({s.symbol: s for each in lists for s in each.inventory}.values(), key=str)
    classes = [list(map(str, members)) for members in pattern.members(segments)]
    names = [" ".join(each.text for each in union) for union in pattern.classes]

    streams = np.random.default_rng(seed).spawn(2 + len(groups))

    def tested(rows: Indices, rng: np.random.Generator) -> Comparison:
        rows = rows[kept[rows]]
        return compare_with_shuffles(counts.select(rows), draws, rng, sample.select(rows))

    by_group = dict(zip(groups, map(tested, groups.values(), streams[2:]), strict=True))
    whole = (
        tested(np.arange(len(cuts)), streams[0])
        if not groups
        else _sum(list(by_group.values()), counts.select(kept), sample.select(kept))
    )
    if not whole.expected:
        why = [f" In {n:,}, {why}." for why, n in left_out.items()]
        why += [" They were shuffled only within groups."] * bool(groups)
        why += [
            f" No segment is in {name}." for name, c in zip(names, classes, strict=True) if not c
        ]
        raise InputError(
            f"No compound in {compounds.source} could violate the pattern {pattern}, "
            f"however the members were recombined.{''.join(why)}"
        )
    within = None
    if monomorphemes is not None:
        sites = pattern.cuts_within(monomorphemes)
        within = compare_with_shuffles(
            pattern.count(sites), draws, streams[1], Sample.of(sites.rows)
        )
    violating = np.flatnonzero(kept & (counts.counts > 0))
    notes = _pattern_notes(pattern, segments, cuts.select(violating)) + compounds.notes(*columns)
    if (matches := counts.select(kept).observed) > len(violating):
        notes.append(f"Every match counts, and the {len(violating):,} violators have {matches:,}.")
    if sample.weights is not None and within:
        notes.append("Sites within morphemes are not weighted.")
    if monomorphemes is not None:
        notes += [f"Monomorphemes: {note}" for note in monomorphemes.notes() if note not in notes]
    return MonteCarloResult(
        **vars(whole),
        source=compounds.source,
        pattern=str(pattern),
        seed=seed,
        by=columns[0],
        weights=columns[1],
        unit=unit_of(compounds),
        groups=by_group,
        within=within,
        left_out=left_out,
        violating=[compounds.words[row] for row in violating.tolist()],
        classes=classes,
        neutral=_neutral_vowels(pattern, segments),
        class_names=names,
        normalised={k: v for each in lists for k, v in input_origin(each).normalised.items()},
        notes=notes,
    )


def _sum(groups: list[Comparison], counts: CutCounts, sample: Sample) -> Comparison:
    """The whole list, shuffled within its groups: each draw is the sum of theirs."""
    return compare_with_null(
        counts, sample.banded(), np.sum([each.null for each in groups], axis=0)
    )


def _neutral_vowels(pattern: Pattern, segments: list[Segment]) -> list[str]:
    if not pattern.tier or not all(each.syllabic for each in filter(pattern.on_tier, segments)):
        return []
    return [each.symbol for each in segments if each.syllabic and not pattern.on_tier(each)]


def _pattern_notes(pattern: Pattern, segments: list[Segment], violating: Cuts) -> list[str]:
    """Whatever the pattern made of the list's segments that its classes do not show."""
    notes = []
    if pattern.tier and pattern.kind not in (HARMONY, DISHARMONY):
        notes.append("Tier: " + " ".join(map(str, filter(pattern.on_tier, segments))))
    if pattern.kind == GEMINATE:
        pairs = set(zip(violating.left.tolist(), violating.right.tolist(), strict=True))
        halves = sorted((violating.lefts[a][0], violating.rights[b][0]) for a, b in pairs)
        if unlike := [f"{left}+{right}" for left, right in halves if left != right]:
            notes.append(f"Counted as geminates too: {', '.join(unlike)}. See --identical.")
    listed = (s for union in pattern.classes for each in union for s in each.listed or ())
    absent = [str(each) for each in listed if not any(map(each.covers, segments))]
    if absent and pattern.name not in BUILT_IN:
        notes.append(f"In the pattern, but in no word: {' '.join(dict.fromkeys(absent))}")
    return notes
