"""The arguments that an answer is called with, as data from which both sides build the same objects.

The environment and the policy log what is asked of them, and only that. The judge repeats the log on
its own copies to learn what happened, so a guest cannot invent a transition or a choice.
"""

import copy
import hashlib
import operator
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any, Literal

import numpy as np
from msgspec import Struct

from grader.envs.tabular import TabularEnv, index

MAX_EVENTS = 8000


class Reset(Struct, tag=0, array_like=True):
    pass


class Step(Struct, tag=1, array_like=True):
    action: int


class Ask(Struct, tag=2, array_like=True):
    state: int
    q: list[float] | None


Event = Reset | Step | Ask


class Overrun(BaseException):
    """Ends a loop that steps for ever. Not an Exception, so that `except Exception` lets it through."""


class Log(list[Event]):
    """What an answer did in one call. The first `shared_copies` copies of the environment are not private."""

    def __init__(self, shared_copies: int = 0) -> None:
        self.shared_copies, self.copies = shared_copies, 0
        self.early_copies = 0  # those made before anything was logged

    def add(self, event: Event) -> None:
        if len(self) >= MAX_EVENTS:
            raise Overrun
        self.append(event)


class Data(Struct, tag=True):
    value: Any

    def build(self, log: Log) -> Any:
        return fresh(self.value)


class Rng(Struct, tag=True):
    seed: int

    def build(self, log: Log) -> np.random.Generator:
        return np.random.default_rng(self.seed)


class Lookup(Struct, tag=True):
    """A function of ints, such as a schedule: f(k) is values[k], and f(s, a) is values[s][a].

    The values start over when they run out.
    """

    values: list[Any]

    def build(self, log: Log) -> Callable[..., Any]:
        def lookup(*keys: int, **named: int) -> Any:
            found = self.values
            for key in (*keys, *named.values()):
                found = found[int(key) % len(found)]
            return fresh(found)

        return lookup


class Stream(Struct, tag=True):
    """A source of samples: the k-th call of f(s, a) gives values[s][a][k].

    Each argument list has a stream of its own, so the order of the calls does not matter.
    """

    values: list[Any]

    def build(self, log: Log) -> Callable[..., Any]:
        lookup, calls = Lookup(self.values).build(log), Counter[tuple[int, ...]]()

        def sample(*keys: int, **named: int) -> Any:
            key = tuple(map(operator.index, (*keys, *named.values())))
            calls[key] += 1
            value = lookup(*key, calls[key] - 1)
            return tuple(value) if isinstance(value, list) else value

        return sample


class Script(Struct, tag=True):
    """A bandit's policy(q, counts), which picks actions[sum(counts)] and logs what it was shown."""

    actions: list[int]

    def build(self, log: Log) -> Callable[..., int]:
        def policy(q: Any, counts: Any) -> int:
            pulls = int(np.sum(counts))
            log.add(Ask(pulls, np.concatenate([q, counts], dtype=float).tolist()))
            return self.actions[pulls % len(self.actions)]

        return policy


def fresh(value: Any) -> Any:
    """A copy. Tuples cross the pipe as lists, so the lists inside a list are made tuples again."""
    if isinstance(value, np.ndarray):
        return value.copy()
    if isinstance(value, dict):
        return copy.deepcopy(value)
    return [tuple(item) if isinstance(item, list) else item for item in value] if isinstance(value, list) else value


class Env(Struct, tag=True):
    """A TabularEnv that logs its calls."""

    tables: tuple[Any, Any, Any, tuple[int, ...], int | None]
    seed: int

    @classmethod
    def of(cls, env: TabularEnv, seed: int) -> "Env":
        return cls((env.P, env.rewards, env.start, env.terminal, env.limit), seed)

    def build(self, log: Log) -> TabularEnv:
        return Environment(self, log)


