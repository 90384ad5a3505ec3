"""Runs the GPU tests and benchmarks on a machine that has no network and little time.

``prepare`` runs where there is a network. It puts into build/offline the small packages that a
machine with torch, PyG, Lightning, Numba and scikit-learn usually lacks, GRAPE's core and two
real graphs. ``run`` needs only the checkout and that folder, and changes no installed package.
"""

import argparse
import lzma
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path
from zipfile import ZipFile

ROOT = Path(__file__).resolve().parents[1]
KIT = ROOT / "build" / "offline"
# All are pure Python, so the wheels fit any machine.
WHEELS = ["docstring_parser", "jsonargparse", "typeshed_client"]
GRAPHS = {"facebook": ["edges", "target"], "blogcatalog": ["matrices"]}
# GRAPE's compiled core can be imported by itself, and packs to a sixth of its size.
GRAPE = "ensmallen_haswell.abi3.so"
PIP = [sys.executable, "-m", "pip", "--disable-pip-version-check", "--quiet"]

_PYTEST = ["-m", "pytest", "-v", "--tb=short", "-p", "no:cacheprovider"]
# Most of the tests' time goes into compiling kernels, which several processes can share out.
_IN_PARALLEL = ["-n", "4"] if find_spec("xdist") else []
_BENCHMARK = ["benchmarks/gpu.py", "--dry"]
#: Each step's arguments to Python and its limit in seconds, with the most important step first.
STEPS = {
    "check": ([*_PYTEST, "tests/cuda/test_self_check.py", "-k", "default_is_triton"], 90),
    "defaults": ([*_BENCHMARK, "defaults"], 120),
    "tests": ([*_PYTEST, *_IN_PARALLEL, "tests/cuda"], 180),
    "ranks": ([*_BENCHMARK, "ranks"], 120),
    "shares": ([*_BENCHMARK, "shares"], 90),
    "threads": ([*_BENCHMARK, "threads"], 300),
    "race": ([*_BENCHMARK, "race"], 180),
    "real": ([*_BENCHMARK, "real"], 120),
    "speed": ([*_BENCHMARK, "speed"], 180),
}


def prepare():
    from contest import PACKAGES

    from pyg_deepwalk.datasets.download import fetch

    shutil.rmtree(KIT / "wheels", ignore_errors=True)  # pip refuses two versions of a package.
    pure = ["--no-deps", "--only-binary=:all:", "--platform=any", "-c", ROOT / "constraints.txt"]
    subprocess.run([*PIP, "download", *pure, "--dest", KIT / "wheels", *WHEELS], check=True)
    if not (KIT / f"{GRAPE}.xz").exists():
        with tempfile.TemporaryDirectory() as folder:
            download = [*PIP, "download", "--no-deps", "--dest", folder, *PACKAGES["grape"]]
            subprocess.run(download, check=True)
            with ZipFile(next(Path(folder).iterdir())) as wheel:
                (KIT / f"{GRAPE}.xz").write_bytes(lzma.compress(wheel.read(f"ensmallen/{GRAPE}")))
    for name, parts in GRAPHS.items():
        (KIT / "data" / name).mkdir(parents=True, exist_ok=True)
        for path in (fetch(name, part, ROOT / "datasets") for part in parts):
            shutil.copyfile(path, KIT / "data" / name / path.name)
    size = sum(path.stat().st_size for path in KIT.rglob("*") if path.is_file())
    print(f"Copy the checkout with {KIT.relative_to(ROOT)} ({size / 2**20:.1f} MiB).")


def run(names, output, seconds):
    """Runs each step in its own process, so that a crash or a hang costs only that step."""
    deadline, failed = time.monotonic() + seconds, False
    if not (wheels := sorted(KIT.glob("wheels/*.whl"))):
        sys.exit(f"{KIT} holds no wheels. Run make gpu-offline where there is a network.")
    output.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as site, (output / "summary.txt").open("a") as summary:

        def report(line):
            for file in (summary, sys.stdout):
                print(line, file=file, flush=True)

        install = ["install", "--no-index", "--no-deps", "--no-compile", "--target", site]
        subprocess.run([*PIP, *install, *wheels], check=True)
        if "threads" in names:
            Path(site, GRAPE).write_bytes(lzma.decompress((KIT / f"{GRAPE}.xz").read_bytes()))
            Path(site, "ensmallen.py").write_text("from ensmallen_haswell import *\n")
        environment = os.environ | {
            "INSTALLED_PEERS": "grape",
            "PYTHONPATH": os.pathsep.join([str(ROOT), site]),
            "PYTHONUNBUFFERED": "1",
            "PYG_DEEPWALK_DATA": str(KIT / "data"),
        }
        report(describe_machine())
        for name in names:
            arguments, limit = STEPS[name]
            start, log = time.monotonic(), output / f"{name}.txt"
            if start >= deadline:
                outcome = "not started"
            else:
                outcome = run_step(arguments, environment, log, min(limit, deadline - start))
            report(f"{name}: {outcome}, {time.monotonic() - start:.0f} s")
            failed |= outcome != "passed"
    return failed


def describe_machine():
    import torch

    if not torch.cuda.is_available():
        sys.exit("torch finds no GPU.")
    versions = f"Python {sys.version.split()[0]}, torch {torch.__version__}"
    if find_spec("triton"):
        import triton

        versions += f", Triton {triton.__version__}"
    return f"{torch.cuda.get_device_name()}, {os.cpu_count()} CPU cores, {versions}"


def run_step(arguments, environment, log, seconds):
    """The process writes straight to ``log``, so what it has printed survives any ending."""
    with log.open("w") as file:
        streams = {"stdout": file, "stderr": subprocess.STDOUT}
        command = [sys.executable, *arguments]
        process = subprocess.Popen(command, cwd=ROOT, env=environment, process_group=0, **streams)
    try:
        return "failed" if process.wait(seconds) else "passed"
    except subprocess.TimeoutExpired:
        return "out of time"
    finally:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)  # With its workers, which hold the GPU too.
            process.wait()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("prepare")
    running = commands.add_parser("run")
    running.add_argument("steps", nargs="*", help=f"any of {', '.join(STEPS)}; by default, all")
    running.add_argument("--output", type=Path, default=ROOT / "build" / "gpu-results")
    running.add_argument("--seconds", type=float, default=570, help="the limit for all steps")
    args = parser.parse_args()
    if args.command == "prepare":
        return prepare()
    if unknown := set(args.steps) - set(STEPS):
        parser.error(f"no step {unknown.pop()}")
    return int(run(args.steps or STEPS, args.output, args.seconds))


if __name__ == "__main__":
    sys.exit(main())
