"""Says which of a student's .py files are helpers, which their notebook may import.

Only names and sizes decide it. Nothing here parses or runs a file: that is for the sandbox. The student's kit has
a copy of this module, so that their own check goes by the same rules.
"""

import contextlib
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

from grader.intake.files import File, environment_of, is_python, walk
from grader.intake.notebook import Unreadable

MAX_HELPERS = 100
MAX_BYTES = 500_000  # of them all
MAX_PATH = 200  # bytes, so that any file system takes it
MAX_LISTED = 10_000  # entries that `in_folder` looks at, as a notebook may lie in a home folder
KIT_FOLDER = "grader"
KIT_FILES = re.compile(r"test_.*|(conftest|autograder)\b.*")  # and their copies
INSTALLED = {"bin", "include", "lib", "lib64", "library", "scripts", "share", "tools"}  # in a virtual environment
COPY = re.compile(r"(\w+?)((?:[ _+]?\(\d{1,4}\)|-\d{1,4})+)\.py")  # Canvas's helpers-1.py, a browser's helpers (1).py


def among(files: Sequence[File]) -> tuple[File, ...]:
    """The helpers among one student's files. Past the limits, those nearest the top are kept."""
    environments = {folder for file in files if (folder := environment_of(file))}
    scripts = {file.parts: file for file in files if is_python(file) and not _is_installed(file, environments)}
    chosen: list[File] = []
    room = MAX_BYTES
    for file in sorted(_importable(scripts), key=lambda file: (len(file.parts), file.parts)):
        if KIT_FOLDER in file.parts[1:-1] or KIT_FILES.fullmatch(file.parts[-1]) or len(file.name.encode()) > MAX_PATH:
            continue
        if file.size is not None and file.size <= room and len(chosen) < MAX_HELPERS:
            chosen.append(file)
            room -= file.size
    return tuple(sorted(chosen, key=lambda file: file.parts))


def in_folder(folder: Path) -> tuple[File, ...]:
    """The helpers that the grader would find if this folder were handed in."""
    found = islice(walk(folder), MAX_LISTED)
    return among([replace(file, parts=("student", *file.parts)) for file in found])


def sources(files: Sequence[File]) -> dict[str, bytes]:
    """Each file's bytes, by its path inside the submission. One that cannot be read is left out."""
    found = {}
    for file in files:
        with contextlib.suppress(Unreadable, OSError):
            found[file.name] = file.read()
    return found


def _is_installed(file: File, environments: set[tuple[str, ...]]) -> bool:
    """Not all of the folder is passed over, since `python -m venv .` makes an environment of the student's own."""
    return any(name.lower() in INSTALLED and file.parts[:at] in environments for at, name in enumerate(file.parts))


def _importable(scripts: dict[tuple[str, ...], File]) -> list[File]:
    """The last copy of a file takes the name of the original, unless a file already has that name."""
    copies = []
    for file in scripts.values():
        if match := COPY.fullmatch(file.parts[-1]):
            numbers = [int(number) for number in re.findall(r"\d+", match[2])]
            copies.append((file.origin.upload, numbers, file.parts, (*file.parts[:-1], f"{match[1]}.py")))
    named = dict(scripts)
    for _, _, copy, original in sorted(copies, reverse=True):
        if original not in named:
            named[original] = replace(named.pop(copy), parts=original)
    return list(named.values())
