import io
import logging
import threading

import pytest

from pyg_deepwalk.core.progress import progress, tracked


class Screen(io.StringIO):
    """A stderr on which one can wait for a text."""

    def __init__(self, terminal, awaited):
        super().__init__()
        self.isatty, self.awaited, self.seen = lambda: terminal, awaited, threading.Event()

    def write(self, text):
        super().write(text)
        if self.awaited in text:
            self.seen.set()


@pytest.mark.parametrize(
    ("terminal", "total", "text"),
    [(True, 9, "4/9"), (True, None, "Job: 00:0"), (False, 9, "4 of 9"), (False, None, "running")],
)
def test_a_long_call_shows_its_progress_while_it_runs(monkeypatch, caplog, terminal, total, text):
    monkeypatch.setattr("sys.stderr", screen := Screen(terminal, text))
    for name in ("BAR_SECONDS", "LINE_SECONDS"):
        monkeypatch.setattr(f"pyg_deepwalk.core.progress.{name}", 0.01)
    logger = logging.getLogger("pyg_deepwalk.core.progress")
    monkeypatch.setattr(logger, "handlers", [logging.StreamHandler(screen)])
    with caplog.at_level(logging.INFO, logger.name), progress("Job", total) as advance:
        advance(4)
        assert screen.seen.wait(30)
    assert ("\r" in screen.getvalue()) == terminal


def test_items_pass_through_and_leave_no_thread_or_output(capsys):
    before = [thread for thread in threading.enumerate() if "show" in thread.name]
    assert list(tracked("abc", "Job", 3)) == ["a", "b", "c"]
    assert [thread for thread in threading.enumerate() if "show" in thread.name] == before
    assert capsys.readouterr().err == ""
