"""Can a few speakers with structure-blind constraints tip the rest, from the hubs or the edge?"""

from command_line import read_arguments


def leaky(size, place):
    group = {"size": size, "by": "degree", "lowest": place == "edge", "constraints": "all"}
    return {"leaky": size, "place": place, "groups": {"leaky": group}}


quick, sweep = read_arguments(__doc__)
sizes = [8] if quick else [1, 4, 16]
sweep(
    "village",
    network="karate",
    constraints="sensitive",
    points=[
        {"leaky": 0, "place": "nobody"},
        *(leaky(size, place) for place in ("hubs", "edge") for size in sizes),
    ],
    labels=["leaky", "place"],
    generations=260 if quick else 350,
    collect_every=10,
    replicates=2 if quick else 32,
)
