"""Makes the public checks: picks their cases, and records what each version of the solution does on them.

Nothing here reads the course's seed, so a kit is the same whatever that is.
"""

import contextlib
import inspect
import lzma
from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from msgspec import Raw
from msgspec.structs import replace

from grader.course.assignment import Assignment
from grader.course.blame import blaming
from grader.course.declare import Function, Variant
from grader.course.exercise import Exercise
from grader.judge import crashes
from grader.judge.answer import PUBLIC, Answer, prop
from grader.judge.frequency import Count
from grader.judge.plans import plan
from grader.judge.playback import MAX_TOSSES, Diverged, Playback, every_fall
from grader.judge.recorded import TOSS, Record, Recorded, Tape, key
from grader.judge.replay import Aspect
from grader.judge.values import performed, request_for
from grader.kit.cases import Case, Cases, Contents, PublicCheck, PublicExercise, PublicVariant
from grader.kit.taped import Fickle, Run, Steady
from grader.release.portable import NotPortable, module_for
from grader.sandbox import kernel, wire
from grader.sandbox.calls import perform
from grader.sandbox.host import Stopped
from grader.sandbox.props import Env
from grader.sandbox.protocol import Call, Outcome, Raised, Returned

PROBES, MOST_PROBES = 10, 60  # seeds that are tried, to see which cases real grading may have too
FIRST_STEPS = 40  # of a run: a first wrong update among them is shown in full


def freeze(assignment: Assignment) -> Cases:
    with blaming(assignment.folder):
        frozen = {name: _frozen(exercise) for name, exercise in assignment.exercises.items() if exercise.points}
    exercises = {name: exercise for name, exercise in frozen.items() if exercise}
    # A set has no fixed order, and the same course must give the same file.
    lists = {name: sorted(getattr(assignment.outline, name)) for name in ("statements", "lines", "openings")}
    return Cases(
        assignment=assignment.name,
        outline=replace(assignment.outline, **lists),
        others=assignment.others,
        libraries=list(assignment.libraries),
        exercises=exercises,
        for_staff={task.name: task.points for task in assignment.tasks if task.name not in exercises},
    )


