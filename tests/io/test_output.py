import errno
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import torch
from platforms import posix

from pyg_deepwalk import Embedder, Embeddings, InputError, embed
from pyg_deepwalk.cli import main
from pyg_deepwalk.evaluation.links.split_files import FILES, read_split
from pyg_deepwalk.evaluation.report import Report
from pyg_deepwalk.experiments.sweeps.files import files_beside, key_of
from pyg_deepwalk.io.checkpoint import write_checkpoint
from pyg_deepwalk.io.output import atomic_path, check_outputs, user_path
from pyg_deepwalk.io.spreadsheet import write_csv
from pyg_deepwalk.io.vectors import FORMATS

EDGES = "source,target\n" + "".join(f"{i},{(i + k) % 40}\n" for i in range(40) for k in (1, 2, 5))


@pytest.fixture
def home(tmp_path, monkeypatch):
    """A home with e.csv in it. Nothing may appear in the working folder, as a folder ~ would."""
    home, work = tmp_path / "home", tmp_path / "work"
    home.mkdir()
    work.mkdir()
    (home / "e.csv").write_text(EDGES)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(home))
    monkeypatch.chdir(work)
    yield home
    assert not list(work.iterdir())


def test_an_input_is_safe_under_either_spelling(home):
    for source, output in [("~/e.csv", home / "e.csv"), (home / "e.csv", "~/e.csv")]:
        with pytest.raises(InputError, match="also an input"):
            embed(source, output=output)
    with pytest.raises(InputError, match="also another output"):
        check_outputs("~/v.csv", home / "v.csv")
    assert (home / "e.csv").read_text() == EDGES


def test_files_are_written_to_the_home_and_read_from_it(home):
    main(["embed", "~/e.csv", "--output=~/v.npz", "--save_model=~/m.pt", "--walks_per_node=1"])
    main(["split", "~/e.csv", "--output=~/split"])
    Report("Title", [], {}, []).save("~/r.json")
    assert {p.name for p in home.iterdir()} == {"e.csv", "v.npz", "m.pt", "split", "r.json"}
    assert np.array_equal(Embeddings.load("~/v.npz").vectors, Embeddings.load("~/m.pt").vectors)
    assert isinstance(Embedder.load("~/m.pt"), Embedder)
    assert read_split("~/split")["train"].num_nodes == 40
    assert Report.load("~/r.json").title == "Title"


def test_a_sweep_knows_its_files_in_the_home(home):
    assert files_beside("~/s.csv")[0] == home / "s.state.json"
    before = key_of("~/e.csv")
    (home / "e.csv").write_text(EDGES + "0,9\n")
    assert key_of("~/e.csv") != before


def test_a_tilde_that_names_no_user_is_part_of_the_name():
    assert user_path("~$draft.csv") == Path("~$draft.csv")


def write_any(path):
    if path.suffix == ".pt":
        write_checkpoint(path, {"x": torch.ones(100_000)})
    elif path.stem == "table":
        write_csv(path, ["x"], ([i] for i in range(100_000)))
    else:
        Embeddings(range(1000), np.ones((1000, 64))).save(path)


@pytest.fixture
def small_disk():
    """Calls a function while no file may grow past 300 bytes."""
    import resource

    def call(function, *args):
        before = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (300, before[1]))
        try:
            function(*args)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, before)

    return call


@posix
@pytest.mark.parametrize("name", ["m.pt", "table.csv", *(f"v{suffix}" for suffix in FORMATS)])
def test_a_failed_write_names_its_file_and_keeps_the_old_one(tmp_path, small_disk, name):
    path = tmp_path / name
    path.write_text("old")
    with pytest.raises(InputError, match=f"^Cannot write {path}: [^\n]+$"):
        small_disk(write_any, path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@posix
def test_a_failed_split_names_the_file_that_failed(home, small_disk):
    main(["split", "~/e.csv", "--output=~/warm"])  # Imports and kernels write files too.
    with pytest.raises(SystemExit, match=f"Cannot write .*{FILES[0]}: File too large"):
        small_disk(main, ["split", "~/e.csv", "--output=~/split"])
    assert not list((home / "split").iterdir())


@pytest.mark.parametrize("stop", [KeyboardInterrupt(), SystemExit(143), OSError(errno.ENOSPC, "")])
@pytest.mark.parametrize("after", [0, 3, 20_000])
def test_what_stops_a_save_is_what_is_reported(tmp_path, monkeypatch, stop, after):
    save = torch.save

    class Failing:
        written, failed = 0, False

        def write(self, data):
            self.written += len(data)
            if self.written > after and not self.failed:
                self.failed = True
                raise stop
            return len(data)

        def flush(self):
            pass

    monkeypatch.setattr(torch, "save", lambda value, _: save(value, Failing()))
    full = isinstance(stop, OSError)
    with pytest.raises(InputError if full else type(stop), match="No space" if full else None):
        write_any(tmp_path / "m.pt")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "call",
    [
        "import pyg_deepwalk.io.spreadsheet as s; os.fsync = kill; s.write_csv('v', [], [])",
        "from pyg_deepwalk.cli import training, main; training.embed = kill; main(['embed'])",
    ],
)
def test_sigterm_cleans_up_and_exits_with_143(tmp_path, call):
    code = f"import os, signal; kill = lambda *_: signal.raise_signal(signal.SIGTERM); {call}"
    assert subprocess.run([sys.executable, "-c", code], cwd=tmp_path).returncode == 143
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("handler", [signal.SIG_DFL, signal.SIG_IGN, lambda *_: None])
def test_a_save_leaves_the_programs_sigterm_handler_in_charge(tmp_path, handler):
    before = signal.signal(signal.SIGTERM, handler)
    try:
        with atomic_path(tmp_path / "x") as scratch:
            scratch.touch()
            assert (signal.getsignal(signal.SIGTERM) is handler) == (handler is not signal.SIG_DFL)
        assert signal.getsignal(signal.SIGTERM) is handler
    finally:
        signal.signal(signal.SIGTERM, before)


def test_a_write_removes_what_a_killed_one_left_and_spares_a_live_one(tmp_path):
    code = (
        "import sys; from pyg_deepwalk.io.output import atomic_path\n"
        "with atomic_path(sys.argv[1]) as path:\n"
        "    path.write_text('new'); print(flush=True); input()"
    )
    how = {"cwd": tmp_path, "stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    killed, live = (subprocess.Popen([sys.executable, "-c", code, name], **how) for name in "kl")
    assert killed.stdout.readline() == live.stdout.readline() == os.linesep.encode()
    killed.kill()
    killed.communicate()
    (tmp_path / ".partial-notes").mkdir()
    assert len(list(tmp_path.glob(".partial-*"))) == 3
    with atomic_path(tmp_path / "own") as path:
        write_csv(tmp_path / "x.csv", ["a"], [])
        path.write_text("new")
    live.communicate(b"\n")
    assert {path.name for path in tmp_path.iterdir()} == {".partial-notes", "l", "own", "x.csv"}
    assert (tmp_path / "l").read_text() == "new"


def test_any_thread_can_save(tmp_path):
    with ThreadPoolExecutor(1) as pool:
        pool.submit(write_csv, tmp_path / "x.csv", ["a"], []).result()
    assert (tmp_path / "x.csv").read_text() == "a\n"
