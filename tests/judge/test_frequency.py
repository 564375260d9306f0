import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom

from grader.course.assignment import built_in, folders, load
from grader.judge import frequency
from grader.judge.verdict import examine
from grader.sandbox.calls import perform


@given(st.integers(1, 3000), st.floats(0.001, 0.999), st.floats(0, 1))
def test_the_bound_is_never_below_the_exact_tail(draws, chance, position):
    count = round(position * draws)
    tail = binom.logcdf(count, draws, chance) if count <= draws * chance else binom.logsf(count - 1, draws, chance)
    assert frequency._surprise(count, draws, chance) >= tail - 1e-6


def test_a_right_student_is_failed_less_than_once_in_a_million_over_the_whole_course(monkeypatch):
    """Adds up, with SciPy's exact binomial, the chance of every count that any test would refuse."""
    tests, init = [], frequency._Test.__init__
    monkeypatch.setattr(frequency._Test, "__init__", lambda self, *args: tests.append(self) or init(self, *args))
    for folder in folders(built_in()):
        for exercise in load(folder).exercises.values():
            examine(exercise, 0, lambda call, exercise=exercise: perform(exercise.reference, call))

    def refused(test, draws, chance, only_low=False):
        chance = min(chance, 1)
        counts = [k for k in range(draws + 1) if frequency._surprise(k, draws, chance) < test.bar]
        return binom.pmf([k for k in counts if not only_low or k < draws * chance], draws, chance).sum()

    risk = 0
    for test in tests:
        chances, sizes = test.table @ test.member, np.bincount(test.rows)
        risk += sum(refused(test, sizes[row], chance) for (row, _), chance in np.ndenumerate(chances))
        risk += len(test.tied) * refused(test, len(test.rows), test.floor, only_low=True)
        risk += refused(test, len(test.rows) // 2, (chances**2).sum()) if len(chances) == 1 else 0
    print(f"{len(tests)} tests; risk {risk:.1e}")
    assert 0 < risk < len(tests) * frequency.RISK < 1e-6
