"""Can two linked communities with one prior keep opposite biases? How much contact ends that?"""

from command_line import read_arguments

import lexevo


def starting_at(low, high):
    groups = {
        "low": {"attribute": "community", "value": 0, "initial_rate": low},
        "high": {"attribute": "community", "value": 1, "initial_rate": high},
    }
    return {"start": f"{low} and {high}", "groups": groups}


quick, options = read_arguments(__doc__)
results = lexevo.sweep(
    network="communities",
    speakers=32,
    degree=6,
    points=[starting_at(0, 1), starting_at(0.3, 0.7)],
    labels=["start"],
    vary={"mixing": [0.05, 0.5] if quick else [0, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5]},
    generations=200 if quick else 600,
    collect_every=5,
    replicates=2 if quick else 24,
    **options,
)
print(repr(results))
