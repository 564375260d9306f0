from grader.judge import AnyStart, mistake

LEARNERS = "linear_sarsa linear_q_learning"
GRADIENT = "one_example many_examples"
RULE = "update sharing"

mistake(
    "logistic_gradient",
    "wrong sign",
    costs=GRADIENT,
    edits={"-2 *": "2 *"},
    hint="""Your gradient has the wrong sign. Return the direction in which the error rises: the learning step is
    what goes against it.""",
)
mistake(
    "logistic_gradient",
    "factor 2 dropped",
    costs=GRADIENT,
    edits={"-2 *": "-1 *"},
    hint="""Your gradient is half of what it should be. This error has no 1/2 in front, so the square leaves a
    factor of 2.""",
)
mistake(
    "logistic_gradient",
    "the update, not the gradient",
    costs=GRADIENT,
    edits={"-2 *": "1 *"},
    hint="""You return the direction of the lecture's update, which folds the factor -2 into the step. The gradient
    keeps it.""",
)
mistake(
    "logistic_gradient",
    "slope left out",
    costs=GRADIENT,
    edits={"p * (1 - p)": "1"},
    hint="The logistic function's slope f' is missing. By the chain rule, each example's error is multiplied by it.",
)
mistake(
    "logistic_gradient",
    "cross-entropy gradient",
    costs=GRADIENT,
    edits={"p * (1 - p)": "0.5"},
    hint="""This is the gradient of the cross-entropy loss. The task's error is the sum of squares, which brings in
    2 f'.""",
)
mistake(
    "logistic_gradient",
    "slope of the sum",
    costs=GRADIENT,
    edits={"p * (1 - p)": "z * (1 - z)"},
    hint="You work out the slope as z (1 - z), from the weighted sum z. It is f(z) (1 - f(z)), from the prediction.",
)
mistake(
    "logistic_gradient",
    "squashed twice",
    costs=GRADIENT,
    edits={"p * (1 - p)": "np.exp(-p) / (1 + np.exp(-p)) ** 2"},
    hint="You take f' of the prediction, which has been through f already. f' is taken of the weighted sum.",
)
mistake(
    "logistic_gradient",
    "slope is half there",
    costs=GRADIENT,
    edits={"p * (1 - p)": "p"},
    hint="You multiply by f where f' is needed. The slope has a second factor, 1 - f.",
)
mistake(
    "logistic_gradient",
    "logistic function mirrored",
    costs=GRADIENT,
    edits={"exp(-z)": "exp(z)"},
    hint="Your logistic function falls as z rises: the minus sign in exp(-z) is missing.",
)
mistake(
    "logistic_gradient",
    "error of the sum",
    costs=GRADIENT,
    edits={"(y - p)": "(y - z)"},
    hint="Your error is the label minus the weighted sum. The prediction is that sum after the logistic function.",
)
mistake(
    "logistic_gradient",
    "features left out",
    costs=GRADIENT,
    edits={"@ X\n": "@ np.ones_like(X)\n"},
    hint="Every weight gets the same gradient. Each example's term must be multiplied by that weight's own feature.",
)
mistake(
    "logistic_gradient",
    "mean for sum",
    costs="many_examples",
    edits={"@ X\n": "@ X / len(y)\n"},
    hint="You average over the examples. The error is their sum, and so is its gradient.",
)
mistake(
    "logistic_gradient",
    "last example only",
    costs="many_examples",
    edits={"z = X @ w": "X, y = X[-1:], y[-1:]; z = X @ w"},
    hint="Only the last example counts, as when a loop has = in place of +=.",
)
mistake(
    "logistic_gradient",
    "first example only",
    costs="many_examples",
    edits={"z = X @ w": "X, y = X[:1], y[:1]; z = X @ w"},
    hint="Only the first example counts, as when `return` is inside the loop.",
)
mistake(
    "logistic_gradient",
    "summed before multiplying",
    costs="many_examples",
    edits={"((y - p) * slope) @ X": "((y - p) @ slope) * X.sum(axis=0)"},
    hint="You add up the errors before you multiply by the features. Each example's error goes with its own features.",
)
mistake(
    "logistic_gradient",
    "not summed",
    costs=GRADIENT,
    edits={"((y - p) * slope) @ X": "((y - p) * slope)[:, None] * X"},
    hint="You return a gradient for each example. Add them up, so that there is one number for each weight.",
)

mistake(
    "radial_features",
    "distance not squared",
    costs="bumps distances",
    edits={"-squared /": "-np.sqrt(squared) /"},
    hint="You use the distance itself, as a norm gives it. The exponent has its square.",
)
mistake(
    "radial_features",
    "width not squared",
    costs="bumps distances",
    edits={"width**2": "width"},
    hint="You divide by twice the width. It should be twice the width's square.",
)
mistake(
    "radial_features",
    "factor 2 dropped",
    costs="bumps distances",
    edits={"2 * width**2": "width**2"},
    hint="Your bumps are too narrow: the 2 in the denominator is missing.",
)
mistake(
    "radial_features",
    "factor 2 squared",
    costs="bumps distances",
    edits={"2 * width**2": "(2 * width) ** 2"},
    hint="You square the 2 along with the width. Only the width is squared.",
)
mistake(
    "radial_features",
    "multiplied by the width",
    costs="bumps distances",
    edits={"(2 * width**2)": "2 * width**2"},
    hint="You divide by 2 and then multiply by the squared width. The whole denominator needs brackets.",
)
mistake(
    "radial_features",
    "minus sign dropped",
    costs="bumps distances",
    edits={"-squared": "squared"},
    hint="Your features grow with the distance: the minus sign in the exponent is missing.",
)
mistake(
    "radial_features",
    "normalised",
    costs="bumps distances",
    edits={"return np": "return (lambda x: x / x.sum())(np", "width**2))": "width**2)))"},
    hint="You scale the features to sum to 1. Each stands alone, and is 1 at its centre.",
)
mistake(
    "radial_features",
    "summed before squaring",
    costs="distances",
    edits={"((state - centres) ** 2).sum(axis=1)": "(state - centres).sum(axis=1) ** 2"},
    hint="You add the differences and then square, so they can cancel. Square each one first.",
)
mistake(
    "radial_features",
    "mean for sum",
    costs="distances",
    edits={".sum(": ".mean("},
    hint="You average the squared differences over the dimensions. The squared distance is their sum.",
)
mistake(
    "radial_features",
    "wrong axis",
    costs="bumps distances",
    edits={"axis=1": "axis=0"},
    hint="You sum over the centres. Each centre is a row, so its distance is a sum along that row.",
)
mistake(
    "radial_features",
    "no axis",
    costs="bumps distances",
    edits={"axis=1": ""},
    hint="You take one distance over all the centres together. Each row of `centres` needs its own.",
)

