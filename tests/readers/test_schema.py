"""What is decided at the first read: kinds of node, ids, and what a later batch must fit."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyg_deepwalk import Embedder, InputError, read_graph
from pyg_deepwalk.readers import ReadOptions, load_graph

APART, SHARED = [("a", "x"), ("b", "x")], [("1", "2"), ("2", "3")]
TIMED = {"columns": [0, 1], "time": 2, "half_life": 0}
LOG = "customer,product,day,note\nc1,p1,2024-01-01,x\nc2,p1,2024-02-01,y\n"


def table(names, pairs):
    return pd.DataFrame([(*pair, "2024-01-01") for pair in pairs], columns=[*names, "date"])


@pytest.mark.parametrize(
    ("names", "pairs", "options", "expected"),
    [
        (["source", "target"], APART, {}, "a b x"),
        (["source", "target"], APART, TIMED, "a b x"),
        (["from", "to"], SHARED, {"bipartite": True}, "from:1=0 from:2=0 to:2=1 to:3=1"),
        (["user", "item"], SHARED, TIMED, "user:1=0 user:2=0 item:2=1 item:3=1"),
        (["Email", "SKU"], APART, {}, "a=0 b=0 x=1"),
        (["Email", "SKU"], APART, TIMED, "Email:a=0 Email:b=0 SKU:x=1"),
        (["Email", "SKU"], APART, {"bipartite": False}, "a b x"),
        (["caller", "callee"], SHARED, {}, "1 2 3"),
        (["caller", "callee"], SHARED, TIMED | {"bipartite": False}, "1 2 3"),
        (["source", "target"], [("GO:1", "HP:2")], {}, "GO:1 HP:2"),
        (["source", "target"], [("GO:1", "HP:2")], {"types": "prefix"}, "GO:1=0 HP:2=1"),
    ],
)
def test_one_kind_of_node_or_two(names, pairs, options, expected):
    graph, _ = load_graph(table(names, pairs), ReadOptions(**options))
    types = (
        [""] * graph.num_nodes if graph.node_type is None else map("={}".format, graph.node_type)
    )
    assert " ".join(a + b for a, b in zip(graph.ids, types, strict=True)) == expected


@pytest.mark.parametrize("header", ["Email,SKU", "Customer Name,Product Name"])
@pytest.mark.parametrize("options", [{}, {"time": "Date"}])
def test_a_log_under_any_names_recommends_products_only(write, header, options):
    pairs = np.random.default_rng(0).integers(12, size=(50, 2))
    path = write(f"{header},Date\n" + "".join(f"c{a},p{b},2024-01-01\n" for a, b in pairs))
    assert read_graph(path, **options).node_type.unique().tolist() == [0, 1]
    model = Embedder.of(path, embedding_dim=4, walks_per_node=2, seed=0, **options).fit()
    offered = model.recommend("c1", k=20)
    assert len(offered)
    assert all(match.id.split(":")[-1][0] == "p" for match in offered)


NAMES = [("source", "target"), ("user", "item"), ("Email", "SKU"), ("caller", "callee")]
CELLS = st.sampled_from(["1", "2", "2.0", "17", "NA", "NULL", "E1", "p7", "a b", ""])


@given(
    st.sampled_from(NAMES),
    st.lists(st.tuples(CELLS, CELLS, st.integers(-1, 2)), min_size=1, max_size=8),
    st.sampled_from([{}, {"bipartite": True}, {"bipartite": False}, {"weight": "count"}]),
)
def test_found_and_named_columns_give_the_same_graph(names, rows, options):
    frame = pd.DataFrame(rows, columns=[*names, "quantity"])
    try:
        found, _ = load_graph(frame, ReadOptions(**options))
    except InputError:
        return  # Naming the columns may answer a question.
    named, _ = load_graph(frame, ReadOptions(columns=list(names), **options))
    assert (found.ids, found.type_names) == (named.ids, named.type_names)
    assert found.same_edges(named)


@pytest.mark.parametrize(
    ("later", "options", "words"),
    [
        (LOG.replace("day", "date"), {}, "times, 'day', and has.*'date'"),
        ("c1,p1,2024-01-01\nc1,p2,2024-01-01\n", {}, "times, 'day'"),
        (LOG.replace("customer", "buyer"), {}, "'buyer'.*'customer'"),
        (LOG, {"directed": True}, "direction"),
        (LOG, {"bipartite": False}, "kinds"),
        (LOG, {"half_life": 3}, "half-life"),
    ],
)
def test_a_later_batch_that_does_not_fit_is_refused(write, edges, later, options, words):
    _, schema = load_graph(write(LOG), ReadOptions(time="day"))
    with pytest.raises(InputError, match=words):
        edges(write(later), like=schema, **options)


def test_a_later_batch_may_name_its_times_or_have_none(write, edges):
    _, schema = load_graph(write(LOG), ReadOptions(time="day", half_life=31))
    renamed = edges(write(LOG.replace("day", "date")), like=schema, time="date")
    assert list(renamed.values()) == [0.5, 1]
    assert list(edges(write("product,customer,note\np1,c1,x\n"), like=schema).values()) == [1]


def test_two_kinds_without_prefixes_stay_apart_in_a_later_batch():
    _, schema = load_graph(table(["Email", "SKU"], APART))
    graph, _ = load_graph(table(["SKU", "Email"], [("y", "c")]), like=schema)
    assert (graph.ids, graph.node_type.tolist()) == (["c", "y"], [0, 1])
    with pytest.raises(InputError, match="'2' is in both columns"):
        load_graph(table(["Email", "SKU"], SHARED), like=schema)


@pytest.mark.parametrize(
    ("source", "target", "expected"),
    [
        ([1, 2], ["2", "x"], ["1", "2", "x"]),
        ([1, 2], [2.0, 3.0], [1, 2, 3]),
        (["1", "2"], ["2.0", "3.0"], ["1", "2", "3"]),
        (["1.0", "2.0"], ["2.0", "2.5"], ["1.0", "2.0", "2.5"]),
        ([Decimal(1), Decimal(2)], [Decimal(2), Decimal(3)], [1, 2, 3]),
    ],
)
def test_one_id_in_two_spellings_is_one_node(source, target, expected):
    ids = load_graph(pd.DataFrame({"source": source, "target": target}))[0].ids
    assert list(map(repr, ids)) == list(map(repr, expected))


@pytest.mark.parametrize("node", [2.0**53, "4.00638E+12", "4,00638E+12", "9007199254740992.0"])
@pytest.mark.parametrize("later", [False, True])
def test_a_rounded_id_is_refused(node, later):
    schema = load_graph([(1, 2)])[1] if later else None
    with pytest.raises(InputError, match=r"row 1: the id .*rounded") as error:
        load_graph(pd.DataFrame({"source": [1, 2], "target": [2, node]}, dtype=object), like=schema)
    assert str(node) in str(error.value)


def test_one_row_changes_one_edge_of_a_source_that_lists_both_ways(edges):
    expected = {(i, i + 1): i + 1 for i in range(5)}
    rows = [row for (a, b), w in expected.items() for row in ((a, b, w), (b, a, w))]
    assert edges(rows) == edges(rows[1:]) == expected
    assert edges([(0, 1, 7), *rows[1:]]) == expected | {(0, 1): 8}


def test_flows_that_are_equal_by_chance_add_up(edges):
    rows = [(0, 1, 1), (1, 0, 1), (1, 2, 3), (2, 1, 4), (2, 3, 1)]
    assert edges(rows) == {(0, 1): 2, (1, 2): 7, (2, 3): 1}
