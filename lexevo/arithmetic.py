"""Exponentials, logarithms and short sums as plain arithmetic, which loops can vectorise."""

import math
from typing import Any

import numpy as np

from lexevo.compiling import jit_inline, jit_sums

_LN_2 = math.log(2)
_TAYLOR = tuple(1 / math.factorial(power) for power in range(12, -1, -1))


@jit_sums
def exp_of_negative(x: float) -> float:
    """e^x for x ≤ 0, right to 13 digits. Below −700, where it is next to nothing, it is 0."""
    bounded = x if x > -700 else -700.0
    whole = np.floor(bounded * (1 / _LN_2) + 0.5)
    rest, series = bounded - whole * _LN_2, 0.0
    for coefficient in _TAYLOR:
        series = series * rest + coefficient
    scale = np.int64((np.int64(np.int32(whole)) + 1023) << 52).view(np.float64)
    return series * scale if x > -700 else 0.0


@jit_sums
def exponential_variate(bits: np.uint32) -> np.float32:
    """−ln u, right to 1e-5, for the uniform number u that 31 random bits give."""
    single = np.float32
    parts = single(single(np.int32(bits >> np.uint32(1))) + single(0.5)).view(np.int32)
    halvings = single(np.int32(127 + 31) - np.int32(parts >> np.int32(23)))
    mantissa = np.int32(parts & np.int32(0x7FFFFF) | np.int32(0x3F800000)).view(np.float32)
    ratio = (mantissa - single(1)) / (mantissa + single(1))
    square = ratio * ratio
    series = single(2 / 7) + square * single(2 / 9)
    series = single(2) + square * (single(2 / 3) + square * (single(2 / 5) + square * series))
    return halvings * single(_LN_2) - ratio * series


@jit_sums
def exponentiate(logits: np.ndarray) -> tuple[float, float]:
    """Turn logits into odds against one just above them all. Gives that one, and the odds' sum."""
    # Floats that are not negative have the order of their bits, whose maximum vectorises.
    top, lift = np.int64(0), 2.0**40
    for k in range(len(logits)):
        top = max(top, np.float64(logits[k] + lift).view(np.int64))
    peak, total = np.floor(np.int64(top).view(np.float64) - lift) + 2, 0.0
    for k in range(len(logits)):
        logits[k] = exp_of_negative(logits[k] - peak)
        total += logits[k]
    return peak, total


@jit_inline
def _two_summed(weights: np.ndarray, marks: np.uint64) -> Any:
    return weights[np.uint8(marks)] + weights[np.uint8(marks >> np.uint64(8))]


@jit_inline
def eight_summed(weights: np.ndarray, marks: np.uint64) -> Any:
    """The sum of the weights at the positions that are the eight bytes of `marks`."""
    low = _two_summed(weights, marks) + _two_summed(weights, marks >> np.uint64(16))
    high = marks >> np.uint64(32)
    return low + (_two_summed(weights, high) + _two_summed(weights, high >> np.uint64(16)))


@jit_inline
def summed(weights: np.ndarray, marks: np.ndarray) -> Any:
    """`eight_summed` over a row of marks, which ends in zeros."""
    total = eight_summed(weights, marks[0])
    for at in range(1, len(marks)):
        if not marks[at]:
            break
        total += eight_summed(weights, marks[at])
    return total