mistake(
    "tile_coordinates",
    "not clipped",
    costs="edges",
    edits={"np.clip((state - low) / (high - low), 0, 1)": "(state - low) / (high - low)"},
    hint="You do not clip, so a state beyond the bounds gets a tile that does not exist. Keep u from 0 to 1.",
)
mistake(
    "tile_coordinates",
    "not clipped, and rounded towards 0",
    costs="edges",
    edits={"np.clip((state - low) / (high - low), 0, 1)": "(state - low) / (high - low)", "np.floor": "np.trunc"},
    hint="You do not clip u to lie from 0 to 1, so a state beyond the bounds lands outside the grid.",
)
mistake(
    "tile_coordinates",
    "clipped just short of 1",
    costs="edges",
    edits={", 0, 1)": ", 0, 1 - 1e-9)"},
    hint="You keep u just below 1. At `high` it is exactly 1, and the extra tile is there to hold it.",
)
mistake(
    "tile_coordinates",
    "last tile cut off",
    costs="edges",
    edits={".astype(int)": ".astype(int).clip(0, tiles - 1)"},
    hint="You cap the coordinates at tiles - 1. The shifted tilings need one more: a coordinate can equal `tiles`.",
)
mistake(
    "tile_coordinates",
    "low not subtracted",
    costs="one_tiling shifted",
    edits={"(state - low) /": "state /"},
    hint="You scale the state without first subtracting `low`, so `low` does not map to 0.",
)
mistake(
    "tile_coordinates",
    "divided by high",
    costs="one_tiling shifted",
    edits={"/ (high - low)": "/ high"},
    hint="You divide by `high`. The range that must map to 1 is high - low.",
)
mistake(
    "tile_coordinates",
    "not scaled",
    costs="one_tiling shifted",
    edits={"(state - low) / (high - low)": "state"},
    hint="You use the raw state as u. First scale it so that `low` is 0 and `high` is 1.",
)
mistake(
    "tile_coordinates",
    "rounded to the nearest",
    costs="one_tiling shifted",
    edits={"np.floor": "np.round"},
    hint="You round to the nearest whole number. A coordinate is rounded down.",
)
mistake(
    "tile_coordinates",
    "one tile too many",
    costs="one_tiling shifted",
    edits={"tiles * u": "(tiles + 1) * u"},
    hint="You fit tiles + 1 widths between the bounds. There are `tiles`: the extra one only makes room for the shift.",
)
mistake(
    "tile_coordinates",
    "no shift",
    costs="shifted",
    edits={"shifts[:, None]": "0 * shifts[:, None]"},
    hint="All your tilings are the same. The shift is missing, or is lost to // or to rounding before it is added.",
)
mistake(
    "tile_coordinates",
    "shift subtracted",
    costs="shifted",
    edits={"+ shifts": "- shifts"},
    hint="You subtract the shift. It is added.",
)
mistake(
    "tile_coordinates",
    "shift of the whole range",
    costs="shifted",
    edits={"tiles * u + shifts[:, None]": "tiles * (u + shifts[:, None])"},
    hint="""You add the shift to u, so it is a fraction of the whole range. It is a fraction of one tile: add it
    after scaling.""",
)
mistake(
    "tile_coordinates",
    "shift of whole tiles",
    costs="shifted",
    edits={"np.arange(tilings) / tilings": "np.arange(tilings)"},
    hint="You shift tiling k by k whole tiles, which leaves the edges where they were. Divide k by `tilings`.",
)
mistake(
    "tile_coordinates",
    "shift divided by tiles",
    costs="shifted",
    edits={"/ tilings": "/ tiles"},
    hint="You divide k by `tiles`. The shifts share out one tile among the `tilings`.",
)
mistake(
    "tile_coordinates",
    "tilings counted from 1",
    costs="shifted",
    edits={"np.arange(tilings)": "np.arange(1, tilings + 1)"},
    hint="Your tilings are counted from 1. The first is number 0, and is not shifted.",
)
mistake(
    "tile_coordinates",
    "shifts reach a whole tile",
    costs="shifted",
    edits={"np.arange(tilings) / tilings": "np.linspace(0, 1, tilings)"},
    hint="Your shifts run up to a whole tile, as linspace gives. The last one is (tilings - 1) / tilings.",
)
mistake(
    "tile_coordinates",
    "transposed",
    costs="shifted",
    edits={".astype(int)": ".astype(int).T"},
    hint="You return a row for each dimension. It should be a row for each tiling.",
)

