"""Ties each submission to its row of the roster: by an id or, where that leaves no doubt, by name."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping

from grader.intake.downloads import Origin
from grader.intake.roster import Person, Roster, letters


def match(roster: Roster, students: Mapping[str, Origin]) -> dict[str, Person]:
    by_id: defaultdict[str, set[Person]] = defaultdict(set)
    for person in roster.people:
        # A table with a column "student" may hold ids or logins there.
        ids = (person.lms_id, person.number, person.login, person.email, person.email.partition("@")[0], person.key)
        for one in filter(None, ids):
            by_id[_plain(one)].add(person)
    matched = {}
    for student, origin in students.items():
        people = by_id.get(_plain(student), set())
        if origin.lms and origin.lms == roster.lms:
            people = {person for person in people if person.lms_id == student}
        # Moodle numbers students afresh for each assignment, so the same number may be someone else's.
        if origin.lms == "moodle" or (origin.lms and roster.lms != origin.lms):
            people = {person for person in people if _could_be(origin.name, person.name)}
        if len(people) == 1:
            matched[student] = min(people, key=str)
    # An LMS's own export has the id of everyone who is in the course.
    rest = {s: letters(o.name or s) for s, o in students.items() if s not in matched and not "" != o.lms == roster.lms}
    by_name: defaultdict[str, set[Person]] = defaultdict(set)
    for person in roster.people if rest else ():
        words = _words(person.name)
        for turn in range(len(words)):  # the family name may come first
            by_name["".join(words[turn:] + words[:turn])].add(person)
    found = {student: next(iter(by_name[name])) for student, name in rest.items() if len(by_name[name]) == 1}
    claims = Counter([*found.values(), *matched.values()])
    return matched | {student: person for student, person in found.items() if claims[person] == 1}


def _plain(one: str) -> str:
    """Spreadsheets drop a number's leading zeros."""
    return one.lstrip("0") if one.isdigit() else one.casefold()


def _words(name: str) -> list[str]:
    return [word for word in map(letters, re.split(r"[\s,]+", name)) if word]


def _could_be(given: str, listed: str) -> bool:
    if given == listed or not given or not listed or given.startswith("Participant"):
        return True
    words = _words(listed)
    return sum(word in letters(given) for word in words) >= min(2, len(words))
