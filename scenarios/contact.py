"""After loans bring geminates into morphemes, does the bias in compounds last?"""

from command_line import read_arguments

quick, sweep = read_arguments(__doc__)
arrival, watched = (100, 300) if quick else (1000, 2000)


def borrowing(amounts):
    points = [
        {"loans": n, "events": [{"generation": arrival, "action": "borrow", "count": n}]}
        for n in ([0, 2000] if quick else amounts)
    ]
    return {
        "points": [point | {"arrival": arrival} for point in points],
        "labels": ["loans", "arrival"],
        "generations": arrival + watched,
        "collect_every": 25,
        "paired": True,
    }


sweep("alone", **borrowing([0, 100, 300, 1000, 2000]), replicates=2 if quick else 32)
sweep(
    "community",
    **borrowing([0, 300, 2000]),
    network="complete",
    speakers=2 if quick else 16,
    aptness=1,
    replicates=2 if quick else 8,
)
