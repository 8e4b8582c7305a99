"""Do two villages that start with one lexicon come to differ, in their words or in their bias?"""

from command_line import read_arguments

quick, sweep = read_arguments(__doc__)
TIES = 48
links = [0, 24] if quick else [0, 1, 4, 24]
sweep(
    "villages",
    network="communities",
    speakers=24,
    degree=4,
    group_by="community",
    # With no links the network cannot be in one piece.
    points=[{"links": n, "mixing": n / TIES, "connected": n > 0} for n in links],
    labels=["links"],
    # The lower aptness is near the tipping point, where two villages might part ways.
    vary={"aptness": [1] if quick else [0.9, 1]},
    generations=100 if quick else 3000,
    replicates=2 if quick else 8,
    collect_every=25,
)
