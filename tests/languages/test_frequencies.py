import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lexevo
from lexevo.community.serialization import language_digest
from tests.sampling import assert_share

# "tea pot" has no site, so it is left out and its frequency must not shift the others.
ROWS = {
    "pan pot": ("p a n + p o t", 7),
    "tea pot": ("t i + p o t", 1000),
    "tap pot": ("t a p + p o t", 50),
    "tap nut": ("t a p + n u t", 3),
    "pan nut": ("p a n + n u t", 20),
    "pit nut": ("p i t + n u t", 0),
}


def write(folder, key='frequency_column = "count"', separator=",", **cells):
    rows = [("word", "segments", "Count")]
    rows += [(word, form, cells.get(word.replace(" ", "_"), n)) for word, (form, n) in ROWS.items()]
    (folder / "c.csv").write_text("\n".join(separator.join(map(str, row)) for row in rows))
    (folder / "m.csv").write_text("word,segments\napt,a p t\nantpa,a n t p a\n")
    (path := folder / "own.toml").write_text(
        f'compounds = "c.csv"\nmonomorphemes = "m.csv"\n{key}\n[patterns]\ngeminate = "geminate"\n'
    )
    return path


@pytest.fixture(scope="module")
def language(tmp_path_factory):
    return lexevo.load_language(write(tmp_path_factory.mktemp("language")))


def community(language, **settings):
    usual = {"network": "complete", "speakers": 2, "frequencies": "attested", "rng": 1}
    return lexevo.SpeechCommunity(language=language, learner="optimum", **usual | settings)


@given(concepts=st.none() | st.integers(2, 40))
def test_each_concept_has_the_frequency_of_its_compound(language, concepts):
    model = community(language, concepts=concepts)
    listed = np.array([ROWS[str(word)][1] for word in model.speakers[0].lexicon])
    assert model.concept_frequencies == pytest.approx(listed / listed.sum())
    replaced = community(language, concepts=concepts, initial_rate=0)
    assert replaced.concept_frequencies == pytest.approx(listed / listed.sum())


def test_encounters_follow_them(language):
    heard = []

    class Listener(lexevo.Speaker):
        def hear(self, concept, word):
            heard.append(concept)

    model = community(language, speaker_class=Listener, coinages=0, encounters=2000)
    model.step()
    for word in model.speakers[0].lexicon:
        assert_share(heard.count(word.concept) / len(heard), ROWS[str(word)][1] / 80, len(heard))


def test_children_hear_tokens_in_those_proportions(language):
    model = community(language, learn_from="tokens")
    assert model.population.columns["taught_rate"] == pytest.approx(70 / 80)


def test_decimal_commas_are_read(tmp_path, language):
    other = lexevo.load_language(write(tmp_path, separator=";", pan_pot="7,0"))
    assert language_digest(other) == language_digest(language)


def test_the_digest_follows_frequencies_only_where_they_are_named(tmp_path):
    def digest(**changes):
        return language_digest(lexevo.load_language(write(tmp_path, **changes)))

    assert digest(key="") == digest(key="", pan_pot=8)
    assert len({digest(key=""), digest(), digest(pan_pot=8)}) == 3


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"tap_nut": ""}, "line 5.*blank"),
        ({"tap_nut": -1}, "line 5.*0 or more"),
        ({"tap_nut": "often"}, "line 5.*often"),
        ({"key": 'frequency_column = "freq"'}, "freq"),
        (dict.fromkeys(["pan_pot", "tap_pot", "tap_nut", "pan_nut"], 0), "every compound"),
    ],
)
def test_bad_columns_are_refused(tmp_path, changes, message):
    with pytest.raises(lexevo.InputError, match=message):
        lexevo.load_language(write(tmp_path, **changes))


def test_a_language_without_them_is_refused_before_the_run():
    later = {"generation": 900, "action": "set", "settings": {"frequencies": "attested"}}
    for settings in ({"frequencies": "attested"}, {"events": [later]}):
        for start in (lexevo.SpeechCommunity, lexevo.run):
            with pytest.raises(lexevo.InputError, match="simplified-english has none"):
                start(network="karate", **settings)


def test_a_column_that_is_named_and_not_used_is_reported(language):
    with pytest.warns(UserWarning, match="frequency_column has no effect"):
        lexevo.SpeechCommunity(language=language, learner="optimum")
    with warnings.catch_warnings(action="error"):
        community(language, frequencies="uniform")


def test_the_theory_names_concepts_that_are_never_used(language):
    settings = community(language).settings
    assert "Some concepts are never talked about." in lexevo.predict(settings).outside
