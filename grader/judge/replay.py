"""Judges a learner on its own experience: what should it have learned from the steps that it took?"""

from bisect import bisect_left
from collections.abc import Callable
from functools import partial
from typing import Any, Literal, Self

import numpy as np

from grader.course.declare import Fault, Function
from grader.envs import TabularEnv
from grader.judge.answer import Answer, prop
from grader.judge.experience import relive
from grader.judge.first_wrong import first_wrong_update
from grader.judge.playback import Playback, Question
from grader.judge.values import differs
from grader.judge.words import as_array, kind_of, settings, show
from grader.sandbox import wire
from grader.sandbox.host import Stopped
from grader.sandbox.props import Env, Log, Policy
from grader.sandbox.protocol import Raised, Returned

Updates = Literal["step", "episode", "table", "weights"]


def replay(
    answer: Answer, env: TabularEnv, *, control: bool = True, updates: Updates = "step", **args: Any
) -> "Replay":
    """Runs `answer(env, policy, episodes, ...)` with a random policy. Checks that ask alike share one run.

    A `control` learner calls policy(state, q), and any other policy(state). `updates` picks the words
    for a wrong value: the learner updates one entry each step, some each episode, or any at any step;
    or it returns weights, which have no row for each state, in place of a table.
    """
    return Replay.shared(answer, env, args, control, updates)


