"""Works out a check's cases with no student at hand, so that a class needs them made only once."""

from dataclasses import dataclass
from functools import lru_cache
from typing import NoReturn

from grader.course.declare import Check, Finding, Function
from grader.judge.answer import Answer, Case
from grader.sandbox.protocol import Call


class _LooksAtTheAnswer(Exception):
    """The check's later cases may depend on what the answer does."""


@dataclass(frozen=True)
class _Planned:
    case: Case

    def __call__(self, version: Function) -> NoReturn:
        raise _LooksAtTheAnswer


class _Nobody(Answer):
    def put(self, case: Case) -> Finding:
        return _Planned(case)


def _no_call(call: Call) -> NoReturn:
    raise _LooksAtTheAnswer


@lru_cache(maxsize=512)
def plan(check: Check, name: str, reference: Function, seed: int | str) -> list[Case | None]:
    """The case of each finding. None stands for what the check works out for itself."""
    cases: list[Case | None] = []
    try:
        for finding in check.run(_Nobody(name, reference, seed, _no_call)):
            cases.append(finding.case if isinstance(finding, _Planned) else None)
    except _LooksAtTheAnswer:
        cases.append(None)
    return cases


def findings_of(check: Check, answer: Answer) -> list[Finding]:
    cases = plan(check, answer.name, answer.reference, answer.course_seed)
    return [answer.put(case) for case in cases if case] if all(cases) else list(check.run(answer))


@dataclass(frozen=True)
class _WholeCheck:
    check: Check

    def put_to(self, answer: Answer) -> Finding:
        findings = list(self.check.run(answer))
        return lambda version: next(filter(None, (find(version) for find in findings)), None)


def cases_of(check: Check, name: str, reference: Function, seed: int | str) -> list[Case]:
    """The check in the smallest pieces that can be put to an answer alone."""
    cases = plan(check, name, reference, seed)
    return [case for case in cases if case] if all(cases) else [_WholeCheck(check)]
