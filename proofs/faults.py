"""Grades one class while things go wrong. Each time, the outputs must end up equal to those of a calm run."""

import contextlib
import os
import random
import signal
import sqlite3
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from benchmarks import classes
from benchmarks.timing import CORES, grading
from grader.course.assignment import built_in, find, load

KILLS = 20


class Bench:
    def __init__(self, folder: Path) -> None:
        self.folder, self.scratch = folder, folder / "scratch"
        self.scratch.mkdir()
        made = list(classes.notebooks(load(find("td", built_in())), 60, plots=20_000))
        self.submissions = classes.write(folder / "class", made)
        self.finish(folder / "calm")
        self.expected = self.outputs(folder / "calm")

    def start(self, out: Path) -> "subprocess.Popen[str]":
        command = list(map(str, grading("td", self.submissions, out)))
        env = os.environ | {"TMPDIR": str(self.scratch)}
        return subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)

    def finish(self, out: Path) -> None:
        errors = (process := self.start(out)).communicate()[1]
        require(not process.returncode, f"the run failed: {errors}")

    def outputs(self, out: Path) -> dict[Path, bytes]:
        files = (path for path in out.rglob("*") if path.is_file() and "gradebook" not in path.name)
        return {path.relative_to(out): path.read_bytes() for path in files if not path.name.endswith("lock")}

    def attempts(self, out: Path) -> list[tuple[str, str]]:
        try:
            with contextlib.closing(sqlite3.connect(f"file:{out}/gradebook.sqlite?mode=rw", uri=True)) as db:
                return db.execute("SELECT student, result FROM attempts ORDER BY id").fetchall()
        except sqlite3.OperationalError:  # there is none yet
            return []

    def leftovers(self) -> list[object]:
        """Processes are known by the scratch folder, which is in their environment."""
        for _ in range(100):
            every = psutil.process_iter(["environ", "status"])
            alive = [p for p in every if str(self.scratch) in str(p.info["environ"]) and p.info["status"] != "zombie"]
            if not (left := [*alive, *self.scratch.iterdir()]):
                break
            time.sleep(0.1)
        return left

    def conclude(self, out: Path) -> None:
        self.finish(out)
        got = self.outputs(out)
        require(
            got == self.expected,
            f"these differ: {[p for p in got | self.expected if got.get(p) != self.expected.get(p)]}",
        )
        require(len(self.attempts(out)) == 60, "a grade was recorded twice")
        require(not self.leftovers(), f"left behind: {self.leftovers()}")


def require(condition: object, fault: str) -> None:
    if not condition:
        raise SystemExit(f"FAULT: {fault}")


def kills(bench: Bench) -> str:
    out, rng, counts = bench.folder / "killed", random.Random(0), list[int]()
    for turn in range(KILLS):
        before, process = bench.attempts(out), bench.start(out)
        # A quarter fall during start-up, and the rest soon after a grade has been recorded.
        while turn % 4 and len(bench.attempts(out)) == len(before) and process.poll() is None:
            time.sleep(0.02)
        time.sleep(rng.uniform(0, 0.2 if turn % 4 else 1.2))
        process.send_signal(rng.choice([signal.SIGKILL, signal.SIGKILL, signal.SIGTERM]))
        require(process.wait() < 0, "a run ended before it could be killed")
        require(not bench.leftovers(), f"left behind: {bench.leftovers()}")
        require(bench.attempts(out)[: len(before)] == before, "a recorded grade was lost or changed")
        counts.append(len(bench.attempts(out)))
    bench.conclude(out)
    return f"killed {KILLS} times, with {counts} grades recorded"


def full_disk(bench: Bench) -> str:
    if os.geteuid():
        return "not tried, as only root can mount a small disk"
    (disk := bench.folder / "disk").mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=8k", "tmpfs", disk], check=True)
    try:
        counts = []
        for size in 8, 40, 400, 1300, 1700, 2100, 2600:
            subprocess.run(["mount", "-o", f"remount,size={size}k", disk], check=True)
            before, errors = bench.attempts(disk), (process := bench.start(disk)).communicate()[1]
            require(process.returncode == 2 and "Traceback" not in errors, f"with {size} KB: {errors}")
            require("full" in errors or "No space" in errors, f"the message does not give the cause: {errors}")
            require(bench.attempts(disk)[: len(before)] == before, "a recorded grade was lost or changed")
            counts.append(len(bench.attempts(disk)))
        subprocess.run(["mount", "-o", "remount,size=64m", disk], check=True)
        bench.conclude(disk)
    finally:
        bench.leftovers()
        subprocess.run(["umount", disk], check=True)
    return f"full 7 times, with {counts} grades recorded"


def two_runs(bench: Bench) -> str:
    both = [bench.start(bench.folder / "shared") for _ in range(2)]
    errors = "".join(process.communicate()[1] for process in both)
    require(sorted(process.returncode for process in both) == [0, 2] and "Another rlgrade" in errors, errors)
    bench.conclude(bench.folder / "shared")
    return "the second was refused"


def heavy_load(bench: Bench) -> str:
    hogs = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(4 * CORES)]
    try:
        bench.conclude(bench.folder / "loaded")
    finally:
        for hog in hogs:
            hog.kill()
    return f"beside {len(hogs)} busy processes"


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder))
        for fault in kills, full_disk, two_runs, heavy_load:
            print(f"{fault.__name__}: nothing lost, changed or left behind; {fault(bench)}", flush=True)


if __name__ == "__main__":
    main()
