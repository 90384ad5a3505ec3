"""Each refusal's first suggestion is typed in, until the file is read. The graph must be right."""

import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from pyg_deepwalk import InputError
from pyg_deepwalk.cli.parser import Parser
from pyg_deepwalk.readers import ReadOptions

INPUTS = Path(__file__).parent / "inputs"
FLAGS = re.compile(r'(--\w+ (?:"[^"]*"|[\w-]+) ?)+')
RING = "a-b b-c c-d a-d"


@pytest.fixture(scope="module")
def follow(edges):
    parser = Parser()
    parser.add_class_arguments(ReadOptions)

    def follow(path, **options):
        flags = []
        for _ in range(4):
            given = parser.parse_args(flags).as_dict()
            try:
                return edges(path, **given | options)
            except InputError as error:
                flags += shlex.split(FLAGS.search(str(error))[0])
        raise AssertionError(f"{flags} did not help")

    return follow


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("square.csv", RING),
        ("triples.sif", RING),
        ("unclear_header.csv", RING),
        ("half_row.csv", "a-b a-c"),
        ("lists.txt", "1-2 1-3 1-4 2-3 3-4"),
        ("third_column.txt", "1-2 2-3"),
        (
            "user_lists.txt",
            "source:1-target:1 source:1-target:2 source:1-target:3 source:2-target:1",
        ),
        ("typed.inter", "item_id:1-user_id:1 item_id:2-user_id:1 item_id:1-user_id:2"),
        ("author,paper\n1,2\n2,2\n", "author:1-paper:2 author:2-paper:2"),
        ("0 1 0 1\n1 0 1 0\n0 1 0 1\n1 0 1 0\n", "0-1 1-2 2-3 0-3"),
        ("0,1,2\n0,2,0\n2,0,1\n0,1,0\n", "0-1=2 1-2=1"),
        (
            "who,e1,e2,e3\nx,1,0,1\ny,0,1,0\n",
            "source:x-target:e1 source:x-target:e3 source:y-target:e2",
        ),
        ("12 a b\n7 b c\n30 c a\n", "a-b=12 b-c=7 a-c=30"),
        ("12 1 2\n7 2 3\n30 3 1\n", "1-2=12 2-3=7 1-3=30"),
        ("1 2 0.5\n2 3 2\n", "1-2=0.5 2-3=2"),
        ("1 0 2\n2 0 3\n3 1 4\n4 0 1\n5 1 1\n", "1-2 2-3 3-4 1-4 1-5"),
        ("2024-01-01,a,b\n2024-01-02,b,c\n2024-01-02,c,a\n", "a-b b-c a-c"),
        ("id,mentor,pupil\n1,a,b\n2,b,c\n", "a-b b-c"),
        ("drug,title,disease\n1,x,a\n1,x,b\n2,y,a\n3,z,c\n", "1-a 1-b 2-a 3-c"),
        ("a b c d\na 0 1 0 1\nb 1 0 1 0\nc 0 1 0 1\nd 1 0 1 0\n", RING),
        ("3 2\n1 2\n2 3\n", "1-2 2-3"),
        ("# A path\n3 2\n1 2\n2 3\n", "1-2 2-3"),
        ("3 2\n1 2 5\n2 3 7\n", "1-2=5 2-3=7"),
        ('from,to\nx,"P,T"\nx,"R,G"\ny,P\ny,R\n', "P,T-x R,G-x P-y R-y"),
        ("order,items\n1,a|b\n2,b\n", "1-a 1-b 2-b"),
        ('from,to\nx,"a, b, c"\ny,"b, c"\n', "a-x b-x c-x b-y c-y"),
        ("from,to\nx,\"['a', 'b']\"\ny,['b']\n", "a-x b-x b-y"),
        ("from\tto\n1\t2 3 4\n2\t3 4\n", "1-2 1-3 1-4 2-3 2-4"),
    ],
    ids=lambda text: text[:16],
)
def test_the_first_suggestion_gives_the_right_graph(write, follow, text, expected):
    found = follow(write(text, "graph.txt") if "\n" in text else INPUTS / text)
    shown = {f"{a}-{b}" + (f"={w:g}" if w else "") for (a, b), w in found.items()}
    assert shown == set(expected.split())


@pytest.mark.parametrize("options", [{}, {"format": "adjlist"}, {"weight": None}])
@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("4 4\n2 3\n1 3\n1 2 4\n3\n", "METIS"),
        ("% A ring\n4 4\n2 4\n1 3\n2 4\n1 3\n", "METIS"),
        ("3 2 001\n2 7\n1 7 3 9\n2 9\n", "METIS"),
        ("c A path\np edge 3 2\ne 1 2\ne 2 3\n", "DIMACS"),
        ("c A path\np tw 3 2\n1 2\n2 3\n", "DIMACS"),
    ],
)
def test_other_formats_are_named_and_no_option_misreads_them(write, edges, text, name, options):
    with pytest.raises(InputError, match=name) as error:
        edges(write(text, "graph.txt"), **options)
    assert not FLAGS.search(str(error.value))


