import pytest

PATH = {("1", "2"): None, ("2", "3"): None}


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("# Directed graph: x.txt\n# Nodes: 2\n2\t1\n", {}, {("2", "1"): None}),
        ("# Directed graph: x.txt\n2\t1\n", {"directed": False}, {("1", "2"): None}),
        ("% asym posweighted\n% 1 2 2\n2 1 3 1217567877\n", {}, {("2", "1"): 3}),
        ("% sym unweighted\n1 2 1 99\n2\t3 1 98\n", {}, PATH),
        ("Source,Target,Type\nb,a,Directed\n", {}, {("b", "a"): None}),
        (
            "Source,Target,Type\nb,a,Directed\nb,c,Undirected\n",
            {},
            {("b", "a"): None, ("b", "c"): None, ("c", "b"): None},
        ),
        ("1 2 {}\n2 3 {}\n", {}, PATH),
        ("a b {}\nb c {'n': 1, 'weight': np.float64(2.5)}\n", {}, {("a", "b"): 1, ("b", "c"): 2.5}),
        ("a b,c,{'n': 4, 'weight': 2}\n", {"weight": "n"}, {("a b", "c"): 4}),
        ("1\t\t2\n2\t3\n", {}, PATH),
        ("1 2 0,5\n2 3 1,5\n", {"weight": 2}, {("1", "2"): 0.5, ("2", "3"): 1.5}),
        ("#nodes edges\n1 2\n# more\n\n2 3\n", {}, PATH),
        ("#a,#b\n#b,c\n", {}, {("#a", "#b"): None, ("#b", "c"): None}),
        ('from,to\n"# 1",b\n', {}, {("# 1", "b"): None}),
        ('from\tto\n"Al" Y\tb\n', {}, {('"Al" Y', "b"): None}),
        ('from,to\nb,c\n"a\n\nz",b\n', {}, {("a\n\nz", "b"): None, ("b", "c"): None}),
        ("node1,node2\nnode2,x\n", {}, {("node1", "node2"): None, ("node2", "x"): None}),
        ('from\tto\n"#"\t"b\n\tc"\n', {}, {("#", "b\n\tc"): None}),
        ("sep=,\n1,2\n2,3\n", {}, PATH),
        ("Up from A to B,c\nc,d\n", {}, {("Up from A to B", "c"): None, ("c", "d"): None}),
        ("sp|A|X sp|B|Y\n", {"header": False}, {("sp|A|X", "sp|B|Y"): None}),
        ("order,who,what\no1,a,b\n", {"columns": ["Who", "What"]}, {("a", "b"): None}),
        ("a knows b\na knows c\n", {"columns": [2, 0], "weight": None}, None),
        ("user,item,rating\nu,i,5\n", {}, {("i", "u"): None}),
    ],
)
def test_dialects(write, edges, text, options, expected):
    expected = expected or {("a", "b"): None, ("a", "c"): None}
    assert edges(write(text, "graph.txt"), **options) == expected
