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
RATE = "violation_rate"
MAX_BYTES = 200_000


def present(description: str, tables: Callable, figure: Callable) -> None:
    """Load a study's sweeps and CSV files by name, print their `tables` and save their `figure`."""
    parser = argparse.ArgumentParser(description=description)
    name = Path(parser.prog).stem
    default = Path("results", name)
    parser.add_argument("folder", nargs="?", type=Path, default=default, help=f"{default} if none")
    parser.add_argument("--out", type=Path, help="the figure's folder: the results' unless given")
    given = parser.parse_args()
    parts = {path.parent.name: lexevo.load(path.parent) for path in given.folder.glob("*/run.json")}
    parts |= {path.stem: pd.read_csv(path, index_col=0) for path in given.folder.glob("*.csv")}
    if not parts:
        parser.error(f"{given.folder} holds no study. Run scenarios/{name}.py first.")
    print("\n\n".join(map(markdown, tables(parts))))
    # These are Okabe and Ito's colours, as in lexevo's own plots.
    with styles.context("seaborn-v0_8-colorblind"):
        save(figure(parts), (given.out or given.folder) / f"{name}.png")


def levels(model: pd.DataFrame, by: str | list[str], measure: str = RATE) -> pd.DataFrame:
    """Each run's fate, and its mean of `measure` over its own second half.

    `trend` is the mean of its last quarter less that of its third, which shows whether it settled.
    """
    elapsed = model["generation"] / model.groupby("run")["generation"].transform("max")

    def mean_over(chosen: pd.Series) -> pd.Series:
        return model[chosen].groupby("run")[measure].mean()

    trend = mean_over(elapsed > 0.75) - mean_over((elapsed > 0.5) & (elapsed <= 0.75))
    runs = lexevo.outcomes(model, by=by)
    found = {measure: mean_over(elapsed >= 0.5), "trend": trend}
    return runs.assign(**{name: runs["run"].map(values) for name, values in found.items()})


def means(runs: pd.DataFrame, by: str | list[str], measure: str = RATE, digits=3) -> pd.Series:
    """Each condition's mean and 95% interval as text."""
    return intervals(lexevo.summarize(runs, measure=measure, by=by).set_index(by), digits)


def differences(runs: pd.DataFrame, by: str, baseline: object, digits: int = 3) -> pd.Series:
    """Each condition's rate less the baseline's as text. Runs with one `seed` are paired."""
    found = lexevo.contrast(runs, by, baseline=baseline).set_index(by)
    return intervals(found, digits, "difference")


def extinctions(runs: pd.DataFrame, by: str | list[str]) -> pd.Series:
    fates = runs.groupby(by, observed=True, sort=False)["extinct"]
    return fates.agg(lambda extinct: f"{extinct.sum()} of {len(extinct)}")


def table_of(columns: dict[str, pd.Series], keys: str | list[str]) -> pd.DataFrame:
    """A table with a row for each condition of the first column, in that column's order."""
    rows = next(iter(columns.values())).index
    table = pd.DataFrame(columns, rows).fillna("").reset_index(names=keys)
    return table.map(lambda cell: f"{cell:g}" if isinstance(cell, float) else cell)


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


def share_key(figure: Figure, axes: list, source: int = 0) -> None:
    """Replace the keys of all `axes` by that of one of them, in a row above the figure."""
    key = axes[source].get_legend()
    names = [text.get_text() for text in key.get_texts()]
    style = {"frameon": False, "fontsize": 9, "ncols": len(names)}
    figure.legend(key.legend_handles, names, loc="outside upper center", **style)
    drop_keys(*axes)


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
