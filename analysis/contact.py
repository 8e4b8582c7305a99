"""What becomes of the bias after loans arrive, from scenarios/contact.py."""

import numpy as np
import pandas as pd
from presenting import CHANCE, count_of, intervals, panels, present

import lexevo


def since_loans(results, network):
    """One network's runs, with generations counted from the loans' arrival."""
    model = results.model[results.model["network"] == network]
    return model.assign(generation=model["generation"] - model["arrival"])


def table_for(model):
    after = model[model["generation"] > 0]
    watched = after["generation"].max()
    before = model[model["generation"] <= 0]
    # A run that never gets to chance is censored, and all are watched equally long.
    at_chance = after["generation"].where(after["violation_rate"] >= CHANCE, np.inf)
    waits = at_chance.groupby([after["loans"], after["run"]]).min()
    medians = waits.groupby("loans").quantile(0.5, interpolation="lower")
    late = lexevo.summarize(after, by="loans", since=watched // 2).set_index("loans")
    columns = {
        "Rate on arrival": lexevo.summarize(before, by="loans")
        .set_index("loans")["mean"]
        .map("{:.3f}".format),
        "Late rate": intervals(late),
        "Reached chance": np.isfinite(waits).groupby("loans").agg(count_of),
        "Median wait": medians.map(lambda n: f"{n:.0f}" if n <= watched else f"over {watched}"),
    }
    return pd.DataFrame(columns).reset_index(names="Loans")


def tables(results):
    names = {"single": "One speaker", "karate": "Village"}
    parts = {name: table_for(since_loans(results, network)) for network, name in names.items()}
    return [pd.concat(parts, names=["Community"]).reset_index(0)]


def figure(results):
    alone, village = since_loans(results, "single"), since_loans(results, "karate")
    titles = ["One speaker", "The village", "One speaker, long after the loans"]
    whole, axes = panels("ab;cc", titles, height=6.2)
    for rows, ax in zip((alone, village), axes[:2], strict=True):
        ends = rows[rows["loans"].isin([0, rows["loans"].max()])]
        lexevo.plots.trajectories(ends, by="loans", chance=CHANCE, ax=ax)
        ax.axvline(0, color="black", linewidth=0.8)
        ax.set(xlabel="Generations since the loans", ylim=(-0.02, 0.65))
    axes[0].get_legend().remove()
    axes[1].set_ylabel("")
    since = alone["generation"].max() // 2
    lexevo.plots.outcome(alone, "loans", since=since, chance=CHANCE, ax=axes[2])
    axes[2].set(xlabel="Loans with a geminate, beside 2,000 native morphemes without")
    axes[2].set_ylabel("Late rate")
    axes[2].get_legend().remove()
    return whole


present(__doc__, tables, figure)
