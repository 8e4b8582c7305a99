"""Files that look like plain lists of edges, and are something else."""

import networkx as nx
import pandas as pd
import pytest

from lexevo.errors import InputError
from tests.networks.building import written

PAIRS = list(nx.gnm_random_graph(30, 60, seed=1).edges)
RING = [(node, node - 1) for node in range(30, 1, -1)] + [(1, 30)]
GRAPHML = """<graphml><key id="k" for="edge" attr.name="{}" attr.type="string"/><graph>
<edge source="a" target="b"><data key="k">{}</data></edge>
<edge source="b" target="c"><data key="k">{}</data></edge></graph></graphml>"""


def lines(rows, separator=" "):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


TIMED = lines((*pair, 37 * n) for n, pair in enumerate(PAIRS * 3))
WAVES = "wave student friend\n" + lines((1 + n // 30, *pair) for n, pair in enumerate(PAIRS))
INDEXED = ",index,a,b\n" + lines(((n, n, *pair) for n, pair in enumerate(PAIRS)), ",")
HOUSEHOLDS = "h1 m1 h2 m2 sex1 sex2\n" + lines(
    ("EF"[a % 2], a, "EF"[b % 2], b, "MF"[a % 2], "MF"[b % 2]) for a, b in PAIRS
)
EVENTS = "source target\n" + lines((f"p{n % 7}", f"e{n % 3}") for n in range(15))


@pytest.mark.parametrize(
    ("text", "settings", "message", "remedy"),
    [
        (TIMED, {}, "times or weights", {"time_column": "3"}),
        (WAVES, {"weight_column": "none"}, "such as student,friend", {"ends": "student,friend"}),
        (INDEXED, {"weight_column": "none"}, "such as a,b", {"ends": "a,b"}),
        (HOUSEHOLDS, {}, "set ends to m1,m2", {"ends": "m1,m2"}),
        ("30 61\n" + lines(PAIRS), {}, "could be an edge", {"header": True}),
    ],
    ids=["times", "waves", "index", "households", "miscounted"],
)
def test_the_advice_leads_to_the_right_network(read, text, settings, message, remedy):
    with pytest.raises(InputError, match=message):
        read(text, **settings)
    network = read(text, **settings, **remedy)
    assert (network.size, network.edge_count) == (30, 60)
    assert network.weights is None or set(network.weights) <= {1, 3}


@pytest.mark.parametrize(
    "text",
    [
        "30 60\n" + lines(PAIRS + [pair[::-1] for pair in PAIRS]),
        "30 120\n" + lines(PAIRS),
        "60 30\n" + lines(PAIRS),
        "30 30 60\n" + lines(PAIRS),
        "30 60 1\n" + lines((*pair, 2) for pair in PAIRS),
    ],
    ids=["listed twice", "counted twice", "edges first", "rows and columns", "with a flag"],
)
def test_a_row_of_counts_is_no_edge(read, text):
    network = read(text)
    assert (network.size, network.edge_count, network.directed) == (30, 60, False)


@pytest.mark.parametrize("rows", [4, 7, 10, 15])
def test_a_few_shuffled_row_numbers_are_not_taken_for_nodes(read, rows):
    for seed in range(5):
        frame = pd.DataFrame(nx.gnm_random_graph(rows, rows, seed).edges)
        text = frame.sample(frac=1, random_state=seed).to_csv(header=False)
        with pytest.raises(InputError, match="row numbers"):
            read(text)
    assert read(text, ends="2,3").edge_count == rows


@pytest.mark.parametrize(
    ("edges", "index"),
    [
        ([(1, 2), (2, 3), (3, 4)], None),
        ([(1, 0), (2, 0), (3, 1), (4, 1)], None),
        ([(2, 3), (2, 4)], None),
        ([(1, 4), (3, 5), (2, 6)], [2, 4, 3]),
    ],
)
def test_the_row_numbers_of_a_path_a_tree_or_a_filtered_frame_are_not_nodes(read, edges, index):
    text = pd.DataFrame(edges, index).to_csv(header=False)
    with pytest.raises(InputError, match="row numbers"):
        read(text)
    assert read(text, ends="2,3").edge_count == len(edges)


def test_a_first_edge_that_lacks_its_source_is_not_taken_for_a_header(read):
    with pytest.raises(InputError, match="line 1"):
        read(",2,5\n1,3,7\n2,3,9\n3,4,2")
    assert written(read(",0,1\n0,3,7\n1,7,9\n2,4,7")) == "3-7 4-7 7-9"


def test_a_weighted_chain_is_not_taken_for_numbered_rows(read):
    assert written(read("1 2 5\n2 3 7\n3 4 9\n4 5 8")) == "1-2:5 2-3:7 3-4:9 4-5:8"


def test_an_edge_that_equals_the_counts_is_not_dropped(read):
    with pytest.raises(InputError, match="30 29 could be an edge"):
        read(lines(RING))
    assert read(lines(RING), header=False).edge_count == 30


@pytest.mark.parametrize(
    ("text", "settings", "expected"),
    [
        ('"from" "to"\n"1" 1 2\n"2" 3 4\n"3" 5 6', {}, "1-2 3-4 5-6"),
        ('"from" "to"\n"e1" "a" "b"\n"e2" "b" "c"', {}, "a-b b-c"),
        ("TIME,I,J\n20,a,b\n40,a,b\n60,b,a\n80,b,c", {}, "a-b:3 b-c"),
        (",a,b,c\na,NA,1,0\nb,1,NA,1\nc,0,1,NA", {}, "a-b b-c"),
        ("% asym unweighted unsigned\n1 2\n2 3", {}, "1>2 2>3"),
        ("id,f1,f2,f3\n1,2,-99,-\n2,1,3,.", {}, "1>2 2>1 2>3"),
        ("ego,alter,alter2\na,b,c\nb,a,", {}, "a>b a>c b>a"),
        ("village,id,friend1,friend2\nnorth,a,b,c\nnorth,b,a,", {}, "a>b a>c b>a"),
        (
            "id,friends\n1,2 3\n2,1",
            {"network_layout": "nominations", "header": True},
            "1>2 1>3 2>1",
        ),
        ("a b likes\nb c hates\na c likes", {"relation": "likes"}, "a-b a-c"),
        ("from,to,how\na,b,likes\nb,c,hates", {"relation": "hates"}, "b-c"),
        ('*Vertices 3\n*Arcs "likes"\n1 2\n*Arcs "hates"\n2 3', {"relation": "hates"}, "2>3"),
        ("*Vertices 2\n*Matrix\n0 1\n0 0\n*Matrix\n0 0\n1 0", {"relation": "2"}, "2>1"),
        ("dl n=3\ndata:\n0 1 1E+38\n1 0 1\n0 1 0", {}, "1-2 2-3"),
        (
            "graph [ node [ id 1 ] node [ id 2 ] node [ id 3 ]\n"
            "edge [ source 2 target 1 directed 1 ] edge [ source 2 target 3 directed 0 ] ]",
            {},
            "2>1 2>3 3>2",
        ),
    ],
)
def test_the_file_is_read_as_it_is_meant(read, text, settings, expected):
    assert written(read(text, **settings)) == expected


@pytest.mark.parametrize(
    ("text", "name", "message"),
    [
        ("nodedef>name VARCHAR\na\nedgedef>node1,node2\na,b", "ties.txt", "GDF format"),
        ("*node data\nID age\n1 20\n*tie data\nfrom to\n1 2", "ties.txt", "VNA format"),
        ("graph G {\n1 -- 2;\n}", "ties.txt", "DOT format"),
        ("c a graph\np edge 2 1\ne 1 2", "ties.col", "DIMACS format"),
        ("# a\nb 2\nc 2", "ties.lgl", "LGL format"),
        ("1 ann\n2 bo\n#\n1 2", "ties.tgf", "TGF format"),
        ('"from","to"\n"a","b",3\n"b","c",1', "ties.csv", "3 cells"),
        ("% bip unweighted unsigned\n1 2\n2 1", "ties.txt", "two-mode"),
        ("user_id,movie_id\n1,1\n2,1\n2,3", "ties.csv", "two-mode"),
        ("time,i,j", "ties.csv", "could be a header"),
        (EVENTS, "ties.txt", "two-mode"),
        ("id,f1,f2,f3\n1,2,0,0\n2,1,3,0", "ties.csv", "0 is named but has no row"),
        ("from,to,tie\na,b,likes\nb,c,hates", "ties.csv", "2 relations"),
        ("a b likes\nb c hates", "ties.txt", "2 relations"),
        (GRAPHML.format("interaction", "likes", "hates"), "ties.graphml", "2 relations"),
        (GRAPHML.format("strength", 5, 2), "ties.graphml", "one of: strength"),
    ],
)
def test_it_is_refused(read, text, name, message):
    with pytest.raises(InputError, match=message):
        read(text, name)


@pytest.mark.parametrize(
    ("text", "note"),
    [
        (GRAPHML.format("colour", "red", "blue"), "edge attribute 'colour' not used"),
        ("from,to\nAnn,Bo\nAnn.,Cy", "'Ann' and 'Ann.' are different nodes"),
        ("from,to\n12,5\n１２,6", "'12' and '１２' are different nodes"),
        ("from,to\nDi Lee,a\nDi  Lee,b", "are different nodes"),
        ("from,to\na,b\n#tag,b", "such as from '#tag'"),
        ("0,1\n5,6\n6,7", "pandas' header"),
    ],
)
def test_the_user_is_told(read, text, note):
    assert note in read(text).describe()


def test_a_projection_counts_each_shared_event_once_and_no_absence(read):
    text = "person,event,weight\na,x,1\na,x,4\nb,x,2\nc,x,0\nb,y,1\nc,y,1"
    assert written(read(text, projection="first")) == "a-b b-c"


def test_either_set_keeps_its_own_attributes_and_their_defaults(read):
    text = """<graphml><key id="k" for="node" attr.name="type" attr.type="int"><default>0</default>
    </key><key id="n" for="node" attr.name="name" attr.type="string"><default>?</default></key>
    <graph><node id="a"/><node id="x"><data key="k">1</data><data key="n">fair</data></node>
    <node id="y"><data key="k">1</data></node>
    <edge source="a" target="x"/><edge source="a" target="y"/></graph></graphml>"""
    events = read(text, "ties.graphml", projection="second")
    assert (written(events), events.attribute("name").tolist()) == ("x-y", ["fair", "?"])


@pytest.mark.parametrize("kept", [150, 105])
def test_shuffled_row_numbers_are_not_taken_for_nodes(read, kept):
    pairs = list(nx.gnm_random_graph(100, 150, seed=1).edges)
    text = pd.DataFrame(pairs).sample(kept, random_state=1).to_csv(header=False)
    with pytest.raises(InputError, match="row numbers"):
        read(text)
    assert read(text, ends="2,3").edge_count == kept
