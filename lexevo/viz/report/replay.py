"""Results keep only a run's first network. The later ones are found by repeating the run."""

import math
import warnings
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from lexevo.community.events import ACTIONS
from lexevo.community.model import SpeechCommunity
from lexevo.community.networks import Network
from lexevo.community.serialization import functions_in
from lexevo.community.settings import Settings
from lexevo.community.speaker import Speaker
from lexevo.errors import InputError
from lexevo.experiments.design.points import REPORTERS
from lexevo.experiments.design.software import LEXEVO_SOURCE
from lexevo.experiments.statistics.summaries import RATE
from lexevo.viz.report.study import Study

# Speakers times generations. To simulate a longer run again would hold its report up.
MOST_REPLAYED = 200_000
_MOST_EDGES_KEPT = 20_000_000


def networks_through_time(
    study: Study, run: int, frames: list[pd.DataFrame]
) -> list[Network | None]:
    """The network at each frame of speakers, or None where it cannot be found again.

    A report must not run the user's code, so what that code did to the links is not among them.
    """
    first, change = study.results.network(run), _first_change(study, run)
    if change and list(map(str, first.labels)) != list(map(str, frames[0]["node"])):
        return [None] * len(frames)  # The model's own class chose the network.
    found: dict[int, Network] = {}
    if _generation(frames[-1]) >= change:
        with suppress(InputError), warnings.catch_warnings(action="ignore", category=UserWarning):
            found = dict(_replay(study, run, frames))
    return [first if time < change else found.get(time) for time in map(_generation, frames)]


def _generation(frame: pd.DataFrame) -> int:
    return int(frame["generation"].iloc[0])


def _first_change(study: Study, run: int) -> float:
    """The first generation whose network may differ from the first, by the built-in rules."""
    record = study.info["settings"] | study.point(run)["settings"]
    # Results of an earlier version have no window.
    if isinstance(record["network"], list) or record.get("window"):
        return 1
    changing = [action for action, kind in ACTIONS.items() if kind.changes != "state"]
    point = study.info["runs"][run]["point"]
    events = (event.record for event in study.timeline if point in event.points)
    return min((e["generation"] for e in events if e["action"] in changing), default=math.inf)


def _replay(study: Study, run: int, frames: list[pd.DataFrame]) -> Iterator[tuple[int, Network]]:
    """It ends at the first frame that does not come out as it was recorded."""
    settings = study.results.settings(run)
    if functions_in([settings.events, settings.groups]):
        return
    plain: dict[str, Any] = {"speaker_class": Speaker} | dict.fromkeys(REPORTERS)
    for key in ("learner", "measures"):
        if functions_in(getattr(settings, key)):
            plain[key] = Settings.model_fields[key].default
    model = study.results.community(run, **plain)
    # Each event has a random stream of its own, so most can be repeated without the generations.
    # No rate can then confirm the links, so this needs the very code that made the results.
    events_only = study.info.get("lexevo_source") == LEXEVO_SOURCE
    events_only &= not any(event.network_depends_on_state for event in settings.events)
    start, latest, edges = model.generation, model.network, 0
    for frame in (frame for frame in frames if _generation(frame) >= start):
        time = _generation(frame)
        if not events_only and len(frame) * (time - start) > MOST_REPLAYED:
            return
        while model.generation < time and not model.died_out:
            if events_only:
                model.population.enter_generation(model.generation + 1)
                model.timetable.run()
            else:
                model.step()
        if not _matches(model, frame, rates=not events_only):
            return
        if latest.digest() != model.network.digest():
            latest, edges = model.network, edges + len(model.network.sources)
        if edges > _MOST_EDGES_KEPT:
            return
        yield time, latest


def _matches(model: SpeechCommunity, frame: pd.DataFrame, *, rates: bool) -> bool:
    if list(map(str, model.network.labels)) != list(map(str, frame["node"])):
        return False
    return not rates or np.allclose(model.population.violation_rates(), frame[RATE])
