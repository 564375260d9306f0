"""Stands in for a wrong answer that another answer calls, so that its mistake costs points only once.

The reference runs here in the judge. The guest gets its results, and never its code.
"""

import time
from collections.abc import Mapping
from typing import Any

import numpy as np

from grader.course.exercise import Exercise
from grader.sandbox import wire
from grader.sandbox.host import Guest, Stopped
from grader.sandbox.props import Data, Log, Rng
from grader.sandbox.protocol import Borrow, Handle, Outcome, Raised, Returned, Use

MAX_BYTES = 1 << 20
MAX_USES = 100_000


class Lender:
    def __init__(self, guest: Guest, exercises: Mapping[str, Exercise]) -> None:
        self.guest, self.exercises = guest, exercises
        self.deadline = time.process_time() + guest.sandbox.limits.total_cpu
        self.uses = 0

    def lend(self, request: Borrow) -> Outcome:
        self._check_budget()
        try:
            exercise = self.exercises[request.name]
            args = [self._built(arg) for arg in request.args]
            kwargs = {key: self._built(arg) for key, arg in request.kwargs.items()}
            with np.errstate(all="ignore"):
                if len(wire.encode(request)) <= MAX_BYTES and exercise.lent and exercise.lent(*args, **kwargs):
                    return Returned(wire.plain(exercise.reference(*args, **kwargs)))
        except Stopped:
            raise
        except Exception:  # its text could quote the reference
            pass
        return Raised("", "")

    def use(self, handle: int, method: str, args: tuple[Any, ...]) -> Any:
        self.uses += 1
        self._check_budget()
        outcome = self.guest.ask(Use(handle, method, wire.plain(list(args))), lend=self.lend, limit=1024)
        if isinstance(outcome, Raised):
            raise ValueError
        return outcome.value

    def _built(self, arg: Data | Rng | Handle) -> Any:
        return _Remote(self, arg.number) if isinstance(arg, Handle) else arg.build(Log())

    def _check_budget(self) -> None:
        if time.process_time() > self.deadline or self.uses > MAX_USES:
            raise Stopped(self.guest.sandbox.limits.told("total_cpu"))


class _Remote:
    """An environment or a function that lives in the guest."""

    def __init__(self, lender: Lender, handle: int) -> None:
        self.lender, self.handle = lender, handle

    def __call__(self, *args: Any) -> Any:
        return self.lender.use(self.handle, "__call__", args)

    def reset(self) -> Any:
        return self.lender.use(self.handle, "reset", ())

    def step(self, action: Any) -> Any:
        return self.lender.use(self.handle, "step", (action,))