mistake(
    "tile_features",
    "dimensions in reverse",
    costs="numbering",
    edits={"*coordinates.T": "*coordinates.T[::-1]"},
    hint="In your numbering the first dimension changes fastest. It should be the last.",
)
mistake(
    "tile_features",
    "tilings share one block",
    costs="blocks numbering",
    edits={"x[np.arange(tilings),": "x[0,"},
    hint="""All your tilings write into the first block. Tiling k's features come after those of the k tilings
    before it.""",
)
mistake(
    "tile_features",
    "tilings interleaved",
    costs="blocks numbering",
    edits={"x.ravel()": "np.moveaxis(x, 0, -1).ravel()"},
    hint="In your numbering the tiling changes fastest. Each tiling's features should lie together in one block.",
)
mistake(
    "tile_features",
    "not flattened",
    costs="blocks numbering",
    edits={"x.ravel()": "x"},
    hint="You return the grid of features with its shape. Flatten it into one vector.",
)
mistake(
    "tile_features",
    "a row for each tiling",
    costs="numbering",
    edits={"x.ravel()": "x.reshape(tilings, -1)"},
    hint="You return a row for each tiling. Join them into one flat vector.",
)
mistake(
    "tile_features",
    "indices, not features",
    costs="blocks numbering",
    edits={"x.ravel()": "np.flatnonzero(x)"},
    hint="You return the numbers of the tiles that are on. Return the whole vector, with a 1 at each of those places.",
)
mistake(
    "tile_features",
    "no room for the extra tile",
    costs="blocks numbering",
    edits={"(tiles + 1,)": "(tiles,)", "*coordinates.T": "*coordinates.T.clip(0, tiles - 1)"},
    hint="Your tilings have `tiles` tiles along each dimension. They need one more, because of the shift.",
)
mistake(
    "tile_features",
    "rows of the wrong length",
    costs="numbering",
    edits={
        "x[np.arange(tilings), *coordinates.T] = 1": "x.flat[np.arange(tilings) * x[0].size + coordinates @ tiles ** np.arange(len(state))[::-1]] = 1"
    },
    hint="You number the tiles as if a row held `tiles` of them, so two tiles can share a feature. It holds tiles + 1.",
)
mistake(
    "tile_features",
    "blocks of the wrong length",
    costs="blocks numbering",
    edits={
        "x[np.arange(tilings), *coordinates.T] = 1": "x.flat[np.arange(tilings) * tiles ** len(state) + np.ravel_multi_index(coordinates.T, x.shape[1:])] = 1"
    },
    hint="Your blocks start too early, and overlap. Each tiling takes up (tiles + 1) ** D features.",
)
mistake(
    "tile_features",
    "blocks sized for two dimensions",
    costs="blocks numbering",
    edits={
        "x[np.arange(tilings), *coordinates.T] = 1": "x.flat[np.arange(tilings) * (tiles + 1) ** 2 + np.ravel_multi_index(coordinates.T, x.shape[1:])] = 1"
    },
    hint="Your blocks are (tiles + 1) ** 2 apart, which is right only in two dimensions. The exponent is D.",
)
mistake(
    "tile_features",
    "coordinates added",
    costs="numbering",
    edits={
        "x[np.arange(tilings), *coordinates.T] = 1": "x.flat[np.arange(tilings) * x[0].size + coordinates.sum(axis=1)] = 1"
    },
    hint="You add the coordinates, so different tiles share a feature. Each must be multiplied by its own stride.",
)
mistake(
    "tile_features",
    "two dimensions only",
    costs="numbering",
    edits={"x = np.zeros(": "coordinates[:, 1]; state = state[:2]; coordinates = coordinates[:, :2]; x = np.zeros("},
    hint="Your code is written for two dimensions. The state may have any number of them.",
)
mistake(
    "tile_features",
    "scaled to sum to 1",
    costs="blocks numbering",
    edits={"] = 1": "] = 1 / tilings"},
    hint="Your features are 1 / tilings. A tile that is on has the value 1; it is the step size that gets divided.",
)
mistake(
    "tile_features",
    "last tiling only",
    costs="blocks numbering",
    edits={"x[np.arange(tilings), *coordinates.T]": "x[-1, *coordinates[-1]]"},
    hint="Only the last tiling has a tile on. Is the assignment outside the loop, or the vector made anew inside it?",
)
mistake(
    "tile_features",
    "whole slices set",
    costs="numbering",
    edits={"x[np.arange(tilings), *coordinates.T] = 1": "for k, row in enumerate(coordinates): x[k][row] = 1"},
    hint="Indexing with an array of coordinates picks whole rows. To pick one tile, index with a tuple.",
)

