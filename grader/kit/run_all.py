"""Lets Run All go on through an unfinished notebook, so that it reaches every check.

A kernel drops the cells that are waiting when one ends in an error. It goes by the cell's result, which a hook can
clear once the error has been shown. An interrupt, or an error in a cell of the student's own, still stops the run.
"""

import traceback
from types import TracebackType
from typing import Any

from grader.intake.records import Outline
from grader.intake.syntax import key


class KeepGoing:
    def __init__(self, shell: Any, outline: Outline) -> None:
        self.trials = {key(source): names for source, names in outline.trials.items()}
        self.unset: dict[str, str] = {}  # what a lesson's cell would have set -> the stub that stopped it
        self.stub = ""  # the one that stopped the cell that is running
        shell.set_custom_exc((NotImplementedError, NameError), self._show)
        shell.events.register("post_run_cell", self._after)

    def _show(self, shell: Any, kind: type, error: Exception, trace: TracebackType, tb_offset: object = None) -> None:
        *_, (frame, _) = traceback.walk_tb(trace)
        if isinstance(error, NameError):
            self.stub = self.unset.get(error.name or "", "")
        elif frame.f_globals is shell.user_global_ns and not error.args:  # libraries raise it too
            self.stub = frame.f_code.co_qualname.replace(".<locals>", "")
        if self.stub:
            print(f"This cell needs `{self.stub}`, which is not written yet.")
        else:
            shell.showtraceback((kind, error, trace))

    def _after(self, result: Any) -> None:
        stub, self.stub = self.stub, ""
        if not result:
            return
        names = self.trials.get(key(result.info.raw_cell))
        for name in names or ():
            if stub:
                self.unset[name] = stub
            else:
                self.unset.pop(name, None)
        if isinstance(result.error_in_exec, Exception) and (stub or names is not None):
            result.error_in_exec = None
