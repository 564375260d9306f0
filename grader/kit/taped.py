"""`replay` for a kit, where each version is a set of tapes and not a function.

A tape is played only to the steps that it was made on, and only while the policy replies as it did then. So
it does just what its version would have done, and the findings and their words are the real grader's.
Where no tape fits, the loop and the actions are still judged, and the values are given the benefit of the doubt.
"""

import contextlib
from collections.abc import Iterator
from functools import partial
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from grader.course.declare import Finding, Function
from grader.envs import TabularEnv
from grader.judge.answer import Answer
from grader.judge.equality import differs
from grader.judge.faults import Fault
from grader.judge.playback import Flips, Playback
from grader.judge.recorded import TOSS, Recorded, Tape, Unrecorded
from grader.judge.replay import SHORTER, Replay, Updates
from grader.judge.words import show
from grader.sandbox import wire
from grader.sandbox.props import Data, Env, Prop


class Run(Struct, tag=True):
    """A case of `replay`, and which of its findings."""

    env: Env
    args: dict[str, Prop]
    control: bool
    updates: Updates
    aspect: Literal["loop", "policy", "values"]

    def put_to(self, answer: Answer) -> Finding:
        run = self.start(Steady, answer)
        # Asking twice is harmless in some answers and a mistake in others. Only other replies can tell which.
        if run.experience.asks_twice and (other := self.start(Fickle, answer)).is_on_tape():
            run = other
        finding: Finding = getattr(run, self.aspect)
        return finding

    def shorter(self) -> Iterator["Run"]:
        """As for an Aspect."""
        for episodes in SHORTER:
            if episodes < getattr(self.args["episodes"], "value", 0):
                yield replace(self, args=self.args | {"episodes": Data(episodes)})

    def start(self, kind: type["Steady"], answer: Answer) -> "Steady":
        args = {name: arg.value if isinstance(arg, Data) else arg for name, arg in self.args.items()}
        return kind.shared(answer, TabularEnv(*self.env.tables), args, self.control, self.updates)


class Steady(Replay):
    repeats: Literal["same", "other"] = "same"

    def play(self, version: Function, in_order: bool, upto: int | None, flips: Flips = ()) -> Playback:
        if not isinstance(version, Recorded):
            return super().play(version, in_order, upto, flips)
        for tape in version.tapes(experience := self.key(upto, flips)):
            with contextlib.suppress(Unrecorded):
                return super().play(partial(_played, tape), in_order, upto, flips)
        return super().play(partial(version.unrecorded, experience), in_order, upto, flips)

    def key(self, upto: int | None, flips: Flips = ()) -> bytes:
        """All that a version is given, but the policy's replies. Cut short, a run is the same as a shorter one."""
        args = self.args if upto is None else {**self.args, "episodes": None}
        return wire.encode((self.env.P.shape, args, self.experience.steps[:upto], flips))

    def is_on_tape(self) -> bool:
        try:
            self.play(self.answer.reference, False, len(self.experience.steps))
        except Unrecorded:
            return False
        return True

    def is_close(self) -> bool:
        return self.is_on_tape() and super().is_close()

    def _loop_fault(self) -> str | None:
        return self.play(_walk, False, None).fault

    def _find(self, version: Function, aspect: str) -> object:
        try:
            return super()._find(version, aspect)
        except Unrecorded:
            if not (isinstance(version, Recorded) and version.right):
                raise
        if aspect == "values":
            with contextlib.suppress(Unrecorded):  # a run that stops early is the start of one on tape
                return self._values(version, None, self.play(version, False, len(self.experience.steps)))
            return self.loop(_walk) or self.policy(_walk)
        return super()._find(_walk, aspect)

    def _first_wrong(self, version: Function) -> Fault:
        try:
            return super()._first_wrong(version)
        except Unrecorded:  # there are tapes of only the first steps on their own
            ours = self.play(version, False, len(self.experience.steps)).table
        if self.table is None:
            return Fault("the values that the policy is shown go wrong.", self.case)
        row = next(row for row in self.rows if differs(self.table[row], ours[row]).any())
        detail = f"what it returns should end with {show(ours[row])} at [{row}]; yours has {show(self.table[row])}."
        return Fault(detail, self.case)


class Fickle(Steady):
    repeats = "other"


def _played(tape: Tape, env: Playback, **args: Any) -> Any:
    for move in tape.moves:
        if move is None:
            env.reset()
        elif move == TOSS:
            env.np_random.integers(2)
        elif isinstance(move, int):
            env.step(move)
        elif env.policy(*move[:2]) != move[2]:
            raise Unrecorded
    return tape.table


def _walk(env: Playback, episodes: int, **args: Any) -> None:
    """Goes through the motions that every learner shares, and learns nothing."""
    for _episode in range(episodes):
        seen: tuple[Any, ...] = env.reset()
        while not any(seen[2:4]):
            seen = env.step(env.policy(seen[0]))