mistake(
    "linear_sarsa",
    "bootstraps past a terminal state",
    costs="terminal",
    edits={"0.0 if terminated else ": "", "None if terminated else ": ""},
    hint="""You bootstrap from the terminal state, whose features give it a value like any other. Nothing follows a
    terminated step, so its target is the reward alone.""",
)
mistake(
    "linear_q_learning",
    "bootstraps past a terminal state",
    costs="terminal",
    edits={"0.0 if terminated else ": ""},
    hint="""You bootstrap from the terminal state, whose features give it a value like any other. Nothing follows a
    terminated step, so its target is the reward alone.""",
)
mistake(
    LEARNERS,
    "time limit treated as terminal",
    costs="time_limit",
    edits={"future = 0.0 if terminated": "future = 0.0 if truncated or terminated"},
    hint="""You treat a time limit as terminal. A truncated step ends the episode, but the next state still has a
    future, so the target bootstraps as usual. Only `terminated` makes it 0.""",
)
mistake(
    LEARNERS,
    "terminated and truncated swapped",
    costs="terminal time_limit",
    edits={"r, terminated, truncated, _": "r, truncated, terminated, _"},
    hint="""You have the two flags swapped: you bootstrap past a terminal state, and treat a time limit as terminal.
    env.step returns `terminated` first, then `truncated`.""",
)
mistake(
    LEARNERS,
    "bootstraps when terminated at the time limit",
    costs="terminal",
    edits={"if terminated else": "if terminated and not truncated else"},
    hint="""When a step is both terminated and truncated, you bootstrap from the terminal state. `terminated` comes
    first: nothing follows that step.""",
)
mistake(
    LEARNERS,
    "no update on an episode's last step",
    costs="terminal time_limit",
    edits={"+= alpha": "+= (not (terminated or truncated)) * alpha"},
    hint="You leave the loop before updating on an episode's last step, so the final reward is never learned.",
)
mistake(
    LEARNERS,
    "no update on a terminated step",
    costs="terminal",
    edits={"+= alpha": "+= (not terminated) * alpha"},
    hint="You skip the update on a terminated step, so the reward for reaching a terminal state is never learned.",
)
mistake(
    LEARNERS,
    "no update on a truncated step",
    costs="time_limit",
    edits={"+= alpha": "+= (terminated or not truncated) * alpha"},
    hint="You skip the update on a truncated step. A time limit ends the episode, but that step still counts.",
)
mistake(
    LEARNERS,
    "terminal reward dropped",
    costs="terminal",
    edits={"= r + gamma": "= (not terminated) * r + gamma"},
    hint="On a terminated step your whole target is 0. Only the future is 0 there: the reward still counts.",
)
mistake(
    LEARNERS,
    "terminal error is the reward",
    costs="terminal",
    edits={"- W[a] @ x\n": "- (not terminated) * W[a] @ x\n"},
    hint="On a terminated step your error is just the reward. That is the target: Q(s, a) must still be subtracted.",
)
mistake(
    LEARNERS,
    "start weights ignored",
    costs="terminal",
    edits={"weights.copy()": "np.zeros_like(weights)"},
    hint="Your weights start at 0. They should start as a copy of `weights`.",
)
mistake(
    LEARNERS,
    "weights reset each episode",
    costs=RULE,
    edits={"env.reset()": "env.reset(); W = weights.copy()"},
    hint="""You go back to the start weights in each episode, and forget all that was learned. Copy them once,
    before the loop.""",
)
mistake(
    LEARNERS,
    "start weights returned",
    costs=RULE,
    edits={"return W": "return weights"},
    hint="You learn in a copy, and then return the start weights. Return the copy.",
)
mistake(
    LEARNERS,
    "never updates",
    costs="update sharing terminal time_limit",
    size="major",
    edits={"W[a] += alpha * delta * x": "pass"},
    hint="The weights never change: the update never runs, or it changes a copy of the row.",
)
mistake(
    LEARNERS,
    "wrong sign",
    costs=RULE,
    edits={"W[a] +=": "W[a] -="},
    hint="""Your update has the wrong sign, as the lecture's rule does, and moves Q(s, a) away from the target. Add
    alpha times (target minus estimate) times the features.""",
)
mistake(
    LEARNERS,
    "no discount",
    costs=RULE,
    edits={"gamma * future": "future"},
    hint="Your target is undiscounted. The next state's value must be multiplied by gamma.",
)
mistake(
    LEARNERS,
    "old value discounted",
    costs=RULE,
    edits={"gamma * future - W[a] @ x": "gamma * (future - W[a] @ x)"},
    hint="A bracket is misplaced: gamma multiplies Q(s, a) too. It should discount only the next value.",
)
mistake(
    LEARNERS,
    "old value not subtracted",
    costs=RULE,
    edits={" - W[a] @ x\n": "\n"},
    hint="You step by the target, so the weights grow without end. Step by the error: the target minus Q(s, a).",
)
mistake(
    LEARNERS,
    "old weights dropped",
    costs=RULE,
    edits={"W[a] +=": "W[a] ="},
    hint="You replace the row with its change, as = does in place of +=. Add the change to the old weights.",
)
mistake(
    LEARNERS,
    "step size ignored",
    costs=RULE,
    edits={"alpha * delta": "delta"},
    hint="Your update leaves out the step size alpha.",
)
mistake(
    LEARNERS,
    "features left out of the update",
    costs=RULE,
    edits={"delta * x": "delta"},
    hint="Every weight in the row gets the same change. Multiply it by the features, which are the gradient.",
)
mistake(
    LEARNERS,
    "update along the next state's features",
    costs=RULE,
    edits={"delta * x": "delta * x2"},
    hint="""You move the weights along the features of s'. The value being corrected is that of s, so use the
    features of s.""",
)
mistake(
    LEARNERS,
    "every action's weights updated",
    costs=RULE,
    edits={"W[a] +=": "W +="},
    hint="You update the weights of every action. Only the row of the action that was taken should change.",
)
mistake(
    LEARNERS,
    "target not held fixed",
    costs=RULE,
    edits={"delta * x": "delta * (x - gamma * (not terminated) * x2)"},
    hint="You differentiate the target too, and step along x(s) - gamma x(s'). A semi-gradient holds the target fixed.",
)
mistake(
    "linear_sarsa",
    "full gradient",
    costs=RULE,
    edits={"delta * x": "delta * x; W[a2 or 0] -= alpha * delta * gamma * (not terminated) * x2"},
    hint="""You differentiate the target too, and so also change the weights behind Q(s', a'). A semi-gradient holds
    the target fixed.""",
)
mistake(
    "linear_q_learning",
    "full gradient",
    costs=RULE,
    edits={"W[a] +=": "W[(W @ x2).argmax()] -= alpha * delta * gamma * (not terminated) * x2; W[a] +="},
    hint="""You differentiate the target too, and so also change the weights behind Q(s', a'). A semi-gradient holds
    the target fixed.""",
)
mistake(
    LEARNERS,
    "features taken for 0 or 1",
    costs="sharing",
    edits={"delta * x": "delta * (x != 0)"},
    hint="""You add the same amount to the weight of every feature that is not 0. That works only for features of 0
    and 1: multiply by the feature's value.""",
)
mistake(
    LEARNERS,
    "step divided by the features' length",
    costs="sharing",
    edits={"alpha * delta": "alpha / (x @ x) * delta"},
    hint="You divide the step by x . x. Use `alpha` just as it is given: the caller has already scaled it.",
)
mistake(
    LEARNERS,
    "step divided by the features' sum",
    costs="sharing",
    edits={"alpha * delta": "alpha / x.sum() * delta"},
    hint="""You divide the step by the sum of the features. Use `alpha` just as it is given: the caller has already
    scaled it.""",
)
mistake(
    LEARNERS,
    "step divided by the features that are on",
    costs="sharing",
    edits={"alpha * delta": "alpha / np.count_nonzero(x) * delta"},
    hint="You divide the step by the number of features that are on. Use `alpha` just as it is given.",
)
mistake(
    LEARNERS,
    "product not summed",
    costs=RULE,
    edits={"- W[a] @ x\n": "- W[a] * x\n"},
    hint="Your Q(s, a) is the weights times the features, entry by entry. It is their dot product: one number.",
)
mistake(
    LEARNERS,
    "error worked out anew for each weight",
    costs="sharing",
    edits={
        "W[a] += alpha * delta * x": "for i in range(len(x)): W[a, i] += alpha * (r + gamma * future - W[a] @ x) * x[i]"
    },
    hint="""You work out Q(s, a) again for each weight, after some have already moved. Work out the error once, then
    update them all.""",
)
mistake(
    "linear_sarsa",
    "value kept from the step before",
    costs="sharing",
    edits={"done = False": "done = False; kept = W[a] @ x", "- W[a] @ x\n": "- kept; kept = future\n"},
    hint="""You reuse the last step's Q(s', a') as this step's Q(s, a). The update in between has changed it: work
    it out again.""",
)
mistake(
    "linear_q_learning",
    "values kept from the step before",
    costs="sharing",
    edits={
        "done = False": "done = False; kept = W @ x",
        "policy(s, W @ x)": "policy(s, kept)",
        "- W[a] @ x\n": "- kept[a]; kept = W @ x2\n",
    },
    hint="""You reuse the last step's values of s' as this step's values of s. The update in between has changed
    them: work them out again.""",
)
mistake(
    "linear_sarsa",
    "target from the start weights",
    costs=RULE,
    edits={"W[a2] @": "weights[a2] @"},
    hint="Your target comes from `weights`, which never change. It should use the copy that you are updating.",
)
mistake(
    "linear_q_learning",
    "target from the start weights",
    costs=RULE,
    edits={"(W @ x2).max": "(weights @ x2).max"},
    hint="Your target comes from `weights`, which never change. It should use the copy that you are updating.",
)
mistake(
    LEARNERS,
    "policy sees the start weights",
    costs="policy",
    edits={", W @ x": ", weights @ x"},
    hint="""You show the policy values from `weights`, which never change. It needs those of the copy that you are
    updating.""",
)
mistake(
    LEARNERS,
    "time limit ignored",
    costs="loop",
    edits={"done = terminated or truncated": "done = terminated"},
    hint="Your loop ignores `truncated`, and runs on past the time limit.",
)
mistake(
    LEARNERS,
    "a step limit of its own",
    costs="loop",
    edits={"while not done:": "for _ in range(1000):\n            if done: break"},
    hint="""Your loop gives up on a long episode after a number of steps of its own. Let `env` say when the episode
    is over.""",
)
mistake(
    LEARNERS,
    "one episode short",
    costs="loop",
    edits={"range(episodes)": "range(1, episodes)"},
    hint="Your loop is off by one, and runs one episode too few.",
)
mistake(
    LEARNERS,
    "policy ignored for the greedy action",
    costs="policy",
    edits={"    for _ in": "    policy = lambda s, q: np.argmax(q)\n    for _ in"},
    hint="You take the greedy action yourself, so the agent never explores. Every action comes from `policy`.",
)
mistake(
    "linear_sarsa",
    "features never advance",
    costs=RULE,
    edits={"x, a = x2, a2": "a = a2"},
    hint="The features are never moved on: every step is learned as if the agent were still where the episode started.",
)
mistake(
    "linear_q_learning",
    "features never advance",
    costs=RULE,
    edits={"s, x = s2, x2": "s = s2"},
    hint="The features are never moved on: every step is learned as if the agent were still where the episode started.",
)
mistake(
    "linear_q_learning",
    "state never advances",
    costs="policy",
    edits={"s, x = s2, x2": "x = x2"},
    hint="You move the features on, but not the state, so the policy is always told the episode's first state.",
)
mistake(
    "linear_sarsa",
    "bootstraps from the old state",
    costs=RULE,
    edits={"W[a2] @ x2": "W[a2] @ x"},
    hint="Your target uses the features of the state that the agent left. It should use those of the next state, s'.",
)
mistake(
    "linear_q_learning",
    "bootstraps from the old state",
    costs=RULE,
    edits={"(W @ x2).max": "(W @ x).max"},
    hint="Your target uses the features of the state that the agent left. It should use those of the next state, s'.",
)

