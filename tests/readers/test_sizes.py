import bz2
import gzip
import lzma
import re
import zipfile

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import torch
from scipy import sparse

from pyg_deepwalk import Embeddings, InputError, read_labels
from pyg_deepwalk.cli import main
from pyg_deepwalk.core import memory
from pyg_deepwalk.readers import load_graph
from pyg_deepwalk.readers.options import FORMATS, ReadOptions
from pyg_deepwalk.readers.sequences import read_sequences

SUFFIXES = [".gz", ".xz", ".bz2", ".zst", ".zip"]


@pytest.fixture(autouse=True)
def little_memory(monkeypatch):
    monkeypatch.setattr(memory, "available_bytes", lambda: 3_000_000)


def packed(folder, suffix, content):
    path = folder / f"x.csv{suffix}"
    if suffix == ".zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("x.csv", content)
    else:
        pack = {".gz": gzip.compress, ".xz": lzma.compress, ".bz2": bz2.compress}.get(suffix)
        path.write_bytes(pack(content) if pack else pa.compress(content, "zstd", asbytes=True))
    return path


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("unit", [b"a,b\n", b"aaaa"])
def test_a_file_that_expands_past_the_memory_is_refused_by_every_reader(tmp_path, suffix, unit):
    path = packed(tmp_path, suffix, unit * 500_000)
    readers = [lambda f=f: load_graph(path, ReadOptions(format=f)) for f in FORMATS]
    for read in [*readers, lambda: read_labels(path, ["a"]), lambda: next(read_sequences(path))]:
        with pytest.raises(InputError, match=f"{re.escape(str(path))} expands to at least"):
            read()


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_repetitive_file_that_fits_is_read(tmp_path, suffix):
    graph, _ = load_graph(packed(tmp_path, suffix, b"source,target\n" + b"a,b\n" * 20_000))
    assert list(graph.ids) == ["a", "b"]


def test_a_zip_of_over_a_megabyte_is_still_judged_by_its_expansion(tmp_path, monkeypatch):
    monkeypatch.setattr(memory, "available_bytes", lambda: 100_000_000)
    noise = np.random.default_rng(0).bytes(1_500_000)
    with pytest.raises(InputError, match="expands to at least"):
        load_graph(packed(tmp_path, ".zip", b"a,b\n" * 3_000_000 + noise))


def test_an_ordinary_file_may_be_larger_than_the_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(memory, "available_bytes", lambda: 30_000_000)
    rng = np.random.default_rng(0)
    rows = "".join(f"{i},{i + 1},{rng.bytes(4000).hex()}\n" for i in range(5000))
    path = packed(tmp_path, ".zst", f"source,target,note\n{rows}".encode())
    assert load_graph(path)[0].num_nodes == 5001


def test_a_huge_line_is_no_row_of_a_table_but_may_be_a_sequence(tmp_path):
    path = tmp_path / "x.txt"
    path.write_text("abc def " * 600_000)
    with pytest.raises(InputError, match="line 1: the line is very long"):
        load_graph(path)
    assert [len(ids) for ids in read_sequences(path)] == [1_200_000]


@pytest.mark.parametrize(
    ("top", "message"),
    [
        ("coordinate pattern general\n2000000000 2000000000 2", "by 2,000,000,000"),
        ("coordinate pattern general\n3 2000000000 2", "by 2,000,000,000"),
        ("coordinate pattern general\n3 3 20000000000", "20,000,000,000 entries"),
        ("array real general\n200000 100000", "20,000,000,000 entries"),
    ],
)
def test_a_matrix_that_states_too_much_is_refused(tmp_path, top, message):
    (tmp_path / "x.mtx").write_text(f"%%MatrixMarket matrix {top}\n1 2\n2 3\n")
    with pytest.raises(InputError, match=f"x.mtx .*{message}.* would need"):
        load_graph(tmp_path / "x.mtx")


def test_a_matrix_in_memory_is_checked_too():
    with pytest.raises(InputError, match="would need"):
        load_graph(sparse.coo_array(([1], ([0], [1])), shape=(3, 2_000_000_000)))


def test_archives_and_parquet_files_are_refused_by_their_index(tmp_path):
    zeros = np.zeros(1_000_000, np.int32)
    pd.DataFrame({"source": zeros, "target": zeros}).to_parquet(tmp_path / "x.parquet")
    np.savez_compressed(tmp_path / "x.npz", ids=zeros, vectors=zeros)
    (tmp_path / "x.pt").write_bytes((tmp_path / "x.npz").read_bytes())
    for name in ("x.parquet", "x.npz", "x.pt"):
        with pytest.raises(InputError, match=r"Unpacking .* would need"):
            Embeddings.load(tmp_path / name)
    with pytest.raises(InputError, match=r"Unpacking .* would need"):
        load_graph(tmp_path / "x.parquet")


@pytest.mark.parametrize("allocate", [np.empty, torch.empty])
def test_running_out_of_memory_ends_a_command_with_one_line(monkeypatch, allocate):
    monkeypatch.setattr("pyg_deepwalk.cli.training.embed", lambda *_: allocate(2**58))
    with pytest.raises(SystemExit, match=r"^error: embed ran out of memory\.[^\n]*$"):
        main(["embed"])


def test_other_runtime_errors_keep_their_traceback(monkeypatch):
    monkeypatch.setattr("pyg_deepwalk.cli.training.embed", lambda *_: torch.ones(2) @ torch.ones(3))
    with pytest.raises(RuntimeError):
        main(["embed"])
