from grader.judge import mistake

mistake(
    "steady_value",
    "first reward discounted",
    costs="discounting",
    edits={"gamma**t": "gamma ** (t + 1)"},
    hint="You discount the first reward too. It comes at once, so it counts in full.",
)
