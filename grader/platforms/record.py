"""Keeps the gradebooks in the staff repo's history, where nothing expires.

The workflow and every marker have a working copy under results/. Git cannot merge those, so `sync`
does, row by row, against a copy of what the repo held at their last sync.
"""

import contextlib
import shutil
import sqlite3
import tempfile
from pathlib import Path

from grader.errors import UserError
from grader.feedback import files
from grader.gradebook.standing import Standing
from grader.gradebook.store import FILE, Gradebook, opened
from grader.gradebook.term import Term
from grader.platforms.classroom import Homework, read
from grader.platforms.github import Failed, git
from grader.platforms.merge import merge

PART = 40 << 20  # GitHub refuses a file of over 100 MB, which a class's clips can reach
BASE = ".synced"
STAMP = ".graded"
TRIES = 5


def standings(work: Homework) -> list[Standing]:
    """The class as the working copy has it."""
    if not (work.results / FILE).exists():
        return []
    with opened(work.results, work.name) as book:
        return Term(book).standings()


def refresh(work: Homework) -> None:
    if (work.results / FILE).exists():
        with opened(work.results, work.name) as book:
            files.refresh(book)


def sync(root: Path, message: str) -> None:
    """Afterwards the working copies and the remote repo both hold all that either did."""
    read(root)  # so that nothing is committed in some other repo
    (root / "results").mkdir(exist_ok=True)
    (root / "results" / ".gitignore").write_text("*\n")
    kept = [name for name in ("record", "submissions") if (root / name).exists()]
    if kept and git(root, "status", "--porcelain", "--ignored", "--", *kept):
        git(root, "add", "--force", "--", *kept)
        git(root, "commit", "--message", message, "--", *filter(lambda name: git(root, "ls-files", name), kept))
    for tries_left in reversed(range(TRIES)):
        git(root, "pull", "--rebase", "--autostash")
        with tempfile.TemporaryDirectory() as temporary:
            stage = Path(temporary)
            try:
                changed = [work for work in read(root).homeworks if _stage(work, stage)]
            except sqlite3.DatabaseError as error:
                raise UserError(f"Cannot merge the gradebooks: {error}. Nothing was pushed.") from None
            commit = _commit(root, stage, changed, message)
            try:
                git(root, "push", "origin", f"{commit}:{git(root, 'symbolic-ref', 'HEAD')}")
            except Failed:
                if tries_left:
                    continue  # someone else may have pushed meanwhile
                raise
        git(root, "merge", "--ff-only", commit)
        for work in changed:
            _join(work, work.results / BASE)
            (work.results / STAMP).unlink(missing_ok=True)
        return


def _stage(work: Homework, stage: Path) -> bool:
    """Brings the working copy up to date. If it has more than the repo, writes a new record under `stage`."""
    if not any(work.record.glob(f"{FILE}.*")) and not (work.results / FILE).exists():
        return False
    theirs, base = stage / work.name, work.results / BASE
    _join(work, theirs)
    base.mkdir(parents=True, exist_ok=True)
    for folder in (theirs, base):
        Gradebook(folder, work.name).close()  # all three in today's format
    with contextlib.closing(Gradebook(work.results, work.name)) as book:
        ahead = merge(book.db, base / FILE, theirs / FILE)
        _join(work, base)
        if ahead:
            with contextlib.closing(sqlite3.connect(theirs / FILE)) as snapshot:
                book.db.backup(snapshot)
    if not ahead and not (work.results / STAMP).exists():
        return False
    refresh(work)
    record = stage / work.record.relative_to(work.root)
    work.record.mkdir(parents=True, exist_ok=True)
    shutil.copytree(work.record, record, ignore=shutil.ignore_patterns(f"{FILE}.*"))
    with (theirs / FILE).open("rb") as whole:
        for number, part in enumerate(iter(lambda: whole.read(PART), b"")):
            (record / f"{FILE}.{number:03}").write_bytes(part)
    for source, name in ((files.TABLE, files.TABLE), (STAMP, "graded")):
        if (work.results / source).exists():
            shutil.copyfile(work.results / source, record / name)
    return True


def _join(work: Homework, folder: Path) -> None:
    """Writes the repo's gradebook into `folder`."""
    folder.mkdir(parents=True, exist_ok=True)
    with (partial := folder / "partial").open("wb") as whole:
        for part in sorted(work.record.glob(f"{FILE}.*")):
            whole.write(part.read_bytes())
    partial.replace(folder / FILE)


def _commit(root: Path, stage: Path, changed: list[Homework], message: str) -> str:
    """Made apart from the branch, so that a push that fails leaves no commit there that git cannot merge."""
    if not changed:
        return git(root, "rev-parse", "HEAD")
    apart = {"GIT_DIR": git(root, "rev-parse", "--absolute-git-dir"), "GIT_INDEX_FILE": str(stage / "index")}
    git(stage, "read-tree", "HEAD", **apart)
    git(stage, "add", "--force", *(f"record/{work.name}" for work in changed), GIT_WORK_TREE=".", **apart)
    tree = git(stage, "write-tree", **apart)
    if tree == git(root, "rev-parse", "HEAD^{tree}"):
        return git(root, "rev-parse", "HEAD")
    return git(root, "commit-tree", tree, "-p", "HEAD", "-m", message)
