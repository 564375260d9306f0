"""Measures and empties a guest's scratch folder, whatever has been made in it."""

import os
from pathlib import Path

from grader.sandbox.limits import Limits


def is_overfull(folder: Path, limits: Limits) -> bool:
    count = size = 0
    waiting = [str(folder)]
    while waiting:
        try:
            with os.scandir(waiting.pop()) as entries:
                for entry in entries:
                    count += 1
                    size += entry.stat(follow_symlinks=False).st_size
                    if count > limits.files or size >= limits.disk:
                        return True
                    if entry.is_dir(follow_symlinks=False):
                        waiting.append(entry.path)
        except (FileNotFoundError, NotADirectoryError):
            continue  # the guest is still at work
        except OSError:
            return True  # a folder too deep or too closed to look into could hold anything
    return False


def empty(folder: Path) -> None:
    """Lifts each subfolder's entries to the top, since shutil.rmtree fails on deep or closed folders."""
    while entries := list(os.scandir(folder)):
        for entry in entries:
            if not entry.is_dir(follow_symlinks=False):
                os.unlink(entry)
                continue
            os.chmod(entry, 0o700)
            for inner in list(os.scandir(entry)):
                if inner.is_dir(follow_symlinks=False):
                    os.chmod(inner, 0o700)
                # Not os.urandom, which kernel.imitate has made predictable.
                os.rename(inner, folder / f"{entry.inode()}-{inner.inode()}-{id(inner)}")
            os.rmdir(entry)
