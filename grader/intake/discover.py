"""Works out who handed in which files, from notebooks, folders and zips. Nothing is unpacked to disk."""

import contextlib
import hashlib
import io
import os
import re
import unicodedata
import zipfile
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path, PurePosixPath

from grader.errors import UserError
from grader.intake.downloads import CLONES, Origin, clone_prefix, from_lms
from grader.intake.notebook import Unreadable

MAX_FILE = 150 << 20
MAX_ZIP_ENTRIES = 100_000
MAX_ZIP_INDEX = 16 << 20
MAX_ZIPS = 20  # inside one of a student's zips, at any depth
MAX_CANDIDATES = 20
SCORES = "scores.csv"  # Classroom 50 leaves it beside the clones
NO_ORIGIN = Origin()
CLUTTER = ("__MACOSX", "__pycache__", "site-packages", "node_modules")


@dataclass(frozen=True)
class File:
    """A file on disk, or one reached from it through zips."""

    parts: tuple[str, ...]  # its place in the class, starting with the student
    path: Path
    members: tuple[str, ...] = ()
    problem: str = ""
    origin: Origin = NO_ORIGIN

    @property
    def name(self) -> str:
        return "/".join(self.parts[1:] or self.parts)

    def read(self) -> bytes:
        if self.problem:
            raise Unreadable(self.problem)
        if not self.members:
            _check_size(self.path.stat().st_size)
            return self.path.read_bytes()
        try:
            archive = _archive(File((), self.path, self.members[:-1]), os.getpid())
            entry = archive.getinfo(self.members[-1])
            _check_size(entry.file_size)
            if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise NotImplementedError("its compression is not the usual deflate")  # and has no bound
            with archive.open(entry) as member:
                return member.read(entry.file_size)
        except Unreadable:
            raise
        except Exception as error:  # zipfile has many for damaged and encrypted archives
            raise Unreadable(f"The file cannot be taken out of its zip: {str(error)[:200]}.") from None


@dataclass(frozen=True)
class Submission:
    student: str
    notebooks: tuple[File, ...]
    others: tuple[str, ...]  # names of files that are not notebooks
    origin: Origin = NO_ORIGIN

    def fingerprint(self) -> str:
        """Changes when anything does that could change the result."""
        digest = hashlib.sha256(repr(self.others if not self.notebooks else len(self.notebooks)).encode())
        for file in self.notebooks[:MAX_CANDIDATES]:
            try:
                content = hashlib.sha256(file.read()).hexdigest()
            except (Unreadable, OSError) as error:
                content = str(error)
            digest.update(repr((file.name, content)).encode())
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
    _archive.cache_clear()
    files: defaultdict[str, dict[tuple[Path, tuple[str, ...]], File]] = defaultdict(dict)
    loose = []
    given = [
        (owner, _opened(_by_student(download, name, titles, known)))
        for owner, found in (_given(path, out.resolve()) for path in paths)
        for name, download in _downloads(owner, found)
    ]
    given = _newest_uploads(given)
    tops = [
        [_student(file) if len(file.parts) == 1 else "" for file in found if _is_notebook(file)] for _, found in given
    ]
    owners: defaultdict[str, set[str]] = defaultdict(set)
    for (owner, _), names in zip(given, tops):
        owners[names[0] if len(names) == 1 else ""].add(owner)
    for (owner, found), names in zip(given, tops):
        nameless = [n.lower() in titles or len(owners[n]) > 1 or (owner in known and n not in known) for n in names]
        if names and all(names) and all(nameless):
            found = [replace(file, parts=(owner, *file.parts)) for file in found]
        for file in found:
            if len(file.parts) > 1 or _is_notebook(file) or file.problem:
                files[_student(file)][file.path.absolute(), file.members] = file
            else:
                loose.append(file.name)
    submissions = []
    for student, theirs in sorted(files.items()):
        own = sorted(theirs.values(), key=lambda file: file.parts)
        others = tuple(file.name for file in own if file.parts[-1] and not _is_candidate(file))
        origin = max((file.origin for file in own), key=lambda origin: (origin.upload, origin.lms))
        submissions.append(Submission(student, tuple(filter(_is_candidate, own)), others[:5], origin))
    return submissions, sorted(loose)


def _given(path: Path, out: Path) -> tuple[str, list[File]]:
    """The name of the folder or zip, and the files in it."""
    path = Path(os.path.abspath(path))
    top = File((_clean(path.name),), path)
    if path.is_dir():
        found, owner = list(_walk(path, out)), path.name
    elif _is_zip(top):
        found, owner = _unzipped(File((), path)), path.stem
        if found and not found[0].parts:
            raise UserError(f"{path}: {found[0].problem}")
        found = _unwrapped(found, owner)
    elif _is_notebook(top):
        found, owner = [top], path.parent.name
    else:
        raise UserError(f"{path} is not a notebook, a folder or a zip.")
    return _clean(owner), found


def _downloads(owner: str, files: list[File]) -> list[tuple[str, list[File]]]:
    """The class itself or, if it holds nothing but whole downloads, each of those.

    If anything else is there, these could be students' own folders, and no student may name another.
    """
    tops: defaultdict[str, list[File]] = defaultdict(list)
    for file in files:
        if len(file.parts) > 1 or _is_notebook(file) or _is_zip(file):
            tops[file.parts[0]].append(file)
    if from_lms(tops):
        return [(owner, files)]
    downloads = []
    for top, held in tops.items():
        if len(held[0].parts) == 1 and _is_zip(held[0]):
            top, held = top[:-4], _unzipped(held[0])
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


