"""The `rlgrade` that a kit installs: it finds the kit that a notebook belongs to, and runs that kit's own check.

pip copies this one file, so it imports nothing from `grader`, and goes on working when a kit is moved or deleted.
"""

import argparse
import glob
import os
import subprocess
import sys
from pathlib import Path

HELP = "Run the public checks on a saved notebook."
INTERRUPTED = 130  # the exit status that shells give


def path_argument() -> Path:
    parser = argparse.ArgumentParser("rlgrade")
    command = parser.add_subparsers(required=True, dest="command").add_parser("check", help=HELP, description=HELP)
    command.add_argument("notebook", type=Path, nargs="?", default=Path(), help="default: the one in this folder")
    path: Path = parser.parse_args().notebook
    return path


def kits(path: Path) -> list[Path]:
    """The nearest kit that holds this notebook or folder, and those in the two levels below it."""
    path = path.resolve()
    around = [*filter(_is_kit, (path, *path.parents))]
    below = (path / name for pattern in ("*/", "*/*/") for name in sorted(glob.glob(pattern, root_dir=path)))
    return [*around[:1], *filter(_is_kit, below)]


def hand_over(kit: Path, path: Path) -> int:
    """Cases hold only for the code that they were released with, so each kit runs its own. Returns the exit status."""
    command = [sys.executable, "-P", "-m", "grader.kit", "check", str(path.absolute())]
    with subprocess.Popen(command, env=os.environ | {"PYTHONPATH": str(kit)}) as process:
        try:
            return process.wait()
        except KeyboardInterrupt:  # it got the interrupt too, and says so
            return INTERRUPTED


def main() -> int:
    path = path_argument()
    if found := kits(path) or kits(Path.cwd()):
        return hand_over(found[0], path)
    print("rlgrade: Run this in the assignment's folder, which holds the folder `grader`.", file=sys.stderr)
    return 2


def _is_kit(folder: Path) -> bool:
    return os.path.exists(folder / "grader/__init__.py") and bool(glob.glob("grader/kit/*.cases", root_dir=folder))
