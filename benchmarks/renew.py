"""Time simulations, and renew the marked tables of docs/speed.md. Use an otherwise idle machine.

    python benchmarks/renew.py [simulation] [phonologies] [release]

`release` compares this version with 0.1.0, which it takes from the repository's history.
"""

import io
import os
import platform
import re
import subprocess
import sys
import tarfile
import tempfile
import time
from importlib.metadata import version
from pathlib import Path
from statistics import median

import networkx as nx
import yardstick
from llvmlite import binding
from plain_mesa import PlainCommunity

import lexevo
from lexevo.maxent.learners.lanes import native_lanes
from lexevo.threads import available_cores

ROOT = Path(__file__).parents[1]
PAGE = ROOT / "docs" / "speed.md"
RELEASE = "bbf2bd1"
RING = {"network": "ring", "speakers": 1000, "degree": 4}
DIVERSE = {"network": "ring", "speakers": 1300, "degree": 6, "generations": 200}
VILLAGE = {"network": "karate"}
WITHOUT_AVX_512 = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": ""}
# It prints the microseconds for a speaker and a generation, once running.
TIMED = """
import sys, time, lexevo
class Listener(lexevo.Speaker):
    def hear(self, concept, word):
        return super().hear(concept, word)
settings, listens = eval(sys.argv[1]), sys.argv[2] == "True"
kind = Listener if listens else lexevo.Speaker
model = lexevo.SpeechCommunity(rng=1, speaker_class=kind, **settings)
model.step()
start = time.perf_counter()
model.run_model()
print(1e6 * (time.perf_counter() - start) / (model.generation - 1) / model.network.size)
"""


def each(settings, source=ROOT, listens=False, **environment):
    command = [sys.executable, "-W", "ignore", "-c", TIMED, repr(settings), str(listens)]
    environment = os.environ | environment
    done = subprocess.run(command, cwd=source, env=environment, check=True, stdout=subprocess.PIPE)
    return float(done.stdout)


def in_turns(*timings, rounds=3):
    """The median of each, taken in turns so that all meet the machine in the same state."""
    return [
        median(times)
        for times in zip(*([f() for f in timings] for _ in range(rounds)), strict=True)
    ]


def shown(number):
    return f"{number:,.0f}" if number >= 100 else f"{number:.3g}"


def header(*names):
    return f"| {' | '.join(names)} |\n{'|---' * len(names)}|"


