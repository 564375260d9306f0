"""Takes from each student's repo the notebooks and helper files of the last push before their deadline.

Nothing is cloned or checked out. Files are chosen from a listing that gives their sizes, and read
one by one, so no hook, submodule, filter, link or large file of a student's reaches this machine.
"""

import csv
import io
import os
import re
import shutil
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from itertools import islice
from pathlib import Path

import msgspec

from grader.course.assignment import titles
from grader.errors import UserError
from grader.feedback.files import as_csv, write
from grader.intake import helpers
from grader.intake.discover import MAX_CANDIDATES
from grader.intake.files import CLUTTER, File, is_notebook
from grader.platforms.classroom import SETTINGS, Classroom, Homework
from grader.platforms.github import AT_ONCE, Entry, Failed, GitHub, Push, Repo

MAX_BYTES = 50 << 20  # of one student's notebooks. They are committed, and GitHub warns of larger files.
MAX_LATE_PUSHES = 30  # that are looked through for the one that brought the work
MINUTE = timedelta(minutes=1)  # as in the late policy, 23:59:30 meets a deadline of 23:59
SETTLING = timedelta(minutes=5)  # for a last-second push to show in GitHub's log


class Collected(msgspec.Struct):
    """A row of commits.csv."""

    student: str
    repo: str
    repo_id: int
    due_at: str
    closed_at: str
    commit: str = ""
    pushed_at: str = ""
    note: str = ""

    def is_current(self, work: Homework) -> bool:
        """False once the student's deadline has been moved."""
        return (self.due_at, self.closed_at) == _window(work, self.student)


class Chosen(msgspec.Struct):
    """What to take from one commit."""

    notebooks: list[Entry] = []
    helpers: dict[str, Entry] = {}  # by the path that each is imported from


def collected(work: Homework) -> dict[int, Collected]:
    """By the repo's id, which outlasts a new name."""
    if not (path := work.commits).exists():
        return {}
    try:
        rows = csv.DictReader(io.StringIO(path.read_text(encoding="utf-8-sig")))
        return {row.repo_id: row for row in msgspec.convert(list(rows), list[Collected], strict=False)}
    except ValueError as error:
        raise UserError(f"{path} is not as rlgrade wrote it ({error}). Restore it with git.") from None


def collect(room: Classroom, github: GitHub) -> Iterator[tuple[str, bool]]:
    """Yields what there is to tell, and whether it is a failure. The next run takes up what failed."""
    repos, ours = github.repos(), os.environ.get("GITHUB_REPOSITORY", "").lower()
    theirs: dict[Homework, list[Repo]] = {work: [] for work in room.homeworks}
    for repo in repos:
        if repo.full_name.lower() == ours:
            if repo.visibility != "private":
                raise UserError(f"{repo.full_name} is {repo.visibility}, and it holds the solutions. Make it private.")
        elif not repo.is_template and (fits := [work for work in theirs if repo.name.lower().startswith(work.prefix)]):
            theirs[max(fits, key=lambda work: len(work.prefix))].append(repo)
    for work, found in theirs.items():
        if not work.rules.final:
            yield from _collect(work, found, github)


def _collect(work: Homework, repos: list[Repo], github: GitHub) -> Iterator[tuple[str, bool]]:
    rows, now = collected(work), datetime.now(UTC) - SETTLING
    owners = {row.student: row.repo_id for row in rows.values()}
    due = []
    for repo in repos:
        student = rows[repo.id].student if repo.id in rows else _plain(repo.name[len(work.prefix) :].lower())
        if owners.setdefault(student, repo.id) != repo.id:
            yield f"{repo.name} is a second repo for {student}. To take it, delete their row in commits.csv.", True
        elif work.rules.closes(student) <= now and not (repo.id in rows and rows[repo.id].is_current(work)):
            due.append((student, repo))
    if work.rules.deadline <= now:
        if not owners:
            yield f"{work.name}: the token sees no repo in {github.org} whose name starts with {work.prefix}", True
        for name in work.rules.extensions:
            if name.lower() not in owners:
                yield f"{SETTINGS}: {name} has an extension for {work.name}, but no repo {work.prefix}{name}.", True
    taken = 0
    with ThreadPoolExecutor(AT_ONCE) as pool:
        for repo, future in [
            (repo, pool.submit(_take, work, student, repo, rows.get(repo.id), github)) for student, repo in due
        ]:
            try:
                row = rows[repo.id] = future.result()
            except (Failed, msgspec.DecodeError) as error:
                yield f"{repo.name} was not collected. {error}", True
                continue
            taken += 1
            if row.note:
                yield f"{repo.name}: {row.note}", False
    if taken:
        ordered = map(msgspec.structs.astuple, sorted(rows.values(), key=lambda row: row.student))
        work.record.mkdir(parents=True, exist_ok=True)
        write(work.commits, as_csv([Collected.__struct_fields__, *ordered]))
    yield f"{work.name}: collected {taken} now, and {len(rows)} of {len(owners)} repos in all.", False


