"""The arguments that every analysis script takes, and the form of its table and figure."""

import argparse
from collections.abc import Callable
from pathlib import Path
from string import ascii_lowercase

import numpy as np
import pandas as pd
from matplotlib import style as styles
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PIL import Image

import lexevo
from lexevo.experiments.statistics.uncertainty import share_interval

CHANCE = 0.5
MAX_BYTES = 200_000


def present(description: str, tables: Callable, figure: Callable, studies: tuple = ()) -> None:
    """Load the results folders, print `tables` of them as Markdown, and save their `figure`."""
    parser = argparse.ArgumentParser(description=description)
    name = Path(parser.prog).stem
    for study in studies or [name]:
        default = Path("results", study)
        parser.add_argument(study, nargs="?", default=default, help=f"{default} unless given")
    parser.add_argument("--out", type=Path, help="the figure's folder: the results' unless given")
    given = parser.parse_args()
    try:
        results = [lexevo.load(getattr(given, study)) for study in studies or [name]]
    except lexevo.InputError as error:
        parser.error(str(error))
    print("\n\n".join(map(markdown, tables(*results))))
    # These are Okabe and Ito's colours, as in lexevo's own plots.
    with styles.context("seaborn-v0_8-colorblind"):
        save(figure(*results), (given.out or results[-1].folder) / f"{name}.png")


def markdown(table: pd.DataFrame) -> str:
    rows = [table.columns, ["---"] * table.shape[1], *table.astype(object).to_numpy()]
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in rows)


def save(figure: Figure, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=170)
    # A palette makes the file far smaller, but puts bands in a colour bar.
    if path.stat().st_size >= MAX_BYTES:
        Image.open(path).convert("RGB").quantize(method=Image.Quantize.MAXCOVERAGE).save(path)


def panels(mosaic: str, titles: list[str], *, height: float, **options) -> tuple[Figure, list]:
    """A figure and its lettered axes. `mosaic` lays them out, as in "ab;cc"."""
    figure = Figure(figsize=(10, height), layout="constrained")
    axes = figure.subplot_mosaic(mosaic, **options)
    for letter, title in zip(ascii_lowercase, titles, strict=False):
        axes[letter].set_title(f"({letter}) {title}", loc="left", fontsize=11)
    return figure, [axes[letter] for letter in sorted(axes)]


def drop_keys(*axes) -> None:
    for ax in axes:
        ax.get_legend().remove()


def intervals(table: pd.DataFrame, digits: int = 3, column: str = "mean") -> pd.Series:
    """Each row of a summary or a contrast, as its estimate and 95% interval."""
    rounded = table[[column, "low", "high"]].round(digits) + 0.0  # Adding zero unsigns -0.
    cells = rounded.map(lambda value: f"{value:.{digits}f}".replace("-", "−"))
    return cells[column] + " (" + cells["low"] + " to " + cells["high"] + ")"


def count_of(happened: pd.Series) -> str:
    """In how many runs something happened, and the 95% interval for that share."""
    low, high = share_interval(happened.sum(), len(happened))
    return f"{happened.sum()} of {len(happened)} ({low:.0%} to {high:.0%})"


def plot_shares(ax: Axes, x: pd.Series, happened: pd.Series, style: str, **options) -> None:
    """The share of runs in which something happened at each `x`, with its 95% interval."""
    cells = happened.groupby(x)
    shares = cells.mean()
    limits = [share_interval(cell.sum(), len(cell)) for _, cell in cells]
    errors = abs(np.transpose(limits) - shares.to_numpy())
    ax.errorbar(shares.index, shares, errors, fmt=style, markersize=5, **options)
    plain(ax)


def plain(ax: Axes) -> None:
    """Make axes that lexevo did not draw look like those that it did."""
    ax.spines[["top", "right"]].set_visible(False)
    ax.tick_params(labelsize=9)
    ax.minorticks_off()


def fates(summary: pd.DataFrame) -> pd.Series:
    """The numbers of runs extinct, fixed and censored, for each row of a summary."""
    extinct, fixed = ((summary[fate] * summary["runs"]).round() for fate in ("extinct", "fixed"))
    counts = zip(extinct, fixed, summary["censored"], strict=True)
    return pd.Series(["{:.0f} / {:.0f} / {:.0f}".format(*row) for row in counts], summary.index)
