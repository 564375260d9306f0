"""Wrong answers that no known mistake explains, grouped by what they did."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from grader.gradebook.standing import Standing
from grader.results import ExerciseResult

Member = tuple[Standing, ExerciseResult]
LOSS = re.compile(r"(?m)^.* \((?:-\d+|no further cost)\)$")
PLACE = re.compile(r"(?m)^    cell \d+, line .*\n?|\b(?:[Cc]ell|line) \d+")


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
    def versions(self) -> list[list[Member]]:
        """The members whose code is the same, apart from spaces and comments, the most common first."""
        alike: defaultdict[str, list[Member]] = defaultdict(list)
        for member in self.members:
            alike[re.sub(r"#.*|\s", "", "\n".join(excerpt.text for excerpt in member[1].code))].append(member)
        return sorted(alike.values(), key=len, reverse=True)


def groups(standings: Iterable[Standing]) -> list[Group]:
    """The largest first.

    Every answer gets the same inputs, and its message gives the first wrong value under each check.
    So equal messages, once the student's own lines are left out, mean equal behaviour.
    """
    alike: defaultdict[tuple[object, ...], list[Member]] = defaultdict(list)
    for standing in standings:
        for exercise in standing.attempt.result.exercises:
            if exercise.status in ("partial", "failed") and (
                not exercise.mistakes or len(LOSS.findall(exercise.message)) > len(exercise.mistakes)
            ):
                behaviour = PLACE.sub("", exercise.message)
                alike[exercise.name, exercise.score, behaviour].append((standing, exercise))
    return sorted((Group(members[0][1].name, members) for members in alike.values()), key=lambda g: -len(g.members))
