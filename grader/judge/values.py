"""Checks a function whose result is settled by its arguments."""

import warnings
from collections.abc import Callable
from functools import cache, lru_cache, partial
from typing import Any

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from grader.course.declare import Finding, Function
from grader.judge.answer import Answer
from grader.judge.drivers import Driver
from grader.judge.recorded import Recorded
from grader.judge.words import as_array, kind_of, settings, show
from grader.sandbox import wire
from grader.sandbox.calls import perform
from grader.sandbox.host import Stopped
from grader.sandbox.props import Ask, Log, Rng
from grader.sandbox.protocol import Call, Outcome, Raised, Returned

# Room for float32, and for sums taken in another order.
TOLERANCE = 1e-4
DRIVEN = 1000  # the steps of a table learner that take about as long as one call of a driver


def differs(theirs: Any, ours: Any, tolerance: float = TOLERANCE) -> Any:
    """Where the two are not close. Equal infinities are close, and so are two nans."""
    theirs, ours = np.asarray(theirs, dtype=float), np.asarray(ours, dtype=float)
    with np.errstate(all="ignore"):
        close = abs(theirs - ours) < tolerance * (1 + abs(ours))
    return ~(close | (theirs == ours) | ((theirs != theirs) & (ours != ours)))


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
    return answer.put(Comparison(answer.call(args, via), title, ties, tolerance, in_place))


class Comparison(Struct, tag=True):
    """A case of `compare`, as data that a kit can hold."""

    call: Call
    title: str
    ties: Any
    tolerance: float
    in_place: bool

    def put_to(self, answer: Answer) -> Finding:
        def difference(theirs: Returned, ours: Returned) -> str | None:
            if wire.encode(theirs) == wire.encode(ours):  # as is usual, and many times quicker to see
                return None
            if self.call.driver:
                return _observations(theirs.value, ours.value, self.tolerance)
            if fault := _results(theirs.value, ours.value, self.ties, self.tolerance) or _views(theirs, ours):
                return fault
            parts = zip(theirs.value, ours.value) if isinstance(ours.value, tuple) else [(theirs.value, ours.value)]
            kinds = ([str(np.asarray(part).dtype.kind) for part in pair] for pair in parts)
            if self.ties is not None and ["f", "i"] in kinds:
                answer.slips["Actions as ints"] = "Your actions are floats, which cannot index a table. Return ints."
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

    def finding(version: Function) -> str | None:
        answer.steps_played += DRIVEN * bool(call.driver)
        ours = expected if expected and version is answer.reference else performed(version, request())
        if isinstance(ours, Raised) and version is answer.reference:
            # Again, so that the traceback shows the master's line.
            if not call.driver:
                version(*(arg.build(Log()) for arg in call.args.values()))
            raise ValueError(f"the reference fails on {title}: {ours.kind}: {ours.text}")
        if isinstance(theirs, Raised):
            if theirs.kind == "Overrun":
                raise Stopped(f"never stops: it passed the limit of {len(theirs.log):,} calls")
            return None if isinstance(ours, Raised) and ours.kind == theirs.kind else answer.explain(theirs)
        fault = "does not fail." if isinstance(ours, Raised) else difference(theirs, ours)
        return fault and f"{title} {fault}"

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
        return perform(version, wire.decode(call, Call))


def _observations(seen: Any, expected: dict[str, Any], tolerance: float) -> str | None:
    for label, our_value in expected.items():
        their_value = seen.get(label) if isinstance(seen, dict) else None
        theirs, ours = as_array(their_value), as_array(our_value)
        if isinstance(our_value, bool):  # its label is the complaint itself
            if theirs is None or theirs.ndim or theirs != ours:
                return f"it should be that {label}." if our_value else f"{label}."
        elif theirs is None or ours is None:
            if show(their_value) != show(our_value):
                return f"{label} should be {show(our_value)}; yours is {kind_of(their_value)}."
        elif theirs.shape != ours.shape and max(theirs.ndim, ours.ndim) > 1:
            return f"{label} should have the shape {ours.shape}; yours has {theirs.shape}."
        elif theirs.shape != ours.shape or (wrong := differs(theirs, ours, tolerance)).any():
            if theirs.shape != ours.shape or ours.size <= 12:
                return f"{label} should be {show(our_value)}; yours is {show(their_value)}."
            at = tuple(np.argwhere(wrong)[0].tolist())
            return f"{label} should have {show(ours[at])} at {list(at)}; yours has {show(theirs[at])}."
    return None


def _results(theirs: Any, ours: Any, ties: Any, tolerance: float) -> str | None:
    if not isinstance(ours, tuple):
        return _difference(theirs, ours, ties, tolerance)
    if not (isinstance(theirs, list | tuple) or np.ndim(as_array(theirs))) or len(theirs) != len(ours):  # type: ignore[arg-type]
        return f"should return {len(ours)} values; yours returns {kind_of(theirs)}."
    for number, pair in enumerate(zip(theirs, ours), 1):
        if fault := _difference(*pair, ties, tolerance):
            return f"returns {len(ours)} values. For value {number}, it {fault}"
    return None


def _difference(their_value: Any, our_value: Any, ties: Any, tolerance: float) -> str | None:
    theirs, ours = as_array(their_value), as_array(our_value)
    if ours is None:
        return None if theirs is None and show(their_value) == show(our_value) else "should not return numbers."
    if theirs is None or theirs.shape != ours.shape:
        wanted = f"an array of shape {ours.shape}" if ours.ndim else f"the number {show(our_value)}"
        if ours.ndim == 1 and ours.size <= 12 and theirs is not None and theirs.ndim == 1:
            return f"should return {ours.size} items, {show(ours)}; yours returns {theirs.size}, {show(theirs)}."
        return f"should return {wanted}; yours returns {kind_of(their_value)}."
    wrong = differs(theirs, ours, tolerance)
    if ties is not None and np.asarray(our_value).dtype.kind == "i" and ours.shape == np.shape(ties)[:-1]:
        pairs = np.stack([theirs, ours], axis=-1)
        if np.isin(pairs, range(np.shape(ties)[-1])).all():
            worth = np.take_along_axis(np.asarray(ties), pairs.astype(int), axis=-1)
            wrong = differs(worth[..., 0], worth[..., 1], 1e-6)
    if not wrong.any():
        return None
    if ours.size <= 8:
        return f"should return {show(ours)}; yours returns {show(theirs)}."
    at = tuple(np.argwhere(wrong)[0].tolist())
    return f"should have {show(ours[at])} at {list(at)}; yours has {show(theirs[at])}."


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
