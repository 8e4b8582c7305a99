"""Time a generation and the frame that shows it, at 34 and at 1,000 speakers. The browser's share
is left out.

python benchmarks/dashboard.py
"""

import json
import timeit

import numpy as np

from lexevo.viz.dashboard import controls, overview
from lexevo.viz.dashboard.focus import Focus
from lexevo.viz.dashboard.launch import recipe_for
from lexevo.viz.dashboard.live import LiveRun
from lexevo.viz.dashboard.panels import Panels


def parts(**settings):
    run = LiveRun(recipe_for(None, settings, 1))

    def frame():
        view = Panels(run, Focus(), "").view()
        return json.dumps([view, overview.figures(run), controls.controls(run.recipe, run)])

    return run.step, frame


if __name__ == "__main__":
    work = *parts(network="karate"), *parts(network="small-world", speakers=1000)
    times = np.min([[timeit.timeit(part, number=1) for part in work] for _ in range(15)], axis=0)
    for name, (step, frame) in zip(("34", "1,000"), 1000 * times.reshape(2, 2), strict=True):
        print(f"{name:>5} speakers: step {step:.1f} ms, frame {frame:.1f} ms")
