"""Starts a new assignment from template/, or from a copy of a built-in one."""

import re
import secrets
import shutil
from pathlib import Path

from grader.course.assignment import built_in, find, folders, titles
from grader.course.master import parse
from grader.errors import UserError
from grader.release import kit
from grader.sandbox.visible import INSTALLED_SOLUTIONS


def new(name: str, course: Path, copy: str | None) -> Path:
    if not re.fullmatch(r"\w*[^\W\d_]\w*", name):
        raise UserError(f"{name!r} cannot name an assignment. Use letters, digits and underscores, as in 09_options.")
    if course.name == INSTALLED_SOLUTIONS:
        raise UserError("The built-in course is part of the installation. Give your own a folder with --course DIR.")
    folder = course / name
    if clashes := [other for other in [*folders(course), folder] if other.exists() and titles(other) & titles(folder)]:
        raise UserError(f"{clashes[0]} already has that name.")
    source = find(copy, built_in()) if copy else Path(__file__).with_name("template")
    shutil.copytree(source, folder, ignore=shutil.ignore_patterns("__pycache__", "samples.py"))
    if not (settings := course / "course.toml").exists():
        seed = secrets.randbelow(1 << 31)
        settings.write_text(f"# Every test case is drawn from this number. Keep it from students.\nseed = {seed}\n")
    kit.publish(parse(folder / "master.py"))
    return folder
