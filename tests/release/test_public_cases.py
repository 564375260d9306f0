import ast
import dataclasses
import lzma
import re

import numpy as np
import pytest

from grader.course.assignment import built_in, folders
from grader.course.samples import answers_of
from grader.judge import marks
from grader.judge.answer import PUBLIC
from grader.judge.values import performed, request_for
from grader.judge.verdict import examine
from grader.kit.checker import Checker, Text
from grader.release import kit
from grader.release.freeze import freeze
from grader.release.portable import NotPortable, module_for
from grader.sandbox import wire
from grader.sandbox.props import Env, Policy, Rng
from grader.sandbox.protocol import Returned
from grader.verify.texts import MIN_TELLING

each_assignment = pytest.mark.parametrize("name", [folder.name for folder in folders(built_in())])


def telling(text):
    return {line for line in map(str.strip, text.split("\n")) if len(line) >= MIN_TELLING}


def functions(source):
    """The body of each function, so that a copy is found under any name or layout."""
    nodes = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.FunctionDef)]
    return {body for node in nodes if len(body := ast.unparse(node.body[-3:])) > 60}


@each_assignment
def test_a_kit_holds_no_reference_hidden_check_or_wrong_source(name, sampled, frozen):
    assignment, cases = sampled(name), frozen(name)
    texts = kit.texts(assignment)
    unpacked = [lzma.decompress(exercise.packed) for exercise in cases.exercises.values()]
    data = b"\n".join([wire.encode(cases.outline), *unpacked]).decode(errors="replace")
    everything = "\n".join([*texts.values(), data])
    assert all(mistake.hint in data for e in assignment.exercises.values() for mistake in e.mistakes[:1])

    released = "\n".join(cell.released for cell in assignment.master.cells if "staff" not in cell.tags)
    secret = {line for cell in assignment.master.cells for line in telling(cell.source)}
    for folder in assignment.sources:
        edits = [node for node in ast.walk(ast.parse((folder / "mistakes.py").read_text())) if type(node) is ast.Dict]
        secret |= {line for node in edits for new in node.values for line in telling(str(getattr(new, "value", "")))}
        secret |= {line for line in telling((folder / "checks.py").read_text()) if re.search(r"\banswer\b", line)}
    for exercise in assignment.exercises.values():
        secret |= {line for form in exercise.forms for line in telling(exercise.edited([form]))}
    assert len(secret) > 50
    assert [line for line in secret if line in everything and line not in released] == []

    shipped = set().union(*(functions(text) for path, text in texts.items() if path.endswith(".py")))
    assert not shipped & set().union(*(functions(e.source) for e in assignment.exercises.values()))
    assert not [path for path in texts if re.search(r"probes|/(release|verify|training)/|course\.toml", path)]


def test_a_kit_says_nothing_of_the_courses_seed(sampled, frozen):
    assert wire.encode(freeze(dataclasses.replace(sampled("03_td"), seed=1))) == wire.encode(frozen("03_td"))


def recognised(call):
    """All that an answer can see of a call, but for its sources of chance."""
    args = [arg.tables if isinstance(arg, Env) else arg for arg in call.args.values() if type(arg) not in (Rng, Policy)]
    return wire.encode((args, call.then, call.driver and call.driver[1]))


@each_assignment
def test_hard_coding_the_public_cases_earns_nothing(name, sampled, frozen):
    """The answer is perfect on every call that the kit makes, and knows nothing else."""
    assignment = sampled(name)
    assert frozen(name).exercises.keys() == {key for key, exercise in assignment.exercises.items() if exercise.points}
    for key, public in frozen(name).exercises.items():
        exercise, known = dataclasses.replace(assignment.exercises[key], mistakes=[]), set()

        def learning(call, exercise=exercise, known=known):
            known.add(recognised(call))
            return performed(exercise.reference, request_for(call))

        def knowing(call, exercise=exercise, known=known):
            return performed(exercise.reference, request_for(call)) if recognised(call) in known else Returned()

        assert examine(public.thawed(key), PUBLIC, learning).right, key
        assert marks.score(exercise, examine(exercise, assignment.seed, knowing)) == 0, key


@pytest.fixture(scope="module")
def check(frozen, right):
    checker = Checker(frozen("04_control"))
    with checker.sandbox:
        yield lambda name, source: checker.read([Text(bytes(right.plus(source)))]).result(name)


def test_right_answers_in_every_style_pass(check, control):
    """`make public` does this for the whole course, and for the blind answers."""
    sources = [(answer.exercise, answer.source) for answer in answers_of(control) if answer.valid]
    sources += [(name, e.edited([form])) for name, e in control.exercises.items() for form in e.forms]
    assert len(sources) > 20
    assert [result.message for result in (check(*pair) for pair in sources) if result.status != "passed"] == []


