"""Files as other programs and archives write them."""

import re
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lexevo.errors import InputError
from tests.networks.building import build, edges, written

SAMPLES = Path(__file__).with_name("samples")
SHEETS = SAMPLES.parents[1] / "files" / "samples"


@pytest.mark.parametrize(
    ("name", "settings", "size", "expected"),
    [
        ("tij.txt", {}, 3, "1-2:9 1-3:3 2-3:6"),
        ("tij.txt", {"weight_column": "none"}, 3, "1-2 1-3 2-3"),
        ("tij_header.txt", {}, 3, "1-2:9 1-3:3 2-3:6"),
        ("tij_header.txt", {"header": True, "weight_column": "none"}, 3, "1-2 1-3 2-3"),
        ("tij_header.txt", {"ends": "i,j"}, 3, "1-2:9 1-3:3 2-3:6"),
        ("tij.txt", {"ends": [2, 3]}, 3, "1-2:9 1-3:3 2-3:6"),
        ("count_line.txt", {}, 5, "1-2 1-3 1-5 2-3 3-4 4-5"),
        ("konect_asym.txt", {}, 4, "1>2 2>3 3>4"),
        ("snap_directed.txt", {}, 4, "0>1 1>2 2>3"),
        ("konect_bipartite.txt", {"projection": "first"}, 3, "1-2 1-3 2-3"),
        ("konect_bipartite.txt", {"projection": "second"}, 2, "1-2"),
        ("two_mode.csv", {"projection": "first"}, 3, "ann-bo ann-cy bo-cy"),
        ("dl_full.dl", {}, 3, "1-2 2-3"),
        ("one.paj", {}, 3, "a-b b-c"),
        ("multirel.net", {"relation": "likes"}, 3, "a>b"),
        ("multirel.net", {"relation": 2}, 3, "a>b b>c"),
        ("two.graphml#2", {}, 3, "c-d"),
        ("nested.graphml", {}, 5, "a-b g::1-g::2"),
        ("all_default.graphml", {}, 3, "a-b:5 b-c:2"),
        ("gephi09.gexf", {}, 3, "0>1:2 1>2"),
        ("igraph.gml", {}, 3, "0-1:1e-05 1-2:0.5"),
        ("gen_dup.mtx", {}, 3, "1>2:3 2>3"),
        ("apostrophe.net", {}, 2, "d'Arcy-bo"),
        ("r_table.txt", {}, 4, "a-b b-c c-d"),
        ("pandas_idx.csv", {}, 4, "1-2 1-4 2-3 3-4"),
        ("nominations.csv", {}, 6, "ann>bo ann>cy bo>cy bo>di cy>ed cy>fi"),
        ("nominations.csv", {"header": True}, 6, "ann>bo ann>cy bo>cy bo>di cy>ed cy>fi"),
    ],
)
def test_samples(name, settings, size, expected):
    network = build(SAMPLES / name, **settings)
    assert (network.size, written(network)) == (size, expected)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("konect_bipartite.txt", "two-mode.*set projection to first"),
        ("two_mode.csv", "two-mode.*'ann'.*'e1'"),
        ("multirel.net", "1 'likes', 2 'dislikes'. Set relation"),
        ("two.graphml", "has 2 graphs.*two.graphml#1"),
        ("r_sci.csv", r"nodes 100000 and 1e\+05"),
    ],
)
def test_samples_that_need_a_choice(name, message):
    with pytest.raises(InputError, match=message):
        build(SAMPLES / name)


@pytest.mark.filterwarnings("ignore::lexevo.files.paths.ReadingNote")
def test_spreadsheets():
    for name in ("hidden_first_sheet.xlsx", "utf16.txt", "cp1252.csv"):
        assert build(SHEETS / name).size == 5
    network = build(SHEETS / "ties.csv", node_attributes=SHEETS / "merged_cells.xlsx")
    assert ["north"] * 2 + ["south"] * 3 in map(sorted, network.attributes.values())


