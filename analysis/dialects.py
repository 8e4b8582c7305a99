"""How far two villages part in words and in bias, from scenarios/dialects.py."""

from presenting import CHANCE, drop_keys, extinctions, levels, means, panels, present, table_of

import lexevo

BY = ["aptness", "links"]


def runs_of(results):
    """Each run's level, and how far its two villages differ in their words and their levels."""
    groups = results.groups
    late = groups[groups["generation"] >= groups["generation"].max() / 2]
    villages = late.groupby(["run", "group"], observed=True)["violation_rate"].mean().unstack()
    runs = levels(results.model, BY)
    gaps = villages.max(axis=1) - villages.min(axis=1)
    # With two equal groups, diversity is the mean of that within them and that between them.
    model = results.model.eval("unlike = diversity * (1 + fst)")
    words = {name: levels(model, BY, name)[name] for name in ("unlike", "fst")}
    return runs.assign(**words, gap=runs["run"].map(gaps))


def tables(parts):
    runs = runs_of(parts["villages"])
    columns = {
        "Words that differ": means(runs, BY, "unlike"),
        "F_ST": runs.groupby(BY)["fst"].mean().map("{:.2f}".format),
        "Gap in level": means(runs, BY, "gap"),
        "Extinct": extinctions(runs, BY),
        "Level of both": means(runs, BY, digits=2),
        "Trend": means(runs, BY, "trend", 2),
    }
    return [table_of(columns, ["Aptness", "Ties between"])]


def figure(parts):
    results = parts["villages"]
    runs, groups = runs_of(results), results.groups
    runs["links"] = runs["links"].astype(str)
    aptness, links = groups["aptness"].min(), sorted(set(groups["links"]))[:2]
    titles = ["Difference in words", "Difference in bias"]
    titles += [f"Ties between: {count}, at aptness {aptness:g}" for count in links]
    whole, axes = panels("ab;cd", titles, height=6.4)
    labels = {"unlike": "Share of words that differ", "gap": "Gap in level"}
    for (measure, label), ax in zip(labels.items(), axes[:2], strict=True):
        lexevo.plots.outcome(runs, "links", measure=measure, by="aptness", ax=ax)
        ax.set(xlabel="Ties between the villages, of 48", ylabel=label)
    for count, ax in zip(links, axes[2:], strict=True):
        rows = groups[(groups["aptness"] == aptness) & (groups["links"] == count)]
        rows = rows[rows["replicate"] < 4]
        rows = rows.assign(pair=rows["replicate"].astype(str))
        lexevo.plots.trajectories(rows, by="pair", chance=CHANCE, mean=False, ax=ax)
        ax.set(ylim=(-0.02, 0.56), ylabel="Rate in each village")
    drop_keys(axes[0], *axes[2:])
    return whole


present(__doc__, tables, figure)
