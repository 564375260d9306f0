"""The check in a running notebook.

The cells that have been run so far are read as if they were a notebook, and the answer runs in another process.
So an endless loop can be stopped on any system, and nothing touches the student's variables.
"""

import atexit
import json
import re
import threading
from pathlib import Path

from IPython.core.getipython import get_ipython
from IPython.display import display
from msgspec.structs import replace

from grader.errors import UserError
from grader.intake.notebook import MAX_CODE, Unreadable
from grader.kit import saved, views
from grader.kit.cases import cases_of
from grader.kit.checker import Checker, Text
from grader.results import ExerciseResult

# When an answer crashes, real grading tries again after all the student's top-level code. A kernel's history may
# hold what must never run twice, such as deleting checkpoints, so here only settings get that turn.
SETTING = re.compile(r"[\w.]*\.(set\w+|makedirs|mkdir)\(|os\.environ|get_ipython|[!%]")


class _Started:
    def __init__(self, assignment: str) -> None:
        self.checker = Checker(cases_of(assignment))
        atexit.register(self.checker.sandbox.close)
        self.warm_up()

    def warm_up(self) -> None:
        """A guest starts, and imports its libraries, while the student reads or types."""
        self.warming = threading.Thread(target=self.checker.warm_up, daemon=True)
        self.warming.start()


_started: dict[str, _Started] = {}


def start(assignment: str) -> None:
    _started[assignment] = _started.pop(assignment) if assignment in _started else _Started(assignment)
    print(f"The checks of {assignment} are ready.")


def check(exercise: str) -> None:
    if not _started:
        raise UserError("Run the notebook's first code cell, and then this one again.")
    started = [*_started.values()][-1]
    name, known = getattr(exercise, "__name__", exercise), started.checker.cases.exercises
    if name not in known:
        raise UserError(f"There are no public checks of {name!r}. These have them: {', '.join(known)}.")
    started.warming.join()
    result = _result(started.checker, name)
    started.warm_up()  # in case the guest had to be stopped
    if get_ipython():
        display({"text/plain": views.text(result), "text/html": views.html(result)}, raw=True)
    else:
        print(views.text(result))


def _result(checker: Checker, name: str) -> ExerciseResult:
    shell, points = get_ipython(), checker.cases.exercises[name].points
    unrun = f"`{name}` is not defined yet. Run the cell that defines it, and then this one again."
    history = shell.history_manager.input_hist_raw[1:] if shell and shell.history_manager else []
    if not history:  # a script, or a front end that keeps none
        return saved.Report(checker, saved.notebooks(Path.cwd())).result(name)
    try:
        checked = checker.read([Text(_notebook(history))], others={})
    except Unreadable:
        return ExerciseResult(name, "blank", unrun, 0, points)
    reading = checked.session.reading
    if name not in reading.names:
        return ExerciseResult(name, "blank", unrun, 0, points)
    texts = {number: reading.statements[number].source.text for number in reading.own}
    settings = [number for number, text in texts.items() if SETTING.match(text)]
    named = {word for number in settings for word in re.findall(r"\w+", texts[number])}
    imports = [n for n, text in texts.items() if text.startswith(("import ", "from "))]
    own = [*settings, *(n for n in imports if named.intersection(reading.statements[n].binds))]
    # An earlier meaning of a name is here an older draft of its cell.
    checked.session.reading = replace(reading, own=own, as_written={})
    result = checked.result(name)
    if result.status == "blank":
        return replace(result, message=f"{result.message} Write your code, run its cell, and then this one again.")
    return result


def _notebook(history: list[str]) -> bytes:
    """Each cell keeps the number that the notebook shows beside it. Repeats, and what is too old, are blanked."""
    last, room, cells = {source: number for number, source in enumerate(history)}, MAX_CODE, []
    for number, source in reversed(list(enumerate(history))):
        kept = source if last[source] == number and len(source) <= room else ""
        room -= len(kept)
        cells.append({"cell_type": "code", "source": kept})
    return json.dumps({"cells": cells[::-1]}).encode()
