from grader.judge import check, compare


@check("steady_value", weight=3)
def discounting(answer):
    """The discounted sum"""
    gamma = answer.rng().uniform(0.5, 0.9)
    for steps in (1, 2, 7):
        yield compare(answer, reward=-3.0, gamma=gamma, steps=steps)


@check("steady_value")
def edges(answer):
    """No discount, and no steps"""
    yield compare(answer, reward=2.0, gamma=1.0, steps=4)
    yield compare(answer, reward=2.0, gamma=0.5, steps=0)
