"""The pages. None of them changes a grade."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any
from urllib.parse import quote
from zoneinfo import available_timezones

from flask import Blueprint, Response, abort, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from markupsafe import Markup

from grader.feedback import attention, overview
from grader.feedback.page import FILTERS, render
from grader.gradebook.entries import ALIAS, EXTENSION, Change
from grader.gradebook.policy import COUNTS
from grader.gradebook.standing import Standing, is_unjudged, value_of
from grader.review import groups, similar, written
from grader.review.desk import alias, book, desk, everyone, hidden, marker, standing_of, term, who

routes = Blueprint("pages", __name__)
SEALED = "default-src 'none'; style-src {}; img-src data:; base-uri 'none'; form-action 'none'; sandbox"
GROUPS_A_PAGE = 8

for name, function in FILTERS.items():
    routes.add_app_template_filter(function, name)
routes.add_app_template_filter(who, "who")


@routes.teardown_app_request
def close(error: BaseException | None) -> None:
    if "open" in g:
        g.open.close()


@routes.app_template_filter()
def link(standing: Standing, exercise: str = "") -> Markup:
    """Made by hand, as a page can have thousands."""
    address = f"student?id={quote(standing.student, safe='')}" + f"#{quote(exercise)}" * bool(exercise)
    return Markup('<a href="{}">{}</a>').format(address, who(standing))


@routes.app_template_filter()
def highlighted(text: str, spans: Sequence[similar.Span]) -> Markup:
    def pieces() -> Iterator[Markup]:
        place = 0
        for start, end in spans:
            yield Markup("{}<mark>{}</mark>").format(text[place:start], text[max(start, place) : end])
            place = end
        yield Markup.escape(text[place:])

    return Markup("").join(pieces())


def show(template: str, **values: Any) -> str:
    return render_template(f"{template}.html", term=term(), marker=marker(), hidden=hidden(), **values)


@routes.get("/")
def home() -> str:
    standings, sheet = everyone(), term().sheet
    return show(
        "home",
        standings=standings,
        statuses=Counter(standing.result.status for standing in standings),
        final=sum(not standing.held for standing in standings),
        spread=overview.spread(standings, sheet.max_score),
        tallies=overview.tallies(standings, sheet),
        mistakes=overview.mistakes(standings, sheet),
        questions=written.questions(standings, sheet),
        groups=groups.groups(standings),
        attention=attention.of(standings),
        kinds=attention.KINDS,
    )


@routes.get("/students")
def students() -> str:
    return show("students", standings=everyone(), reasons=attention.reasons)


@routes.get("/student")
def student() -> str:
    standing = standing_of(request.args["id"])
    prose = [exercise for exercise in standing.result.exercises if exercise.written]
    decided = (d for made in standing.decisions.values() for d in made if d.subject != ALIAS)
    history = sorted(decided, key=lambda d: -d.id)
    return show(
        "student",
        one=standing,
        result=book().with_figures(standing.result, standing.attempt.id),
        written=dict(zip((e.name for e in prose), desk().markdown(*(e.written for e in prose)))),
        reasons=list(attention.reasons(standing)),
        history=history,
        unjudged=[exercise.name for exercise in standing.attempt.result.exercises if is_unjudged(exercise)],
        changes=[change for change in reversed(book().changes()) if change.student == standing.student],
        value_of=value_of,
    )


@routes.get("/notebook")
def notebook() -> Response:
    copy = book().copy(request.args["submission"], request.args.get("student", ""))
    pages = copy and desk().renderer.call("notebooks", *copy)
    page = render_template("notebook.html", kept=bool(copy), pages=pages, hidden=hidden())
    return Response(page, headers={"Content-Security-Policy": SEALED.format("'self'")})


@routes.get("/feedback")
def feedback() -> Response:
    standing = standing_of(request.args["id"])
    page = render(book().with_figures(standing.result, standing.attempt.id))
    return Response(page, headers={"Content-Security-Policy": SEALED.format("'unsafe-inline'")})


@routes.get("/mark")
def mark() -> ResponseReturnValue:
    questions = written.questions(everyone(), term().sheet)
    if questions and "question" not in request.args:
        waiting = next((part for part, _, waits in questions if waits), questions[0][0])
        return redirect(url_for(".mark", question=waiting.name))
    part = next((part for part, _, _ in questions if part.name == request.args.get("question")), None)
    if not part:
        abort(404, "There is no such written question." if questions else "This assignment has no written questions.")
    rubric = written.rubric(part)
    prompt, model, *items = desk().markdown(part.prompt, part.model, *(text for text, _ in rubric))
    points = [points for _, points in rubric]
    return show("mark", part=part, questions=questions, prompt=prompt, model=model, rubric=list(zip(items, points)))


@routes.get("/answers")
def answers() -> ResponseReturnValue:
    question = request.args["question"]
    states = [
        state | {"name": one.result.name or one.student, "alias": alias(one)}
        for one in everyone()
        if (state := written.answer_state(one, question))
    ]
    return sorted(states, key=lambda state: (state["blank"], state["alias"]))


@routes.get("/answer")
def answer() -> ResponseReturnValue:
    """By its submission, so that the text is always the one that a mark is then saved for."""
    for attempt in book().attempts(request.args["student"]):
        for exercise in attempt.result.exercises:
            if (attempt.submission, exercise.name) == (request.args["submission"], request.args["question"]):
                return {"html": desk().markdown(exercise.written)[0], "source": exercise.written}
    abort(404)


@routes.get("/groups")
def wrong_answers() -> str:
    found = groups.groups(everyone())
    chosen = [group for group in found if request.args.get("exercise") in (None, group.exercise)]
    start = max(request.args.get("start", 0, type=int), 0)
    counts = Counter(group.exercise for group in found)
    return show("groups", groups=chosen, start=start, size=GROUPS_A_PAGE, counts=counts)


@routes.get("/similar")
def similarity() -> str:
    report, here = book().get(similar.Similarity), desk()
    if report.basis != similar.basis_of(everyone()):
        running, failed = here.comparing, False
        if running and running.done():
            failed, here.comparing = bool(running.exception()), None
            here.comparer.close()
        if not (here.comparing or failed):
            here.comparing = here.comparer.start("update", here.folder)
        return show("similar", pairs=None, failed=failed)
    number = min(max(request.args.get("pair", 0, type=int), 0), len(report.pairs) - 1)
    people = {standing.student: standing for standing in everyone()}
    works = [similar.work_of(people[student]) for student in report.pairs[number].students] if report.pairs else []
    return show("similar", pairs=report.pairs, number=number, people=people, works=works)


@routes.get("/changes")
def changes() -> str:
    people = {standing.student: standing for standing in everyone()}
    runs: defaultdict[str, list[Change]] = defaultdict(list)
    for change in book().changes():
        runs[change.run] += [change] * (change.student in people)
    times = sorted(runs, reverse=True)
    run = request.args.get("run", times[0] if times else "")
    return show("changes", runs={time: runs[time] for time in times}, run=run, people=people)


@routes.get("/policy")
def policy() -> str:
    late = [one for one in everyone() if one.lateness.late is not False or value_of(one.decisions, EXTENSION)]
    return show("policy", late=late, counts=COUNTS, zones=_zones(), value_of=value_of)


@cache
def _zones() -> list[str]:
    return sorted(zone for zone in available_timezones() if "/" in zone or zone == "UTC")
