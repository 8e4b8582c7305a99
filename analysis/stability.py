"""The level of the bias by aptness and size of community, from scenarios/stability.py."""

import pandas as pd
from presenting import CHANCE, intervals, levels, panels, present

import lexevo

BY = ["aptness", "speakers"]


def by_size(parts):
    sizes = sorted(filter(str.isdigit, parts), key=int)
    return [parts[size].model.assign(speakers=int(size)) for size in sizes]


def runs_of(parts):
    return pd.concat([levels(model, BY) for model in by_size(parts)], ignore_index=True)


def tables(parts):
    runs = runs_of(parts)
    summary = lexevo.summarize(runs, by=BY).set_index(BY)
    trends = lexevo.summarize(runs, measure="trend", by=BY).set_index(BY)
    cells = runs.groupby(BY)
    # An interval from two or three runs says less than the runs themselves do.
    each = cells["violation_rate"].agg(lambda rates: ", ".join(f"{r:.2f}" for r in sorted(rates)))
    text = intervals(summary, 2).where(summary["runs"] > 3, each)
    text += (trends["high"] < 0).map({True: " ↓", False: ""})
    text += (trends["low"] > 0).map({True: " ↑", False: ""})
    extinct = cells["extinct"].sum()
    text += extinct.map(lambda count: f", {count} extinct" * bool(count))
    text = text.mask(extinct == summary["runs"], "all extinct")
    table = text.unstack(fill_value="not run").rename(index="{:g}".format)
    counts = summary["runs"].groupby("speakers").max()
    table.columns = [f"N = {size:,} ({counts[size]} runs)" for size in table]
    return [table.reset_index(names="Aptness")]


def figure(parts):
    models = by_size(parts)
    shown = [models[0], models[len(models) // 2], models[-1]]
    titles = ["The level", *(f"N = {model['speakers'].iloc[0]:,}" for model in shown)]
    titles.append(f"N = {parts['longer'].settings().speakers} at aptness 1, followed for longer")
    layout = {"height": 8.4, "height_ratios": [1.4, 1, 0.9]}
    whole, (summary, *histories, longer) = panels("aaa;bcd;eee", titles, **layout)
    runs = runs_of(parts)
    runs["aptness"] = runs["aptness"].map("{:g}".format)
    lexevo.plots.outcome(runs, "aptness", by="speakers", chance=CHANCE, ax=summary)
    summary.set(xlabel="Aptness", ylabel="Level", ylim=(-0.03, 0.6))
    for model, ax in zip(shown, histories, strict=True):
        rows = model[model["aptness"].isin([0.5, 1])]
        lexevo.plots.trajectories(rows, by="aptness", chance=CHANCE, ax=ax)
        ax.set(ylim=(-0.02, 0.56), ylabel="Rate" * (ax is histories[0]))
    for ax in histories[:-1]:
        ax.get_legend().remove()
    lexevo.plots.trajectories(parts["longer"], chance=CHANCE, ax=longer)
    longer.set_ylabel("Rate")
    longer.get_legend().remove()
    return whole


present(__doc__, tables, figure)
