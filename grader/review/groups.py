"""Wrong answers that no known mistake explains, grouped by what they did."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from grader.gradebook.entries import Decision
from grader.gradebook.standing import Standing
from grader.results import ExerciseResult

Member = tuple[Standing, ExerciseResult]


@dataclass(frozen=True)
class Group:
    exercise: str
    members: list[Member]

    @property
    def example(self) -> ExerciseResult:
        return self.members[0][1]

    @property
    def marked(self) -> int:
        return sum(self.exercise in standing.marks for standing, _ in self.members)

    @property
    def mark(self) -> Decision | None:
        """The mark that the group was given: one that several members share, or that its only member has."""
        marks = [standing.marks[self.exercise] for standing, _ in self.members if self.exercise in standing.marks]
        counts = Counter((mark.score, mark.comment) for mark in marks)
        commonest = max(marks, key=lambda mark: counts[mark.score, mark.comment], default=None)
        return commonest if max(counts.values(), default=0) >= min(2, len(self.members)) else None

    @property
    def versions(self) -> list[list[Member]]:
        """The members whose code is the same, apart from spaces and comments, the most common first."""
        alike: defaultdict[str, list[Member]] = defaultdict(list)
        for member in self.members:
            alike[re.sub(r"#.*|\s", "", "\n".join(excerpt.text for excerpt in member[1].code))].append(member)
        return sorted(alike.values(), key=len, reverse=True)


def groups(standings: Iterable[Standing]) -> list[Group]:
    """The largest first.

    Every answer gets the same inputs, and a failure gives the first wrong value under its checks. So equal failures,
    apart from the student's own lines, mean equal behaviour.
    """
    alike: defaultdict[tuple[object, ...], list[Member]] = defaultdict(list)
    for standing in standings:
        for exercise in standing.attempt.result.exercises:
            unknown = not exercise.mistakes or any(not failure.mistake for failure in exercise.failures)
            if unknown and exercise.status in ("partial", "failed"):
                behaviour = tuple((each.cause, each.title, each.case, each.detail) for each in exercise.failures)
                alike[exercise.name, exercise.score, behaviour or exercise.message].append((standing, exercise))
    return sorted((Group(members[0][1].name, members) for members in alike.values()), key=lambda g: -len(g.members))
