"""How far two villages part in words and in bias, from scenarios/dialects.py."""

from presenting import CHANCE, drop_keys, levels, means, panels, present, table_of

import lexevo

BY = ["aptness", "links"]


def runs_of(results):
    """Each run's level, its F_ST, and the gap between the levels of its two villages."""
    groups = results.groups
    late = groups[groups["generation"] >= groups["generation"].max() / 2]
    villages = late.groupby(["run", "group"], observed=True)["violation_rate"].mean().unstack()
    runs = levels(results.model, BY)
    gaps = villages.max(axis=1) - villages.min(axis=1)
    return runs.assign(fst=levels(results.model, BY, "fst")["fst"], gap=runs["run"].map(gaps))


def tables(parts):
    runs = runs_of(parts["villages"])
    columns = {
        "F_ST of words": means(runs, BY, "fst", 2),
        "Gap in level": means(runs, BY, "gap"),
        "Largest gap": runs.groupby(BY)["gap"].max().map("{:.3f}".format),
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
    for measure, label, ax in [("fst", "$F_{ST}$", axes[0]), ("gap", "Gap in level", axes[1])]:
        lexevo.plots.outcome(runs, "links", measure=measure, by="aptness", ax=ax)
        ax.set_xlabel("Ties between the villages, of 48")
        ax.set_ylabel(label, parse_math=True)
    for count, ax in zip(links, axes[2:], strict=True):
        rows = groups[(groups["aptness"] == aptness) & (groups["links"] == count)]
        rows = rows[rows["replicate"] < 4].rename(columns={"replicate": "pair"})
        lexevo.plots.trajectories(rows, by="pair", chance=CHANCE, mean=False, ax=ax)
        ax.set(ylim=(-0.02, 0.56), ylabel="Rate in each village")
    drop_keys(axes[0], *axes[2:])
    return whole


present(__doc__, tables, figure)
