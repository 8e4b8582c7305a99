"""The values that a calibration aims at, with their sampling errors."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from lexevo.errors import InputError, unknown
from lexevo.experiments.inference.measuring import matching
from lexevo.experiments.statistics.attested import OBSERVED_EXPECTED, as_shuffle_ratio
from lexevo.languages.language import Language

ATTESTED = "attested"
MAX_TARGETS = 500
LARGEST = 1e50  # Squares of larger values, set against small errors, would overflow.
Aim = tuple[float, float] | None  # A value and its standard error, or None for the attested one.


@dataclass(frozen=True, eq=False)
class Targets:
    """Each array has an entry for each of `names`. `covariance` is that of the values' errors."""

    names: list[str]
    values: np.ndarray
    covariance: np.ndarray
    attested: np.ndarray
    held_out: np.ndarray
    moved_to_shuffle_ratios: bool = False

    def only(self, chosen: np.ndarray) -> "Targets":
        return Targets(
            [name for name, kept in zip(self.names, chosen, strict=True) if kept],
            self.values[chosen],
            self.covariance[np.ix_(chosen, chosen)],
            self.attested[chosen],
            self.held_out[chosen],
        )


def read_aims(targets: Any) -> dict[str, Aim]:
    if not isinstance(targets, Mapping | pd.Series) or not len(targets):
        raise InputError(
            "There is no target. Give --target MEASURE=VALUE, or targets={'observed_expected': "
            "0.8} in Python."
        )
    return {str(name): _aim(name, given) for name, given in targets.items()}


def _aim(name: object, given: Any) -> Aim:
    if isinstance(given, str) and given.strip().lower() == ATTESTED:
        return None
    parts = given if isinstance(given, list | tuple) else [given]
    try:
        numbers = list(map(float, re.split(r"±|\+/?-", given) if isinstance(given, str) else parts))
    except (TypeError, ValueError):
        numbers = []
    usable = all(abs(number) < LARGEST for number in numbers)
    if len(numbers) not in (1, 2) or not usable or min([0, *numbers[1:]]):
        raise InputError(
            f"The target for {name} must be a number, a number with its standard error such as "
            f"0.8+-0.02, or attested, not {given!r:.80}."
        )
    return numbers[0], sum(numbers[1:])


def aim_as_text(aim: Aim) -> str:
    return ATTESTED if aim is None else f"{aim[0]!r}" + f"+-{aim[1]!r}" * bool(aim[1])


def _matching(pattern: str, names: Sequence[str], kind: str) -> list[str]:
    if found := matching(pattern, names):
        return found
    raise unknown(kind, pattern, names)


def measures_needed(aims: Mapping[str, Aim], language: Language) -> list[str]:
    """The names and patterns of the aims, and the measures that stand in for any of them."""
    ratios = [OBSERVED_EXPECTED + name for name in language.restrictions]
    attested = [name for pattern in aims if not aims[pattern] for name in matching(pattern, ratios)]
    return [*aims, *map(as_shuffle_ratio, attested)]


def _like_with_like(chosen: dict[str, Aim]) -> tuple[dict[str, Aim], dict[str, str]]:
    """An attested O/E is against a shuffle of the list's own members, so it is the target of the
    run's shuffle ratio. Gives the aims, and the new name of each that was moved."""
    moved = {name: as_shuffle_ratio(name) for name in chosen if not chosen[name]}
    moved = {name: new for name, new in moved.items() if new != name}
    for name, new in moved.items():
        if chosen.get(new):
            raise InputError(f"{name}=attested is a target for {new}, which has another.")
    return {moved.get(name, name): aim for name, aim in chosen.items()}, moved


def find_targets(
    aims: Mapping[str, Aim],
    measures: Sequence[str],
    language: Language,
    hold_out: Sequence[Any],
    covariance: pd.DataFrame | None,
    rng: np.random.Generator,
) -> Targets:
    """The targets among a run's `measures`. A measure's own entry outranks a pattern's."""
    known = language.attested_measures().with_shuffle_ratios() if None in aims.values() else None
    real = [name for name in known.values.dropna().index if name in measures] if known else []
    if known and not real:
        raise InputError(
            f"{language.name} is not made from real word lists, so it has no attested values. "
            "Set a language such as english, or give the target as a number."
        )
    chosen: dict[str, Aim] = {}
    for pattern, aim in sorted(aims.items(), key=lambda entry: entry[0] in measures):
        names, kind = (measures, "measure") if aim else (real, "attested measure")
        for name in _matching(pattern, names, kind):
            if name != pattern and name not in aims and chosen.get(name, aim) != aim:
                raise InputError(f"Two patterns give {name} different targets.")
            chosen[name] = aim
    chosen, moved = _like_with_like(chosen)
    if len(chosen) > MAX_TARGETS:
        raise InputError(f"{len(chosen):,} targets are over the limit of {MAX_TARGETS}.")
    names = [name for name in measures if name in chosen]
    attested = np.array([chosen[name] is None for name in names])
    values, errors = np.array([chosen[name] or (0.0, 0.0) for name in names]).T
    matrix = np.diag(errors**2)
    if known:
        own = [name for name in names if chosen[name] is None]
        values[attested] = known.values[own]
        matrix[np.ix_(attested, attested)] = known.covariance.loc[own, own]
    if covariance is not None:
        _enter_covariance(matrix, covariance, names)
    return Targets(
        names, values, matrix, attested, _held_out(hold_out, names, moved, rng), bool(moved)
    )


def _enter_covariance(matrix: np.ndarray, given: Any, names: list[str]) -> None:
    if not isinstance(given, pd.DataFrame) or sorted(given.index) != sorted(given.columns):
        raise InputError("covariance must be a DataFrame with the same targets on both axes.")
    for name in given.index:
        if name not in names:
            raise unknown("target in covariance", name, names)
        if matrix.diagonal()[names.index(name)]:
            raise InputError(f"{name} has an error already, so it cannot be in covariance too.")
    own = given[given.index].to_numpy(float)
    symmetric = np.isfinite(own).all() and np.allclose(own, own.T, atol=0)
    if not symmetric or np.linalg.eigvalsh(own)[0] < -1e-9 * own.max():
        raise InputError("covariance must be symmetric and positive semidefinite.")
    places = [names.index(name) for name in given.index]
    matrix[np.ix_(places, places)] = own


def _held_out(
    hold_out: Sequence[Any], names: list[str], moved: Mapping[str, str], rng: np.random.Generator
) -> np.ndarray:
    held = np.zeros(len(names), bool)
    for entry in hold_out:
        if not (isinstance(entry, Real) or re.fullmatch(r"[\d.]*\d", str(entry))):
            found = _matching(str(entry), [*names, *moved], "target to hold out")
            held |= np.isin(names, [moved.get(name, name) for name in found])
        elif len(hold_out) == 1 and str(entry).count(".") == 1 and 0 < float(entry) < 1:
            held[rng.permutation(len(names))[: max(1, round(float(entry) * len(names)))]] = True
        else:
            raise InputError(
                f"Hold out targets by name, or one share between 0 and 1, not {entry}."
            )
    if held.all():
        raise InputError("Every target is held out, so none is left to fit.")
    return held
