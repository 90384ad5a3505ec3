"""The error for a user's mistake, and the argument checks that raise it."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any


class InputError(ValueError):
    """A mistake in an argument or a file, which the user can fix. It is a ``ValueError``.

    Args:
        *args: The message: one line that says what is wrong, where, and what to do.
    """


def check_int(name: str, value: Any, minimum: int = 1, maximum: int | None = None) -> int:
    """Returns ``value`` as an ``int`` if it is a whole number within the bounds."""
    whole = isinstance(value, Integral) and not isinstance(value, bool)
    if not whole or value < minimum or (maximum is not None and value > maximum):
        bounds = f"of at least {minimum}" if maximum is None else f"from {minimum} to {maximum:,}"
        raise InputError(f"{name} must be a whole number {bounds}, not {value!r}.")
    return int(value)


def check_positive(name: str, value: Any, below: float = math.inf) -> float:
    """Returns ``value`` as a ``float`` if it lies strictly between 0 and ``below``."""
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) < below:
        bounds = "above 0" if below == math.inf else f"above 0 and below {below:g}"
        raise InputError(f"{name} must be a finite number {bounds}, not {value!r}.")
    return float(value)


def check_switch(name: str, value: object) -> None:
    """Refuses anything but ``True``, ``False`` and ``None``."""
    if value is not None and not isinstance(value, bool):
        raise InputError(f"{name} must be true or false, not {value!r}.")


def check_choice(name: str, value: Any, choices: Collection[str]) -> str:
    """Returns ``value`` if it is one of ``choices``."""
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}, not {value!r}.")
    return value
