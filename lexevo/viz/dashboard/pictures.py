"""The shared plots, drawn to fit the page."""

import base64
import io
from typing import Any, NamedTuple, cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from lexevo.experiments.theory import Prediction
from lexevo.viz import look, plots
from lexevo.viz.dashboard.live import LiveRun
from lexevo.viz.dashboard.synonyms import OTHER_COLOR, Synonyms

_DPI = 130
_TALL, _WIDE, _LOW = (6.0, 5.7), (5.0, 2.6), (5.0, 1.9)
_SHORTEST_AXIS = 10


class Picture(NamedTuple):
    """A PNG as a data URL. `places` are the drawn nodes, as shares of its width and height."""

    source: str
    places: np.ndarray


def network(run: LiveRun, *, speaker: int | None = None, words: Synonyms | None = None) -> Picture:
    """Speakers coloured by their violation rates, or by their `words` for a concept."""
    model, layout = run.model, run.layout
    paint: dict[str, Any]
    if words:
        codes, holders = np.unique(model.population.words[words.concept], return_inverse=True)
        paint = {"colors": np.array([words.color(code) for code in codes.tolist()])[holders]}
    else:
        paint = {"rates": run.rates(), "chance": model.language.chance_rate}
    ringed = None if speaker is None else model.network.labels[speaker]
    ax = _axes(_TALL, (0.01, 0.04, 0.98 if words else 0.85, 0.95))
    plots.network(model.network, layout=layout, highlight=ringed, ax=ax, **paint)
    source = _png(ax)
    x, y = (ax.transData + ax.figure.transFigure.inverted()).transform(layout.positions).T
    return Picture(source, np.column_stack([x, 1 - y]))


def trajectory(run: LiveRun, theory: Prediction | None) -> str:
    model = run.model
    # The mark for dying out can give the key a second row.
    ax = _axes(_WIDE, (0.13, 0.17, 0.84, 0.62 if model.died_out else 0.71))
    plots.trajectories(model, chance=model.language.chance_rate, theory=theory, ax=ax)
    ax.set_xlim(0, max(model.generation, _SHORTEST_AXIS))
    # From zero, or the first generations' noise would fill the plot.
    top = max(ax.get_ylim()[1], 1.15 * model.language.chance_rate)
    ax.set_ylim(-0.03 * top, top)
    return _png(ax)


def size(run: LiveRun) -> str:
    ax = plots.trajectories(run.model, measure="members", ax=_axes(_LOW, (0.13, 0.24, 0.84, 0.62)))
    ax.set_xlim(0, max(run.model.generation, _SHORTEST_AXIS))
    return _png(ax)


def weights(run: LiveRun, speaker: int | None = None) -> str:
    """One speaker's weights, or the mean of each over those who have its constraint."""
    values = mean_weights(run) if speaker is None else run.model.speakers[speaker].grammar.weights
    longest = max(len(look.shown(name)) for name in values)
    left = min(0.09 + 0.015 * longest, 0.7)
    ax = _axes(_WIDE, (left, 0.17, 0.97 - left, 0.81))
    return _png(plots.weights(values, most=12, ax=ax))


def mean_weights(run: LiveRun) -> dict[str, float]:
    population, names = run.model.population, run.model.language.table.constraints
    owners = np.zeros(len(names))
    sizes = np.bincount(population.columns["learning_method"])
    for method, size in zip(population.learning_methods, sizes, strict=False):
        owners[method.columns] += size
    totals = population.columns["weights"].sum(axis=0)
    return {names[column]: totals[column] / owners[column] for column in np.flatnonzero(owners)}


def spread(run: LiveRun, words: Synonyms) -> str:
    """The share of speakers who hold each word, stacked, through the generations."""
    times, codes, shares = words.shares(words=24, points=400)
    edges = np.append(times, times[-1] + 1)
    ax = look.styled(_axes(_WIDE, (0.13, 0.17, 0.84, 0.79)), grid=None)
    ax.fill_between(edges[[0, -1]], 1, color=OTHER_COLOR, linewidth=0)
    colors = [words.color(code) for code in codes]
    ax.stackplot(edges, np.c_[shares, shares[:, -1]], colors=colors, step="post", linewidth=0)
    middles = shares.cumsum(axis=0) - shares / 2
    for code, share, middle in zip(codes, shares, middles, strict=True):
        roomy = np.flatnonzero(share > 0.25)
        if len(roomy) > 0.2 * len(times):
            at = roomy[len(roomy) // 2]
            name = look.shown(run.model.vocabulary.text(words.concept, code))
            place = edges[at : at + 2].mean(), middle[at]
            label = ax.text(*place, name, ha="center", va="center", **look.literal(8))
            label.set(clip_on=True, bbox={"facecolor": "white", "alpha": 0.8, "lw": 0, "pad": 1.5})
    ax.set(xlim=(edges[0], max(edges[-1], edges[0] + _SHORTEST_AXIS)), ylim=(0, 1))
    look.whole_ticks(ax.xaxis)
    look.label_axes(ax, "Generation", "Share of speakers")
    return _png(ax)


def _axes(inches: tuple[float, float], box: tuple[float, float, float, float]) -> Axes:
    # A layout engine would draw everything twice, and would let the axes jump between frames.
    figure = Figure(inches, _DPI, facecolor="white")
    figure.set_layout_engine("none")
    return figure.add_axes(box)


def _png(ax: Axes) -> str:
    canvas = FigureCanvasAgg(cast(Figure, ax.figure))
    canvas.draw()
    file = io.BytesIO()
    Image.fromarray(np.asarray(canvas.buffer_rgba())).save(file, "png", compress_level=1)
    return f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"