@pytest.mark.parametrize(
    ("text", "settings", "expected"),
    [
        ("% sym positive\n1 2\n2 1\n1 2\n2 3", {}, "1-2:3 2-3"),
        ("% asym positive\n1\t2 1 1082008561\n1\t2 1 1082008599\n2\t3 1 7", {}, "1>2:2 2>3"),
        ("% sym posweighted\n% 3 3 3\n1 2 2\n2 3 1\n3 1 5", {}, "1-2:2 1-3:5 2-3"),
        ("# Undirected graph: x.txt\n1\t2\n2\t1\n2\t3", {}, "1-2 2-3"),
        ("# target source weight\n1 2 3\n1 3 4", {"direction": "directed"}, "2>1:3 3>1:4"),
        ("1 2 1082040961\n2 3 1082155839\n1 2 1082155840", {}, "1-2:2 2-3"),
        ("1353303380 454 640 MP MP\n1353303400 640 1 MP PC", {}, "1-640 454-640"),
        ("2013-12-02 08:00,ann,bo\n2013-12-02 08:01,bo,ann", {}, "ann-bo:2"),
        ("time,who,whom\n1,a,b\n2,a,b\n2,b,c", {}, "a-b:2 b-c"),
        ("when,who,whom\n10,a,b\n20,a,b\n30,b,c", {"time_column": "when"}, "a-b:2 b-c"),
        ("from,to,time\na,b,30\nb,c,5", {"weight_column": "time"}, "a-b:30 b-c:5"),
        ("4 4 3\n1 2\n2 3\n3 4", {}, "1-2 2-3 3-4"),
        ("4 3\n1 2\n2 3\n3 4", {"header": True}, "1-2 2-3 3-4"),
        ("3 2\n1 2\n1 3", {"header": False}, "1-2 1-3 2-3"),
        ('"V1" "V2"\n"1" 5 6\n"2" 6 7\n"3" 7 8', {}, "5-6 6-7 7-8"),
        ('"from" "to" "weight"\n"1" 1 2 0.5\n"4" 2 3 2', {}, "1-2:0.5 2-3:2"),
        ('"","a","b"\n"1",1,2\n"2",2,3\n"3",3,4', {}, "1-2 2-3 3-4"),
        (",Unnamed: 0,a,b\n0,0,x,y\n1,1,y,z", {}, "x-y y-z"),
        ("0,a,b\n1,b,c\n2,c,d", {}, "a-b b-c c-d"),
        (",0,1,2\n0,1,2,7\n1,2,3,8", {"weight_column": 2}, "1-2:7 2-3:8"),
        ("x,who,whom\ne1,a,b\ne2,b,c", {"ends": "whom,who", "direction": "directed"}, "b>a c>b"),
        ("from,to,relation\na,b,kin\nb,c,work", {"relation": "work"}, "b-c"),
        ("from,to,relation\na,b,kin\nb,c,work", {"relation": "all"}, "a-b b-c"),
        ("name,age,Friend 1,Friend 2\na,9,b,NA\nb,8,a,c\nc,9", {}, "a>b b>a b>c"),
        ("id,f1,f2,f3\n1,2,3,\n2,1,,\n3,,,", {}, "1>2 1>3 2>1"),
        ("id,f1,f2,g1,g2\na,b,c,c,\nb,a,,,", {"ends": "id,g1,g2"}, "a>c"),
        ("a b c\nb c\nc", {"network_layout": "nominations"}, "a>b a>c b>c"),
        ('ego,alter\na,"b; c"\nb,c', {"network_layout": "nominations"}, "a>b a>c b>c"),
        ("person,event\n1,1\n2,1\n2,2\n1,2\n3,2", {"projection": "first"}, "1-2:2 1-3 2-3"),
        ("dl n=3 format=edgelist1\nlabels embedded:\ndata:\na b 2\nB c", {}, "a>b:2 b>c"),
        ('DL N = 3\nformat = nodelist1\nlabels:\na,"b b",n\ndata:\n1 2 3', {}, "a>b b a>n"),
        ("dl n=3 format=lowerhalf diagonal=absent\ndata:\n1\n0 2", {}, "1-2 2-3:2"),
        ("dl n=3 format=upperhalf\ndata:\n0 1 0\n0 2\n0", {}, "1-2 2-3:2"),
        ("dl n=2\nlabels embedded\ndata:\nb a\na 3 0\nb 0 0", {}, "a>b:3"),
        (
            "DL\nN=2 NM=2\nFORMAT = FULLMATRIX DIAGONAL PRESENT\nROW LABELS:\nA\nB\n"
            "COLUMN LABELS:\nA\nB\nLEVEL LABELS:\nKIN\nWORK\nDATA:\n0 1\n1 0\n0 0 4\n0",
            {"relation": "work"},
            "B>A:4",
        ),
        ("dl n=3 nm=2 format=el1\ndata:\n1 2\n!\n2 3", {"relation": 2}, "2>3"),
        ("dl nr=2, nc=3\nrow labels:\na b\ndata:\n1 1 0\n1 1 1", {"projection": "first"}, "a-b:2"),
        ("*Vertices 3 2\n1 a\n2 b\n3 e\n*Edges\n1 3\n3 2", {"projection": "first"}, "a-b"),
        ("*Vertices 3 2\n*Matrix\n1\n1", {"projection": "first"}, "1-2"),
        ("*Vertices 3\n*Arcs\n1: 1 2 4 [1-3]\n2: 2 3", {"relation": 1}, "1>2:4"),
        ("*Vertices 2\n1 a\n2 a\n*Edges\n1 2", {}, "1-2"),
        ("%%MatrixMarket matrix coordinate real symmetric\n3 3 2\n2 1 1\n2 1 2\n", {}, "1-2:3"),
    ],
)
def test_kinds_of_file(read, text, settings, expected):
    assert written(read(text, **settings)) == expected


