"""Runs all the proofs of one assignment, and prints what they found."""

from collections import Counter
from pathlib import Path

from grader.course.assignment import built_in, load
from grader.gradebook.workers import Job, pool_of
from grader.release import kit
from grader.sandbox.host import Unavailable
from grader.sandbox.probe import require_sandbox
from grader.verify import texts, trials

SEEDS_AT_A_TIME = 10  # few enough that a worker still has each version's results for them


def job_for(folder: Path) -> Job:
    """The samples are staff's own code, so they may run unconfined where there is no sandbox."""
    try:
        require_sandbox()
    except Unavailable:
        return Job(folder, (), confined=False)
    return Job(folder, (folder.parent, built_in()), confined=True)


def verify(folder: Path, seeds: int, refresh: bool, workers: int) -> bool:
    assignment = load(folder)
    if refresh:
        kit.publish(assignment.master)
    faults = _printed([*texts.too_few_samples(assignment), *texts.stale_release(assignment), *texts.leaks(assignment)])
    cases, job = list(trials.trials(assignment)), job_for(folder)
    every = range(assignment.seed, assignment.seed + seeds)
    with pool_of(workers) as pool:
        for start in range(0, seeds, SEEDS_AT_A_TIME):
            some = every[start : start + SEEDS_AT_A_TIME]
            for future in [pool.submit(trials.faults, job, case, some) for case in cases]:
                faults += _printed(future.result())
    kinds = Counter(case.kind for case in cases)
    tried = ", ".join(f"{count} {kind}{'s' * (count > 1)}" for kind, count in kinds.items())
    verdict = f"{len(faults)} fault{'s' * (len(faults) > 1)}" if faults else "ok"
    print(
        f"{folder.name}: {verdict}. {tried}; {seeds} seed{'s' * (seeds > 1)}; {assignment.max_score} points.",
        flush=True,
    )
    return not faults


def _printed(faults: list[str]) -> list[str]:
    for fault in faults:
        print(fault, flush=True)
    return faults
