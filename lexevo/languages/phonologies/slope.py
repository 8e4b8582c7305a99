"""The leak slope of a simulated lexicon, from two of its means.

`discover` fits u(x)·v(y)·e^(−β·s) to the pairs of halves x and y, which takes a second or so. The
halves matter to β almost only through m(x, y), the penalty that x has with a random partner plus
that of y. So the fit here is of q·e^(−β·s + γ·m), with q the chance of the pair, and needs only the
lexicon's means of s and m.
"""

import numpy as np

from lexevo.languages.phonologies.recombining import Recombinations
from lexevo.maxent.grammar import Floats

_POINTS = 256, 96
_MOST_STEPS = 500


class SlopeFit:
    """`penalties` has s for each class. `attested_margins` has m for each attested compound, and
    `class_margins` its mean over each class. `error_terms` is each compound's part in β's error."""

    def __init__(self, boundaries: Recombinations, penalties: Floats) -> None:
        shares, s = boundaries.pairs / len(boundaries.left) ** 2, penalties[boundaries.cells]
        by_left, by_right = s @ shares.sum(axis=0), shares.sum(axis=1) @ s
        m, cells = by_left[:, None] + by_right, boundaries.cells.ravel()
        self.penalties, self.attested_margins = penalties, m[boundaries.left, boundaries.right]
        masses = np.bincount(cells, shares.ravel())
        self.class_margins = np.bincount(cells, (shares * m).ravel()) / masses
        # Sums of these are exact, so they do not depend on how threads share the speakers.
        self._unit = 2.0 ** np.frexp(np.ptp(s))[1]
        for margins in (self.attested_margins, self.class_margins):
            margins[:] = np.round(margins / self._unit * 2**22) / 2**22 * self._unit
        self._chance = np.array([np.vdot(shares, s), np.vdot(shares, m)])
        residuals = s - m + self._chance[0]
        information = np.vdot(shares, residuals**2)
        self.defined = bool(information > 1e-9 * np.ptp(s) ** 2 > 0)
        if self.defined:
            own = residuals[boundaries.left, boundaries.right]
            self.error_terms = (own.mean() - own) / (information * len(own))
            self._grids, self._masses = _on_grid(s.ravel(), m.ravel(), shares.ravel())

    def slopes(self, means: Floats, words: Floats) -> Floats:
        """β for each row of means of s and m, over lexicons of so many words."""
        known = np.isfinite(means.sum(axis=1)) & self.defined
        # Half a word at chance keeps β finite where every word has the least penalty.
        targets = means + (self._chance - means) * (0.5 / (words[:, None] + 0.5))
        slopes = np.where(known[:, None], np.zeros_like(means), np.nan)
        (active,) = known.nonzero()
        for _ in range(_MOST_STEPS):
            if not len(active):
                break
            step = self._newton_step(slopes[active], targets[active])
            # Shortened like this, a step cannot overshoot.
            reach = (abs(step) @ [np.ptp(grid) for grid in self._grids]).clip(1e-300)
            slopes[active] += step * (np.log1p(reach) / reach)[:, None]
            active = active[reach > 1e-3]
        return -slopes[:, 0]

    def _newton_step(self, slopes: Floats, targets: Floats) -> Floats:
        powers = []
        for grid, slope, target in zip(self._grids, slopes.T, targets.T, strict=True):
            centred = grid - target[:, None]
            logits = slope[:, None] * centred
            odds = np.exp(logits - logits.max(axis=1, keepdims=True))
            powers.append(np.stack([odds, odds * centred, odds * centred**2], axis=1))
        summed = (powers[0].reshape(-1, _POINTS[0]) @ self._masses).reshape(len(slopes), 3, -1)
        moments = summed @ powers[1].swapaxes(1, 2)
        moments /= moments[:, :1, :1]
        excess = moments[:, [1, 0], [0, 1]]
        covariance = moments[:, [[2, 1], [1, 0]], [[0, 1], [1, 2]]]
        covariance -= excess[:, :, None] * excess[:, None, :]
        covariance += 1e-13 * self._unit**2 * np.eye(2)
        return -np.linalg.solve(covariance, excess[:, :, None])[:, :, 0]


def _on_grid(s: Floats, m: Floats, shares: Floats) -> tuple[list[Floats], Floats]:
    """Share each cell's chance among the four nearest points of a grid, which keeps both means."""
    grids, corners = [], []
    for values, points in zip((s, m), _POINTS, strict=True):
        low, step = values.min(), (np.ptp(values) or 1) / (points - 1)
        places = (values - low) / step
        below = places.astype(np.intp).clip(0, points - 2)
        grids.append(low + step * np.arange(points))
        corners.append([(below, 1 - (places - below)), (below + 1, places - below)])
    masses = sum(
        np.bincount(row * _POINTS[1] + column, shares * up * along, _POINTS[0] * _POINTS[1])
        for row, up in corners[0]
        for column, along in corners[1]
    )
    return grids, np.reshape(masses, _POINTS).clip(0)
