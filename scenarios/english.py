"""What does the model predict for real English, alone and in a community?"""

from command_line import read_arguments

import lexevo

# Compounds and monomorphemes, as multiples of the bundled lists.
SIZES = [(1, 1), (0.5, 1), (2, 1), (1, 0.5), (1, 2), (0.5, 0.5), (2, 2)]


def points(quick):
    english = lexevo.load_language("english")
    compounds, monomorphemes = english.attested.n, english.attested.within.n

    def lexicon(compound_scale=1, monomorpheme_scale=1):
        concepts = round(compound_scale * compounds)
        return {
            "concepts": concepts,
            "monomorphemes": round(monomorpheme_scale * monomorphemes),
            # The defaults' proportions: a coinage for ten concepts, and an encounter for each.
            "coinages": round(concepts / 10),
            "encounters": concepts,
        }

    alone = {"network": "single", "initial_rate": "chance", "generations": 4 if quick else 4000}
    alone["collect_every"] = 1 if quick else 20
    together = {"network": "karate", "generations": 2 if quick else 300}
    together["collect_every"] = 1 if quick else 5
    return [
        *(alone | lexicon(*size) | {"condition": "alone"} for size in SIZES),
        alone | lexicon() | {"condition": "attested start", "initial_rate": None},
        alone | lexicon() | {"condition": "community"} | together,
    ]


quick, options = read_arguments(__doc__)
results = lexevo.sweep(
    language="english",
    points=points(quick),
    vary={"constraints": ["all", "sensitive"]},
    replicates=2 if quick else 32,
    **options | {"report": False},  # It would draw runs of 300 and of 4,000 generations together.
)
print(repr(results))