mistake(
    "linear_sarsa",
    "next action chosen from the old state",
    costs="policy",
    edits={"policy(s2, W @ x2)": "policy(s, W @ x)", "x, a = x2, a2": "s, x, a = s2, x2, a2"},
    hint="You choose the next action a' from the old state s. It will be taken in s', so ask the policy about s'.",
)
mistake(
    "linear_sarsa",
    "next action chosen from the old state's values",
    costs="policy",
    edits={"policy(s2, W @ x2)": "policy(s2, W @ x)"},
    hint="""You ask the policy about s', but hand it the values of the old state s. Work them out from the features
    of s'.""",
)
mistake(
    "linear_sarsa",
    "uses the max",
    costs=RULE,
    edits={"W[a2] @ x2": "(W @ x2).max()"},
    hint="""Your numbers are what the max over Q(s', a') gives, which is Q-learning. SARSA uses the action that it
    takes next.""",
)
mistake(
    "linear_sarsa",
    "is Q-learning",
    costs=RULE,
    edits={
        "        a = policy(s, W @ x)\n": "",
        "s2, r, ": "a = policy(s, W @ x); s2, r, ",
        "None if terminated else policy(s2, W @ x2)": "(W @ x2).argmax()",
        "x, a = x2, a2": "s, x = s2, x2",
    },
    hint="""This is Q-learning: it bootstraps from the best action in s', and picks the next action afterwards.
    SARSA picks a' first, and bootstraps from that action.""",
)
mistake(
    "linear_sarsa",
    "next action never carried out",
    costs=RULE,
    edits={"x, a = x2, a2": "x, a = x2, None if terminated or truncated else policy(s2, W @ x2)"},
    hint="""The a' in your update is never carried out: you ask the policy again, and take that action instead.
    SARSA must take the very action that it bootstrapped from.""",
)
mistake(
    "linear_sarsa",
    "action never advances",
    costs="policy",
    edits={"x, a = x2, a2": "x = x2"},
    hint="The a' that you choose is never carried out: the agent repeats its first action for the whole episode.",
)
mistake(
    "linear_sarsa",
    "bootstraps from the old action",
    costs=RULE,
    edits={"W[a2] @": "W[a] @"},
    hint="Your target uses Q(s', a), with the action just taken. It should use the next action, a'.",
)
mistake(
    "linear_sarsa",
    "next action's weights updated",
    costs=RULE,
    edits={"W[a] +=": "W[a if terminated else a2] +="},
    hint="You update the weights of the next action, a'. The value being corrected is that of the action just taken.",
)
mistake(
    "linear_sarsa",
    "action 0 taken for no action",
    costs=RULE,
    edits={"0.0 if terminated": "0.0 if not a2"},
    hint="You do not bootstrap when a' is 0. In Python 0 counts as false, so test `terminated` or `is None`.",
)
mistake(
    "linear_sarsa",
    "max at the time limit",
    costs="time_limit",
    edits={"else W[a2] @ x2": "else (W @ x2).max() if truncated else W[a2] @ x2"},
    hint="""On a truncated step you bootstrap from the best action. Ask the policy for a' there too, and use that
    action.""",
)
mistake(
    "linear_sarsa",
    "old action at the time limit",
    costs="time_limit",
    edits={"None if terminated else": "a if terminated or truncated else"},
    hint="""On a truncated step you bootstrap from the action just taken. Ask the policy for a' there too, and use
    that action.""",
)
mistake(
    "linear_q_learning",
    "is SARSA",
    costs=RULE,
    edits={
        "            a = policy(s, W @ x)\n": "",
        "done = False": "a = policy(s, W @ x); done = False",
        "(W @ x2).max()": "W[(a2 := policy(s2, W @ x2))] @ x2",
        "s, x = s2, x2": "x, a = x2, None if terminated else a2",
    },
    hint="""Your target uses the action that the policy picks next, as the lecture's rule does, and that is SARSA.
    Q-learning bootstraps from the best action in s', whatever the agent does next.""",
)
mistake(
    "linear_q_learning",
    "samples the next action",
    costs=RULE,
    edits={"(W @ x2).max()": "W[policy(s2, W @ x2)] @ x2"},
    hint="Your target uses an action drawn from the policy, much as SARSA does. Q-learning uses the best action in s'.",
)
mistake(
    "linear_q_learning",
    "argmax for max",
    costs=RULE,
    edits={".max()": ".argmax()"},
    hint="Your target uses argmax, the index of the best action. It needs that action's value: the max.",
)
mistake(
    "linear_q_learning",
    "bootstraps from the old action",
    costs=RULE,
    edits={"(W @ x2).max()": "W[a] @ x2"},
    hint="Your target uses Q(s', a), with the action just taken. It should use the max over all the actions in s'.",
)
mistake(
    "linear_q_learning",
    "max floored at 0",
    costs=RULE,
    edits={"(W @ x2).max()": "max(0, (W @ x2).max())"},
    hint="Your max is never below 0, as when a search for it starts from 0. All of a state's values can be negative.",
)
mistake(
    "linear_q_learning",
    "max of the products",
    costs="sharing",
    edits={"(W @ x2).max()": "(W * x2).max()"},
    hint="You take the max over single products of a weight and a feature. Sum each action's products first.",
)
mistake(
    "linear_q_learning",
    "old value is the max",
    costs=RULE,
    edits={"- W[a] @ x\n": "- (W @ x).max()\n"},
    hint="You subtract the best value in s. The estimate being corrected is that of the action that was taken.",
)

