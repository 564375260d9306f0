"""Known mistakes of a learner whose numbers cannot be listed, and are read off the learner itself instead.

A wrong start or step size makes every later value wrong. Judged from the values that the learner held, it is one fault.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from msgspec.structs import replace

from grader.course.declare import Function
from grader.judge.equality import differs
from grader.judge.experience import Experience
from grader.judge.faults import Fault
from grader.judge.playback import Playback

if TYPE_CHECKING:
    from grader.judge.replay import Replay

MISFIT = Fault("It does not fit.")


@dataclass(frozen=True)
class AnyStart:
    """The learner is right, but for a table that does not start as the parameter `start` says."""

    start: str

    def find(self, run: "Replay", version: Function, aspect: str) -> object:
        if (table := run.first_table) is None:
            return MISFIT
        if version not in run.restarted:
            run.restarted[version] = lambda **args: version(**args | {self.start: table.copy()})
        return getattr(run, aspect)(run.restarted[version])


@dataclass(frozen=True)
class AnyStepSize:
    """Each update moves towards the right target, by a step that never grows. The reference's `start` takes a table."""

    start: str
    step_size: str = "alpha"

    def find(self, run: "Replay", version: Function, aspect: str) -> object:
        if aspect != "values":
            return getattr(run, aspect)(version)
        if run.failure or run.table is None or not run.control:
            return MISFIT
        if not run.values(version):
            return None
        last: dict[tuple[int, int], float] = {}
        seen = []
        for entry, theirs, ours in self._moves(run, version):
            if abs(ours[entry[1]]) > 0.01:
                step = theirs[entry[1]] / ours[entry[1]] * run.args[self.step_size]
                if not 1e-9 < step <= last.get(entry, 1) + 0.01 or differs(np.delete(theirs, entry[1]), 0).any():
                    return MISFIT
                last[entry] = step
                seen.append(step)
        return None if differs(seen, run.args[self.step_size]).any() else MISFIT

    def _moves(self, run: "Replay", version: Function) -> Iterator[tuple[tuple[int, int], Any, Any]]:
        """For each step that can be seen: its entry, how the learner's row moved, and how the version's would."""
        steps, rows, visits = run.experience.steps, _held_rows(run, version), Counter[int]()
        for t, step in enumerate(steps):
            before, following = (rows.get((state, visits[state])) for state in (step.state, step.successor))
            visits[step.state] += 1
            if before is None or following is None or (after := rows.get((step.state, visits[step.state]))) is None:
                continue
            table = np.zeros(run.shape)
            table[step.successor], table[step.state] = following, before
            alone = Experience([replace(step, first=True)], run.experience.choices[t : t + 2])
            played = Playback(alone, run.env, False, 1).play(version, run.built_args() | {self.start: table})
            run.answer.steps_played += 10
            yield (step.state, step.action), after - before, played.table[step.state] - before


def _held_rows(run: "Replay", version: Function) -> dict[tuple[int, int], Any]:
    """The learner's values for a state after so many steps from it, as far as the policy and the result show them."""
    steps, rows = run.experience.steps, {}
    played = run.play(version, False, len(steps))
    visits = [Counter[int]()]
    for step in steps:
        visits.append(visits[-1] + Counter([step.state]))
    for question in played.views[0]:
        choice = run.answering(question)
        # After a step from a state to itself, the learner may ask before its update or after.
        if choice.after_reset or not question.t or steps[question.t - 1].state != question.state:
            rows[question.state, visits[question.t][question.state]] = np.array(run.shown[choice.number])
    assert run.table is not None
    return rows | {(state, visits[-1][state]): row for state, row in enumerate(run.table)}
