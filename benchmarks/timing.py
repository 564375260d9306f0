"""Times whole commands, start-up included."""

import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from grader.processes import cores

CORES = cores()
RLGRADE = Path(sys.executable).with_name("rlgrade")


def side_by_side(commands: Sequence[Sequence[object]], **options: Any) -> float:
    """Wall seconds until all have ended."""
    started = time.monotonic()
    options |= {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    running = [subprocess.Popen(list(map(str, command)), **options) for command in commands]
    if failed := [process.args for process in running if process.wait()]:
        raise RuntimeError(f"{failed[0]!r} failed")
    return time.monotonic() - started


def grading(name: str, submissions: Path, out: Path, *options: object) -> list[object]:
    return [RLGRADE, "grade", name, submissions, "--out", out, *options]
