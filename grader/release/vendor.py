"""Finds the grader's own modules that a kit needs. It gets the real ones, so nothing is written twice."""

import ast
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from grader.course.assignment import PACKAGE

# Its page of names would bring in the makers of the hidden cases.
EMPTIED = PACKAGE / "judge" / "__init__.py"


def modules(lesson: str) -> dict[str, str]:
    """By path: grader.kit and the guest, the packages that the `lesson` names, and all that those import."""
    waiting = [PACKAGE / "sandbox" / "guest.py"]
    for name in {"kit", "envs", *re.findall(r"(?m)^\s*(?:from|import) grader\.(\w+)", lesson)}:
        waiting += [*PACKAGE.glob(f"{name}/**/*.py"), *PACKAGE.glob(f"{name}.py")]
    found: dict[Path, str] = {}
    while waiting:
        if (path := waiting.pop()) not in found:
            found[path] = "" if path == EMPTIED else path.read_text(encoding="utf-8")
            waiting += [folder / "__init__.py" for folder in path.parents if folder.is_relative_to(PACKAGE)]
            waiting += _files(_imported(found[path]))
    return {path.relative_to(PACKAGE.parent).as_posix(): found[path] for path in sorted(found)}


def _imported(source: str) -> Iterator[str]:
    """At the top level only. What a function imports from outside its package is for staff's use of it."""
    for node in ast.parse(source).body:
        if isinstance(node, ast.ImportFrom):
            yield from (str(node.module), *(f"{node.module}.{alias.name}" for alias in node.names))
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


def _files(names: Iterable[str]) -> Iterator[Path]:
    for top, *parts in (name.split(".") for name in names):
        if top == PACKAGE.name:
            path = PACKAGE.joinpath(*parts)
            yield from filter(Path.is_file, (path.with_suffix(".py"), path / "__init__.py"))
