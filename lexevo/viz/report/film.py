"""The network through time: one drawing, in which a slider shows each generation."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from lexevo.community.networks import Network
from lexevo.community.serialization import PYTHON, holds_objects
from lexevo.experiments.statistics.summaries import RATE
from lexevo.viz import look
from lexevo.viz.browser import networks as drawing
from lexevo.viz.descriptions.events import summarize_event
from lexevo.viz.plots.layout import MAX_EDGES, network_layout
from lexevo.viz.report.replay import networks_through_time
from lexevo.viz.report.study import Study

_MOST_FRAMES = 101
_MOST_LINKS = 40_000  # In all the frames that differ.
_MOST_EVENTS = 20
_MOST_GROUP_MEANS = 4


class Film(NamedTuple):
    caption: str
    data: dict[str, Any]
    script: str = drawing.SCRIPT
    style: str = drawing.STYLE


def film(study: Study, run: int, speakers: pd.DataFrame, which: str) -> Film:
    """`speakers` has the rows of the run. Everyone who is ever shown keeps one place."""
    point = study.point(run)
    listed = (study.info["settings"] | point["settings"])["events"]
    measured = speakers["generation"].unique()
    last = int(study.died_out.get(run, measured[-1]))
    number = study.info["runs"][run]["point"]
    events = [e for e in study.timeline if number in e.points and e.generations[0] <= last]
    events.sort(key=lambda event: event.generations[0])
    marked = events[:_MOST_EVENTS]
    # The film also stops just before and just after each event.
    after = measured.searchsorted([event.generations[0] for event in marked]).astype(int)
    kept = np.r_[look.spaced(len(measured), _MOST_FRAMES), after - 1, after]
    generations = measured[np.unique(kept.clip(0, len(measured) - 1))].tolist()
    frames = list(map(speakers.groupby("generation").get_group, generations))

    networks = networks_through_time(study, run, frames)
    known = list(dict.fromkeys(filter(None, networks)))
    present = [_names(frame["node"]) for frame in frames]
    names = pd.Index([]).append([*(_names(each.labels) for each in known[:1]), *present]).unique()
    layout = network_layout(_union(known, names))
    drawn, group_names = names[layout.nodes], _group_names(study, run, speakers)
    rows = [frame.set_axis(own).reindex(drawn) for frame, own in zip(frames, present, strict=True)]
    groups = [tuple(group_names.get_indexer(row["group"].astype(object)).tolist()) for row in rows]
    stages = list(dict.fromkeys(zip(networks, groups, strict=True)))
    links = [_links(network, drawn, np.array(own) >= 0, len(stages)) for network, own in stages]

    shown = [
        {
            "generation": generation,
            "summary": _summary(frame, sized=len(set(map(len, frames))) > 1)
            + " · links unknown" * (network is None),
            "rates": drawing.numbers(row[RATE]),
            "stage": stages.index((network, own)),
        }
        for generation, frame, row, network, own in zip(
            generations, frames, rows, networks, groups, strict=True
        )
    ]
    if run in study.died_out:
        nobody = {"generation": last, "summary": "died out", "rates": [None] * len(drawn)}
        shown.append(shown[-1] | nobody)

    caption = f"Each speaker's violation rate{which}, on the links of each generation. "
    caption += f"At the start: {networks[0].describe()}. " if networks[0] else ""
    if None in networks:
        caption += "Links are found by repeating the run, and are left out where that was not "
        caption += "possible. "
    classes = [point.get(key, {}).get(PYTHON) for key in ("speaker_class", "model_class")]
    if holds_objects(listed) or set(classes) - {"Speaker", "SpeechCommunity", None}:
        caption += "Links that the run's own Python code made or cut are not shown. "
    if len(drawn) < len(names):
        caption += f"Showing {len(drawn):,} of {len(names):,} speakers, and the links among them. "
    if samples := [len(own["ends"]) for own, sampled in links if sampled]:
        caption += f"Where there are more than {samples[0]:,} links, a sample of as many is shown. "
    caption += "Arrows run from speaker to hearer. " * any(each.directed for each in known)
    if len(marked) < len(events):
        caption += f"The first {len(marked)} of {len(events):,} events are marked."
    return Film(
        caption.strip(),
        {
            "nodes": drawing.nodes((name.rstrip("\0") for name in drawn), layout.positions),
            "scale": drawing.rate_scale(point["resolved"]["chance_rate"]),
            "groupNames": list(map(str, group_names)),
            "stages": [
                {"links": own, "groups": groups}
                for (own, _), (_, groups) in zip(links, stages, strict=True)
            ],
            "frames": shown,
            "events": [
                {
                    "number": event.number,
                    "first": event.generations[0],
                    "last": min(event.generations[-1], last),
                    "text": summarize_event(event.record),
                }
                for event in marked
            ],
        },
    )


def _group_names(study: Study, run: int, speakers: pd.DataFrame) -> pd.Index:
    """In the model's order, which gives each group the shape that it has in the dashboard."""
    ends = study.group_ends
    ordered = [] if ends.empty else ends["group"][ends["run"] == run].tolist()
    return pd.Index([*ordered, *speakers["group"].unique().tolist()]).unique()


