import pytest

from grader.course.assignment import built_in, find, load
from grader.course.samples import Notebook


def lost(result):
    return {exercise.name for exercise in result.exercises if exercise.status not in ("passed", "pending")}


@pytest.mark.parametrize(
    "assignment, exercise, mistake",
    [
        ("bandits", "update_mean", "count increased again"),
        ("monte_carlo", "generate_episode", "next state recorded"),
        ("monte_carlo", "discounted_returns", "undiscounted"),
        ("td", "mc_errors", "wrong sign"),
        ("td", "lookahead", "no reward"),
        ("model_based", "estimate_model", "last reward kept"),
        ("model_based", "value_iteration", "stops after one sweep"),
        ("model_based", "sample_transitions", "posterior mean"),
    ],
)
def test_a_mistake_is_not_charged_to_the_answers_that_call_it(grade, assignment, exercise, mistake):
    notebook = Notebook.of(load(find(assignment, built_in())))
    assert lost(grade(notebook.mistaken(exercise, mistake))) == {exercise}


def test_a_lent_reference_cannot_be_made_to_hang_the_judge(grade):
    notebook = Notebook.of(load(find("model_based", built_in()))).mistaken("value_iteration", "mean for max")
    trap = "def posterior_policy(*args): return value_iteration(np.ones((1, 1, 1)), np.ones((1, 1)), 1.0 * lent())"
    lent = "def lent(): return not hasattr(value_iteration, '__code__')"
    assert lost(grade(notebook.plus(trap).plus(lent))) == {"value_iteration", "posterior_policy"}


def test_the_notebook_of_another_assignment_is_named(grade, control):
    for name in ("01_bandits", "03_td", "05_model_based"):
        result = grade(Notebook.of(load(find(name, built_in()))), assignment=control)
        assert (result.status, result.message) == ("unreadable", f"This is the notebook of another assignment, {name}.")


def test_a_lent_random_choice_hides_no_generator_that_is_seeded_at_every_call(grade, right, control):
    helper = right.mistaken("epsilon_greedy", control.exercises["epsilon_greedy"].mistakes[0].name)
    seeded = control.exercises["decaying_policy"].source.replace("epsilon, rng)", "epsilon, np.random.default_rng(1))")
    assert lost(grade(helper)) == {"epsilon_greedy"}
    assert lost(grade(helper.answering("decaying_policy", seeded))) == {"epsilon_greedy", "decaying_policy"}
