import zipfile
from collections import Counter, defaultdict, deque
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

import lexevo
from lexevo import SpeechCommunity, load_checkpoint, save_checkpoint
from lexevo.community.checkpoints.files import Checkpoint, RunningCheckpoint

SMALL = {"concepts": 40, "monomorphemes": 40, "encounters": 40, "generations": 8}
EVENTFUL = SMALL | {
    "network": "small-world",
    "speakers": 12,
    "rewired": True,
    "frequencies": "zipf",
    "turnover": 0.6,
    "teachers": "neighbors",
    "word_histories": True,
    "groups": {"b": {"share": 0.3, "constraints": "blind"}, "a": {"size": 2}},
    "events": [
        {"generation": 0, "action": "borrow", "count": 5},
        {"generation": 2, "action": "split"},
        {"generation": 3, "action": "set", "settings": {"encounter_selection": 3}, "group": "a"},
        {"generation": 4, "action": "migrate", "count": 2},
        {"generation": 6, "action": "join"},
    ],
}


class Diarist(lexevo.Speaker):
    def __init__(self, model):
        super().__init__(model)
        self.shared = model.speakers[0].shared if self.index else []
        self.seen, self.recent = Counter(), deque(maxlen=2)
        self.notes, self.mood = defaultdict(list), np.zeros(2, np.float32)

    def step(self):
        model = self.model
        self.shared.append(self.index)
        self.seen[self.lexicon[0]] += 1
        self.recent.append((model.random.choice(model.speakers), self.lexicon[1].word_class))
        self.notes[getattr(model, "steps", None) or int(model.time)].append(
            np.float64(model.rng.random())
        )
        self.mood += model.rng.normal(size=2)
        self.coin(len(self.shared) % 40)

    def score(self, word_class):
        return float(self.mood[0]) * word_class.violates + len(self.seen)


CODE = {
    "speaker_class": Diarist,
    "model_reporters": {"shared": lambda model: len(model.speakers[-1].shared)},
    "agent_reporters": {"notes": lambda s: repr((s.notes, [(o.index, c) for o, c in s.recent]))},
}


def assert_same(one, other):
    assert np.array_equal(one.population.words, other.population.words)
    for table in ("model", "group", "agent"):
        frames = (getattr(m.datacollector, f"get_{table}_vars_dataframe")() for m in (one, other))
        assert_frame_equal(*frames, check_exact=True)
    if one.history:
        assert_frame_equal(one.history.words(), other.history.words())
        assert_frame_equal(one.history.spread(), other.history.spread())


def stored(folder, steps=3, **options):
    model = SpeechCommunity(rng=1, **options)
    for _ in range(steps):
        model.step()
    return model, save_checkpoint(model, folder / "state.npz")


@settings(max_examples=12)
@given(st.integers(0, 8), st.booleans())
def test_a_resumed_run_equals_the_uninterrupted_one(tmp_path_factory, steps, own_code):
    code = CODE if own_code else {}
    whole, path = stored(tmp_path_factory.mktemp("c"), steps, **EVENTFUL, **code)
    resumed = load_checkpoint(path, **code)
    assert resumed.settings == whole.settings
    whole.run_model()
    resumed.run_model()
    assert_same(whole, resumed)


class Collector(lexevo.Speaker):
    heard = lexevo.State(0, per_concept=True)
    liked = lexevo.State([], capacity=8, inherited=True)

    def step(self):
        self.heard[self.model.generation] += 1
        self.liked.append(self.lexicon[0])
        self.encounter_selection = len(set(self.liked))


def calm(model, rng):
    model.random.choice(model.speakers).sigma = rng.uniform(0.5, 2)


ACTIONS = [
    {"action": "split"},
    {"action": "join"},
    {"action": "rewire"},
    {"action": "reconnect", "share": 0.3, "follow_agreement": True, "every": 2},
    {"action": "migrate", "count": 1},
    {"action": "borrow", "count": 3, "group": "a"},
    {"action": "introduce", "group": "a", "word_class": "p+p", "concept": "all"},
    {"action": "grow", "share": 0.2, "attach": "preferential", "every": 3},
    {"action": "immigrate", "count": 2, "words": "new", "group": "a"},
    {"action": "decline", "count": 1, "by": "age"},
    {"action": "set", "settings": {"aptness": 2, "teachers": "community"}},
    {"action": "set", "settings": {"lifespan": 2, "bottleneck": 9}, "group": "a"},
    {"action": calm, "every": 1},
]
ANY_SETTINGS = st.fixed_dictionaries(
    {
        "network": st.sampled_from(["small-world", "complete", "star"]),
        "events": st.lists(
            st.builds(
                lambda g, event: {"generation": g} | event,
                st.integers(0, 6),
                st.sampled_from(ACTIONS),
            ),
            max_size=5,
        ),
    },
    optional={
        "turnover": st.just(0.5),
        "aptness": st.just(1),
        "word_histories": st.just(True),
        "collect_every": st.just(3),
        "measures": st.just(["word_age", "lexicon_turnover"]),
        "speaker_class": st.sampled_from([Collector, {"a": Collector}]),
    },
)


