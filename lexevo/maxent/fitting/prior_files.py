"""The prior of a fit, from a file of μ and σ and from the options that fill its gaps."""

from collections.abc import Mapping, Sequence

import numpy as np

from lexevo.errors import InputError, unknown
from lexevo.files.reading import FilePath, cell_at, is_number, read_sheet
from lexevo.maxent.prior import PerConstraint, Prior, by_name, make_prior

PRIOR_FORMATS = ("maxent.ot", "grammar-tool")
_VARIANCE_HEADERS = ("sigma2", "sigma^2", "sigma²", "σ2", "σ²", "sigma_squared", "variance", "var")


def load_prior(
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
    means, sigmas = by_name(mu, constraints, names), by_name(sigma, constraints, names)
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
    return make_prior(constraints, means, sigmas)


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