def _summary(frame: pd.DataFrame, *, sized: bool) -> str:
    parts = [f"{len(frame):,} present"] * sized + [f"mean {frame[RATE].mean():.1%}"]
    means = frame.groupby("group", sort=False, observed=True)[RATE].mean()
    if len(means) > _MOST_GROUP_MEANS:
        parts.append(f"groups from {means.min():.1%} to {means.max():.1%}")
    elif len(means) > 1:
        parts += [f"{look.shown(group)} {mean:.1%}" for group, mean in means.items()]
    return " · ".join(parts)


def _names(labels: Any) -> pd.Index:
    """Labels as text, which is how the speakers table may hold them. Those alike stay apart."""
    names = pd.Series(list(map(str, labels)), dtype=object)
    if names.duplicated().any():
        names += names.groupby(names).cumcount().map("\0".__mul__)
    return pd.Index(names, dtype=object)


def _union(networks: list[Network], names: pd.Index) -> Network:
    """Every speaker and every link that there is in any frame."""
    if len(networks) == 1 and networks[0].size == len(names):
        return networks[0]
    if all(network.complete for network in networks):
        none = np.empty(0, np.int32)
        return Network(tuple(names), none, none, np.empty(0), complete=True)
    edges = np.concatenate([_edges(network, names)[0] for network in networks])
    return Network.from_edges(tuple(names), *edges.T, directed=any(n.directed for n in networks))


def _edges(network: Network, names: pd.Index) -> tuple[np.ndarray, np.ndarray]:
    """The edges among the named speakers, as places in `names`, and their weights."""
    places = names.get_indexer(_names(network.labels))
    if network.complete:
        places = places[places >= 0]
        edges = places[np.column_stack(np.triu_indices(len(places), 1))]
        return edges, np.ones(len(edges))
    edges = places[np.column_stack([network.sources, network.targets])]
    among = (edges >= 0).all(axis=1)
    return edges[among], network.weights[among]


def _links(
    network: Network | None, drawn: pd.Index, present: np.ndarray, stages: int
) -> tuple[dict[str, Any], bool]:
    """The links among those present, and whether they are only a sample."""
    if network is None:
        return drawing.links(np.empty(0), np.empty(0), directed=False), False
    edges, weights = _edges(network, drawn)
    kept, most = np.flatnonzero(present[edges].all(axis=1)), min(MAX_EDGES, _MOST_LINKS // stages)
    if sampled := len(kept) > most:
        kept = np.random.default_rng(0).choice(kept, most, replace=False)
    return drawing.links(edges[kept], weights[kept], directed=network.directed), sampled