def public_cases(exercise: Exercise) -> dict[str, list[Case]]:
    """By check. A case that real grading has too is left out, unless its check has no other.

    Even then the later half is kept back, so that no check can be passed by knowing the public cases.
    """
    fixed = Counter[bytes]()
    for number in range(1, MOST_PROBES + 1):
        fixed.update({inputs(case) for cases in _cases(exercise, f"probe {number}").values() for case in cases})
        # A case that is drawn from few values comes up now and then, and it takes more seeds to see them all.
        if number == PROBES and {*fixed.values()} <= {1, PROBES}:
            break
    drawn = _cases(exercise, PUBLIC)
    own = {name: [case for case in cases if inputs(case) not in fixed] for name, cases in drawn.items()}
    kept_back = {inputs(case) for cases in drawn.values() for case in cases[len(cases) // 2 :]}
    return {name: own[name] or [case for case in drawn[name] if inputs(case) not in kept_back] for name in drawn}


def inputs(case: Case) -> bytes:
    """What an answer could know the case by."""
    if isinstance(case, Run):
        return wire.encode((case.env, case.args))
    args = {name: replace(arg, seed=0) if isinstance(arg, Env) else arg for name, arg in case.call.args.items()}
    return request_for(replace(case.call, args=args, repeat=None))


def _cases(exercise: Exercise, seed: str) -> dict[str, list[Case]]:
    planned = {check.name: plan(check, exercise.name, exercise.reference, seed) for check in exercise.checks}
    return {name: [*filter(None, map(_case, cases))] for name, cases in planned.items()}


def _case(case: object) -> Case | None:
    """As a kit will read it. A finding that a checks.py wrote for itself has no case, and stays hidden."""
    if isinstance(case, Aspect):
        args = {name: prop(arg, 0) for name, arg in case.args.items()}
        case = Run(Env.of(case.env, 0), args, case.control, case.updates, case.name)
    if isinstance(case, Count) and case.classify:
        try:
            case = replace(case, classify=module_for(case.classify, "classify"))
        except NotPortable:
            return None
    decoded: Case | None = wire.decode(wire.encode(case), Case | None)
    return decoded


def _frozen(exercise: Exercise) -> PublicExercise | None:
    cases = public_cases(exercise)
    for check in exercise.checks:
        if check.backs and not cases[check.backs]:
            cases[check.backs], cases[check.name] = cases[check.name], []
    checks = [
        PublicCheck(c.name, c.title, c.advice, c.weight, c.backs, c.follows, c.own_title)
        for c in exercise.checks
        if cases[c.name]
    ]
    if not checks:
        return None
    parameters = list(inspect.signature(exercise.reference).parameters)
    versions = {
        tuple(variant.name for variant in made): _Recording(parameters, function, not any(v.costs for v in made))
        for made in _combinations(exercise)
        if (function := exercise.version(made))
    }
    _record(exercise.name, [case for group in cases.values() for case in group], list(versions.values()))
    records = {names: wire.encode(version.record) for names, version in versions.items()}
    variants = [PublicVariant(form.name, (), "", form.size) for form in exercise.forms]
    variants += _hints(_listed(exercise), records, [check.name for check in checks if not check.backs])
    packed = lzma.compress(wire.encode(Contents(parameters, cases, variants, records)), preset=2)
    return PublicExercise(exercise.points, checks, packed)


def _hints(
    mistakes: list[Variant], records: dict[tuple[str, ...], bytes], scored: list[str]
) -> Iterator[PublicVariant]:
    """Mistakes that the public cases cannot tell apart share one hint, which says so."""
    alike: dict[bytes, list[Variant]] = {}
    for mistake in mistakes:
        alike.setdefault(records[(mistake.name,)], []).append(mistake)
    for first, *others in alike.values():
        hint = "\nOr: ".join(mistake.hint for mistake in (first, *others))
        costs = tuple(name for name in first.costs if name in scored) or (scored[0],)
        yield PublicVariant(
            first.name, costs, f"More than one mistake gives this. Either: {hint}" if others else hint, first.size
        )


def _listed(exercise: Exercise) -> list[Variant]:
    """A mistake that is fitted to the learner needs the reference's code, which a kit does not have."""
    return [mistake for mistake in exercise.mistakes if not mistake.fit]


def _combinations(exercise: Exercise) -> Iterator[list[Variant]]:
    """Each right form, alone and with each mistake. The reference comes first."""
    for form in [[], *([form] for form in exercise.forms)]:
        yield from [form, *([*form, mistake] for mistake in _listed(exercise))]


def _record(name: str, cases: list[Case], versions: list["_Recording"]) -> None:
    right = [version for version in versions if version.right]
    runs = {inputs(case): case for case in cases if isinstance(case, Run)}
    calls = [case for case in cases if not isinstance(case, Run)]
    seen: set[bytes] = set()

    def is_new(run: Steady) -> bool:
        count = len(seen)
        seen.add(run.key(None))
        return len(seen) > count

    for version in versions:
        for case in calls:
            kernel.reseed(0)
            outcome = performed(version.function, request := request_for(case.call))
            if isinstance(outcome, Raised):
                if version is right[0]:
                    raise ValueError(f"the reference fails on {case.title}: {outcome.kind}: {outcome.text}")
                outcome = Raised(outcome.kind, crashes.outline(outcome))  # its whole text could quote the source
            is_tuple = isinstance(outcome, Returned) and isinstance(outcome.value, tuple)
            version.record.outcomes[key(request)] = outcome, is_tuple
        answer = Answer(name, right[0], PUBLIC, partial(_perform, version.function))
        for run in runs.values():
            with contextlib.suppress(Stopped):
                _tape(steady := run.start(Steady, answer), [version])
                if is_new(steady):
                    _tape(steady, right, in_parts=version.right)
                if steady.experience.asks_twice:
                    _tape(fickle := run.start(Fickle, answer), [version, *right])
                    if is_new(fickle):
                        _tape(fickle, versions, in_parts=True)


def _perform(function: Function, call: Call) -> Outcome:
    kernel.reseed(0)
    with np.errstate(all="ignore"):
        return perform(function, call)


def _tape(run: Steady, versions: list["_Recording"], in_parts: bool = False) -> None:
    """Plays the experience to each version, as the judge will for a student who has it."""
    steps = run.experience.steps
    parts = [t for t, step in enumerate(steps) if t <= FIRST_STEPS or (step.first and run.updates == "episode")]
    for version in versions:
        for in_order in run.experience.orders:
            with contextlib.suppress(Exception):  # a wrong version may well crash
                tosses = run.play(version, in_order, None).np_random.tosses
                for flips in every_fall(tosses if tosses <= MAX_TOSSES else 0):
                    if run.play(version, in_order, None, flips).fault or version.right:
                        run.play(version, in_order, len(steps), flips)
        for t in parts if in_parts and version.right else ():
            run.play(version, False, t)


class _Recording(Recorded):
    """A version at release. It still has its function, and makes each tape that it is found to lack."""

    def __init__(self, parameters: list[str], function: Function, right: bool) -> None:
        super().__init__(parameters, wire.encode(Record()), right)
        self.function = function

    def unrecorded(self, experience: bytes, /, **args: Any) -> Any:
        recorder, diverged = _Recorder(args["env"]), None
        try:
            recorder.tape.table = wire.plain(self.function(**{**args, "env": recorder, "policy": recorder.policy}))
        except Diverged as error:
            diverged = error
        self.record.tapes.setdefault(key(experience), []).append(Raw(wire.encode(recorder.tape)))
        if diverged:
            raise diverged
        return recorder.tape.table


class _Recorder:
    def __init__(self, playback: Playback) -> None:
        self.playback, self.tape = playback, Tape([])
        self.observation_space, self.action_space = playback.observation_space, playback.action_space
        self.np_random = self

    def integers(self, high: int) -> int:
        self.tape.moves.append(TOSS)
        return self.playback.np_random.integers(high)

    def reset(self, **ignored: object) -> Any:
        self.tape.moves.append(None)
        return self.playback.reset()

    def step(self, action: int) -> Any:
        self.tape.moves.append(int(action))
        return self.playback.step(action)

    def policy(self, state: int, q: Any = None) -> int:
        reply = self.playback.policy(state, q)
        self.tape.moves.append([int(state), None if q is None else np.asarray(q, dtype=float).tolist(), reply])
        return reply
