"""Seeds as users give them. This stands apart from the random streams, which load Numba."""

import secrets

import numpy as np

from lexevo.errors import InputError


def resolve_seed(seed: object) -> int:
    """The seed to record for a run: the one given, or one drawn now."""
    if seed is None:
        return secrets.randbits(48)
    if isinstance(seed, np.random.Generator | np.random.BitGenerator | np.random.SeedSequence):
        return int(np.random.default_rng(seed).integers(2**48))
    if isinstance(seed, bool) or not isinstance(seed, int | np.integer) or seed < 0:
        raise InputError(f"A seed must be a whole number, zero or more, not {seed!r}.")
    return int(seed)
