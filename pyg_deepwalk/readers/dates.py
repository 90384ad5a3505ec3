"""A column of dates, as people and programs write them, as seconds since 1970 in UTC."""

import re
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

import numpy as np
import pandas as pd

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.messages import quote
from pyg_deepwalk.readers.ids import Coded
from pyg_deepwalk.readers.logs import DAY

type Refuse = Callable[[Any, str], None]
_ORDERS = {"day-first": "dmy", "month-first": "mdy", "year-first": "ymd"}
_ISO = r"\d{4}[/.-]\d\d?([/.-]\d\d?([ T][\d:. +Z-]*)?)?|\d{8}[ T][\d:.+Z-]*"
_CLOCK = r"(?i)\d\d?:\d\d(:\d\d)?(\.\d+)?( ?[AP]M)?( ?(?:Z|[+-][\d:]+))?"
# What a pattern need not know: a weekday, the end of a month's name, the "th" of a day, and UTC.
_SPARE = (
    r"(?i)^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*[,.]? | ?(?:UTC|GMT)"
    r"|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?|(\d)(?:st|nd|rd|th)\b"
)
_SPREADSHEET_1970 = 25_569
_YEAR_2200 = 230 * 365.25 * DAY
_PATTERN = 'a pattern such as --time_format "%Y%m%d%H"'


def parse_times(
    column: Coded, place: Callable[[int], str], form: str | None = None
) -> tuple[np.ndarray, str | None]:
    """Returns each row's time, and the ``time_format`` that was given or that the column proves."""
    used, codes = np.unique(column.codes, return_inverse=True)
    values = pd.Series(column.value_list(), dtype=object).iloc[used].reset_index(drop=True)
    texts = values.where(values.notna(), "").astype(str).str.strip()

    def refuse(bad: Any, cause: str) -> None:
        if (bad := np.asarray(bad)).any():
            row = int(bad[codes].argmax())
            raise InputError(f"{place(row)}: the time {quote(texts[codes[row]])} {cause}")

    refuse(texts == "", "is missing. Fill it or drop the row.")
    if "%" in (form or ""):
        seconds = _parse(texts, str(form))
        refuse(np.isnan(seconds), f"does not fit {form}. Correct it, or --time_format.")
    elif texts.str.fullmatch(r"-?\d+([.,]\d*)?([eE][+-]?\d+)?").all():
        seconds = _from_numbers(texts.str.replace(",", ".").astype(float), form, refuse)
    else:
        seconds, form = _from_dates(texts.str.replace(_SPARE, r"\1\2", regex=True), form, refuse)
    cause = f"is not a date like the others. Write it as 2024-12-31 23:59, or give {_PATTERN}."
    refuse(~(seconds < _YEAR_2200), cause)
    return seconds[codes], form


def parse_time(value: Any, form: str | None = None, name: str = "The date") -> float:
    """Returns one date, in the column's ``form`` or in any usual one, as seconds since 1970."""
    cell = Coded([value], np.zeros(1, np.int32))
    with suppress(InputError):
        return float(parse_times(cell, lambda _: name, form)[0][0])
    return float(parse_times(cell, lambda _: name, None if "%" in (form or "") else form)[0][0])


def _from_numbers(numbers: Any, form: str | None, refuse: Refuse) -> np.ndarray:
    """Each way of counting time has a range of its own, as long as no time lies in the future."""
    values = np.asarray(numbers, float)
    if form in ("days", "seconds") or not len(values):
        return values * (DAY if form == "days" else 1)
    digits = len(f"{values[0]:.0f}")
    years = (numbers / 10 ** (digits - 4)).between(1800, 2200).all() and not (values % 1).any()
    if years and digits in (4, 8, 12, 14):
        seconds = _parse(numbers.astype("int64").astype(str), "%Y%m%d%H%M%S"[: digits - 2])
    elif numbers.between(_SPREADSHEET_1970, 60_000).all():
        seconds = np.round((values - _SPREADSHEET_1970) * DAY)
    else:
        seconds = values / next((u for u in (1, 1e3, 1e6) if np.median(values) < 1e11 * u), 1e9)
        cause = f"is not a date or a Unix time. Give --time_format days or seconds, or {_PATTERN}."
        refuse(seconds < 1e8, cause)
    cause = f"would lie in the future. Give {_PATTERN}, or --time_format seconds for a Unix time."
    refuse(seconds > time.time() + DAY, cause)
    return seconds


