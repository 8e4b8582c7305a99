"""Users' rules mean the same whether they are compiled or run as Python."""

import copy
import math
from types import FunctionType, SimpleNamespace

import networkx as nx
import numpy as np
import pytest

import lexevo
from lexevo import InputError, Speaker, SpeechCommunity, State, compiled
from tests.sampling import assert_mean, assert_same_mean, assert_share, finished, measured

SMALL = {"network": nx.lollipop_graph(4, 2), "concepts": 12, "monomorphemes": 12}
BUSY = SMALL | {"coinages": 20, "encounters": 25, "generations": 3, "collect_speakers_every": 0}
OPTIONS = SimpleNamespace(bias=0.25, table={"weight": 2}, by_concept=np.arange(12) / 4)


def as_python(kind):
    """The same class without the mark."""

    def unmarked(f):
        return FunctionType(f.__code__, f.__globals__, None, f.__defaults__, f.__closure__)

    marked = {n: unmarked(f) for n, f in vars(kind).items() if hasattr(f, "lexevo_source")}
    return type(kind.__name__, (kind,), marked)


def runs_compiled(model):
    rules = model.population.rules
    return bool(rules.compiled) and not rules.in_python


class Sceptic(Speaker):
    doubt = State(0.5)

    @compiled
    def hear(self, concept, word):
        if word.violates and self.rng.random() < self.doubt:
            return False
        return super().hear(concept, word)


class Tiring(Speaker):
    """Its state ties concepts together, and its score follows that state."""

    changes = State(0)
    last = State(None, per_concept=True)

    @compiled
    def hear(self, concept, word):
        again, self.last[concept] = word == self.last[concept], word
        if again and self.compete(concept, word):
            self.changes += 1

    @compiled
    def score(self, word_class):
        return super().score(word_class) + self.changes * word_class.violates


