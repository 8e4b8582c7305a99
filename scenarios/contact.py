"""After loans bring geminates into morphemes, how long does the bias in compounds last?"""

from command_line import read_arguments

import lexevo


def borrowing(loans, network, settled, watched):
    return {
        "network": network,
        "loans": loans,
        "arrival": settled,
        "events": [{"generation": settled, "action": "borrow", "count": loans}],
        "generations": settled + watched,
    }


quick, options = read_arguments(__doc__)
# The generations for the bias to settle, and those watched after the loans arrive.
alone, village = ((300, 600), (250, 100)) if quick else ((1000, 3000), (300, 1000))
amounts = [0, 2000] if quick else [0, 30, 100, 300, 1000, 2000]
results = lexevo.sweep(
    points=[
        *(borrowing(loans, "single", *alone) for loans in amounts),
        *(borrowing(loans, "karate", *village) for loans in [0, 2000]),
    ],
    labels=["loans", "arrival"],
    collect_every=10,
    replicates=3 if quick else 48,
    **options,
)
print(repr(results))
