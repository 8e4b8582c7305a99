import io
import subprocess
import sys
from types import SimpleNamespace

import matplotlib as mpl
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure
from scipy.spatial.distance import pdist

import lexevo
from lexevo import InputError, SpeechCommunity, plots
from lexevo.community.networks import Network
from lexevo.phonotactics.leaks.results import Comparison
from lexevo.viz.plots.layout import MAX_NODES
from lexevo.viz.plots.networks import arrowheads

# A missing glyph is a warning.
pytestmark = pytest.mark.filterwarnings("error")

NAMES = ["$x_{$", "<script>a</script>", "_tʃʰɬɯ̃ːʔ"]
TEST = Comparison(100, 3, 9.0, np.array([6, 8, 8, 10, 10, 12]))


@pytest.fixture
def ax():
    return Figure().subplots()


def sweep():
    rates = np.random.default_rng(1).uniform(0.3, 0.4, 3 * 2 * 4 * 3)
    index = pd.MultiIndex.from_product(
        [NAMES, [1, 10], range(4), range(3)], names=["$k_{$", "size", "replicate", "generation"]
    )
    columns = {"violation_rate": rates, "observed_expected": 2 * rates}
    return pd.DataFrame(columns | {f"weight_{name}": rates for name in NAMES}, index).reset_index()


def ring(size):
    return Network.from_edges(range(size), range(size), np.roll(range(size), 1))


DRAWINGS = {
    "trajectories": lambda ax: plots.trajectories(sweep().query("size == 1"), by="$k_{$", ax=ax),
    "outcome": lambda ax: plots.outcome(sweep(), "$k_{$", by="size", ax=ax),
    "phase_diagram": lambda ax: plots.phase_diagram(sweep(), "size", "$k_{$", ax=ax),
    "fates": lambda ax: plots.fates(sweep().query("size == 1"), by="$k_{$", ax=ax),
    "weights": lambda ax: plots.weights(sweep(), ax=ax),
    "weight_trajectories": lambda ax: plots.weight_trajectories(sweep(), ax=ax),
    "network": lambda ax: plots.network(Network.from_edges(NAMES, [0], [1]), [0, 0.5, 1], ax=ax),
    "chance_intervals": lambda ax: plots.chance_intervals(dict.fromkeys(NAMES, TEST), ax=ax),
}


@pytest.mark.parametrize("name", DRAWINGS)
def test_labels_stay_as_typed_in_pdf_and_svg(name, ax):
    before = dict(dict.items(mpl.rcParams))
    assert DRAWINGS[name](ax) is ax
    assert dict(dict.items(mpl.rcParams)) == before
    ax.figure.savefig(io.BytesIO(), format="pdf")
    with mpl.rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(picture := io.StringIO(), format="svg")
    for label in NAMES:
        assert ">" + label.replace("<", "&lt;").replace(">", "&gt;") in picture.getvalue()


