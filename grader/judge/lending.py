"""Stands in for a wrong answer that another answer calls, so that its mistake costs points only once.

The reference runs here in the judge. The guest gets its results, and never its code.
"""

import time
from collections.abc import Callable, Mapping
from functools import cache, partial
from typing import Any

import numpy as np

from grader.course.exercise import Exercise
from grader.sandbox import tensors, wire
from grader.sandbox.host import Guest, Stopped
from grader.sandbox.props import Data, Log, Rng
from grader.sandbox.protocol import Borrow, Handle, Outcome, Raised, Returned, Use

MAX_BYTES = 1 << 20
MAX_USED = 1 << 14  # bytes from one call of an environment, a function or a network
MAX_USES = 100_000


class Lender:
    def __init__(self, guest: Guest, exercises: Mapping[str, Exercise]) -> None:
        self.guest, self.exercises = guest, exercises
        self.deadline = time.process_time() + guest.sandbox.limits.total_cpu
        self.uses = 0

    def lend(self, request: Borrow) -> Outcome:
        rng = cache(np.random.default_rng)  # kept from call to call, so that each draws afresh
        self._check_budget()
        try:
            if len(wire.encode(request)) > MAX_BYTES:
                raise ValueError
            with np.errstate(all="ignore"):
                results = [self._result(request, rng)]
                more = min(request.times - 1, MAX_USED // (len(wire.encode(results)) + 64))
                results += [self._result(request, rng) for _ in range(more)]
        except Stopped:
            raise
        except Exception:  # its text could quote the reference
            return Raised("", "")
        return Returned(results)

    def _result(self, request: Borrow, rng: Callable[[int], np.random.Generator]) -> Any:
        def built(arg: Data | Rng | tensors.Tensor | Handle) -> Any:
            if isinstance(arg, tensors.Tensor):
                return tensors.as_tensors(np.asarray(arg.array)).requires_grad_(arg.gradient)
            if isinstance(arg, Handle):
                return _Remote(self, arg.number, request.tensors)
            return rng(arg.seed) if isinstance(arg, Rng) else arg.build(Log())

        self._check_budget()
        exercise = self.exercises[request.name]
        args, kwargs = [*map(built, request.args)], {key: built(arg) for key, arg in request.kwargs.items()}
        if not (exercise.lent and exercise.lent(*args, **kwargs)):
            raise ValueError
        result = exercise.reference(*args, **kwargs)
        return wire.plain((result, tensors.gradients(result, [*args, *kwargs.values()])) if request.tensors else result)

    def use(self, handle: int, method: str, args: tuple[Any, ...]) -> Any:
        self.uses += 1
        self._check_budget()
        outcome = self.guest.ask(Use(handle, method, wire.plain(list(args))), lend=self.lend, limit=MAX_USED)
        if isinstance(outcome, Raised):
            raise ValueError
        return outcome.value

    def _check_budget(self) -> None:
        if time.process_time() > self.deadline or self.uses > MAX_USES:
            raise Stopped.by("total_cpu", self.guest.sandbox.limits)


class _Remote:
    """An environment, a function or a network that lives in the guest."""

    def __init__(self, lender: Lender, handle: int, in_torch: bool) -> None:
        self.lender, self.handle, self.in_torch = lender, handle, in_torch

    def __call__(self, *args: Any) -> Any:
        return self._use("__call__", *args)

    def __getattr__(self, method: str) -> Any:
        if method not in ("reset", "step", "state_dict", "load_state_dict"):
            raise AttributeError(method)
        return partial(self._use, method)

    def _use(self, method: str, *args: Any) -> Any:
        result = self.lender.use(self.handle, method, args)
        return tensors.as_tensors(result) if self.in_torch else result
