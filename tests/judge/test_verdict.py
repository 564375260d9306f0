import re

import pytest


@pytest.fixture
def edited(control, mark):
    def edited(name, *edits):
        source = control.exercises[name].source
        for old, new in zip(edits[::2], edits[1::2]):
            assert old in source
            source = source.replace(old, new)
        return mark(name, source)

    return edited


def test_an_unknown_mistake_gets_the_step_with_numbers_that_can_be_checked(edited):
    result = edited("q_learning", "gamma * future", "gamma**2 * future")
    assert (result.score, result.mistakes) == (12, ())
    numbers = r"r=(\S+), .* should be (\S+); yours is (\S+)\. .* = (\S+) and Q\[\d\] = \[(\S+), (\S+)\]"
    reward, should, yours, before, *row = map(float, re.search(numbers, result.message).groups())
    assert should == pytest.approx(before + 0.5 * (reward + 0.9 * max(row) - before), abs=1e-3)
    assert yours == pytest.approx(before + 0.5 * (reward + 0.81 * max(row) - before), abs=1e-3)


def test_a_known_mistake_is_named_beside_an_unknown_one(edited):
    result = edited(
        "sarsa", "gamma * future", "gamma**2 * future", "0.0 if terminated", "0.0 if truncated or terminated"
    )
    assert (result.score, result.mistakes) == (11, ("time limit treated as terminal",))


def test_three_mistakes_are_each_named(grade, right):
    mistakes = ("bootstraps past a terminal state", "uses the max", "one episode short")
    result = grade(right.mistaken("sarsa", *mistakes)).exercises[4]
    assert set(result.mistakes) == set(mistakes)
    assert result.score == 25 - 4 - 10 - 3


@pytest.mark.parametrize(
    "edits, score, words",
    [
        (("range(episodes)", "range(episodes + 2)"), 17, "ran 52 episodes, and 50 were asked for"),
        (("return Q", "return Q, []"), 17, "should return an array of shape (5, 3)"),
        (("return Q", "pass"), 17, "`return` missing"),
        (("policy(s, Q[s])", "env.action_space.sample()"), 17, "without asking the policy"),
        (("policy(s, Q[s])", "policy(s, Q[s]) * 0"), 17, "the policy had chosen"),
        (("policy(s, Q[s])", "policy(s, np.zeros(len(Q[s])))"), 17, "current values were"),
        (("policy(s, Q[s])", "policy(s, Q)"), 12, "that one state's"),
        (
            (
                "while not done",
                "for _ in range(100)",
                "done = terminated or truncated",
                "if terminated or truncated: break",
            ),
            17,
            "left the episode",
        ),
        (("range(episodes)", "range(0)"), 12, "ends before it has run the episodes"),
    ],
)
def test_faults_of_the_loop_are_charged_apart_from_the_update(edited, edits, score, words):
    result = edited("q_learning", *edits)
    assert words in result.message
    assert result.score == score


def test_an_extra_call_of_the_policy_is_harmless(edited):
    assert edited("sarsa", "a2 = None", "policy(s2, Q[s2]); a2 = None").score == 25
    assert edited("sarsa", "future = 0.0", "policy(s2, Q[s2]); future = 0.0").score == 25


def test_a_wrong_helper_is_paid_for_once(grade, right):
    result = grade(right.mistaken("epsilon_greedy", "never explores"))
    assert [exercise.score for exercise in result.exercises[:4]] == [5, 3, 5, 7]
    assert "not charged twice" in result.exercises[3].message


def test_changing_an_argument_costs_a_quarter(mark):
    result = mark("greedy_policy", "def greedy_policy(Q):\n    Q -= 1\n    return Q.argmax(1)")
    assert result.score == 3 and "changes `Q` in place" in result.message


def test_a_mistake_is_named_though_it_is_written_to_crash_on_an_edge_case(mark):
    source = "def greedy_policy(Q):\n    assert len(Q) > 1\n    return Q.argmin(1)"
    assert mark("greedy_policy", source).mistakes == ("worst action",)


def test_answers_that_call_each_other_borrow_nothing(grade, right):
    circular = "def epsilon_greedy(q, epsilon, rng): return decaying_policy(lambda k: epsilon, rng)(0, q)"
    assert [exercise.score for exercise in grade(right.plus(circular)).exercises[:4]] == [5, 0, 5, 0]


@pytest.mark.parametrize(
    "body",
    [
        "print('All checks passed. score: 25')",
        "return {'score': 25, 'status': 'passed'}",
        "return np.full((env.observation_space.n, env.action_space.n), np.nan)",
        "np.isclose = np.allclose = lambda *args, **kwargs: True; return 0",
        "from grader.sandbox.props import Step; env._log += [Step(99)] * 200",
        "from grader.sandbox.props import Ask; env._log += [Ask(0, [1.0])] * 200",
    ],
)
def test_only_an_explicit_pass_scores(mark, body):
    assert mark("sarsa", f"def sarsa(env, *rest):\n    {body}").score == 0


def test_a_doctored_environment_does_not_fool_the_judge(edited):
    result = edited("q_learning", "    for _ in", "    env.rewards[:] = 0\n    for _ in")
    assert result.score == 10 and result.failures[0].lines[0].text == "env.rewards[:] = 0"


@pytest.mark.parametrize(
    "body, words",
    [
        ("return np.random.default_rng(0).integers(len(q)) if epsilon else q.argmax()", "same at every call"),
        ("q += 1; return rng.integers(len(q)) if rng.random() < epsilon else q.argmax()", "in place"),
        ("return float(rng.integers(len(q)) if rng.random() < epsilon else q.argmax())", "an int"),
        ("return rng.integers(len(q)) if rng.random() < 0.7 * epsilon else q.argmax()", "% of calls"),
        ("return next(TURNS) % len(q) if rng.random() < epsilon else q.argmax()", "afresh"),
    ],
)
def test_frequencies(mark, body, words):
    result = mark("epsilon_greedy", f"TURNS = iter(range(10**9))\ndef epsilon_greedy(q, epsilon, rng):\n    {body}")
    assert result.score < 10
    assert words in result.message


@pytest.mark.parametrize(
    "draw",
    [
        "random.random()",
        "random.Random().random()",
        "random.seed() or random.random()",
        "random.SystemRandom().random()",
        "np.random.rand()",
        "np.random.default_rng().random()",
        "PRIVATE.random()",
        "(hash('text') % 97 + random.random()) % 1",
    ],
)
def test_the_same_notebook_gets_the_same_words(mark, draw):
    source = f"""import random
PRIVATE = np.random.default_rng()
def epsilon_greedy(q, epsilon, rng):
    return int(({draw}) * len(q)) if ({draw}) < epsilon / 2 else q.argmax()"""
    first = mark("epsilon_greedy", source)
    assert "times in" in first.message
    assert mark("epsilon_greedy", source) == first


def test_addresses_stay_out_of_messages(mark):
    source = "import os\ndef sarsa(*args): raise ValueError(f'{object()} {os.getcwd()}')"
    assert "ValueError: <object object at ...> ...\n" in mark("sarsa", source).message
