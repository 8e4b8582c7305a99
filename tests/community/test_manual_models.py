"""The three models that the manual builds do what it says of them."""

import random
import runpy

import numpy as np
import pytest

from tests.docs.pages import ROOT, steps
from tests.sampling import Z, assert_same_mean, replicates, standard_error, trajectories


@pytest.fixture(scope="module")
def manual(tmp_path_factory):
    wanted = ("class Conformist", "adults = ", "class Namer")
    page = steps(ROOT / "docs/extending.md")
    blocks = [step.code for step in page if step.code.startswith(wanted)]
    assert [len(block.splitlines()) < 25 for block in blocks] == [True] * 3
    script = tmp_path_factory.mktemp("manual") / "examples.py"
    script.write_text("import lexevo\n" + "\n".join(blocks), encoding="utf-8")
    return runpy.run_path(str(script))


def plain_naming_game(size, seed):
    """Encounters until consensus, looked for after every `size` of them."""
    rng, inventories, encounters = random.Random(seed), [[] for _ in range(size)], 0
    while not encounters or any(words != inventories[0] for words in inventories):
        for _ in range(size):
            speaker, hearer = rng.sample(range(size), 2)
            encounters += 1
            inventories[speaker] = inventories[speaker] or [encounters]
            word = rng.choice(inventories[speaker])
            if word in inventories[hearer]:
                inventories[speaker], inventories[hearer] = [word], [word]
            else:
                inventories[hearer].append(word)
    return encounters


@pytest.mark.parametrize(
    ("size", "runs"),
    [(10, 300), (60, 60), *(pytest.param(n, 60, marks=pytest.mark.slow) for n in (300, 1000))],
)
@pytest.mark.thorough
def test_the_naming_game_takes_as_long_as_a_plain_one(manual, size, runs):
    ours = [manual["encounters_until_consensus"](size, seed) for seed in range(runs)]
    assert_same_mean(ours, [plain_naming_game(size, seed) for seed in range(3 * runs)])


def test_conformists_change_their_words_more_slowly(manual):
    settings = {"network": "karate", "concepts": 100, "encounters": 100, "generations": 20}
    ages = [
        trajectories(replicates(8, **settings, measures="word_age", **own), "word_age")[:, -1]
        for own in ({"speaker_class": manual["Conformist"]}, {})
    ]
    assert np.mean(ages[0] - ages[1]) > Z * standard_error(ages[0] - ages[1])


def test_adult_learners_have_weaker_grammars(manual):
    weights = manual["results"].groups.pivot(
        index="generation", columns="group", values="weight_*pp"
    )
    gaps = weights["others"] - weights["adults"]
    assert gaps.mean() > Z * standard_error(gaps)