@settings(max_examples=100)
@given(ANY_SETTINGS, st.integers(0, 7))
@example(
    {
        "network": "ring",
        "events": [{"generation": 0, "action": "split"}, {"generation": 2, "action": "join"}],
    },
    5,
)
@pytest.mark.filterwarnings("ignore:.*no effect")
def test_any_run_goes_on_exactly_from_any_generation(tmp_path_factory, drawn, steps):
    options = SMALL | {"speakers": 10, "groups": {"a": {"share": 0.4}}} | drawn
    whole, path = stored(tmp_path_factory.mktemp("c"), steps, **options)
    code = {key: drawn[key] for key in drawn.keys() & {"speaker_class"}}
    resumed = load_checkpoint(path, functions=[calm], **code)
    assert resumed.network.digest() == whole.network.digest()
    whole.run_model()
    resumed.run_model()
    assert_same(whole, resumed)
    assert resumed.agents.get("node") == whole.agents.get("node")


def test_a_list_of_networks_goes_on_from_a_checkpoint(tmp_path):
    graphs = [nx.path_graph(range(start, start + 4)) for start in range(7)]
    whole, path = stored(tmp_path, network=graphs, **SMALL)
    resumed = load_checkpoint(path)
    whole.run_model()
    resumed.run_model()
    assert_same(whole, resumed)


def test_checkpoints_of_format_1_go_on_as_they_would_have():
    folder = Path(__file__).with_name("format_1")
    old, new = (
        load_checkpoint(folder / "eventful.npz", **CODE),
        SpeechCommunity(rng=1, **EVENTFUL, **CODE),
    )
    old.run_model()
    new.run_model()
    for table in ("model", "group", "agent"):
        frames = (getattr(m.datacollector, f"get_{table}_vars_dataframe")() for m in (old, new))
        assert_frame_equal(*(frame.drop(columns="age") for frame in frames))
    assert_frame_equal(old.history.words(), new.history.words())
    assert old.datacollector.model_vars["violation_rate"][-1] == 0.60625
    assert load_checkpoint(folder / "rejoined.npz").network.edge_count == 78


def test_renewing_a_checkpoint_costs_the_same_early_and_late(tmp_path):
    model = SpeechCommunity(
        rng=1, **SMALL | {"generations": 61}, network="karate", word_histories=True
    )
    checkpoint, sizes = RunningCheckpoint(model, tmp_path / "run.npz"), []
    for _ in range(60):
        model.step()
        checkpoint.save()
        sizes.append([(tmp_path / f"run.{kind}").stat().st_size for kind in ("npz", "records")])
    renewed, appended = np.array(sizes)[:, 0], np.diff(np.array(sizes)[:, 1])
    assert renewed[-1] < 2 * renewed[10]
    assert appended[-10:].sum() < 2 * appended[:10].sum()
    with (tmp_path / "run.records").open("ab") as file:
        file.write(b"what a kill left half written")
    resumed = load_checkpoint(tmp_path / "run.npz")
    copied = Checkpoint(
        "elsewhere.npz", Checkpoint(tmp_path / "run.npz").self_contained()
    ).restore()
    for one in (model, resumed, copied):
        one.step()
    assert_same(model, resumed)
    assert_same(model, copied)
    checkpoint.save()
    assert [path.name for path in tmp_path.iterdir()] == ["run.npz"]


def test_changes_made_by_hand_and_graph_objects_survive(tmp_path):
    options = {"network": nx.grid_2d_graph(2, 3), "groups": {"corner": {"nodes": [(0, 0)]}}}
    model = SpeechCommunity(rng=1, **SMALL, **options)
    model.apply("set", settings={"coinages_per_speaker": 3})
    model.apply("borrow", count=7)
    model.diary = {"borrowed": 7}
    resumed = load_checkpoint(save_checkpoint(model, tmp_path / "state"))
    model.run_model()
    resumed.run_model()
    assert_same(model, resumed)
    assert resumed.diary == {"borrowed": 7}


def test_branches_share_a_past_and_part_ways(tmp_path):
    trunk, path = stored(tmp_path, **EVENTFUL)
    one, same, other = (load_checkpoint(path, rng=seed, generations=9) for seed in (2, 2, 3))
    assert other.network.digest() == trunk.network.digest()
    assert np.array_equal(other.members("b"), trunk.members("b"))
    assert np.array_equal(other.concept_frequencies, trunk.concept_frequencies)
    one.step()
    one = load_checkpoint(save_checkpoint(one, tmp_path / "again.npz"))
    for model in (one, same, other):
        model.run_model()
    assert_same(one, same)
    weights = [m.datacollector.get_model_vars_dataframe()["weight_*pp"] for m in (one, other)]
    assert (weights[0] == weights[1]).tolist() == [True] * 4 + [False] * 6


