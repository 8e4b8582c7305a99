"""The runs of a sweep, with their numbers and seeds."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from lexevo.experiments.design.points import Point
from lexevo.randomness import stream


class Run(NamedTuple):
    number: int
    point: Point
    replicate: int
    seed: int
    network_seed: int

    @property
    def work(self) -> int:
        """Speakers times generations, with the start as one generation."""
        return self.point.size * (self.point.settings.generations + 1)


def number_runs(
    points: Sequence[Point],
    replicates: int,
    seed: int,
    *,
    paired: bool,
    exact_seed: bool = False,
    earlier: Iterable[tuple[Point, int]] = (),
) -> list[Run]:
    """Every run, in order. The `earlier` points and replicates keep their numbers.

    With `exact_seed`, each point's first replicate is the run of `SpeechCommunity(rng=seed)`.
    """
    order = dict.fromkeys([*earlier, *((point, n) for point in points for n in range(replicates))])
    shared, runs = 0 if exact_seed else _seed(seed, "shared network"), []
    for number, (point, replicate) in enumerate(order):
        own = _seed(seed, "run", "paired" if paired else point.dynamics, replicate)
        own = seed if exact_seed and not replicate else own
        network_seed = shared if point.given.get("share_network") else own
        runs.append(Run(number, point, replicate, own, network_seed))
    return runs


def _seed(*names: str | int) -> int:
    # 48 bits survive a spreadsheet, and any reader of JSON.
    return int(stream(*names)) >> 16
