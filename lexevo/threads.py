"""Share compiled work among threads."""

import math
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from itertools import pairwise
from numbers import Integral
from typing import TypeVar

from lexevo.control_groups import cpu_quota
from lexevo.errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")

# Waking a thread takes tens of microseconds, so a share must be worth much more than that.
_NANOSECONDS_WORTH_A_THREAD = 120_000
# Ctrl-C is noticed only between calls of compiled code.
_NANOSECONDS_OF_ONE_CALL = 300_000_000


@cache
def available_cores() -> int:
    from loky import cpu_count

    # loky knows of affinity and of a container's quota, but not of groups within groups.
    return math.ceil(min(cpu_count(), cpu_quota()))


def resolve_threads(threads: int | None) -> int:
    """The number of threads to use: all available cores, unless fewer are asked for."""
    if threads is None:
        return available_cores()
    if not isinstance(threads, Integral) or threads < 1:
        raise InputError(f"threads must be a whole number, 1 or more, not {threads!r}.")
    return min(int(threads), available_cores())


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One pool for each process, because a forked child inherits no threads."""
    return ThreadPoolExecutor(available_cores(), thread_name_prefix="lexevo")


def mapped(
    work: Callable[[Item], Result], items: Iterable[Item], *, threads: int
) -> Iterator[Result]:
    """`map`, with up to `threads` items worked on ahead of the one that is being used."""
    if threads == 1:
        yield from map(work, items)
        return
    begun: deque[Future[Result]] = deque()
    for item in items:
        begun.append(_pool(os.getpid()).submit(work, item))
        if len(begun) > threads:
            yield begun.popleft().result()
    yield from (future.result() for future in begun)


def in_shares(
    work: Callable[[int, int], Result], items: int, *, threads: int, nanoseconds: float
) -> list[Result]:
    """Call `work(start, stop)` on shares of `range(items)`, which take about this long in all."""
    if nanoseconds < 2 * _NANOSECONDS_WORTH_A_THREAD or items <= 1:
        return [work(0, items)]
    threads = min(threads, int(nanoseconds / _NANOSECONDS_WORTH_A_THREAD))
    shares = min(items, threads * math.ceil(nanoseconds / threads / _NANOSECONDS_OF_ONE_CALL))
    bounds = list(pairwise(items * share // shares for share in range(shares + 1)))
    results = []
    for first in range(0, shares, threads):
        # The last share is never the smaller, and this thread need not be woken first.
        *rest, own = bounds[first : first + threads]
        others = [_pool(os.getpid()).submit(work, *share) for share in rest]
        last = work(*own)
        results += [*(other.result() for other in others), last]
    return results