class Gossip(Speaker):
    coined = State(0, inherited=True)

    @compiled
    def talk_to(self, hearer, concept):
        for listener in (hearer, self.random.choice(self.neighbors)):
            listener.hear(concept, self.lexicon[concept])

    @compiled
    def coin(self, concept):
        word = super().coin(concept // 2)
        self.coined += word is not None

    @compiled
    def step(self):
        if self.rng.normal(1, 2) > 2:
            concept = self.rng.integers(len(self.lexicon))
            self.lexicon[concept] = self.model.new_word(concept, "p+p")


@pytest.mark.parametrize(
    "kind", [Sceptic, Tiring, pytest.param(Gossip, marks=pytest.mark.thorough)]
)
def test_a_compiled_rule_agrees_with_its_python_self(kind):
    def outcomes(kind, runs):
        models = [finished(**BUSY, speaker_class=kind, rng=seed) for seed in range(runs)]
        columns = ["violation_rate", "agreement", *kind.declared_state.keys() - {"last", "doubt"}]
        return models[0], [measured(model)[columns].iloc[-1] for model in models]

    (fast, ours), (slow, theirs) = outcomes(kind, 200), outcomes(as_python(kind), 100)
    assert runs_compiled(fast)
    assert not slow.population.rules.compiled
    assert_same_mean(ours, theirs)


def logistic(x, slope=1.0):
    return 1 / (1 + math.exp(-slope * x))


class Reader(Speaker):
    """Draws no random number, so both ways must give exactly the same."""

    total = State(0.0, inherited=True)
    flag = State(False, per_concept=True)
    kept = State([], capacity=4, inherited=True)
    oldest = State(None, inherited=True)
    level = 3

    def __init__(self, model):
        super().__init__(model)
        self.size = self.index + 0.5

    @property
    def twice(self):
        return 2 * self.size

    def share(self, word, concept=0):
        return sum(n.lexicon[concept] == word for n in self.informants) / len(self.informants)

    @compiled
    def step(self):
        word, best = self.lexicon[-1], None
        for other in self.neighbors:
            if best is None or other.violation_rate > best.violation_rate:
                best = other
        total = best.index + self.share(word, concept=11) + self.twice + self.level
        total += word.aptness + word.age + word.born + word.concept + self.age
        total += logistic(self.score(word.word_class), slope=OPTIONS.bias) * OPTIONS.table["weight"]
        total += self.grammar.weights["*pp"] + OPTIONS.by_concept[self.model.generation]
        total += (self.group == "few") + (word.word_class.name in ("p+p", "pp")) + self.zealot
        total += max(w.age for w in self.lexicon if w.violates or w.concept == 0)
        total += any(isinstance(n, Reader) and 0 < n.index <= 2 for n in self.model.speakers)
        total += 2**-self.level + np.sqrt(self.model.encounters) + -7 // 2 + abs(-7 % 3)
        for concept, each in enumerate(self.lexicon):
            self.flag[concept] = not each.violates and concept != 3
        self.oldest = self.oldest or word
        if len(self.kept) == 4:
            self.kept.remove(self.kept[1])
            total += self.kept.pop(0).age
        if word not in self.kept:
            self.kept.append(word)
        count = 0
        while True:
            count += 1
            if count >= len(self.kept):
                break
        self.total += total + count + self.oldest.age + sum(self.flag) + self.kept.index(word)
        self.grammar.weights["*tp"] += 1
        self.encounter_selection = 0.5


@pytest.mark.thorough
def test_what_a_compiled_rule_reads_and_writes_is_what_python_does():
    settings = BUSY | {"aptness": 1, "turnover": 0.5, "groups": {"few": {"size": 2}}}
    settings |= {"generations": 11, "coinages": 300}
    fast, slow = (finished(**settings, speaker_class=kind) for kind in (Reader, as_python(Reader)))
    assert runs_compiled(fast)
    assert np.allclose(measured(fast), measured(slow), rtol=1e-12)
    assert [s.total for s in fast.speakers] == pytest.approx([s.total for s in slow.speakers])
    assert [list(s.kept) for s in fast.speakers] == [list(s.kept) for s in slow.speakers]
    assert max(len(s.kept) for s in fast.speakers) > 1


class Dice(Speaker):
    draws = State(0.0, per_concept=True)

    @compiled
    def step(self):
        rng, random = self.rng, self.random
        self.draws[0], self.draws[1] = rng.random(), rng.uniform(2, 4)
        self.draws[2], self.draws[3] = rng.integers(4), random.randint(1, 6)
        self.draws[4], self.draws[5] = rng.normal(1, scale=3), rng.exponential(2)
        self.draws[6], self.draws[7] = random.choice((1, 2, 9)), random.expovariate(4)
        self.draws[8] = rng.choice(self.neighbors).index == (self.index + 1) % 4000


def test_random_numbers_have_their_distributions():
    model = finished(
        network="ring", speakers=4000, concepts=9, encounters=0, speaker_class=Dice, generations=1
    )
    draws = np.array([speaker.draws[:] for speaker in model.speakers])
    means = [0.5, 3, 1.5, 3.5, 1, 2, 4, 0.25, 0.25]
    assert_mean(draws, means)
    assert_mean((draws - means) ** 2, [1 / 12, 1 / 3, 1.25, 35 / 12, 9, 4, 38 / 3, 1 / 16, 3 / 16])
    assert_mean((draws[:, 0] - 0.5) * (draws[:, 1] - 3), 0)


class Counter(Speaker):
    heard = State(0, per_concept=True)

    @compiled
    def hear(self, concept, word):
        self.heard[concept] += 1
        self.compete(concept, word)


@pytest.mark.parametrize("kind", [Sceptic, Counter, Tiring])
def test_one_seed_gives_one_result_on_any_number_of_threads(kind):
    settings = {"network": "ring", "speakers": 200, "coinages": 20_000, "generations": 2}
    one, two = (finished(**settings, speaker_class=kind, threads=n) for n in (1, 2))
    assert measured(one).equals(measured(two))


@pytest.mark.parametrize("kind", [Counter, {0: as_python(Counter), "others": Counter}])
def test_a_compiled_hear_gets_every_word_said_as_often_as_its_concept(kind):
    settings = BUSY | {"frequencies": "zipf", "encounters": 2000, "coinages": 0, "generations": 1}
    model = finished(**settings, speaker_class=kind)
    heard = np.sum([speaker.heard[:] for speaker in model.speakers], axis=0)
    assert heard.sum() == 12_000
    assert_share(heard / 12_000, model.concept_frequencies, 12_000)
    assert model.population.rules.compiled


@pytest.mark.parametrize(
    ("kind", "ties", "agreement"),
    [(Sceptic, 0, 0), (Counter, 0, 1), (Tiring, 1, 1), (Gossip, 0, 1)],
)
def test_encounters_keep_their_order_wherever_it_could_matter(kind, ties, agreement):
    rules = SpeechCommunity(**SMALL, speaker_class=kind).population.rules.compiled["encounters"]
    assert (rules.ties_concepts, rules.acts_on_agreement) == (ties, agreement)


def test_topics_are_drawn_afresh_in_each_generation():
    model = SpeechCommunity(network="star", speakers=2, speaker_class=Counter, rng=1)
    surpluses = []
    for _ in range(2):
        model.step()
        surpluses.append(np.sum([speaker.heard[:] for speaker in model.speakers], axis=0) - 2)
    assert_mean(surpluses[0] * surpluses[1], 0)


@pytest.mark.thorough
def test_each_class_keeps_its_own_rule_and_starting_state():
    class Certain(Sceptic):
        doubt = 1

    start = {"initial_rate": 0, "groups": {"source": {"nodes": [0], "initial_rate": 1}}}
    model = finished(
        network=nx.DiGraph([(0, 1), (0, 2), (0, 3)]),
        **start,
        concepts=12,
        coinages=0,
        encounter_selection=0,
        speaker_class={1: Certain, 2: Sceptic},
        generations=2,
    )
    assert [speaker.violation_rate for speaker in model.speakers] == [1, 0, 1, 1]
    assert measured(model)["doubt"].tolist() == [0.75] * 3


def test_a_value_from_python_is_read_afresh_in_each_generation(monkeypatch):
    model = SpeechCommunity(**BUSY, groups={"few": {"size": 2}}, speaker_class=Reader, rng=1)
    twin = copy.deepcopy(model)
    model.step()
    twin.speakers[2].size += 10
    monkeypatch.setattr(OPTIONS, "by_concept", OPTIONS.by_concept + 1)
    twin.step()
    gaps = [b.total - a.total for a, b in zip(model.speakers, twin.speakers, strict=True)]
    assert gaps == pytest.approx([1, 1, 21, 1, 1, 1])


def test_a_python_rule_is_never_skipped_by_a_compiled_one():
    calls = []

    class Listener(Speaker):
        def hear(self, concept, word):
            calls.append(self.node)

    with pytest.warns(UserWarning, match="talk_to runs as Python"):
        finished(**BUSY, speaker_class={"others": Gossip, 5: Listener})
    assert set(calls) == {5}


def test_words_that_compiled_rules_make_enter_the_histories_and_change_nothing():
    plain, told = (
        finished(**BUSY, speaker_class=Gossip, word_histories=on) for on in (False, True)
    )
    assert measured(plain).equals(measured(told))
    assert len(told.history.words()) == 12 + told.population.coining_dates.serials.sum()


LOG = []


def prints(self):
    print(self.age)


def logs(self):
    LOG.append(1)


def writes_attribute(self):
    self.seen = 1


def draws_unseeded(self):
    self.x = np.random.random()  # noqa: NPY002


def recurs(self):
    self.step()


def mixes_kinds(self):
    self.x = self.lexicon[0]


def indexes_by_fraction(self):
    self.x = self.lexicon[self.x].age


def tries(self):
    try:
        pass
    finally:
        pass


def misspells(self):
    self.x = self.lexicon[0].violate


@pytest.mark.parametrize(
    ("step", "reason"),
    [
        (prints, "cannot call print"),
        (logs, "cannot call LOG.append"),
        (writes_attribute, "cannot write seen.*State"),
        (draws_unseeded, "Draw from self.rng"),
        (recurs, "may call itself"),
        (mixes_kinds, "a number is needed here, and this is a word"),
        (indexes_by_fraction, "whole number"),
        (tries, "cannot use `try"),
        (misspells, "violate of a word"),
    ],
)
def test_what_cannot_be_compiled_is_refused_with_its_line(step, reason):
    kind = type("Own", (Speaker,), {"x": State(0.0), "step": compiled(step)})
    line = step.__code__.co_firstlineno + 1
    with pytest.raises(InputError, match=rf"(?s)test_compiled_rules.py, line {line},.*{reason}"):
        finished(**BUSY, speaker_class=kind)


class Careless(Speaker):
    count = State(0)
    kept = State([], capacity=1)
    slip = 0

    @compiled
    def step(self):
        if self.slip == 0:
            self.count = 0.5
        elif self.slip == 1:
            self.lexicon[12] = self.lexicon[0]
        elif self.slip == 2:
            self.compete(1, self.lexicon[0])
        elif self.slip == 3:
            self.kept = [self.lexicon[0], self.lexicon[1]]
        else:
            self.count = 1 // self.count


@pytest.mark.parametrize(
    ("slip", "error"),
    list(enumerate([InputError, IndexError, InputError, InputError, ZeroDivisionError])),
)
@pytest.mark.parametrize("kind", [Careless, as_python(Careless)])
def test_a_slip_raises_as_it_does_in_python(kind, slip, error, monkeypatch):
    monkeypatch.setattr(Careless, "slip", slip)
    with pytest.raises(error):
        finished(**BUSY, speaker_class=kind)


def test_a_python_score_cannot_miss_what_a_compiled_rule_changes():
    kind = type("Half", (Tiring,), {"score": as_python(Tiring).score})
    with pytest.raises(InputError, match="Mark score"):
        SpeechCommunity(**SMALL, speaker_class=kind)


def test_compiled_rules_travel_to_other_processes_and_through_checkpoints(tmp_path):
    options = {"network": "karate", "concepts": 50, "speaker_class": Tiring, "seed": 1}
    options |= {"encounters": 50, "replicates": 4, "report": False}
    whole = lexevo.run(**options, generations=40, threads=1)
    lexevo.run(**options, generations=40, threads=2, checkpoint_every=40, out=tmp_path)
    assert lexevo.load(tmp_path).model.equals(whole.model)
    model = lexevo.load_checkpoint(tmp_path / "checkpoints/run-0.npz", speaker_class=Tiring)
    assert np.mean([s.changes for s in model.speakers]) == whole.final["changes"][0]
