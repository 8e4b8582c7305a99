"""Results keep only a run's first network. The later ones are found by repeating the run."""

import warnings

import numpy as np
import pandas as pd

from lexevo.community.networks import Network
from lexevo.community.serialization import functions_in
from lexevo.errors import InputError
from lexevo.experiments.statistics.summaries import RATE
from lexevo.viz.report.study import Study

# Speakers times generations. A longer run would hold its report up.
MOST_REPLAYED = 200_000


def replayed_networks(study: Study, run: int, frames: list[pd.DataFrame]) -> list[Network] | None:
    """The network at each frame of speakers, or None if the run is long, has code of the user's,
    which a report must not run again, or does not repeat exactly."""
    found, times = study.sources(run), [int(frame["generation"].iloc[0]) for frame in frames]
    if not found or functions_in(found[0]) or max(map(len, frames)) * times[-1] > MOST_REPLAYED:
        return None
    networks: list[Network] = []
    try:
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            model = study.results.community(run, model_reporters=None, agent_reporters=None)
        for time, frame in zip(times, frames, strict=True):
            while model.generation < time and model.running:
                model.step()
            counts = model.population.class_counts()[model.language.violates].sum(axis=0)
            same = list(map(str, model.network.labels)) == list(map(str, frame["node"]))
            if not (same and np.allclose(counts / model.vocabulary.size, frame[RATE])):
                return None
            unchanged = networks and networks[-1].digest() == model.network.digest()
            networks.append(networks[-1] if unchanged else model.network)
    except InputError:
        return None
    return networks
