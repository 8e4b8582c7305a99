"""A constraint's classes as lists of segments, which a reader can check."""

from lexevo.phonology.classes import parse_sequences
from lexevo.phonology.notation import Constraint, Inventory


def segments_of(constraint: Constraint, inventory: Inventory) -> str:
    """Each class's segments in parentheses, or those that it lacks if they are far fewer."""
    tier, sequences = inventory.members(constraint.tier), []
    for sequence in parse_sequences(constraint.notation, inventory.alphabet):
        shown = []
        for each in sequence:
            members = inventory.members(each) & (tier | {len(inventory.symbols)})
            others = tier - members - {len(inventory.symbols)}
            listed = others if len(members) > 2 * len(others) + 4 else members
            symbols = " ".join(inventory.segments[n].symbol for n in sorted(listed))
            if each.identity:
                symbols = "the same" if each.identity.same else "another"
            elif listed is others:
                symbols = f"any but {symbols}" if others else "any"
            shown.append(f"({symbols})")
        sequences.append("".join(shown))
    return " or ".join(sequences)
