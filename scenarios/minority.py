"""Can a few speakers with structure-blind constraints tip the rest, from the hubs or the edge?"""

from command_line import read_arguments

import lexevo


def leaky(size, place):
    group = {"size": size, "by": "degree", "lowest": place == "edge", "constraints": "all"}
    return {"leaky": size, "place": place, "groups": {"leaky": group}}


quick, options = read_arguments(__doc__)
sizes = [8] if quick else [1, 2, 4, 8, 16]
results = lexevo.sweep(
    network="karate",
    constraints="sensitive",
    points=[
        {"leaky": 0, "place": "nobody"},
        *(leaky(size, place) for place in ("hubs", "edge") for size in sizes),
    ],
    labels=["leaky", "place"],
    generations=260 if quick else 400,
    collect_every=10,
    replicates=3 if quick else 64,
    **options,
)
print(repr(results))
