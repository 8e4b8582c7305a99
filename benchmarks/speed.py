"""The speed of a simulation, as ratios within one run. Use an otherwise idle machine.

    python benchmarks/speed.py [PART ...]

The parts are process, mechanisms, rules, meaning and memory.
"""

import argparse
import sys
import tempfile
import time
from types import FunctionType

import networkx as nx
import yardstick

import lexevo

RING = {"network": "ring", "speakers": 1000, "degree": 4}


class Purist(lexevo.Speaker):
    def score(self, word_class):
        return super().score(word_class) + 0.01 * word_class.violates


class Sceptic(lexevo.Speaker):
    doubt = lexevo.State(0.5)

    @lexevo.compiled
    def hear(self, concept, word):
        if word.violates and self.rng.random() < self.doubt:
            return False
        return self.compete(concept, word)


class Cautious(lexevo.Speaker):
    last = lexevo.State(None, per_concept=True)

    @lexevo.compiled
    def hear(self, concept, word):
        if word == self.last[concept]:
            return self.compete(concept, word)
        self.last[concept] = word
        return False


class Adaptive(lexevo.Speaker):
    doubt = lexevo.State(0.5)

    @lexevo.compiled
    def hear(self, concept, word):
        self.doubt += 0.001 * ((not word.violates) - self.doubt)
        if word.violates and self.rng.random() < self.doubt:
            return False
        return self.compete(concept, word)


RULES = {
    "reads a State": Sceptic,
    "writes a State for each concept": Cautious,
    "writes a State for the whole speaker": Adaptive,
}


def as_python(kind):
    """The same class without the mark."""
    return type(kind.__name__, (kind,), {"hear": FunctionType(kind.hear.__code__, globals())})


def each_generation(*actions, **details):
    return {"events": [{"generation": 1, "every": 1, "action": a, **details} for a in actions]}


def every_tenth(action, **details):
    return {"events": [{"generation": g, "action": action, **details} for g in range(10, 200, 10)]}


HALVES = {"groups": {"half": {"share": 0.5}}}
MECHANISMS = {
    "learner = optimum": {"learner": "optimum"},
    "learner = sga-printed": {"learner": "sga-printed"},
    "a subclass that overrides score": {"speaker_class": Purist},
    "network = complete": {"network": "complete", "degree": None},
    **{
        f"network = {family}": {"network": family}
        for family in ("lattice", "random", "small-world", "scale-free", "communities")
    },
    **{
        f"pairing = {rule}": {"network": "scale-free", "pairing": rule}
        for rule in ("hearer", "speaker")
    },
    "prestige = degree": {"network": "scale-free", "prestige": "degree"},
    "turnover = 0.5": {"turnover": 0.5},
    "teachers = neighbors": {"teachers": "neighbors"},
    "teachers = community": {"teachers": "community"},
    "bottleneck = 1000": {"bottleneck": 1000},
    "frequencies = zipf": {"frequencies": "zipf"},
    "learn_from = tokens": {"frequencies": "zipf", "learn_from": "tokens"},
    "coinage_source = lexicon": {"coinage_source": "lexicon"},
    "ten groups, measured apart": {
        "network": "communities",
        "communities": 10,
        "group_by": "community",
    },
    "groups with their own learners, and zealots": {
        "groups": {
            "sensitive": {"share": 0.3, "constraints": "sensitive"},
            "exact": {"share": 0.1, "learner": "optimum"},
            "zealots": {"share": 0.05, "zealot": True, "frozen": True},
        }
    },
    "rewiring every ten generations": every_tenth("rewire"),
    "migration every ten generations": HALVES | every_tenth("migrate", count=50),
    "loans every ten generations": HALVES | every_tenth("borrow", count=5, group="half"),
    "aptness = 1": {"aptness": 1},
    "lifespan = 2": {"lifespan": 2},
    "a new network in each generation, from a list": {
        "network": [nx.random_regular_graph(4, 1000, seed) for seed in range(201)],
        "speakers": None,
        "degree": None,
    },
    "1% of ties move in each generation": each_generation("reconnect", share=0.01),
    "1% of speakers arrive and leave in each generation": each_generation(
        "grow", "decline", share=0.01
    ),
    "word_histories = true": {"word_histories": True},
    "coinages_per_speaker = 200": {"coinages_per_speaker": 200, "generations": 30},
}


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def microseconds_each(settings, repeats=3):
    """For one speaker and one generation, once running: the median of some seeds."""
    times = []
    for seed in range(repeats):
        model = lexevo.SpeechCommunity(**{"generations": 200} | settings, rng=seed)
        model.step()
        times.append(seconds(model.run_model) / (model.generation - 1) / model.network.size)
    return 1e6 * sorted(times)[repeats // 2]


def lexevo_run(settings, *options, **environment):
    sets = [part for key, value in settings.items() for part in ("--set", f"{key}={value}")]
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "lexevo", "run", *options, *sets, "--out", f"{folder}/out"]
        return yardstick.run_process(*command, **environment)


