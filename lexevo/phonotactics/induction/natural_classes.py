"""The natural classes of an inventory, each under its shortest description."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from lexevo.phonology.notation import Inventory

# The full IPA features give tens of thousands, most of them too intricate to pay for their names.
MOST_CONJUNCTIONS = 3_000
ANY_SEGMENT, EDGE = "[-wb]", "[+wb]"
_LONGEST_COMPLEMENT = 2
_LENGTH_OF_A_LIST = 3  # A listed segment counts as this many features.


@dataclass(frozen=True, eq=False)
class NaturalClasses:
    """Classes from the simplest on. `members` is classes by symbols, with the word edge last.

    `lengths` counts the features in each description, and one more for a complement.
    """

    descriptions: list[str]
    members: NDArray[np.bool_]
    lengths: NDArray[np.intp]

    def among(self, symbols: NDArray[np.intp]) -> "NaturalClasses":
        """The classes that stay distinct when only these symbols are seen."""
        members = self.members[:, symbols]
        packed = np.ascontiguousarray(np.packbits(members, axis=1))
        _, first = np.unique(packed.view(f"V{packed.shape[1]}"), return_index=True)
        kept = np.sort(first[members[first].any(axis=1)])
        descriptions = [self.descriptions[number] for number in kept.tolist()]
        return NaturalClasses(descriptions, members[kept], self.lengths[kept])

    @property
    def costs(self) -> NDArray[np.float64]:
        """The price of naming each: ln of the number of classes that are as simple."""
        return np.log(np.searchsorted(self.lengths, np.maximum(self.lengths, 1), side="right"))


def natural_classes(inventory: Inventory) -> NaturalClasses:
    """The edge, the shortest conjunctions of feature values, and the simplest ones' complements.

    A segment that none of these picks out is a class too.
    """
    size, table = len(inventory.symbols), inventory.feature_table[:-1]
    everything = (1 << size) - 1
    values = {
        sign + name: sum(1 << int(symbol) for symbol in np.flatnonzero(column == value))
        for sign, value in (("+", 1), ("-", -1))
        for name, column in zip(inventory.feature_names, table.T, strict=True)
    }
    # All the segments but the boundary are [-mb], whichever other feature they happen to share.
    values = dict(sorted(values.items(), key=lambda item: item[0] != "-mb"))
    found: dict[int, tuple[str, ...]] = {everything: (), 0: ()}
    parents = [everything]
    for parent in parents:
        for value, holders in values.items():
            if (members := parent & holders) not in found and len(found) < MOST_CONJUNCTIONS:
                found[members] = (*found[parent], value)
                parents.append(members)
    classes = {bits: (len(named), f"[{','.join(named)}]") for bits, named in found.items()}
    classes |= {everything: (0, ANY_SEGMENT), 1 << size: (0, EDGE)}
    for bits, named in found.items():
        if 0 < len(named) <= _LONGEST_COMPLEMENT:
            complement = len(named) + 1, f"[^{','.join(named)}]"
            if complement[0] < classes.get(everything ^ bits, (np.inf,))[0]:
                classes[everything ^ bits] = complement
    for number, symbol in enumerate(inventory.symbols):
        listable = 1 << number not in classes and not {"{", "}"} & set(symbol)
        if listable and inventory.members(f"{{{symbol}}}") == {number}:
            classes[1 << number] = _LENGTH_OF_A_LIST, f"{{{symbol}}}"
    del classes[0]
    order = sorted(classes, key=lambda bits: (classes[bits][0], -bits.bit_count()))
    packed = b"".join(bits.to_bytes(size // 8 + 1, "little") for bits in order)
    rows = np.frombuffer(packed, np.uint8).reshape(len(order), -1)
    return NaturalClasses(
        [classes[bits][1] for bits in order],
        np.unpackbits(rows, axis=1, count=size + 1, bitorder="little").astype(bool),
        np.array([classes[bits][0] for bits in order]),
    )
