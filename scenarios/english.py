"""What does the model predict for real English, in a community with meaning and in one speaker?"""

from command_line import read_arguments

import lexevo

quick, sweep = read_arguments(__doc__)
COMPOUNDS = lexevo.load_language("english").attested.n


def point(condition, aptness, scale=1, **settings):
    concepts = round(scale * COMPOUNDS)
    # The defaults' proportions: a coinage for ten concepts, and an encounter for each.
    sizes = {"concepts": concepts, "coinages": round(concepts / 10), "encounters": concepts}
    return {"condition": condition, "aptness": aptness, **sizes, **settings}


common = {"language": "english", "initial_rate": "chance"}
common |= {"generations": 4 if quick else 3000, "collect_every": 1 if quick else 25}
sweep(
    "community",
    **common,
    network="complete",
    speakers=8,
    points=[
        *(point("all constraints", aptness) for aptness in ([1] if quick else [0.8, 1, 1.25])),
        point("attested start", 1, initial_rate=None),
        point("structure-sensitive only", 1, constraints="sensitive"),
        point("half the compounds", 1, scale=0.5),
    ],
    replicates=2 if quick else 6,
)
sweep("alone", **common, coinages=round(COMPOUNDS / 10), replicates=2 if quick else 32)
