"""What the grader's pools of processes have in common."""

import multiprocessing
import os
import signal
import sys
import threading


def cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def follow_parent() -> None:
    """Leaves Ctrl-C to the parent, and ends this process when the parent ends, however it does."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def die_with(parent: multiprocessing.process.BaseProcess) -> None:
        parent.join()
        os._exit(1)

    threading.Thread(target=die_with, args=[multiprocessing.parent_process()], daemon=True).start()