def test_given_axes_pyplot_is_not_imported():
    script = (
        "import sys, lexevo; from matplotlib.figure import Figure;"
        "lexevo.plots.trajectories([0.5, 0.4], ax=Figure().subplots());"
        "sys.exit('matplotlib.pyplot' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_each_run_is_drawn_with_the_mean(ax):
    plots.trajectories([[0.5, 0.2, 0.25], [0.5, 0.6, 0.375]], ax=ax)
    drawn = [line[:, 1].tolist() for line in ax.collections[0].get_segments()]
    assert drawn == [[0.5, 0.2, 0.25], [0.5, 0.6, 0.375]]
    assert ax.lines[-1].get_ydata().tolist() == [0.5, 0.4, 0.3125]


def test_a_model_is_drawn_from_its_first_generation(ax):
    model = SpeechCommunity(rng=1)
    assert plots.trajectories(model, ax=ax).lines[0].get_ydata().tolist() == [0.5]
    bars = plots.weights(model, ax=Figure().subplots()).patches
    expected = list(model.speaker_at(0).grammar.weights.values())
    assert [bar.get_width() for bar in bars] == pytest.approx(expected)


@pytest.mark.parametrize("outside", [(), ("The network is directed.",)])
def test_theory_says_when_it_is_outside_its_assumptions(outside, ax):
    theory = SimpleNamespace(expected_rate=0.1, outside=outside)
    other = plots.outcome(sweep(), "size", by="$k_{$", theory={10: theory}, ax=Figure().subplots())
    for axes in (plots.trajectories([0.5, 0.4], theory=theory, ax=ax), other):
        assert ("outside" in axes.get_legend().get_texts()[-1].get_text()) == bool(outside)
        assert axes.lines[-1].get_ydata()[0] == 0.1


def test_bimodal_runs_get_no_mean(ax):
    rates = np.array([0, 0, 1, 1.0])
    columns = {"violation_rate": rates, "observed_expected": 2 * rates}
    runs = pd.DataFrame({"run": range(4), "generation": 9, "a": 1, "b": 2} | columns)
    heights = np.concatenate([line.get_ydata() for line in plots.outcome(runs, "a", ax=ax).lines])
    assert set(heights[np.isfinite(heights)]) == {0, 1}
    cells = plots.phase_diagram(runs, "a", "b", ax=Figure().subplots())
    assert [text.get_text() for text in cells.texts] == ["0.00\n50%", "1.00\n50%"]


def test_the_histogram_has_no_empty_bins_between_steps(ax):
    heights, edges, _ = plots.null_histogram(TEST, ax=ax).patches[0].get_data()
    assert (heights.tolist(), edges.tolist()) == ([1, 2, 2, 1], [5, 7, 9, 11, 13])
    assert ax.lines[-1].get_xdata()[0] == 3


def test_a_ring_is_laid_out_round_and_alike_each_time():
    layout = plots.network_layout(ring(200))
    assert np.hypot(*layout.positions.T) == pytest.approx(1, abs=0.05)
    assert np.array_equal(layout.positions, plots.network_layout(ring(200)).positions)


def test_a_large_network_is_shown_by_a_linked_part():
    layout = plots.network_layout(ring(100_000))
    assert (len(layout.nodes), len(layout.edges)) == (MAX_NODES, MAX_NODES - 1)
    assert "of 100,000 speakers" in layout.note


def test_arrows_point_at_the_hearer_and_colours_follow_the_labels(ax):
    graph = Network.from_edges(["hearer", "speaker"], [1], [0], directed=True)
    layout = plots.network_layout(graph)
    assert np.hypot(*(arrowheads(layout, 0.1)[0, 0] - layout.positions[0])) == pytest.approx(0.1)
    arrows, discs = plots.network(graph, [0.0, 0.1], chance=0.05, ax=ax).collections
    (red, _, blue, _), (other_red, _, other_blue, _) = discs.get_facecolors()
    assert len(arrows.get_paths()) == 1
    assert blue > red
    assert other_red > other_blue


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.integers(1, 9), st.lists(st.tuples(st.integers(0, 8), st.integers(0, 8))), st.booleans())
def test_any_network_gets_distinct_places_on_the_page(size, pairs, directed):
    ends = np.reshape(pairs, (-1, 2)).T % size
    places = plots.network_layout(
        Network.from_edges(range(size), *ends, directed=directed)
    ).positions
    assert np.abs(places).max() <= 1
    assert (pdist(places) > 0.01).all()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda ax: plots.trajectories(sweep(), ax=ax), "occurs twice"),
        (lambda ax: plots.trajectories([], ax=ax), "no rows"),
        (lambda ax: plots.outcome(sweep(), "sise", ax=ax), "Did you mean 'size'"),
        (lambda ax: plots.network(ring(3), [0.5], ax=ax), "each of the 3 nodes"),
        (lambda ax: plots.weights({}, ax=ax), "no weights"),
    ],
)
def test_wrong_input_is_named(call, message, ax):
    with pytest.raises(InputError, match=message):
        call(ax)


def test_censored_times_are_marked_and_get_no_mean(ax):
    runs = pd.DataFrame({"run": range(6), "a": 1, "time": [3, 4, 5, 6, 9, 9], "fixed": False})
    runs = runs.assign(censored=runs["time"] == 9, extinct=runs["time"] < 9)
    finished, waiting, mean = plots.outcome(runs, "a", measure="time", ax=ax).lines
    assert (list(finished.get_ydata()), list(waiting.get_ydata())) == ([3, 4, 5, 6], [9, 9])
    assert waiting.get_marker() == "^"
    assert np.isnan(mean.get_ydata()).all()


def test_names_that_the_font_cannot_draw_are_left_out_and_counted(ax):
    names = ["王小明", "अनुष्का", "Zoë"]
    graph = lexevo.SpeechCommunity(network=nx.path_graph(names), rng=1).network
    shown = [text.get_text() for text in plots.network(graph, ax=ax).texts]
    assert shown == ["Zoë", "Another font.family would show 2 more names"]