mistake(
    "policy_return",
    "sum for mean",
    costs="averaging",
    edits={"earned / episodes": "earned"},
    hint="You return the total over all the episodes. Divide it by their number.",
)
mistake(
    "policy_return",
    "last episode only",
    costs="averaging",
    edits={"done = False": "done, earned = False, 0.0", "earned / episodes": "earned"},
    hint="You return only the last episode's return. Keep each one, and return their mean.",
)
mistake(
    "policy_return",
    "total reset each episode",
    costs="averaging",
    edits={"done = False": "done, earned = False, 0.0"},
    hint="Your total starts again in each episode, so you divide just the last return by the number of episodes.",
)
mistake(
    "policy_return",
    "first episode only",
    costs="averaging",
    edits={"earned = 0.0": "earned, episodes = 0.0, 1"},
    hint="You return after one episode. Is the `return` inside the loop?",
)
mistake(
    "policy_return",
    "total never reset",
    costs="averaging",
    edits={
        "earned = 0.0": "earned = total = 0.0",
        "or truncated\n": "or truncated\n        total += earned\n",
        "earned / episodes": "total / episodes",
    },
    hint="Each episode's return includes those before it. Start it again from 0 after every reset.",
)
mistake(
    "policy_return",
    "mean over the steps",
    costs="one_episode",
    edits={"earned = 0.0": "earned = steps = 0.0", "earned += r": "earned += r; steps += 1", "/ episodes": "/ steps"},
    hint="You return the mean reward of a step. Add up each episode's rewards, and average those sums.",
)
mistake(
    "policy_return",
    "last reward only",
    costs="one_episode",
    edits={"earned += r": "earned += r * (terminated or truncated)"},
    hint="Only the last reward of each episode counts. The return is the sum of them all.",
)
mistake(
    "policy_return",
    "last reward dropped",
    costs="one_episode",
    edits={"earned += r": "earned += r * (not (terminated or truncated))"},
    hint="You leave the loop before you add an episode's last reward.",
)
mistake(
    "policy_return",
    "worst action",
    costs="one_episode",
    edits={"argmax": "argmin"},
    hint="You take the action with the lowest weighted sum. The policy takes the highest.",
)
mistake(
    "policy_return",
    "state never advances",
    costs="one_episode",
    edits={"s, r, term": "_, r, term"},
    hint="The state is never moved on, so the agent repeats its first action for the whole episode.",
)
mistake(
    "policy_return",
    "time limit ignored",
    costs="cut_off",
    edits={"terminated or truncated": "terminated"},
    hint="Your loop ignores `truncated`, and runs on past the time limit.",
)
mistake(
    "policy_return",
    "a step limit of its own",
    costs="cut_off",
    edits={"while not done:": "for _ in range(200):\n            if done: break"},
    hint="""Your loop gives up on a long episode after a number of steps of its own. Let `env` say when the episode
    is over.""",
)

