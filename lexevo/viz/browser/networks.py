"""The script that draws a network, and the data that it takes."""

from collections.abc import Hashable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.colors import to_hex
from numpy.typing import ArrayLike

from lexevo.viz import look


def _read(*names: str) -> str:
    return "\n".join(Path(__file__).with_name(name).read_text("utf-8") for name in names)


SCRIPT = _read("svg.js", "labels.js", "network_key.js", "zoom.js", "network.js")
STYLE = _read("network.css")


def numbers(values: ArrayLike, digits: int = 4) -> list[Any]:
    """Rounded values for JSON, which has no NaN."""
    rounded = np.asarray(values, float).round(digits)
    return np.where(np.isfinite(rounded), rounded, np.array(None)).tolist()


def nodes(labels: Iterable[Hashable], positions: np.ndarray) -> dict[str, Any]:
    return {"names": list(map(str, labels)), "places": numbers(positions)}


def links(edges: np.ndarray, weights: np.ndarray, *, directed: bool) -> dict[str, Any]:
    """`edges` has a source and a target in each row, as places among the nodes."""
    shown = [float(f"{weight:.4g}") for weight in weights] if (weights != 1).any() else None
    return {"ends": edges.tolist(), "weights": shown, "directed": directed}


def rate_scale(chance: float) -> dict[str, Any]:
    """Colours at even steps along a bar, with the value at each, and the bar's labels."""
    scale, steps = look.rate_scale(chance), np.linspace(0, 1, 5)
    top = scale.get_clim()[1]
    return {
        "title": "Violation rate",
        "percent": True,
        "values": np.interp(steps, [0, 0.5, 1], [0, chance, top]).tolist(),
        "colors": list(map(to_hex, scale.cmap(steps))),
        "ticks": ["0%", f"chance, {chance:.1%}", f"{top:.0%}" + " or more" * (top < 1)],
    }


RATIO_SCALE = rate_scale(0.5) | {
    "title": "Observed / expected",
    "percent": False,
    "values": [0, 0.5, 1, 1.5, 2],
    "ticks": ["0", "chance, 1", "2 or more"],
}


def age_scale(oldest: int) -> dict[str, Any]:
    return {
        "title": "Age in generations",
        "percent": False,
        "values": [0, max(oldest, 1)],
        "colors": ["#f2f0f7", "#3f007d"],
        "ticks": ["0", f"{max(oldest, 1):,}"],
    }
