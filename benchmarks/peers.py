"""Grades one class with rlgrade, nbgrader and otter-grader, on the same cores.

The peers run without Docker, one process a core, and write feedback. Their tests make exactly the calls
that rlgrade's checks make of a right answer, and compare each result with a stored one.
"""

import argparse
import os
import pickle
import sqlite3
import tempfile
from collections.abc import Callable
from pathlib import Path

import nbformat

from benchmarks import classes
from benchmarks.timing import CORES, grading, side_by_side
from grader.course.assignment import Assignment, built_in, find, load
from grader.course.samples import Notebook
from grader.judge.verdict import passes
from grader.sandbox import wire
from grader.sandbox.calls import perform
from grader.sandbox.protocol import Call, Outcome

TEST = """\
import pickle
from grader.sandbox import calls, protocol, wire
cases = pickle.load(open({path!r}, "rb"))
assert all([wire.encode(calls.perform({name}, wire.decode(c, protocol.Call))) == result for c, result in cases])
"""
OTTER = """\
import glob, sys
from otter.execute import grade_notebook
for path in sys.argv[2:]:
    results = grade_notebook(path, tests_glob=glob.glob(sys.argv[1] + "/*.py"), test_dir=sys.argv[1])
    open(path + ".txt", "w").write(f"{results.total}\\n{results.summary()}")
"""
NBGRADER = """\
c = get_config()
c.CourseDirectory.root, c.CourseDirectory.course_id = {root!r}, "course"
c.Execute.timeout = 600
"""
Peer = Callable[[Path, Path, dict[str, str], list[Notebook]], float]


def tests_of(assignment: Assignment, folder: Path) -> dict[str, str]:
    tests = {}
    for name, exercise in assignment.exercises.items():
        cases: list[tuple[bytes, bytes]] = []

        def recorded(call: Call) -> Outcome:
            outcome = perform(exercise.reference, wire.decode(wire.encode(call), Call))  # noqa: B023
            cases.append((wire.encode(call), wire.encode(outcome)))  # noqa: B023
            return outcome

        passes(exercise, assignment.seed, recorded)
        (folder / name).write_bytes(pickle.dumps(cases))
        tests[name] = TEST.format(path=str(folder / name), name=name)
    return tests


def environment(tools: Path) -> dict[str, str]:
    threads = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
    return os.environ | threads | {"PATH": f"{tools}:{os.environ['PATH']}"}


def with_otter(tools: Path, folder: Path, tests: dict[str, str], notebooks: list[Notebook]) -> float:
    paths = sorted(classes.write(folder / "class", notebooks).iterdir())
    (folder / "tests").mkdir()
    for name, test in tests.items():
        head = f"from otter.test_files import test_case\nOK_FORMAT = False\nname = {name!r}\n@test_case(points=1)\n"
        body = "".join(f"    {line}\n" for line in test.splitlines())
        (folder / "tests" / f"{name}.py").write_text(f"{head}def test({name}):\n{body}")
    commands = [[tools / "python", "-c", OTTER, folder / "tests", *paths[core::CORES]] for core in range(CORES)]
    seconds = side_by_side(commands, env=environment(tools), cwd=folder)
    _require_points([float(Path(f"{path}.txt").read_text().split()[0]) for path in paths])
    return seconds


def with_nbgrader(tools: Path, folder: Path, tests: dict[str, str], notebooks: list[Notebook]) -> float:
    """A course folder for each core, so that the processes do not wait for one database."""
    roots, marks = [folder / str(core) for core in range(CORES)], {"schema_version": 3, "solution": False, "points": 1}
    cells = [
        nbformat.v4.new_code_cell(test, metadata={"nbgrader": marks | {"grade": True, "locked": True, "grade_id": n}})
        for n, test in tests.items()
    ]

    def each(*steps: str) -> float:
        script = "; ".join(f"nbgrader {step} task" for step in steps)
        return side_by_side([["sh", "-ec", f"cd {root}; {script}"] for root in roots], env=environment(tools))

    for root in roots:
        (root / "source" / "task").mkdir(parents=True)
        (root / "nbgrader_config.py").write_text(NBGRADER.format(root=str(root)))
        kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
        nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=kernel), root / "source/task/task.ipynb")
    each("generate_assignment")
    if not notebooks:
        return each("autograde --help", "generate_feedback --help")
    released = nbformat.read(roots[0] / "release/task/task.ipynb", 4).cells
    for number, notebook in enumerate(notebooks):
        (theirs := roots[number % CORES] / f"submitted/sample{number}/task").mkdir(parents=True)
        (copy := notebook.copy()).node["cells"] += released
        (theirs / "task.ipynb").write_bytes(bytes(copy))
    seconds = each("autograde", "generate_feedback")
    query = "SELECT sum(auto_score) FROM grade GROUP BY notebook_id"
    _require_points([row[0] for root in roots for row in sqlite3.connect(root / "gradebook.db").execute(query)])
    return seconds


def _require_points(totals: list[float]) -> None:
    if totals and not any(totals):
        raise RuntimeError("a peer gave nobody any points, so it did not really run the notebooks")


def race(assignment: Assignment, tools: Path, count: int, sample: int, handed_in: bool, folder: Path) -> None:
    ours = list(classes.notebooks(assignment, count))
    theirs = [*map(Notebook.without_experiments, ours[:sample])]
    if handed_in:
        # The peers get right answers: a wrong learner can keep an experiment going for minutes, or for ever.
        theirs = [classes.as_handed_in(Notebook.of(assignment), number) for number in range(sample)]
        ours = [classes.as_handed_in(notebook, number) for number, notebook in enumerate(ours)]
    print(f"{assignment.name}, {count} notebooks, {'as handed in' if handed_in else 'no experiments for the peers'}")
    own = side_by_side([grading(assignment.name, classes.write(folder / "class", ours), folder / "out")])
    print(f"  rlgrade: {own:.1f} s on {CORES} cores", flush=True)
    tests = tests_of(assignment, folder)
    peers: dict[str, Peer] = {"nbgrader": with_nbgrader, "otter-grader": with_otter}
    for name, peer in peers.items():
        start_up, seconds = peer(tools, folder / f"{name}-0", tests, []), peer(tools, folder / name, tests, theirs)
        whole = start_up + (seconds - start_up) * count / len(theirs)
        print(f"  {name}: {seconds:.1f} s for {len(theirs)}, so {whole:.0f} s: {whole / own:.1f} times", flush=True)


def main() -> None:
    races = {"bare": ("control", 200, 20, False), "handed-in": ("control", 200, 10, True), "dqn": ("dqn", 60, 6, False)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peers", type=Path, help="a virtual environment with nbgrader, otter-grader and rlgrade")
    parser.add_argument("--only", choices=races, nargs="+", default=races)
    args = parser.parse_args()
    for name, count, sample, handed_in in map(races.__getitem__, args.only):
        with tempfile.TemporaryDirectory() as folder:
            assignment, tools = load(find(name, built_in())), args.peers.absolute() / "bin"
            race(assignment, tools, count, sample * CORES // 2, handed_in, Path(folder))


if __name__ == "__main__":
    main()
