import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lexevo import InputError, parse_pattern
from lexevo.phonology.alphabets import IPA, IPA_OR_ARPABET
from lexevo.phonology.sites import NoSite, syllable_numbers

parse = IPA_OR_ARPABET.parse


def judge(text, compound, **filters):
    pattern = parse_pattern(text, **filters)
    site = pattern.boundary_site(*map(parse, compound.split("+")))
    return site if isinstance(site, NoSite) else pattern.violates(site)


@pytest.mark.parametrize(
    ("pattern", "compound", "verdict"),
    [
        ("geminate", "B UH K + K EY S", True),
        ("geminate", "K AA R + P UW L", False),
        ("geminate", "W AO T ER + R AE T", NoSite.NOT_CONSONANTS),
        ("geminate", "a + a", NoSite.NOT_CONSONANTS),
        ("geminate", "a tː + t a", True),
        ("geminate", "a t + tʃ a", False),
        ("geminate: [-son -cont]", "B AH S + S T AA P", False),
        ("geminate: [-son -cont]", "HH AE T + T R IH K", True),
        ("geminate: p t k", "HH AE T + T R IH K", True),
        ("geminate: P, K", "HH AE T + T R IH K", False),
        ("geminate: [-syl] except t", "a t + t a", False),
        # Martin (2011), examples 2 and 3 and footnote 3.
        ("navajo", "tʃ é i + tsʼ i i n", True),
        ("navajo", "tsʰ é + tʃ é é ʔ", True),
        ("navajo", "tsʰ e e + tsʼ i i n", False),
        ("navajo", "k' i i ʃ + ʒ i n i i", False),
        ("navajo", "tsʰ é + z é í", False),
        ("navajo", "tʃ a a + n é é z", True),
        ("navajo", "tʃʼ o ʃ + ts i n", NoSite.SEVERAL),
        ("navajo", "t o + ts i s", NoSite.OFF_TIER),
        ("navajo", "s i t a + tʃ i n", NoSite.TOO_FAR),
        ("sibilant-harmony", "s i t a + tʃ i n", True),
        ("sibilant-harmony", "s a ʃ + tʃ i s", False),
        ("Sibilant harmony", "B AH S + CH EY N", True),
        ("turkish", "b a ʃ + k e n t", True),
        ("turkish", "h a n ɯ m + e l i", True),
        ("turkish", "ɑ j ɑ k + k ɑ b ɯ", False),
        ("turkish", "ɡ œ k + j y z y", False),
        ("finnish", "k æ s i + p a l l o", True),
        ("finnish", "k o t i + m aː", False),
        ("finnish", "v e s i + p a l l o", NoSite.OFF_TIER),
        ("harmony: a o / e i", "t ã́ː + t ei", True),
        ("harmony: a / ã", "t aː + t ãː", True),
        ("disharmony: l / r", "l a + t a l", True),
        ("disharmony: l / r", "l a + t a r", False),
        ("ban: [+nasal] / [-voice]", "a n + t a", True),
        ("ban: [+nasal] / [-voice]", "a t + n a", False),
        ("ban: s / ʃ on z", "s a + a ʃ", True),
        ("ban: s / ʃ on z", "s a + z a ʃ", False),
    ],
)
def test_boundaries(pattern, compound, verdict):
    assert judge(pattern, compound) is verdict


def test_distance_counts_syllables_in_both_members():
    compound = "s a t a + t a ʃ a"
    assert judge("sibilant-harmony", compound, max_distance=2) is NoSite.TOO_FAR
    assert judge("sibilant-harmony", compound, max_distance=3) is True


def test_a_transcriptions_own_syllable_breaks_are_kept():
    assert syllable_numbers(IPA.parse("a s t e i k o")) == [0, 0, 1, 1, 1, 2, 2]
    assert syllable_numbers(IPA.parse("a . s t e.i . k o")) == [0, 1, 1, 1, 2, 3, 3]
    assert judge("navajo", "ʃ a + ɬ i ts x o") is True
    assert judge("navajo", "ʃ a + ɬ i . ts x o") is NoSite.TOO_FAR


@pytest.mark.parametrize(
    ("pattern", "word", "sites"),
    [
        ("geminate", "s t a k k a", {"s t": False, "k k": True}),
        ("geminate", "a r kː a", {"r k": False, "k k": True}),
        ("navajo", "tʃʼ o ʒ", {"tʃʼ ʒ": False}),
        ("navajo", "tsʼ ó z i", {"tsʼ z": False}),
        ("navajo", "s o ʃ", {"s ʃ": True}),
        ("navajo", "s o t a t a ʃ", {}),
        ("finnish", "o l y m p i a", {"o y": True, "y a": True}),
    ],
)
def test_sites_within_morphemes(pattern, word, sites):
    pattern = parse_pattern(pattern)
    found = pattern.sites_within(parse(word))
    assert [(f"{a} {b}", pattern.violates(site)) for site in found for a, b in [site]] == list(
        sites.items()
    )


forms = st.lists(st.sampled_from(parse("p t tː s ʃ n a aː e i")), min_size=1, max_size=5).map(tuple)


@given(forms, forms, st.sampled_from(["geminate", "sibilant-harmony", "finnish", "ban: n / t"]))
def test_a_compounds_sites_are_its_members_and_its_boundary(first, second, text):
    pattern = parse_pattern(text)
    site = pattern.boundary_site(first, second)
    between = [] if isinstance(site, NoSite) else [site]
    parts = pattern.sites_within(first) + between + pattern.sites_within(second)
    assert pattern.sites_within(first + second) == parts


@given(forms)
def test_geminate_stops_overlap_with_geminates(form):
    every, stops = parse_pattern("geminate"), parse_pattern("geminate: [-son -cont]")
    assert stops.sites_within(form) == every.sites_within(form)
    for site in every.sites_within(form):
        assert stops.violates(site) == (every.violates(site) and site.left.symbol in "pt")


def test_patterns_can_be_sent_to_other_processes():
    assert pickle.loads(pickle.dumps(parse_pattern("navajo"))) == parse_pattern("navajo")


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("geminates", {}, "Did you mean 'geminate'"),
        ("harmny: a / e", {}, "Did you mean 'harmony'"),
        ("harmony: a o u", {}, "wrong number of classes"),
        ("harmony: a / ", {}, "class is empty"),
        ("harmony: a / 7", {}, "'7'"),
        ("geminate: [+nasl]", {}, "Did you mean '.nas'"),
        ("geminate: [nasal]", {}, "with its value"),
        ("geminate: [+nasal", {}, "not a segment"),
        ("geminate: p on t", {}, "only a ban"),
        ("geminate", {"single": True}, "do not apply"),
        ("navajo", {"max_distance": 0}, "whole number from 1"),
        ("a" * 10_000, {}, "at most"),
    ],
)
def test_wrong_patterns(text, options, message):
    with pytest.raises(InputError, match=message):
        parse_pattern(text, **options)


def test_a_segment_in_two_classes_is_refused():
    with pytest.raises(InputError, match="'u' is in two classes"):
        judge("harmony: [+round] / [+high]", "u + i")
