import csv
import gzip

import networkx as nx
import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lexevo.community.networks import NetworkSettings, network_size
from lexevo.errors import InputError
from tests.networks.building import build, edges

PATH = {("ann", "bo"): 1, ("bo", "cy"): 1}
WEIGHTED = {("ann", "bo"): 0.5, ("bo", "cy"): 2}
TRIANGLE = {("1", "2"): 1, ("1", "3"): 1, ("2", "3"): 1}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("ann bo\nbo cy", PATH),
        ("# a, b and c\n% more\n  ann   bo \n\nbo\tcy\n", PATH),
        ("\ufeffSource , TARGET\r\nann,bo\r\n,\r\nbo,cy\r\n", PATH),
        ("Our village\n\nfrom;to\rann;bo\rbo;cy", PATH),
        ("The ties of our village\nfrom to\nann bo\nbo cy", PATH),
        (",target,source\n0,bo,ann\n1,cy,bo", PATH),
        ("source,target,kind\nann,bo,kin\nbo,cy,", PATH),
        ("ann bo {}\nbo cy {}", PATH),
        ("ann bo\nbo ann\nbo cy\ncy bo", PATH),
        ("ann,bo,0.5\nbo,cy,2", WEIGHTED),
        ("ann;bo;0,5\nbo;cy;2", WEIGHTED),
        ("ann bo 0,5\nbo cy 2,0", WEIGHTED),
        ("ann bo 0,5\nbo cy 2", WEIGHTED),
        ("ann\tbo\t0,5\t\nbo\tcy\t2,0\t", WEIGHTED),
        ("from to weight\nann bo 0,5\nbo cy 2,0", WEIGHTED),
        ("who,whom,Weight\nann,bo,0.5\nbo,cy,2", WEIGHTED),
        ("ann bo {'weight': 0.5, 'kind': 'old friend'}\nbo cy {'weight': 2}", WEIGHTED),
        ("1 2\n1 3\n2 3", TRIANGLE),
        ("i j\n1 2\n1 3\n2 3", TRIANGLE),
        ("The ties of our village\ni j\n1 2\n1 3\n2 3", TRIANGLE),
        ("1 2 1\n1 3 1\n2 3 1", TRIANGLE),
        ("source,target,weight\n0,1,1\n1,0,1\n1,1,0", {("0", "1"): 1}),
        ("NA 007\n007 7", {("007", "NA"): 1, ("7", "007"): 1}),
        (
            "1,2,3\n3,5,2\n1,4,1\n2,5,1",
            {("1", "2"): 3, ("3", "5"): 2, ("1", "4"): 1, ("2", "5"): 1},
        ),
        ("1 2\n2 3", {("1", "2"): 1, ("2", "3"): 1}),
        ("0 1\n1 0", {("0", "1"): 1}),
        ("1 2 0,5\n2 3 1,5", {("1", "2"): 0.5, ("2", "3"): 1.5}),
        ("u v\nv w", {("u", "v"): 1, ("v", "w"): 1}),
        ("#a,#b\n#b,c\nc,#a", {("#a", "#b"): 1, ("#a", "c"): 1, ("#b", "c"): 1}),
        ("Ann Lee,Bo Kim\nBo Kim,Cy", {("Ann Lee", "Bo Kim"): 1, ("Bo Kim", "Cy"): 1}),
        ("0,1,0\n1,0,1\n0,1,0", {("0", "1"): 1, ("1", "2"): 1}),
        (",ann,bo,cy\nann,0,0.5,0\nbo,0.5,0,2\ncy,0,2,0", WEIGHTED),
        ("Ties\nname;ann;bo;cy\ncy;;2;\nann;;0,5;\nbo;0,5;;2", WEIGHTED),
        ("ann bo cy\nann 0 1 0\nbo 1 0 1\ncy 0 1 0", PATH),
        ("ann,bo,cy\n0,1,0\n1,0,1\n0,1,0", PATH),
        ("ann,0,1,0\nbo,1,0,1\ncy,0,1,0", PATH),
        ("0 0,5 0\n0,5 0 2\n0 2 0", {("0", "1"): 0.5, ("1", "2"): 2}),
    ],
)
def test_tables_as_people_save_them(read, text, expected):
    network = read(text)
    assert (edges(network), network.directed) == (expected, False)
    assert set(network.labels) == {label for pair in expected for label in pair}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("who,whom\nann,bo\nbo,cy", "line 1.*Set header"),
        ("Table 1\n2 3\n3 4\n4 5", "line 1.*Set header"),
        ("source,target\ntarget,bo", "Set header"),
        ("Village 1\n1 2\n2 3\n3 4", "line 1.*Set header"),
        ("0,1\nann,bo\nbo,cy", "line 1.*Set header"),
        (",a,b,c,d\na,0,1,0,0\nb,1,0,0,0\nc,0,0,0,1\nD,0,0,1,0", "column 'd' but no such row"),
        ("source,target", "no edges"),
        ("ann\nbo", "needs two nodes"),
        ("ann,bo\nbo,cy\ncy", "line 3.*needs two nodes"),
        ("ann,bo,1\nbo,cy\ncy,di,2", "line 2.*2 cells"),
        ("ann,bo,NA\nbo,cy,1", "line 1.*'NA' is not a number"),
        ("from,to,weight\nann,bo,0,5", "line 2.*4 cells"),
        ("from,to,weight\nann,bo,", "line 2.*not a number"),
        ("from,to,weight\nann,bo,-1", "line 2.*negative"),
        ("ann bo 1,000\nbo cy 2,000", "thousands or decimals"),
        ("from,to,calls\nann,bo,2", "Set weight_column to one of: calls, none"),
        ("ann bo 1 1999\nbo cy 2 2001", "Set weight_column"),
        ("ann bo\nbo ann\nbo cy", "Set direction"),
        ("0,1,1\n0,0,1\n0,0,0", "one triangle"),
        ("1 2\n2 2", "matrix or an edge list"),
        ("0,1,0,1\n1,0,1,0\n0,1,0,1", "3 rows and 4 columns"),
        (",a,b,c\na,0,1,0\nb,1,0,x\nc,0,1,0", "line 3.*'x' is not a number"),
    ],
)
def test_unclear_and_broken_tables_are_refused_with_the_cause(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_settings_settle_what_is_unclear(read):
    assert edges(read("who,whom\nann,bo\nbo,cy", header="yes")) == PATH
    assert edges(read("di,ed\nann,bo\nbo,cy", header="no")) == PATH | {("di", "ed"): 1}
    assert edges(read("from,to,Calls\nann,bo,.5\nbo,cy,2", weight_column="calls")) == WEIGHTED
    assert edges(read("ann bo 1999 .5\nbo cy 2001 2", weight_column=4)) == WEIGHTED
    assert edges(read("ann bo kin\nbo cy work", weight_column="none")) == PATH
    assert edges(read("ann bo\nbo ann\nbo cy", direction="undirected")) == PATH
    assert edges(read("bo ann\ncy bo", direction="reversed")) == PATH
    assert edges(read("0 1\n2 0", network_layout="edges")) == {("0", "1"): 1, ("0", "2"): 1}
    assert edges(read("0 1\n2 0", network_layout="matrix")) == {("0", "1"): 1, ("1", "0"): 2}


def test_direction_is_inferred_only_on_strong_evidence(read):
    chain = [f"{n} {n + 1}" for n in range(100)]
    back = [f"{n + 1} {n}" for n in range(100)]
    assert "read as directed: 40 pairs" in read("\n".join(chain + back[:40])).describe()
    assert read("Source,Target,Type\nann,bo,Directed").directed
    for slips_or_a_log in (chain + back[:11], chain + back[:40] + chain):
        with pytest.raises(InputError, match="Set direction"):
            read("\n".join(slips_or_a_log))


@given(
    st.permutations(["NA", "null", "nan", "007", "7", "1e3", "=1+1", "a,b", "José", "to"]),
    st.sampled_from(",;\t"),
    st.booleans(),
)
def test_labels_stay_as_typed(tmp_path_factory, labels, separator, header):
    path = tmp_path_factory.mktemp("labels") / "ties.csv"
    ties = list(nx.utils.pairwise(labels))
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=separator).writerows([("source", "target")] * header + ties)
    assert set(edges(build(path, direction="directed"))) == set(ties)


