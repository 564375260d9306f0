"""Judges a learner on its own experience: what should it have learned from the steps that it took?"""

import dataclasses
import warnings
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from msgspec.structs import replace

from grader.course.declare import Finding, Function
from grader.course.exercise import Fitted
from grader.envs import TabularEnv
from grader.judge.answer import Answer, prop
from grader.judge.equality import differs
from grader.judge.experience import Choice, relive
from grader.judge.faults import Fault
from grader.judge.first_wrong import first_wrong_update
from grader.judge.playback import MAX_TOSSES, Flips, Playback, Question, every_fall
from grader.judge.words import as_array, kind_of, legend, settings, show
from grader.results import Cause
from grader.sandbox import wire
from grader.sandbox.host import Stopped
from grader.sandbox.props import Data, Env, Log, Policy
from grader.sandbox.protocol import Raised, Returned

Updates = Literal["step", "episode", "table", "weights"]
CAUSES: dict[str, Cause] = {"loop": "loop", "policy": "policy", "values": "value"}
SHORTER = (2, 4, 8, 16)
MAX_KEPT = 200_000  # steps, in all the playbacks that are kept: about 60 MB


class Findings(NamedTuple):
    """Kept apart, so that one fault fails only one of them."""

    loop: Finding
    policy: Finding
    values: Finding


def replay(
    answer: Answer, env: TabularEnv, *, control: bool = True, updates: Updates = "step", **args: Any
) -> Findings:
    """Runs `answer(env, policy, episodes, ...)` with a random policy. Checks that ask alike share one run.

    A `control` learner calls policy(state, q), and any other policy(state). `updates` picks the words
    for a wrong value: the learner updates one entry each step, some each episode, or any at any step;
    or it returns weights, which have no row for each state, in place of a table.
    """
    names: Any = Findings._fields
    return Findings(*(answer.put(Aspect(env, args, control, updates, name)) for name in names))


def runs_of(answer: Answer) -> list["Replay"]:
    return [run for run in answer.memo.values() if isinstance(run, Replay)]


def learns_something(answer: Answer) -> bool:
    """Whether it is a learner whose values are close to the right ones in at least half of its runs."""
    runs = runs_of(answer)
    return bool(runs) and 2 * sum(run.is_close() for run in runs) >= len(runs)


@dataclass(frozen=True)
class Aspect:
    """A case of `replay`, and which of its findings."""

    env: TabularEnv
    args: dict[str, Any]
    control: bool
    updates: Updates
    name: Literal["loop", "policy", "values"]

    def put_to(self, answer: Answer) -> Finding:
        finding: Finding = getattr(Replay.shared(answer, self.env, self.args, self.control, self.updates), self.name)
        return finding

    def shorter(self) -> Iterator["Aspect"]:
        """The starts of this run, the shortest first."""
        for episodes in SHORTER:
            if episodes < self.args["episodes"]:
                yield dataclasses.replace(self, args=self.args | {"episodes": episodes})


class _Kept(dict[object, Playback]):
    """What each version does with each experience. A class has few, whatever its learners make of them."""

    steps = 0

    def keep(self, key: object, played: Playback) -> None:
        self.steps += len(played.questions) + played.t + 10
        if self.steps > MAX_KEPT:
            self.clear()
            self.steps = 0
        self[key] = played


_kept = _Kept()


