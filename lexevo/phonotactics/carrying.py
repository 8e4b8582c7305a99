"""The kernel of a covariance over strings. It stands apart so that scoring loads no Numba."""

import numpy as np
from numpy.typing import NDArray

from lexevo.compiling import compiled
from lexevo.maxent.grammar import Floats


@compiled
def carry(
    choices: Floats,
    targets: NDArray[np.intp],
    kinds: NDArray[np.intp],
    counts: Floats,
    past: Floats,
    coming: Floats,
    later: Floats,
    uses: Floats,
) -> None:
    """Advance one position, from `past` to `later`, and sum the violations `coming` to each state.

    A state's row holds the violations so far times the chance of being there, then that chance.
    """
    size = counts.shape[1]
    for state in range(len(past)):
        chance = past[state, size]
        if chance == 0:
            continue
        for arc in range(len(choices)):
            choice, kind, target = choices[arc, state], kinds[arc, state], targets[arc, state]
            uses[kind] += choice * chance
            for j in range(size):
                coming[state, j] += choice * counts[kind, j]
            if arc < len(choices) - 1:
                for j in range(size):
                    later[target, j] += choice * (past[state, j] + chance * counts[kind, j])
                later[target, size] += choice * chance
