"""The check in a running notebook.

The cells that have been run are read as if they were a notebook, and the answer runs in another process. So an endless
loop can be stopped on any system, and nothing touches the student's variables. What was run can differ from what is
handed in, so a plain pass is shown only when the saved notebook passes too.
"""

import contextlib
import re
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

from IPython.core.getipython import get_ipython
from IPython.display import display
from msgspec.structs import replace

from grader.errors import UserError
from grader.intake import notebook
from grader.intake.records import Statement
from grader.kit import CASES, KIT, cleanup, frontend, saved, views
from grader.kit.cases import cases_of
from grader.kit.checker import Checked, Checker, Text
from grader.kit.history import Execution, History
from grader.kit.run_all import KeepGoing
from grader.results import ExerciseResult

# When an answer crashes, real grading tries again after all the student's top-level code. A kernel's history may
# hold what must never run twice, such as deleting checkpoints, so here only settings get that turn.
SETTING = re.compile(r"[\w.]*\.(set\w+|makedirs|mkdir)\(|os\.environ|get_ipython|[!%]")
DIFFERS = (
    "The code that you ran passes, but this is the result of the saved notebook ({}), which is what gets graded. "
    "Look for a second definition further down, or for a cell that you changed or deleted after you ran it. "
    "Then save, and check again."
)
UNSAVED = "the saved notebook, which is what gets graded, does not pass yet"
UNSEEN = "the saved notebook, which is what gets graded, could not be found"


class _Started:
    """The checks of one assignment in this kernel."""

    def __init__(self, assignment: str) -> None:
        self.checker, self.folder, self.shell = Checker(cases_of(assignment)), Path.cwd(), get_ipython()
        self.cleanup = cleanup.remove_at_exit(self.checker.sandbox.folder)
        self.effects: set[str] = set()  # statements whose effects may still be in the guest
        self.history = History(self.shell, self.checker.cases.exercises) if self.shell else None
        if self.shell:
            KeepGoing(self.shell, self.checker.cases.outline)
        # A guest starts, and imports its libraries, while the student reads or types. If that fails, as on an
        # interrupt, nothing is shown, and the next check starts another.
        self.background = ThreadPoolExecutor(1)
        self.warming = self.background.submit(self.checker.warm_up)

    def check(self, name: str) -> views.Output:
        if name not in (known := self.checker.cases.exercises):
            raise UserError(f"There are no public checks of {name!r}. These have them: {', '.join(known)}.")
        try:
            wait([self.warming])
            return self._output(name)
        except KeyboardInterrupt:
            self.background.submit(self._end_guest)  # it got the interrupt too, perhaps in the middle of an import
            raise
        finally:
            self.warming = self.background.submit(self.checker.warm_up)  # in case the guest had to be stopped

    def _end_guest(self) -> None:
        if guest := self.checker.sandbox.last:
            guest.end()

    def _undo_effects(self, checked: Checked, name: str) -> None:
        """A guest forgets names, but not what `os.environ[...] = ...` did. It ends if such a statement has gone."""
        reading = checked.session.reading
        if not self.effects <= _texts(checked):
            self._end_guest()
            self.effects.clear()
        may_run = [*_program(name, checked), *(reading.statements[number] for number in reading.own)]
        self.effects |= {statement.source.text for statement in may_run if not statement.binds}

    def _output(self, name: str) -> views.Output:
        if not (self.shell and self.history and self.history.cells):  # a script, or a front end that keeps no history
            return views.output(saved.Report(self.checker, saved.notebooks(self.folder)).result(name))
        ran = _as_run(self.checker, self.history, self.folder)
        if not ran or name not in ran.session.reading.names:
            unrun = f"`{name}` is not defined yet. Run the cell that defines it, and then this one again."
            return views.output(ExerciseResult(name, "blank", unrun, 0, self.checker.cases.exercises[name].points))
        self._undo_effects(ran, name)
        result = ran.result(name)
        if result.status == "blank":
            result = replace(
                result, message=f"{result.message} Write your code, run its cell, and then this one again."
            )
        if result.status != "passed":
            return views.output(result)

        if not (found := frontend.find(self.folder, self.shell.user_ns)):
            return views.unconfirmed(name, UNSEEN, "Before you hand in, save it and run `rlgrade check` on it.")
        report = saved.Report(self.checker, found.files, self.folder)
        if report.checked:
            if _same_code(name, ran, report.checked) and self.effects <= _texts(report.checked):
                return views.output(result)
            self._undo_effects(report.checked, name)
        graded = report.result(name)
        if graded.status == "passed":
            return views.output(result)
        cells = [self.history.cells[part.cell] for part in result.code if part.cell in self.history.cells]
        if not _is_current(found, cells):
            return views.unconfirmed(name, UNSAVED, f"Save, then check again. {report.problem}".strip())
        why = DIFFERS.format(", ".join(file.name for file in found.files))
        return views.output(replace(graded, message=f"{why}\n\n{graded.message}"))


_started: dict[str, _Started] = {}  # the one in use comes last


def start(assignment: str) -> None:
    _started[assignment] = _started.pop(assignment) if assignment in _started else _Started(assignment)
    print(f"The checks of {assignment} are ready.")


def check(exercise: str) -> None:
    try:
        output = _current().check(getattr(exercise, "__name__", exercise))
    except UserError as error:
        print(error)
        return
    if get_ipython():
        display(output, raw=True)
    else:
        print(output["text/plain"])


def _current() -> _Started:
    """After a restart, a kit that holds one assignment needs no telling which it is."""
    if not _started:
        assignments = [path.stem for path in KIT.glob(CASES.format("*"))]
        if len(assignments) != 1:
            raise UserError("Run the notebook's first code cell, and then this one again.")
        _started[assignments[0]] = _Started(assignments[0])
    return [*_started.values()][-1]


def _as_run(checker: Checker, history: History, folder: Path) -> Checked | None:
    """None if no exercise's cell has been run."""
    try:
        checked = checker.read([Text(history.notebook())], others={}, folder=folder, label="the cell run as [{}]")
    except notebook.Unreadable:
        return None
    reading = checked.session.reading
    texts = {number: reading.statements[number].source.text for number in reading.own}
    settings = [number for number, text in texts.items() if SETTING.match(text)]
    named = {word for number in settings for word in re.findall(r"\w+", texts[number])}
    imports = [n for n, text in texts.items() if text.startswith(("import ", "from "))]
    own = [*settings, *(n for n in imports if named.intersection(reading.statements[n].binds))]
    # An earlier meaning of a name may here be an older draft of its cell.
    checked.session.reading = replace(reading, own=own, as_written={})
    return checked


def _same_code(name: str, ran: Checked, graded: Checked) -> bool:
    as_run, as_saved = ([statement.source.text for statement in _program(name, each)] for each in (ran, graded))
    return as_run == as_saved


def _texts(checked: Checked) -> set[str]:
    return {statement.source.text for statement in checked.session.reading.statements.values()}


def _program(name: str, checked: Checked) -> list[Statement]:
    reading = checked.session.reading
    numbers = reading.programs[name].statements if name in reading.programs else []
    return [reading.statements[number] for number in numbers]


def _is_current(found: frontend.Saved, cells: list[Execution]) -> bool:
    """Whether the notebook was saved after these cells ran, or holds them as they ran."""
    held: set[str] = set()
    for file in found.files:
        with contextlib.suppress(notebook.Unreadable):
            held |= {cell.source.strip() for cell in notebook.cells(file.read())}
    return all(cell.time < found.time or cell.source.strip() in held for cell in cells)