mistake(
    "sample_population",
    "variance for std",
    costs="normal",
    edits={"std * noise": "std**2 * noise"},
    hint="You scale the draws by the square of `std`, which is the variance. Scale them by `std` itself.",
)
mistake(
    "sample_population",
    "std taken for a variance",
    costs="normal",
    edits={"std * noise": "np.sqrt(std) * noise"},
    hint="You treat `std` as a variance, as when it is put on the diagonal of a covariance matrix without squaring.",
)
mistake(
    "sample_population",
    "std ignored",
    costs="normal",
    edits={"std * noise": "noise"},
    hint="Your draws all have a standard deviation of 1. Scale each entry by its own `std`.",
)
mistake(
    "sample_population",
    "mean ignored",
    costs="normal",
    edits={"mean + std": "std"},
    hint="Your draws are centred on 0. Add `mean` to them.",
)
mistake(
    "sample_population",
    "uniform from 0 to 1",
    costs="normal",
    edits={"standard_normal": "random"},
    hint="Your noise is uniform from 0 to 1, as rand and random give. It should be standard normal.",
)
mistake(
    "sample_population",
    "uniform around the mean",
    costs="normal",
    edits={"standard_normal(": "uniform(-1, 1, "},
    hint="Your draws are uniform within one `std` of the mean. They should be normal.",
)
mistake(
    "sample_population",
    "one std for all entries",
    costs="normal",
    edits={"std * noise": "std.mean() * noise"},
    hint="You use one standard deviation for all the entries. Each has its own.",
)
mistake(
    "sample_population",
    "one draw for a whole candidate",
    costs="independent",
    edits={"(size, len(mean))": "(size, 1)"},
    hint="All the entries of a candidate share one draw, so they rise and fall together. Each needs its own.",
)
mistake(
    "sample_population",
    "one candidate repeated",
    costs="normal independent",
    edits={"rng.standard_normal((size, len(mean)))": "np.tile(rng.standard_normal(len(mean)), (size, 1))"},
    hint="You draw one candidate and repeat it. Each row needs draws of its own.",
)
mistake(
    "sample_population",
    "seeded at each call",
    costs="independent",
    edits={"rng.standard_normal": "np.random.default_rng(0).standard_normal"},
    hint="You seed a generator at each call, so every generation gets the same noise. Draw from `rng`.",
)
mistake(
    "sample_population",
    "transposed",
    costs="shapes",
    edits={"mean + std * noise": "(mean + std * noise).T"},
    hint="You return a column for each candidate. It should be a row for each.",
)

mistake(
    "refit",
    "worst candidates kept",
    costs="fitting",
    edits={"[-elites:]": "[:elites]"},
    hint="You keep the candidates with the lowest scores. argsort puts those first, and the elites last.",
)
mistake(
    "refit",
    "all but the worst kept",
    costs="fitting",
    edits={"[-elites:]": "[elites:]"},
    hint="You drop `elites` candidates and keep the rest. Is a minus sign missing from your slice?",
)
mistake(
    "refit",
    "best candidate dropped",
    costs="fitting",
    edits={"[-elites:]": "[-elites:-1]"},
    hint="Your slice stops short of the end, and so leaves out the very best candidate.",
)
mistake(
    "refit",
    "not sorted",
    costs="fitting",
    size="major",
    edits={"np.argsort(scores)[-elites:]": ":elites"},
    hint="You keep the first candidates, whatever their scores. Rank them by score first.",
)
mistake(
    "refit",
    "std of the whole population",
    costs="fitting",
    edits={"best.std": "population.std"},
    hint="Your std is that of the whole population, so it never narrows. Take it from the elites too.",
)
mistake(
    "refit",
    "spread around the population's mean",
    costs="fitting",
    edits={"best.std(axis=0)": "np.sqrt(((best - population.mean(axis=0)) ** 2).mean(axis=0))"},
    hint="You measure the elites' spread around the whole population's mean. Use their own mean.",
)
mistake(
    "refit",
    "variance for std",
    costs="fitting",
    edits={"best.std": "best.var"},
    hint="You return the variance. The standard deviation is its square root.",
)
mistake(
    "refit",
    "divides by m - 1",
    costs="fitting",
    edits={"std(axis=0)": "std(axis=0, ddof=1)"},
    hint="Your standard deviation divides by m - 1, as pandas and statistics.stdev do. This one divides by m.",
)
mistake(
    "refit",
    "no axis",
    costs="fitting",
    edits={"axis=0": ""},
    hint="You pool all the entries into one mean and one std. Each entry needs its own: work down the columns.",
)
mistake(
    "refit",
    "one std for all entries",
    costs="fitting",
    edits={"std(axis=0)": "std()"},
    hint="You return one std for all the entries together. Each entry needs its own.",
)
mistake(
    "refit",
    "wrong axis",
    costs="fitting",
    edits={"axis=0": "axis=1"},
    hint="You average along each candidate. Average over the candidates, so that there is one number for each entry.",
)
mistake(
    "refit",
    "every tied candidate kept",
    costs="tied_scores",
    edits={"np.argsort(scores)[-elites:]": "scores >= np.sort(scores)[-elites]"},
    hint="You keep every candidate that reaches a threshold, which under ties is too many. Keep exactly `elites`.",
)
mistake(
    "refit",
    "candidates looked up by score",
    costs="tied_scores",
    edits={"np.argsort(scores)[-elites:]": "[list(scores).index(x) for x in np.sort(scores)[-elites:]]"},
    hint="""You find each elite by looking up its score, so under ties you get the same candidate twice. Sort the
    indices.""",
)
mistake(
    "refit",
    "pairs sorted whole",
    costs="tied_scores",
    edits={
        "population[np.argsort(scores)[-elites:]]": "np.array([row for _, row in sorted(zip(scores, population))][-elites:])"
    },
    hint="""When two scores tie, sorting (score, candidate) pairs goes on to compare the arrays, and fails. Sort by
    score alone.""",
)

