import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

pytest.importorskip("triton")
# The most for one block on sm_86 and sm_89, which have less than the A100 and the H100.
SHARED_MEMORY = 99 * 1024


@pytest.mark.parametrize("capability", [80, 90])
def test_the_kernels_compile_fit_the_card_and_have_no_atomics(capability):
    command = [sys.executable, Path(__file__).with_name("compile_kernels.py"), str(capability)]
    environment = os.environ | {"TRITON_INTERPRET": "0"}
    result = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    kernels = [json.loads(line) for line in result.stdout.splitlines()]
    assert {kernel["name"] for kernel in kernels} == {"differentiate", "fold", "update", "_walk"}
    for kernel in kernels:
        assert kernel["binary"] > 0
        assert kernel["shared"] <= SHARED_MEMORY
        assert f".target sm_{capability}" in kernel["ptx"]
        assert not re.search(r"\s(atom|red)\.", kernel["ptx"])
