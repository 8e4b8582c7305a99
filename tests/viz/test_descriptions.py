import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lexevo
from lexevo.community.events import ACTIONS
from lexevo.community.measures.definitions import MEASURES
from lexevo.community.measures.further import FURTHER_MEASURES
from lexevo.community.networks import FAMILIES
from lexevo.phonology.patterns import parse_pattern
from lexevo.viz.descriptions.communities import describe_community, describe_speakers
from lexevo.viz.descriptions.events import event_generations, summarize_event
from lexevo.viz.descriptions.languages import (
    describe_constraint,
    describe_language,
    describe_pattern,
    terms_of,
)
from lexevo.viz.descriptions.measures import describe_measure

EVENTS = [
    ({"action": "set", "settings": {"sigma": 2.0}}, "the setting sigma becomes 2."),
    ({"action": "rewire", "share": 0.25}, "25% of the links are shuffled"),
    ({"action": "reconnect", "share": 0.001}, "a 0.1% chance"),
    ({"action": "split", "by": "club"}, "between speakers who differ in club is cut"),
    ({"action": "join", "links": 1}, "joined by 1 new link."),
    ({"action": "migrate", "count": 2, "origin": "a"}, "2 speakers from the group “a”, trading"),
    ({"action": "grow", "share": 0.5}, "births add 50% more speakers."),
    ({"action": "immigrate", "count": 3, "words": "new"}, "3 speakers, with words of their own"),
    ({"action": "decline", "share": 0.1, "group": "a"}, ", the group “a” loses 10% of its"),
    ({"action": "introduce", "word_class": "p+p", "node": [0, 4]}, "given to speakers 0 and 4."),
    ({"action": "borrow", "count": 1000}, "1,000 loanwords"),
]


def event(**keys):
    return lexevo.Settings(events=[{"generation": 1200} | keys]).events[0]


def test_every_action_is_told_in_words():
    assert {keys["action"] for keys, _ in EVENTS} == set(ACTIONS)
    for keys, words in [*EVENTS, ({"action": print, "end": 1}, "print is called with end = 1")]:
        text = summarize_event(event(**keys))
        assert text.startswith("At generation 1,200, ")
        assert words in text
        assert not re.search("None|False", text)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(*[st.integers(0, 12)] * 5)
def test_the_generations_are_those_in_which_it_is_due(start, every, span, first, length):
    timing = {"every": every, "until": start + span if span else None} if every else {}
    given, last = event(action="rewire", generation=start, **timing), first + length
    due = [time for time in range(first + bool(first), last + 1) if given.is_due(time)]
    assert list(event_generations(given, first, last)) == due


@pytest.mark.parametrize("name", ["simplified-english", "english"])
def test_a_constraint_is_said_to_penalise_the_words_that_violate_it(name):
    language = lexevo.load_language(name)
    assert "geminate" in describe_language(language)
    for constraint, counts in zip(
        language.table.constraints, language.table.violations.T, strict=True
    ):
        text = describe_constraint(language, constraint)
        kinds = {True: "across" in text, False: "within" in text}
        assert counts.tolist() == [
            each.violates != ("other" in text) and (kinds[each.compound] or "anywhere" in text)
            for each in language.classes
        ]


@pytest.mark.parametrize(
    ("pattern", "words"),
    [
        ("geminate: p t", "two identical consonants in a row, from {p t}"),
        ("navajo", "different classes among {s z ts dz} and {ʃ ʒ tʃ dʒ}"),
        ("finnish", "passing over e i"),
        ("disharmony: l / r", "both from {l} or {r}"),
        ("ban: [+nasal] / [-voice]", "one of [+nasal] followed by one of [-voice]"),
        ("*[+nasal][-voice]", "a sequence that *[+nasal][-voice] rules out"),
    ],
)
def test_each_kind_of_pattern(pattern, words):
    assert words in describe_pattern(parse_pattern(pattern))


def test_every_measure_and_network_has_words():
    terms = terms_of(lexevo.load_language("simplified-english"))
    assert all(describe_measure(name, terms) for name in MEASURES | FURTHER_MEASURES)
    assert "geminate" in describe_measure("violation_rate", terms)
    for name in FAMILIES.keys() - {"single"}:
        assert "the network in" not in describe_community({"network": name}, 34)
    assert describe_community({"network": "/home/ann/a.csv"}, 5).endswith("network in a.csv.")


def test_a_setting_that_varies_is_left_unsaid():
    assert "sound alone" in describe_speakers(lexevo.Settings())
    assert "compete" not in describe_speakers(lexevo.Settings(), ("aptness",))