def _take(work: Homework, student: str, repo: Repo, earlier: Collected | None, github: GitHub) -> Collected:
    row = Collected(student, repo.full_name, repo.id, *_window(work, student))
    push, chosen, row.note = _handed_in(work, student, repo, github)
    if push:
        row.commit, row.pushed_at = push.after, _utc(push.timestamp)
    files = {name: github.read(repo, file) if file.size else b"" for name, file in _places(chosen).items()}
    folder = work.submissions / student
    if earlier and not files and any(folder.rglob("*.ipynb")):
        row.commit, row.pushed_at = earlier.commit, earlier.pushed_at
        row.note += " The notebook that was collected earlier still counts."
        return row
    if folder.exists():
        shutil.rmtree(folder)
    for name, data in (files or {".keep": b""}).items():  # git keeps no empty folder
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return row


def _places(chosen: Chosen) -> dict[str, Entry]:
    """Where each file goes in the student's folder. The repo's folders are kept only if imports could need them."""
    wanted = [(file.path[: file.path.lower().rindex(".ipynb")], ".ipynb", file) for file in chosen.notebooks]
    wanted += [(path.removesuffix(".py"), ".py", file) for path, file in chosen.helpers.items()]
    places: dict[str, Entry] = {}
    for stem, suffix, file in wanted:
        parts = stem.split("/") if chosen.helpers and len(stem) <= helpers.MAX_PATH else [stem]
        name = "/".join(map(_plain, parts))
        while (name + suffix).lower() in map(str.lower, places):
            name += "_"
        places[name + suffix] = file
    return places


def _handed_in(work: Homework, student: str, repo: Repo, github: GitHub) -> tuple[Push | None, Chosen, str]:
    """The last push in time. If it is late but left the work alone, then the earlier one that brought it."""
    due, closes = work.rules.due(student) + MINUTE, work.rules.closes(student) + MINUTE
    pushes = (push for push in github.pushes(repo) if push.timestamp < closes)
    if not (push := next(pushes, None)):
        return None, Chosen(), "Nothing was pushed to the default branch in time."
    chosen, note = _chosen(work, github.files(repo, push.after))
    for earlier in islice(pushes, MAX_LATE_PUSHES if push.timestamp >= due else 0):
        if _chosen(work, github.files(repo, earlier.after))[0] != chosen:
            break
        if (push := earlier).timestamp < due:
            break
    return push, chosen, note


def _chosen(work: Homework, files: list[Entry]) -> tuple[Chosen, str]:
    """With a note on any notebooks that are left."""
    seen = {f.path: f for f in files if not any(part.startswith(".") or part in CLUTTER for part in f.path.split("/"))}
    notebooks, note = _notebooks(work, list(seen.values()))
    listed = [File(("student", *path.split("/")), Path(), (path,), size=file.size) for path, file in seen.items()]
    found = helpers.among(listed) if notebooks else ()
    return Chosen(notebooks, {helper.name: seen[helper.members[0]] for helper in found}), note


def _notebooks(work: Homework, files: list[Entry]) -> tuple[list[Entry], str]:
    """Those to take, and a note on any that are left."""
    notebooks = [file for file in files if is_notebook(File((file.path,), Path()))]
    if not notebooks:
        return [], "The commit has no notebook. Links and submodules are not followed."
    limit = f"The commit is over the limit of {MAX_CANDIDATES} notebooks or {MAX_BYTES >> 20} MB of them"
    named = [file for file in notebooks if file.path.lower().removesuffix(".ipynb") in titles(work.folder)]
    for chosen, note in ((notebooks, ""), (named, f"{limit}, so only the one with the assignment's name was taken.")):
        if 0 < len(chosen) <= MAX_CANDIDATES and sum(file.size for file in chosen) <= MAX_BYTES:
            return chosen, note
    return [], f"{limit}, so none was taken."


def _plain(name: str) -> str:
    """A name that is safe in git, in an artifact, in a spreadsheet and on every system that staff may clone to."""
    name = re.sub(r"[^A-Za-z0-9_-]", "_", name)[-100:]
    return f"_{name}" if name in CLUTTER or re.fullmatch(r"(?i)|-.*|con|prn|aux|nul|(com|lpt)\d", name) else name


def _window(work: Homework, student: str) -> tuple[str, str]:
    return _utc(work.rules.due(student)), _utc(work.rules.closes(student))


def _utc(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat()
