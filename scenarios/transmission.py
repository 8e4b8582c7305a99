"""How do turnover, teachers and a bottleneck change the leak, for one speaker and the village?"""

from command_line import read_arguments

import lexevo

quick, options = read_arguments(__doc__)
turnover = [{"turnover": chance} for chance in ([0.1] if quick else [0.3, 0.1, 0.03])]
bottleneck = [{"bottleneck": n} for n in ([100] if quick else [4000, 1000, 300, 100, 30, 10])]
teachers = [{"teachers": source} for source in ["neighbors", "community"][: 1 if quick else 2]]
alone = {"network": "single", "generations": 600 if quick else 4000, "collect_every": 20}
village = {"network": "karate", "generations": 500, "collect_every": 2}
results = lexevo.sweep(
    points=[
        *(alone | change for change in [{}, *turnover, *bottleneck]),
        *(village | change for change in [{}, *turnover, *teachers, *bottleneck]),
    ],
    replicates=2 if quick else 24,
    **options,
)
print(repr(results))
