import json
import logging
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path

import pandas as pd
import pytest

from pyg_deepwalk import InputError, read_graph
from pyg_deepwalk.readers import EdgeSchema, ReadOptions, load_graph

INPUTS = Path(__file__).parent / "inputs"
CASES = json.loads((INPUTS / "expected.json").read_text("utf-8"))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["file"])
def test_cases(case):
    path, options = INPUTS / case["file"], case.get("options", {})
    if "error" in case:
        with pytest.raises(InputError) as error:
            read_graph(path, **options)
        message = str(error.value).replace(str(path), "").lower()
        assert "\n" not in message
        assert all(word in message for word in case["error"])
        return
    try:
        data = read_graph(path, **options)
    except InputError as error:
        message = str(error).replace(str(path), "").lower()
        if all(word in message for word in case.get("or_error", ["\n"])):
            return
        raise
    expected = [tuple(edge) for edge in case["edges"]]
    if not options.get("directed"):
        expected += [(b, a, *weight) for a, b, *weight in expected]
    found = [(data.node_ids[a], data.node_ids[b]) for a, b in data.edge_index.T.tolist()]
    if data.edge_weight is not None:
        found = [(*edge, w) for edge, w in zip(found, data.edge_weight.tolist(), strict=True)]
    assert sorted(found) == sorted(expected)
    nodes = {node for edge in expected for node in edge[:2]} | set(case.get("isolated", []))
    assert sorted(data.node_ids) == sorted(nodes)
    assert data.num_nodes == len(nodes)
    for number, ids in enumerate(case.get("kinds", [])):
        rows = (data.node_type == number).nonzero().flatten().tolist()
        assert [data.node_ids[row] for row in rows] == ids


def test_one_line_says_what_was_understood(write, caplog):
    path = write("source,target,weight,day\na,b,1,x\nb,a,2,x\nc,c,1,x\nb,d,0,x\n")
    with caplog.at_level(logging.INFO, "pyg_deepwalk"):
        _, schema = load_graph(path)
    assert caplog.messages == [schema.summary]
    assert schema.summary == (
        f"{path}: 4 nodes, 1 undirected edge from the columns 'source', 'target', weighted by "
        "'weight'; 1 repeat added up; 1 self-loop dropped; 1 edge of weight 0 dropped; "
        "2 nodes with no edge; not used: 'day'."
    )


def test_rows_are_sorted_and_numbers_by_value(write):
    assert load_graph(write("10,9\n100,9\n2,10\n"))[0].ids == ["2", "9", "10", "100"]
    assert load_graph(write("to,from\nb,c\nB,a\n"))[0].ids == ["B", "a", "b", "c"]


def test_files_load_no_heavy_library():
    script = (
        "import sys; from pyg_deepwalk.readers import ReadOptions\n"
        "assert not {'numpy', 'pyarrow'} & set(sys.modules)\n"
        "from pyg_deepwalk.readers import load_graph\n"
        "for path in sys.argv[1:]: load_graph(path)\n"
        "print(sorted({'torch', 'pandas', 'scipy', 'networkx'} & set(sys.modules)))"
    )
    files = [INPUTS / name for name in ("text_ids.csv", "excel.csv", "snap.txt", "aligned.edges")]
    assert subprocess.check_output([sys.executable, "-c", script, *files], text=True) == "[]\n"


@pytest.mark.parametrize(
    ("first", "options", "later", "expected"),
    [
        ("1,2\n", {"directed": True}, "3,1\n", {("3", "1"): None}),
        ("1,2\n", {"weight": "count"}, "1,3\n1,3\n", {("1", "3"): 2}),
        ("1 2 5\n", {"weight": 2}, "1 3 7\n", {("1", "3"): 7}),
        ("1 2 5\n", {"weight": None}, "1 3 7\n", {("1", "3"): None}),
        ("1,2\n", {}, "from,to,weight\n1,3,7\n", {("1", "3"): None}),
        ("from,to,n\na,b,2\n", {"weight": "n"}, "n,to,from\n4,c,a\n", {("a", "c"): 4}),
        ("from,to,weight\n1,2,2\n", {}, "1,3,4\n", {("1", "3"): 4}),
        ("mentor,pupil\na,b\n", {"header": True}, "mentor,pupil\nc,d\n", {("c", "d"): None}),
        ("a,b\n", {"header": False}, "c,d\n", {("c", "d"): None}),
        ("user,item\n1,1\n", {"bipartite": True}, "Item,User\n5,1\n", {("item:5", "user:1"): None}),
        ("user,item\n1,1\n", {"bipartite": True}, "1,5\n", {("item:5", "user:1"): None}),
        ("u,v\n1,1\n", {"bipartite": True}, "from,to\nu:1,v:5\n", {("u:1", "v:5"): None}),
        (
            "user,item\n1,2\n",
            {"bipartite": False},
            "user,item\n1,2\n2,3\n",
            {("1", "2"): None, ("2", "3"): None},
        ),
        ("from,to,weight\n1,2,2\n", {}, "from,to,weight\n", {}),
    ],
)
def test_a_later_file_is_read_like_the_first(write, edges, first, options, later, expected):
    _, schema = load_graph(write(first), ReadOptions(**options))
    stored = EdgeSchema(**json.loads(json.dumps(asdict(schema))))
    assert edges(write(later, "later.csv"), like=stored) == expected


def test_a_later_file_must_keep_the_weights(write, edges):
    _, schema = load_graph(write("from,to,weight\n1,2,2\n"))
    with pytest.raises(InputError, match="earlier graph"):
        edges(write("from,to\n1,3\n"), like=schema)


def test_known_ids_keep_their_type_and_settle_the_header(write, edges):
    graph, schema = load_graph(pd.DataFrame({"from": [1], "to": [2]}))
    assert edges(write("1,9\n"), like=schema, known_ids=graph.ids) == {(1, "9"): None}
    assert edges(write("a,new\n"), like=schema, known_ids=["a"]) == {("a", "new"): None}


@pytest.mark.parametrize("source", [[1, 2], {1: 2}, None, "no/such/file.csv", INPUTS])
def test_what_is_no_graph_is_refused(source):
    with pytest.raises(InputError):
        load_graph(source)


@pytest.mark.parametrize(
    ("name", "directed", "nodes", "stored"),
    [
        ("facebook/facebook_edges.csv", None, 22_470, 2 * 170_823),
        ("blogcatalog/blogcatalog.mat", None, 10_312, 2 * 333_983),
        ("gnutella/p2p-Gnutella08.edgelist", True, 6_301, 20_777),
        ("karate/karate.adjlist", None, 34, 2 * 78),
    ],
)
def test_real_graphs(real_data, name, directed, nodes, stored):
    graph, _ = load_graph(real_data / name, ReadOptions(directed=directed))
    assert (graph.num_nodes, graph.num_edges, graph.weight) == (nodes, stored, None)
