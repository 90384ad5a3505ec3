"""How long jobs show that they are moving."""

import logging
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from tqdm import tqdm

logger = logging.getLogger(__name__)
# The seconds between two updates of a bar, and between two lines where there is no terminal.
BAR_SECONDS, LINE_SECONDS = 1.0, 30.0


@contextmanager
def progress(name: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
    """Yields a function that counts finished work. With no ``total``, the time alone is shown.

    A terminal gets a bar, and any other stderr a logged line now and then. A short job shows
    nothing. A thread does the drawing, so that the clock runs on during one long call.
    """
    done, ended = 0, threading.Event()
    layout = "{desc}: {elapsed}" if total is None else None
    # For disable, None leaves it to tqdm to look for a terminal.
    bar = tqdm(
        None, name, total, False, disable=None, delay=BAR_SECONDS, miniters=0, bar_format=layout
    )

    def advance(count: int) -> None:
        nonlocal done
        done += count

    def show() -> None:
        seconds, pause = 0.0, LINE_SECONDS if bar.disable else BAR_SECONDS
        while not ended.wait(pause):
            seconds += pause
            if bar.disable:
                state = "running" if total is None else f"{done:,} of {total:,}"
                logger.info("%s: %s after %s.", name, state, tqdm.format_interval(seconds))
            else:
                bar.update(done - bar.n)

    thread = threading.Thread(target=show, daemon=True)
    thread.start()
    try:
        yield advance
    finally:
        ended.set()
        thread.join()
        bar.close()


def tracked[Item](
    items: Iterable[Item], name: str, total: int | None, size: Callable[[Item], int] = lambda _: 1
) -> Iterator[Item]:
    """Yields the items under :func:`progress`. Each counts by its ``size`` once it is used."""
    with progress(name, total) as advance:
        for item in items:
            yield item
            advance(size(item))
