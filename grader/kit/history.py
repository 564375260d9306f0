"""The cells that a kernel has run, less those that have since been rewritten or deleted."""

import json
import re
import time
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from grader.intake.notebook import MAX_CODE

DEFINITION = re.compile(r"^(?:def|class)[ \t]+(\w+)", re.MULTILINE)


@dataclass(frozen=True)
class Execution:
    source: str
    cell_id: str | None  # not every front end sends one
    time: float


class History:
    """Follows an IPython shell. `cells` are keyed by the run count that the notebook shows beside each."""

    def __init__(self, shell: Any, exercises: Collection[str]) -> None:
        self.shell, self.exercises = shell, exercises
        self.cells: dict[int, Execution] = {}
        self.count = 0
        for source in shell.history_manager.input_hist_raw[1:] if shell.history_manager else ():
            self._add(source, None)
        shell.events.register("pre_run_cell", self._before)
        shell.events.register("post_run_cell", self._after)

    def notebook(self) -> bytes:
        """As an .ipynb file, in which each cell's position is its run count. What is too old to fit is left blank."""
        sources, room = [""] * self.count, MAX_CODE
        for count, cell in reversed(self.cells.items()):
            if len(cell.source) <= room:
                sources[count - 1] = cell.source
                room -= len(cell.source)
        return json.dumps({"cells": [{"cell_type": "code", "source": source} for source in sources]}).encode()

    def _before(self, info: Any) -> None:
        if not info.store_history:  # a front end's own code, or the body of a magic such as %%capture
            return
        # JupyterLab and VS Code send cellId, and Colab its own. Only JupyterLab tells of deleted cells.
        request = getattr(self.shell, "parent_header", {}).get("metadata", {})
        cell_id = request.get("cellId") or request.get("colab", {}).get("cell_id")
        gone = {cell_id, *request.get("deletedCells", ())} - {None}
        self.cells = {count: cell for count, cell in self.cells.items() if cell.cell_id not in gone}
        if info.raw_cell.strip():
            self._add(info.raw_cell, cell_id)

    def _after(self, result: Any) -> None:
        if result and not result.info.raw_cell.strip():  # IPython announces an empty cell only afterwards
            self._before(result.info)

    def _add(self, source: str, cell_id: str | None) -> None:
        self.cells = {
            count: cell
            for count, cell in self.cells.items()
            if (cell.cell_id and cell_id) or not self._is_draft(cell.source, source)
        }
        self.count += 1
        self.cells[self.count] = Execution(source, cell_id, time.time())

    def _is_draft(self, earlier: str, later: str) -> bool:
        """A guess, for when ids cannot tell: do the two define one exercise, or open with a comment that names it?"""
        earlier, later = earlier.strip(), later.strip()
        names = set(DEFINITION.findall(later))
        heading = later.partition("\n")[0]
        if heading.startswith("#") and heading == earlier.partition("\n")[0]:
            names.update(re.findall(r"\w+", heading))
        return earlier == later or bool(names.intersection(DEFINITION.findall(earlier), self.exercises))
