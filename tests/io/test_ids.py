from datetime import date

import numpy as np
import pytest

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.io.ids import decode_ids, encode_ids, ids_as_text


def test_ids_keep_their_types():
    ids = [1, "1", 2**80, 2.0, True, None, (0, ("a", 1)), (), "\ud800\0é"]
    assert repr(decode_ids(encode_ids(ids))) == repr(ids)


def test_numpy_scalars_become_plain():
    ids = [np.int32(1), np.str_("a"), (np.uint64(2**63), np.float32(0.5))]
    assert repr(decode_ids(encode_ids(ids))) == repr([1, "a", (2**63, 0.5)])
    assert ids_as_text(ids) == ["1", "a", f"({2**63}, 0.5)"]


@pytest.mark.parametrize("node", [b"a", frozenset([1]), (1, date(2020, 1, 2))])
def test_other_ids_are_refused(node):
    with pytest.raises(InputError, match="cannot be stored"):
        encode_ids([node])


@pytest.mark.parametrize("text", ["", "[1,", '"a"', "[{}]"])
def test_damaged_text_is_refused(text):
    with pytest.raises(InputError, match="damaged"):
        decode_ids(text)
