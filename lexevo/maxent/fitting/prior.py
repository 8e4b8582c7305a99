"""Gaussian priors on weights, and the files that hold them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from lexevo.errors import InputError, unknown
from lexevo.files.reading import FilePath, column_key, is_number, read_sheet
from lexevo.maxent.grammar import Floats

PerConstraint = float | Mapping[str, float]

PRIOR_FORMATS = ("maxent.ot", "grammar-tool")
MIN_SIGMA = 1e-100
MAX_WEIGHT = 1e6
_VARIANCE_HEADERS = {"sigma2", "sigma^2", "sigma²", "σ2", "σ²", "sigma_squared", "variance", "var"}


@dataclass(frozen=True, eq=False)
class Prior:
    """The penalty (w − μ)²/2σ² on each weight. An infinite σ is no penalty."""

    mu: Floats
    sigma: Floats

    @property
    def precision(self) -> Floats:
        return self.sigma**-2

    def penalty(self, weights: Floats) -> float:
        return float(self.precision @ (weights - self.mu) ** 2 / 2)

    def __str__(self) -> str:
        if not self.precision.any():
            return "none"
        return f"penalty (w − μ)²/2σ², with {_span('μ', self.mu)} and {_span('σ', self.sigma)}"


def _span(name: str, values: Floats) -> str:
    low, high = values.min(), values.max()
    return f"{name} = {low:g}" if low == high else f"{name} from {low:g} to {high:g}"


def make_prior(
    constraints: Sequence[str],
    *,
    mu: PerConstraint | None = None,
    sigma: PerConstraint | None = None,
    file: FilePath | None = None,
    file_format: str = "maxent.ot",
    aliases: Mapping[str, str] | None = None,
) -> Prior:
    """A prior from numbers, mappings by name, or a file. `mu` and `sigma` fill a file's gaps.

    `aliases` maps every name that may be used to a constraint, which need not be in `constraints`.
    """
    names = aliases or {name: name for name in constraints}
    if file_format not in PRIOR_FORMATS:
        raise unknown("prior format", file_format, PRIOR_FORMATS)
    means, sigmas = _by_name(mu, constraints, names), _by_name(sigma, constraints, names)
    if file is not None:
        for name, (mean, spread) in _read_prior(file, file_format, names).items():
            means[name], sigmas[name] = mean, spread
    missing = [name for name in constraints if name not in sigmas]
    if missing and (sigmas or file is not None):
        raise InputError(
            f"{file or 'sigma'} gives no σ for {', '.join(missing)}. "
            "Give every constraint one; sigma = inf leaves a weight without a prior."
        )
    if missing and any(means.values()):
        raise InputError("mu has no effect without sigma. Give both.")
    prior = Prior(
        np.array([means.get(name, 0.0) for name in constraints]),
        np.array([sigmas.get(name, np.inf) for name in constraints]),
    )
    for name, mean, spread in zip(constraints, prior.mu, prior.sigma, strict=True):
        if not spread >= MIN_SIGMA:
            raise InputError(f"sigma must be at least {MIN_SIGMA:g}, not {spread:g} ({name}).")
        if not abs(mean) <= MAX_WEIGHT:
            raise InputError(f"mu must lie within ±{MAX_WEIGHT:g}, not at {mean:g} ({name}).")
    return prior


def _by_name(
    given: PerConstraint | None, constraints: Sequence[str], names: Mapping[str, str]
) -> dict[str, float]:
    if given is None:
        return {}
    if not isinstance(given, Mapping):
        return dict.fromkeys(constraints, float(given))
    for name in given:
        if name not in names:
            raise unknown("constraint", name, names)
    return {names[name]: float(value) for name, value in given.items()}


def _read_prior(
    path: FilePath, file_format: str, names: Mapping[str, str]
) -> dict[str, tuple[float, float]]:
    sheet = read_sheet(path)
    header = sheet.find_header({"mu", "μ", "mean", "sigma", "σ", "sd", *_VARIANCE_HEADERS})
    if header is not None and any(map(is_number, sheet.rows[header])):
        header = None
    if header is not None:
        keys = [column_key(cell) for cell in sheet.rows[header]]
        if {"mu", "μ", "mean"}.intersection(keys[:1] + keys[2:]):
            raise sheet.error(header, "the columns must be constraint, μ and σ, in that order.")
        if file_format == "maxent.ot" and _VARIANCE_HEADERS.intersection(keys):
            raise sheet.error(
                header,
                "this file holds σ², not σ. If it was made for the MaxEnt Grammar Tool, set the "
                "prior format to grammar-tool. Otherwise give the square roots.",
            )
    found: dict[str, tuple[float, float]] = {}
    for index in range(0 if header is None else header + 1, len(sheet.rows)):
        row = sheet.rows[index]
        if len(row) != 3:
            raise sheet.error(index, "a row of a prior holds a constraint, its μ and its σ.")
        if row[0] not in names:
            raise sheet.error(index, str(unknown("constraint", row[0], names)))
        if names[row[0]] in found:
            raise sheet.error(index, f"{row[0]} has a prior already.")
        mean, spread = sheet.number(index, row[1]), sheet.number(index, row[2])
        if spread <= 0:
            raise sheet.error(index, f"σ must be above 0, not {row[2]}.")
        # That tool's files hold σ², and its penalty lacks the 2 in the denominator.
        found[names[row[0]]] = mean, spread if file_format == "maxent.ot" else (spread / 2) ** 0.5
    return found
