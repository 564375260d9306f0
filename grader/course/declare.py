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
# Given a version of the solution, says how the student's answer differs from it (see judge/faults.py), or gives None.
Finding = Callable[[Function], object]
SIZES = ("minor", "slip", "major")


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
    follows: tuple[str, ...] = ()
    own_title: bool = False


@dataclass(frozen=True)
class Variant(Declared):
    """The reference with some of its text replaced: a known mistake, or another right form."""

    name: str
    edits: Edits
    costs: tuple[str, ...] = ()  # the checks that a mistake loses; a right form loses none
    hint: str = ""
    size: str = "slip"
    fit: Any = None  # one of judge/fits.py; the edits are then only an example


@dataclass(frozen=True)
class Lent(Declared):
    only_if: Function


@dataclass(frozen=True)
class Reused(Declared):
    assignment: str


_declared: list[Declared] = []


def check(
    exercises: str, weight: int = 1, backs: str | None = None, follows: str = "", own_title: bool = False
) -> Callable[[Function], Function]:
    """Declares a check of the named exercises, titled by its docstring. It yields findings.

    The rest of the docstring is advice, shown when no other check fails and no known mistake fits.

    An exercise's points are shared among its checks by weight. A check that `backs` another has no
    points of its own: it tries everything at once, and costs that one's if nothing else was lost.
    Feedback then names the other check, unless this one has `own_title`.
    A check that `follows` others needs what they try, so it is not charged when some of them fail too.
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
        _declared.append(
            Check(
                names,
                where,
                run.__name__,
                title,
                advice,
                run,
                0 if backs else weight,
                backs,
                tuple(follows.split()),
                own_title,
            )
        )
        return run

    return declare


def mistake(
    exercises: str, name: str, *, costs: str, edits: Edits, hint: str, size: str = "slip", fit: Any = None
) -> None:
    """Declares a known mistake: the reference with each key of `edits` replaced by its value.

    It costs its checks, but at most half of the exercise: a quarter if its `size` is "minor", and all if "major".
    With `fit`, it is recognised by the learner's own numbers, and the edits are only an example of it.
    """
    if size not in SIZES:
        raise ValueError(f"the size of the mistake {name!r} must be one of {', '.join(SIZES)}")
    if not (costs.strip() and hint.strip()):
        raise ValueError(f"the mistake {name!r} needs a hint, and a check that it costs")
    _declared.append(
        Variant(_names(exercises), _caller(), name, edits, _names(costs), " ".join(hint.split()), size, fit)
    )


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
