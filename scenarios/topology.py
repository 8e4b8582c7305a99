"""At equal size and degree, does the shape of a network change the outcome, or its pace?"""

from command_line import read_arguments

import lexevo

quick, options = read_arguments(__doc__)
families = ["random-regular", "ring"] + ([] if quick else ["lattice", "small-world", "scale-free"])
results = lexevo.sweep(
    points=[
        *({"condition": name, "network": name, "speakers": 64, "degree": 4} for name in families),
        {"condition": "karate rewired", "network": "karate", "rewired": True},
        {"condition": "karate", "network": "karate"},
    ],
    vary={"pairing": ["link"] if quick else ["link", "hearer", "speaker"]},
    generations=320 if quick else 400,
    collect_every=10 if quick else 2,
    replicates=2 if quick else 16,
    **options,
)
print(repr(results))
