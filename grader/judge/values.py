"""Checks a function whose result is settled by its arguments."""

from collections.abc import Callable
from typing import Any

import numpy as np

from grader.course.declare import Finding, Function
from grader.judge.answer import Answer
from grader.judge.words import as_array, kind_of, settings, show
from grader.sandbox.calls import perform
from grader.sandbox.protocol import Call, Outcome, Raised, Returned

# Room for float32, and for sums taken in another order.
TOLERANCE = 1e-4


def differs(theirs: Any, ours: Any, tolerance: float = TOLERANCE) -> Any:
    return ~np.isclose(theirs, ours, rtol=tolerance, atol=tolerance, equal_nan=True)


def compare(answer: Answer, *, ties: Any = None, tolerance: float = TOLERANCE, **args: Any) -> Finding:
    """The answer must return what the reference does, and leave its arguments as they were.

    With `ties`, the result is actions: ties[..., a] is the value of action a, and any action of the
    same value as the reference's will do.
    """
    call = answer.call(args)

    def difference(theirs: Returned, ours: Returned) -> str | None:
        if fault := changed(theirs, ours):
            return fault
        if isinstance(ours.value, tuple):
            if not isinstance(theirs.value, list | tuple) or len(theirs.value) != len(ours.value):
                return f"should return {len(ours.value)} values; yours returns {kind_of(theirs.value)}."
            parts = enumerate(zip(theirs.value, ours.value), 1)
            faults = ((number, _difference(*pair, None, tolerance)) for number, pair in parts)
            return next((f"(value {number} of the result) {fault}" for number, fault in faults if fault), None)
        return _difference(theirs.value, ours.value, ties, tolerance)

    return against(answer, call, f"{answer.name}({settings(args)})", difference)


def against(
    answer: Answer,
    call: Call,
    title: str,
    difference: Callable[[Returned, Returned], str | None],
    run: Callable[[Function, Call], Outcome] = perform,
) -> Finding:
    """Makes the call on the answer now, and on each version when asked. Failing alike counts as agreeing."""
    theirs = answer.perform(call)

    def finding(version: Function) -> str | None:
        with np.errstate(all="ignore"):
            ours = run(version, call)
        if isinstance(ours, Raised) and version is answer.reference:
            raise ValueError(f"the reference fails on {title}: {ours.kind}: {ours.text}")
        if isinstance(theirs, Raised):
            return None if isinstance(ours, Raised) and ours.kind == theirs.kind else answer.explain(theirs)
        fault = "does not fail." if isinstance(ours, Raised) else difference(theirs, ours)
        return fault and f"{title} {fault}"

    return finding


def changed(theirs: Returned, ours: Returned) -> str | None:
    if names := sorted(set(theirs.changed) ^ set(ours.changed)):
        return f"should leave `{names[0][:40]}` as it was; yours changes the caller's array in place. Work on a copy."
    return None


def _difference(their_value: Any, our_value: Any, ties: Any, tolerance: float) -> str | None:
    theirs, ours = as_array(their_value), as_array(our_value)
    if ours is None:
        return None if theirs is None and show(their_value) == show(our_value) else "should not return numbers."
    if theirs is None or theirs.shape != ours.shape:
        wanted = f"an array of shape {ours.shape}" if ours.ndim else f"the number {show(our_value)}"
        return f"should return {wanted}; yours returns {kind_of(their_value)}."
    wrong = differs(theirs, ours, tolerance)
    if (
        ties is not None
        and ours.shape == np.shape(ties)[:-1]
        and np.isin([theirs, ours], range(np.shape(ties)[-1])).all()
    ):
        worth = np.take_along_axis(np.asarray(ties), np.stack([theirs, ours], axis=-1).astype(int), axis=-1)
        wrong = differs(worth[..., 0], worth[..., 1], 1e-9)
    if not wrong.any():
        return None
    if ours.size <= 8:
        return f"should return {show(ours)}; yours returns {show(theirs)}."
    at = tuple(np.argwhere(wrong)[0].tolist())
    return f"should have {show(ours[at])} at {list(at)}; yours has {show(theirs[at])}."
