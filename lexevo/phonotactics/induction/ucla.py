"""A grammar in the files of the UCLA Phonotactic Learner."""

import re
import warnings
from collections import Counter

import numpy as np

from lexevo.errors import InputError
from lexevo.files.paths import FilePath, file_of
from lexevo.files.writing import check_free, replacing
from lexevo.phonology.notation import EVERYTHING, Constraint, Inventory
from lexevo.phonotactics.grammar import WordGrammar
from lexevo.phonotactics.induction.natural_classes import NaturalClasses, natural_classes

FILES = ("grammar.txt", "projections.txt", "Features.txt")


def check_folder(folder: FilePath, *, overwrite: bool) -> None:
    path = file_of(folder)
    if path.is_file() or not path.parent.is_dir():
        raise InputError(f"{folder} cannot be a folder for the UCLA learner's files.")
    for name in FILES if path.is_dir() else ():
        check_free(path / name, overwrite=overwrite)


def write_ucla(grammar: WordGrammar, folder: FilePath, *, overwrite: bool) -> None:
    check_folder(folder, overwrite=overwrite)
    inventory, classes = grammar.inventory, natural_classes(grammar.inventory)
    used = dict.fromkeys([EVERYTHING, *(each.tier for each in grammar.constraints)])
    names = {tier: f"tier{number}" if number else "default" for number, tier in enumerate(used)}
    weights: Counter[tuple[str, str]] = Counter()
    for constraint, weight in zip(grammar.constraints, np.array(grammar.weights), strict=True):
        for notation in _plain_sequences(constraint, inventory, classes):
            weights[notation.replace("wb]", "word_boundary]"), names[constraint.tier]] += weight
    if any("{" in notation for notation, _ in weights) or any(
        "{" in tier or "] [" in tier for tier in names
    ):
        warnings.warn(
            "The grammar has lists of segments, or a tier that is a union of classes. "
            "lexevo reads those, and the UCLA learner does not.",
            stacklevel=3,
        )
    rules = [
        [notation, f"(tier={tier})", str(weight)] for (notation, tier), weight in weights.items()
    ]
    tiers = [[name, _tier_values(tier), "all", "3"] for tier, name in names.items()]
    columns = [place for place, name in enumerate(inventory.feature_names) if name != "wb"]
    features = [["", *(inventory.feature_names[place] for place in columns)]] + [
        [symbol, *("0+-"[value] for value in values)]
        for symbol, values in zip(
            inventory.symbols, inventory.feature_table[:-1, columns], strict=True
        )
    ]
    file_of(folder).mkdir(exist_ok=True)
    for name, rows in zip(FILES, (rules, tiers, features), strict=True):
        with replacing(file_of(folder) / name) as file:
            file.write("".join("\t".join(row) + "\n" for row in rows).encode())


def _tier_values(tier: str) -> str:
    return (
        "any"
        if tier == EVERYTHING
        else tier[1:-1]
        if re.fullmatch(r"\[[-+][^][]*\]", tier)
        else tier
    )


def _plain_sequences(
    constraint: Constraint, inventory: Inventory, classes: NaturalClasses
) -> list[str]:
    """That learner has no identity and no union, so each becomes several constraints."""
    if not {"=", "≠", "|"} & set(constraint.notation):
        return ["*" + constraint.notation.lstrip("* ")]
    terms = inventory.terms(constraint)
    symbols = np.array(sorted(terms[0].tier)) if terms else np.arange(1)
    seen = classes.among(symbols)
    named = {
        frozenset(symbols[row].tolist()): name
        for row, name in zip(seen.members, seen.descriptions, strict=True)
    }
    named[frozenset(symbols.tolist())] = EVERYTHING

    def describe(members: frozenset[int]) -> str:
        return (
            named.get(members)
            or "{" + " ".join(inventory.symbols[n] for n in sorted(members)) + "}"
        )

    sequences = ([members & term.tier for members in term.sets] for term in terms)
    return ["*" + "".join(map(describe, sets)) for sets in sequences if all(sets)]
