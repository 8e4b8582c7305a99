"""Sobol's and Morris's designs and indices, through SALib, for a model that chance also moves.

A design has the shape (blocks, points of a block, settings), and its measurements the shape
(blocks, points of a block, replicates). The points of a block share each replicate's seed.
"""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from SALib.analyze import morris as morris_analysis
from SALib.analyze import sobol as sobol_analysis
from SALib.sample import morris as morris_sampling
from SALib.sample import sobol as sobol_sampling
from threadpoolctl import threadpool_limits

from lexevo.experiments.inference.gaussian_process import GaussianProcess, NoiseBasis

RESAMPLES = 1_000
LEVELS = 4
_CELLS_AT_ONCE = 1_000_000
_SCRAMBLES, _BLOCKS_A_SCRAMBLE = 8, 1_024
_MOST_EMULATED, _MOST_SETTINGS_EMULATED = 800, 16


def _problem(settings: int) -> dict[str, Any]:
    names = list(map(str, range(settings)))
    return {"num_vars": settings, "names": names, "bounds": [[0.0, 1.0]] * settings}


def sobol_design(settings: int, blocks: int, rng: np.random.Generator) -> np.ndarray:
    """A block has a point A, then A with each setting in turn from a point B, and then B."""
    rows = sobol_sampling.sample(_problem(settings), blocks, calc_second_order=False, seed=rng)
    return rows.reshape(blocks, settings + 2, settings)


def morris_design(settings: int, blocks: int, rng: np.random.Generator) -> np.ndarray:
    """A block is a trajectory, which changes each setting once."""
    rows = morris_sampling.sample(_problem(settings), blocks, num_levels=LEVELS, seed=rng)
    return rows.reshape(blocks, settings + 1, settings)


def _variances(values: np.ndarray) -> np.ndarray:
    """Rows of the whole variance, each first-order part and each total part, with a column for
    each resample. `values` has the shape (blocks, resamples, points of a block).

    Jansen's estimators use only differences within a block, in which shared chance cancels.
    """
    a, *mixed, b = np.moveaxis(values, 2, 0)
    ends = np.var(np.r_[a, b], axis=0)

    def half_square(one: np.ndarray, other: np.ndarray, far: np.ndarray) -> np.ndarray:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Constant values")
            return sobol_analysis.total_order(one, other, far) * ends

    whole = half_square(a, b, b)
    first = [half_square(b, a, a) - half_square(b, ab, a) for ab in mixed]
    return np.array([whole, *first, *(half_square(a, ab, b) for ab in mixed)])