def test_a_branch_changes_only_what_an_event_could(tmp_path):
    trunk, path = stored(tmp_path, **SMALL)
    still = load_checkpoint(path, coinages=0)
    still.run_model()
    assert np.array_equal(still.population.words, trunk.population.words)
    for change, message in [
        ({"concepts": 41}, "fixed at the start"),
        ({"network": "karate"}, "fixed at the start"),
        ({"language": "english"}, "not the one"),
        ({"generations": 2}, "counts from the start"),
        ({"events": [{"generation": 3, "action": "rewire"}]}, "in the past"),
        ({"turnovr": 1}, "turnover"),
    ]:
        with pytest.raises(lexevo.InputError, match=message):
            load_checkpoint(path, **change)


def test_code_must_be_given_again(tmp_path):
    def flat(table, counts, rng):
        return rng.random(len(table.constraints))

    code = CODE | {"learner": flat}
    whole, path = stored(tmp_path, **SMALL, **code)
    for key, name in zip(code, ("Diarist", "shared", "notes", "flat"), strict=True):
        with pytest.raises(lexevo.InputError, match=name):
            load_checkpoint(path, **{k: v for k, v in code.items() if k != key})
    resumed = load_checkpoint(path, **code)
    whole.run_model()
    resumed.run_model()
    assert_same(whole, resumed)


def test_what_cannot_be_stored_is_refused_by_name(tmp_path):
    model, path = stored(tmp_path, **SMALL)
    with pytest.raises(lexevo.InputError, match="already exists"):
        save_checkpoint(model, path)
    model.speakers[0].friends = [nx.Graph()]
    with pytest.raises(lexevo.InputError, match=r"Speaker\.friends, which holds a Graph"):
        save_checkpoint(model, path, overwrite=True)
    assert load_checkpoint(path).generation == 3


def test_a_file_holds_no_pickle_and_damage_is_noticed(tmp_path):
    _, path = stored(tmp_path, **EVENTFUL, **CODE)
    with np.load(path, allow_pickle=False) as arrays:
        assert not any(arrays[name].dtype.hasobject for name in arrays)
    content = path.read_bytes()
    with zipfile.ZipFile(path) as archive:
        inside = archive.getinfo("column.words.npy").header_offset + 400
    flipped = content[:inside] + bytes([content[inside] ^ 1]) + content[inside + 1 :]
    for damaged in (content[:-30], flipped, b"", b"text"):
        path.write_bytes(damaged)
        with pytest.raises(lexevo.InputError, match="damaged"):
            load_checkpoint(path, **CODE)


def test_a_stopped_run_resumes_from_its_checkpoint(tmp_path, monkeypatch):
    options = EVENTFUL | CODE | {"seed": 1, "report": False, "replicates": 2}
    expected, stepped, step, stop = lexevo.run(**options), [], SpeechCommunity.step, {5}

    def noting(model):
        if model.generation + 1 in stop:
            raise KeyboardInterrupt
        stepped.append(model.generation + 1)
        step(model)

    monkeypatch.setattr(SpeechCommunity, "step", noting)
    with pytest.raises(KeyboardInterrupt):
        lexevo.run(**options, checkpoint_every=3, out=tmp_path)
    stop.clear(), stepped.clear()
    resumed = lexevo.run(**options, checkpoint_every=3, out=tmp_path)
    assert stepped.count(2) == 1  # One of the two is replayed, as a check.
    for name in ("model", "speakers", "words", "runs"):
        assert_frame_equal(resumed[name], expected[name], check_exact=True)


def test_a_sweep_of_branches(tmp_path):
    trunk, path = stored(tmp_path, **EVENTFUL)
    options = {"vary": {"turnover": [0.5, 1]}, "replicates": 2, "report": False}
    lexevo.sweep(start=path, generations=7, **options, seed=1, out=tmp_path / "futures")
    results = lexevo.load(tmp_path / "futures")
    futures = results.model.groupby("generation")["weight_*pp"].nunique()
    assert futures.tolist() == [1] * 4 + [4] * 4
    assert results.network(3).digest() == trunk.first_network.digest()
    model = results.community(3)
    model.run_model()
    assert model.datacollector.model_vars["leak"][-1] == results.final["leak"][3]


def test_overwriting_spares_the_users_files_and_the_checkpoint_that_a_run_needs(tmp_path):
    options = {"out": tmp_path, "report": False, "overwrite": True, "generations": 2}
    lexevo.run(checkpoint_every=1, **options)
    start = tmp_path / "checkpoints" / "run-0.npz"
    with pytest.raises(lexevo.InputError, match="would be lost"):
        lexevo.run(start=start, **options | {"generations": 4})
    assert start.exists()
    mine = [tmp_path / folder / "mine.npz" for folder in ("checkpoints", "inputs", "parts")]
    for path in mine:
        path.parent.mkdir(exist_ok=True)
        path.write_text("mine")
    lexevo.run(**options)
    assert all(path.exists() for path in mine)
    assert not start.exists()
