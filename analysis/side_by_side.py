"""The paper's simulation beside the village, from scenarios/martin2011.py and village.py."""

import pandas as pd
from presenting import CHANCE, drop_keys, fates, intervals, panels, present

import lexevo


def tables(paper, village):
    summary = pd.concat([lexevo.summarize(paper), lexevo.summarize(village)], ignore_index=True)
    columns = {
        "Scenario": ["`martin2011`", "`village`"],
        "Generations": [results.settings().generations for results in (paper, village)],
        "Last rate": intervals(summary),
        "Extinct / fixed / censored": fates(summary),
        "Median time to extinction": summary["median_time"].astype(object).fillna("not reached"),
    }
    return [pd.DataFrame(columns)]


def figure(paper, village):
    whole, axes = panels("ab", ["One speaker", "The village of 34"], height=3.6, sharey=True)
    for results, ax in zip((paper, village), axes, strict=True):
        lexevo.plots.trajectories(results, chance=CHANCE, ax=ax)
    key = axes[0].get_legend()
    names = [text.get_text() for text in key.get_texts()]
    whole.legend(key.legend_handles, names, loc="outside right upper", frameon=False, fontsize=9)
    drop_keys(*axes)
    axes[1].set(ylabel="", ylim=(-0.02, 0.58))
    return whole


present(__doc__, tables, figure, studies=("martin2011", "village"))
