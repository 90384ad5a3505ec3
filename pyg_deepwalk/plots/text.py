"""Draws users' text as it stands, in any script that an installed font covers."""

import logging
import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache

from matplotlib import font_manager
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text

logger = logging.getLogger(__name__)
MAX_LENGTH = 40


def shorten(name: object) -> str:
    """Returns a name on one line. A long one keeps both ends, as names often differ at the last."""
    text = re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]", " ", str(name))
    return text if len(text) <= MAX_LENGTH else f"{text[: MAX_LENGTH - 13]}…{text[-12:]}"


def keep_literal(texts: Iterable[Text]) -> None:
    """Turns mathtext and TeX off for these texts, and adds the fonts that their letters need."""
    absent: list[str] = []
    for text in texts:
        text.set(parse_math=False, usetex=False)
        own = font_manager.findfont(text.get_fontproperties())
        missing = frozenset(text.get_text()) - _letters(own) - {"\n"}
        for family, path in _families().items() if missing else ():
            if missing and missing & _letters(path):
                text.set_fontfamily([*text.get_fontfamily(), family])
                missing -= _letters(path)
        absent += sorted(missing)
    if absent:
        logger.warning(
            "No font that matplotlib knows has %r, which is drawn as a box. Install one, such as "
            "Noto Sans CJK, and delete matplotlib's font cache.",
            "".join(dict.fromkeys(absent))[:10],
        )


@contextmanager
def quiet_glyphs() -> Iterator[None]:
    """Drops matplotlib's warning for each missing letter, which :func:`keep_literal` sums up."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def _families() -> dict[str, str]:
    fonts = sorted(font_manager.fontManager.ttflist, key=lambda font: (font.name, font.fname))
    # Last Resort claims every letter and draws a box for each.
    return {
        font.name: font.fname
        for font in fonts
        if font.style == "normal" and font.weight in (400, 500) and "Last Resort" not in font.name
    }


@cache
def _letters(path: str) -> frozenset[str]:
    return frozenset(map(chr, FT2Font(path).get_charmap()))
