"""Works out who handed in which files, from notebooks, folders and zips. Nothing is unpacked to disk."""

import hashlib
import io
import os
import unicodedata
import zipfile
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path, PurePosixPath

from grader.errors import UserError
from grader.intake.notebook import Unreadable

MAX_FILE = 150 << 20
MAX_ZIP_ENTRIES = 100_000
MAX_CANDIDATES = 20
CLUTTER = ("__MACOSX", "__pycache__", "site-packages", "node_modules")


@dataclass(frozen=True)
class File:
    """A file on disk, or one reached from it through zips."""

    parts: tuple[str, ...]  # its place in the class, starting with the student
    path: Path
    members: tuple[str, ...] = ()
    problem: str = ""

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
    given = [_given(path, out.resolve()) for path in paths]
    tops = [
        [_student(file) if len(file.parts) == 1 else "" for file in found if _is_notebook(file)] for _, found in given
    ]
    owners: defaultdict[str, set[str]] = defaultdict(set)
    for (owner, _), names in zip(given, tops):
        owners[names[0] if len(names) == 1 else ""].add(owner)
    for (owner, found), names in zip(given, tops):
        nameless = [n.lower() in titles or len(owners[n]) > 1 or (owner in known and n not in known) for n in names]
        if names and all(names) and all(nameless):
            found = [File((owner, *file.parts), file.path, file.members, file.problem) for file in found]
        for file in found:
            if len(file.parts) > 1 or _is_notebook(file) or file.problem:
                files[_student(file)][file.path.absolute(), file.members] = file
            else:
                loose.append(file.name)
    submissions = []
    for student, theirs in sorted(files.items()):
        own = sorted(theirs.values(), key=lambda file: file.parts)
        others = tuple(file.name for file in own if file.parts[-1] and not _is_candidate(file))
        submissions.append(Submission(student, tuple(filter(_is_candidate, own)), others[:5]))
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
    return _clean(owner), [inner for file in found for inner in (_unzipped(file) if _is_zip(file) else [file])]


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
        return [File(file.parts, file.path, file.members, f"The zip cannot be opened: {str(error).rstrip('.')}.")]
    found = [File((*parts, ""), file.path, file.members)] if parts else []
    for name in names:
        inner = [_clean(part) for part in PurePosixPath(name.replace("\\", "/")).parts if part not in ("/", "..")]
        if inner and not any(map(_is_clutter, inner)):
            place = (*parts, *inner, *([""] if name.endswith("/") else []))
            found.append(File(place, file.path, (*file.members, name)))
    return found


def _unwrapped(files: list[File], stem: str) -> list[File]:
    """Zipping a class's folder puts everything under that folder's name."""
    tops = {file.parts[0] for file in files}
    inside = {file.parts[1] for file in files if len(file.parts) > 1 and (_is_notebook(file) or _is_zip(file))}
    if len(tops) != 1 or not inside or (len(inside) == 1 and tops != {stem}):
        return files
    return [File(file.parts[1:], file.path, file.members) for file in files if any(file.parts[1:])]


@lru_cache(maxsize=2)
def _archive(file: File, pid: int) -> zipfile.ZipFile:
    """Kept open, as a class's zip is read once for each student. Processes must not share its position."""
    return zipfile.ZipFile(io.BytesIO(file.read()) if file.members else file.path)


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