@pytest.mark.parametrize("index", [False, True])
@pytest.mark.parametrize("header", [False, True])
@pytest.mark.parametrize("names", [list("abcde"), list(range(5))])
def test_matrices_that_pandas_writes(read, index, header, names):
    graph = nx.DiGraph([(0, 1), (1, 2), (2, 0), (3, 4), (4, 1)])
    matrix = nx.to_numpy_array(graph) * 1.5
    network = read(pd.DataFrame(matrix, names, names).to_csv(index=index, header=header))
    assert network.adjacency().toarray().tolist() == matrix.tolist()


@pytest.mark.parametrize("zipped", ["", ".gz"])
@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph, nx.MultiDiGraph])
@pytest.mark.parametrize("suffix", ["graphml", "gml", "gexf", "net"])
def test_graph_formats(tmp_path, suffix, kind, zipped):
    graph = kind()
    graph.add_nodes_from(["NA", "007", "José Luis", "alone"], village="north")
    graph.add_weighted_edges_from([("NA", "007", 0.5), ("José Luis", "007", 2), ("NA", "007", 1)])
    path = tmp_path / f"ties.{suffix}{zipped}"
    getattr(nx, f"write_{'pajek' if suffix == 'net' else suffix}")(graph, str(path))
    network = build(path)
    assert (edges(network), network.directed) == (edges(build(graph)), graph.is_directed())
    assert (network.size, set(network.attribute("village"))) == (4, {"north"})


