"""Population size against selection strength, with the theory, from scenarios/size.py."""

import numpy as np
from presenting import CHANCE, intervals, panels, plain, present

import lexevo

SELECTION = "encounter_selection"
# The axis of A − 1 is linear below this, so that it can show zero.
LINEAR_BELOW = 0.003


def second_half(results):
    return results.settings().generations // 2


def tables(results):
    summary = lexevo.summarize(results, since=second_half(results))
    extinct = (summary["extinct"] * summary["runs"]).round().astype(int)
    cells = intervals(summary, 2) + extinct.map(lambda count: f", {count} extinct" * bool(count))
    table = summary.assign(cell=cells).pivot(index=SELECTION, columns="speakers", values="cell")
    table = table.rename(index="{:g}".format, columns="N = {}".format)
    return [table.reset_index(names="s")]


def figure(results):
    titles = ["Mean rate", "Against the theory for rare coinage", "Corrected for frequent coinage"]
    whole, (grid, *overlays) = panels("ab;ac", titles, height=6, width_ratios=[1, 1.35])
    since = second_half(results)
    lexevo.plots.phase_diagram(results, "speakers", SELECTION, since=since, chance=CHANCE, ax=grid)
    grid.set(xlabel="Speakers, N", ylabel="Selection in encounters, s")

    runs = lexevo.outcomes(results, since=since)
    coinages = results.settings().coinages_per_speaker
    corrected = {
        (size, s): lexevo.predict(
            network="complete", speakers=size, coinages_per_speaker=coinages, **{SELECTION: s}
        ).amplification
        for size, s in set(zip(runs["speakers"], runs[SELECTION], strict=True))
    }
    excesses = {
        "A − 1 = s(N − 1)": runs[SELECTION] * (runs["speakers"] - 1),
        "A − 1 = s(N − 1)K / (N − 1 + K)": runs[["speakers", SELECTION]].apply(
            lambda run: corrected[tuple(run)] - 1, axis=1
        ),
    }
    # Under weak selection the prediction depends on A alone, so one speaker gives the whole curve.
    along = np.r_[0, 0.003, 0.01, np.arange(0.015, 0.05, 0.005), 0.1, 15]
    predictions = [lexevo.predict(coinage_selection=1 + excess) for excess in along]
    for ax, (label, excess) in zip(overlays, excesses.items(), strict=True):
        styles = ["kx", "C0s", "C1D", "C2^", "C3v"]
        for (size, rows), style in zip(runs.groupby("speakers"), styles, strict=False):
            points = excess[rows.index], rows["violation_rate"]
            ax.plot(*points, style, ms=4, mfc="none", alpha=0.8, label=f"N = {size}")
        ax.plot(along, [found.expected_rate for found in predictions], "k", lw=1.2, label="theory")
        ax.set_xscale("symlog", linthresh=LINEAR_BELOW, linscale=0.5)
        ax.set_xticks([0, 0.01, 0.1, 1, 10], ["0", "0.01", "0.1", "1", "10"])
        ax.set(xlabel=label, ylabel="Violation rate", xlim=(-0.001, 20), ylim=(-0.02, CHANCE))
        plain(ax)
    overlays[0].legend(frameon=False, fontsize=9)
    return whole


present(__doc__, tables, figure)
