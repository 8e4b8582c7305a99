"""When does the paper's mild, stable bias survive in a community?"""

from command_line import read_arguments

import lexevo

quick, options = read_arguments(__doc__)
results = lexevo.sweep(
    network="complete",
    vary={
        "speakers": [1, 4] if quick else [1, 2, 4, 8, 16],
        "encounter_selection": [0, 1] if quick else [0, 0.003, 0.01, 0.03, 0.1, 1],
    },
    # Each speaker coins as often as the paper's does, so a larger community is not just slower.
    coinages_per_speaker=200,
    generations=500 if quick else 2000,
    collect_every=20,
    replicates=2 if quick else 8,
    **options,
)
print(repr(results))
