"""The word2vec formats: a line with the counts, then each id, a space and its vector."""

import re
from collections.abc import Hashable, Sequence
from pathlib import Path

import numpy as np

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.io.ids import ids_as_text
from pyg_deepwalk.io.vectors import tables
from pyg_deepwalk.io.vectors.common import Contents

TEXT_SUFFIXES = (".emb", ".txt", ".vec", ".w2v")


def prepare(ids: Sequence[Hashable]) -> list[str]:
    """Returns the text of each id. The format has no quoting, so blanks are refused."""
    texts = ids_as_text(ids)
    for text in texts:
        if text.split() != [text]:
            raise InputError(
                f"The word2vec format cannot hold the id {text!r}, which is empty or contains "
                "a space or other whitespace. Save as .csv, .parquet or .npz."
            )
    return texts


def write_text(path: Path, ids: list[str], contents: Contents) -> None:
    vectors = contents.vectors
    tables.write_lines(path, f"{len(ids)} {vectors.shape[1]}", ids, vectors, " ")


def write_binary(path: Path, ids: list[str], contents: Contents) -> None:
    vectors = contents.vectors
    with path.open("wb") as file:
        file.write(f"{len(ids)} {vectors.shape[1]}\n".encode())
        for node, vector in zip(ids, vectors.astype("<f4", copy=False), strict=True):
            file.write(b"%b %b\n" % (node.encode(), vector.tobytes()))


def read_binary(path: Path) -> Contents:
    data = path.read_bytes()
    position = data.find(b"\n") + 1
    count, dim = counts(data[:position].decode("latin-1"))
    ids: list[str] = []
    numbers = bytearray()
    for _ in range(count):
        space = data.find(b" ", position)
        end = space + 1 + 4 * dim
        if space < 0 or end > len(data):
            raise ValueError(f"it ends after {len(ids):,} of {count:,} vectors")
        ids.append(data[position:space].lstrip(b"\n").decode())  # gensim writes no line ends.
        numbers += data[space + 1 : end]
        position = end
    if data[position:].strip():
        raise ValueError(f"it goes on after its {count:,} vectors")
    return Contents(ids, np.frombuffer(numbers, "<f4").reshape(count, dim), {})


def counts(line: str) -> tuple[int, int]:
    """Returns the numbers of vectors and of dimensions that the first line states."""
    if not (match := re.fullmatch(r"\s*(\d+)\s+([1-9]\d*)\s*", line)):
        raise ValueError("line 1 must give the numbers of vectors and dimensions, as in word2vec")
    return int(match[1]), int(match[2])
