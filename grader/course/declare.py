"""What an assignment's checks.py and mistakes.py declare. docs/authoring.md describes each."""

import inspect
import runpy
import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

FILES = ("checks.py", "mistakes.py")
Edits = Mapping[str, str]
Function = Callable[..., Any]
Fault = str | Callable[[], str]  # words, or a way to get those that are costly and seldom shown
# Given a version of the solution, says how the student's answer differs from it, or None if it does not.
Finding = Callable[[Function], Fault | None]


@dataclass(frozen=True)
class Declared:
    exercises: tuple[str, ...]
    where: str


@dataclass(frozen=True)
class Check(Declared):
    name: str
    title: str
    advice: str
    run: Callable[[Any], Iterable[Finding]]
    weight: int
    backs: str | None


@dataclass(frozen=True)
class Variant(Declared):
    """The reference with some of its text replaced: a known mistake, or another right form."""

    name: str
    edits: Edits
    costs: tuple[str, ...] = ()  # the checks that a mistake loses; a right form loses none
    hint: str = ""


@dataclass(frozen=True)
class Lent(Declared):
    only_if: Function


@dataclass(frozen=True)
class Reused(Declared):
    assignment: str


_declared: list[Declared] = []


def check(exercises: str, weight: int = 1, backs: str | None = None) -> Callable[[Function], Function]:
    """Declares a check of the named exercises, titled by its docstring. It yields findings.

    The rest of the docstring is advice, shown when no other check fails and no known mistake fits.

    An exercise's points are shared among its checks by weight. A check that `backs` another has no
    points of its own: it tries everything at once, and costs that one's if nothing else was lost.
    """
    where, names = _caller(), _names(exercises)

    def declare(run: Function) -> Function:
        if not run.__doc__:
            raise ValueError(f"the check {run.__name__} needs a docstring, which students see as its title")
        if not inspect.isgeneratorfunction(run):
            raise TypeError(f"the check {run.__name__} must yield its findings")
        if weight < 1:
            raise ValueError(f"the weight of {run.__name__} must be at least 1")
        title, _, advice = inspect.cleandoc(run.__doc__).partition("\n")
        title, advice = title.rstrip("."), " ".join(advice.split())
        _declared.append(Check(names, where, run.__name__, title, advice, run, 0 if backs else weight, backs))
        return run

    return declare


def mistake(exercises: str, name: str, *, costs: str, edits: Edits, hint: str) -> None:
    """Declares a known mistake: the reference with each key of `edits` replaced by its value."""
    if not (costs.strip() and hint.strip()):
        raise ValueError(f"the mistake {name!r} needs a hint, and a check that it costs")
    _declared.append(Variant(_names(exercises), _caller(), name, edits, _names(costs), " ".join(hint.split())))


def also_right(exercises: str, name: str, *, edits: Edits) -> None:
    """Declares a right form that behaves differently from the reference."""
    _declared.append(Variant(_names(exercises), _caller(), name, edits))


def lend(exercises: str, only_if: Function = lambda *args, **kwargs: True) -> None:
    """Lets the reference stand in for a wrong answer when another answer calls it.

    The reference then runs in the judge on the student's arguments, so it must be quick and small on
    any that `only_if` accepts.
    """
    _declared.append(Lent(_names(exercises), _caller(), only_if))


def reuse(assignment: str, exercises: str) -> None:
    """Takes the checks, mistakes and sample answers of the same exercises in another assignment."""
    _declared.append(Reused(_names(exercises), _caller(), assignment))


def declarations(folder: Path) -> list[Declared]:
    try:
        for name in FILES:
            if (folder / name).exists():
                runpy.run_path(str(folder / name))
        return list(_declared)
    finally:
        _declared.clear()


def _names(text: str) -> tuple[str, ...]:
    if not isinstance(text, str) or not text.strip():
        raise TypeError('give the names as one string, as in @check("first second")')
    return tuple(text.replace(",", " ").split())


def _caller() -> str:
    frame = sys._getframe(2)
    return f"{frame.f_code.co_filename}:{frame.f_lineno}"
