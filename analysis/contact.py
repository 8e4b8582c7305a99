"""What becomes of the bias after loans arrive, from scenarios/contact.py."""

import pandas as pd
from presenting import CHANCE, differences, levels, means, panels, present, table_of

import lexevo

TITLES = {"alone": "One speaker", "community": "A community with meaning"}


def since_loans(results):
    """The measures, with the seeds that pair the runs, and generations counted from the loans."""
    model = results.model.join(results.runs.set_index("run")["seed"], on="run")
    return model.assign(generation=model["generation"] - model["arrival"])


def table_for(results):
    model = since_loans(results)
    runs = levels(model[model["generation"] >= 0], ["loans", "seed"])
    columns = {
        "Level": means(runs, "loans"),
        "Minus that with no loans": differences(runs, "loans", 0),
        "Trend": means(runs, "loans", "trend"),
    }
    return table_of(columns, "Loans")


def tables(parts):
    both = {title: table_for(parts[name]) for name, title in TITLES.items()}
    return [pd.concat(both, names=["Who"]).reset_index(0)]


def figure(parts):
    whole, axes = panels("ab", list(TITLES.values()), height=3.7, sharey=True)
    for name, ax in zip(TITLES, axes, strict=True):
        model = since_loans(parts[name])
        rows = model[model["loans"].isin([0, 300, 2000])]
        lexevo.plots.trajectories(rows, by="loans", chance=CHANCE, ax=ax)
        ax.axvline(0, color="black", linewidth=0.8)
        ax.set(xlabel="Generations since the loans", ylabel="Rate" * (ax is axes[0]))
    axes[0].get_legend().remove()
    return whole


present(__doc__, tables, figure)
