"""How does the amount that a learner hears change the bias of one speaker?"""

from command_line import read_arguments

quick, sweep = read_arguments(__doc__)
sweep(
    "alone",
    vary={"bottleneck": [None, 100] if quick else [None, 4000, 1000, 300, 100, 30, 10]},
    generations=600 if quick else 3000,
    replicates=2 if quick else 32,
    collect_every=25,
)