def machine():
    cpuinfo = Path("/proc/cpuinfo")
    names = re.findall(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else []
    libraries = ", ".join(f"{name} {version(name)}" for name in ("Mesa", "Numba"))
    return (
        f"Measured on {available_cores()} cores of {names[0] if names else platform.processor()} "
        f"({binding.get_host_cpu_name()}, {32 * native_lanes()}-bit vectors), under "
        f"{platform.system()}, Python {platform.python_version()}, {libraries}."
    )


def simulation():
    runs = {
        "1,000-speaker ring, two threads": RING | {"generations": 200, "threads": 2},
        "The same, one thread": RING | {"generations": 200, "threads": 1},
        "100,000-speaker ring": RING | {"speakers": 100_000, "generations": 20},
        "The village": VILLAGE | {"generations": 300},
        "One speaker, one replicate": {"generations": 10_000},
    }
    mesa, start = PlainCommunity(nx.circulant_graph(30, (1, 2)), rng=1), time.perf_counter()
    mesa.step()
    in_mesa = 1e6 * (time.perf_counter() - start) / 30
    yield header("Run", "Generations", "Time", "Plain C's time", "× plain C", "× plain Mesa")
    for name, settings in runs.items():
        ours, plain = in_turns(lambda s=settings: each(s), yardstick.microseconds_each)
        cells = f"{settings['generations']:,}", f"{shown(ours)} µs", f"{plain:.0f} µs"
        ratios = f"{plain / ours:.3g}", f"{float(f'{in_mesa / ours:.2g}'):,.0f}"
        yield f"| {name} | {' | '.join(cells + ratios)} |"


def phonologies():
    english = lexevo.load_language("english-phonotactics")
    found = lexevo.discover("english", draws=100, seed=1).constraints
    on_tiers = [test for test in found if test.constraint.tier != "[]"]
    by_row = sorted(found, key=lambda test: int(test.name[1:]))
    fifty = [test for test in by_row if test not in on_tiers][: 50 - len(on_tiers)] + on_tiers
    yield header("Language", "Classes", "`optimum`", "`sga`", "`staged`", "`selective`")
    with tempfile.TemporaryDirectory() as folder:
        languages = {f"`english-phonotactics`, with {len(english.restrictions)}": english.name}
        for tests in (fifty, found):
            rows = (f"{t.constraint.notation}\t{t.constraint.tier}\t{t.weight}\n" for t in tests)
            Path(folder, f"{len(tests)}.tsv").write_text(
                "constraint\ttier\tweight\n" + "".join(rows)
            )
            path = Path(folder, f"{len(tests)}.toml")
            lists = 'compounds = "english"\nmonomorphemes = "english"\n'
            path.write_text(f'{lists}phonotactics = "{len(tests)}.tsv"')
            languages[f"{len(tests)} induced constraints, on three tiers"] = str(path)
        for name, language in languages.items():
            classes, cells = len(lexevo.load_language(language).counts), []
            for learner, work in (("optimum", 400), ("sga", 30), ("staged", 8), ("selective", 4)):
                settings = VILLAGE | {"language": language, "learner": learner}
                settings["generations"] = 4 + work * 2000 // max(classes, 2000)
                rounds = 3 if work > 10 and classes < 100_000 else 1
                ours, plain = in_turns(
                    lambda s=settings: each(s), yardstick.microseconds_each, rounds=rounds
                )
                cells.append(shown(float(f"{ours / plain:.2g}")))
            yield f"| {name} | {classes:,} | {' | '.join(cells)} |"


def release():
    small = DIVERSE | {"speakers": 41, "generations": 2000}
    english = VILLAGE | {"language": "english", "generations": 400}
    runs = {
        "A ring of 1,300 with degree 6": (DIVERSE, {}),
        "A ring of 41 with degree 6": (small, {}),
        "The village in `english`": (english, {}),
        "The ring of 1,300, without AVX-512": (DIVERSE, WITHOUT_AVX_512),
        "The ring of 41, without AVX-512": (small, WITHOUT_AVX_512),
        "The village in `english`, without AVX-512": (english, WITHOUT_AVX_512),
        "The village with a `hear` in plain Python": (
            VILLAGE | {"generations": 30},
            {"listens": True},
        ),
    }
    yield header("Run", "Now", "0.1.0", "× as fast")
    with tempfile.TemporaryDirectory() as old:
        archive = subprocess.run(
            ["git", "archive", RELEASE, "lexevo"], cwd=ROOT, check=True, stdout=subprocess.PIPE
        )
        with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
            files.extractall(old, filter="data")
        for name, (settings, options) in runs.items():
            now, then = in_turns(
                *(lambda at=at, s=settings, o=options: each(s, at, **o) for at in (ROOT, old))
            )
            yield f"| {name} | {shown(now)} µs | {shown(then)} µs | {then / now:.2f} |"


if __name__ == "__main__":
    parts = {part.__name__: part for part in (simulation, phonologies, release)}
    for name in sys.argv[1:] or parts:
        table = "\n".join(parts[name]()) + f"\n\n{machine()}"
        print(table, flush=True)
        marked = rf"(?s)(?<=<!-- {name} -->).*?(?=<!-- end -->)"
        PAGE.write_text(
            re.sub(marked, f"\n\n{table}\n\n", PAGE.read_text(encoding="utf-8")), encoding="utf-8"
        )
