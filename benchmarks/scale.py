"""rlgrade's own speed and memory: for each assignment, from cold, and for large and awkward classes."""

import argparse
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import psutil

from benchmarks import classes
from benchmarks.timing import RLGRADE, grading, side_by_side
from grader.course.assignment import Assignment, built_in, find, folders, load
from grader.course.samples import Notebook


def control() -> Assignment:
    return load(find("control", built_in()))


def cpu_seconds(command: list[object]) -> float:
    """Of the command and all its descendants, each of which is waited for."""
    before = os.times()
    side_by_side([command])
    return sum(os.times()[2:4]) - sum(before[2:4])


def with_memory(command: list[object]) -> str:
    started, peak = time.monotonic(), 0
    process = psutil.Popen(list(map(str, command)), stdout=subprocess.DEVNULL)
    while process.poll() is None:
        status = Path(f"/proc/{process.pid}/status").read_text()
        peak = max([peak, *(int(line.split()[1]) for line in status.splitlines() if line.startswith("VmHWM"))])
        time.sleep(0.1)
    if process.returncode:
        raise RuntimeError(f"{command} failed")
    return f"{time.monotonic() - started:.1f} s, and the coordinator peaks at {peak >> 10} MB"


def each(folder: Path) -> None:
    """What 20 more right notebooks add to a run, feedback and the gradebook included. The median of three runs."""
    for assignment in map(load, folders(built_in())):
        right, costs = Notebook.of(assignment), []
        for count in 2, 22:
            copies = [right.plus(f"sample = {number}") for number in range(count)]
            place = classes.write(folder / f"{assignment.name}-{count}", copies)
            runs = (grading(assignment.name, place, Path(f"{place}-{n}"), "--jobs", 1) for n in range(3))
            costs.append(statistics.median(map(cpu_seconds, runs)))
        print(f"{assignment.name}: {(costs[1] - costs[0]) / 20:.2f} CPU-seconds for a right notebook", flush=True)


def cold(folder: Path) -> None:
    one = classes.write(folder / "one", [Notebook.of(control())])
    print(f"--help: {min(side_by_side([[RLGRADE, '--help']]) for _ in range(5)):.2f} s")
    print(f"One notebook: {min(side_by_side([grading('control', one, folder / f'{n}')]) for n in range(5)):.2f} s")


def cores(folder: Path) -> None:
    made = list(classes.notebooks(control(), 120))
    plain = classes.write(folder / "plain", made)
    one, two = (side_by_side([grading("control", plain, folder / f"{jobs}", "--jobs", jobs)]) for jobs in (1, 2))
    print(f"120 notebooks: {one:.1f} s with one job and {two:.1f} s with two, which is {one / two:.2f} times")
    hangs = [made[0].plus(f"def sarsa(*args):\n    while {n + 1}: pass") for n in range(3)]
    mixed = classes.write(folder / "mixed", hangs + made)
    print(f"With three more that hang: {side_by_side([grading('control', mixed, folder / 'm', '--jobs', 2)]):.1f} s")


def plots(folder: Path) -> None:
    heavy = classes.write(folder / "heavy", classes.notebooks(control(), 40, plots=20 << 20))
    print(f"40 notebooks with 20 MB of plots each: {with_memory(grading('control', heavy, folder / 'out'))}")


def sizes(folder: Path) -> None:
    td = load(find("td", built_in()))
    for count in 300, 3000:
        many = classes.write(folder / f"{count}", classes.notebooks(td, count))
        print(f"{count} notebooks of {td.name}: {with_memory(grading('td', many, folder / f'out{count}'))}", flush=True)
    print(f"A rerun on the 3,000: {with_memory(grading('td', many, folder / 'out3000'))}")


def main() -> None:
    parts = {part.__name__: part for part in (each, cold, cores, plots, sizes)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts, nargs="+", default=parts)
    for name in parser.parse_args().only:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](Path(folder))


if __name__ == "__main__":
    main()