def test_mistakes_get_the_real_graders_hint_and_cost(check, sampled):
    exercises = sampled("04_control").exercises
    assert len(exercises["sarsa"].mistakes) >= 4
    for name, exercise in exercises.items():
        for mistake in exercise.mistakes:
            result = check(name, exercise.edited([mistake]))
            assert result.mistakes == (mistake.name,) and mistake.hint in result.message
            assert 0 < exercise.points - result.score <= sum(exercise.worth()[cost] for cost in mistake.costs)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("r + gamma", "1.1 * r + gamma", "after step 1 "),
        ("r + gamma", "r * (1 + (env._steps > 100)) + gamma", "should end with"),
        ("range(episodes)", "range(episodes + 3)", "episodes, and"),
        ("env.step(a)", "env.step((a + 1) % env.action_space.n)", "but the policy had chosen"),
    ],
)
def test_an_unknown_mistake_is_still_shown(check, control, old, new, words):
    result = check("q_learning", control.exercises["q_learning"].source.replace(old, new))
    assert result.status != "passed" and not result.mistakes and words in result.message


def test_asking_the_policy_more_often_is_no_mistake(check, control):
    source = control.exercises["sarsa"].source.replace("a2 = None if", "policy(s2, Q[s2]); a2 = None if")
    assert check("sarsa", source).status == "passed"


def test_one_check_leaves_nothing_for_the_next(check):
    uses = "import helper\ndef linear_schedule(step, start, end, duration):\n    return helper.END"
    assert "NameError" in check("greedy_policy", "def greedy_policy(Q):\n    return linear").message
    for end in 5, 6:
        checker_says = check("linear_schedule", f"open('helper.py', 'w').write('END = {end}') and globals()\n{uses}")
        assert f"yours returns {end}" in checker_says.message


def test_a_wrong_helper_is_pointed_out(check):
    result = check("decaying_policy", "def epsilon_greedy(q, epsilon, rng):\n    return 0")
    assert "It calls `epsilon_greedy`" in result.message


def test_the_added_cells_change_no_grade(grade, right, student):
    """Nor does their absence: `right` is laid out as notebooks were first released."""
    wrong = student.mistaken("sarsa", "uses the max")[0]
    student.solve(sarsa=wrong)
    new = grade(student.notebook.read_bytes())
    old = grade(right.answering("sarsa", wrong))
    assert [(e.name, e.score) for e in new.exercises[:8]] == [(e.name, e.score) for e in old.exercises[:8]]
    assert new.message == old.message == ""
    assert [e.status for e in new.exercises if e.name.endswith("question")] == ["blank", "blank"]
    assert not [part for e in new.exercises for part in e.code if "kit" in part.text]


def test_a_classifier_goes_along_with_what_it_reads(tmp_path):
    source = """
import numpy as np
from bisect import bisect
CUTS = {(0, 1): np.array([1.5, np.inf])}
def near(x):
    return [bisect(cuts, x) for cuts in CUTS.values()]
def make(shift, scale=np.float32(2)):
    return lambda x, shift=shift: near(scale * x + shift)[0]
"""
    names = {"__name__": "<run_path>"}
    (path := tmp_path / "checks.py").write_text(source)
    exec(compile(source, path, "exec"), names)
    exec(module_for(names["make"](1), "classify"), copy := {})
    assert [copy["classify"](x) for x in np.array([0, 1])] == [0, 1]
    (path := tmp_path / "master.py").write_text(source)
    exec(compile(source, path, "exec"), names)
    with pytest.raises(NotPortable):
        module_for(names["make"](1), "classify")


def test_the_kit_finds_the_line_of_an_unknown_mistake(control, check):
    result = check("sarsa", control.exercises["sarsa"].source.replace("gamma * future", "gamma**2 * future"))
    assert result.score == 15 and result.failures[0].lines[0].text.startswith("Q[s, a] +=")


def test_the_kit_does_not_pass_on_a_library_that_the_grader_may_lack(check):
    result = check("greedy_policy", "import sympy\ndef greedy_policy(Q): return Q.argmax(sympy.Integer(1))")
    assert (result.status, result.failures[0].cause) == ("failed", "library")


def test_a_stub_that_is_called_is_said_to_be_one(right, frozen):
    stub = "def epsilon_greedy(q, epsilon, rng):\n    raise NotImplementedError"
    checker = Checker(frozen("04_control"))
    with checker.sandbox:
        result = checker.read([Text(bytes(right.answering("epsilon_greedy", stub)))]).result("decaying_policy")
    assert "`epsilon_greedy` is still the stub" in result.failures[0].hint