def test_pajek_sections(read):
    vertices = '% note\n*Vertices 3\n1 "ann"\n2 "bo"\n3 "cy"\n'
    for ties in ("*Arcs\n*Edges\n1 2\n2 3", "*Edges\n1 2 1\n2 3 1\n*Arcs", "*Edgeslist\n2 1 3"):
        network = read(vertices + ties, "a.net")
        assert (edges(network), network.directed) == (PATH, False)
    mixed = read(vertices + "*Arcs\n1 2\n*Edges\n2 3", "a.net")
    assert edges(mixed) == PATH | {("cy", "bo"): 1}
    assert edges(read(vertices + "*Matrix\n0 .5 0\n0 0 2\n0 0 0", "a.net")) == WEIGHTED
    assert read("*Vertices 4\n*Edges\n1 2", "a.net").labels == ("1", "2", "3", "4")


def test_graphml_defaults_apply(read):
    text = """<graphml><key id="w" for="edge" attr.name="weight" attr.type="double">
        <default>2</default></key><graph edgedefault="undirected">
        <edge source="ann" target="bo"><data key="w">0.5</data></edge>
        <edge source="bo" target="cy"/></graph></graphml>"""
    assert edges(read(text, "a.graphml")) == WEIGHTED


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.graphml", "<graphml><graph>", "as GraphML"),
        ("a.gexf", "<gexf/>", "as GEXF"),
        ("a.gml", "graph [ node [", "as GML"),
        ("a.net", "1 2", "Vertices"),
        ("a.net", "*Vertices 2\n*Edges\n1 3", "line 3"),
        ("a.net", "*Vertices 2\n*Edges\n1 2 0,5", "line 3"),
        ("a.net", "*Vertices 99999999999", "over the limit"),
    ],
)
def test_broken_graph_files_are_refused(read, name, text, message):
    with pytest.raises(InputError, match=message):
        read(text, name)


def test_workbooks_and_gzip(tmp_path):
    book = openpyxl.Workbook()
    for row in [("Ties",), ("From", "To", "Weight"), ("ann", "bo", 0.5), ("bo", "cy", 2)]:
        book.active.append(row)
    book.save(tmp_path / "ties.xlsx")
    (tmp_path / "ties.csv.gz").write_bytes(gzip.compress(b"ann bo 0.5\nbo cy 2"))
    assert (
        edges(build(tmp_path / "ties.xlsx")) == edges(build(tmp_path / "ties.csv.gz")) == WEIGHTED
    )
    with pytest.raises(InputError, match="Cannot read"):
        build(tmp_path / "absent.csv")


def test_a_file_is_read_again_only_when_it_changes(read, tmp_path):
    assert read("1 2\n2 3") is build(tmp_path / "ties.txt")
    assert read("1 2\n2 3\n3 4").size == network_size(
        NetworkSettings(network=tmp_path / "ties.txt")
    )
    with pytest.raises(InputError, match="has 4 nodes"):
        build(tmp_path / "ties.txt", speakers=3)


def test_node_tables(read):
    nodes = "Census\nAge;ID;Status;Code\n30;cy;1,5;007\n41;ann;;7\n5;bo;2;1e3\n9;di;0;8"
    network = read("ann bo\nbo cy", nodes=nodes)
    assert network.labels == ("ann", "bo", "cy", "di")
    assert "1 isolate added" in network.describe()
    assert network.attribute("age").tolist() == [41, 5, 30, 9]
    assert network.attribute("code").tolist() == ["7", "1e3", "007", "8"]
    np.testing.assert_equal(network.attribute("status"), [np.nan, 2, 1.5, 0])


def test_likely_slips_are_reported(read):
    assert "'Ann' and 'ann' are different nodes" in read("ann bo\nbo Ann").describe()
    network = read("ann bo\nbo cy", nodes="id,age\nann,1\nbo,NA\ncy,3")
    assert "'age' is text, since it holds 'NA'" in network.describe()


