"""Keeps a student's check from using a library that their machine has and the grader may not."""

import builtins
import sys
from collections.abc import Collection
from importlib.machinery import PathFinder
from typing import Any

# Those that the notebooks promise, and what comes with them.
LIBRARIES = """
    IPython PIL dateutil grader gymnasium ipywidgets matplotlib mpl_toolkits numpy pandas pylab scipy tqdm
    typing_extensions
"""


def allow_only(more: Collection[str]) -> None:
    """In a guest. It binds the student's own imports, and not those of the libraries."""
    allowed, importing = {*LIBRARIES.split(), *more, *sys.stdlib_module_names}, builtins.__import__
    installed = [at for at in sys.path if at.endswith("-packages")]

    def checked(name: str, *args: Any, **kwargs: Any) -> Any:
        top, theirs = name.partition(".")[0], sys._getframe(1).f_code.co_filename.startswith("<cell ")
        if theirs and top not in allowed and PathFinder.find_spec(top, installed):
            raise ModuleNotFoundError(f"No module named {top!r}", name=top)
        return importing(name, *args, **kwargs)

    builtins.__import__ = checked