class Policy(Struct, tag=True):
    """Picks uniformly at random, which tries everything soonest, and logs what it was shown.

    With `repeats`, a choice depends only on the state and the steps so far, so that all right answers take
    the same steps however often they ask. A question that is put again gets the same reply, or another.
    """

    states: int
    actions: int
    seed: int
    control: bool  # whether it is called with the state's action values too
    repeats: Literal["same", "other"] | None = None

    def choices(self, log: Log) -> Iterator[int]:
        """Each is the reply to the question that ends the log at that moment."""
        rng = np.random.default_rng(self.seed)
        while not self.repeats:
            yield from rng.integers(self.actions, size=256).tolist()
        read, steps, asked = 0, 0, list[int]()
        while True:
            for event in log[read:]:
                steps += isinstance(event, Step)
                asked = [*asked, event.state] if isinstance(event, Ask) else []
            read, draw = len(log), hashlib.sha256(b"%d %d %d" % (self.seed, steps, asked[-1])).digest()
            yield (int.from_bytes(draw[:4]) + (self.repeats == "other") * asked[:-1].count(asked[-1])) % self.actions

    def build(self, log: Log) -> Callable[..., int]:
        choices = self.choices(log)

        def choose(call: str, state: Any, q: list[float] | None) -> int:
            log.add(Ask(index(state, self.states, call, "state"), q))
            return next(choices)

        def prediction_policy(state: Any) -> int:
            return choose("policy(state)", state, None)

        def policy(state: Any, q: Any) -> int:
            row = [q[a] for a in range(self.actions)] if isinstance(q, dict) else q
            values = np.asarray(row, dtype=float)
            if values.shape != (self.actions,):
                raise ValueError(
                    f"policy(state, q): q must be that one state's {self.actions} action values, Q[state], "
                    f"but it has shape {values.shape}"
                )
            return choose("policy(state, q)", state, values.tolist())

        return policy if self.control else prediction_policy


Prop = Data | Rng | Lookup | Stream | Script | Env | Policy


def _uniforms(seed: int) -> Iterator[float]:
    rng = np.random.default_rng(seed)
    while True:
        yield from rng.random(256).tolist()


class Environment(TabularEnv):
    """What an answer gets as `env`. It logs its calls, unless it is a private copy."""

    def __init__(self, spec: Env, log: Log | None) -> None:
        super().__init__(*spec.tables)
        self._recipe, self._log = spec, log
        # Its own, so that the answer's draws from env.np_random do not move the environment's.
        self._draw = _uniforms(spec.seed).__next__  # type: ignore[method-assign]
        self.action_space.seed(spec.seed + 1)
        self.observation_space.seed(spec.seed + 2)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[int, dict[str, Any]]:
        # A seed or an extra reset is allowed, and changes nothing: it could hide the cases under test.
        if self._log is not None:
            self._log.add(Reset())
        if self._state is not None and not self._steps:
            return self._state, {}
        return super().reset()

    def step(self, action: Any) -> tuple[int, float, bool, bool, dict[str, Any]]:
        state, reward, terminated, truncated, info = super().step(action)
        if self._log is not None:
            self._log.add(Step(int(action)))
        # A loop that ignores the time limit is let out in the end, so that the rest of it can be marked.
        overdue = self.limit is not None and self._steps > 2 * self.limit + 50
        return state, reward, terminated or overdue, truncated, info

    def __deepcopy__(self, memo: object = None) -> "Environment":
        if self._log is not None:
            self._log.copies += 1
            self._log.early_copies += not self._log
            if self._log.copies <= self._log.shared_copies:
                return self
        _, arguments, place = self.__reduce__()
        vars(private := Environment(*arguments)).update(place)
        return private

    __copy__ = __deepcopy__

    def __reduce__(self) -> tuple[Any, tuple[Env, None], dict[str, Any]]:
        """A private copy, at the same point of its episode."""
        spec = Env(self._recipe.tables, self._recipe.seed + 3)
        return Environment, (spec, None), {"_state": self._state, "_steps": self._steps}
