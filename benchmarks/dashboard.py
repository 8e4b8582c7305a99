"""Time a step with its redraw, at 34 and at 1,000 speakers. The browser's share is left out.

python benchmarks/dashboard.py
"""

import timeit

import numpy as np

import lexevo
from lexevo.viz.dashboard import pictures
from lexevo.viz.dashboard.live import LiveRun
from lexevo.viz.dashboard.recipe import Recipe


def parts(**settings):
    run = LiveRun(recipe=Recipe("", lexevo.Settings(**settings), 1))

    def redraw():
        return pictures.network(run), pictures.trajectory(run, None), pictures.weights(run)

    return run.step, redraw


if __name__ == "__main__":
    work = *parts(network="karate"), *parts(network="small-world", speakers=1000)
    times = np.min([[timeit.timeit(part, number=1) for part in work] for _ in range(15)], axis=0)
    small, large = 1000 * times.reshape(2, 2)
    for name, (step, redraw) in (("34", small), ("1,000", large)):
        print(f"{name:>5} speakers: step {step:.0f} ms, redraw {redraw:.0f} ms")
    print(f"A frame at 1,000 speakers takes {large.sum() / small.sum():.1f} times the village's.")
