"""Dates as people and spreadsheets write them. One that could mean two things is refused."""

import re
import warnings
from collections.abc import Iterable
from datetime import datetime, timedelta

from grader.errors import UserError

EXAMPLE = "Write it as 2027-01-15 23:59."
DAY_AND_MONTH = re.compile(r"(?<![\d/.:-])(\d\d?)([/.-])(\d\d?)\2\d{2,4}\b")


def day_first(texts: Iterable[str]) -> bool | None:
    """Whether dates such as 03/02/2027 start with the day, if those in the same column settle it."""
    dates = [match for text in texts if (match := DAY_AND_MONTH.search(text))]
    orders = {int(date[1]) > 12 for date in dates if max(int(date[1]), int(date[3])) > 12}
    return orders.pop() if len(orders) == 1 else None


def moment(text: str, dayfirst: bool | None = None, end_of_day: bool = False) -> datetime:
    """Without a time zone, unless the text has an offset. A bare date is allowed only with `end_of_day`."""
    from dateutil import parser

    if re.fullmatch(r"\d{5}([.,]\d+)?", text):
        raise UserError(f"{text!r} is a spreadsheet's number for a date. Format the column as a date and time.")
    date = DAY_AND_MONTH.search(text)
    if date and dayfirst is None:
        dayfirst = date[2] == "."  # nobody puts the month first with dots
        if not dayfirst and int(date[1]) != int(date[3]) and max(int(date[1]), int(date[3])) <= 12:
            raise UserError(f"{text!r} could have the day or the month first. {EXAMPLE}")
    # dateutil takes UTC+2 in the POSIX sense, as two hours behind.
    plain = re.sub(r"(?:UTC|GMT) ?(?=[+-]\d)", " ", text)
    if zone := re.search(r"\b(?!UTC|GMT|[AP]M\b)[A-Z]{2,4}T\b|\b[ECMP]T\b|\w+/[A-Za-z_]+$", plain[8:]):
        raise UserError(f"{text!r} names the time zone {zone[0]}. Leave it out, or give an offset such as -05:00.")
    try:
        with warnings.catch_warnings(action="error"):
            # What the text leaves out comes from the default, so two defaults show what that is.
            one, other = (
                parser.parse(plain, default=default, dayfirst=bool(date and dayfirst))
                for default in (datetime(2000, 1, 1), datetime(2004, 3, 2, 1))
            )
    except (ValueError, OverflowError, Warning):
        raise UserError(f"{text!r} cannot be read as a date and time. {EXAMPLE}") from None
    if one.date() != other.date() or not 2000 <= one.year < 2200:
        raise UserError(f"{text!r} is not a whole date, with its year. {EXAMPLE}")
    if one != other and not end_of_day:
        raise UserError(f"{text!r} has no time of day. {EXAMPLE}")
    return one if one == other else one + timedelta(hours=23, minutes=59)
