"""What a learner lived through, worked out again by the judge from the calls that it made."""

from dataclasses import dataclass

import gymnasium as gym
from msgspec import Struct

from grader.sandbox.host import Stopped
from grader.sandbox.props import Ask, Env, Event, Log, Overrun, Policy, Reset


class Transition(Struct, frozen=True):
    state: int
    action: int
    reward: float
    successor: int
    terminated: bool
    truncated: bool
    first: bool  # the environment was reset just before it


class Choice(Struct, frozen=True):
    state: int
    q: list[float] | None
    action: int
    after_reset: bool


@dataclass(frozen=True)
class Experience:
    steps: list[Transition]
    choices: list[list[Choice]]  # choices[t] were made after t steps

    def describe(self, t: int) -> str:
        """Step t, which is counted from 0 here and from 1 in feedback."""
        step = self.steps[t]
        ending = ", terminated" * step.terminated + ", truncated" * step.truncated
        return f"step {t + 1} (s={step.state}, a={step.action}, r={step.reward:g}, s'={step.successor}{ending})"


def relive(log: list[Event], env_spec: Env, policy_spec: Policy) -> Experience:
    so_far = Log()
    env, policy = env_spec.build(so_far), policy_spec.choices(so_far)
    experience = Experience([], [[]])
    state, first = 0, False
    try:
        for event in log:
            if isinstance(event, Reset):
                state, first = env.reset()[0], True
            elif isinstance(event, Ask):
                if len(event.q or ()) != policy_spec.actions * policy_spec.control:
                    raise ValueError
                so_far.append(event)
                experience.choices[-1].append(Choice(event.state, event.q, next(policy), first))
            else:
                successor, reward, terminated, truncated, _ = env.step(event.action)
                experience.steps.append(
                    Transition(state, event.action, reward, successor, terminated, truncated, first)
                )
                experience.choices.append([])
                state, first = successor, False
    except (ValueError, gym.error.ResetNeeded, Overrun):
        raise Stopped("tampered with the record of its own steps") from None
    return experience
