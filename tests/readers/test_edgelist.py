import bz2
import gzip
import io
import lzma
import zipfile

import networkx as nx
import pytest

from pyg_deepwalk import InputError

CLEAN = "source,target,weight\nSão Paulo,b,1.5\nb,c,1200\n"
WEIGHTED = {("São Paulo", "b"): 1.5, ("b", "c"): 1200}
LONG = "".join(f"n{i},m{i}\n" for i in range(1000))


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "|"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("weight\n", "weight,\n"),
        CLEAN.replace("\nb", "\n   \n,,\n,\n# a remark\n% a, b, c\nb"),
        CLEAN.replace("\nb", "\nsource,target,weight\nb"),
        CLEAN.replace("1200", "1.2E+03"),
        "sep=;\n" + CLEAN.replace(",", ";").replace(".", ","),
        "Spring export,,\nExported,2024,by shop\n,,\n" + CLEAN,
        "#exported,by,shop\n" + CLEAN,
        "#" + CLEAN,
        "# " + CLEAN,
        'WEIGHT,Target Id,Source Id\n"1,5",b,São Paulo\n1200,c,b',
        '"source" "target" "weight"\n"São Paulo" "b" 1.5\n"b" "c" 1200\n',
        'source, target, weight\nb, "São Paulo", 1.5\n"b", "c", "1200"\n',
        "A title\n\nmentor,pupil,weight\nSão Paulo,b,1.5\nb,c,1200\n",
        ",mentor,pupil,weight\n0,São Paulo,b,1.5\n1,b,c,1200\n",
    ],
)
def test_saved_again(write, edges, text):
    assert edges(write(text)) == WEIGHTED


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "no edges"),
        ("source,target", "no edges"),
        ("1,1\n", "no edges"),
        ("a\nb\n", "target column"),
        (CLEAN + "\n# remark\n,,\nc,d,\n", "line 7: weight is missing"),
        (CLEAN + "c,d,n/a\n", "line 4: weight 'n/a'"),
        (CLEAN + "c,d,nan\n", "line 4: .*finite"),
        (CLEAN + "c,d,1e60\n", "line 4: .*finite"),
        (CLEAN + "Total,,1201.5\n", "line 4: the target is missing"),
        (CLEAN + 'c,d,"2,5"\n', "line 2: .*mixes"),
        ('from,to,weight\na,b,3\nb,c,"1,200"\n', "line 3: .*thousands"),
        ("from;to;weight\na;b;3\nb;c;1.200\n", "line 3: .*thousands"),
        ("from,to\n" + LONG + "\n# remark\nx,y,z\n", "line 1004: 3 fields"),
        ("from,to\n" + LONG + "\n# remark\nx,\n", "line 1004: the target"),
        ("from to\n" + LONG.replace(",", " ") + "\n# remark\nx\n", "line 1004: 1 field"),
        ("from,to\n" + LONG + 'x,"y\nz,w\n', "line 1002: a quote"),
        ('from,to,note\na,b,"5 inch\nb,c,x\n', "line 2: a quote"),
        ("1,2,3\n2,3\n3,4\n", "line 1: 3 fields"),
        ("1 2 5 99\n2 3 4 98\n", "--weight 2"),
        ("0,1\na,b\nb,c\n", "--header"),
        ("date,buyer,thing\n2024,a,b\n", "--columns"),
        (",a,b,c\na,0,1,0\nb,1,0,n/a\nc,0,1,0\n", "line 3: the entry 'n/a'"),
        (",a,b,c\na,0,1,0\nb,1,0,1\nc,0,1,0\nTotal,1,2,1\n", "different ids"),
        ("a,b,c\n0,1,0\n1,0,1\n0,1,0\n", "adjacency matrix"),
        ("%%MatrixMarket matrix coordinate real general\n2 2 1\n1 2 3\n", "--format mtx"),
        (CLEAN.encode("utf-16"), "--encoding"),
        (CLEAN.encode("utf-16-le"), "--encoding"),
        (("from,to\n" + LONG * 5 + "é,a\n").encode("cp1252"), "--encoding"),
    ],
    ids=lambda value: str(value)[-24:],
)
def test_faults_are_named(write, edges, text, words):
    with pytest.raises(InputError, match=words):
        edges(write(text))


@pytest.mark.parametrize(
    ("text", "odd"), [("1,2\n2,NaN\n", "NaN"), ("a b,c\nc,a\xa0b\n", "a\xa0b")]
)
def test_ids_that_look_like_slips_stay_and_are_reported(write, edges, caplog, text, odd):
    assert any(odd in edge for edge in edges(write(text)))
    assert repr(odd) in caplog.text


def test_a_header_is_settled_by_the_whole_file(write, edges):
    assert len(edges(write("a,b\n" + LONG + "b,c\n"))) == 1002
    with pytest.raises(InputError, match="--header"):
        edges(write("a,b\n" + LONG))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8-sig"])
def test_encodings(write, edges, encoding):
    assert edges(write(CLEAN.encode(encoding)), encoding=encoding) == WEIGHTED


def zipped(content):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("edges.csv", content)
        archive.writestr("__MACOSX/._edges.csv", "")
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("suffix", "compress"),
    [("GZ", gzip.compress), ("bz2", bz2.compress), ("xz", lzma.compress), ("zip", zipped)],
)
def test_compressed(write, edges, suffix, compress):
    assert edges(write(compress(CLEAN.encode()), f"edges.csv.{suffix}")) == WEIGHTED
    whole = compress(("from,to\n" + LONG * 50).encode())
    with pytest.raises(InputError, match="damaged"):
        edges(write(whole[:-40], f"cut.csv.{suffix}"))


def test_a_format_that_is_not_read_is_refused_by_name(write, edges):
    with pytest.raises(InputError, match="as CSV"):
        edges(write(zipped(CLEAN), "edges.ods"))


@pytest.mark.parametrize(
    ("name", "save"), [("g.edgelist", nx.write_edgelist), ("g.adjlist", nx.write_adjlist)]
)
def test_what_networkx_writes(tmp_path, edges, name, save):
    graph = nx.gnm_random_graph(30, 80, seed=0)
    save(graph, tmp_path / name)
    assert set(edges(tmp_path / name)) == {tuple(sorted(map(str, e))) for e in graph.edges}


@pytest.mark.parametrize("delimiter", "\t,;|")
@pytest.mark.parametrize("title", ["", "Report 2024\n", "All orders of March\n"])
@pytest.mark.parametrize(
    "rows",
    [
        [("Customer Name", "Product Name"), ("Ann Lee", "Blue Mug"), ("Bo Kim", "Red Cap")],
        [("Email", "SKU"), ("ann@example.org", "mug"), ("bo@example.org", "cap")],
    ],
)
def test_blanks_in_names_and_titles_separate_no_columns(write, edges, delimiter, title, rows):
    path = write(title + "".join(delimiter.join(row) + "\n" for row in [*rows, *rows[1:] * 3]))
    with pytest.raises(InputError, match="header"):
        edges(path)
    assert set(edges(path, header=True, directed=True)) == set(rows[1:])


@pytest.mark.parametrize("top", ["", "x y\n", "source target\n", "source\ttarget\n"])
def test_tabs_and_spaces_may_be_mixed(write, edges, top):
    assert set(edges(write(top + "1 2\n2\t3\n3\t4\n4\t5\n"), directed=True)) == set(
        zip("1234", "2345", strict=True)
    )
