"""Grades every mutant that Cosmic Ray makes of the reference solutions.

A mutant that keeps full marks must be explained in equivalent.toml. Name assignments to run only those.
"""

import dataclasses
import itertools
import sys
import tomllib
import warnings
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from cosmic_ray import mutating, plugins
from msgspec.structs import replace

from grader.course.assignment import Assignment, built_in, find, folders, load
from grader.course.samples import Notebook
from grader.gradebook.workers import pool_of
from grader.intake.pick import read
from grader.judge.session import Session
from grader.sandbox.host import Sandbox
from grader.sandbox.limits import Limits
from proofs.generated import bare


def mutants(source: str) -> Iterator[str]:
    seen = {source}
    for name in sorted(plugins.operator_names()):
        if (operator := plugins.get_operator(name)).arguments():
            continue  # these need to be told which variable to change
        for occurrence in itertools.count():
            if (mutant := mutating.mutate_code(source, operator(), occurrence)) is None:
                break
            try:
                with warnings.catch_warnings(action="ignore"):
                    compile(mutant := bare(mutant), "mutant", "exec")
            except SyntaxError:
                continue
            if mutant not in seen:
                seen.add(mutant)
                yield mutant


@cache
def prepared(folder: Path) -> tuple[Assignment, Notebook, Sandbox]:
    assignment = load(folder)
    return (
        assignment,
        Notebook.of(assignment),
        Sandbox([built_in()], limits=Limits(cpu=1.5), libraries=assignment.libraries),
    )


def survives(folder: Path, name: str, mutant: str) -> bool:
    assignment, right, sandbox = prepared(folder)
    reading = read(bytes(right.answering(name, mutant)), assignment.outline, {}, sandbox)
    # Hints take time to find, and do not change whether points are lost.
    exercise = dataclasses.replace(assignment.exercises[name], mistakes=[])
    session, program = Session(assignment, reading, sandbox), reading.programs[name]
    return any(session.is_right(exercise, replace(program, side_code=way)) for way in ("run", "guard"))


def main(names: list[str]) -> int:
    reasons = tomllib.loads(Path(__file__).with_name("equivalent.toml").read_text(encoding="utf-8"))
    explained = {line for entry in reasons.get("equivalent", ()) for line in entry["mutants"]}
    unexplained = 0
    for folder in [find(name, built_in()) for name in names] or folders(built_in()):
        sources = {name: bare(exercise.source) for name, exercise in load(folder).exercises.items()}
        cases = [(name, mutant) for name, source in sources.items() for mutant in mutants(source)]
        with pool_of(2) as pool:
            alive = list(pool.map(survives, itertools.repeat(folder), *zip(*cases)))
        for name, mutant in itertools.compress(cases, alive):
            line = next(new for old, new in zip(sources[name].split("\n"), mutant.split("\n")) if old != new).strip()
            if line not in explained:
                unexplained += 1
                print(f"  {name} keeps full marks with: {line}")
        print(f"{folder.name}: {len(cases)} mutants, {len(cases) - sum(alive)} lose points", flush=True)
    print(f"{unexplained} survivors are not explained")
    return int(unexplained > 0)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
