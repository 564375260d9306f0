"""The due date, what lateness costs, and which submission counts."""

import math
import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from fractions import Fraction
from zoneinfo import ZoneInfo, available_timezones

from msgspec import Struct
from msgspec.structs import replace

from grader.errors import UserError
from grader.gradebook.entries import WAIVED, Handin
from grader.intake.dates import moment

AMOUNT = re.compile(r"(\d{1,4}(?:\.\d{1,4})?) ?(%|points?|)(?: ?(?:/|per|an?) ?(day|hour))?")
MINUTES = {"day": 24 * 60, "hour": 60}
COUNTS = {
    "latest": "the latest submission",
    "best": "the best submission, after its penalty",
    "first": "the first submission that can be read",
    "on-time": "the last submission that was on time or, failing that, the latest",
}


@dataclass(frozen=True)
class Lateness:
    late: bool | None = False  # None if that is not known
    minutes: int | None = 0  # None if that is not known
    submitted: datetime | None = None
    deadline: datetime | None = None

    def __str__(self) -> str:
        if self.minutes is None:
            return "late in Canvas, time unknown" if self.late else "time unknown"
        days, hours, minutes = self.minutes // 1440, self.minutes // 60 % 24, self.minutes % 60
        parts = [f"{n} {unit}" for n, unit in ((days, "d"), (hours, "h"), (minutes, "min")) if n]
        return f"{' '.join(parts)} late" if self.late else "on time"


class Policy(Struct, frozen=True):
    due: str = ""  # ISO 8601
    timezone: str = ""
    penalty: str = ""
    cap: str = ""
    grace: int = 0  # minutes
    counts: str = "latest"
    missing: str = "blank"

    def changed(self, **texts: str | None) -> "Policy":
        """With the settings that are given, as a person types them. An empty one, or `none`, is cleared."""
        new = {name: text.strip().lower() for name, text in texts.items() if text is not None}
        new = {name: "" if text == "none" else text for name, text in new.items()}
        if new.get("due"):
            new["due"] = moment(new["due"].upper(), end_of_day=True).isoformat()
        if zone := new.get("timezone"):
            new["timezone"] = {name.lower(): name for name in available_timezones()}.get(zone, "")
            # EST and its like are in the database, but ignore summer time.
            if not new["timezone"] or ("/" not in zone and zone != "utc"):
                raise UserError(f"{texts['timezone']!r} is not a time zone's name, such as America/Toronto or UTC.")
        for name, example in (("penalty", "10%/day, 2/hour or, for one charge, 20%"), ("cap", "50% or 30")):
            if new.get(name) and (not (amount := AMOUNT.fullmatch(new[name])) or (name == "cap" and amount[3])):
                raise UserError(f"The {name} cannot be {texts[name]!r}. Write it as {example}.")
        for name, choices in (("counts", list(COUNTS)), ("missing", ["blank", "zero"])):
            if new.get(name, choices[0]) not in choices:
                raise UserError(f"The choices for {name} are {', '.join(choices)}.")
        if not re.fullmatch(r"[0-9]{0,6}", grace := new.pop("grace", str(self.grace))):
            raise UserError("The grace period is a whole number of minutes.")
        policy = replace(self, **new, grace=int(grace or 0))
        if policy.due and not policy.timezone:
            raise UserError("A due date needs its time zone, such as --timezone America/Toronto.")
        if not policy.due and (policy.penalty or policy.counts == "on-time"):
            raise UserError("A late penalty, or counting what was on time, needs a due date.")
        return policy

    def local(self, text: str) -> datetime:
        """A stored time in the course's zone, where one without an offset is taken to be."""
        time, zone = datetime.fromisoformat(text), ZoneInfo(self.timezone) if self.timezone else UTC
        return time.astimezone(zone) if time.tzinfo else time.replace(tzinfo=zone)

    def shown(self, time: datetime | str) -> str:
        return f"{self.local(time) if isinstance(time, str) else time:%Y-%m-%d %H:%M %Z}"

    def lateness(self, handin: Handin | None, time: str, extension: str) -> Lateness:
        submitted = self.local(time) if time else None
        if not self.due or extension == WAIVED:
            return Lateness(submitted=submitted)
        deadline = max((self.local(text) for text in (self.due, extension) if text), key=datetime.timestamp)

        def over(time: datetime) -> int:
            """In whole minutes, so that 23:59:30 meets a deadline of 23:59."""
            minutes = int(time.timestamp() - deadline.timestamp()) // 60
            return minutes if minutes > self.grace else 0

        if submitted:
            return Lateness(over(submitted) > 0, over(submitted), submitted, deadline)
        # What staff already held at the deadline was on time, whenever it came.
        if not handin or not over(self.local(handin.seen_at)):
            return Lateness(deadline=deadline)
        if handin.origin.lms == "canvas" and not handin.origin.late:
            return Lateness(deadline=deadline)
        return Lateness(True if handin.origin.late and not extension else None, None, None, deadline)

    def cost(self, lateness: Lateness, max_score: int) -> int | None:
        """Whole points, rounded in the student's favour. None if it rests on a time that is not known."""
        if lateness.late is False or not (amount := AMOUNT.fullmatch(self.penalty)):
            return 0
        if lateness.minutes is None and (amount[3] or self.grace or not lateness.late):
            return None

        def points(amount: re.Match[str]) -> Fraction:
            return Fraction(amount[1]) * (Fraction(max_score, 100) if amount[2] == "%" else 1)

        cost = points(amount) * (math.ceil((lateness.minutes or 0) / MINUTES[amount[3]]) if amount[3] else 1)
        return math.floor(min(cost, points(cap)) if (cap := AMOUNT.fullmatch(self.cap)) else cost)

    def extension(self, text: str) -> str:
        """What to store for a date, for `3 days` after the due date, for `waived`, or for `none`."""
        if (plain := text.strip().lower()) in ("", "none", WAIVED):
            return WAIVED if plain == WAIVED else ""
        if not self.due:
            raise UserError("There is no due date to extend. Set one with `rlgrade policy`.")
        due = self.local(self.due)
        if more := re.fullmatch(r"\+?(\d{1,3}) ?(d|days?|h|hours?)", plain):
            return (due + timedelta(hours=int(more[1]) * (24 if more[2][0] == "d" else 1))).isoformat()
        if self.local(until := moment(text, end_of_day=True).isoformat()) <= due:
            raise UserError(f"{text!r} is not after the due date, {self.shown(due)}.")
        return until

    def described(self) -> list[str]:
        lines = [f"Due {self.shown(self.due)} ({self.timezone})." if self.due else "No due date."]
        if amount := AMOUNT.fullmatch(self.penalty):
            cost = (
                f"{amount[1]}% of the full marks"
                if amount[2] == "%"
                else f"{amount[1]} point{'s' * (amount[1] != '1')}"
            )
            each = f" for each {amount[3]} begun" if amount[3] else ", once"
            lines.append(f"Late work loses {cost}{each}{f', and at most {self.cap}' * bool(self.cap)}.")
        if self.grace:
            lines.append(f"Up to {self.grace} min late is on time.")
        lines.append(f"What counts is {COUNTS[self.counts]}.")
        return [*lines, f"A missing notebook {'scores 0' if self.missing == 'zero' else 'has no grade'}."]
