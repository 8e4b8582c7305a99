"""The model against its rivals on English's held-out patterns, from scenarios/english_fit.py."""

from functools import cache

import numpy as np
import pandas as pd
from matplotlib.ticker import StrMethodFormatter
from misses import (
    MODEL,
    NO_LEAK,
    ONE_RATIO,
    ONE_SLOPE,
    best,
    misses,
    plot_patterns,
    squared_errors,
    weights,
)
from presenting import intervals, panels, plain, present, table_of
from scipy.interpolate import RegularGridInterpolator

import lexevo

LANGUAGE = "english-phonotactics"
SETTINGS, HALVINGS, FINE = ["sigma", "aptness"], 1000, 60


def fixed_points(parts, places, measure="observed_expected"):
    """The fixed points of the patterns' O/E at any `places`, from those on the grid."""
    grid, names = parts["grid"].sort_values(SETTINGS), parts["targets"].index
    axes = [np.log(grid[key].unique()) for key in SETTINGS]
    values = (
        grid[names.str.replace("observed_expected", measure)]
        .to_numpy()
        .reshape(*map(len, axes), -1)
    )
    method = "cubic" if min(map(len, axes)) > 3 else "linear"
    between = RegularGridInterpolator(axes, values, method, bounds_error=False, fill_value=None)
    return pd.DataFrame(between(np.log(places[SETTINGS].to_numpy())), columns=names)


@cache
def without_margins(slopes):
    """O/E in proportion to e^(−slope·penalty) alone, as under a frozen grammar. Like the model,
    this lets members become rarer. It was added after the other results had been seen."""
    penalties = lexevo.load_language(LANGUAGE).phonotactics["stem_weight"].rename("*{}+".format)
    grammars = {slope: (slope * penalties).to_dict() for slope in slopes}
    found = {s: lexevo.predict(language=LANGUAGE, weights=w).measures for s, w in grammars.items()}
    return pd.DataFrame(found).T


def candidates(parts):
    """Every prediction that each account can make, in rows."""
    grid, names = parts["grid"], parts["targets"].index
    axes = [np.geomspace(grid[key].min(), grid[key].max(), FINE) for key in SETTINGS]
    places = pd.MultiIndex.from_product(axes, names=SETTINGS)
    ratios = np.linspace(0.5, 1.2, 141)
    return {
        MODEL: fixed_points(parts, places.to_frame()).set_axis(places),
        NO_LEAK: pd.DataFrame(1.0, [0], names),
        ONE_SLOPE: parts["slopes"][names],
        ONE_RATIO: pd.DataFrame(dict.fromkeys(names, ratios), ratios),
        "One slope, members free": without_margins(tuple(parts["slopes"].index))[names],
        # This too was added after the other results had been seen.
        "The model, by its shuffle ratios": fixed_points(parts, places.to_frame(), "shuffle_ratio"),
    }


def halves(parts):
    attested, held_out = parts["attested"].loc[parts["targets"].index], parts["targets"]["held_out"]
    return attested[~held_out], attested[held_out]


def predictions(parts):
    """Each account's predictions from the fitted half. The model's are those of `calibrate`."""
    fitted, _ = halves(parts)
    chosen = {name: rows.loc[best(rows, fitted)] for name, rows in candidates(parts).items()}
    return pd.DataFrame(chosen | {MODEL: parts["targets"]["predicted"]}).T


def over_halvings(parts):
    """Each pattern's mean squared error when it is held out, and each halving's held-out miss."""
    attested, rng = pd.concat(halves(parts)), np.random.default_rng(1)
    held = rng.permuted(np.tile(np.arange(len(attested)) % 2 == 0, (HALVINGS, 1)), axis=1)
    own, squares, miss = weights(attested).to_numpy(), {}, {}
    for name, rows in candidates(parts).items():
        errors = squared_errors(rows, attested).to_numpy()
        unseen = errors[((~held * own) @ errors.T).argmin(axis=1)] * held
        squares[name] = unseen.sum(axis=0) / held.sum(axis=0)
        miss[name] = np.sqrt(unseen @ own / (held @ own))
    return pd.DataFrame(squares, attested.index).T, pd.DataFrame(miss)


def checks(parts):
    fitted, held_out = halves(parts)
    runs, names, slopes = parts["simulated"], parts["targets"].index, parts["slopes"]
    deficits = pd.DataFrame({"run": runs[names].mean(axis=1)})
    deficits = 1 - deficits.assign(theory=fixed_points(parts, runs).mean(axis=1))
    high = runs["aptness"] >= 1.5
    given = {
        "Patterns fitted; held out": f"{len(fitted)}; {len(held_out)}",
        **intervals(parts["posterior"], 2, "median").add_prefix("Posterior of "),
        "The one slope": f"{best(slopes, fitted):.3f}",
    }
    given["Least miss on all patterns: σ; aptness"] = "{:.2f}; {:.2f}".format(
        *best(candidates(parts)[MODEL], pd.concat([fitted, held_out]))
    )
    for name, test in parts["tests"].drop("main").iterrows():
        given[f"p of the {name}: fitted; held out"] = "{:.2g}; {:.2g}".format(*test)
    for label, rows in {"under 1.5": deficits[~high], "1.5 or more": deficits[high]}.items():
        key = f"Mean of 1 − O/E at aptness {label}: {len(rows)} runs; their fixed points"
        given[key] = "{:.3f}; {:.3f}".format(*rows.mean())
    return table_of({"Value": pd.Series(given)}, "Quantity")


def tables(parts):
    fitted, held_out = halves(parts)
    squares, miss = over_halvings(parts)
    wins = miss.gt(miss[MODEL], axis=0).mean().drop(MODEL).map("{:.0%}".format)
    repeated = misses(squares, pd.concat([fitted, held_out])) | {"The model wins in": wins}
    return [
        table_of(misses(squared_errors(predictions(parts), held_out), held_out), "Held-out half"),
        table_of(repeated, f"{HALVINGS:,} halvings"),
        checks(parts),
    ]


def figure(parts):
    titles = ["The ridge", "The model's predictions", "One slope's predictions"]
    whole, (ridge, *scatters) = panels("abc", titles, height=3.9)
    fitted, held_out = halves(parts)
    draws, model = parts["draws"], candidates(parts)[MODEL]
    ridge.plot(draws["sigma"], draws["aptness"], ".", markersize=2, alpha=0.3)
    mean = model.mean(axis=1).unstack("sigma")
    levels = [0.7, 0.8, 0.9, 0.95, 0.98]
    lines = ridge.contour(mean.columns, mean.index, mean, levels, colors="grey", linewidths=0.8)
    ridge.set(xscale="log", yscale="log", xlabel="σ", ylabel="Aptness")
    ridge.clabel(lines, fontsize=8)
    ridge.set(xticks=[0.02, 0.05, 0.1, 0.2, 0.5, 1], yticks=[1, 2, 4, 8])
    for axis in (ridge.xaxis, ridge.yaxis):
        axis.set_major_formatter(StrMethodFormatter("{x:g}"))
    for ax, (_, row) in zip(
        scatters, predictions(parts).loc[[MODEL, ONE_SLOPE]].iterrows(), strict=True
    ):
        plot_patterns(ax, row, fitted, "fitted")
        plot_patterns(ax, row, held_out, "held out", color="C2")
        ax.set(xlim=(0.7, 1.08), ylim=(0.3, 1.5))
    scatters[0].legend(frameon=False, fontsize=9, loc="upper left")
    for ax in whole.axes:
        plain(ax)
    return whole


present(__doc__, tables, figure)
