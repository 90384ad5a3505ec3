"""Ids that a program or a spreadsheet has respelled, so that one node may have become two."""

import logging
import re
import unicodedata
from collections.abc import Sequence

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.messages import count, some

logger = logging.getLogger(__name__)
_AS_FLOAT = re.compile(r"\d+\.0+|\d(\.\d+)?[eE]\+\d+")


def refuse_float_column(name: str, sources: list[str], targets: list[str]) -> None:
    """Refuses whole numbers in one column beside 7.0 or 7E+00 all down the other."""
    for floats, plain in ((sources, targets), (targets, sources)):
        respelled = all(map(_AS_FLOAT.fullmatch, floats)) and all(map(str.isdecimal, plain))
        if respelled and len(set(floats)) > 1:
            raise InputError(
                f"{name}: one column writes ids as {floats[0]!r} and the other as {plain[0]!r}, "
                "so no node would be in both. Save both as whole numbers."
            )


def report_lookalikes(name: str, ids: Sequence[str]) -> None:
    """Warns of ids that are probably typos. They stay as written, since any text may be an id."""
    words = [node for node in ids if not node.isdecimal()]
    if 0 < 2 * len(words) <= len(ids):
        logger.warning(
            "%s: the ids are whole numbers, but for %s: %s.", name, f"{len(words):,}", some(words)
        )
    odd = [node for node in ids if not unicodedata.is_normalized("NFKC", node)]
    present = set(ids) if odd else set()
    if twins := [node for node in odd if unicodedata.normalize("NFKC", node) in present]:
        logger.warning(
            "%s: %s differing from another only in a no-break space or the form of a character "
            "stayed apart from it: %s.",
            *(name, count(len(twins), "id"), some(twins)),
        )
