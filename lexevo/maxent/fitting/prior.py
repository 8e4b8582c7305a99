"""Gaussian priors on weights, and the files that hold them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from lexevo.errors import InputError, unknown
from lexevo.files.reading import FilePath, cell_at, is_number, read_sheet
from lexevo.maxent.grammar import Floats

PerConstraint = float | Mapping[str, float]

PRIOR_FORMATS = ("maxent.ot", "grammar-tool")
MIN_SIGMA = 1e-100
MAX_WEIGHT = 1e6
_VARIANCE_HEADERS = ("sigma2", "sigma^2", "sigma²", "σ2", "σ²", "sigma_squared", "variance", "var")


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
    start, columns = sheet.find_columns(
        name=["constraint", "name"],
        mu=["mu", "μ", "mean"],
        sigma=["sigma", "σ", "sd"],
        variance=_VARIANCE_HEADERS,
    )
    if start and any(map(is_number, sheet.rows[start - 1])):
        start, columns = 0, {}
    if file_format == "maxent.ot" and "variance" in columns and "sigma" not in columns:
        raise sheet.error(
            start - 1,
            "this file holds σ², not σ. If it was made for the MaxEnt Grammar Tool, set the "
            "prior format to grammar-tool. Otherwise give the square roots.",
        )
    if file_format == "grammar-tool" and "variance" in columns:
        columns["sigma"] = columns["variance"]
    places = [columns.get(role, place) for place, role in enumerate(("name", "mu", "sigma"))]
    if len(set(places)) < 3:
        raise sheet.error(start - 1, "the header needs the columns constraint, mu and sigma.")
    width = max(3, len(sheet.rows[start - 1])) if start else 3
    found: dict[str, tuple[float, float]] = {}
    for index, row in enumerate(sheet.rows[start:], start):
        name, mu, sigma = (cell_at(row, place) for place in places)
        if not 3 <= len(row) <= width:
            raise sheet.error(index, "a row of a prior holds a constraint, its μ and its σ.")
        if name not in names:
            raise sheet.error(index, str(unknown("constraint", name, names)))
        if names[name] in found:
            raise sheet.error(index, f"{name} has a prior already.")
        mean = sheet.number(index, mu)
        spread = np.inf if sigma.casefold() == "inf" else sheet.number(index, sigma)
        if spread <= 0:
            raise sheet.error(index, f"σ must be above 0, not {sigma}.")
        # That tool's files hold σ², and its penalty lacks the 2 in the denominator.
        found[names[name]] = mean, spread if file_format == "maxent.ot" else (spread / 2) ** 0.5
    return found
