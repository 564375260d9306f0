"""Finds, from inside a kernel, the notebook that the student will hand in."""

import importlib
import json
import os
import sys
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from grader.intake.pick import File
from grader.kit import saved
from grader.kit.checker import Text


@dataclass(frozen=True)
class Saved:
    files: Sequence[File]  # several, if the front end does not say which is open
    time: float


def find(folder: Path, variables: Mapping[str, object]) -> Saved | None:
    """`folder` is where the kernel started, and `variables` are the notebook's."""
    if "google.colab" in sys.modules:
        return _from_colab()
    # Jupyter's may be relative to the server's folder, and it is out of date once the notebook has been renamed.
    told = Path(str(variables.get("__vsc_ipynb_file__") or os.environ.get("JPY_SESSION_NAME", "")))
    path = next(filter(Path.is_file, (folder / told, folder / told.name)), folder)
    try:
        files = saved.notebooks(path)
        return Saved(files, min(file.path.stat().st_mtime for file in files)) if files else None
    except OSError:  # the folder has been moved
        return None


def _from_colab() -> Saved | None:
    """Colab keeps no file beside the kernel. The browser gives its own copy, as it stands now."""
    try:
        reply = importlib.import_module("google.colab._message").blocking_request("get_ipynb", timeout_sec=10)
        return Saved([Text(json.dumps(reply["ipynb"]).encode(), "as Colab has it now")], time.time())
    except Exception:  # the request is not a documented one, and a timeout gives None
        return None
