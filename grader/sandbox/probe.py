"""Finds out whether this machine can confine a guest, in a tenth of the time that it takes to start a sandbox."""

import sys
import tempfile
from pathlib import Path

from grader.sandbox.host import Unavailable
from grader.sandbox.limits import Limits
from grader.sandbox.setup import Setup


def require_sandbox() -> None:
    """Prepares the walls, and does not enter them."""
    if sys.platform != "linux":
        raise Unavailable("the sandbox needs Linux")
    try:
        from grader.sandbox.confine import Walls  # fails without libseccomp

        Walls(Path(tempfile.gettempdir()), Setup([], Limits()))
    except (OSError, RuntimeError) as error:
        raise Unavailable(str(error)) from None