def _opened(files: list[File]) -> list[File]:
    """With each zip replaced by what it holds, and so on for the zips among that."""
    found = []
    for file in files:
        held: list[File] = []
        waiting, zips = [file], 0
        while waiting and zips <= MAX_ZIPS and len(held) <= MAX_ZIP_ENTRIES:
            if _is_zip(inner := waiting.pop()):
                waiting += _unzipped(inner)
                zips += inner is not file
            else:
                held.append(inner)
        if waiting:
            problem = f"The zip holds more than {MAX_ZIPS} other zips or {MAX_ZIP_ENTRIES:,} files."
            held = [replace(file, problem=problem)]
        # A zip may hold a whole Python installation, and a few names are enough to say what was there.
        others = sorted((inner for inner in held if not _is_candidate(inner)), key=lambda f: (not f.parts[-1], f.parts))
        found += [*filter(_is_candidate, held), *others[:5]]
    return found


def _walk(top: Path, out: Path) -> Iterator[File]:
    waiting: list[tuple[Path, tuple[str, ...]]] = [(top, ())]
    while waiting:
        folder, parts = waiting.pop()
        try:
            entries = list(os.scandir(folder))
        except OSError as error:
            if not parts:
                raise
            yield File((*parts, ""), folder, problem=f"The folder cannot be opened: {error.strerror}.")
            continue
        for entry in entries:
            path, place = Path(entry), (*parts, _clean(entry.name))
            if _is_clutter(entry.name):
                continue
            if entry.is_dir(follow_symlinks=False):
                if path.resolve() != out:
                    waiting.append((path, place))
                    yield File((*place, ""), path)  # so that an empty folder is still a student
            elif entry.is_file(follow_symlinks=False):
                yield File(place, path)
            elif not parts or _is_notebook(File(place, path)):
                # A link could lead to a classmate's notebook, and a pipe would never end.
                yield File(place, path, problem="It is a link or a special file, and those are not followed.")


def _unzipped(file: File) -> list[File]:
    """What is in the zip, as if it were a folder named without the .zip."""
    parts = (*file.parts[:-1], file.parts[-1][:-4]) if file.parts else ()
    try:
        names = _archive(File((), file.path, file.members), os.getpid()).namelist()
        if len(names) > MAX_ZIP_ENTRIES:
            raise Unreadable(f"it has more than {MAX_ZIP_ENTRIES:,} entries")
    except Exception as error:
        return [replace(file, problem=f"The zip cannot be opened: {str(error).rstrip('.')}.")]
    found = [replace(file, parts=(*parts, ""))] if parts else []
    for name in names:
        inner = [_clean(part) for part in PurePosixPath(name.replace("\\", "/")).parts if part not in ("/", "..")]
        if inner and not any(map(_is_clutter, inner)):
            place = (*parts, *inner, *([""] if name.endswith("/") else []))
            found.append(File(place, file.path, (*file.members, name), origin=file.origin))
    return found


def _unwrapped(files: list[File], stem: str) -> list[File]:
    """Zipping a class's folder puts everything under that folder's name."""
    tops = {file.parts[0] for file in files}
    inside = {file.parts[1] for file in files if len(file.parts) > 1 and (_is_notebook(file) or _is_zip(file))}
    if len(tops) != 1 or from_lms(tops) or CLONES.fullmatch(min(tops)):
        return files
    if not inside or (len(inside) == 1 and tops != {stem}):
        return files
    return [File(file.parts[1:], file.path, file.members) for file in files if any(file.parts[1:])]


class _Source(io.BufferedReader):
    """zipfile reads an index in one piece, and builds every entry before they can be counted."""

    opening = True

    def read(self, size: int | None = -1) -> bytes:
        if self.opening and (size or 0) > MAX_ZIP_INDEX:
            raise Unreadable(f"its list of entries is over {MAX_ZIP_INDEX >> 20} MB")
        return super().read(size)

    def __del__(self) -> None:
        self.close()


@lru_cache(maxsize=2)
def _archive(file: File, pid: int) -> zipfile.ZipFile:
    """Kept open, as a class's zip is read once for each student. Processes must not share its position."""
    source = _Source(io.BytesIO(file.read()) if file.members else io.FileIO(file.path))
    archive = zipfile.ZipFile(source)
    source.opening = False
    return archive


def _check_size(size: int) -> None:
    if size > MAX_FILE:
        raise Unreadable(f"The file is {size >> 20} MB, and the limit is {MAX_FILE >> 20} MB. Clear its outputs.")


def _student(file: File) -> str:
    name = file.parts[0]
    if len(file.parts) == 1:
        name = name[: max(name.lower().rfind(".ipynb"), name.lower().rfind(".zip"), 0) or None]
    return name.strip() or "_"


def _is_notebook(file: File) -> bool:
    # Browsers add .txt or .json to a download.
    name = file.parts[-1].lower()
    return name.endswith((".ipynb", ".ipynb.txt", ".ipynb.json")) and not name.endswith("-checkpoint.ipynb")


def _is_candidate(file: File) -> bool:
    return _is_notebook(file) or bool(file.problem)


def _is_zip(file: File) -> bool:
    return file.parts[-1].lower().endswith(".zip") and not file.problem


def _is_clutter(name: str) -> bool:
    return name.startswith(".") or name in CLUTTER


def _clean(name: str) -> str:
    """One spelling for accents, which macOS stores apart from their letters, and no undecodable bytes."""
    return unicodedata.normalize("NFC", name.encode(errors="backslashreplace").decode())
