"""Lists and reads the files in folders and zips, within limits. Nothing is unpacked to disk."""

import contextlib
import io
import os
import stat
import unicodedata
import zipfile
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path, PurePosixPath

from grader.intake.downloads import Origin
from grader.intake.notebook import Unreadable

MAX_FILE = 150 << 20
MAX_ZIP_ENTRIES = 100_000
MAX_ZIP_INDEX = 16 << 20
MAX_ZIPS = 20  # inside one of a student's zips, at any depth
MAX_OTHERS = 5  # names kept of files that are not notebooks
NO_ORIGIN = Origin()
CLUTTER = ("__MACOSX", "__pycache__", "site-packages", "node_modules", "desktop.ini", "Thumbs.db")


@dataclass(frozen=True)
class File:
    """A file on disk, or one reached from it through zips."""

    parts: tuple[str, ...]  # its place in the class, starting with the student
    path: Path
    members: tuple[str, ...] = ()
    problem: str = ""
    origin: Origin = NO_ORIGIN
    size: int | None = None  # known for a .py file, unless it is a link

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


def walk(top: Path, out: Path | None = None) -> Iterator[File]:
    """What is under `top`, the nearest first, apart from the folder `out`."""
    waiting: deque[tuple[Path, tuple[str, ...]]] = deque([(top, ())])
    while waiting:
        folder, parts = waiting.popleft()
        try:
            entries = list(os.scandir(folder))
        except OSError as error:
            if not parts:
                raise
            yield File((*parts, ""), folder, problem=f"The folder cannot be opened: {error.strerror}.")
            continue
        for entry in entries:
            path, place = Path(entry), (*parts, clean(entry.name))
            if _is_clutter(entry.name):
                continue
            if entry.is_dir(follow_symlinks=False):
                if path.resolve() != out:
                    waiting.append((path, place))
                    yield File((*place, ""), path)  # so that an empty folder is still a student
            elif entry.is_file(follow_symlinks=False):
                yield File(place, path, size=_size(entry) if entry.name.endswith(".py") else None)
            elif not parts or is_notebook(File(place, path)):
                # A link could lead to a classmate's notebook, and a pipe would never end.
                yield File(place, path, problem="It is a link or a special file, and those are not followed.")


def _size(entry: os.DirEntry[str]) -> int | None:
    try:
        return entry.stat().st_size
    except OSError:
        return None


def opened(files: list[File]) -> list[File]:
    """With each zip replaced by what it holds, and so on for the zips among that."""
    found = []
    for file in files:
        held: list[File] = []
        waiting, zips = [file], 0
        while waiting and zips <= MAX_ZIPS and len(held) <= MAX_ZIP_ENTRIES:
            if is_zip(inner := waiting.pop()):
                waiting += unzipped(inner)
                zips += inner is not file
            else:
                held.append(inner)
        if waiting:
            problem = f"The zip holds more than {MAX_ZIPS} other zips or {MAX_ZIP_ENTRIES:,} files."
            held = [replace(file, problem=problem)]
        # A zip may hold a whole Python installation, and a few names are enough to say what was there.
        others = sorted((inner for inner in held if not is_candidate(inner)), key=lambda f: (not f.parts[-1], f.parts))
        found += [*filter(is_candidate, held), *others[:MAX_OTHERS]]
        found += [inner for inner in others[MAX_OTHERS:] if is_python(inner) or environment_of(inner)]  # for helpers.py
    return found


def unzipped(file: File) -> list[File]:
    """What is in the zip, as if it were a folder named without the .zip."""
    parts = (*file.parts[:-1], file.parts[-1][:-4]) if file.parts else ()
    try:
        entries = _archive(File((), file.path, file.members), os.getpid()).infolist()
        if len(entries) > MAX_ZIP_ENTRIES:
            raise Unreadable(f"it has more than {MAX_ZIP_ENTRIES:,} entries")
    except Exception as error:
        return [replace(file, problem=f"The zip cannot be opened: {str(error).rstrip('.')}.")]
    found = [replace(file, parts=(*parts, ""))] if parts else []
    for entry in entries:
        path = entry.filename.replace("\\", "/")
        with contextlib.suppress(UnicodeError):  # macOS writes UTF-8, but leaves it marked as the DOS code page
            path = path.encode("cp437").decode()
        inner = [clean(part) for part in PurePosixPath(path).parts if part not in ("/", "..")]
        if inner and not any(map(_is_clutter, inner)):
            place = (*parts, *inner, *([""] if path.endswith("/") else []))
            size = None if stat.S_ISLNK(entry.external_attr >> 16) else entry.file_size
            found.append(File(place, file.path, (*file.members, entry.filename), origin=file.origin, size=size))
    return found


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


def forget_zips() -> None:
    """A zip may have been replaced since it was last read."""
    _archive.cache_clear()


def _check_size(size: int) -> None:
    if size > MAX_FILE:
        raise Unreadable(f"The file is {size >> 20} MB, and the limit is {MAX_FILE >> 20} MB. Clear its outputs.")


def is_notebook(file: File) -> bool:
    # Browsers add .txt or .json to a download.
    name = file.parts[-1].lower()
    return name.endswith((".ipynb", ".ipynb.txt", ".ipynb.json")) and not name.endswith("-checkpoint.ipynb")


def is_candidate(file: File) -> bool:
    return is_notebook(file) or bool(file.problem)


def is_python(file: File) -> bool:
    return file.parts[-1].endswith(".py") and not file.problem


def environment_of(file: File) -> tuple[str, ...]:
    """The folder that this file shows to be a virtual environment, if it is such a file."""
    if "conda-meta" in file.parts:
        return file.parts[: file.parts.index("conda-meta")]
    return file.parts[:-1] if file.parts[-1] == "pyvenv.cfg" else ()


def is_zip(file: File) -> bool:
    return file.parts[-1].lower().endswith(".zip") and not file.problem


def _is_clutter(name: str) -> bool:
    return name.startswith(".") or name in CLUTTER


def clean(name: str) -> str:
    """One spelling for accents, which macOS stores apart from their letters, and no undecodable bytes."""
    return unicodedata.normalize("NFC", name.encode(errors="backslashreplace").decode())
