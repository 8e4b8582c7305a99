"""Does a leak arise when nobody hands the learner a structure-blind constraint?

The design was fixed before the run. Pilots were used only for cost.

1. Seven learners, all else at its default: the paper's, the same with structure-sensitive
   constraints only as a control, `staged`, `selective` with and without a boundary cost, and the
   paper's and `selective` on a sample of about a tenth of the data.
2. Each learns Simplified English and English's whole phonology, from an unbiased and from a biased
   lexicon. English's is the attested one. The paper's Simplified English is unbiased, so its biased
   lexicon has the paper's long-run rate of 0.38.
3. One child: 200 children of each kind give the wug penalty for a geminate at a boundary, and its
   spread. A learner leaks if the penalty from the unbiased lexicon is above the control's, by its
   95% interval.
4. Evidence: that penalty in Simplified English of 1/64 to 16 times the size, and in the whole
   phonology the penalty of each pattern against how often chance would put it at a boundary.
5. Generations: the paper's chain of single speakers. Simplified English has 12 runs of 2,000
   generations. The whole phonology has 4 runs of 400, with a coinage for each concept in a
   generation, and is measured by the leak slope. Both give the mean of a run's second half.
"""

from functools import partial

import pandas as pd
from command_line import parse, run_part
from real_lists import shuffled

import lexevo

given = parse(__doc__)
quick, sweep = given.quick, partial(run_part, given, lexevo.sweep)
WHOLE, COMPOUNDS = "english-phonotactics", lexevo.read_compounds("english")


def learners(sample):
    return {
        "paper": {},
        "sensitive only": {"constraints": "sensitive"},
        "staged": {"learner": "staged"},
        "selective": {"learner": "selective"},
        "selective, no cost": {"learner": "selective", "boundary_cost": 0},
        "paper, sample": {"bottleneck": sample},
        "selective, sample": {"learner": "selective", "bottleneck": sample},
    }


def points(sample, biased):
    return [
        {"condition": f"{name} / {start}", "initial_rate": rate, **settings}
        for name, settings in learners(sample).items()
        for start, rate in {"unbiased": "chance", "biased": biased}.items()
    ]


sizes = [
    {"condition": name, "concepts": size // 2, "monomorphemes": size // 2, **settings}
    for name, settings in learners(None).items()
    if "sample" not in name
    for size in ([256, 4000] if quick else [64, 128, 256, 500, 1000, 2000, 4000, 16000, 64000])
]
newborn = {"network": "ring", "speakers": 6 if quick else 200, "generations": 0}
newborn |= {"collect_speakers_every": 1}
simple, whole = {"points": points(400, 0.38)}, {"points": points(6000, None), "language": WHOLE}
sweep("simple-children", **simple, **newborn)
sweep("whole-children", **whole, **newborn)
sweep("sizes", points=sizes, initial_rate="chance", **newborn)
lengths = {"generations": 4, "collect_every": 1, "replicates": 2}
sweep(
    "simple-chains",
    **simple,
    **lengths if quick else {"generations": 2000, "collect_every": 25, "replicates": 12},
)
sweep(
    "whole-chains",
    **whole,
    coinages=len(COMPOUNDS),
    **lengths if quick else {"generations": 400, "collect_every": 10, "replicates": 4},
)

# Weights times a row of this give a wug penalty: the mean score of possible compounds that violate
# the row's pattern, less that of the others.
language = lexevo.load_language(WHOLE)
violations = shuffled(language, COMPOUNDS, 1 if quick else 10)
contrasts = {
    name: violations[counts > 0].mean() - violations[counts == 0].mean()
    for name, counts in violations.items()
}
pd.DataFrame(contrasts).T.to_csv(given.out / "contrasts.csv")
language.phonotactics.to_csv(given.out / "patterns.csv")
