"""How near `predict` comes to the long-run mean of simulations."""

import argparse

import pandas as pd
from presenting import intervals, markdown

import lexevo

KARATE = {"network": "karate"}
RING = {"network": "ring", "speakers": 32, "degree": 2}
FREQUENT = {"coinages_per_speaker": 200}


def complete(speakers):
    return {"network": "complete", "speakers": speakers}


def frozen(weight):
    return {"weights": {"*p+p": weight}}


def weak(selection):
    return FREQUENT | {"encounter_selection": selection}


WITHOUT_MEANING = {
    "One speaker": {},
    "Complete 4, frequent, s = 0.01": complete(4) | weak(0.01),
    "Complete 16, frequent, s = 0.003": complete(16) | weak(0.003),
    "Complete 16, frequent, s = 0.01": complete(16) | weak(0.01),
    "Complete 4, frozen at 0.3": complete(4) | frozen(0.3),
    "Complete 16, frequent, frozen at 0.1": complete(16) | FREQUENT | frozen(0.1),
    "Complete 16, frequent, frozen at 1": complete(16) | FREQUENT | frozen(1),
    "Karate": KARATE,
    "Karate, frozen at 0.05": KARATE | frozen(0.05),
    "Karate, frequent, frozen at 0.1": KARATE | FREQUENT | frozen(0.1),
    "Ring 32, frequent, frozen at 0.1": RING | FREQUENT | frozen(0.1),
}
WITH_MEANING = {
    "One speaker, τ = 1": {"aptness": 1},
    "Complete 4, τ = 1": complete(4) | {"aptness": 1},
    **{f"Karate, τ = {tau}": KARATE | {"aptness": tau} for tau in (0.5, 0.9, 1, 2)},
    "One speaker, τ = 0.5, frozen at 1": frozen(1) | {"aptness": 0.5},
    "Complete 4, τ = 0.5, frozen at 1": complete(4) | frozen(1) | {"aptness": 0.5},
    "Karate, τ = 0.5, frozen at 1": KARATE | frozen(1) | {"aptness": 0.5},
    "Karate, τ = 1, frozen at 1": KARATE | frozen(1) | {"aptness": 1},
    "Karate, τ = 1, δ = 0.1, frozen at 1": KARATE | frozen(1) | {"aptness": 1, "obsolescence": 0.1},
    "Complete 4, δ = 0.03, frozen at 1": complete(4) | frozen(1) | {"obsolescence": 0.03},
    "Complete 16, frequent, τ = 1, frozen at 1": complete(16)
    | FREQUENT
    | frozen(1)
    | {"aptness": 1},
    "Ring 32, τ = 1, frozen at 1": RING | frozen(1) | {"aptness": 1},
}


# The scenarios of each table, with the number and the length of their runs.
TABLES = {"plain": (WITHOUT_MEANING, 12, 6000), "meaning": (WITH_MEANING, 6, 4000)}


def compared(name, settings, replicates, generations):
    # A frozen grammar feeds nothing back, so its runs vary little.
    replicates = max(3, replicates // 3) if "weights" in settings else replicates
    results = lexevo.run(
        **settings,
        generations=generations,
        collect_every=20,
        collect_speakers_every=0,
        replicates=replicates,
        seed=1,
    )
    prediction = lexevo.predict(**settings)
    low, high = prediction.likely_range
    return {
        "Scenario": name,
        "Predicted": f"{prediction.expected_rate:.3f}",
        "Likely range": "outside" if prediction.outside else f"{low:.2f} to {high:.2f}",
        "Simulated": intervals(lexevo.summarize(results, since=generations // 2))[0],
    }


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("table", choices=TABLES)
cases, *size = TABLES[parser.parse_args().table]
print(markdown(pd.DataFrame([compared(*case, *size) for case in cases.items()])))
