"""A staff repo: how it is set up, its settings, and where each assignment's files lie."""

import hashlib
import shutil
import tomllib
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Annotated

import msgspec

from grader.course.assignment import PACKAGE, find, solutions
from grader.errors import UserError
from grader.gradebook.policy import Policy
from grader.platforms import project

SETTINGS = "classroom.toml"
Moment = Annotated[datetime, msgspec.Meta(tz=True)]


class Rules(msgspec.Struct, forbid_unknown_fields=True):
    prefix: Annotated[str, msgspec.Meta(pattern=r"^[\w.-]+$")]
    deadline: Moment
    extensions: dict[str, Moment] = {}
    late_until: Moment | None = None
    penalty: str = ""
    cap: str = ""
    publish: bool = True
    final: bool = False  # nothing more is collected or graded

    def __post_init__(self) -> None:
        if any(when <= self.deadline for when in (*self.extensions.values(), self.late_until) if when):
            raise ValueError("late_until and each extension must be after the deadline")
        if self.penalty and not self.late_until:
            raise ValueError("A penalty needs late_until, as later pushes are otherwise not collected")
        policy = Policy(self.deadline.isoformat(), "UTC").changed(penalty=self.penalty, cap=self.cap)
        self.penalty, self.cap = policy.penalty, policy.cap

    def due(self, student: str) -> datetime:
        return next((when for name, when in self.extensions.items() if name.lower() == student), self.deadline)

    def closes(self, student: str) -> datetime:
        """An extension moves the late window with it."""
        return self.due(student) + ((self.late_until or self.deadline) - self.deadline)


class Settings(msgspec.Struct, forbid_unknown_fields=True):
    gpu_runner: str | list[str] = []
    assignments: dict[str, object] = {}


@dataclass(frozen=True)
class Homework:
    """One assignment as this class has it."""

    root: Path
    folder: Path  # its solutions
    rules: Rules = field(compare=False)

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def prefix(self) -> str:
        return self.rules.prefix.lower().removesuffix("-") + "-"

    @property
    def submissions(self) -> Path:
        return self.root / "submissions" / self.name

    @property
    def record(self) -> Path:
        """What git keeps."""
        return self.root / "record" / self.name

    @property
    def commits(self) -> Path:
        return self.record / "commits.csv"

    @property
    def results(self) -> Path:
        """The working copy of the record, which git ignores."""
        return self.root / "results" / self.name

    def stamp(self) -> str:
        """Changes with anything that calls for grading. Unlike the gradebook's own hashes, it needs no torch."""
        digest = hashlib.sha256(msgspec.json.encode(msgspec.structs.replace(self.rules, publish=True)))
        digest.update(self.commits.read_bytes() if self.commits.exists() else b"")
        for folder in (PACKAGE, solutions(None), self.folder.parent, self.submissions):
            for path in project.contents(folder):
                digest.update(path.relative_to(folder).as_posix().encode() + hashlib.sha256(path.read_bytes()).digest())
        return digest.hexdigest()

    def is_graded(self) -> bool:
        path = self.record / "graded"
        return path.exists() and (self.rules.final or path.read_text() == self.stamp())


@dataclass(frozen=True)
class Classroom:
    root: Path
    gpu_runner: list[str]
    homeworks: list[Homework]


def read(root: Path) -> Classroom:
    where = ""
    try:
        settings = msgspec.convert(tomllib.loads((root / SETTINGS).read_text(encoding="utf-8-sig")), Settings)
        homeworks = []
        for name, rules in settings.assignments.items():
            where = f", under [assignments.{name}]"
            folder = find(name, solutions(project.course_in(root)))
            homeworks.append(Homework(root, folder, msgspec.convert(rules, Rules)))
    except FileNotFoundError:
        raise UserError(f"There is no {SETTINGS} here. Run this in the repo that `rlgrade staff setup` made.") from None
    except (ValueError, UserError) as error:
        hint = " Write a time with its offset from UTC, as in 2027-02-01T23:59:00-05:00." * ("datetime" in str(error))
        raise UserError(f"{SETTINGS}{where}: {str(error).rstrip('.')}.{hint}") from None
    if len({work.name for work in homeworks}) + len({work.prefix for work in homeworks}) < 2 * len(homeworks):
        raise UserError(f"{SETTINGS}: two entries have the same assignment or the same prefix.")
    labels = [settings.gpu_runner] if isinstance(settings.gpu_runner, str) else settings.gpu_runner
    return Classroom(root, list(filter(None, labels)), homeworks)


def set_up(root: Path, course: Path | None, overwrite: bool) -> None:
    files = project.files(course, "staff_repo")
    if root.resolve() == PACKAGE.resolve().parent:
        raise UserError(f"{root} holds the rlgrade that is running. Set the staff repo up in a folder of its own.")
    if (root / "grader").exists() and not (root / "grader" / "platforms").exists():
        raise UserError(f"{root} has a folder `grader` that is not a staff repo's. Choose a folder of its own.")
    # The staff's own from then on. course.toml has their seed.
    files[".gitignore"] = b"__pycache__/\n.venv/\n"
    files[".gitattributes"] = b"# Other line ends would count as changes, and cause a regrade.\n* -text\n"
    for name in (SETTINGS, "README.md", ".gitignore", ".gitattributes", "solutions/course.toml"):
        if (root / name).exists():
            del files[name]
    for name, data in files.items():
        if not overwrite and (root / name).exists() and (root / name).read_bytes() != data:
            raise UserError(f"{root / name} exists and differs. Add --force to replace it; the grades are kept.")
    if overwrite and (root / "grader").exists():
        shutil.rmtree(root / "grader")
    for name, data in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(data)
