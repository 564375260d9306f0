"""Removes a folder once this process has ended. Kernels are often killed, so it takes a second process."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path


def remove_at_exit(folder: Path) -> "subprocess.Popen[bytes]":
    """Keep the result: it waits for its input to close. Its own session spares it what is sent to the kernel's."""
    return subprocess.Popen(
        [sys.executable, "-I", "-S", __file__, folder],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd=folder.parent,
        start_new_session=True,
    )


if __name__ == "__main__":
    sys.stdin.read()
    for _ in range(50):  # Windows holds on to a folder until its last process is gone
        shutil.rmtree(sys.argv[1], ignore_errors=True)
        if not os.path.exists(sys.argv[1]):
            break
        time.sleep(0.1)
