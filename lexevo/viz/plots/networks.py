"""The network, with each speaker coloured."""

import textwrap
from collections.abc import Hashable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgba_array
from numpy.typing import ArrayLike

from lexevo.community.networks import Network
from lexevo.community.networks.network import counted
from lexevo.errors import InputError
from lexevo.viz import look
from lexevo.viz.plots.layout import Layout, network_layout

MAX_LABELLED = 60
EDGE_COLOR = "#8b95a1"
_NAME_POINTS = 7
_SIDES = np.array([(0, 1), (0, -1), (1, 0), (-1, 0), (1, 1), (-1, 1), (1, -1), (-1, -1)])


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

    Arrows run from speaker to hearer, and heavier links are thicker.

    Args:
        graph: A model's `network`.
        rates: A violation rate for each speaker, in the order of `graph.labels`.
        chance: The rate at which the colours turn from blue to orange.
        colors: Any Matplotlib colours in the same order, in place of `rates`.
        layout: The places of the nodes, from `network_layout`. By default they are worked out.
        labels: Whether to write the speakers' names. By default, only for up to 60 speakers. A
            name for which the figure has no room, or the font no letters, is left out and counted
            in a note.
        highlight: The label of a node to ring.
        ax: The axes to draw on. By default, a new figure is made.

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

    labels = len(layout.nodes) <= MAX_LABELLED if labels is None else labels
    names = [look.shown(graph.labels[node]) for node in layout.nodes.tolist()] if labels else []
    legible = list(map(look.has_glyphs, names))
    names = [name * known for name, known in zip(names, legible, strict=True)]
    beside = any(len(name) > 2 for name in names)
    radius = node_radius(len(layout.nodes)) * (0.65 if beside else 1)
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
    notes = [layout.note]
    if missing := legible.count(False):
        notes.append(f"Another font.family would show {counted(missing, 'more name')}")
    if beside:
        width, height = width + 0.3, height + 0.08
        points_a_unit = 36 * min(np.divide(ax.bbox.size, (width, height))) / ax.figure.dpi
        heads = arrowheads(layout, radius).mean(axis=1) if graph.directed else np.empty((0, 2))
        if left_out := _write_beside(ax, names, layout, heads, radius, points_a_unit):
            notes.append(f"A larger figure would show {counted(left_out, 'more name')}")
    elif names:
        _write_on_nodes(ax, names, layout, to_rgba_array(fill))
    if note := ". ".join(filter(None, notes)):
        ax.text(0.5, 0, note, transform=ax.transAxes, ha="center", va="top", **look.literal())
    ax.set(xlim=(-width, width), ylim=(-height, height), aspect="equal")
    ax.set_axis_off()
    return ax


def _write_on_nodes(ax: Axes, names: list[str], layout: Layout, fills: np.ndarray) -> None:
    dark = np.broadcast_to(fills[:, :3] @ (0.3, 0.59, 0.11) < 0.53, len(names))
    for name, (x, y), on_dark in zip(names, layout.positions, dark, strict=True):
        text = ax.text(x, y, name, ha="center", va="center_baseline", **look.literal(_NAME_POINTS))
        text.set(zorder=5, color="white" if on_dark else look.INK)


def _write_beside(
    ax: Axes, names: list[str], layout: Layout, heads: np.ndarray, radius: float, scale: float
) -> int:
    """Write each name on a side where it covers nothing, and count those that have no such side.
    `scale` is the number of points in a unit of the axes."""
    centres = np.vstack([layout.positions, heads])
    reaches = np.repeat([radius, radius / 2], [len(names), len(heads)])[:, None] * np.ones(2)
    written = 0
    for name, place in zip(names, layout.positions, strict=True):
        lines = textwrap.wrap(name, 12, break_long_words=False) or [name]
        half = np.array([0.31 * max(map(len, lines)), 0.6 * len(lines)]) * _NAME_POINTS / scale
        options = place + _SIDES * (half + 1.1 * radius)
        free = (np.abs(options[:, None] - centres) >= half + reaches).any(axis=2).all(axis=1)
        if not name:
            written += 1
        elif free.any():
            centre, written = options[free.argmax()], written + 1
            centres, reaches = np.vstack([centres, centre]), np.vstack([reaches, half])
            text = ax.text(centre[0], centre[1], "\n".join(lines), **look.literal(_NAME_POINTS))
            text.set(ha="center", va="center", zorder=5)
            text.set(bbox={"facecolor": "white", "alpha": 0.6, "lw": 0, "pad": 0.4})
    return len(names) - written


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
    alpha = edge_opacity(len(layout.edges))
    widths = np.full(len(layout.edges), alpha)
    if len(np.unique(layout.weights)) > 1:
        widths = np.maximum((12 * layout.weights / layout.weights.max()).round(), 1) / 4 * alpha
    for width in np.unique(widths):
        # One line broken by gaps draws far faster than a line for each edge.
        ends = layout.positions[layout.edges[widths == width]]
        points = np.concatenate([ends, np.full((len(ends), 1, 2), np.nan)], axis=1).reshape(-1, 2)
        ax.plot(*points.T, color=EDGE_COLOR, linewidth=width, alpha=max(alpha, 0.4), zorder=1)
    if directed:
        heads = PolyCollection([*arrowheads(layout, radius)], facecolors=look.MUTED, linewidths=0)
        ax.add_collection(heads)
