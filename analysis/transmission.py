"""One speaker's bias by the number of words that it hears, from scenarios/transmission.py."""

from presenting import CHANCE, differences, levels, means, panels, present, table_of

import lexevo

WHOLE = "each word once"


def runs_of(parts):
    model = parts["alone"].model
    heard = model["bottleneck"].map("{:,.0f}".format, na_action="ignore").fillna(WHOLE)
    return levels(model.assign(heard=heard), "heard")


def tables(parts):
    runs = runs_of(parts)
    columns = {
        "Level": means(runs, "heard"),
        "Minus the first row's": differences(runs, "heard", WHOLE),
        "Trend": means(runs, "heard", "trend"),
    }
    return [table_of(columns, "Words heard")]


def figure(parts):
    whole, (ax,) = panels("a", [], height=3.2)
    lexevo.plots.outcome(runs_of(parts), "heard", chance=CHANCE, ax=ax)
    ax.set_xticklabels(ax.get_xticklabels(), rotation=0, ha="center")
    ax.set(xlabel="Words heard", ylabel="Level", ylim=(0, 0.53))
    return whole


present(__doc__, tables, figure)
