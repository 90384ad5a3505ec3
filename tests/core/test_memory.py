import sys

import psutil
import pytest
import torch

from pyg_deepwalk.backends.cpu.threads import num_threads
from pyg_deepwalk.core import memory

GB = 10**9
V1 = "5:cpu,cpuacct:/slurm/job\n4:memory:/slurm/job\n1:name=systemd:/\n0::/\n"


@pytest.fixture
def cgroups(tmp_path, monkeypatch):
    """Sets up a machine with 100 GB free, and a process of 1 GB in the given cgroups."""

    def make(membership, files):
        for name, text in {"self": membership, **files}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{text}")

    free = psutil.virtual_memory()._replace(available=100 * GB)
    used = psutil.Process().memory_info()._replace(rss=GB, vms=3 * GB)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: free)
    monkeypatch.setattr(psutil.Process, "memory_info", lambda _: used)
    monkeypatch.setattr(psutil.Process, "rlimit", lambda *_: (-1, -1), raising=False)
    monkeypatch.setattr(memory, "_MEMBERSHIP", tmp_path / "self")
    monkeypatch.setattr(memory, "_CGROUPS", tmp_path)
    monkeypatch.setattr(memory, "_cpu_quota", memory._cpu_quota.__wrapped__)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    return make


@pytest.mark.parametrize(
    ("membership", "files", "expected"),
    [
        ("0::/", {"memory.max": "max\n"}, 100),
        ("0::/", {"memory.max": 4 * GB}, 3),
        ("0::/a/b", {"a/memory.max": 5 * GB, "a/b/memory.max": "max", "c/memory.max": GB}, 4),
        ("0::/a/b", {"a/memory.max": 5 * GB, "a/b/memory.max": 3 * GB}, 2),
        (V1, {"memory/slurm/job/memory.limit_in_bytes": 9223372036854771712}, 100),
        (V1, {"memory/slurm/memory.limit_in_bytes": 8 * GB}, 7),
        ("4:memory:/docker/name/on/host", {"memory/memory.limit_in_bytes": 2 * GB}, 1),
        ("", {}, 100),
    ],
)
def test_the_tightest_cgroup_limits_the_memory(cgroups, membership, files, expected):
    cgroups(membership, files)
    assert memory.available_bytes() == expected * GB


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces it")
def test_ulimit_counts_the_address_space_in_use(cgroups, monkeypatch):
    monkeypatch.setattr(psutil.Process, "rlimit", lambda *_: (4 * GB, -1))
    assert memory.available_bytes() == GB


@pytest.mark.parametrize(
    ("membership", "files", "expected"),
    [
        ("0::/", {"cpu.max": "max 100000\n"}, 64),
        ("0::/", {"cpu.max": "50000 100000\n"}, 1),
        ("0::/a/b", {"a/cpu.max": "250000 100000", "a/b/cpu.max": "800000 100000"}, 3),
        (V1, {"cpu/cpu.cfs_quota_us": -1, "cpu/cpu.cfs_period_us": 100000}, 64),
        (V1, {"cpu/slurm/cpu.cfs_quota_us": 200000, "cpu/slurm/cpu.cfs_period_us": 50000}, 4),
    ],
)
def test_a_quota_caps_the_threads_unless_the_user_chose(
    cgroups, monkeypatch, membership, files, expected
):
    cgroups(membership, files)
    monkeypatch.setattr(torch, "get_num_threads", lambda: 64)
    assert num_threads() == expected
    monkeypatch.setenv("OMP_NUM_THREADS", "64")
    assert num_threads() == 64