@pytest.mark.parametrize(
    ("text", "settings", "message"),
    [
        ("3 2\n1 2\n1 3", {}, "could be an edge, or the numbers"),
        ("x,who,whom\ne1,a,b\ne2,b,c", {"header": True}, "Set ends"),
        ("id,best,next\na,b,c\nb,c,a", {"header": True}, "also holds nodes"),
        ("id,person1,person2\n1,1,2\n2,2,3", {}, "set ends to person1,person2"),
        ("id,f1,f2,g1,g2\na,b,c,c,\nb,a,,,", {}, "id,f1,f2 or id,g1,g2"),
        ('ego,alter\na,"b; c"\nb,c', {}, "may be several nodes"),
        ("from,to,time\na,b,30\nb,c,5", {}, "Set weight_column to one of: time"),
        ("from,to,weight\n1,2,0,5\n2,3,1,5", {}, "4 cells"),
        ("from,to,relation\na,b,kin\nb,c,work", {}, "Set relation"),
        ("from,to\na,b", {"relation": "kin"}, "relation would have no effect"),
        ("from,to\na,b", {"ends": "from,too"}, "Did you mean 'to'"),
        ("from,to\na,b", {"window": 5}, "set time_column"),
        ("person,event\n1,1\n2,1\n2,2", {"header": True}, "two-mode"),
        ("a x\na y\nb x\nb z\nc y\nc z", {}, "two-mode.*projection to none"),
        ("name,e1,e2\nann,1,0\nbo,1,1\ncy,0,1", {}, "two-mode"),
        (",x,y,z\na,2,0,1\nb,0,3,1\nc,1,1,0", {}, "two-mode"),
        ("% bip unweighted\n1 1\n2 1", {"projection": "none"}, "two-mode"),
        ("id,f1,f2\na,b,c\nb,a,c\nTotal,2,2", {}, "'Total' looks like"),
        (",a,b\n0,1,2.0\n1,1,3.0\n2,2,3.0", {}, "nodes 2 and 2.0"),
        ("% sym dynamic\n1 2 +1 5\n1 2 -1 9", {}, "added and removed"),
        ("% sym unweighted\n1 2", {"direction": "directed"}, "is undirected"),
        ("*Vertices 3 2\n*Edges\n1 3", {}, "two-mode"),
        ("dl nr=2 nc=2\ndata:\n1 0 0 1", {}, "two-mode"),
        ("dl n=2\ndata:\n0 1 1", {}, "do not fill"),
        ("dl n=2\ndata:\n0 1 1 0 0 1 1 0", {}, "holds 2"),
        ("dl n=2 fancy\ndata:\n0 1 1 0", {}, "unknown word 'fancy'"),
        ("%%MatrixMarket matrix coordinate pattern general\n3 2 1\n2 1\n", {}, "two-mode"),
    ],
)
def test_what_could_change_the_result_is_refused(read, text, settings, message):
    with pytest.raises(InputError, match=message):
        read(text, **settings)


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ("from,to,comment\na,b,old", "column 'comment' not used"),
        ("id,f1,f2\na,b,c\nb,a,c\nA footnote", "1 respondent with no tie, such as 'A footnote'"),
        ("% sym unweighted\n% 1 4 4\n1 2", "4 nodes.*2 isolates added"),
        ("# Nodes: 9 Edges: 5\n1 2", "declares 9 nodes, but lists 2; .*5 edges, but lists 1"),
        ("*Network n\n*Vertices 1\n*Cluster some\n1", "cluster 'some' not used"),
    ],
)
def test_what_is_not_used_is_reported(read, text, note):
    assert re.search(note, read(text).describe())


