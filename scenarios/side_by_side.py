"""The three built-in scenarios: one speaker, the village, and the village with meaning."""

from command_line import read_arguments

quick, sweep = read_arguments(__doc__)
for scenario, replicates, generations in [
    ("martin2011", 32, 3000),
    ("village", 16, 300),
    ("village-with-meaning", 16, 3000),
]:
    sweep(
        scenario,
        scenario,
        generations=250 if quick else generations,
        replicates=2 if quick else replicates,
        collect_every=5,
    )