def _from_dates(texts: Any, form: str | None, refuse: Refuse) -> tuple[np.ndarray, str | None]:
    """Parses all rows with the first row's pattern, in the one order that fits most of them."""
    zone = texts.str.contains(r"\d:\d\d(?: ?[AP]M)? ?(?:[A-Z]{3,5}|[B-OQ-Z][A-Z])\b")
    refuse(zone, "has a zone's name, which is ambiguous. Write the zone as an offset like -08:00.")
    # An offset has two digits for its hours, unlike the 2 of UTC+2.
    texts = texts.str.replace(r"(:\d\d ?(?:[AP]M ?)?[+-])(\d)$", r"\g<1>0\2", regex=True)
    texts = texts.str.replace(r"(:\d\d),(\d)", r"\1.\2", regex=True)
    with_clock = texts.str.contains(":") & (texts.str.len() >= len(texts[0]))
    if re.fullmatch(_ISO, first := texts[with_clock.argmax()]):
        return _parse(texts, "ISO8601"), form
    date = re.sub(_CLOCK, "", first)
    if re.match(r"\d{4}", date) or re.search(r"[A-Za-z]{3}", date):
        order = "ymd" if re.match(r"\d{4}", date) else "dmy"
        return _parse_like(texts, first, order), form
    parts = texts.str.extract(r"(\d+)\D+\d+\D+(\d+)")
    # Of three short numbers, the year is the one that changes least.
    early_year = parts[0].nunique() <= parts[1].nunique() and parts[1].str.len().max() == 2
    orders = [form] if form in _ORDERS else list(_ORDERS)[: 2 + early_year]
    parsed = {order: _parse_like(texts, first, _ORDERS[order]) for order in orders}
    orders.sort(key=lambda order: np.isnan(parsed[order]).sum())
    best = parsed[orders[0]]
    fitting = [order for order in orders if np.isnan(parsed[order]).sum() == np.isnan(best).sum()]
    choices = " or ".join(f"--time_format {order}" for order in fitting)
    for order in fitting[1:]:
        refuse(np.abs(parsed[order] - best) > 0, f"can be read in several ways. Give {choices}.")
    return best, orders[0] if len(fitting) == 1 else form


def _parse_like(texts: Any, text: str, order: str) -> np.ndarray:
    """Parses with the pattern of one ``text``, whose day, month and year stand in this order."""

    def clock(found: re.Match[str]) -> str:
        parts = zip(found.groups(), (":%S", ".%f", "%p", "%z"), strict=True)
        rest = "".join(" " * part.startswith(" ") + code for part, code in parts if part)
        return ("%I:%M" if found[3] else "%H:%M") + rest

    text, named = re.subn(r"[A-Za-z]{3}", "%b", re.sub(_CLOCK, clock, text.replace("%", "")))
    numbers, codes = re.findall(r"\d+", text), order.replace("m", "") if named else order
    if named and list(map(len, numbers)) == [4]:
        codes = "y"
    if len(numbers) != len(codes):
        return np.full(len(texts), np.nan)
    for number, code in zip(numbers, codes, strict=True):
        text = text.replace(number, "%Y" if code == "y" and len(number) == 4 else f"%{code}", 1)
    if found := re.search(r"[, ]*%[HI].*", text):  # A spreadsheet leaves out midnight.
        midnight = datetime(2000, 1, 1, tzinfo=UTC).strftime(found[0])
        texts = texts.where(texts.str.contains(":"), texts + midnight)
    return _parse(texts, text)


def _parse(texts: Any, pattern: str) -> np.ndarray:
    """The one library call. A text that does not fit gives NaN."""
    try:
        dates = pd.to_datetime(texts, format=pattern, utc=True, errors="coerce")
    except (ValueError, re.error) as error:
        raise InputError(f"The times cannot be read with {pattern!r}: {error}.") from error
    since = dates.dt.tz_localize(None).to_numpy("M8[us]") - np.datetime64(0, "us")
    return np.array(since / np.timedelta64(1, "s"))
