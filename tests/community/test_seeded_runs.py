"""A seed gives the numbers that it gave in lexevo 0.1.0, which users may have published."""

import json
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

import lexevo
from tests.sampling import finished

RECORDED = Path(__file__).with_name("seeded_runs.json")
MEASURES = ["violation_rate", "penalty", "leak", "agreement", "diversity", "weight_*pp"]
SMALL = {"concepts": 80, "monomorphemes": 80, "encounters": 60, "coinages": 90, "generations": 9}
RING = SMALL | {"network": "ring", "speakers": 20}
CLUBS = SMALL | {"network": "karate", "group_by": "club"}


class Purist(lexevo.Speaker):
    def score(self, word_class):
        return super().score(word_class) + 0.5 * word_class.violates


class Sceptic(lexevo.Speaker):
    def hear(self, concept, word):
        return self.rng.random() < 0.7 and super().hear(concept, word)

    def coin(self, concept):
        return super().coin(concept // 2)

    def learn(self):
        super().learn()


def at(generation, action, **details):
    return {"generation": generation, "action": action, **details}


RUNS = {
    "paper": {"generations": 150},
    "village": {"network": "karate", "generations": 12},
    "large": {"network": "small-world", "speakers": 300, "generations": 3},
    "lexical coinage": RING | {"coinage_source": "lexicon", "coinages": 70.5},
    "turnover": RING | {"turnover": 0.4, "teachers": "neighbors", "encounters": 7.3},
    "community teachers": CLUBS | {"teachers": "community", "prestige": "degree"},
    "tokens": CLUBS | {"frequencies": "zipf", "learn_from": "tokens"},
    "bottleneck": CLUBS | {"bottleneck": 30, "turnover": 0.8},
    "complete": SMALL | {"network": "complete", "speakers": 5, "pairing": "hearer"},
    "directed": SMALL | {"network": nx.gnm_random_graph(9, 20, 1, True), "pairing": "speaker"},
    "frozen": RING | {"weights": {"*p+p": 0.5}, "initial_rate": 0.8},
    "printed": RING | {"learner": "sga-printed", "coinage_selection": 2},
    "groups": RING
    | {"groups": {"a": {"size": 3, "zealot": True}, "b": {"share": 0.4, "constraints": "blind"}}},
    "events": CLUBS
    | {
        "word_histories": True,
        "turnover": 0.5,
        "events": [
            at(0, "borrow", count=9, group="Officer"),
            at(1, "rewire", share=0.5),
            at(2, "split"),
            at(3, "migrate", count=4),
            at(4, "introduce", node=3, word_class="p+p", concept="all"),
            at(5, "join", links=3),
            at(6, "set", settings={"encounter_selection": 3, "teachers": "neighbors"}),
        ],
    },
    "english": {"language": "english", "network": "star", "speakers": 4, "generations": 2},
    "own score": RING | {"speaker_class": Purist},
    "own rules": RING | {"speaker_class": {0: Sceptic, 7: Sceptic}, "frequencies": "zipf"},
}


def outcome(name):
    model = finished(**RUNS[name], rng=11)
    collector = model.datacollector
    tables = [collector.get_model_vars_dataframe(), collector.get_agent_vars_dataframe()]
    tables += [collector.get_group_vars_dataframe()]
    numbers = [table.filter(MEASURES).sum().sum() for table in tables]
    numbers += [sum(word.code * (word.concept + 1) for word in model.speakers[-1].lexicon)]
    if model.history:
        words = model.history.words()
        numbers += [len(words), words["born"].sum(), words["coiner"].dropna().astype(int).sum()]
    return np.array(numbers, float).tolist()


def test_a_sweep_derives_the_seeds_that_it_did():
    events = [at(1, "borrow", count=3), at(2, "set", settings={"turnover": 0.5})]
    settings = SMALL | {"network": "karate", "groups": {"a": {"size": 2}}, "events": events}
    results = lexevo.sweep(**settings, vary={"pairing": ["link", "hearer"]}, seed=1)
    assert results.runs["seed"].tolist() == [241834548084717, 140216844276745]


@pytest.mark.parametrize("name", RUNS)
def test_a_seeded_run_is_as_recorded(name):
    assert outcome(name) == pytest.approx(json.loads(RECORDED.read_text())[name], rel=1e-10)
