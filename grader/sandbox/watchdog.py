"""Watches a guest from outside, and kills it when it passes a limit that the kernel does not keep."""

import contextlib
import os
import threading
from pathlib import Path
from typing import IO

import psutil

from grader.sandbox import scratch
from grader.sandbox.limits import Limits

INTERVAL = 0.05


class Watchdog(threading.Thread):
    def __init__(self, pid: int, folder: Path, output: IO[bytes], limits: Limits) -> None:
        super().__init__(daemon=True)
        self.pid, self.folder, self.output, self.limits = pid, folder, output, limits
        self.requests = 0  # the host counts them, and each starts the clocks again
        self.waiting = self.dying = self.patient = False
        self.breach: str | None = None
        self.finished = threading.Event()
        self.start()

    def stored_too_much(self) -> str | None:
        if os.fstat(self.output.fileno()).st_size >= self.limits.disk:
            return "output"
        return "files" if scratch.is_overfull(self.folder, self.limits) else None

    def wait_for_death(self) -> None:
        """For when the guest's pipe has closed. If it closed the pipe itself and lives on, a limit ends it."""
        self.dying = True
        self.join()

    def run(self) -> None:
        request, begun, before, idle, libraries = -1, 0.0, 0.0, 0.0, 0
        if self.finished.wait(INTERVAL):
            return
        with contextlib.suppress(psutil.NoSuchProcess):
            process = psutil.Process(self.pid)
            while True:
                with process.oneshot():
                    cpu, threads = sum(process.cpu_times()[:2]), process.num_threads()
                    status, memory = process.status(), process.memory_info().rss
                if self.patient or not libraries:
                    libraries = memory
                if self.dying and status == psutil.STATUS_ZOMBIE and threads <= 1:
                    return
                # Windows calls a sleeping process "running".
                queued = psutil.POSIX and status in (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)
                if request != self.requests or self.patient:
                    request, begun, idle = self.requests, cpu, 0.0
                elif self.waiting and cpu == before and not queued:
                    idle += INTERVAL
                before = cpu
                used = {"cpu": cpu - begun, "total_cpu": cpu, "idle": idle, "threads": threads}
                used["memory"] = memory - libraries
                over = (name for name, amount in used.items() if amount > getattr(self.limits, name))
                self.breach = self.stored_too_much() or next(over, None)
                if self.breach:
                    process.kill()
                if self.breach or self.finished.wait(INTERVAL):
                    return
