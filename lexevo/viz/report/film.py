"""The network through time: one drawing, in which a slider shows each generation."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.colors import to_hex

from lexevo.community.networks import Network
from lexevo.experiments.statistics.summaries import RATE
from lexevo.viz import look
from lexevo.viz.plots.layout import MAX_EDGES, Layout, network_layout
from lexevo.viz.plots.networks import MAX_LABELLED, arrowheads, edge_opacity, node_radius
from lexevo.viz.report.replay import replayed_networks
from lexevo.viz.report.study import Study

_MOST_FRAMES = 101
_MOST_LINKS = 40_000  # In all the frames that differ.
_STEPS = 1_000  # Rates and positions are kept in thousandths.


class Film(NamedTuple):
    caption: str
    box: str
    radius: float
    nodes: list[tuple[int, int, str]]
    label_size: int
    opacity: float
    key: list[str]
    ticks: list[str]
    data: dict[str, Any]


def film(study: Study, run: int, speakers: pd.DataFrame, which: str) -> Film:
    """`speakers` has the rows of the run. Everyone who is ever shown keeps one place."""
    by_generation = speakers.groupby("generation")
    times = speakers["generation"].unique()
    times = times[look.spaced(len(times), _MOST_FRAMES)].tolist()
    frames = [by_generation.get_group(time) for time in times]
    first = study.results.network(run)
    replayed = replayed_networks(study, run, frames) if study.network_may_change(run) else None
    networks = replayed or [first] * len(frames)
    present = [_names(frame["node"]) for frame in frames]
    names = pd.Index([]).append([_names(networks[0].labels), *present]).unique()
    whole = _union(networks, names)
    layout = network_layout(whole)

    drawn = names[layout.nodes]
    rates = [
        frame[RATE].set_axis(own).reindex(drawn).to_numpy()
        for frame, own in zip(frames, present, strict=True)
    ]
    means: list[float | None] = [round(frame[RATE].mean(), 4) for frame in frames]
    sizes = list(map(len, frames))
    if run in study.died_out:
        times, sizes, means = [*times, int(study.died_out[run])], [*sizes, 0], [*means, None]
        rates, networks = [*rates, np.full(len(drawn), np.nan)], [*networks, networks[-1]]
    radius, scale = node_radius(len(layout.nodes)) * 0.85, look.rate_scale(study.chance)
    links, link_sets, thinned = _links(networks, ~np.isnan(rates), drawn, layout, radius)
    width, height = _STEPS * (np.maximum(np.abs(layout.positions).max(axis=0), 0.4) + radius + 0.08)
    top = scale.get_clim()[1]

    caption = f"Each speaker's violation rate{which}, on "
    if replayed:
        caption += f"the links of each generation. At the start: {networks[0].describe()}. "
    else:
        caption += f"the links with which the run began: {first.describe()}. "
        if study.network_may_change(run):
            caption += "Later links, and so those of any newcomers, are not shown. "
    caption += f"{layout.note}. " if layout.note else "A sample of links is shown. " * thinned
    return Film(
        caption + ("Arrows run from speaker to hearer." if whole.directed else ""),
        f"{-width:.0f} {-height:.0f} {2 * width:.0f} {2 * height:.0f}",
        round(radius * _STEPS, 1),
        [
            (x, y, look.shown(name.rstrip("\0")))
            for name, (x, y) in zip(drawn, _whole(layout.positions), strict=True)
        ],
        round(max(28, height / 20)) if len(drawn) <= MAX_LABELLED else 0,
        edge_opacity(min(len(layout.edges), max(network.edge_count for network in networks))),
        [to_hex(color) for color in scale.cmap(np.linspace(0, 1, 5))],
        ["0%", f"chance, {study.chance:.1%}", f"{top:.0%}" + (" or more" if top < 1 else "")],
        {
            "generations": times,
            "means": means,
            "sizes": sizes if len(set(sizes)) > 1 else None,
            # A speaker who is absent has a rate below zero.
            "rates": _whole(np.nan_to_num(rates, nan=-1 / _STEPS)),
            "links": links,
            "linkSets": link_sets,
            "colors": [to_hex(color) for color in scale.to_rgba(np.linspace(0, 1, _STEPS + 1))],
        },
    )


def _names(labels: Any) -> pd.Index:
    """Labels as text, which is how the speakers table may hold them. Those alike stay apart."""
    names = pd.Series(list(map(str, labels)), dtype=object)
    if names.duplicated().any():
        names += names.groupby(names).cumcount().map("\0".__mul__)
    return pd.Index(names, dtype=object)


def _union(networks: list[Network], names: pd.Index) -> Network:
    """Every speaker and every link that there is in any frame."""
    distinct = list(dict.fromkeys(networks))
    if len(distinct) == 1 and distinct[0].size == len(names):
        return distinct[0]
    if all(network.complete for network in distinct):
        none = np.empty(0, np.int32)
        return Network(tuple(names), none, none, np.empty(0), complete=True)
    edges = np.concatenate([_edges(network, names) for network in distinct])
    return Network.from_edges(tuple(names), *edges.T, directed=any(n.directed for n in distinct))


def _edges(network: Network, names: pd.Index) -> np.ndarray:
    """The edges among the named speakers, as places in `names`."""
    places = names.get_indexer(_names(network.labels))
    if network.complete:
        places = places[places >= 0]
        return places[np.column_stack(np.triu_indices(len(places), 1))]
    edges = places[np.column_stack([network.sources, network.targets])]
    return edges[(edges >= 0).all(axis=1)]


def _links(
    networks: list[Network], present: np.ndarray, drawn: pd.Index, layout: Layout, radius: float
) -> tuple[list[int], list[tuple[str, str]], bool]:
    """Each frame's set of links, each set's lines and arrows, and whether any is thinned."""
    sets: dict[tuple[Network, bytes], int] = {}
    pairs = zip(networks, present, strict=True)
    links = [sets.setdefault((network, here.tobytes()), len(sets)) for network, here in pairs]
    paths, most, thinned = [], min(MAX_EDGES, _MOST_LINKS // len(sets)), False
    for network, here in sets:
        edges = _edges(network, drawn)
        edges = edges[np.frombuffer(here, bool)[edges].all(axis=1)]
        if len(edges) > most:
            edges, thinned = np.random.default_rng(0).choice(edges, most, replace=False), True
        arrows = arrowheads(Layout(layout.nodes, layout.positions, edges, ""), radius)
        paths.append((_path(layout.positions[edges]), _path(arrows) if network.directed else ""))
    return links, paths, thinned


def _whole(values: np.ndarray) -> list[Any]:
    return (values * _STEPS).round().astype(int).tolist()


def _path(shapes: np.ndarray) -> str:
    return "".join("M" + " ".join(f"{x} {y}" for x, y in shape) for shape in _whole(shapes))
