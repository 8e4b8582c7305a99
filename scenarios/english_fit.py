"""Fitted to half of English's patterns, does the model predict the other half?

The design was fixed before the run. Pilots were used only for cost and settling time.

1. Four speakers with the learner `optimum` start from an unbiased lexicon, so that no run can
   remember a held-out value. A run is the mean of generations 1,000 to 2,000.
2. `calibrate` makes one wave of 96 runs, with sigma from 0.02 to 1 and aptness from 1 to 8 on log
   scales, and holds out a random half of the 43 patterns' O/E. The main fit is of the model's
   expected value, with a discrepancy of up to 0.3. Two fits without a discrepancy test the model,
   with and without the noise of a run.
3. The rivals are no leak (O/E = 1), one slope for all with the members' frequencies kept, and one
   O/E for all. They are fitted to the same half, by the least miss.
4. The miss is the root of the mean squared error in O/E, with weights 1 / (SE² + 0.05²). The model
   beats a rival if the 95% interval of the difference in held-out miss, from resampling the
   patterns, is below 0.
5. The same comparison is made on 1,000 random halvings, with the model's fixed points from
   `predict`, interpolated on a grid and fitted by the least miss. The 96 runs check those points.
"""

import math

import numpy as np
import pandas as pd
from command_line import parse, run_part
from real_lists import PREFIX, attested, community, fixed_point, ratios_by_slope, shuffled

import lexevo

FREE = {"sigma": (0.02, 1, "log"), "aptness": (1, 8, "log")}
FITS = {
    "test with run noise": {},
    "test of the expected value": {"target_runs": math.inf},
    "main": {"target_runs": math.inf, "discrepancy": (0, 0.3)},
}

given = parse(__doc__)
quick, compounds = given.quick, lexevo.read_compounds("english")
language = lexevo.load_language("english-phonotactics")
settings = community("english-phonotactics", len(compounds))
names = [PREFIX + name for name in language.restrictions[: 4 if quick else None]]
# Given as numbers, these are fitted as the design says. "attested" would fit the shuffle ratios.
known = language.attested_measures()
generations, tests = 4 if quick else 2000, {}
for name, allowances in FITS.items():
    if quick and name != "main":
        continue
    fit = run_part(
        given,
        lexevo.calibrate,
        "calibration",
        **settings | allowances,
        free=FREE,
        targets=known.values[names],
        covariance=known.covariance.loc[names, names],
        hold_out=0.5,
        samples=24 if quick else 96,
        waves=1,
        initial_rate="chance",
        generations=generations,
        since=generations // 2,
        # The later fits use the runs of the first.
        overwrite=given.overwrite and not tests,
    )
    tests[name] = {"p_fit": fit.p_fit, "p_held_out": fit.p_held_out}

sizes = {"sigma": 2, "aptness": 2} if quick else {"sigma": 10, "aptness": 12}
sigmas, aptnesses = (np.geomspace(*FREE[key][:2], sizes[key]) for key in FREE)
settings["measures"] = ["shuffle_ratios"]
grid = [fixed_point(settings, sigma=s, aptness=a) for s in sigmas for a in aptnesses]
violations = shuffled(language, compounds, 1 if quick else 20)
tables = {
    "tests": pd.DataFrame(tests).T,
    "posterior": fit.posterior,
    "draws": fit.draws,
    "targets": fit.targets.set_index("measure"),
    "simulated": fit.runs,
    "grid": pd.DataFrame(grid),
    "attested": attested(language),
    "slopes": ratios_by_slope(violations, language.phonotactics["stem_weight"]),
}
for name, table in tables.items():
    table.to_csv(given.out / f"{name}.csv")