def _parts(values: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """The variances of the expected value.

    A variance of the means of r replicates is that of the expected value, and an r-th of what
    chance adds to single runs. Having both, we can take chance out.
    """
    count = values.shape[2]
    single = np.mean([_variances(values[chosen, :, n]) for n in range(count)], axis=0)
    if count == 1:
        return single
    return (count * _variances(values.mean(axis=2)[chosen]) - single) / (count - 1)


def moves_runs(values: np.ndarray) -> np.ndarray:
    """For each setting of Sobol's design, whether changing it changed any run."""
    return (values[:, 1:-1] != values[:, :1]).any(axis=(0, 2))


def _emulated(
    design: np.ndarray, values: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """An emulator's values at the design, and its own variances on each of several far larger ones.

    Each half of the blocks is emulated from the other half, so that no run predicts itself.
    """
    settings, moving = design.shape[2], np.flatnonzero(moves_runs(values))
    guesses, exact = np.zeros(design.shape[:2]), np.zeros((1 + 2 * settings, _SCRAMBLES))
    if not 0 < len(moving) <= _MOST_SETTINGS_EMULATED:
        return guesses, exact
    # The point that differs from A in a setting without effect is A again.
    own_points = np.r_[0, moving + 1, settings + 1]
    stand_in = np.zeros(settings + 2, int)
    stand_in[own_points] = np.arange(len(own_points))
    design, means = design[:, own_points][..., moving], values.mean(axis=2)[:, own_points]
    halves = np.array_split(np.arange(len(design)), 2)
    for known, new in (halves, halves[::-1]):
        # The two ends of each block are the furthest apart, so they are taken first.
        order = np.r_[0, -1, 1 : len(own_points) - 1]
        positions = design[known][:, order].swapaxes(0, 1).reshape(-1, len(moving))[:_MOST_EMULATED]
        outputs = means[known][:, order].T.ravel()[:_MOST_EMULATED]
        process = GaussianProcess(positions, outputs, NoiseBasis(positions)(positions))
        guesses[new] = process.mean(design[new])[:, stand_in]
        large = [sobol_design(len(moving), _BLOCKS_A_SCRAMBLE, rng) for _ in range(_SCRAMBLES)]
        exact += _variances(np.stack(list(map(process.mean, large)), axis=1)[..., stand_in]) / 2
    return guesses, exact


def sobol_indices(
    design: np.ndarray, values: np.ndarray, rng: np.random.Generator
) -> tuple[pd.DataFrame, dict[str, float]]:
    """A row for each setting, and the share of single runs' variance that is due to chance.

    An emulator serves as a control variate: the estimators' error on it, which is known, is taken
    off. That biases nothing however poor the emulator is, and it is used only where it helps.
    Intervals are percentiles over resamples of whole blocks, and of the emulator's large designs.
    """
    blocks, settings = len(values), values.shape[1] - 2
    values = (values - values.mean()) / (values.std() or 1)
    chosen = np.column_stack([np.arange(blocks), rng.integers(blocks, size=(blocks, RESAMPLES))])
    pieces = np.array_split(
        chosen, min(RESAMPLES, 1 + values.size * RESAMPLES // _CELLS_AT_ONCE), 1
    )
    parts = np.hstack([_parts(values, piece) for piece in pieces])
    with threadpool_limits(1):
        guesses, exact = _emulated(design, values, rng)
    scrambles = rng.integers(_SCRAMBLES, size=(_SCRAMBLES, RESAMPLES))
    exact = np.column_stack([exact.mean(axis=1), exact[:, scrambles].mean(axis=1)])
    errors = np.hstack([_variances(guesses[piece]) for piece in pieces]) - exact
    if (parts - errors).var(axis=1).sum() < parts.var(axis=1).sum():
        parts = parts - errors
    whole, parts = parts[0], parts[1:]
    # Where chance hides all else, a share could be anything, unless its setting moved no run.
    shares = np.where(parts == 0, 0, parts / np.where(whole > 0, whole, np.nan)).clip(0, 1)
    low = np.quantile(np.nan_to_num(shares[:, 1:], nan=0), 0.025, axis=1)
    high = np.quantile(np.nan_to_num(shares[:, 1:], nan=1), 0.975, axis=1)
    columns = {
        f"{name}{ending}": figures[rows]
        for name, rows in (("first_order", slice(settings)), ("total", slice(settings, None)))
        for ending, figures in (("", shares[:, 0]), ("_low", low), ("_high", high))
    }
    figures = np.full(3, np.nan)
    if values.shape[2] > 1:
        noise = values.var(axis=2, ddof=1).mean(axis=1)[chosen].mean(axis=0)
        chance = noise / np.maximum(noise + whole.clip(0), 1e-300)
        figures = np.r_[chance[0], np.quantile(chance[1:], [0.025, 0.975])].round(12)
    return pd.DataFrame(columns), dict(zip(("share", "low", "high"), figures, strict=True))


def morris_indices(
    design: np.ndarray, shares: np.ndarray, values: np.ndarray, rng: np.random.Generator
) -> pd.DataFrame:
    """A row for each setting. Effects are in the measure's units, for a change over a whole range.

    `shares` are where in their ranges the design's points were really run. `chance` is the
    `mu_star` that the differences between replicates would give alone.
    """
    settings, count = design.shape[2], values.shape[2]
    # SALib takes each step to be the grid's, so each change is scaled to a step of that length.
    planned, taken = (np.diff(own, axis=1).sum(axis=2, keepdims=True) for own in (design, shares))
    changes = np.diff(values, axis=1) * planned / taken
    values = np.pad(changes.cumsum(axis=1), [(0, 0), (1, 0), (0, 0)])

    def analyzed(outputs: np.ndarray) -> Any:
        return morris_analysis.analyze(
            _problem(settings), design.reshape(-1, settings), outputs.ravel(),
            num_resamples=RESAMPLES, num_levels=LEVELS, seed=rng,
        )  # fmt: skip

    found = analyzed(values.mean(axis=2))
    size, margin = np.array(found["mu_star"]), np.array(found["mu_star_conf"])
    # This contrast of the replicates has no expected value, and the variance of their mean.
    signs = np.arange(count) - (count - 1) / 2
    noise = values @ signs / np.sqrt(count * signs @ signs) if count > 1 else None
    return pd.DataFrame(
        {
            "mu_star": size,
            "mu_star_low": np.maximum(size - margin, 0),
            "mu_star_high": size + margin,
            "mu": np.array(found["mu"]),
            "sd": np.array(found["sigma"]),
            "chance": np.nan if noise is None else np.array(analyzed(noise)["mu_star"]),
        }
    )
