"""The public checks as pytest's items. A kit's test file takes them from here."""

import warnings
from collections.abc import Callable
from functools import cache
from pathlib import Path

import pytest

from grader.kit import saved, views
from grader.kit.cases import cases_of
from grader.kit.checker import Checker

RUNS = "runs_cleanly"  # the item for what is no check's business, such as changing an argument


class NotebookWarning(UserWarning):
    pass


def items(assignment: str, folder: Path) -> Callable[..., None]:
    cases = cases_of(assignment)
    titles = {
        name: {check.name: check.title for check in exercise.checks if not check.backs}
        for name, exercise in cases.exercises.items()
    }

    @cache
    def report(config: pytest.Config) -> saved.Report:
        checker = Checker(cases)
        config.add_cleanup(checker.sandbox.close)
        made = saved.Report(checker, saved.notebooks(folder))
        for words in [*made.notes(), *(words for words, lacking in made.staff_tasks() if lacking)]:
            warnings.warn_explicit(views.safe(words), NotebookWarning, assignment, 0)
        return made

    @pytest.mark.parametrize(("exercise", "check"), [(name, each) for name in titles for each in (RUNS, *titles[name])])
    def test(exercise: str, check: str, pytestconfig: pytest.Config) -> None:
        result, own = report(pytestconfig).result(exercise), titles[exercise]
        failed = {each.title for each in result.checks if not each.passed}
        if not result.checks or (failed - {*own.values()} if check == RUNS else own[check] in failed):
            age = f"\n\n{report(pytestconfig).age()}" if result.status == "blank" else ""
            pytest.fail(views.safe(result.message) + age, pytrace=False)

    return test
