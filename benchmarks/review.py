"""Times what an instructor does with a large class: python -m benchmarks.review [STUDENTS]

A few notebooks are really graded, and the rest of the class is given their results.
"""

import random
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import httpx
import psutil
from msgspec.structs import replace
from playwright.sync_api import sync_playwright

from benchmarks.timing import RLGRADE
from grader.course.assignment import built_in, find, load
from grader.course.samples import Notebook
from grader.gradebook import batch, receiving, store
from grader.gradebook.term import Term
from grader.intake.discover import discover
from grader.review.server import listening

VIEWS = (
    "",
    "students",
    "student?id=sample-0001",
    "mark?question=cliff_question",
    "groups",
    "similar",
    "changes",
    "policy",
)


def make_class(root: Path, size: int) -> None:
    assignment = load(find("control", built_in()))
    right, sarsa = Notebook.of(assignment), assignment.exercises["sarsa"]
    kinds = [right, *(right.mistaken("sarsa", mistake.name) for mistake in sarsa.mistakes[:3])]
    kinds += [right.answering("sarsa", sarsa.source.replace("gamma *", f"gamma**{power} *")) for power in (2, 3)]
    for folder in ("kinds", "class"):
        (root / folder).mkdir()
    for number, kind in enumerate(kinds):
        (root / "kinds" / f"{number}.ipynb").write_bytes(bytes(kind))
    results = batch.run(assignment, [root / "kinds"], root / "graded", 2).results
    names, rng = [f"sample-{number:04}" for number in range(size)], random.Random(0)
    for number, name in enumerate(names):
        (root / "class" / f"{name}.ipynb").write_bytes(bytes(kinds[number % len(kinds)].plus(f"# {name}")))
    rows = (f"{name},Sample {n},2020-03-0{7 if n % 10 == 0 else 5} 10:00\n" for n, name in enumerate(names))
    (root / "roster.csv").write_text("login,name,submitted\n" + "".join(rows))
    (out := root / "out").mkdir()
    with store.opened(out, assignment.name) as book:
        hashes, checks = receiving.receive(book, discover([root / "class"], [], out)[0], 2), assignment.fingerprint()
        with book.writing():
            for number, name in enumerate(names):
                result = results[number % len(kinds)]
                parts = [
                    replace(e, written=" ".join(rng.sample(w := e.written.split(), len(w)))) for e in result.exercises
                ]
                book.add(replace(result, student=name, exercises=tuple(parts)), hashes[name], checks)


def cpu_time() -> float:
    """Of this process and all below it, the browser included."""
    me = psutil.Process()
    return float(sum(sum(process.cpu_times()[:4]) for process in (me, *me.children(recursive=True))))


def timed(label: str, action: Callable[[], object], times: int = 3) -> None:
    def once() -> tuple[float, float]:
        before, started = cpu_time(), time.perf_counter()
        action()
        return time.perf_counter() - started, cpu_time() - before

    wall, cpu = map(min, zip(*(once() for _ in range(times))))
    print(f"{label:50} {wall:6.2f} s {cpu:6.2f} CPU-s, best of {times}", flush=True)


def read_class(out: Path) -> None:
    with store.opened(out) as book:
        Term(book).standings()


def main(size: int) -> None:
    with tempfile.TemporaryDirectory() as temporary:
        make_class(root := Path(temporary), size)

        def command(line: str) -> Callable[[], object]:
            return partial(subprocess.run, [RLGRADE, *line.split()], cwd=root, check=True, stdout=subprocess.DEVNULL)

        timed("write every feedback page", command("grade control class --roster roster.csv --out out"), 1)
        timed("set a late penalty", command("policy out --due 2020-03-06 --timezone UTC --penalty 10%/day"), 1)
        timed("grade, with nothing changed", command("grade control class --out out"))
        timed("regrade, with nothing to do", command("regrade out"))
        timed("extend", command("extend out sample-0010 1d"))
        timed("export", command("export out"), 2)
        timed("similar, the first time", command("similar out"), 1)
        with listening(root / "out") as (server, address), sync_playwright() as playwright:
            threading.Thread(target=server.serve_forever, daemon=True).start()
            page = playwright.chromium.launch(
                executable_path=shutil.which("chromium"), args=["--disable-gpu"]
            ).new_page()

            def open_view(view: str) -> None:
                page.goto(address + view)
                if view.startswith("mark"):
                    page.locator("#answer:not(.loading) p").first.inner_text()

            client = httpx.Client(base_url=address, trust_env=False, timeout=60)
            timed("read the class after a change", partial(read_class, root / "out"))
            for view in (*VIEWS, "answers?question=cliff_question"):
                timed(f"serve /{view}", partial(client.get, view))
            for view in VIEWS:
                timed(f"open /{view} in Chromium", partial(open_view, view), 5)
            server.shutdown()
        print(f"The gradebook is {(root / 'out' / store.FILE).stat().st_size / 1e6:.0f} MB.")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1000)