class Replay:
    """Its findings, `loop`, `policy` and `values`, are kept apart so that one fault fails only one of them."""

    repeats: Literal["same", "other"] | None = None  # of its Policy

    @classmethod
    def shared(cls, answer: Answer, env: TabularEnv, args: dict[str, Any], control: bool, updates: Updates) -> Self:
        key = wire.encode((cls.repeats, Env.of(env, 0), args))
        if key not in answer.memo:
            answer.memo[key] = cls(answer, env, args, control, updates)
        run: Self = answer.memo[key]
        return run

    def __init__(self, answer: Answer, env: TabularEnv, args: dict[str, Any], control: bool, updates: Updates) -> None:
        self.answer, self.env, self.args, self.control, self.updates = answer, env, args, control, updates
        states, actions, _ = env.P.shape
        # The seeds do not depend on `episodes`, so a shorter run is the start of a longer one.
        seeds = answer.rng(str(env.P.shape)).integers(1 << 32, size=2).tolist()
        spec, policy = Env.of(env, seeds[0]), Policy(states, actions, seeds[1], control, self.repeats)
        outcome = answer.run(answer.call({"env": spec, "policy": policy, **args}))
        self.experience = relive(outcome.log, spec, policy)
        self.shape = np.shape(self.play(answer.reference, False, 0).table)
        self.graded = [state for state in range(states) if state not in env.terminal]
        self.rows = list(range(self.shape[0])) if updates == "weights" else self.graded  # of what it returns
        self._played: dict[tuple[Function, bool], tuple[str | None, Playback]] = {}
        self.asks_twice = any(len({c.state for c in gap}) < len(gap) for gap in self.experience.choices)

        self.returned = outcome.value if isinstance(outcome, Returned) else None
        self.table = self._table(self.returned)
        self.failure = None
        if isinstance(outcome, Raised):
            if outcome.kind == "Overrun":
                cause = self._loop_fault() if self.experience.steps else None
                raise Stopped(f"never stops: it passed the limit of {len(outcome.log):,} calls. {cause or ''}")
            self.failure = answer.explain(outcome)
        elif len(self.experience.steps) < args["episodes"] // 2:
            # With next to no experience, there would be nothing to get wrong.
            self.failure = "Your code ends before it has run the episodes: it takes few steps in `env`, or none."

    def loop(self, version: Function) -> Fault | None:
        """It runs the episodes asked for, each to its end, and returns a table of the right shape."""
        return self._find(version, self._loop)

    def policy(self, version: Function) -> Fault | None:
        """Each action is one that the policy chose for that state, from its current values."""
        return self._find(version, self._policy)

    def values(self, version: Function) -> Fault | None:
        """It learns what `version` learns from the same steps."""
        return self._find(version, self._values)

    def play(self, version: Function, in_order: bool, upto: int | None) -> Playback:
        args = {name: prop(arg, 0).build(Log()) for name, arg in self.args.items()}
        self.answer.steps_played += len(self.experience.steps) if upto is None else upto
        with np.errstate(all="ignore"):
            return Playback(self.experience, self.env, in_order, upto).play(version, args)

    def _loop_fault(self) -> str | None:
        return self.play(self.answer.reference, False, None).fault

    def _find(
        self, version: Function, aspect: Callable[[Function, str | None, Playback], Fault | None]
    ) -> Fault | None:
        if self.failure:
            return self.failure
        faults = []
        for in_order in (False, True)[: 1 + self.asks_twice]:
            if (version, in_order) not in self._played:
                strict = self.play(version, in_order, None)
                played = self.play(version, in_order, len(self.experience.steps)) if strict.fault else strict
                self._played[version, in_order] = strict.fault, played
            if not (fault := aspect(version, *self._played[version, in_order])):
                return None
            faults.append(fault)
        return faults[0]

    def _table(self, value: Any) -> np.ndarray | None:
        table = as_array(value)
        return table if table is not None and table.shape == self.shape else None

    def _loop(self, version: Function, fault: str | None, played: Playback) -> str | None:
        if not fault and self.table is None:
            return f"It should return an array of shape {self.shape}; yours returns {kind_of(self.returned)}."
        return fault

    def _policy(self, version: Function, fault: str | None, played: Playback) -> str | None:
        if played.fault:
            return played.fault
        unanswered = [question.t for question in played.questions if not question.choice]
        ignored = [t for t, step in enumerate(self.experience.steps) if played.actions[t] != step.action]
        if unanswered or ignored:
            return self._not_chosen(min(*unanswered, *ignored, len(played.actions) - 1))
        if self._values(version, fault, played):
            return None  # the values shown to the policy are then wrong too, through the same mistake
        if stale := self._stale(played):
            return (
                f"Before step {stale.t + 1} the policy was asked about state {stale.state} with "
                f"q={show(stale.choice and stale.choice.q)}, but that state's current values were {show(stale.q)}. "
                "Give it that state's own values, as they are at that moment."
            )
        return None

    def _stale(self, played: Playback) -> Question | None:
        """The first call of the policy at which the learner showed it other values than the version does."""
        shown = [
            (question, question.choice.q)
            for question in played.questions
            if question.choice and question.q and question.state not in self.env.terminal
        ]
        if not shown:
            return None
        wrong = differs([theirs for _, theirs in shown], [question.q for question, _ in shown]).any(axis=1)
        return shown[wrong.argmax()][0] if wrong.any() else None

    def _not_chosen(self, t: int) -> str:
        step, asked = self.experience.steps[t], self.experience.choices[t]
        took = f"Step {t + 1} took action {step.action} in state {step.state}"
        if chosen := [choice.action for choice in asked if choice.state == step.state]:
            return f"{took}, but the policy had chosen {chosen[-1]}. Carry out the action that the policy returns."
        if asked:
            return f"{took}, but the policy had been asked about state {asked[-1].state}, not the agent's own state."
        return f"{took} without asking the policy. Every action must come from a fresh call of `policy`."

    def _values(self, version: Function, fault: str | None, played: Playback) -> Fault | None:
        ours = self._table(played.table)
        if ours is None:
            return played.fault or "The table has another shape."
        if self.table is not None:
            wrong = differs(self.table[self.rows], ours[self.rows]).any()
        elif self.control and all(question.choice for question in played.questions):
            # With no table to look at, the values that were shown to the policy still tell.
            wrong = bool(self._stale(played))
        else:
            return self._loop(version, None, played)
        return partial(self._first_wrong, version) if wrong else None

    def _first_wrong(self, version: Function) -> str:
        run = self._shortest(version)
        played = run.play(version, False, len(run.experience.steps))
        return f"With {settings(run.args)}: {first_wrong_update(run, version, played)}"

    def _shortest(self, version: Function) -> "Replay":
        """A run whose last episode is the first to go wrong. A control learner has shown the policy as much."""
        if (self.control and self.updates != "episode") or self.table is None:
            return self

        def shorter(episodes: int) -> Replay:
            return self.shared(self.answer, self.env, {**self.args, "episodes": episodes}, self.control, self.updates)

        def goes_wrong(episodes: int) -> bool:
            run = shorter(episodes)
            if run.failure or run.table is None:
                return False
            return bool(run._values(version, None, run.play(version, False, len(run.experience.steps))))

        return shorter(1 + bisect_left(range(1, self.args["episodes"]), True, key=goes_wrong))