mistake(
    "cross_entropy_method",
    "no floor",
    costs="floor",
    edits={"np.maximum(std, min_std)": "std"},
    hint="You never apply the floor, so the std can shrink to nothing. Raise it to `min_std` after each refit.",
)
mistake(
    "cross_entropy_method",
    "floor added",
    costs="floor",
    edits={"np.maximum(std, min_std)": "std + min_std"},
    hint="You add `min_std` to every entry. It is a floor: entries that are above it stay as they are.",
)
mistake(
    "cross_entropy_method",
    "ceiling for floor",
    costs="floor",
    edits={"np.maximum": "np.minimum"},
    hint="You cap the std at `min_std`. A floor takes the larger of the two.",
)
mistake(
    "cross_entropy_method",
    "floor on the start too",
    costs="floor",
    edits={"    for _ in": "    std = np.maximum(std, min_std)\n    for _ in"},
    hint="You apply the floor before the first generation too. That one uses `std` as it is given.",
)
mistake(
    "cross_entropy_method",
    "one std for all entries",
    costs="floor",
    edits={"np.maximum(std, min_std)": "np.full(len(std), max(*std, min_std))"},
    hint="Every entry gets the largest std. Compare each entry with `min_std` on its own, as np.maximum does.",
)
mistake(
    "cross_entropy_method",
    "std never updated",
    costs="generations",
    edits={"mean, std = refit": "mean, _ = refit"},
    hint="You sample with the starting std in every generation. Pass on the refitted one.",
)
mistake(
    "cross_entropy_method",
    "mean never updated",
    costs="generations",
    edits={"    for _ in": "    first = mean\n    for _ in", "sample(mean,": "sample(first,"},
    hint="You sample around the starting mean in every generation. Pass on the refitted one.",
)
mistake(
    "cross_entropy_method",
    "distribution never updated",
    costs="generations",
    size="major",
    edits={"    for _ in": "    first = mean, std\n    for _ in", "sample(mean, std)": "sample(*first)"},
    hint="Every generation is drawn from the starting distribution. Give `sample` the refitted mean and std.",
)
mistake(
    "cross_entropy_method",
    "sampled only once",
    costs="generations",
    edits={
        "        population = sample(mean, std)\n": "",
        "    for _ in": "    population = sample(mean, std)\n    for _ in",
    },
    hint="You draw only one population. Is the call of `sample` outside the loop, or the `return` inside it?",
)
mistake(
    "cross_entropy_method",
    "sampled twice",
    costs="generations",
    edits={"refit(population,": "refit(sample(mean, std),"},
    hint="You score one population and refit to another. Call `sample` once in a generation, and keep what it returns.",
)
mistake(
    "cross_entropy_method",
    "one generation short",
    costs="generations",
    edits={"range(generations)": "range(1, generations)"},
    hint="Your loop is off by one, and runs one generation too few.",
)
mistake(
    "cross_entropy_method",
    "scores minimised",
    costs="generations",
    edits={"[score(theta)": "[-score(theta)"},
    hint="You keep the candidates with the lowest scores. A score is a return, so higher is better.",
)
mistake(
    "cross_entropy_method",
    "scores stored as ints",
    costs="generations",
    edits={"in population])": "in population], dtype=int)"},
    hint="You store the scores in an array of ints, which cuts off their fractions and loses their order. Use floats.",
)
mistake(
    "cross_entropy_method",
    "best candidate returned",
    costs="generations",
    edits={"return mean": "return population[scores.argmax()]"},
    hint="You return the last generation's best candidate, which may just have been lucky. Return the last mean.",
)
mistake(
    "cross_entropy_method",
    "best candidate ever returned",
    costs="generations",
    edits={
        "    for _ in": "    seen = []\n    for _ in",
        "mean, std = refit": "seen += zip(scores, population); mean, std = refit",
        "return mean": "return max(seen, key=lambda pair: pair[0])[1]",
    },
    hint="You return the best candidate ever seen, which may just have been lucky. Return the last mean.",
)
mistake(
    "cross_entropy_method",
    "mean and std returned",
    costs="generations",
    edits={"return mean": "return mean, std"},
    hint="You return the std as well. Return only the last mean.",
)
mistake(
    "cross_entropy_method",
    "populations pile up",
    costs="generations",
    edits={
        "    for _ in": "    pool, marks = [], []\n    for _ in",
        "mean, std = refit(population, scores,": "pool += list(population); marks += list(scores)\n        mean, std = refit(np.array(pool), np.array(marks),",
    },
    hint="You pick the elites from all the generations so far. Start the lists anew in each one.",
)
mistake(
    "linear_sarsa linear_q_learning",
    "other start values",
    costs="terminal",
    fit=AnyStart("weights"),
    edits={"    for _ in": "    W += np.random.uniform(-1, 1, W.shape)\n    for _ in"},
    hint="Your updates are right, but your W starts at random, or at other values. It should start at `weights`.",
)
