"""Works out who handed in which files, from notebooks, folders and zips."""

import contextlib
import hashlib
import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from grader.errors import UserError
from grader.intake.downloads import CLONES, Origin, clone_prefix, from_lms
from grader.intake.files import (
    MAX_OTHERS,
    NO_ORIGIN,
    File,
    clean,
    forget_zips,
    is_candidate,
    is_notebook,
    is_zip,
    opened,
    unzipped,
    walk,
)
from grader.intake.helpers import among, sources
from grader.intake.notebook import Unreadable

MAX_CANDIDATES = 20
SCORES = "scores.csv"  # Classroom 50 leaves it beside the clones


@dataclass(frozen=True)
class Submission:
    student: str
    notebooks: tuple[File, ...]
    others: tuple[str, ...]  # names of files that are not notebooks
    origin: Origin = NO_ORIGIN
    helpers: tuple[File, ...] = ()  # the .py files that a notebook may import

    def fingerprint(self) -> str:
        """Changes when anything does that could change the result."""
        digest = hashlib.sha256(repr(self.others if not self.notebooks else len(self.notebooks)).encode())
        for file in self.notebooks[:MAX_CANDIDATES]:
            try:
                content = hashlib.sha256(file.read()).hexdigest()
            except (Unreadable, OSError) as error:
                content = str(error)
            digest.update(repr((file.name, content)).encode())
        for name, source in sorted(sources(self.helpers).items()):
            digest.update(repr((name, hashlib.sha256(source).hexdigest())).encode())
        return digest.hexdigest()


def discover(
    paths: Sequence[Path], titles: Collection[str], out: Path, known: Collection[str] = ()
) -> tuple[list[Submission], list[str]]:
    """The submissions, and the loose files that belong to nobody.

    Each path is a class, unless the notebooks at its top are named for no student. They are then
    one student's, whose name is that of the folder or zip. A notebook is named for no student if it
    has one of the assignment's `titles`, or the same name as the lone notebook of another path, or
    lies in the folder of a student who is `known` from an earlier run.
    """
    forget_zips()
    files: defaultdict[str, dict[tuple[Path, tuple[str, ...]], File]] = defaultdict(dict)
    loose = []
    given = [
        (owner, opened(_by_student(download, name, titles, known)))
        for owner, found in (_given(path, out.resolve()) for path in paths)
        for name, download in _downloads(owner, found)
    ]
    given = _newest_uploads(given)
    tops = [
        [_student(file) if len(file.parts) == 1 else "" for file in found if is_notebook(file)] for _, found in given
    ]
    owners: defaultdict[str, set[str]] = defaultdict(set)
    for (owner, _), names in zip(given, tops):
        owners[names[0] if len(names) == 1 else ""].add(owner)
    for (owner, found), names in zip(given, tops):
        nameless = [n.lower() in titles or len(owners[n]) > 1 or (owner in known and n not in known) for n in names]
        if names and all(names) and all(nameless):
            found = [replace(file, parts=(owner, *file.parts)) for file in found]
        for file in found:
            if len(file.parts) > 1 or is_notebook(file) or file.problem:
                files[_student(file)][file.path.absolute(), file.members] = file
            else:
                loose.append(file.name)
    return [_submission(student, theirs.values()) for student, theirs in sorted(files.items())], sorted(loose)


def of_one_student(student: str, folder: Path) -> Submission:
    """All that is in the folder, however it is laid out."""
    forget_zips()
    return _submission(student, opened([replace(file, parts=(student, *file.parts)) for file in walk(folder)]))


def _submission(student: str, files: Iterable[File]) -> Submission:
    own = sorted(files, key=lambda file: file.parts)
    notebooks = tuple(filter(is_candidate, own))
    others = tuple(file.name for file in own if file.parts[-1] and not is_candidate(file))
    origin = max((file.origin for file in own), key=lambda origin: (origin.upload, origin.lms), default=NO_ORIGIN)
    return Submission(student, notebooks, others[:MAX_OTHERS], origin, among(own) if notebooks else ())


