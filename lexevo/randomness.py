"""Counter-based random streams.

A stream is a 64-bit key, derived from the seed and from what it decides (a phase, a generation, a
speaker or concept). Results therefore do not depend on threads, batching or order of work.
"""

from collections.abc import Iterable
from hashlib import blake2b

import numpy as np

from lexevo.compiling import jit, signed

Key = np.uint64

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


def stream(*names: str | int) -> Key:
    """The key of the stream with these names, such as (seed, "coinage", generation)."""
    return Key(int.from_bytes(blake2b(repr(names).encode(), digest_size=8).digest(), "little"))


def streams(names: Iterable[bytes]) -> np.ndarray:
    """The keys of many streams, each given as the `repr` of its tuple of names."""
    digests = [blake2b(text, digest_size=8).digest() for text in names]
    return np.frombuffer(b"".join(digests), "<u8")


def generator(*names: str | int) -> np.random.Generator:
    return np.random.default_rng(int(stream(*names)))


@jit
def draw(key: Key, position: int) -> Key:
    """The 64 bits at a position of a stream (SplitMix64). They also serve as a substream's key."""
    bits = np.uint64(key) + np.uint64(position + 1) * _GOLDEN
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@jit
def uniform(bits: Key) -> float:
    """A number in [0, 1)."""
    return signed(bits >> np.uint64(11)) * 2.0**-53


@jit
def below(bits: Key, limit: int) -> np.uint64:
    """A whole number in [0, limit), for a limit under 2³², from all 64 bits."""
    half, size = np.uint64(32), np.uint64(limit)
    return ((bits >> half) * size + (((bits & np.uint64(0xFFFFFFFF)) * size) >> half)) >> half


@jit
def substreams(key: Key, indices: np.ndarray) -> np.ndarray:
    keys = np.empty(len(indices), np.uint64)
    for i in range(len(indices)):
        keys[i] = draw(key, indices[i])
    return keys


@jit
def rounded_at_random(amount: float, key: Key) -> int:
    """A whole number next to `amount` whose expectation is `amount`."""
    whole = int(amount)
    return whole + int(key * 2.0**-64 < amount - whole)
