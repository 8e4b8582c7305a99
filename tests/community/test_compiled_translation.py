"""Python's finer points hold in a compiled rule, or the rule is refused."""

import importlib
import linecache
import math
from types import SimpleNamespace

import cloudpickle
import numpy as np
import pytest

import lexevo
from lexevo import InputError, Speaker, SpeechCommunity, State, compiled
from lexevo.community.rules.marking import keep_text, source_of
from tests.community.test_compiled_rules import BUSY, SMALL, as_python, runs_compiled
from tests.sampling import assert_mean, finished

STATUS = {"few": 3, "others": 0.5}
COSTS = {"p+p": 2, "t+p": 1}
SWITCHES = SimpleNamespace(mode="a", bonus=None)


def age_of(word):
    return word.age


class Idiomatic(Speaker):
    """Draws no random number, and puts what each idiom gives in a place of its own."""

    found = State(0.0, per_concept=True)
    calls = State(0)
    kept = State([], capacity=12)

    def __init__(self, model):
        super().__init__(model)
        self.role = "elder" if self.index % 2 else "youth"
        self.tastes = np.arange(3) * self.index
        self.mentor = model.speakers[0] if self.index else None

    def called(self):
        self.calls += 1
        return True

    @compiled
    def step(self):
        best = first = None
        for other in self.neighbors:
            best = other if best is None or other.index % 3 > best.index % 3 else best
            first = first or other
        self.found[0] = best.index + 10 * first.index
        any([self.called() for _ in self.neighbors])  # noqa: C419
        self.found[1] = len([self.called() for _ in range(2)]) + all(self.called() for _ in (1, 2))
        self.found[2] = pow(2, -self.index) + math.log(8, 2) + np.clip(self.index, 1, 3)
        self.found[3] = STATUS[self.group] + COSTS[self.lexicon[0].word_class.name]
        self.found[4] = (self.role == "elder") + self.tastes[2] + (self.mentor is None)
        self.found[5] = max(self.neighbors, key=lambda one: -one.index % 4).index
        self.found[6] = self.lexicon[max(n.index for n in self.neighbors)].age
        self.found[7] = np.mean([self.lexicon[c].age for c in (self.index, self.index + 1, -1)])
        self.kept = [word for word in self.lexicon if word.concept != self.index]
        self.kept = [word for word in self.kept if word.concept < len(self.kept)]
        for word in self.kept:
            if word.concept < 4:
                self.kept.remove(word)
        for word in list(self.kept):
            if word.concept > 7:
                self.kept.remove(word)
        self.found[8] = min(self.kept, key=age_of).concept
        self.found[9] = min((w.age for w in self.kept if w.concept > 99), default=-3)
        name = "p+p" if self.index % 2 else "t+p"
        self.found[10] = self.model.new_word(0, name).violates
        for place, (word, other) in enumerate(zip(self.kept, self.neighbors)):  # noqa: B905
            self.found[11] += place + word.concept * other.index


def test_idioms_give_what_they_give_in_python():
    settings = BUSY | {"groups": {"few": {"size": 2}}, "coinages": 300}
    fast, slow = (finished(**settings, speaker_class=k) for k in (Idiomatic, as_python(Idiomatic)))
    assert runs_compiled(fast)
    for ours, theirs in zip(fast.speakers, slow.speakers, strict=True):
        assert ours.found[:] == pytest.approx(theirs.found[:])
        assert (ours.calls, ours.kept) == (theirs.calls, theirs.kept)
    assert [word.concept for word in fast.speakers[5].kept] == [1, 3, 4, 6, 7]


class Drawing(Speaker):
    draws = State(0.0, per_concept=True)

    @compiled
    def step(self):
        self.draws[0], self.draws[1] = self.rng.binomial(10, 0.2), self.rng.poisson(3)
        self.draws[2] = self.random.choice([n for n in range(7) if n % 3 == 0])
        self.draws[3] = self.rng.choice(4)
        self.draws[4] = self.random.choices((0, 1, 2), weights=[n for n in (1, 0, 3)])[0]  # noqa: C416


