"""Word lists whose grammar is known, on which induction can be judged."""

from pathlib import Path

import numpy as np

import lexevo
from lexevo import Constraint

FEATURES = """\
	syl	son	cont	voice	nasal	lab	cor	dor	strid	ant	high	back	low
p	-	-	-	-	0	+	0	0	0	0	0	0	0
t	-	-	-	-	0	0	+	0	-	+	0	0	0
k	-	-	-	-	0	0	0	+	0	0	0	0	0
b	-	-	-	+	0	+	0	0	0	0	0	0	0
d	-	-	-	+	0	0	+	0	-	+	0	0	0
g	-	-	-	+	0	0	0	+	0	0	0	0	0
s	-	-	+	-	0	0	+	0	+	+	0	0	0
ʃ	-	-	+	-	0	0	+	0	+	-	0	0	0
m	-	+	-	0	+	+	0	0	0	0	0	0	0
n	-	+	-	0	+	0	+	0	0	+	0	0	0
l	-	+	+	0	0	0	+	0	0	+	0	0	0
i	+	+	0	0	0	0	0	0	0	0	+	-	-
e	+	+	0	0	0	0	0	0	0	0	-	-	-
a	+	+	0	0	0	0	0	0	0	0	-	+	+
o	+	+	0	0	0	0	0	0	0	0	-	+	-
u	+	+	0	0	0	0	0	0	0	0	+	+	-
"""
SEGMENTS = [line.split("\t")[0] for line in FEATURES.splitlines()[1:]]
# Each language's planted constraints, and the weight of length that gives words of some size.
PLANTED = {
    "local": ({"*[+nasal][-voice]": 4, "*[+syl][+syl]": 4, "*[+voice][+wb]": 3}, 2.6),
    "trigram": ({"*[+syl][-voice][+syl]": 4, "*[+wb][+nasal]": 3}, 2.75),
    "geminates": ({"*[-syl][=1]": 4}, 2.8),
    "sibilant harmony": (
        {
            Constraint("*[+ant][-ant]", "[+strid]"): 4,
            Constraint("*[-ant][+ant]", "[+strid]"): 4,
            "*[-syl][-syl]": 3,
        },
        2.35,
    ),
    "vowel harmony": (
        {
            Constraint("*[+back][-back]", "[+syl]"): 3,
            Constraint("*[-back][+back]", "[+syl]"): 3,
            "*[+syl][+syl]": 3,
        },
        2.6,
    ),
    "harmony in strict syllables": (
        {
            Constraint("*[+high][-high]", "[+syl]"): 4,
            Constraint("*[-high][+high]", "[+syl]"): 4,
            "*[+syl][+syl]": 6,
            "*[-syl][-syl]": 6,
        },
        1.6,
    ),
}


def write_features(folder):
    path = Path(folder, "features.txt")
    path.write_text(FEATURES, encoding="utf-8")
    return path


def planted_words(name, features, count, seed):
    constraints, length = PLANTED[name]
    grammar = lexevo.read_grammar({"*[-wb]": length} | constraints, features=features, max_length=9)
    return grammar.sample(count, seed=seed)


def independent_words(count, seed):
    """Segments of uneven frequency, drawn one by one, with a fixed chance of ending."""
    rng = np.random.default_rng(seed)
    chances = rng.dirichlet(np.full(len(SEGMENTS), 2.0))
    return [" ".join(rng.choice(SEGMENTS, size, p=chances)) for size in rng.geometric(0.25, count)]


def recovered(name, result):
    """The planted constraints that an induced one matches: the same counts in all short words."""
    features, rng = result.data.words.inventory.alphabet, np.random.default_rng(0)
    probes = [" ".join(rng.choice(SEGMENTS, size)) for size in rng.integers(1, 7, 2000)]
    planted = lexevo.read_grammar(PLANTED[name][0], features=features).violations(probes)
    found = result.grammar.violations(probes).to_numpy().T
    return [each for each, counts in planted.items() if (found == counts.to_numpy()).all(1).any()]


def sequences(result):
    """The induced constraints of more than one class."""
    notations = (each.notation for each in result.data.constraints)
    return [text for text in notations if text.count("[") + text.count("{") > 1]
