"""Which constraints of a grammar of words say anything about the boundary."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from lexevo.phonology.cuts import CutCounts, count_at_cuts, find_cuts
from lexevo.phonology.notation import Constraint, Inventory
from lexevo.phonology.segments import LENGTH, Form
from lexevo.phonology.wordlists import CompoundList, WordList
from lexevo.phonotactics.leaks.samples import Sample


def with_long_consonants_doubled(*lists: Any) -> tuple[list[Any], list[str]]:
    """The lists with two short consonants for each long one, and the symbols that were long."""
    long = {
        segment.symbol: words.alphabet.shortened(segment) * 2
        for words in lists
        for segment in words.inventory
        if LENGTH in segment.marks and not segment.syllabic
    }

    def doubled(form: Form) -> Form:
        return tuple(short for each in form for short in long.get(each.symbol, [each]))

    changed = [
        replace(each, forms=list(map(doubled, each.forms))) if long else each for each in lists
    ]
    return changed, sorted(long)


def short_name(constraint: Constraint, row: int) -> str:
    """What a language calls the constraint in this row of a grammar: its name, with hyphens for
    spaces and punctuation, or c1, c2 and on."""
    return re.sub(r"[^\w-]+", "-", constraint.name).strip("-") or f"c{row + 1}"


def inventory_of(pairs: CompoundList, stems: WordList) -> Inventory:
    """The segments of both lists, and the boundary."""
    return Inventory.load(pairs.alphabet).covering(
        ["+", *(each.symbol for words in (pairs, stems) for each in words.inventory)]
    )


def boundary_counts(pairs: CompoundList, constraints: Sequence[Constraint]) -> list[CutCounts]:
    """Each constraint at the boundary. A member with nothing on the tier makes no cut there."""
    tiers = {tier: find_cuts(pairs, tier, 1) for tier in {each.tier for each in constraints}}
    return [
        tiers[constraint.tier].where_complete(counts)
        for constraint, counts in zip(constraints, count_at_cuts(pairs, constraints), strict=True)
    ]


def why_untestable(
    constraint: Constraint, counts: CutCounts, inventory: Inventory, sample: Sample
) -> str:
    terms = inventory.terms(constraint)
    if any(each and each <= inventory.boundaries for term in terms for each in term.sets):
        return "it names the morpheme boundary, so is no restriction on morphemes"
    edge = {len(inventory.symbols)}
    if terms and all(sum(each != edge for each in term.sets) < 2 for term in terms):
        return "it has only one segment or none, so cannot straddle a boundary"
    possible = False
    for rows in sample.strata:
        left, right = counts.select(rows).margins
        table = counts.table[np.ix_(left > 0, right > 0)]
        if np.diff(np.diff(table, axis=0), axis=1).any():
            return ""
        possible |= bool(table.any())
    return "no shuffle changes its count" if possible else "no pair of members could violate it"