def process():
    ring = RING | {"generations": 200}
    warm = min(lexevo_run(ring, "--no-report", "--threads", 2)[0] for _ in range(3))
    with tempfile.TemporaryDirectory() as empty:
        cold = lexevo_run({}, "village-with-meaning", NUMBA_CACHE_DIR=empty)[0]
    print(
        f"ring of 1,000 for 200 generations: {warm:.2f} s; first village, compiling: {cold:.1f} s"
    )
    # Plain C's time is in proportion to the generations.
    print(f"ring: {10 * yardstick.seconds(1000, 20) / warm:.1f} × as fast as plain C")
    print(f"first village: {cold / yardstick.seconds(1, 10_000):.1f} × plain C's 1 10000 1")


def mechanisms():
    for name, settings in MECHANISMS.items():
        # In turns, because the machine's pace drifts.
        ratios = [
            microseconds_each(RING | settings, 1) / microseconds_each(RING, 1) for _ in range(3)
        ]
        print(f"{name}: {sorted(ratios)[1]:.2f} × the default's time")


def rules():
    for place, settings in (("ring", RING), ("village", {"network": "karate"})):
        default = microseconds_each(settings)
        for name, kind in RULES.items():
            fast = microseconds_each(settings | {"speaker_class": kind})
            slow = microseconds_each(
                settings | {"speaker_class": as_python(kind), "generations": 2}, 1
            )
            print(
                f"{place}, a hear that {name}: {fast / default:.2f} × the default's time, "
                f"{slow / fast:,.0f} × as fast as in Python"
            )


def meaning():
    for speakers, generations in ((1000, 1000), (100_000, 50)):
        plain, apt = (
            lexevo_run(
                RING | {"speakers": speakers, "generations": generations, "aptness": aptness},
                "--no-report",
            )
            for aptness in (0, 1)
        )
        slower, larger = (with_it / without for with_it, without in zip(apt, plain, strict=True))
        print(f"aptness, {speakers:,} speakers: {slower:.2f} × the time, {larger:.2f} × the memory")


def memory():
    phonology = RING | {
        "language": "english-phonotactics",
        "learner": "optimum",
        "speakers": 10_000,
    }
    took, peak = lexevo_run(phonology | {"generations": 3}, "--no-report")
    print(f"10,000 speakers of a whole phonology for 3 generations: {took:.1f} s, {peak:.2f} GB")
    for speakers in (100_000, 1_000_000):
        took, peak = lexevo_run(RING | {"speakers": speakers, "generations": 5}, "--no-report")
        print(f"{speakers:,} speakers for 5 generations: {took:.1f} s, {peak:.2f} GB")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (process, mechanisms, rules, meaning, memory)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    arguments = parser.parse_args()
    for name in arguments.parts:
        parts[name]()
