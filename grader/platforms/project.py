"""A copy of rlgrade and its solutions that pip can install, since no index has one."""

from pathlib import Path

from grader.course.assignment import PACKAGE, built_in, solutions

WORKFLOW = ".github/workflows/grades.yml"
OWN_COURSE = "course"


def files(course: Path | None, extras: str) -> dict[str, bytes]:
    """Laid out as the source tree is, so that one pyproject.toml serves both. `extras` is a folder beside this file."""
    installed = PACKAGE.parent / "rlgrade_project"
    top = installed if installed.is_dir() else PACKAGE.parent
    # The built-in course goes along with any other, which may reuse its checks.
    folders = {"grader/": PACKAGE, "solutions/": built_in(), "": Path(__file__).with_name(extras)}
    if course:
        folders[f"{OWN_COURSE}/"] = solutions(course)
    found = {name: (top / name).read_bytes() for name in ("pyproject.toml", WORKFLOW)}
    for prefix, folder in folders.items():
        found |= {prefix + path.relative_to(folder).as_posix(): path.read_bytes() for path in contents(folder)}
    return found


def contents(folder: Path) -> list[Path]:
    paths = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return sorted(folder / path for path in paths if not any(p.startswith((".", "__pycache__")) for p in path.parts))


def course_in(top: Path) -> Path | None:
    return top / OWN_COURSE if (top / OWN_COURSE).is_dir() else None
