"""The class as the gradebook has it now: who is in it, and which of each student's submissions counts."""

import dataclasses
from collections import defaultdict
from collections.abc import Sequence

from msgspec.structs import replace

from grader.errors import UserError
from grader.gradebook.entries import DROP, EXTENSION, PERSON, PICK, Attempt, Decision, Handin, Part, Sheet
from grader.gradebook.policy import Policy
from grader.gradebook.standing import Flag, Standing, value_of, weigh
from grader.gradebook.store import Gradebook
from grader.intake.downloads import Origin
from grader.intake.matching import match
from grader.intake.roster import Person, Roster, letters
from grader.results import Result


class Term:
    """Reads the settings and decisions once. Attempts are read each time that a standing is asked for."""

    def __init__(self, book: Gradebook) -> None:
        self.book, self.policy, self.roster = book, book.get(Policy), book.get(Roster)
        self.sheet = book.get(Sheet)
        if not self.sheet.parts:  # a gradebook of format 1 has only its results to go by
            parts = {e.name: Part(e.name, e.max_score) for result in book.results() for e in result.exercises}
            self.sheet = Sheet(book.assignment, parts=tuple(parts.values()))
        self.decisions: defaultdict[str, dict[str, list[Decision]]] = defaultdict(dict)
        for decision in book.decisions():
            self.decisions[decision.student].setdefault(decision.subject, []).append(decision)
        self.dropped = {student for student, made in self.decisions.items() if value_of(made, DROP)}
        self.origins: dict[str, Origin] = {}
        for handin in book.handins():
            if handin.origin.lms or handin.student not in self.origins:
                self.origins[handin.student] = handin.origin
        self.people = self.matched(self.roster)
        self.claims: defaultdict[str, list[str]] = defaultdict(list)
        for student, person in self.people.items():
            self.claims[person.key] += [student] * (student not in self.dropped)
        self.absentees = {self._key(p): p for p in self.roster.people if p.key not in self.claims}
        self.students = [student for student in (*self.origins, *self.absentees) if student not in self.dropped]

    def matched(self, roster: Roster) -> dict[str, Person]:
        """Whoever is left out keeps their row, so as not to come back as missing, but is in nobody else's way."""
        if not (by_key := {person.key: person for person in roster.people}):
            return {}
        present = {student: origin for student, origin in self.origins.items() if student not in self.dropped}
        gone = {student: origin for student, origin in self.origins.items() if student in self.dropped}
        chosen = {s: by_key[key] for s in self.origins if (key := value_of(self.decisions[s], PERSON)) in by_key}
        return match(roster, present) | (match(roster, gone) if gone else {}) | chosen

    def _key(self, person: Person) -> str:
        """What someone goes by until they hand in."""
        taken = person.key in self.origins and self.people.get(person.key) != person
        return f"roster-{person.key}" if taken else person.key

    def name(self, student: str) -> str:
        person = self.people.get(student) or self.absentees.get(student)
        return (person.name if person else "") or self.origins.get(student, Origin()).name

    def find(self, text: str) -> str:
        """The student whom a person means by an id, a login, an email address or a name."""
        if text in self.origins or text in self.absentees:
            return text
        found = []
        for student in {*self.origins, *self.absentees}:
            person = self.people.get(student) or self.absentees.get(student) or Person()
            ways = (student, self.name(student), person.number, person.login, person.email)
            found += [student] * bool(_spellings(text) & set().union(*map(_spellings, ways)))
        if len(found) > 1:
            raise UserError(f"{text!r} could be any of {', '.join(sorted(found))}. Give the id.")
        if not found:
            raise UserError(f"There is no student {text!r} in {self.book.folder}. grades.csv lists them.")
        return found[0]

    def standing(self, student: str) -> Standing:
        return self._standing(student, self.book.attempts(student), self.book.handins(student))

    def standings(self) -> list[Standing]:
        attempts: defaultdict[str, list[Attempt]] = defaultdict(list)
        handins: defaultdict[str, list[Handin]] = defaultdict(list)
        for attempt in self.book.attempts():
            attempts[attempt.result.student].append(attempt)
        for handin in self.book.handins():
            handins[handin.student].append(handin)
        everyone = [self._standing(student, attempts[student], handins[student]) for student in self.students]
        return sorted(everyone, key=lambda one: ((one.result.name or one.student).lower(), one.student))

    def _standing(self, student: str, attempts: Sequence[Attempt], handins: Sequence[Handin]) -> Standing:
        person, decisions = self.people.get(student) or self.absentees.get(student), self.decisions[student]
        if person and EXTENSION not in decisions and EXTENSION in (early := self.decisions[self._key(person)]):
            decisions = {**decisions, EXTENSION: early[EXTENSION]}  # granted before they handed in
        graded = {attempt.submission: attempt for attempt in attempts}
        received: dict[str, Handin] = {}
        for handin in handins:
            first = received.pop(handin.submission, handin)
            received[handin.submission] = replace(handin, seen_at=first.seen_at)
        if len(received) > 1:
            received.pop("", None)  # format 1 has no hash for what the grader failed at
        options = [weigh(graded[s], handin, decisions, self.policy) for s, handin in received.items() if s in graded]
        if not options:
            empty = Result(student, self.book.assignment, "missing", "Nothing was handed in.", self.sheet.max_score)
            if handins:
                empty = replace(empty, status="error", message="The run stopped before this submission was graded.")
            options = [weigh(Attempt(0, "", self.sheet.checks, empty), None, decisions, self.policy)]
        options = _in_order(options)
        standing = self._counted(options, value_of(decisions, PICK))
        if len(options) > 1:
            standing = dataclasses.replace(standing, others=options)
        standing.person, standing.result = person, replace(standing.result, name=self.name(student))
        if graded and handins and handins[-1].submission not in graded:
            standing.flags.append(Flag("outdated", "A newer submission has not been graded yet.", holds=True))
        elif self.sheet.checks not in ("", standing.attempt.checks):
            standing.flags.append(Flag("outdated", "It was graded with older checks."))
        if self.roster.people and not person:
            standing.flags.append(Flag("roster", "It matches nobody on the roster."))
        elif person and len(claims := self.claims.get(person.key, ())) > 1:
            standing.flags.append(Flag("roster", f"{' and '.join(claims)} are the same person.", holds=True))
        if person and person.extended and standing.result.penalty and EXTENSION not in decisions:
            standing.flags.append(Flag("time", "It is late, but Moodle shows an extension.", holds=True))
        return standing

    def _counted(self, options: list[Standing], picked: str) -> Standing:
        if chosen := [option for option in options if option.attempt.submission == picked and picked]:
            return chosen[0]
        # Where the grader failed, the submission may yet prove to be the one.
        usable = [o for o in options if o.attempt.result.status not in ("missing", "unreadable")] or options[-1:]
        match self.policy.counts:
            case "first":
                return usable[0]
            case "on-time":
                return ([option for option in usable if not option.lateness.late] or usable)[-1]
            case "best":
                return max(reversed(usable), key=_at_most)
        return options[-1]


def _spellings(name: str) -> set[str]:
    """`Family, Given` is also `Given Family`."""
    return {letters(name), letters("".join(name.split(",")[::-1]))} - {""}


def _at_most(option: Standing) -> int:
    """Counting unmarked answers as right brings them to a marker just when they could make it the best."""
    result = option.result
    return result.max_score + 1 if result.score is None else result.score + result.waiting


def _in_order(options: list[Standing]) -> list[Standing]:
    """As they were handed in, if that is known, so that grading an old download again undoes nothing."""
    times = [option.lateness.submitted.timestamp() if option.lateness.submitted else 0 for option in options]
    uploads = [option.handin.origin.upload if option.handin else 0 for option in options]
    order = times if all(times) else uploads if all(uploads) else range(len(options))
    return [options[number] for number in sorted(range(len(options)), key=lambda number: order[number])]
