"""Marks are in proportion, an unknown mistake gets its line, and no hint is false."""

import dataclasses

import numpy as np
import pytest

from grader.course.assignment import built_in, find, load
from grader.course.samples import Notebook
from grader.envs import Corridor
from grader.judge import marks
from grader.judge.plans import plan
from grader.judge.verdict import Verdict
from grader.results import Failure
from grader.verify.report import job_for
from grader.verify.trials import faults, trials
from proofs.marks import STRICT, tally


@pytest.fixture(scope="module")
def edited(grade):
    """The result of a reference with some text replaced. Unless `listed`, its author has listed no mistakes."""
    loaded = {}

    def edited(course, name, *edits, listed=True):
        assignment = loaded[course] = loaded.get(course) or load(find(course, built_in()))
        source = (exercise := assignment.exercises[name]).source
        for old, new in zip(edits[::2], edits[1::2]):
            assert old in source
            source = source.replace(old, new)
        if not listed:
            exercises = assignment.exercises | {name: dataclasses.replace(exercise, mistakes=[])}
            assignment = dataclasses.replace(assignment, exercises=exercises)
        results = grade(Notebook.of(assignment).answering(name, source)).exercises
        return next(result for result in results if result.name == name)

    return edited


@pytest.mark.parametrize("course, name", [("td", "td0"), ("td", "td_errors"), ("control", "q_learning")])
def test_the_rules_hold_on_generated_faults(course, name):
    found = tally(job_for(find(course, built_in())), name, count=3, seed=1)
    assert found.tried["one fault is charged once"] == 3 and found.tried["a second fault costs more"]
    assert [each for each in found.broken if each[0] in STRICT] == []


@pytest.mark.parametrize(
    "name, old, new, line",
    [
        ("sarsa", "gamma * future", "gamma * gamma * future", "Q[s, a] +="),
        ("sarsa", "Q[s2, a2]", "Q[s, a2]", "future ="),
        ("q_learning", "            s = s2\n", "", "done = terminated"),
        ("q_learning", "alpha * (r", "alhpa * (r", "Q[s, a] +="),
        ("q_learning", "return Q", "return s", "return s"),
        ("q_learning", "= terminated or truncated", "= False", "done = False"),
        ("epsilon_greedy", "len(q)", "4", "return int(rng"),
        ("linear_schedule", "min(", "max(", "progress ="),
    ],
)
def test_one_slip_gets_its_line_and_keeps_half(edited, name, old, new, line):
    result = edited("control", name, old, new, listed=False)
    [failure] = result.failures
    assert any(each.text.startswith(line) for each in failure.lines) and 0 < 2 * failure.cost <= result.max_score
    assert edited("control", name, old, new, listed=False) == result, "the search repeats"


def test_two_unknown_faults_each_get_their_line_and_cost(edited):
    edits = "gamma * future", "gamma**3 * future", "= terminated or truncated", "= terminated"
    result = edited("control", "q_learning", *edits, listed=False)
    assert [(failure.cost, bool(failure.lines)) for failure in result.failures] == [(8, True), (3, True)]


@pytest.mark.parametrize(
    "edits, costs",
    [
        (("policy(s2, Q[s2])", "policy(s2, Q[s])", "0.0 if terminated else Q[s2, a2]", "Q[s2, a2 or 0]"), [4, 4]),
        (("gamma * future", "future", "Q[s2, a2]", "Q[s2].max()"), [10, 5]),
    ],
)
def test_two_known_mistakes_are_both_named_and_charged(edited, edits, costs):
    result = edited("control", "sarsa", *edits)
    assert [failure.cost for failure in result.failures] == costs and len(result.mistakes) == 2


def test_a_step_limit_is_charged_beside_a_known_mistake(edited):
    loop = (
        "while not done:",
        "for _ in range(100):",
        "done = terminated or truncated",
        "if terminated or truncated: break",
    )
    result = edited("td", "td0", *loop, "0.0 if terminated", "0.0 if terminated or truncated")
    assert sorted(failure.cost for failure in result.failures) == [3, 4]


@pytest.mark.parametrize(
    "old, new, mistake, cost",
    [
        ("q0, dtype=float)", "0.0) + np.random.rand(env.action_space.n)", "other start values", 4),
        ("+= alpha *", "+= alpha / (1 + (n := n + 1) / 9) *", "other step sizes", 10),
    ],
)
def test_a_wrong_start_or_step_size_is_one_fault(edited, old, new, mistake, cost):
    result = edited("control", "sarsa", old, new, "    for _ in", "    n = 0\n    for _ in")
    assert [(failure.mistake, failure.cost) for failure in result.failures] == [(mistake, cost)]


def test_a_hint_needs_evidence(edited):
    result = edited("bandits", "ucb_action", "spread / counts", "spread / (2 * counts)")
    assert not result.mistakes and result.failures[0].lines


def test_an_edit_that_only_makes_another_mistake_names_none(edited):
    result = edited("control", "q_learning", "gamma * future", "gamma + future", "0.0 if terminated else ", "")
    assert "no bootstrap" not in result.mistakes and result.score == 20 - 8 - 3


def test_a_helper_that_reads_a_global_is_told_so(control, mark):
    source = control.exercises["q_learning"].source.replace("r + gamma * future", "target(r, future)")
    [failure] = mark("q_learning", f"gamma = 0.0\ndef target(r, v):\n    return r + gamma * v\n{source}").failures
    assert (failure.edit, failure.mistake, failure.lines[0].line) == ("global", "", 3)


