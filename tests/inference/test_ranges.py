import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lexevo
from lexevo.experiments.inference.ranges import Range, middle_settings, read_range, read_ranges

GROUPS = {"groups": {"few": {"size": 3}}, "network": "karate"}
EVENTS = {"events": [{"action": "set", "generation": 5, "settings": {"turnover": 0.5}}]}


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("0..1", (0, 1)),
        ("-3.5..-1e-2", (-3.5, -0.01)),
        (" .5 .. 2. : LOG", (0.5, 2, True)),
        ((1, 100, "log", "int"), (1, 100, True, 1)),
        ("2..8:even", (2, 8, False, 2)),
        (np.array([0.5, 2]), (0.5, 2)),
    ],
)
def test_ranges_are_read(given, expected):
    assert read_range("x", given) == Range("x", *expected)


@pytest.mark.parametrize(
    "given",
    [
        "1",
        "1..",
        "0...5",
        "2..1",
        "1..1",
        "a..b",
        "0..inf",
        "0..1:log",
        "1..2:ln",
        "1..4:even",
        3,
        (1,),
    ],
)
def test_a_wrong_range_is_refused(given):
    with pytest.raises(lexevo.InputError, match="sigma"):
        read_range("sigma", given)


@given(st.floats(1e-6, 1e6), st.floats(1.001, 1e6), st.booleans(), st.floats(0, 1))
def test_a_position_and_its_text_come_back(low, ratio, log, position):
    span = Range("x", low, low * ratio, log)
    assert span.position_of(span.value_at(position)) == pytest.approx(position, abs=1e-9)
    assert read_range("x", str(span)) == span


def test_whole_numbers_have_equal_shares_and_a_log_scale_is_even_in_ratios():
    positions = (np.arange(300) + 0.5) / 300
    assert np.bincount(Range("x", 1, 3, step=1).value_at(positions)).tolist()[1:] == [100] * 3
    assert np.bincount(Range("x", 2, 6, step=2).value_at(positions)).tolist()[2::2] == [100] * 3
    assert Range("x", 0.1, 10, log=True).value_at([0, 0.5, 1]) == pytest.approx([0.1, 1, 10])


@pytest.mark.parametrize(
    ("key", "settings", "integer"),
    [
        ("concepts", {}, True),
        ("coinages", {}, False),
        ("sigma.*pp", {}, False),
        ("groups.few.size", GROUPS, True),
        ("groups.few.talkativeness", GROUPS, False),
        ("events.0.generation", EVENTS, True),
        ("events.0.settings.lifespan", EVENTS, True),
        ("events.0.settings.coinages", EVENTS, False),
    ],
)
def test_settings_of_whole_numbers_are_recognised(key, settings, integer):
    free = {"mu": "0..1", key: "2..9"}
    ranges = read_ranges(free, lexevo.load_scenario(None, settings))
    assert [span.integer for span in ranges] == [False, integer]


@pytest.mark.parametrize(
    ("free", "fixed"),
    [
        ({"sigma.*pp": "1..3"}, {"sigma": 0.5}),
        ({"sigma": "0.25..0.75"}, {"sigma.*pp": 2}),
        ({"sigma.*pp": "1..3", "sigma": "0.25..0.75"}, {}),
    ],
)
def test_a_number_for_all_constraints_and_one_by_name_may_each_be_free(free, fixed):
    scenario = lexevo.load_scenario(None, fixed)
    sigmas = middle_settings(read_ranges(free, scenario), scenario).sigma
    assert sigmas.pop("*pp") == 2
    assert list(sigmas.values()) == [0.5] * 5


def test_a_free_number_does_not_replace_a_table():
    with pytest.raises(lexevo.InputError, match=r"such as sigma\.\*pp"):
        read_ranges({"sigma": "1..2"}, lexevo.load_scenario(None, {"sigma": {"*pp": 0.1}}))


@pytest.mark.parametrize(("network", "step"), [("small-world", 2), ("random", 0)])
def test_a_degree_is_even_where_the_network_needs_that(network, step):
    scenario = lexevo.load_scenario(None, {"network": network})
    ranges = read_ranges({"speakers": "20..31", "degree": "2..8"}, scenario)
    assert [span.step for span in ranges] == [1, step]


@pytest.mark.parametrize(
    ("free", "message"),
    [
        ({"turnover": "0..1.01"}, "turnover = 1.01"),
        ({"concepts": "2.5..9"}, "whole numbers"),
        ({"sigmo": "1..2"}, "Did you mean 'sigma'"),
        ({"pairing": "1..2"}, "pairing"),
        ({"zealot": "0..1"}, "zealot"),
        ({}, "Nothing is free"),
    ],
)
def test_a_range_that_the_setting_cannot_take_is_refused(free, message):
    with pytest.raises(lexevo.InputError, match=message):
        read_ranges(free, lexevo.load_scenario())
