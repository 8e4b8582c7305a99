"""The parts of the search, against enumeration of all strings over a small alphabet."""

from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize_scalar
from scipy.special import logsumexp, softmax

import lexevo
from lexevo import Constraint
from lexevo.phonology.notation import Inventory
from lexevo.phonotactics.induction.candidates import Ranking, Tier
from lexevo.phonotactics.induction.draft import Draft, Entry
from lexevo.phonotactics.induction.inducing import induce
from lexevo.phonotactics.induction.natural_classes import natural_classes
from lexevo.phonotactics.words import encode_words

TABLE = "\tsyl\tvoice\thigh\np\t-\t-\t0\nb\t-\t+\t0\ni\t+\t+\t+\na\t+\t+\t-\n"
LONGEST = 4
STRINGS = [" ".join(w) for n in range(1, LONGEST + 1) for w in product("pbia", repeat=n)]
CLASSES = st.sampled_from(["[-wb]", "[+wb]", "[+syl]", "[-syl]", "[+voice]", "[^+high]", "{a}"])
CONSTRAINTS = st.builds(
    Constraint,
    st.lists(CLASSES, min_size=1, max_size=3).map("".join) | st.just("[-syl][=1]"),
    st.sampled_from(["[]", "[+syl]", "[+voice]"]),
)


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    path = tmp_path_factory.mktemp("small") / "features.txt"
    path.write_text(TABLE)
    return path


def counts_of(constraints, table):
    grammar = lexevo.read_grammar(dict.fromkeys(constraints, 0), features=table)
    return grammar.violations(STRINGS).to_numpy()


def enumerated_gain(logs, counts, frequencies):
    def loss(weight):
        return weight * frequencies @ counts + frequencies.sum() * logsumexp(logs - weight * counts)

    return -min(minimize_scalar(loss, bounds=(0, 40), options={"xatol": 1e-9}).fun, loss(40), 0)


def random_draft(table, constraints, seed):
    rng = np.random.default_rng(seed)
    frequencies = rng.poisson(rng.gamma(0.3, 3, len(STRINGS))) + np.eye(len(STRINGS))[0]
    words = encode_words(dict(zip(STRINGS, frequencies, strict=True)), table, counted=True)
    draft, weights = Draft.empty(words, 1.0, LONGEST), rng.uniform(0, 2, len(constraints))
    for constraint, weight in zip(constraints, weights, strict=True):
        draft = draft.adding(Entry(constraint, 0), draft.extension(constraint), weight)
    return draft, softmax(-counts_of(constraints, table) @ weights)


@settings(max_examples=60)
@given(st.lists(CONSTRAINTS, min_size=1, max_size=4, unique=True), CONSTRAINTS, st.integers(0, 99))
def test_a_gain_equals_that_from_enumeration(table, present, candidate, seed):
    draft, chances = random_draft(table, present, seed)
    counts, frequencies = counts_of([candidate], table)[:, 0], draft.words.frequencies
    gain, _ = draft.gain(draft.extension(candidate), frequencies @ counts)
    assert gain == pytest.approx(enumerated_gain(np.log(chances), counts, frequencies), abs=1e-6)


@settings(max_examples=12)
@given(
    st.lists(CONSTRAINTS, min_size=1, max_size=4, unique=True),
    st.sampled_from(["[]", "[+syl]", "[+voice]"]),
    st.integers(0, 99),
)
def test_candidates_have_their_true_observed_and_expected_counts(table, present, name, seed):
    draft, chances = random_draft(table, present, seed)
    tier = Tier(name, draft.words, natural_classes(draft.words.inventory))
    tier.count(draft.sums)
    found = [c for n in (1, 2, 3) for c in tier.candidates(n, Ranking(draft.total, 0.0, 1.0))]
    counts = counts_of([each.constraint for each in found], table)
    assert [each.observed for each in found] == pytest.approx(draft.words.frequencies @ counts)
    assert [each.expected for each in found] == pytest.approx(draft.total * chances @ counts)


def test_the_first_constraint_has_the_greatest_gain_of_all_classes(table):
    frequencies = np.array(
        [0.2 ** word.count("i") * 0.6 ** word.count("p") * 50 for word in STRINGS]
    )
    words, first = dict(zip(STRINGS, frequencies, strict=True)), []
    induce(words, features=table, progress=lambda *found: first.append(found))
    length = lexevo.learn(words, features=table, constraints=["*[-wb]"], sigma=10)
    logs = length.predictions["log_probability"].to_numpy()
    classes = natural_classes(Inventory.load(table)).descriptions
    gains = [enumerated_gain(logs, each, frequencies) for each in counts_of(classes, table).T]
    assert first[0][0].notation == "*" + classes[np.argmax(gains)]
    assert first[0][1] == pytest.approx(max(gains), rel=1e-3)


def test_every_natural_class_is_found_under_a_shortest_description(features):
    inventory = Inventory.load(features)
    values = [sign + name for name in inventory.feature_names[:-2] for sign in "+-"]
    holders, shortest = {value: inventory.members(f"[{value}]") for value in values}, {}
    for size in (4, 3, 2, 1):
        for chosen in combinations(values, size):
            shortest[frozenset.intersection(*map(holders.get, chosen))] = size
    del shortest[frozenset()]
    classes = natural_classes(inventory)
    found = {}
    for name, row in zip(classes.descriptions, classes.members, strict=True):
        assert inventory.members(name) == set(np.flatnonzero(row))
        found[inventory.members(name)] = name.count(",") + 1 + name.count("^")
    assert len(found) == len(classes.descriptions)
    assert all(found[members] <= size for members, size in shortest.items())


def test_each_segment_is_a_class_even_where_there_are_too_many_to_list(features, monkeypatch):
    monkeypatch.setattr("lexevo.phonotactics.induction.natural_classes.MOST_CONJUNCTIONS", 10)
    members = natural_classes(Inventory.load(features)).members
    assert members[members.sum(axis=1) == 1].any(axis=0).all()
    assert len(members) < 10 + 10 + 17


def test_the_known_gain_on_english_onsets(shared_data):
    folder = shared_data / "maxent" / "induction" / "daland"
    words = encode_words(
        folder / "EnglishLearningData.txt", folder / "EnglishFeatures.txt", counted=True
    )
    draft, length = Draft.empty(words, 1e6, 3), Constraint("*[-wb]")
    entry = Entry(length, len(words.symbols) - len(words.words))
    draft, _ = draft.adding(entry, draft.extension(length), 0).finished()
    gain, _ = draft.gain(draft.extension(Constraint("*{DH Z ZH}")), 107)
    assert gain == pytest.approx(4612.3, abs=0.05)
