"""A family tree of groups, from the distances between their lexicons."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from lexevo.errors import InputError
from lexevo.experiments.statistics.tables import (
    conditions,
    measurements,
    number_rows,
    require_columns,
)


@dataclass(frozen=True, eq=False, repr=False)
class FamilyTree:
    """`distances` is the square table of the groups, and `linkage` is SciPy's matrix of merges."""

    distances: pd.DataFrame
    linkage: np.ndarray

    @property
    def groups(self) -> list[str]:
        return list(self.distances.index)

    def newick(self) -> str:
        """The tree as text. The branches between two groups add up to their distance in it."""
        texts, heights = list(map(_newick_name, self.groups)), [0.0] * len(self.groups)
        for *children, distance, _ in self.linkage:
            branches = (
                f"{texts[child]}:{distance / 2 - heights[child]:.4g}"
                for child in map(int, children)
            )
            texts.append(f"({','.join(branches)})")
            heights.append(distance / 2)
        return f"{texts[-1]};"

    def splits(self) -> pd.DataFrame:
        """A row for each fork, the deepest first: the groups on each side, and their distance."""
        sides: list[tuple[str, ...]] = [(group,) for group in self.groups]
        rows = []
        for one, other, distance, _ in self.linkage:
            rows.append((*sorted([sides[int(one)], sides[int(other)]]), distance))
            sides.append(tuple(sorted(sides[int(one)] + sides[int(other)])))
        return pd.DataFrame(rows[::-1], columns=["groups", "other_groups", "lexical_distance"])

    def __repr__(self) -> str:
        return f"<FamilyTree {self.newick()}>"


def family_tree(data: Any, *, run: int | None = None) -> FamilyTree:
    """Join groups into a tree by the distances between their lexicons, by average linkage (UPGMA).

    Args:
        data: Results or a model with two or more groups, or their table of distances.
        run: The run whose distances are used. By default they are the means over the replicates.

    >>> family_tree(results, run=0).newick()
    """
    table = measurements(data, "distances")
    require_columns(table, "group", "other_group", "lexical_distance")
    if run is not None:
        require_columns(table, "run")
        if (table := table[table["run"] == run]).empty:
            raise InputError(f"Run {run!r} has no distances between groups.")
    if number_rows(table, conditions(data, None)).any():
        raise InputError(
            "These runs differ in their settings. Choose a run, or give the rows of "
            "results.distances that belong to one condition."
        )
    means = table.groupby(["group", "other_group"], observed=True)["lexical_distance"].mean()
    names = list(dict.fromkeys([*table["group"], *table["other_group"]]))
    square = means.unstack().reindex(index=names, columns=names).rename_axis(columns=None)
    square = square.fillna(square.T).mask(np.eye(len(names), dtype=bool), 0)
    for one, other in np.argwhere(square.isna()):
        raise InputError(f"No run ended with both {names[one]!r} and {names[other]!r}.")
    return FamilyTree(square, hierarchy.average(squareform(square.to_numpy(), checks=False)))


def _newick_name(name: object) -> str:
    """Outside quotes, Newick gives a meaning to punctuation, and reads an underscore as a space."""
    text = str(name)
    return text if re.fullmatch(r"[A-Za-z0-9.-]+", text) else "'" + text.replace("'", "''") + "'"