def test_a_crash_on_an_edge_case_costs_little_and_gives_the_case(edited):
    [failure] = edited("model_based", "value_iteration", "<= tol", "<= tol * (1 - gamma) / gamma").failures
    assert (failure.cause, failure.error, failure.cost) == (
        "crash",
        "ZeroDivisionError",
        4,
    ) and "gamma=0)" in failure.case


def test_a_check_that_fails_has_no_tick_even_if_it_is_not_charged(edited):
    result = edited("control", "sarsa", "Q[s, a] += ", "Q[s, a] -= ")
    assert result.score == 15 and [check.passed for check in result.checks] == [True, True, False, False, False]


@pytest.mark.parametrize("body", ["{}[terminated]", "[x + 0 * gamma for x in {}[terminated]]"])
def test_results_copied_from_feedback_earn_nothing(grade, body):
    td = load(find("td", built_in()))
    exercise = td.exercises["td_errors"]
    args = plan(exercise.checks[1], exercise.name, exercise.reference, td.seed)[0].call.args
    (here, there), [reward] = args["V"].value.tolist(), args["rewards"].value
    shown = {True: [reward - here], False: [reward + there - here]}
    source = f"def td_errors(V, states, rewards, terminated, gamma): return {body.format(shown)}"
    assert grade(Notebook.of(td).answering("td_errors", source)).exercises[1].score == 0


def test_fewer_points_than_checks(control):
    small = dataclasses.replace(control.exercises["sarsa"], points=3)
    assert sum(small.worth().values()) == pytest.approx(3)
    assert marks.score(small, Verdict.nothing(small, Failure("value"))) == 0


def test_double_q_learning_trains_both_tables_on_episodes_of_even_length(control):
    env = Corridor()
    env.reset(seed=0)
    Q = control.exercises["double_q_learning"].reference(env, lambda s, q: 1, 300, 0.5, 0.5, np.zeros((2, 3, 2)))
    assert Q[:2, 1] == pytest.approx([4, 10])


def test_results_that_are_nearly_right_keep_half_though_no_edit_mends_them(edited):
    edits = (
        "while True:",
        "for _ in range(12):",
        "        if np.abs(new - Q).max() <= tol:\n            return new\n",
        "",
    )
    result = edited("model_based", "value_iteration", *edits, "Q = new", "Q = new\n    return Q.round(2)")
    assert result.score == 8 and len(result.failures) == 1


def test_an_untried_arm_is_not_taken_to_be_the_next_in_order(edited):
    edits = "counts.min() == 0", "counts.sum() < len(q)", "np.argmin(counts)", "counts.sum()"
    assert edited("bandits", "ucb_action", *edits).status == "partial"


def test_a_search_that_starts_from_minus_a_thousand_is_caught(edited):
    assert edited("control", "epsilon_greedy", "np.argmax(q)", "np.argmax(np.maximum(q, -1000))").status == "partial"


def test_the_search_changes_no_path_as_a_kit_has_no_sandbox(edited):
    saving = "folder = 'out'\n    path = folder + '.txt'\n    return np.argmax(Q, axis=int(len(path) < 4))"
    result = edited("control", "greedy_policy", "return np.argmax(Q, axis=1)", saving, listed=False)
    assert [line.text[:6] for line in result.failures[0].lines] == ["return"]


def test_a_real_attempt_is_not_given_0_for_a_fault_that_cannot_be_found(grade):
    assignment = load(find("linear", built_in()))

    def marked(body):
        source = f"def tile_coordinates(state, low, high, tiles, tilings):\n    return {body}"
        result = grade(Notebook.of(assignment).answering("tile_coordinates", source))
        return result.status, next(each for each in result.exercises if each.name == "tile_coordinates")

    status, held = marked("[(tiles * (state - low) / (high - low)) // 1 + 3 * k + 2 for k in range(tilings)]")
    assert (status, held.status, held.score) == ("pending", "pending", None)
    assert "should return" in held.message and "(-" not in held.message and not held.needs_a_library
    assert marked("state + 7")[1].score == 0


def test_a_learner_with_a_coin_is_right_when_several_falls_give_its_values(control):
    job = job_for(find("control", built_in()))
    trial = next(each for each in trials(control) if (each.kind, each.exercise) == ("reference", "double_q_learning"))
    assert faults(job, trial, range(control.seed, control.seed + 30)) == []


def test_a_trivial_answer_earns_0_though_its_error_could_be_of_a_numpy_version(control, grade):
    notebook = Notebook.of(control).answering(
        "decaying_policy", "def decaying_policy(schedule, rng=None):\n    return schedule"
    )
    assert next(each for each in grade(notebook).exercises if each.name == "decaying_policy").score == 0


def test_one_edit_that_mends_two_known_mistakes_costs_as_much_as_the_dearer(edited):
    cut = "- targets\n    errors = errors.detach()\n"
    spread = "    errors = (errors[:, None] * nn.functional.one_hot(actions, q.shape[1])).flatten()\n"
    one, both = (edited("dqn", "td_loss", "- targets\n", new) for new in (cut, cut + spread))
    assert both.score <= one.score < one.max_score