class Coiner(Speaker):
    draws = State(0.0, per_concept=True)

    @compiled
    def coin(self, concept):
        self.draws[concept] = self.rng.random()


def test_a_compiled_coin_draws_independently_of_its_concept():
    settings = {"network": "ring", "speakers": 100, "concepts": 2, "encounters": 0}
    model = finished(**settings, coinages=4000, speaker_class=Coiner, generations=1)
    assert_mean([one.draws[:] for one in model.speakers], [0.5, 0.5])


def test_counts_and_choices_have_their_distributions():
    settings = {"network": "ring", "speakers": 4000, "concepts": 5, "encounters": 0}
    model = finished(**settings, speaker_class=Drawing, generations=1)
    draws, means = np.array([one.draws[:] for one in model.speakers]), [2, 3, 3, 1.5, 1.5]
    assert_mean(draws, means)
    assert_mean((draws - means) ** 2, [1.6, 3, 6, 1.25, 0.75])


class Pupil(Speaker):
    level = State(1.0)
    seen = State(0.0)
    slip = 0

    @compiled
    def step(self):
        self.seen += sum(n.level + (isinstance(n, Teacher) and n.fame) for n in self.neighbors)
        if self.slip == 0:
            value = 1
        elif self.slip == 1:
            value = math.log(self.slip - 1)
        elif self.slip == 2:
            value = self.model.speaker_at(0).seen
        elif self.slip == 4:
            value = max(n for n in range(0))
        self.seen *= value


class Teacher(Speaker):
    """Its level is no State, and it steps in Python."""

    level = 10

    def __init__(self, model):
        super().__init__(model)
        self.fame, self.steps = 100, 0

    def step(self):
        self.steps += 1


def school(pupil):
    return SpeechCommunity(**SMALL, speaker_class={"others": pupil, 0: Teacher}, rng=1)


def test_each_class_keeps_its_own_attributes_and_step():
    model = school(Pupil)
    model.step()
    assert [one.seen for one in model.speakers[1:]] == [112, 112, 113, 2, 1]
    assert model.speakers[0].steps == 1


@pytest.mark.parametrize(
    ("slip", "error"), [(1, ValueError), (2, AttributeError), (4, ValueError), (5, NameError)]
)
@pytest.mark.parametrize("kind", [Pupil, as_python(Pupil)])
def test_what_python_cannot_do_raises_when_compiled_too(kind, slip, error, monkeypatch):
    monkeypatch.setattr(Pupil, "slip", slip)
    with pytest.raises(error):
        school(kind).step()


class Switched(Speaker):
    seen = State(0.0)

    @compiled
    def step(self):
        self.seen = (SWITCHES.mode == "b") + (SWITCHES.bonus is not None) + self.model.pressure


def test_a_rule_follows_texts_none_and_attributes_that_are_set_later(monkeypatch, tmp_path):
    model = SpeechCommunity(**SMALL, speaker_class=Switched)
    model.pressure = 10
    model.step()
    assert runs_compiled(model)
    assert model.speakers[0].seen == 10
    monkeypatch.setattr(SWITCHES, "mode", "b")
    monkeypatch.setattr(SWITCHES, "bonus", 1)
    lexevo.save_checkpoint(model, tmp_path / "model.npz")
    for one in (model, lexevo.load_checkpoint(tmp_path / "model.npz", speaker_class=Switched)):
        one.step()
        assert one.speakers[0].seen == 12
    with pytest.raises(InputError, match="model has no pressure"):
        SpeechCommunity(**SMALL, speaker_class=Switched).step()


def encounter_rules(kind, **settings):
    model = SpeechCommunity(**SMALL, **settings, speaker_class=kind)
    return model.population.rules.compiled["encounters"]


def test_a_coinage_drawn_from_the_lexicon_ties_concepts_together():
    class Inspired(Speaker):
        @compiled
        def hear(self, concept, word):
            self.coin(concept)

    assert not encounter_rules(Inspired).ties_concepts
    assert encounter_rules(Inspired, coinage_source="lexicon").ties_concepts


