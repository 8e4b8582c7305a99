import shlex

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import lexevo
from lexevo.experiments.commands import (
    parse_assignments,
    parse_point,
    parse_value,
    parse_variations,
    write_value,
)
from lexevo.experiments.design.keys import assign, nested
from lexevo.experiments.design.scenarios import load_scenario

SCENARIO = """\
description = "A ring with a deaf minority"
seed = 5
replicates = 2
network = "data/ring.edges"
generations = 3

[groups.zeta]
size = 1
[groups.alpha]
size = 1
zealot = true

[vary]
groups.alpha.size = [1, 2]
"""


@pytest.fixture
def scenario_file(tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/ring.edges").write_text("NA null\nnull 007\n007 1e3\n1e3 NA\n")
    (tmp_path / "ring.toml").write_text(SCENARIO)
    return tmp_path / "ring.toml"


def test_built_in_scenarios():
    assert load_scenario("martin2011").settings == lexevo.Settings()
    village = load_scenario("village", {"turnover": 0.5}).settings
    assert (village.network, village.generations, village.turnover) == ("karate", 300, 0.5)
    assert load_scenario("village").settings.turnover == 1


def test_a_file_gives_the_design_and_paths_are_relative_to_it(scenario_file):
    results = lexevo.run(scenario_file)
    assert results.info["seed"] == 5
    assert results.runs["groups.alpha.size"].tolist() == [1, 1, 2, 2]
    assert list(results.settings().groups) == ["zeta", "alpha"]
    assert set(results.speakers["node"]) == {"NA", "null", "007", "1e3"}


def test_setting_a_varied_key_fixes_it(scenario_file):
    scenario = load_scenario(scenario_file, {"groups.alpha.size": 2})
    assert not scenario.vary
    assert scenario.settings.groups["alpha"].zealot


@pytest.mark.parametrize("ending", ["\r\n", "\r"])
def test_a_file_as_saved_elsewhere(scenario_file, ending):
    clean = load_scenario(scenario_file)
    scenario_file.write_bytes(SCENARIO.replace("\n", ending).encode("utf-8-sig"))
    assert load_scenario(scenario_file) == clean


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("generatoins = 5", "bad.toml.*Did you mean 'generations'"),
        ("replicate = 5", "Did you mean 'replicates'"),
        ("turnover = 0,5", "line 1"),
        ("turnover = 2", "bad.toml.*turnover"),
        ('network = "karat"', "Did you mean 'karate'"),
        ('network = "absent.csv"', "Cannot read"),
        ("[vary]\nturnover = [0, 1]\ngenerations = 5", "belongs above"),
        ("[vary]\nturnover = []", "one value or more"),
        ("seed = 1.5", "seed"),
        ("", "is empty"),
    ],
)
def test_a_wrong_file_is_refused(tmp_path, text, message):
    (tmp_path / "bad.toml").write_text(text)
    with pytest.raises(lexevo.InputError, match=message):
        lexevo.run(tmp_path / "bad.toml")


def test_dotted_keys_reach_into_lists_and_leave_the_original():
    values = {"events": [{"generation": 1, "action": "rewire"}], "coinages": 5}
    changed = nested(assign(values, {"events.0.generation": 9, "coinages_per_speaker": 2}))
    assert changed == {"events": [{"generation": 9, "action": "rewire"}], "coinages_per_speaker": 2}
    assert values["events"][0]["generation"] == 1
    with pytest.raises(lexevo.InputError, match="position"):
        nested(assign(values, {"events.1.generation": 9}))


CONSTRAINTS = lexevo.load_language("simplified-english").table.constraints


def prior(rest, **own):
    return dict.fromkeys(CONSTRAINTS, rest) | {f"*{name}": value for name, value in own.items()}


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("key", ["sigma", "mu"])
def test_a_number_holds_for_the_constraints_that_no_dotted_key_names(key, order, tmp_path):
    given = dict([(key, 0.05), (f"{key}.*pp", 2)][::order])
    assert getattr(load_scenario(None, given).settings, key) == prior(0.05, pp=2)
    first, second = (dict([each]) for each in given.items())
    assert getattr(load_scenario(load_scenario(None, first), second).settings, key) == prior(
        0.05, pp=2
    )
    (tmp_path / "own.toml").write_text(f"{key} = 0.05")
    from_file = load_scenario(tmp_path / "own.toml", {f"{key}.*pp": 2})
    assert getattr(from_file.settings, key) == prior(0.05, pp=2)