class Replay:
    """One run of a student's learner."""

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
        self.call = answer.call({"env": spec, "policy": policy, **args})
        outcome = answer.run(self.call)
        self.experience, self.shown = relive(outcome.log, spec, policy)
        self.settings = wire.encode(args)
        self.shape = np.shape(self.play(answer.reference, False, 0).table)
        self.graded = [state for state in range(states) if state not in env.terminal]
        self.rows = list(range(self.shape[0])) if updates == "weights" else self.graded  # of what it returns
        self.restarted: dict[Function, Function] = {}  # for fits.py
        self._played: dict[tuple[Function, bool, Flips], tuple[str | None, Playback]] = {}

        self.returned = outcome.value if isinstance(outcome, Returned) else None
        self.table = self._table(self.returned)
        self.failure: Fault | None = None
        self.extra: Fault | None = None  # episodes that it ran and did not learn from
        if isinstance(outcome, Raised):
            if outcome.kind == "Overrun":
                cause = self._loop_fault() if self.experience.steps else None
                raise Stopped("endless", f"never stops: it passed the limit of {len(outcome.log):,} calls", cause or "")
            self.failure = Fault(case=self.case, error=outcome)
        elif len(self.experience.steps) < args["episodes"] // 2:
            # With next to no experience, there would be nothing to get wrong.
            detail = "Your code ends before it has run the episodes: it takes few steps in `env`, or none."
            self.failure = Fault(detail, cause="loop")
        elif len(self.experience.episodes) > args["episodes"]:
            self._set_aside_extra_episodes()

    @property
    def case(self) -> str:
        return f"With {settings(self.args)}:"

    @cached_property
    def first_table(self) -> np.ndarray | None:
        """What the learner returns after no episodes, with the same random numbers."""
        outcome = self.answer.perform(replace(self.call, args=self.call.args | {"episodes": Data(0)}))
        return self._table(outcome.value) if isinstance(outcome, Returned) else None

    def loop(self, version: Function) -> object:
        """It runs the episodes asked for, each to its end, and returns a table of the right shape."""
        return self.extra or self._find(version, "loop")

    def policy(self, version: Function) -> object:
        """Each action is one that the policy chose for that state, from its current values."""
        return self._find(version, "policy")

    def values(self, version: Function) -> object:
        """It learns what `version` learns from the same steps."""
        return self._find(version, "values")

    def is_close(self) -> bool:
        """Whether its values at least rise and fall with the right ones."""
        if self.failure or self.table is None:
            return False
        ours = self._table(self.play(self.answer.reference, False, len(self.experience.steps)).table)
        with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
            return ours is not None and np.corrcoef(self.table[self.rows].ravel(), ours[self.rows].ravel())[0, 1] > 0.5

    def built_args(self) -> dict[str, Any]:
        return {name: prop(arg, 0).build(Log()) for name, arg in self.args.items()}

    def play(self, version: Function, in_order: bool, upto: int | None, flips: Flips = ()) -> Playback:
        self.answer.steps_played += len(self.experience.steps) if upto is None else upto
        if (key := (version, self.experience, self.settings, in_order, upto, flips)) not in _kept:
            with np.errstate(all="ignore"):
                playback = Playback(self.experience, self.env, in_order, upto, flips)
                _kept.keep(key, playback.play(version, self.built_args()))
        return _kept[key]

    def answering(self, question: Question) -> Choice:
        """The student's own call of the policy. Of several, it is the one whose values are nearest."""
        if len(question.choices) == 1:
            return question.choices[0]
        ours = question.q or ()
        return min(question.choices, key=lambda c: sum(abs(a - b) for a, b in zip(self.shown[c.number], ours)))

    def _loop_fault(self) -> str | None:
        return self.play(self.answer.reference, False, None).fault

    def _set_aside_extra_episodes(self) -> None:
        """A learner may try its policy out on `env`. That is a fault of the loop, and says nothing of its updates."""
        whole, wanted = self.experience, self.args["episodes"]
        asking = [episode for episode in whole.episodes if whole.asks_in(episode)]
        if len(asking) == wanted:
            self.experience = whole.only(asking)
        elif self.values(self.answer.reference):
            self.experience, self._played = whole.only(whole.episodes[:wanted]), {}
            if self.values(self.answer.reference):
                self.experience = whole
        self._played = {}
        if self.experience is not whole:
            more = len(whole.episodes) - wanted
            self.extra = Fault(
                f"Your code ran {len(whole.episodes)} episodes in `env`, and {wanted} were asked for. It learns "
                f"nothing from the extra episode{'s' * (more > 1)}. Try a policy out on copy.deepcopy(env).",
                cause="loop",
            )

    def _find(self, version: Function, aspect: str) -> object:
        """There may be several ways to read the experience. The learner is right if it is right by any."""
        if isinstance(version, Fitted):
            return version.fit.find(self, version.version, aspect)
        if self.failure:
            return self.failure
        judge = {"loop": self._loop, "policy": self._policy, "values": self._values}[aspect]
        readings = [each for in_order in self.experience.orders for each in self._readings(version, in_order, aspect)]
        if len(readings) > 2:  # several ways for a coin to fall may give its values, and show the policy other ones
            readings = [each for each in readings if not self._values(version, *each)] or readings[:1]
        faults = []
        for strict_fault, played in readings:
            if not (fault := judge(version, strict_fault, played)):
                return None
            faults.append(fault)
        return Fault(faults[0], cause=CAUSES[aspect]) if isinstance(faults[0], str) else faults[0]

    def _readings(self, version: Function, in_order: bool, aspect: str) -> list[tuple[str | None, Playback]]:
        """The fault of the loop and the playback: one pair, or one for each way that the version's coin could fall."""

        def reading(flips: Flips) -> tuple[str | None, Playback]:
            if (version, in_order, flips) not in self._played:
                strict = self.play(version, in_order, None, flips)
                played = self.play(version, in_order, len(self.experience.steps), flips) if strict.fault else strict
                self._played[version, in_order, flips] = strict.fault, played
            return self._played[version, in_order, flips]

        tosses = 0 if aspect == "loop" else reading(())[1].np_random.tosses
        return [reading(flips) for flips in every_fall(tosses)]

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
        if played.not_chosen is not None:
            return self._not_chosen(played.not_chosen)
        if self._values(version, fault, played):
            return None  # the values shown to the policy are then wrong too, through the same mistake
        if stale := self._stale(played):
            return (
                f"Before step {stale.t + 1} the policy was asked about state {stale.state} with "
                f"q={show(self.shown[self.answering(stale).number])}, but that state's current values were "
                f"{show(stale.q)}. Give it that state's own values, as they are at that moment."
            )
        return None

    def _stale(self, played: Playback) -> Question | None:
        """The first call of the policy at which the learner showed it other values than the version does."""
        questions, ours = played.views
        if not questions:
            return None
        wrong = differs([self.shown[self.answering(question).number] for question in questions], ours).any(axis=1)
        return questions[wrong.argmax()] if wrong.any() else None

    def _not_chosen(self, t: int) -> str:
        step, asked = self.experience.steps[t], self.experience.choices[t]
        took = f"Step {t + 1} took action {step.action} in state {step.state}"
        if chosen := [choice.action for choice in asked if choice.state == step.state]:
            return f"{took}, but the policy had chosen {chosen[-1]}. Carry out the action that the policy returns."
        if asked:
            return f"{took}, but the policy had been asked about state {asked[-1].state}, not the agent's own state."
        return f"{took} without asking the policy. Every action must come from a fresh call of `policy`."

    def _values(self, version: Function, fault: str | None, played: Playback) -> object:
        ours = self._table(played.table)
        if ours is None:
            return played.fault or "The table has another shape."
        if self.table is not None:
            wrong = differs(self.table[self.rows], ours[self.rows]).any()
        elif self.control and all(question.choices for question in played.questions):
            # With no table to look at, the values that were shown to the policy still tell.
            wrong = bool(self._stale(played))
        else:
            return self._loop(version, None, played)
        return partial(self._first_wrong, version) if wrong else None

    def _first_wrong(self, version: Function) -> Fault:
        run = self._shortest(version)
        played = run.play(version, False, len(run.experience.steps))
        detail = (
            self._wrong_by_any_coin(played) if played.np_random.tosses else first_wrong_update(run, version, played)
        )
        return Fault(f"{detail} {legend(run.args)}".strip(), run.case)

    def _wrong_by_any_coin(self, played: Playback) -> str:
        steps = ", ".join(map(self.experience.describe, range(min(len(self.experience.steps), MAX_TOSSES))))
        return (
            f"after {steps}, no way that the coin could have fallen gives your values, {show(self.table)}. "
            f"If it fell 0 each time, they would be {show(played.table)}."
        )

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
