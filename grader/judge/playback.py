"""Plays a student's experience back to a version of the solution, and notes what that version does."""

from collections.abc import Mapping
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
from msgspec import Struct

from grader.course.declare import Function
from grader.envs import TabularEnv
from grader.judge.experience import Choice, Experience

Flips = tuple[int, ...]
MAX_TOSSES = 6  # that are tried both ways, so the values of such a learner are checked on runs this short


class Question(Struct, frozen=True, gc=False):
    """A call that the version made to the policy, after `t` steps."""

    t: int
    state: int
    q: list[float] | None
    choices: list[Choice]  # the student's own calls that could have answered it, all with one action


class Coin:
    """Stands in for `env.np_random`, for a version that tosses a coin. It falls as `flips` say, and then 0.

    A student's own coin may be of any kind and cannot be seen, so the judge tries every way that it could fall.
    """

    def __init__(self, flips: Flips) -> None:
        self.flips, self.tosses = flips, 0

    def integers(self, high: int) -> int:
        if high != 2:
            raise ValueError("a learner's reference may draw only env.np_random.integers(2)")
        self.tosses += 1
        return self.flips[self.tosses - 1] if self.tosses <= len(self.flips) else 0


def every_fall(tosses: int) -> list[Flips]:
    """The first is no flips at all, which is 0 each time."""
    return [(), *list(product((0, 1), repeat=min(tosses, MAX_TOSSES)))[1:]]


class Diverged(Exception):
    """The version resets where the student stepped, or the other way round."""


class Playback:
    """Stands in for both the environment and the policy.

    Given `upto`, it is forgiving: it plays that many steps, and ends episodes wherever the student's
    loop did, so that updates can be judged apart from a faulty loop. Otherwise the version must
    reset and step exactly as the student did.

    A student may ask the policy more often than the version does. The version gets the choice that
    was carried out or, if `in_order`, the student's choices in their order.
    """

    def __init__(
        self, experience: Experience, env: TabularEnv, in_order: bool, upto: int | None = None, flips: Flips = ()
    ) -> None:
        self.experience, self.steps, self.in_order = experience, experience.steps, in_order
        self.observation_space, self.action_space = env.observation_space, env.action_space
        self.terminal, self.np_random = env.terminal, Coin(flips)
        self.forgiving, self.length = upto is not None, len(self.steps) if upto is None else upto
        self.t = self.wanted = 0
        self.was_reset = self.ended = False
        self.asked: list[int] = []  # the states asked about since the last step or reset
        self.actions: list[int] = []
        self.questions: list[Question] = []
        self.table: Any = None
        self.fault: str | None = None

    def play(self, version: Function, args: Mapping[str, Any]) -> "Playback":
        self.wanted = args["episodes"]
        episodes = sum(map(self._starts, range(self.length))) if self.forgiving else self.wanted
        try:
            self.table = version(**{**args, "env": self, "policy": self.policy, "episodes": episodes})
            if self.t < self.length:
                raise Diverged(self._count() if self._starts(self.t) else self._ran_on())
        except Diverged as divergence:
            self.fault = str(divergence)
        return self

    def reset(self, **ignored: object) -> tuple[int, dict[str, Any]]:
        if self.t == self.length:
            raise Diverged(self._count())
        if not self._starts(self.t):
            raise Diverged(self._ran_on())
        self.was_reset, self.ended, self.asked = True, False, []
        return self.steps[self.t].state, {}

    def step(self, action: int) -> tuple[int, float, bool, bool, dict[str, Any]]:
        if self.t == self.length or (self._starts(self.t) and not self.was_reset):
            raise Diverged(
                f"Your loop left the episode after {self.experience.describe(self.t - 1)}, "
                "though it was neither terminated nor truncated."
            )
        step = self.steps[self.t]
        self.actions.append(int(action))
        self.t += 1
        truncated = step.truncated
        if self.forgiving:
            last = self.t == self.length or self._starts(self.t)
            truncated = last and (truncated or not step.terminated)
        self.was_reset, self.ended, self.asked = False, step.terminated or truncated, []
        return step.successor, step.reward, step.terminated, truncated, {}

    def policy(self, state: int, q: Any = None) -> int:
        view = None if q is None else np.asarray(q, dtype=float).tolist()
        following = self.steps[self.t] if self.t < len(self.steps) else None
        carried_out = following.action if following and (self.was_reset or not following.first) else None
        theirs = [choice for choice in self.experience.choices[self.t] if choice.state == state]
        if self.in_order:
            theirs = [choice for choice in theirs if choice.after_reset == self.was_reset] or theirs
            theirs = theirs[self.asked.count(state) :][:1]
        elif carried_out is None:  # for the bootstrap after an episode's last step
            theirs = [choice for choice in theirs if not choice.after_reset][-1:] or theirs[:1]
        else:
            theirs = [choice for choice in theirs if choice.action == carried_out]
        if self.ended and theirs and theirs[0].after_reset:
            view = None  # the student asked only for the next episode, and so after the last update
        self.asked.append(state)
        if theirs or not self.ended:
            self.questions.append(Question(self.t, int(state), view, theirs))
        return theirs[0].action if theirs else carried_out or 0

    @cached_property
    def not_chosen(self) -> int | None:
        """The first step at which the student did not ask what the version asks, or did not act on the reply."""
        unanswered = [question.t for question in self.questions if not question.choices]
        ignored = [t for t, step in enumerate(self.steps) if self.actions[t] != step.action]
        return min(*unanswered, *ignored, len(self.actions) - 1) if unanswered or ignored else None

    @cached_property
    def views(self) -> tuple[list[Question], np.ndarray]:
        """The questions whose values can be compared with the student's, and those values."""
        asked = [each for each in self.questions if each.choices and each.q and each.state not in self.terminal]
        return asked, np.array([question.q for question in asked])

    def _starts(self, t: int) -> bool:
        return self.steps[t].first or (self.forgiving and self.steps[t - 1].terminated)

    def _count(self) -> str:
        ran = sum(step.first for step in self.steps)
        return f"Your loop ran {ran} episode{'s' * (ran != 1)}, and {self.wanted} were asked for."

    def _ran_on(self) -> str:
        return (
            f"The episode ended at {self.experience.describe(self.t - 1)}, but your loop stepped on without "
            "env.reset(). An episode is over when it is terminated or truncated."
        )
