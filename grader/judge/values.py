"""Checks a function whose result is settled by its arguments."""

import warnings
from collections.abc import Callable
from functools import cache, lru_cache, partial
from typing import Any

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from grader.course.declare import Finding, Function
from grader.judge import crashes
from grader.judge.answer import Answer
from grader.judge.drivers import Driver
from grader.judge.equality import TOLERANCE, differs, is_near, observation_difference, opaque_part, result_difference
from grader.judge.faults import Fault
from grader.judge.recorded import Recorded
from grader.judge.words import legend, settings, show
from grader.results import Failure
from grader.sandbox import wire
from grader.sandbox.calls import perform
from grader.sandbox.host import Stopped
from grader.sandbox.props import Ask, Log, Rng
from grader.sandbox.protocol import Call, Outcome, Raised, Returned

DRIVEN = 1000  # the steps of a table learner that take about as long as one call of a driver


def compare(
    answer: Answer,
    *,
    via: Driver | None = None,
    ties: Any = None,
    tolerance: float = TOLERANCE,
    in_place: bool = False,
    **args: Any,
) -> Finding:
    """The answer must return what the reference does, and leave its arguments alone unless `in_place`.

    With `ties`, the ints in the result are actions: ties[..., a] is the value of action a, and any
    action of the same value as the reference's will do.

    With `via`, that driver gets the answer and the arguments, and returns a dict of observations.
    """
    title = via.title(args) if via else f"{answer.name}({settings(args)})"
    return answer.put(Comparison(answer.call(args, via), title, ties, tolerance, in_place, legend(args)))


class Comparison(Struct, tag=True):
    """A case of `compare`, as data that a kit can hold."""

    call: Call
    title: str
    ties: Any
    tolerance: float
    in_place: bool
    legend: str = ""  # what the functions among the arguments give

    def put_to(self, answer: Answer) -> Finding:
        def difference(theirs: Returned, ours: Returned) -> str | None:
            if wire.encode(theirs) == wire.encode(ours):  # as is usual, and many times quicker to see
                return None
            if self.call.driver:
                return observation_difference(theirs.value, ours.value, self.tolerance)
            if fault := result_difference(theirs.value, ours.value, self.ties, self.tolerance) or _views(theirs, ours):
                return f"{fault} {self.legend}".strip()
            if self.ties is None:
                return None
            parts = zip(theirs.value, ours.value) if isinstance(ours.value, tuple) else [(theirs.value, ours.value)]
            kinds = ([str(np.asarray(part).dtype.kind) for part in pair] for pair in parts)
            if ["f", "i"] in kinds:
                detail = "Your actions are floats, which cannot index a table. Return ints."
                answer.slips["Actions as ints"] = Failure("type", detail=detail)
            return None

        return against(answer, self.call, self.title, difference, in_place=self.in_place)


def against(
    answer: Answer,
    call: Call,
    title: str,
    difference: Callable[[Returned, Returned], str | None],
    expected: Returned | None = None,
    in_place: bool = False,
) -> Finding:
    """Makes the call on the answer now, and on each version when asked. Failing alike counts as agreeing.

    `expected` stands for the reference's result where that needs no call.
    """
    theirs = answer.run(call, in_place)
    request = cache(partial(request_for, call))

    def finding(version: Function) -> Fault | None:
        answer.steps_played += DRIVEN * bool(call.driver)
        ours = expected if expected and version is answer.reference else performed(version, request())
        if isinstance(ours, Raised) and version is answer.reference:
            # Again, so that the traceback shows the master's line.
            if not call.driver:
                version(*(arg.build(Log()) for arg in call.args.values()))
            raise ValueError(f"the reference fails on {title}: {ours.kind}: {ours.text}")
        if isinstance(theirs, Raised):
            if theirs.kind == "Overrun":
                raise Stopped("endless", f"never stops: it passed the limit of {len(theirs.log):,} calls")
            alike = isinstance(ours, Raised) and (ours.kind, crashes.outline(ours)) == (
                theirs.kind,
                crashes.outline(theirs),
            )
            return None if alike and not theirs.library else Fault(case=title, error=theirs)
        fault = "does not fail." if isinstance(ours, Raised) else difference(theirs, ours)
        if not fault:
            return None
        return Fault(
            fault, title, near=not expected and isinstance(ours, Returned) and is_near(theirs.value, ours.value)
        )

    return finding


def request_for(call: Call) -> bytes:
    """The call as the versions get it: with a generator of their own, whatever the course's seed."""
    args = {name: Rng(0) if isinstance(arg, Rng) else arg for name, arg in call.args.items()}
    return wire.encode(replace(call, args=args, seed=0))


@lru_cache(maxsize=4096)
def performed(version: Function, call: bytes) -> Outcome:
    """Every student gets the same calls, so each version makes them once for the class."""
    if isinstance(version, Recorded):
        return version.outcome(call)
    with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
        outcome = perform(version, wire.decode(call, Call))
    if isinstance(outcome, Returned) and (part := opaque_part(outcome.value)):
        return Raised(
            "TypeError",
            f"it gives a {part.kind}, which cannot be compared. Results may hold numbers, text, arrays, lists, tuples, "
            "dicts and sets. For any other object, write a driver that observes it",
        )
    return outcome


def _views(theirs: Returned, ours: Returned) -> str | None:
    """What a Script was shown: the estimates, then the counts."""
    shown = {event.state: event.q or [] for event in theirs.log if isinstance(event, Ask)}
    for event in ours.log:
        if isinstance(event, Ask) and event.q:
            own, half = shown.get(event.state, []), len(event.q) // 2
            if len(own) != len(event.q) or differs(own, event.q).any():
                return (
                    f"should, after {event.state} pulls, show the policy q={show(event.q[:half])} and "
                    f"counts={show(event.q[half:])}; yours "
                    + (f"shows {show(own[:half])} and {show(own[half:])}." if own else "does not ask it then.")
                )
    return None