@pytest.mark.parametrize(
    ("text", "size"),
    [
        ("from,to\nNew York,York\nNew Delhi,New York\nYork,San Jose\n", 3),
        ('from,to\n"Smith, Ann","Lee, Bo"\n"Smith, Cy","Lee, Ann"\n', 2),
        ("user_id,friend_id\n1,2\n2,3\n", 2),
        ("caller,callee\n1,2\n2,3\n", 2),
        ("paper,reference\n1,2\n2,3\n", 2),
        ("0704.0001 0704.0002\n0704.0002 0705.0013\n", 2),
        ("Gene::1 Gene::2\nGene::2 Drug::7\n", 2),
        ("".join(f"0 {i}\n" for i in range(1, 30)), 29),
        ("9 3\n1 2\n2 3\n", 3),
    ],
)
def test_lookalikes_are_read_without_a_question(write, edges, text, size):
    assert len(edges(write(text))) == size


@pytest.mark.parametrize("cells", [("0", "1"), ("yes", "no"), ("0.5", "2"), ("2024-01-01",) * 2])
def test_a_column_of_classes_fractions_or_dates_holds_no_nodes(write, edges, cells):
    with pytest.raises(InputError, match="--columns"):
        edges(write("".join(f"n{i},{cells[i % 2]}\n" for i in range(20))), header=False)


def test_a_tree_in_order_is_not_taken_for_row_numbers(write, edges):
    text = "".join(f"{i} {i // 2} {i % 2}\n" for i in range(1, 30))
    assert edges(write(text), weight=None) == edges([(str(i), str(i // 2)) for i in range(1, 30)])


@pytest.mark.parametrize("order", [(0, 1, 2), (1, 0, 2), (0, 2, 1)])
def test_ratings_are_no_nodes_in_a_file_sorted_by_user(write, follow, order):
    rng = np.random.default_rng(0)
    rows = [(1 + i // 40, rng.integers(1, 6), 100 + rng.integers(900)) for i in range(200)]
    path = write("".join(" ".join(str(row[i]) for i in order) + "\n" for row in rows))
    found = {frozenset(map(int, pair)) for pair in follow(path, weight=None)}
    assert found == {frozenset((user, item)) for user, _, item in rows}


def test_an_array_of_triples_is_not_read_as_weighted_pairs(edges):
    triples = np.array([(i, i % 3, (i + 1) % 20) for i in range(20)])[::-1]
    with pytest.raises(InputError, match=r"\[0,2\]"):
        edges(triples)
    assert edges(triples, columns=[0, 2], weight=None) == edges(triples[:, ::2])
    assert len(edges(triples[:, [0, 2, 1]] + [0, 0, 1])) == 20


EXTRAS = {
    "row": lambda rng, n: np.arange(n),
    "key": lambda rng, n: [f"k{i:x}" for i in rng.permutation(10 * n)[:n]],
    "day": lambda rng, n: [f"2024-01-{day:02d}" for day in rng.integers(1, 29, n)],
    "seen": lambda rng, n: rng.integers(1_600_000_000, 1_700_000_000, n),
    "stars": lambda rng, n: rng.integers(1, 6, n),
    "paid": lambda rng, n: rng.integers(0, 2, n),
    "verb": lambda rng, n: rng.choice(["binds", "blocks", "cites"], n),
    "share": lambda rng, n: rng.random(n).round(3),
    "start_time": lambda rng, n: rng.integers(0, 24, n),
    "end_time": lambda rng, n: rng.integers(0, 24, n),
}
ENDS = [("src", "dst"), ("origin_city", "dest_city"), ("subject", "object"), ("mentor", "pupil")]


@pytest.mark.parametrize("header", [True, False])
def test_extra_columns_in_any_order_give_the_right_graph_or_a_refusal(tmp_path, edges, header):
    read = 0
    for seed in range(80):
        rng = np.random.default_rng(seed)
        size, form = int(rng.choice([30, 200])), rng.choice(["{}", "n{}"])
        pairs = [[form.format(i) for i in pair] for pair in rng.integers(size // 2, size=(size, 2))]
        ends = ENDS[seed % len(ENDS)]
        frame = pd.DataFrame(sorted(pairs) if seed % 3 else pairs, columns=ends)
        extras = [name for name in EXTRAS if header or not name.endswith("_time")]
        for name in rng.permutation(extras)[: rng.integers(1, 4)]:
            frame[name] = EXTRAS[name](rng, size)
        frame = frame[rng.permutation(frame.columns)]
        frame.to_csv(path := tmp_path / "edges.csv", index=False, header=header)
        try:
            found = edges(path, weight=None)
        except InputError:
            assert not header or ends == ENDS[-1], seed
            continue
        assert set(found) == {tuple(sorted(pair)) for pair in pairs if pair[0] != pair[1]}, seed
        read += 1
    assert read > (59 if header else 8)
