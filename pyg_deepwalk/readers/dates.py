"""A column of dates, as people and programs write them, as seconds since 1970 in UTC."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.messages import quote
from pyg_deepwalk.readers.ids import Coded
from pyg_deepwalk.readers.logs import DAY

_SHORT_DATE = r"^(?:[A-Za-z]+,? )?(\d{1,2})[/.-] ?(\d{1,2})[/.-] ?(\d{4}|\d{2})\b,?(.*)$"
#: The positions of the year, the month and the day.
_ORDERS = {"day-first": (2, 1, 0), "month-first": (2, 0, 1), "year-first": (0, 1, 2)}
# Without a year, the parser would take today's.
_HAS_YEAR = r"\b\d{4}|\d[- /.]+[A-Za-z]{3,}[- /.]+\d\d\b(?!:)|[A-Za-z]{3} \d\d?,? \d\d\b(?!:)"
_SPREADSHEET_1970 = 25_569
_YEAR_2200 = 230 * 365.25 * DAY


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
    if texts.str.fullmatch(r"-?\d+([.,]\d*)?([eE]\+?\d+)?").all():
        seconds = _from_numbers(texts.str.replace(",", ".").astype(float), form, refuse)
    else:
        iso, form = _year_first(texts, form, refuse)
        seconds = _from_text(iso.where(iso.str.contains(_HAS_YEAR)))
    refuse(~(seconds < _YEAR_2200), "is not a date. Write it as 2024-12-31 or 2024-12-31 23:59.")
    return seconds[codes], form


def parse_time(value: Any, form: str | None = None, name: str = "The date") -> float:
    """Returns one date, given in any spelling that a column may have, as seconds since 1970."""
    return float(parse_times(Coded([value], np.zeros(1, np.int32)), lambda _: name, form)[0][0])


def _from_numbers(numbers: Any, form: str | None, refuse: Callable[[Any, str], None]) -> np.ndarray:
    """Each way of counting time has a range of its own."""
    values = np.asarray(numbers, float)
    if form in ("days", "seconds") or not len(values):
        return values * (DAY if form == "days" else 1)
    for digits, pattern in ((4, "%Y"), (8, "%Y%m%d"), (12, "%Y%m%d%H%M"), (14, "%Y%m%d%H%M%S")):
        if (numbers / 10 ** (digits - 4)).between(1800, 2200).all() and not (values % 1).any():
            return _parse(numbers.astype("int64").astype(str), pattern)
    if numbers.between(_SPREADSHEET_1970, 60_000).all():
        return np.round((values - _SPREADSHEET_1970) * DAY)
    unit = next((unit for unit in (1, 1e3, 1e6) if np.median(values) < 1e11 * unit), 1e9)
    refuse(
        values < 1e8 * unit,
        "is not a date or a Unix time. Give --time_format days or --time_format seconds.",
    )
    return values / unit


def _year_first(
    texts: Any, form: str | None, refuse: Callable[[Any, str], None]
) -> tuple[Any, str | None]:
    """Rewrites dates such as 31/12/2024, in the one order that fits the whole column."""
    if not (short := texts.str.match(_SHORT_DATE)).any():
        return texts, form
    parts = texts[short].str.extract(_SHORT_DATE)
    numbers = parts[[0, 1, 2]].astype(int)
    if form in _ORDERS:
        orders = [form]
    else:
        orders = ["day-first", "month-first"]
        # Of three short numbers, the year is the one that changes least.
        if numbers[2].max() <= 31 and numbers[0].nunique() <= numbers[2].nunique():
            orders.append("year-first")
        faults = {order: (numbers[_ORDERS[order][1]] > 12).sum() for order in orders}
        orders = [order for order in orders if faults[order] == min(faults.values())]
        if len(orders) == 1:
            form = orders[0]
        elif "year-first" in orders or (numbers[0] != numbers[1]).any():
            choices = " or ".join(f"--time_format {order}" for order in orders)
            refuse(short, f"can be read in several ways. Give {choices}.")
    year, month, day = (numbers[i] for i in _ORDERS[orders[0]])
    year = year + np.select([year < 69, year < 100], [2000, 1900])
    year, month, day = (part.astype(str).str.zfill(2) for part in (year, month, day))
    iso = (year + "-" + month + "-" + day + parts[3]).where(month <= "12", "")
    return texts.mask(short, iso), form


def _from_text(texts: Any) -> np.ndarray:
    """Tries the fast parsers first: ISO, then the first row's pattern, then row by row."""
    # People mean "UTC+2" as ahead of UTC, and dateutil would take it as behind.
    texts = texts.str.replace(r"\s*(?:UTC|GMT)([+-]\d)", r" \1", regex=True)
    seconds = np.full(len(texts), np.nan)
    for pattern in ("ISO8601", None, "mixed"):
        if (left := np.isnan(seconds) & texts.notna().to_numpy()).any():
            seconds[left] = _parse(texts[left], pattern)
    # Both parsers would swap the numbers of a year, a day and a month.
    seconds[texts.str.match(r"\d{4}[/.-](1[3-9]|[2-9]\d)\b", na=False).to_numpy()] = np.nan
    return seconds


def _parse(texts: Any, pattern: str | None) -> np.ndarray:
    with warnings.catch_warnings(action="ignore"):  # That no pattern was found.
        dates = pd.to_datetime(texts, format=pattern, utc=True, errors="coerce")
    return np.array(dates.dt.tz_localize(None).to_numpy("M8[us]") - np.datetime64(0, "us")) / (
        np.timedelta64(1, "s")
    )
