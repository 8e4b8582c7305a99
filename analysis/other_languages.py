"""English's fitted values, tried on other languages, from scenarios/other_languages.py."""

import pandas as pd
from misses import MODEL, NO_LEAK, ONE_SLOPE, best, misses, plot_patterns, squared_errors
from presenting import intervals, panels, plain, present, table_of

LEAST_EXPECTED, SLOPE = 10, "leak_slope"


def by_language(table):
    return {name: rows.set_index("measure") for name, rows in table.groupby(level=0, sort=False)}


def patterns_of(rows):
    return rows[rows["expected"] >= LEAST_EXPECTED]


def miss_table(parts):
    targets = parts["english_targets"]
    fitted = parts["english_attested"].loc[targets.index[~targets["held_out"]]]
    slope, slopes = best(parts["english_slopes"], fitted), by_language(parts["slopes"])
    found = {}
    for name, rows in by_language(parts["predictions"]).items():
        rows, one_slope = patterns_of(rows), slopes[name].rename(columns=float)[slope]
        found[name] = {"Patterns": len(rows)}
        for size, label in {"own": "", "scaled": ", at English's sizes"}.items():
            accounts = pd.DataFrame({MODEL: rows[size], NO_LEAK: 1.0, ONE_SLOPE: one_slope}).T
            miss, difference = misses(squared_errors(accounts, rows), rows).values()
            found[name] |= {f"The model's miss{label}": miss[MODEL]}
            found[name] |= {f"Less no leak's{label}": difference[NO_LEAK]}
            if size == "own":
                found[name]["Less one slope's"] = difference[ONE_SLOPE]
    return pd.DataFrame(found).T.reset_index(names="Language")


def slope_table(parts):
    rows = parts["predictions"].query("measure == @SLOPE")
    margin, three = 1.96 * rows["standard_error"], "{:.3f}".format
    attested = rows.assign(low=rows["value"] - margin, high=rows["value"] + margin)
    simulated = rows["simulated"].map(three) + " ± " + rows["simulated_error"].map(three)
    columns = {
        "Compounds": rows["compounds"].map("{:,}".format),
        "Stems": rows["stems"].map("{:,}".format),
        "Attested slope": intervals(attested, column="value"),
        "Predicted": rows["own"].map(three),
        "At English's sizes": rows["scaled"].map(three),
        "One draw: fixed point; simulated": rows["first_draw"].map(three) + "; " + simulated,
    }
    return table_of(columns, "Language")


def tables(parts):
    sizes = parts["sizes"].set_index("stems", append=True)[SLOPE].map("{:.3f}".format)
    by_size = table_of({"Predicted slope": sizes}, ["English's compounds ×", "Its stems ×"])
    return [miss_table(parts), slope_table(parts), by_size]


def figure(parts):
    languages = by_language(parts["predictions"])
    mosaic = "abcd"[: len(languages)]
    whole, axes = panels(mosaic, list(languages), height=3.4, sharex=True, sharey=True)
    for ax, rows in zip(axes, map(patterns_of, languages.values()), strict=True):
        plot_patterns(ax, rows["own"], rows, "")
        ax.set(ylim=(0, 2))
        ax.label_outer()
        plain(ax)
    return whole


present(__doc__, tables, figure)
