"""Which settings matter for the level of the bias?

The design was fixed before the run. Pilots were used only for cost.

Simplified English is learned by `optimum`, whose prior is the one setting sigma. The level is the
mean rate of geminates over generations 500 to 1,000. Sobol's indices come from 64 base points and
2 replicates, for one speaker and for a community in which everyone talks to everyone. The ranges
are those below. A setting matters if the interval of its total index lies above 0.05, and can be
fixed if that interval lies below 0.05.
"""

from command_line import parse, run_part

import lexevo

ALONE = {
    "sigma": (0.03, 1, "log"),
    "aptness": (0, 2),
    "coinage_selection": (0, 1),
    "coinages": (100, 800, "log"),
    "turnover": (0.2, 1),
    "monomorphemes": (500, 8000, "log"),
}
TOGETHER = ALONE | {"encounter_selection": (0, 1), "speakers": (2, 12, "log")}

given = parse(__doc__)
generations = 20 if given.quick else 1000
for part, free, network in [("alone", ALONE, "single"), ("community", TOGETHER, "complete")]:
    if given.quick:
        free = {key: free[key] for key in ("sigma", "coinage_selection", "speakers") if key in free}
    found = run_part(
        given,
        lexevo.sensitivity,
        part,
        free=free,
        network=network,
        learner="optimum",
        generations=generations,
        since=generations // 2,
        collect_every=generations // 20,
        samples=8 if given.quick else 64,
    )
    for name, table in {"indices": found.of(), "chance": found.chance, "runs": found.runs}.items():
        table.to_csv(given.out / f"{part}_{name}.csv")
