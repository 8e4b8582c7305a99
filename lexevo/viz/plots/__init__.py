"""Plots. Each takes Matplotlib axes as `ax`, or makes some with pyplot, and returns them.

>>> ax = lexevo.plots.trajectories(results, by="network")
>>> ax.figure.savefig("trajectories.pdf")
"""

from lexevo.viz.plots.ages import apparent_time, word_ages, word_lifetimes
from lexevo.viz.plots.attested import attested_intervals, attested_scatter
from lexevo.viz.plots.families import family_tree
from lexevo.viz.plots.grammars import weight_trajectories, weights
from lexevo.viz.plots.histories import trajectories
from lexevo.viz.plots.inference import elementary_effects, indices, main_effect, power_curves
from lexevo.viz.plots.layout import Layout, network_layout
from lexevo.viz.plots.leaks import leak_intervals, leak_scatter
from lexevo.viz.plots.networks import network
from lexevo.viz.plots.posteriors import (
    emulator_check,
    joint_posterior,
    posterior,
    predictions,
    target_misses,
)
from lexevo.viz.plots.scores import gains, ratings
from lexevo.viz.plots.shuffles import chance_intervals, null_histogram
from lexevo.viz.plots.sweeps import fates, outcome, phase_diagram

__all__ = [
    "Layout",
    "apparent_time",
    "attested_intervals",
    "attested_scatter",
    "chance_intervals",
    "elementary_effects",
    "emulator_check",
    "family_tree",
    "fates",
    "gains",
    "indices",
    "joint_posterior",
    "leak_intervals",
    "leak_scatter",
    "main_effect",
    "network",
    "network_layout",
    "null_histogram",
    "outcome",
    "phase_diagram",
    "posterior",
    "power_curves",
    "predictions",
    "ratings",
    "target_misses",
    "trajectories",
    "weight_trajectories",
    "weights",
    "word_ages",
    "word_lifetimes",
]
