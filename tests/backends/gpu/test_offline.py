"""benchmarks/offline.py, with small programs in place of its steps."""

from pathlib import Path
from zipfile import ZipFile

import pytest


@pytest.fixture
def offline(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[3] / "benchmarks")
    import offline

    (tmp_path / "wheels").mkdir()
    with ZipFile(tmp_path / "wheels" / "brought-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("brought.py", "print('imported')")
        wheel.writestr("brought-1.dist-info/METADATA", "Name: brought\nVersion: 1\n")
        wheel.writestr("brought-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        wheel.writestr("brought-1.dist-info/RECORD", "")
    monkeypatch.setattr(offline, "KIT", tmp_path)
    monkeypatch.setattr(offline, "describe_machine", lambda: "A GPU")
    return offline


def test_a_crash_or_a_hang_costs_one_step_and_keeps_its_output(offline, tmp_path, monkeypatch):
    steps = {
        "crash": (["-c", "import os; print('half'); os._exit(9)"], 60),
        "hang": (["-c", "import time; time.sleep(600)"], 0.1),
        "good": (["-c", "import brought"], 60),
    }
    monkeypatch.setattr(offline, "STEPS", steps)
    out = tmp_path / "out"
    assert offline.run(steps, out, 600)
    lines = [line.split(",")[0] for line in (out / "summary.txt").read_text().splitlines()]
    assert lines == ["A GPU", "crash: failed", "hang: out of time", "good: passed"]
    assert [(out / f"{name}.txt").read_text() for name in steps] == ["half\n", "", "imported\n"]
