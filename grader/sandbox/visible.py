"""Which files a guest may read: Python and its libraries, less any secret that lies among them."""

import os
import sys
import sysconfig
from pathlib import Path

import gymnasium
import numpy

import grader

INSTALLED_SOLUTIONS = "rlgrade_solutions"
SYSTEM = """
    /lib /lib64 /usr/lib /usr/lib64 /etc/ld.so.cache /etc/localtime /usr/share/zoneinfo
    /dev/urandom /proc/cpuinfo /sys/devices/system/cpu
"""


def readable(secrets: list[Path]) -> tuple[list[Path], list[Path]]:
    """The paths that can be read whole, and the folders that can only be listed.

    Landlock can only allow, so a folder with a secret in it is allowed child by child. Python must
    still list such a folder to import from it.
    """
    packages = [Path(entry) for entry in sys.path if entry.endswith("-packages")]
    packages += [Path(module.__path__[0]).parent for module in (numpy, gymnasium)]
    roots = {
        path.resolve()
        for path in (
            *map(Path, SYSTEM.split()),
            *(Path(prefix, "lib") for prefix in (sys.prefix, sys.base_prefix)),
            Path(sysconfig.get_path("stdlib")),
            Path(grader.__path__[0]),
            *packages,
        )
        if path.exists()
    }
    hidden = {secret.resolve() for secret in secrets}
    hidden |= {folder / ".git" for secret in hidden for folder in secret.parents if (folder / ".git").exists()}
    for root in filter(Path.is_dir, roots):  # any installed copy, not only the one in use
        hidden.update(root.glob(INSTALLED_SOLUTIONS), root.glob(f"python*/*-packages/{INSTALLED_SOLUTIONS}"))
    holders = {folder for secret in hidden for folder in secret.parents}

    whole, listed, waiting = [], [], list(roots)
    while waiting:
        if (path := waiting.pop()) in hidden:
            continue
        if path in holders:
            listed.append(path)
            waiting += [Path(entry) for entry in os.scandir(path) if not entry.is_symlink()]
        else:
            whole.append(path)
    return whole, listed
