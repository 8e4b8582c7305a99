"""A language's restrictions: listed in its file, read from a grammar file, or induced."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from lexevo.errors import InputError
from lexevo.files.paths import tell
from lexevo.languages.lists import MAX_RESTRICTIONS, PhonologyFile, check_patterns, is_name
from lexevo.maxent.sparse import NO_VIOLATION
from lexevo.phonology.alphabets import Alphabet
from lexevo.phonology.classes import parse_sequences
from lexevo.phonology.cuts import CutCounts, Cuts, cuts_on, tier_test
from lexevo.phonology.notation import Constraint, Inventory
from lexevo.phonology.patterns import parse_pattern
from lexevo.phonology.segments import Segment
from lexevo.phonology.sites import Pattern
from lexevo.phonology.wordlists import ENGLISH, CompoundList, WordList
from lexevo.phonotactics.describing import segments_of
from lexevo.phonotactics.grammar_files import read_constraints, read_tiers
from lexevo.phonotactics.leaks.samples import Sample
from lexevo.phonotactics.leaks.straddling import (
    boundary_counts,
    inventory_of,
    short_name,
    why_untestable,
)

MAX_TIERS = 24


@dataclass(frozen=True)
class Restriction:
    """`weight` is that in the grammar of the stems, and `segments` spells out its classes."""

    name: str
    rule: Pattern | Constraint
    weight: float | None = None
    segments: str = ""

    @property
    def definition(self) -> str:
        rule = self.rule
        return rule.name if isinstance(rule, Pattern) else str(replace(rule, name=""))

    def tier_test(self, alphabet: Alphabet) -> Callable[[Segment], bool]:
        if isinstance(rule := self.rule, Constraint):
            return tier_test(rule.tier, alphabet)
        return lambda segment: not rule.tier or rule.holds(rule.tier, segment)

    def width(self, alphabet: Alphabet) -> int:
        if isinstance(self.rule, Pattern):
            return self.rule.width
        return max(2, *map(len, parse_sequences(self.rule.notation, alphabet))) - 1

    def count(self, cuts: Cuts) -> CutCounts:
        rule = self.rule
        return cuts.where_complete(
            rule.count(cuts) if isinstance(rule, Pattern) else cuts.count(rule)
        )


def tiers_of(
    restrictions: Sequence[Restriction], *lists: CompoundList | WordList
) -> dict[tuple[str, ...], list[int]]:
    """The symbols of each tier in these lists, and the numbers of the restrictions on it."""
    segments = {each.symbol: each for words in lists for each in words.inventory}
    tiers: dict[tuple[str, ...], list[int]] = {}
    for number, restriction in enumerate(restrictions):
        holds = restriction.tier_test(lists[0].alphabet)
        symbols = tuple(symbol for symbol in sorted(segments) if holds(segments[symbol]))
        tiers.setdefault(symbols, []).append(number)
    # The tier of all segments comes first, if it is used.
    return dict(sorted(tiers.items(), key=lambda tier: len(tier[0]) < len(segments)))


def count_on_tier(
    restrictions: Sequence[Restriction], words: CompoundList | WordList
) -> list[CutCounts]:
    """Restrictions of one tier, at the boundaries of compounds or at the cuts within words."""
    width = max(each.width(words.alphabet) for each in restrictions)
    cuts = cuts_on(words, restrictions[0].tier_test(words.alphabet), width)
    return [each.count(cuts) for each in restrictions]


def count_at_boundaries(
    restrictions: Sequence[Restriction], pairs: CompoundList
) -> list[CutCounts]:
    counts: dict[int, CutCounts] = {}
    for numbers in tiers_of(restrictions, pairs).values():
        own = count_on_tier([restrictions[number] for number in numbers], pairs)
        counts |= dict(zip(numbers, own, strict=True))
    return [counts[number] for number in range(len(restrictions))]


def restrictions_of(
    path: Path, file: PhonologyFile, compounds: CompoundList, stems: WordList
) -> list[Restriction]:
    listed = isinstance(file.phonotactics, dict)
    for key, needs, applies in (
        ("max_constraints", 'phonotactics = "induced"', file.induced),
        ("tiers", "a grammar that is induced or read from a file", not listed),
        ("identical", "patterns that are listed under [phonotactics]", listed),
    ):
        if getattr(file, key) is not None and not applies:
            raise InputError(f"{key} applies only to {needs}.")
    if isinstance(file.phonotactics, dict):
        return _listed(file.phonotactics, file.identical, compounds.alphabet)
    files, inventory = file.files(path.parent), inventory_of(compounds, stems)
    tiers: Any = files.get("tiers", file.tiers)
    if file.induced:
        constraints, weights = _induced(stems, tiers, file.max_constraints)
    elif tiers is not None and "tiers" not in files:
        raise InputError("Beside a grammar file, tiers is the path of its projections file.")
    else:
        constraints, weights = read_constraints(files["phonotactics"], inventory, read_tiers(tiers))
    if None in weights and set(weights) != {None}:
        unweighted = constraints[weights.index(None)]
        raise InputError(f"The grammar gives weights, but none for {unweighted}.")
    return _straddling(path, constraints, weights, compounds, inventory)


def _listed(texts: dict[str, str], identical: str | None, alphabet: Alphabet) -> list[Restriction]:
    patterns = {
        name: parse_pattern(text, features=alphabet, identical=identical)
        for name, text in texts.items()
    }
    for name, pattern in patterns.items():
        if pattern.single or pattern.max_distance:
            raise InputError(
                f"{name} = {pattern.name!r} leaves compounds out, and a whole phonology has them "
                "all. Write it without filters, as sibilant-harmony is, or use [patterns]."
            )
    check_patterns(patterns, identical)
    return [Restriction(name, pattern) for name, pattern in patterns.items()]


def _induced(stems: WordList, tiers: Any, most: int | None) -> tuple[list[Constraint], list[Any]]:
    from lexevo.phonotactics.induction.inducing import induce

    # As in `discover`, so that both find the same grammar.
    with threadpool_limits(1):
        found = induce(stems, tiers=tiers or "auto", max_constraints=most)
    if found.stopped == "interrupted":
        raise KeyboardInterrupt
    for note in found.notes if stems.source != ENGLISH else ():
        tell(stems.source, note)
    return list(found.grammar.constraints), found.runs[0].tolist()


def _straddling(
    path: Path,
    constraints: list[Constraint],
    weights: list[Any],
    compounds: CompoundList,
    inventory: Inventory,
) -> list[Restriction]:
    """Those that `discover` would test."""
    sample = Sample.of(compounds.first, compounds.second)
    kept, reasons = list[Restriction](), Counter[str]()
    shown = replace(inventory, symbols=tuple(s for s in inventory.symbols if s != "+"))
    shown = shown.as_seen_by(constraints)
    counts = boundary_counts(compounds, constraints)
    for row, constraint in enumerate(constraints):
        if why := why_untestable(constraint, counts[row], inventory, sample):
            reasons[why] += 1
            continue
        name = short_name(constraint, row)
        if not is_name(name):
            raise InputError(
                f"{constraint.name!r:.80} cannot name a constraint of a language. Use at most 40 "
                f"characters, or leave it blank. {NO_VIOLATION!r} and the prefix 'non-' are taken."
            )
        if name in (each.name for each in kept):
            raise InputError(
                f"Two constraints would be called {name}, and the second is {constraint}. Give "
                "each a name that differs in its letters or digits."
            )
        kept.append(Restriction(name, constraint, weights[row], segments_of(constraint, shown)))
    left_out = "; ".join(f"{count:,} (in each case {why})" for why, count in reasons.items())
    if not 1 <= len(kept) <= MAX_RESTRICTIONS:
        raise InputError(
            f"A language needs 1 to {MAX_RESTRICTIONS} constraints that can be violated at the "
            f"boundary, and the grammar has {len(kept):,}."
            + f" Left out: {left_out}."
            * bool(reasons)
        )
    if reasons:
        tell(path, f"Speakers know {len(kept)} of the grammar's constraints. Left out: {left_out}.")
    return kept
