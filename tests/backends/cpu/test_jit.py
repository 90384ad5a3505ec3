import subprocess
import sys

import numba
import pytest

from pyg_deepwalk.backends.cpu.jit import kernel

KERNEL = """
from inlined import value
from pyg_deepwalk.backends.cpu.jit import kernel

@kernel
def outer():
    return value()

print(outer(), len(outer.stats.cache_hits))
"""


def test_the_cache_serves_until_inlined_code_changes(tmp_path):
    (tmp_path / "outer.py").write_text(KERNEL)

    def run(value):
        inlined = (
            f"from pyg_deepwalk.backends.cpu.jit import inline\nvalue = inline(lambda: {value})"
        )
        (tmp_path / "inlined.py").write_text(inlined)
        return subprocess.check_output([sys.executable, "-B", tmp_path / "outer.py"]).split()

    assert [run(1), run(1), run(2)] == [[b"1", b"0"], [b"1", b"1"], [b"2", b"0"]]


def call_afresh():
    """Returns a new kernel's answer, and whether the cache served it."""

    @kernel
    def triple(x):
        return 3 * x

    return triple(14), bool(triple.stats.cache_hits)


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    assert call_afresh() == (42, False)
    return tmp_path


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize("damage", [lambda _: b"", lambda data: data[:-40], lambda _: b"junk"])
def test_a_damaged_cache_is_compiled_again_and_mended(cache, suffix, damage):
    (path,) = cache.rglob(f"*.{suffix}")
    path.write_bytes(damage(path.read_bytes()))
    assert [call_afresh(), call_afresh()] == [(42, False), (42, True)]


def test_a_flipped_bit_in_the_machine_code_is_not_run(cache):
    (path,) = cache.rglob("*.nbc")
    data = bytearray(path.read_bytes())
    data[300] ^= 1
    path.write_bytes(data)
    assert [call_afresh(), call_afresh()] == [(42, False), (42, True)]


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_cache_that_cannot_be_written_is_passed_over(cache, suffix):
    (path,) = cache.rglob(f"*.{suffix}")
    path.unlink()
    path.mkdir()  # Permissions would not stop root.
    assert call_afresh() == (42, False)
