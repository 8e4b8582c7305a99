"""The network, with each speaker coloured."""

from collections.abc import Hashable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from numpy.typing import ArrayLike

from lexevo.community.networks import Network
from lexevo.errors import InputError
from lexevo.viz import look
from lexevo.viz.plots.layout import Layout, network_layout

MAX_LABELLED = 40
EDGE_COLOR = "#8b95a1"
_INCHES_A_LETTER = 0.075


def network(
    graph: Network,
    rates: ArrayLike | None = None,
    *,
    chance: float | None = None,
    colors: Any = None,
    layout: Layout | None = None,
    labels: bool | None = None,
    highlight: Hashable | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Speakers coloured by their violation `rates`, blue below `chance` and orange above it.

    `rates`, or else any Matplotlib `colors`, go in the order of `graph.labels`. Arrows run from
    speaker to hearer. Up to 40 nodes are labelled, unless `labels` says otherwise. `highlight`
    is the label of a node to ring.

    >>> speakers = model.datacollector.get_agent_vars_dataframe().loc[model.generation]
    >>> network(model.network, speakers["violation_rate"], chance=0.5)
    """
    layout = layout or network_layout(graph)
    for given in (rates, colors):
        if given is not None and np.shape(given)[:1] != (graph.size,):
            raise InputError(f"Give one rate or colour for each of the {graph.size:,} nodes.")
    ringed = [] if highlight is None else layout.nodes == graph.index(highlight)
    ax = look.styled(ax, grid=None)
    fill: Any = look.BLUE if colors is None else np.asarray(colors)[layout.nodes]
    if rates is not None:
        scale, values = look.rate_scale(chance), np.asarray(rates, float)[layout.nodes]
        fill = scale.to_rgba(values)
        look.color_key(ax, scale, "Violation rate", clipped=values.max() > scale.get_clim()[1])

    radius = node_radius(len(layout.nodes))
    _draw_edges(ax, layout, radius, directed=graph.directed)
    turn = np.linspace(0, 2 * np.pi, 24, endpoint=False)
    discs = layout.positions[:, None] + radius * np.column_stack([np.cos(turn), np.sin(turn)])
    outline: dict[str, Any] = {
        "edgecolors": look.INK,
        "linewidths": min(0.7, radius**2 * 500),
        "zorder": 3,
    }
    ax.add_collection(PolyCollection(discs, facecolors=fill, **outline))
    for x, y in layout.positions[ringed]:
        ring = 1.3 * radius + 0.02
        ax.fill(x + ring * np.cos(turn), y + ring * np.sin(turn), fill=False, lw=2, zorder=4)
    width, height = np.maximum(np.abs(layout.positions).max(axis=0), 0.5) + radius + 0.09
    inches = ax.bbox.width / ax.figure.dpi
    if len(layout.nodes) <= MAX_LABELLED if labels is None else labels:
        for node, (x, y) in zip(layout.nodes.tolist(), layout.positions, strict=True):
            name = look.shown(graph.labels[node])
            text = ax.text(x, y + radius * 1.3, name, ha="center", va="bottom", **look.literal(7.5))
            text.set(zorder=5, bbox={"facecolor": "white", "alpha": 0.6, "lw": 0, "pad": 0.4})
            width = max(width, abs(x) / max(1 - _INCHES_A_LETTER * len(name) / inches, 0.3))
    if layout.note:
        ax.text(
            0.5, 0, layout.note, transform=ax.transAxes, ha="center", va="top", **look.literal()
        )
    ax.set(xlim=(-width, width), ylim=(-height, height), aspect="equal")
    ax.set_axis_off()
    return ax


def node_radius(count: int) -> float:
    return float(np.clip(0.27 / np.sqrt(count), 0.014, 0.07))


def edge_opacity(count: int) -> float:
    return float(np.clip(12 / np.sqrt(max(count, 1)), 0.15, 0.8))


def arrowheads(layout: Layout, radius: float) -> np.ndarray:
    """A triangle for each edge, whose tip touches the hearer's disc."""
    starts, ends = layout.positions[layout.edges.T]
    along = (ends - starts) / np.maximum(np.hypot(*(ends - starts).T), 1e-9)[:, None]
    tips = ends - along * radius
    bases, across = tips - along * radius * 1.1, along[:, ::-1] * (radius * 0.4, -radius * 0.4)
    return np.stack([tips, bases + across, bases - across], axis=1)


def _draw_edges(ax: Axes, layout: Layout, radius: float, *, directed: bool) -> None:
    # One line broken by gaps draws far faster than a line for each edge.
    gaps = np.full((len(layout.edges), 1, 2), np.nan)
    points = np.concatenate([layout.positions[layout.edges], gaps], axis=1).reshape(-1, 2)
    alpha = edge_opacity(len(layout.edges))
    ax.plot(*points.T, color=EDGE_COLOR, linewidth=alpha, alpha=max(alpha, 0.4), zorder=1)
    if directed:
        heads = PolyCollection([*arrowheads(layout, radius)], facecolors=look.MUTED, linewidths=0)
        ax.add_collection(heads)