@given(st.integers(4, 12), st.integers(0, 999), st.sampled_from([",", " ", "\t"]), st.booleans())
def test_short_numbered_lists_are_never_taken_for_matrices(
    tmp_path_factory, size, seed, separator, weighted
):
    graph = nx.gnm_random_graph(size, 2 + seed % 4, seed)
    expected = {(str(u), str(v)): 1 + weighted * ((u + seed) % 3) for u, v in graph.edges}
    lines = [separator.join([*pair, *[str(w)] * weighted]) for pair, w in expected.items()]
    path = tmp_path_factory.mktemp("short") / "ties.txt"
    path.write_text("\n".join(lines))
    try:
        assert edges(build(path)) == expected
    except InputError as error:
        remedy = {"ends": "1,2"} if "row numbers" in str(error) else {"network_layout": "edges"}
        assert all(setting in str(error) for setting in remedy)
        assert edges(build(path, **remedy)) == expected


def test_a_node_table_fits_a_generated_network(tmp_path):
    (tmp_path / "nodes.csv").write_text("node,caste\n2,NA\n0,a\n1,b")
    network = build("ring", speakers=3, node_attributes=tmp_path / "nodes.csv")
    assert network.attribute("caste").tolist() == ["a", "b", "NA"]
    with pytest.raises(InputError, match="no node '2'"):
        build("ring", speakers=2, node_attributes=tmp_path / "nodes.csv")


@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        ("id,age\nann,1\nBo,2", "no row for 1 node, such as 'bo'"),
        ("ann,1\nbo,2", "needs a header"),
        ("id,age\nann,1\nbo,2\nTotal,3", "line 4.*no node 'Total'"),
        ("id,age\nann,1\nbo,2\nann,3", "line 4.*also on line 2"),
        ("id,age\nann,1,5\nbo,2", "line 2.*3 cells"),
        ("id,age,Age\nann,1,1\nbo,2,2", "same name"),
    ],
)
def test_node_tables_that_do_not_fit_are_refused(read, nodes, message):
    with pytest.raises(InputError, match=message):
        read("ann bo", nodes=nodes)


@pytest.mark.parametrize(
    ("name", "description"),
    [
        ("karate_club.graphml", "34 nodes, 78 edges, undirected, unweighted"),
        ("ia-enron-only.edges", "143 nodes, 623 edges, undirected, unweighted"),
        ("ukfaculty.graphml", "81 nodes, 817 edges, directed, weighted"),
        ("ukfaculty.csv", "81 nodes, 817 edges, directed, weighted"),
        ("coleman_fall.gml", "73 nodes, 243 edges, directed, unweighted"),
        (
            "adj_allVillageRelationships_vilno_1.csv",
            f"843 nodes, {3405 - 7:,} edges, undirected, unweighted (7 self-loops dropped)",
        ),
        ("facebook_combined.txt", "4,039 nodes, 88,234 edges, undirected, unweighted"),
        ("Sawmill.net", "36 nodes, 62 edges, undirected, unweighted"),
        ("Friendship-network_data_2013.csv.gz", "134 nodes, 668 edges, directed, unweighted"),
    ],
)
def test_published_networks_give_their_counts(shared_data, name, description):
    assert build(shared_data / "networks" / name).describe().startswith(description)


def test_two_formats_of_one_network_agree(shared_data):
    folder = shared_data / "networks"
    assert edges(build(folder / "ukfaculty.csv")) == edges(build(folder / "ukfaculty.graphml"))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.adjlist", "# by networkx\n1 2 3\n2 3\n\n3\n"),
        ("a.adjlist", "1 2 3\n2 1 3\n3 1 2\n"),
        ("a.mtx", "%MatrixMarket matrix coordinate pattern symmetric\n3 3 3\n2 1\n3 1\n3 2\n"),
        ("a.csv", '"","V1","V2","V3"\n"1",0,1,1\n"2",1,0,1\n"3",1,1,0\n'),
        ("a.csv", "Vertex 1,Vertex 2\n1,2\n1,3\n2,3\n"),
    ],
)
def test_what_other_programs_write(read, name, text):
    network = read(text, name)
    assert (edges(network), network.directed) == (TRIANGLE, False)


def test_a_general_market_matrix_is_directed(read):
    network = read("%%MatrixMarket matrix coordinate real general\n3 3 1\n2 1 0.5\n", "a.mtx")
    assert (edges(network), network.size, network.directed) == ({("2", "1"): 0.5}, 3, True)


def test_labels_that_a_data_frame_may_have_changed(read):
    with pytest.raises(InputError, match=r"nodes 1 and 1\.0"):
        read("source,target\n1,2.0\n2,1.0")
    assert "'NA' is a node" in read("ego,alter\na,b\nb,NA").describe()
