"""What a learner lived through, worked out again by the judge from the calls that it made."""

import itertools
from dataclasses import dataclass
from functools import cached_property, lru_cache

import gymnasium as gym
from msgspec import Struct

from grader.sandbox import wire
from grader.sandbox.host import Stopped
from grader.sandbox.props import Ask, Env, Event, Log, Overrun, Policy, Reset

TAMPERED = "tampered with the record of its own steps"


class Transition(Struct, frozen=True, gc=False):
    state: int
    action: int
    reward: float
    successor: int
    terminated: bool
    truncated: bool
    first: bool  # the environment was reset just before it


class Choice(Struct, frozen=True, gc=False):
    number: int  # among all the calls of the policy
    state: int
    action: int
    after_reset: bool


@dataclass(frozen=True, eq=False)
class Experience:
    """It holds nothing that was learned, so learners that step and ask alike have the same one."""

    steps: list[Transition]
    choices: list[list[Choice]]  # choices[t] were made after t steps

    @cached_property
    def asks_twice(self) -> bool:
        return any(len({choice.state for choice in gap}) < len(gap) for gap in self.choices)

    @cached_property
    def orders(self) -> tuple[bool, ...]:
        """The values of a Playback's `in_order` that are worth trying."""
        pairs = zip(self.steps, self.choices)
        ignores = any(gap and all(choice.action != step.action for choice in gap) for step, gap in pairs)
        return (False, True) if self.asks_twice or ignores else (False,)

    @cached_property
    def episodes(self) -> list[range]:
        """The steps of each."""
        starts = [t for t, step in enumerate(self.steps) if step.first]
        return [*map(range, starts, [*starts[1:], len(self.steps)])]

    def asks_in(self, episode: range) -> bool:
        """Whether the learner asked the policy at the episode's start."""
        return any(choice.after_reset for choice in self.choices[episode.start])

    def only(self, episodes: list[range]) -> "Experience":
        """As if the learner had run just these."""
        steps, choices = [], [list[Choice]()]
        for episode in episodes:
            steps += self.steps[episode.start : episode.stop]
            choices[-1] += [choice for choice in self.choices[episode.start] if choice.after_reset]
            choices += self.choices[episode.start + 1 : episode.stop]
            choices.append([choice for choice in self.choices[episode.stop] if not choice.after_reset])
        return Experience(steps, choices)

    def describe(self, t: int) -> str:
        """Step t, which is counted from 0 here and from 1 in feedback."""
        step = self.steps[t]
        ending = ", terminated" * step.terminated + ", truncated" * step.truncated
        return f"step {t + 1} (s={step.state}, a={step.action}, r={step.reward:g}, s'={step.successor}{ending})"


def relive(log: list[Event], env: Env, policy: Policy) -> tuple[Experience, list[list[float]]]:
    """The experience, and the values that the policy was shown at each of its choices."""
    shown = [event.q or [] for event in log if type(event) is Ask]
    if {*map(len, shown)} - {policy.actions * policy.control}:
        raise Stopped("tampering", TAMPERED)
    moves = [Ask(event.state, None) if type(event) is Ask else event for event in log]
    return _relived(wire.encode((moves, env, policy))), shown


@lru_cache(maxsize=256)
def _relived(run: bytes) -> Experience:
    log, env_spec, policy_spec = wire.decode(run, tuple[list[Event], Env, Policy])
    so_far, numbers = Log(), itertools.count()
    env, policy = env_spec.build(so_far), policy_spec.choices(so_far)
    experience = Experience([], [[]])
    state, first = 0, False
    try:
        for event in log:
            if isinstance(event, Reset):
                state, first = env.reset()[0], True
            elif isinstance(event, Ask):
                so_far.append(event)
                experience.choices[-1].append(Choice(next(numbers), event.state, next(policy), first))
            else:
                successor, reward, terminated, truncated, _ = env.step(event.action)
                experience.steps.append(
                    Transition(state, event.action, reward, successor, terminated, truncated, first)
                )
                experience.choices.append([])
                state, first = successor, False
    except (ValueError, gym.error.ResetNeeded, Overrun):
        raise Stopped("tampering", TAMPERED) from None
    return experience