def test_a_number_and_a_dotted_key_are_both_in_force_when_either_is_varied():
    common = {"learner": "optimum", "generations": 0, "seed": 1}
    meant = lexevo.run(sigma=prior(0.05, pp=2), **common).final.filter(like="weight_")
    by_whole = lexevo.sweep(vary={"sigma": [0.05, 0.5]}, **{"sigma.*pp": 2}, **common)
    by_part = lexevo.sweep(vary={"sigma.*pp": [2, 3]}, sigma=0.05, **common)
    for results in (by_whole, by_part):
        assert results.final[meant.columns].iloc[0].tolist() == pytest.approx(
            meant.iloc[0].tolist()
        )
    assert by_whole.final["sigma"].tolist() == [0.05, 0.5]
    assert "--set 'sigma.*pp=2'" in by_whole.command


def test_a_groups_dotted_prior_starts_from_the_communitys():
    given = {"groups.a.sigma.*pp": 2, "groups.a.size": 1, "sigma.*tp": 3, "sigma": 0.05}
    assert load_scenario(None, given).settings.groups["a"].sigma == prior(0.05, pp=2, tp=3)
    given["groups.a.sigma"] = 0.5
    assert load_scenario(None, given).settings.groups["a"].sigma == prior(0.5, pp=2)


def test_an_events_dotted_prior_starts_from_its_own():
    given = {
        "groups": {"a": {"size": 1, "sigma": 0.5}},
        "events": [{"generation": 1, "action": "set", "settings": {}}],
        "events.0.settings.sigma.*pp": 2,
    }
    assert load_scenario(None, given).settings.stages()[1].sigma == {"*pp": 2}
    given |= {"sigma": 3, "events.0.settings.sigma": 0.05}
    assert load_scenario(None, given).settings.stages()[1].sigma == prior(0.05, pp=2)


def test_a_part_outranks_its_whole_and_groups_keep_their_order():
    given = {"groups.b.size": 2, "groups.a": {"size": 3}, "groups.b": {"size": 1, "zealot": True}}
    groups = load_scenario(None, given).values["groups"]
    assert list(groups.items()) == [("b", {"size": 2, "zealot": True}), ("a", {"size": 3})]
    assert load_scenario(load_scenario(None, given), {"groups": None}).settings.groups == {}


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"network": "ring", "network.size": 3}, "network = 'ring' has no parts"),
        ({"sigma": "wide", "sigma.*pp": 3}, "a number or a table"),
        ({"weights.*pp": 1, "vary": {"weights": [{}, {"*tp": 1}]}}, "varied weights replaces it"),
        (
            {
                "sigma": 0.05,
                "events": [{"generation": 1, "action": "set", "settings": {}}],
                "events.0.settings.sigma.*pp": 1,
            },
            "Give events.0.settings.sigma too",
        ),
        (
            {
                "groups": {"a": {"size": 1, "sigma": 0.05}},
                "events": [{"generation": 1, "action": "set", "group": "a", "settings": {}}],
                "events.0.settings.sigma.*pp": 1,
            },
            "Give events.0.settings.sigma too",
        ),
        (
            {
                "events": [{"generation": n, "action": "set", "settings": {}} for n in (1, 2)],
                "events.1.settings.mu.*pp": 1,
                "events.0.settings.mu": 2,
            },
            "Give events.1.settings.mu too",
        ),
        ({"groups.a": 3, "groups.a.sigma.*pp": 1}, "groups.a = 3 has no parts"),
    ],
)
def test_a_dotted_key_that_would_lose_something_is_refused(given, message):
    with pytest.raises(lexevo.InputError, match=message):
        lexevo.sweep(**given)


def test_command_line_values():
    words = shlex.split(
        "mu=1e3 sigma=none network=7 zealot=true weights={x=1} weight_column=none note=1e3"
    )
    assert list(parse_assignments(words).values()) == [
        *(1000, None, "7", True, {"x": 1}, "none", "1e3")
    ]
    assert parse_variations(['constraints=all,["*pp","*tp"]']) == {
        "constraints": ["all", ["*pp", "*tp"]]
    }
    assert parse_point('condition="a,b",turnover=0.5') == {"condition": "a,b", "turnover": 0.5}
    for wrong in (["turnover"], ["turnover=1,,2"], ["a=1", "a=2"]):
        with pytest.raises(lexevo.InputError):
            parse_variations(wrong)


plain = st.none() | st.booleans() | st.integers() | st.floats(-1e30, 1e30) | st.text()
structured = st.recursive(
    plain, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner), max_leaves=4
)


@given(
    st.lists(structured, min_size=1, max_size=3),
    st.sampled_from(["mu", "condition", "groups.a.value"]),
)
def test_any_value_survives_the_command_line(values, key):
    assume(key == "mu" or None not in values)
    written = [write_value(key, value) for value in values]
    assert [parse_value(key, text) for text in written] == values
    assert parse_variations([f"{key}={','.join(written)}"]) == {key: values}
