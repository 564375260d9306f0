"""Finds the first update that a learner got wrong, and puts it into words."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from grader.course.declare import Function
from grader.judge.equality import differs
from grader.judge.playback import Playback
from grader.judge.words import show

if TYPE_CHECKING:
    from grader.judge.replay import Replay

Sighting = tuple[int, tuple[int, ...], float, float]  # after how many steps, the entry, theirs, ours
UNSEEN = "the values given to the policy are not those that its steps lead to."


def first_wrong_update(run: "Replay", version: Function, played: Playback) -> str:
    steps = run.experience.steps
    if run.updates == "weights":
        return _weights(run, played)
    visits = [(step.state, step.action)[: len(run.shape)] for step in steps]

    def last_update(sighting: Sighting) -> int | None:
        return next((t for t in reversed(range(sighting[0])) if visits[t] == sighting[1]), None)

    def when(sighting: Sighting) -> float:
        return sighting[0] - 0.5 if run.updates == "table" or (t := last_update(sighting)) is None else t

    firsts: dict[tuple[int, ...], Sighting] = {}
    for sighting in _sightings(run, played):
        firsts.setdefault(sighting[1], sighting)
    if not firsts:
        return UNSEEN
    _, entry, theirs, ours = sighting = min(firsts.values(), key=when)
    letter = "Q" if len(run.shape) > 1 else "V"
    name = f"{letter}{list(entry)}"
    values = f"{name} should be {show(ours)}; yours is {show(theirs)}."
    if run.updates == "table" and sighting[0]:
        return f"after {run.experience.describe(sighting[0] - 1)}, {values}"
    if run.updates == "episode" and run.table is not None and steps:
        return _episode(run, version, entry, values)
    if (t := last_update(sighting)) is None:
        return f"no step has updated {name} yet, so it should still be {show(ours)}; yours is {show(theirs)}."
    if run.updates == "episode":
        return f"after the episode of {run.experience.describe(t)}, {values}"
    step, before = steps[t], np.asarray(run.play(version, False, t).table)
    following = ""
    # Only a version that asks for the next action, even when the episode is over, uses it.
    if run.play(version, False, t + 1).asked and not step.terminated:
        asked = [c.action for q in played.questions if q.t == t + 1 and q.state == step.successor for c in q.choices]
        following = f" The next action is a'={asked[0]}." if asked else " The policy was not asked for a' at s'."
    if alpha := run.args.get("alpha"):
        targets = [before[entry] + (value - before[entry]) / alpha for value in (ours, theirs)]
        following += (
            f" The target is {show(round(targets[0], 6))}; you moved as if it were {show(round(targets[1], 6))}."
        )
    return (
        f"after {run.experience.describe(t)}, {values} "
        f"The update should start from {name} = {show(before[entry])}"
        + ("." if step.terminated else f" and {letter}[{step.successor}] = {show(before[step.successor])}.")
        + following
    )


def _weights(run: "Replay", played: Playback) -> str:
    """One update moves the values of many states, so the first value that was wrong is all that can be shown."""
    for t, (state, action), theirs, ours in _shown(run, played):
        when = f"after {run.experience.describe(t - 1)}" if t else "at the start"
        return f"{when}, Q({state}, {action}) should be {show(ours)}; you gave the policy {show(theirs)}."
    for _, entry, theirs, ours in _sightings(run, played):
        return f"at the end, the weight at {list(entry)} should be {show(ours)}; yours is {show(theirs)}."
    return UNSEEN


def _episode(run: "Replay", version: Function, entry: tuple[int, ...], values: str) -> str:
    """The run has been cut short, so that its last episode is the one that went wrong."""
    steps = run.experience.steps
    start = max((t for t, step in enumerate(steps) if step.first), default=0)
    episode = steps[start:]
    actions = f", actions {show([step.action for step in episode])}" * (len(entry) > 1)
    return (
        f"episode {sum(step.first for step in steps[: start + 1])} had states {show([step.state for step in episode])}"
        f"{actions} and rewards {show([step.reward for step in episode])}, and was "
        f"{'terminated' if episode[-1].terminated else 'truncated'} in state {episode[-1].successor}. "
        f"From {show(np.asarray(run.play(version, False, start).table)[entry])} before it, {values}"
    )


def _sightings(run: "Replay", played: Playback) -> Iterator[Sighting]:
    """Each wrong value that the learner let us see, in time order: to the policy, and in its result."""
    yield from _shown(run, played)
    if run.table is not None:
        ours = np.asarray(played.table)
        for entry in map(tuple, np.argwhere(differs(run.table, ours)).tolist()):
            if entry[0] in run.rows:
                yield len(run.experience.steps), entry, run.table[entry], ours[entry]


def _shown(run: "Replay", played: Playback) -> Iterator[Sighting]:
    for question in played.questions:
        # After a step from a state to itself, the learner may ask before its update or after.
        looped = question.t and run.experience.steps[question.t - 1].state == question.state
        if not question.choices or (looped and not run.answering(question).after_reset):
            continue
        if (theirs := run.shown[run.answering(question).number]) and question.q and question.state in run.graded:
            for action in np.flatnonzero(differs(theirs, question.q)).tolist():
                yield question.t, (question.state, action), theirs[action], question.q[action]
