"""Other processes, so that no notebook can stall the page or take its memory."""

import multiprocessing
import threading
from concurrent.futures import Future, ProcessPoolExecutor
from importlib import import_module
from typing import Any

from grader.intake.copies import limited
from grader.processes import follow_parent


class Helper:
    """Calls the functions of one module, one at a time. Only its own process imports that module."""

    def __init__(self, module: str, seconds: int) -> None:
        self.module, self.seconds, self.lock = module, seconds, threading.Lock()
        self.pool: ProcessPoolExecutor | None = None

    def start(self, function: str, *args: object) -> "Future[Any]":
        self.pool = self.pool or ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), follow_parent)
        return self.pool.submit(_call, self.module, function, args, self.seconds)

    def call(self, function: str, *args: object) -> Any:
        """None if it failed, or went over its limits."""
        with self.lock:
            try:
                return self.start(function, *args).result()
            except Exception:
                self.close()
                return None

    def close(self) -> None:
        if pool := self.pool:
            self.pool = None
            for process in list(pool._processes.values()):  # there is no public way before Python 3.14
                process.kill()
            pool.shutdown(cancel_futures=True)


def _call(module: str, function: str, args: tuple[object, ...], seconds: int) -> Any:
    call = getattr(import_module(module), function)
    with limited(seconds):
        return call(*args)
