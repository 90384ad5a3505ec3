"""Refusing a batch that spells the model's ids in another way, as after a trip through Excel."""

import re
from collections.abc import Hashable, Sequence

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.messages import count, quote

_LEADING_ZEROS = re.compile(r"(?<![\d.])0+(?=\d)")
_SEPARATORS = re.compile(r"(?<=[^\W\d_])[ _.\-]+|(?<=\d)[ _.\-]+(?=[^\W\d_])")


def refuse_respelled(new: Sequence[Hashable], ids: Sequence[Hashable], matched: int) -> None:
    """Refuses ``new`` ids that stand for some of ``ids``. The batch has ``matched`` other ids.

    One number that lost its leading zeros is enough, because only the short numbers of a column
    change. Other differences can tell real nodes apart, so most of the new ids must show them.
    """
    pairs = _lookalikes(new, ids)
    lost_zeros = [(a, b) for a, b in pairs if str(a) == _LEADING_ZEROS.sub("", str(b))]
    if lost_zeros or len(pairs) >= max(len(new) / 2, 2 if matched else 1):
        given, known = (lost_zeros or pairs)[0]
        raise InputError(
            f"The new rows spell {count(len(pairs), 'id')} differently from the model: "
            f"{quote(given)} for {quote(known)}. Write the ids as in the first graph or, if they "
            "are other nodes, rename them."
        )


def _lookalikes(
    new: Sequence[Hashable], ids: Sequence[Hashable]
) -> list[tuple[Hashable, Hashable]]:
    known = dict(zip(_simplified(ids), ids, strict=True))
    if len(known) < len(ids):  # The model itself tells such spellings apart.
        return []
    return [(a, known[key]) for a, key in zip(new, _simplified(new), strict=True) if key in known]


def _simplified(ids: Sequence[Hashable]) -> list[str]:
    """Drops leading zeros, case and separators. One pass over one long text is the quickest."""
    text = "\n".join(str(node).replace("\n", " ") for node in ids).casefold()
    text = re.sub(r"(?<=\d)\.0$", "", text, flags=re.MULTILINE)
    return _SEPARATORS.sub("", _LEADING_ZEROS.sub("", text)).split("\n")
