"""Over which aptnesses and sizes of community does the bias stay mild and stable?"""

from command_line import read_arguments

quick, sweep = read_arguments(__doc__)
GRID = [0, 0.5, 0.8, 0.9, 1, 1.25, 2]
# The replicates and aptnesses at each size. A run's cost is in proportion to its size.
DESIGN = {
    1: (32, GRID),
    4: (8, GRID),
    16: (6, GRID),
    100: (3, [0.5, 0.8, 1, 2]),
    1000: (2, [0.5, 1]),
}
if quick:
    DESIGN = {1: (2, [0, 1]), 4: (2, [0, 1])}


def generations(speakers, aptness):
    if quick:
        return 400
    # Communities with little meaning lose their geminates early, and so need less time.
    if speakers >= 16 and aptness <= 0.5:
        return 1000
    return 2000 if speakers == 1000 else 3000


for speakers, (replicates, aptnesses) in DESIGN.items():
    sweep(
        str(speakers),
        network="complete",
        speakers=speakers,
        points=[{"aptness": a, "generations": generations(speakers, a)} for a in aptnesses],
        replicates=replicates,
        collect_every=25,
    )

# This part was added because all three of these runs were falling when they ended above.
# A longer run begins as the shorter one did.
sweep(
    "longer",
    network="complete",
    speakers=4 if quick else 100,
    aptness=1,
    generations=50 if quick else 9000,
    replicates=2 if quick else 3,
    collect_every=25,
)
