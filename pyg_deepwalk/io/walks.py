"""Walks and other sequences of ids as text, one to a line."""

from collections.abc import Hashable, Iterable, Sequence

import numpy as np

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.graph import PAD
from pyg_deepwalk.core.progress import tracked
from pyg_deepwalk.core.types import StrPath
from pyg_deepwalk.io.ids import ids_as_text
from pyg_deepwalk.io.output import atomic_path, check_suffix
from pyg_deepwalk.io.spreadsheet import cell


def write_walks(
    path: StrPath, ids: Sequence[Hashable], chunks: Iterable[np.ndarray], total: int | None = None
) -> None:
    """Writes ``total`` walks under their ids: with commas to a ``.csv``, blanks to a ``.txt``."""
    suffix, texts = check_suffix(path, "walks", ".csv", ".txt"), ids_as_text(ids)
    if suffix == ".csv":
        texts = [cell(text) for text in texts]
    elif unfit := [text for text in texts if text.split() != [text]]:
        raise InputError(
            f"{path}: ids are separated by spaces, but {unfit[0]!r} has one. Use .csv."
        )
    separator, names = "," if suffix == ".csv" else " ", np.array(texts, object)
    with atomic_path(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        for walks in tracked(chunks, "Walking", total, len):
            rows = zip(names[walks].tolist(), (walks != PAD).sum(axis=1).tolist(), strict=True)
            file.writelines(separator.join(row[:length]) + "\n" for row, length in rows)