@given(st.integers(0, 999), st.integers(8, 80), st.sampled_from([1, 20]), st.booleans())
def test_times_never_become_speakers(tmp_path_factory, seed, size, step, classes):
    rng = np.random.default_rng(seed)
    pairs = [rng.choice(size, 2, replace=False) + 1 for _ in range(300)]
    times = np.sort(rng.integers(100, size=300)) * step
    path = tmp_path_factory.mktemp("log") / "contacts.dat"
    rows = zip(times, pairs, strict=True)
    path.write_text(
        "".join(f"{t} {i} {j}{f' c{i % 3} c{j % 3}' * classes}\n" for t, (i, j) in rows)
    )
    try:
        network = build(path)
    except InputError as error:
        assert "Set ends" in str(error)
        network = build(path, ends="2,3", time_column=1)
    assert set(network.labels) == {str(node) for pair in pairs for node in pair}
    assert (network.weights.sum(), network.directed) == (300, False)
    if classes:
        assert list(network.attribute("class")) == [f"c{int(n) % 3}" for n in network.labels]


@given(st.integers(0, 999), st.integers(8, 60), st.integers(2, 60))
def test_whole_weights_never_become_speakers(tmp_path_factory, seed, size, heaviest):
    rng = np.random.default_rng(seed)
    graph = nx.gnm_random_graph(size, 2 * size, seed)
    expected = {(str(u), str(v)): int(rng.integers(heaviest)) + 1 for u, v in graph.edges}
    path = tmp_path_factory.mktemp("weighted") / "ties.txt"
    path.write_text("".join(f"{u} {v} {weight}\n" for (u, v), weight in expected.items()))
    assert edges(build(path)) == expected


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("names", [[0, 1], ["a", "b"], ["from", "to"]])
@pytest.mark.parametrize("label", [int, "n{}".format])
def test_edge_lists_that_pandas_writes(read, separator, names, label):
    pairs = [(label(u), label(v)) for u, v in nx.karate_club_graph().edges]
    network = read(pd.DataFrame(pairs, columns=names).to_csv(sep=separator))
    assert (network.size, network.edge_count, network.weighted) == (34, 78, False)


@pytest.mark.parametrize("nodes", ['"id" "age"\n"1" "b" 5\n"2" "a" 7', '"age"\n"b",5\n"a",7'])
def test_node_tables_that_r_writes(read, nodes):
    assert read("from,to\na,b", nodes=nodes).attribute("age").tolist() == [7, 5]