def _given(path: Path, out: Path) -> tuple[str, list[File]]:
    """The name of the folder or zip, and the files in it."""
    path = Path(os.path.abspath(path))
    top = File((clean(path.name),), path)
    if path.is_dir():
        found, owner = list(walk(path, out)), path.name
    elif is_zip(top):
        found, owner = unzipped(File((), path)), path.stem
        if found and not found[0].parts:
            raise UserError(f"{path}: {found[0].problem}")
        found = _unwrapped(found, owner)
    elif is_notebook(top):
        found, owner = [top], path.parent.name
    else:
        raise UserError(f"{path} is not a notebook, a folder or a zip.")
    return clean(owner), found


def _downloads(owner: str, files: list[File]) -> list[tuple[str, list[File]]]:
    """The class itself or, if it holds nothing but whole downloads, each of those.

    If anything else is there, these could be students' own folders, and no student may name another.
    """
    tops: defaultdict[str, list[File]] = defaultdict(list)
    for file in files:
        if len(file.parts) > 1 or is_notebook(file) or is_zip(file):
            tops[file.parts[0]].append(file)
    if from_lms(tops):
        return [(owner, files)]
    downloads = []
    for top, held in tops.items():
        if len(held[0].parts) == 1 and is_zip(held[0]):
            top, held = top[:-4], unzipped(held[0])
        inside = [replace(file, parts=file.parts[1:]) for file in held if any(file.parts[1:])]
        ids = {student for student, _, _ in from_lms({file.parts[0] for file in inside}).values()}
        if len(ids) < 2 and not (CLONES.fullmatch(top) and clone_prefix(top, _folders(inside), (), ())):
            return [(owner, files)]
        downloads.append((top, inside))
    return downloads or [(owner, files)]


def _by_student(files: list[File], folder: str, titles: Collection[str], known: Collection[str]) -> list[File]:
    """With an id or a login in place of each name that a platform gave. A student who is known keeps their name."""
    named = from_lms({file.parts[0] for file in files if len(file.parts) > 1 or not file.name.endswith(".csv")})
    scores = [file for file in files if file.parts == (SCORES,)]
    logins = []
    with contextlib.suppress(Unreadable):  # they are in its first column
        logins = [login.decode() for file in scores for login in re.findall(rb"(?m)^[\w-]+", file.read())]
    prefix = clone_prefix(folder, _folders(files), logins, titles)
    placed = []
    for file in files:
        top, *rest = file.parts
        if top in named and _student(file) not in known:
            student, name, origin = named[top]
            file = replace(file, parts=(student, *([name] if name or not rest else []), *rest), origin=origin)
        elif prefix and rest and top.lower().startswith(prefix) and top not in known:
            file = replace(file, parts=(top[len(prefix) :], *rest))
        if not (prefix and file in scores):
            placed.append(file)
    return placed


def _folders(files: list[File]) -> set[str]:
    return {file.parts[0] for file in files if len(file.parts) > 1}


def _newest_uploads(given: list[tuple[str, list[File]]]) -> list[tuple[str, list[File]]]:
    """Of a student's files in several Canvas downloads, those of the download with their last upload."""
    uploads = sorted((f.origin.upload, n, f.parts[0]) for n, (_, files) in enumerate(given) for f in files)
    newest = {student: number for _, number, student in uploads}
    return [
        (owner, [file for file in files if not file.origin.upload or newest[file.parts[0]] == number])
        for number, (owner, files) in enumerate(given)
    ]


def _unwrapped(files: list[File], stem: str) -> list[File]:
    """Zipping a class's folder puts everything under that folder's name."""
    tops = {file.parts[0] for file in files}
    inside = {file.parts[1] for file in files if len(file.parts) > 1 and (is_notebook(file) or is_zip(file))}
    if len(tops) != 1 or from_lms(tops) or CLONES.fullmatch(min(tops)):
        return files
    if not inside or (len(inside) == 1 and tops != {stem}):
        return files
    return [replace(file, parts=file.parts[1:]) for file in files if any(file.parts[1:])]


def _student(file: File) -> str:
    name = file.parts[0]
    if len(file.parts) == 1:
        name = name[: max(name.lower().rfind(".ipynb"), name.lower().rfind(".zip"), 0) or None]
    return name.strip() or "_"
