"""The network through time: one drawing, which a slider recolours."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.colors import to_hex

from lexevo.experiments.statistics.summaries import RATE
from lexevo.viz import look
from lexevo.viz.plots.layout import network_layout
from lexevo.viz.plots.networks import MAX_LABELLED, arrowheads, edge_opacity, node_radius
from lexevo.viz.report.study import Study

_MOST_FRAMES = 101
_STEPS = 1_000  # Rates and positions are kept in thousandths.


class Film(NamedTuple):
    caption: str
    box: str
    radius: float
    nodes: list[tuple[int, int, str]]
    label_size: int
    edges: str
    arrows: str
    opacity: float
    key: list[str]
    ticks: list[str]
    data: dict[str, Any]


def film(study: Study, speakers: pd.DataFrame, which: str) -> Film:
    """`speakers` has the rows of the study's first run."""
    network = study.results.network(study.first_run)
    layout = network_layout(network)
    rates = speakers[RATE].to_numpy().reshape(-1, network.size)
    frames = look.spaced(len(rates), _MOST_FRAMES)
    radius, scale = node_radius(len(layout.nodes)) * 0.85, look.rate_scale(study.chance)
    width, height = _STEPS * (np.maximum(np.abs(layout.positions).max(axis=0), 0.4) + radius + 0.08)
    top = scale.get_clim()[1]
    caption = f"Each speaker's violation rate{which}, on the links with which the run began"
    caption += f": {network.describe()}. " + (f"{layout.note}. " if layout.note else "")
    return Film(
        caption + ("Arrows run from speaker to hearer." if network.directed else ""),
        f"{-width:.0f} {-height:.0f} {2 * width:.0f} {2 * height:.0f}",
        round(radius * _STEPS, 1),
        [
            (x, y, look.shown(network.labels[node]))
            for node, (x, y) in zip(layout.nodes.tolist(), _whole(layout.positions), strict=True)
        ],
        round(max(28, height / 20)) if len(layout.nodes) <= MAX_LABELLED else 0,
        _path(layout.positions[layout.edges]),
        _path(arrowheads(layout, radius)) if network.directed else "",
        edge_opacity(len(layout.edges)),
        [to_hex(color) for color in scale.cmap(np.linspace(0, 1, 5))],
        ["0%", f"chance, {study.chance:.1%}", f"{top:.0%}" + (" or more" if top < 1 else "")],
        {
            "generations": speakers["generation"].to_numpy()[frames * network.size].tolist(),
            "means": rates[frames].mean(axis=1).round(4).tolist(),
            "rates": _whole(rates[frames][:, layout.nodes]),
            "colors": [to_hex(color) for color in scale.to_rgba(np.linspace(0, 1, _STEPS + 1))],
        },
    )


def _whole(values: np.ndarray) -> list[Any]:
    return (values * _STEPS).round().astype(int).tolist()


def _path(shapes: np.ndarray) -> str:
    return "".join("M" + " ".join(f"{x} {y}" for x, y in shape) for shape in _whole(shapes))