def test_a_pajek_project(read):
    text = (
        '*Network fall\n*Vertices 2\n1 "a a" 0.1 0.2 0.5 ic Red\n2 "b"\n*Arcs\n1 2\n'
        "*Network spring\n*Vertices 2\n*Arcs\n2 1\n"
        "*Partition C:\\data\\Sex.clu\n% a comment\n*Vertices 2\n2\n1\n"
        "*Vector age.vec\n*Vertices 2\n5.5\n7\n"
    )
    with pytest.raises(InputError, match="1 'fall', 2 'spring'"):
        read(text, "a.paj")
    assert written(read(text, "a.paj", part="#spring")) == "2>1"
    fall = read(text, "a.paj", part="#1")
    assert written(fall) == "a a>b"
    assert [fall.attribute(name).tolist() for name in ("sex", "age")] == [[2, 1], [5.5, 7]]
    assert (fall.attribute("y")[0], fall.attribute("ic")[0]) == (0.2, "Red")


@pytest.mark.parametrize(
    "space", ["www.gexf.net/1.1draft", "www.gexf.net/1.2draft", "www.gexf.net/1.3", "gexf.net/1.3"]
)
def test_what_gephi_writes(read, space):
    text = f"""<gexf xmlns="http://{space}"><graph defaultedgetype="directed" mode="dynamic">
        <attributes class="node"><attribute id="0" title="age" type="short"><default>9</default>
        </attribute><attribute id="1" title="tags" type="liststring"/></attributes>
        <attributes class="edge"><attribute id="weight" title="Weight" type="double"/></attributes>
        <nodes><node id="a"><attvalues><attvalue for="0" value="3"/><attvalue for="1" value="[x]"/>
        </attvalues></node><node id="b"/><node id="c"/></nodes>
        <edges><edge source="a" target="b" type="undirected"/><edge source="b" target="c">
        <attvalues><attvalue for="weight" value="2" start="1"/>
        <attvalue for="weight" value="4" start="2"/></attvalues></edge></edges></graph></gexf>"""
    network = read(text, "a.gexf")
    assert written(network) == "a>b b>a b>c:3"
    assert network.attribute("age").tolist() == [3, 9, 9]
    assert "times not used" in network.describe()


def test_igraphs_numbers_are_mended_outside_text_only(read):
    text = (
        'Creator "igraph [x]"\ngraph [ node [ id 0 label "a 1e5 ]" size NaN ] node [ id 1 '
        'label "b" size -Inf ] edge [ source 0 target 1 weight 2e+03 ] ]'
    )
    assert written(read(text, "a.gml")) == "a 1e5 ]-b:2000"
    with pytest.raises(InputError, match="has 2 graphs"):
        read(text + text, "a.gml")


@pytest.mark.parametrize("suffix", ["graphml", "gml", "gexf"])
def test_graph_files_leave_no_choice_unmade(tmp_path, suffix):
    def saved(graph):
        getattr(nx, f"write_{suffix}")(graph, tmp_path / f"a.{suffix}")
        return tmp_path / f"a.{suffix}"

    women = nx.davis_southern_women_graph()
    projected = nx.bipartite.weighted_projected_graph(women, women.graph["top"])
    women.graph.clear()
    with pytest.raises(InputError, match="two-mode"):
        build(saved(women))
    assert edges(build(saved(women), projection="first")) == edges(build(projected))
    assert build(saved(women), projection="none").size == 32

    graph = nx.Graph()
    graph.add_edge("a", "b", relation="kin", value=2)
    graph.add_edge("b", "c", relation="work", value=3)
    with pytest.raises(InputError, match="Set relation"):
        build(saved(graph))
    with pytest.raises(InputError, match="one of: value, none"):
        build(saved(graph), relation="all")
    assert written(build(saved(graph), relation="work", weight_column="value")) == "b-c:3"