def test_scores_are_asked_again_if_coinage_may_have_changed_them():
    class Steady(Speaker):
        pride = State(0)

        @compiled
        def score(self, word_class):
            return self.pride * word_class.violates

        @compiled
        def hear(self, concept, word):
            return self.compete(concept, word)

    class Proud(Steady):
        @compiled
        def coin(self, concept):
            self.pride += 1

    assert not encounter_rules(Steady).ties_concepts
    assert encounter_rules(Proud).ties_concepts


def test_a_python_score_cannot_miss_a_change_through_a_helper():
    class Analogist(Speaker):
        def familiarity(self, word_class):
            return sum(word.word_class == word_class for word in self.lexicon)

        def score(self, word_class):
            return -self.familiarity(word_class)

        @compiled
        def hear(self, concept, word):
            return self.compete(concept, word)

    with pytest.raises(InputError, match="score reads lexicon"):
        encounter_rules(Analogist)


def half_if_old(speaker):  # noqa: RET503
    if speaker.age:
        return 0.5


def adds_none(self):
    self.x = 1 + half_if_old(self)


def adds_word_or_number(self):
    self.x = self.last and self.last.age


def keeps_list(self):
    peers = [one for one in self.neighbors if one.age]
    self.x = len(peers)


def takes_too_much(self, concept):
    pass


@pytest.mark.parametrize(
    ("step", "reason"),
    [
        (adds_none, "may be None"),
        (adds_word_or_number, "may be None"),
        (keeps_list, "give the comprehension straight to"),
        (takes_too_much, "missing a required argument: 'concept'"),
    ],
)
def test_what_would_mean_something_else_is_refused(step, reason):
    kind = type("Own", (Speaker,), {"x": State(0.0), "last": State(None), "step": compiled(step)})
    with pytest.raises(InputError, match=reason):
        SpeechCommunity(**SMALL, speaker_class=kind)


@pytest.mark.parametrize("name", ["doubt", "zealot"])
def test_assigning_to_a_class_cannot_hide_a_state_or_a_setting(name):
    kind = type("Own", (Speaker,), {"doubt": State(0.5)})
    setattr(kind, name, True)
    with pytest.raises(InputError, match=f"Own.{name} was assigned after"):
        SpeechCommunity(**SMALL, speaker_class=kind)


def test_a_helper_is_not_compiled_from_text_that_python_has_not_loaded(tmp_path, monkeypatch):
    file = tmp_path / "edited_helper.py"
    file.write_text("def bias(x):\n    return x + 1\n")
    monkeypatch.syspath_prepend(tmp_path)
    helpers = importlib.import_module("edited_helper")

    class Biased(Speaker):
        x = State(0.0)

        @compiled
        def step(self):
            self.x = helpers.bias(self.x)

    assert runs_compiled(SpeechCommunity(**SMALL, speaker_class=Biased))
    file.write_text("def bias(x):\n    return x  -  1\n")
    with pytest.raises(InputError, match="bias has changed since Python loaded it"):
        SpeechCommunity(**SMALL, speaker_class=Biased)


def test_a_helper_from_a_notebook_can_carry_its_text(monkeypatch):
    lines, names = ["def half(x):\n", "    return x / 2\n"], {"__name__": "__main__"}
    exec(compile("".join(lines), "<cell>", "exec"), names)
    with monkeypatch.context() as patch:
        patch.setitem(linecache.cache, "<cell>", (0, None, lines, "<cell>"))
        keep_text(names["half"])
    assert source_of(cloudpickle.loads(cloudpickle.dumps(names["half"]))).lines == lines


def test_a_state_can_be_used_like_a_list():
    speaker = SpeechCommunity(**SMALL, speaker_class=as_python(Idiomatic)).speakers[0]
    one, two = speaker.lexicon[1:3]
    speaker.kept = speaker.kept + [two, one]  # noqa: RUF005
    before = speaker.kept.copy()
    speaker.kept.sort(key=lambda word: word.concept)
    speaker.found[1:3] = [5, 6]
    assert (before, speaker.kept, speaker.found[:4]) == ([two, one], [one, two], [0, 5, 6, 0])
