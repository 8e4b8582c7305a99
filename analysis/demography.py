"""The bias during and after a crash in numbers or an influx, from scenarios/demography.py."""

from presenting import CHANCE, differences, extinctions, means, panels, present, share_key, table_of

import lexevo

BASELINE = "undisturbed"


def history_of(results):
    """The measures, with the seeds that pair the runs, and when the disturbance starts and ends."""
    model = results.model.join(results.runs.set_index("run")["seed"], on="run")
    return model, model["onset"].iloc[0], model["relief"].iloc[0]


def tables(parts):
    model, onset, relief = history_of(parts["histories"])
    by, last = ["condition", "seed"], model["generation"].max()
    during = model[model["generation"] < relief]
    during = lexevo.outcomes(during, by=by, since=relief - (relief - onset) // 3)
    after = lexevo.outcomes(model, by=by, since=last - (last - relief) // 3)
    columns = {
        "Late in the disturbance": means(during, "condition", digits=2),
        "Minus the undisturbed": differences(during, "condition", BASELINE),
        "Long after": means(after, "condition", digits=2),
        "Minus the undisturbed then": differences(after, "condition", BASELINE),
        "Extinct": extinctions(after, "condition"),
    }
    return [table_of(columns, "History")]


def figure(parts):
    model, onset, relief = history_of(parts["histories"])
    names = [name for name in model["condition"].unique() if name != BASELINE]
    mosaic = "ab;cd" if len(names) > 2 else "ab"
    whole, axes = panels(mosaic, [name.capitalize() for name in names], height=6, sharey=True)
    for name, ax in zip(names, axes, strict=True):
        rows = model[model["condition"].isin([BASELINE, name])]
        rows = rows.assign(condition=rows["condition"].astype(str).replace(name, "disturbed"))
        lexevo.plots.trajectories(rows, by="condition", chance=CHANCE, ax=ax)
        ax.axvspan(onset, relief, color="0.92", zorder=0)
        ax.set(ylabel="Rate" * (ax in axes[::2]))
    share_key(whole, axes)
    return whole


present(__doc__, tables, figure)
