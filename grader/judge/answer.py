"""A student's function, as a check sees it."""

import inspect
import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol, Self

import numpy as np

from grader.course.declare import Finding, Function
from grader.envs import TabularEnv
from grader.judge.drivers import Driver
from grader.results import Failure
from grader.sandbox import wire
from grader.sandbox.props import Data, Env, Prop, Rng
from grader.sandbox.protocol import THEN, Call, Outcome, Raised, Returned

PUBLIC = "public"  # the seed of the cases in the student's kit. A course's seed is a number, so it is never this.
Perform = Callable[[Call], Outcome]


class Afresh(str):
    """The seed of more cases like those of a course's seed. No feedback shows them."""

    def __new__(cls, seed: int | str) -> Self:
        return super().__new__(cls, f"{seed} afresh")


class Case(Protocol):
    """What one of the tools asks of an answer, as data."""

    def put_to(self, answer: "Answer") -> Finding: ...


@dataclass
class Answer:
    name: str
    reference: Function
    course_seed: int | str
    perform: Perform
    memo: dict[bytes, Any] = field(default_factory=dict)
    steps_played: int = 0
    driven: bool = False  # whether a check has used a driver
    raised: bool = False  # whether a call has ended in an exception
    slips: dict[str, Failure] = field(default_factory=dict)  # small faults that leave the numbers right, by title

    @property
    def public(self) -> bool:
        """Whether the cases are for the student's kit."""
        return self.course_seed == PUBLIC

    @property
    def thorough(self) -> bool:
        """Whether the cases are to confirm a hint. Right answers never get those, so there may be more of them."""
        return isinstance(self.course_seed, Afresh)

    def afresh(self) -> "Answer | None":
        """The same answer, for other cases. A kit has only the public ones."""
        return None if self.public else Answer(self.name, self.reference, Afresh(self.course_seed), self.perform)

    def rng(self, label: str = "") -> np.random.Generator:
        """A new generator for making cases. It depends only on the course's seed, the exercise and `label`."""
        return np.random.default_rng(self._seed(label.encode()))

    def call(self, args: Mapping[str, Any], via: Driver | None = None, **options: Any) -> Call:
        """A request with the arguments in the reference's order. A parameter named `rng` is filled in."""
        seed = self._seed(wire.encode([(name, _summary(value)) for name, value in args.items()]))
        if via:
            given = {**args, "rng": Rng(seed)} if "rng" in via.parameters else args
            props = {name: prop(value, seed) for name, value in given.items()}
            return Call(self.name, props, seed, driver=(via.source, via.name))
        signature = inspect.signature(self.reference)
        filled = {**args, "rng": Rng(seed)} if "rng" in signature.parameters else args
        bound = signature.bind(**filled).arguments
        if list(bound) != list(signature.parameters)[: len(bound)]:
            raise TypeError(f"give every argument of {self.name} up to the last that you give")
        return Call(self.name, {name: prop(value, seed) for name, value in bound.items()}, seed, **options)

    def put(self, case: Case) -> Finding:
        return case.put_to(self)

    def run(self, call: Call, in_place: bool = False) -> Outcome:
        outcome = self.perform(call)
        self.driven |= bool(call.driver)
        self.raised |= isinstance(outcome, Raised)
        if isinstance(outcome, Returned) and not in_place:
            for name in filter(outcome.changed.__contains__, [*call.args, THEN]):
                what = name if name == THEN else f"`{name}`"
                self.slips["Leaving the arguments unchanged"] = Failure(
                    "argument",
                    detail=f"Your code changes {what} in place, and so changes the caller's own data.",
                    hint="Work on a copy: slices and np.asarray do not make one.",
                )
        return outcome

    def _seed(self, label: bytes) -> int:
        return zlib.crc32(f"{self.course_seed} {self.name} ".encode() + label)


def _summary(value: Any) -> Any:
    return value.P if isinstance(value, TabularEnv) else None if isinstance(value, Prop) else value


def prop(value: Any, seed: int) -> Prop:
    if isinstance(value, TabularEnv):
        return Env.of(value, seed + 1)
    return value if isinstance(value, Prop) else Data(value)
