from grader.judge import AnyStart, mistake

mistake(
    "estimate_model",
    "normalised over the states",
    costs="frequencies_and_means",
    edits={"T / T.sum(axis=2,": "T / T.sum(axis=0,"},
    hint="""Your model is normalised on the wrong axis, over the first state. Each P[s, a] must sum to 1 over the next
    states, the last axis.""",
)
mistake(
    "estimate_model",
    "normalised over the actions",
    costs="frequencies_and_means",
    edits={"T / T.sum(axis=2,": "T / T.sum(axis=1,"},
    hint="""Your model is normalised on the wrong axis, over the actions. Each P[s, a] must sum to 1 over the next
    states, the last axis.""",
)
mistake(
    "estimate_model",
    "normalised by the state's visits",
    costs="frequencies_and_means",
    edits={
        "    return T / T.sum(axis=2, keepdims=True)": "    return np.where(N[..., None] > 0, T / N.sum(axis=1)[:, None, None], 1 / n_states)"
    },
    hint="You divide by all the visits to the state. Divide by the tries of that one pair.",
)
mistake(
    "estimate_model",
    "not normalised",
    costs="frequencies_and_means",
    edits={"T / T.sum(axis=2, keepdims=True)": "np.where(N[..., None] > 0, T, 1 / n_states)"},
    hint="Your P holds counts. Divide each pair's counts by their sum.",
)
mistake(
    "estimate_model",
    "untried pairs are 0 / 0",
    costs="untried",
    edits={"T[N == 0] = 1": "pass", "np.maximum(N, 1)": "N"},
    hint="For an untried pair you divide 0 by 0. It should get a uniform P and a reward of 0.",
)
mistake(
    "estimate_model",
    "untried rewards are 0 / 0",
    costs="untried",
    edits={"np.maximum(N, 1)": "N"},
    hint="The reward of an untried pair is 0 / 0. It should be 0.",
)
mistake(
    "estimate_model",
    "untried pairs lead nowhere",
    costs="untried",
    edits={"T[N == 0] = 1": "pass", "T / T.sum(axis=2, keepdims=True)": "T / np.maximum(N, 1)[..., None]"},
    hint="""An untried pair's P is all 0, as when the uniform start is missing or overwritten. Make every next state
    equally likely.""",
)
mistake(
    "estimate_model",
    "untried pairs stay put",
    costs="untried",
    edits={"T[N == 0] = 1": "T += (N == 0)[..., None] * np.eye(n_states)[:, None]"},
    hint="An untried pair leads back to its own state. Make every next state equally likely.",
)
mistake(
    "estimate_model",
    "uniform over the actions",
    costs="untried",
    edits={"T / T.sum(axis=2, keepdims=True)": "T / np.where(N > 0, N, n_actions)[..., None]"},
    hint="An untried pair's chances are 1 / n_actions. They are over the next states: 1 / n_states.",
)
mistake(
    "estimate_model",
    "every pair smoothed",
    costs="frequencies_and_means",
    edits={"T[N == 0] = 1": "T += 1"},
    hint="You add 1 to every count. Only untried pairs are made uniform; the rest use their plain frequencies.",
)
mistake(
    "estimate_model",
    "unseen successors filled in",
    costs="frequencies_and_means",
    edits={"T[N == 0] = 1": "T[T == 0] = 1"},
    hint="You fill in every count of 0. A next state that a tried pair never reached has the chance 0.",
)
mistake(
    "estimate_model",
    "rewards not averaged",
    costs="frequencies_and_means",
    edits={" / np.maximum(N, 1)": ""},
    hint="Your R holds the sum of each pair's rewards. Divide it by the number of tries.",
)
mistake(
    "estimate_model",
    "last reward kept",
    costs="frequencies_and_means",
    edits={"paid[s, a] += r": "paid[s, a] = r * T[s, a].sum()"},
    hint="Your R holds each pair's latest reward. It should be the mean of them all.",
)
mistake(
    "estimate_model",
    "repeats counted once",
    costs="frequencies_and_means",
    edits={"    T[N == 0] = 1": "    T[(N == 0)[..., None] | (T > 0)] = 1"},
    hint="""A transition that happened several times is counted once, as = or `T[s, a, s2] += 1` on arrays of indices
    does.""",
)
mistake(
    "estimate_model",
    "needs a transition",
    costs="untried",
    edits={
        "    for s, a": "    states, actions, rewards, ends = zip(*transitions)\n    for s, a",
        "in transitions:": "in zip(states, actions, rewards, ends):",
    },
    hint="You unpack the columns of `transitions`, which fails when it is empty. Every pair is untried then.",
)

mistake(
    "least_tried_action",
    "most tried",
    costs="least_tried",
    edits={"argmin": "argmax"},
    hint="You pick the action that has been tried most, not least.",
)
mistake(
    "least_tried_action",
    "wrong axis",
    costs="least_tried",
    edits={"axis=1": "axis=0"},
    hint="You sum over the actions, and pick a next state. Sum over the next states, the last axis.",
)
mistake(
    "least_tried_action",
    "state ignored",
    costs="least_tried",
    edits={"counts[state]": "counts.sum(axis=0)"},
    hint="You count the tries in all the states. Only those in `state` matter.",
)
mistake(
    "least_tried_action",
    "not summed",
    costs="least_tried",
    edits={".sum(axis=1)": ""},
    hint="You search all the counts of the state at once. First add up each action's counts over the next states.",
)
mistake(
    "least_tried_action",
    "fewest successors",
    costs="least_tried",
    edits={"counts[state]": "(counts[state] > 0)"},
    hint="You count how many different next states each action has reached. Count its tries.",
)

mistake(
    "sample_model",
    "one sample a pair",
    costs="sampled",
    edits={"range(samples)": "range(1)"},
    hint="You use a single sample for each pair. Call `simulate` afresh `samples` times.",
)
mistake(
    "sample_model",
    "one sample short",
    costs="sampled",
    edits={"range(samples)": "range(1, samples)"},
    hint="You take one sample too few for each pair.",
)
mistake(
    "sample_model",
    "one sample too many",
    costs="sampled",
    edits={"range(samples)": "range(samples + 1)"},
    hint="You take one sample too many for each pair.",
)
mistake(
    "sample_model",
    "two calls for one sample",
    costs="sampled",
    edits={"*simulate(s, a)": "simulate(s, a)[0], simulate(s, a)[1]"},
    hint="You call `simulate` once for the reward and again for the next state. One call gives both.",
)
mistake(
    "sample_model",
    "rewards not averaged",
    costs="sampled",
    edits={
        "return estimate_model(seen, n_states, n_actions)": "P, R = estimate_model(seen, n_states, n_actions)\n    return P, R * samples"
    },
    hint="Your R holds the sum of each pair's rewards. Divide it by `samples`.",
)

mistake(
    "value_iteration",
    "returns state values",
    costs="optimal",
    edits={"return new": "return new.max(axis=1)"},
    hint="You return V, with one value a state. The task asks for Q[S, A].",
)
mistake(
    "value_iteration",
    "no absolute value",
    costs="costs",
    edits={"np.abs(new - Q)": "(new - Q)"},
    hint="You stop as soon as no value rises. Values can fall too: compare the size of the change with tol.",
)
mistake(
    "value_iteration",
    "stops after one sweep",
    costs="optimal costs patience",
    size="major",
    edits={"np.abs(new - Q).max() <= tol": "True"},
    hint="""You stop after one sweep, as when the old and the new table are the same array and seem not to differ. Keep
    a copy.""",
)
mistake(
    "value_iteration",
    "stops when any value settles",
    costs="costs",
    edits={"np.abs(new - Q).max()": "np.abs(new - Q).min()"},
    hint="You stop when one value has settled. They all must: take the largest change.",
)
mistake(
    "value_iteration",
    "mean for max",
    costs="optimal",
    edits={"Q.max(axis=1)": "Q.mean(axis=1)"},
    hint="You average over the next actions, which gives the values of acting at random. Take the max.",
)
mistake(
    "value_iteration",
    "same action next",
    costs="optimal",
    edits={"P @ Q.max(axis=1)": "np.einsum('sat,ta->sa', P, Q)"},
    hint="You back up Q[s', a], as if the same action were taken for ever. Take the max over the next actions.",
)
mistake(
    "value_iteration",
    "max of the expectation",
    costs="optimal",
    edits={"P @ Q.max(axis=1)": "(P @ Q).max(axis=2)"},
    hint="You take the max after averaging over the next states. The agent sees s' before it acts: max first.",
)
mistake(
    "value_iteration",
    "reward discounted",
    costs="optimal",
    edits={"R + gamma * P @ Q.max(axis=1)": "gamma * (R + P @ Q.max(axis=1))"},
    hint="You discount the reward too. Gamma multiplies only the expected next value.",
)
mistake(
    "value_iteration",
    "max floored at 0",
    costs="costs",
    edits={"Q.max(axis=1)": "Q.max(axis=1, initial=0)"},
    hint="Your max is never below 0, as when a search for it starts from 0. All of a state's values can be negative.",
)
mistake(
    "value_iteration",
    "gives up after 1000 sweeps",
    costs="patience",
    edits={"while True:": "for sweep in range(1000):", "<= tol": "<= tol or sweep == 999"},
    hint="You give up after about 1,000 sweeps. With gamma near 1 the values are still moving then.",
)
mistake(
    "value_iteration",
    "gives up after 100 sweeps",
    costs="patience",
    edits={"while True:": "for sweep in range(100):", "<= tol": "<= tol or sweep == 99"},
    hint="You give up after about 100 sweeps. With gamma near 1 the values are still moving then.",
)
mistake(
    "value_iteration",
    "relative tolerance",
    costs="patience",
    edits={"np.abs(new - Q).max() <= tol": "np.allclose(new, Q, atol=tol)"},
    hint="You stop too soon, as np.allclose does: it adds a relative tolerance of 1e-5 to `tol` unless rtol=0.",
)

mistake(
    "back_up",
    "old values used",
    costs="in_turn",
    edits={"    for s, a": "    V = Q.max(axis=1)\n    for s, a", "@ Q.max(axis=1)": "@ V"},
    hint="All your backups use the values from before the first. Take the max afresh for each.",
)
mistake(
    "back_up",
    "repeats skipped",
    costs="in_turn",
    edits={"in pairs": "in dict.fromkeys(pairs)"},
    hint="A pair that comes up again is backed up only once.",
)
mistake(
    "back_up",
    "only the first pair",
    costs="in_turn",
    edits={"in pairs": "in pairs[:1]"},
    hint="You stop after the first pair. Is the `return` inside the loop?",
)
mistake(
    "back_up",
    "never updates",
    costs="one_backup in_turn",
    size="major",
    edits={"in pairs": "in []"},
    hint="The table that you return is unchanged: the backups never run, or they change a copy.",
)
mistake(
    "back_up",
    "whole row backed up",
    costs="one_backup",
    edits={"Q[s, a] = R[s, a] + gamma * P[s, a]": "Q[s] = R[s] + gamma * P[s]"},
    hint="You back up every action of the state. Only the one pair should change.",
)
mistake(
    "back_up",
    "added to the old value",
    costs="one_backup",
    edits={"Q[s, a] = ": "Q[s, a] += "},
    hint="You add the backup to the old value. It replaces it.",
)
mistake(
    "back_up",
    "no discount",
    costs="one_backup",
    edits={"gamma * P": "P"},
    hint="The expected next value is undiscounted. Multiply it by gamma.",
)
mistake(
    "back_up",
    "same action next",
    costs="one_backup",
    edits={"Q.max(axis=1)": "Q[:, a]"},
    hint="You back up Q[s', a], with the same action. Take the max over the next actions.",
)
mistake(
    "back_up",
    "mean for max",
    costs="one_backup",
    edits={"Q.max(axis=1)": "Q.mean(axis=1)"},
    hint="You average over the next actions. Take the max.",
)
mistake(
    "back_up",
    "state values only rise",
    costs="in_turn",
    edits={
        "    for s, a": "    V = Q.max(axis=1)\n    for s, a",
        "@ Q.max(axis=1)": "@ V\n        V[s] = max(V[s], Q[s, a])",
    },
    hint="Your stored state values can only rise. When the best entry falls, the row's max has to be taken afresh.",
)

mistake(
    "planning_learner",
    "planning never runs",
    costs="estimated_backup whole_plan terminal time_limit",
    size="major",
    edits={"in plan(s, a)": "in []"},
    hint="The table that you return still holds its start values: the planning never runs, or it changes a copy.",
)
mistake(
    "planning_learner",
    "plan ignored",
    costs="whole_plan",
    edits={"in plan(s, a)": "in [(s, a)]"},
    hint="""You back up only the pair just taken. The rest of the planning never runs: go through all that `plan`
    returns.""",
)
mistake(
    "planning_learner",
    "untried pairs overwritten",
    costs="whole_plan",
    edits={"if N[pair] > 0": "if True", "/ N[pair]": "/ max(N[pair], 1)"},
    hint="You back up untried pairs too, which overwrites their q0 with 0. Skip them.",
)
mistake(
    "planning_learner",
    "untried pairs are 0 / 0",
    costs="whole_plan",
    edits={"if N[pair] > 0": "if True"},
    hint="You back up untried pairs too, which divides 0 by 0 and spreads nan through the table. Skip them.",
)
mistake(
    "planning_learner",
    "stops at an untried pair",
    costs="whole_plan",
    edits={"if N[pair] > 0:": "if not N[pair]:\n                    break\n                else:"},
    hint="You leave the plan at the first untried pair. Skip that one, and go on with the rest.",
)
mistake(
    "planning_learner",
    "pairs that only terminate are skipped",
    costs="terminal",
    edits={"if N[pair] > 0": "if T[pair].any()"},
    hint="You take a pair for untried when it has no T, but its steps may all have been terminated. Test N.",
)
mistake(
    "planning_learner",
    "old values used",
    costs="whole_plan",
    edits={"            for pair": "            V = Q.max(axis=1)\n            for pair", "@ Q.max(axis=1)": "@ V"},
    hint="All the backups of one plan use the values from before the first. Take the max afresh for each.",
)
mistake(
    "planning_learner",
    "plans for the next state",
    costs="whole_plan",
    edits={"plan(s, a)": "plan(s2, a)"},
    hint="You call `plan` with the next state. It takes the state in which the action was taken.",
)
mistake(
    "planning_learner",
    "plans before updating the model",
    costs="estimated_backup",
    edits={
        "            N[s, a] += 1\n            T[s, a, s2] += not terminated\n            R[s, a] += (r - R[s, a]) / N[s, a]\n": "",
        "            s = s2": "            N[s, a] += 1\n            T[s, a, s2] += not terminated\n            R[s, a] += (r - R[s, a]) / N[s, a]\n            s = s2",
    },
    hint="You plan before you update the model, so the newest step is not used. Update the model first.",
)
mistake(
    "planning_learner",
    "bootstraps past a terminal state",
    costs="terminal",
    edits={"+= not terminated": "+= 1"},
    hint="A terminated step adds to T, so you bootstrap from the terminal state's q0. Nothing follows that step.",
)
mistake(
    "planning_learner",
    "time limit treated as terminal",
    costs="time_limit",
    edits={"+= not terminated": "+= not (terminated or truncated)"},
    hint="You treat a time limit as terminal. For the model, a truncated step is an ordinary one.",
)
mistake(
    "planning_learner",
    "bootstraps when terminated at the time limit",
    costs="terminal",
    edits={"+= not terminated": "+= truncated or not terminated"},
    hint="A step that is both terminated and truncated adds to T. `terminated` comes first.",
)
mistake(
    "planning_learner",
    "no planning on an episode's last step",
    costs="terminal time_limit",
    edits={"in plan(s, a)": "in plan(s, a) * (not (terminated or truncated))"},
    hint="You leave the loop before planning on an episode's last step.",
)
mistake(
    "planning_learner",
    "chance of ending lost",
    costs="terminal",
    edits={"/ N[pair]": "/ max(T[pair].sum(), 1)"},
    hint="""You normalise T by its own sum, so the chance of ending is lost. Divide by N, which counts terminated steps
    too.""",
)
mistake(
    "planning_learner",
    "counts not normalised",
    costs="estimated_backup",
    edits={" / N[pair]": ""},
    hint="Your backup weights the next states by their counts. Divide them by N to get chances.",
)
mistake(
    "planning_learner",
    "last reward kept",
    costs="estimated_backup",
    edits={"R[s, a] += (r - R[s, a]) / N[s, a]": "R[s, a] = r"},
    hint="Your model keeps each pair's latest reward. It should be the mean of them all.",
)
mistake(
    "planning_learner",
    "rewards not averaged",
    costs="estimated_backup",
    edits={"(r - R[s, a]) / N[s, a]": "r"},
    hint="Your model uses the sum of each pair's rewards. It should be their mean.",
)
mistake(
    "planning_learner",
    "latest reward for every pair",
    costs="whole_plan",
    edits={"= R[pair] +": "= (R[pair] if pair == (s, a) else R[s, a]) +"},
    hint="Each backup uses the reward of the pair just taken. It should use that of the pair being backed up.",
)
mistake(
    "planning_learner",
    "no discount",
    costs="estimated_backup",
    edits={"gamma * T": "T"},
    hint="The expected next value is undiscounted. Multiply it by gamma.",
)
mistake(
    "planning_learner",
    "model reset each episode",
    costs="estimated_backup",
    edits={"done = False": "done = False; N[:] = T[:] = R[:] = 0"},
    hint="You start a new model in each episode. The counts run across the episodes.",
)
mistake(
    "planning_learner",
    "q0 ignored",
    costs="terminal",
    edits={"q0, dtype": "0.0, dtype"},
    hint="Your table starts at 0, and ignores q0.",
)
mistake(
    "planning_learner",
    "time limit ignored",
    costs="loop",
    edits={"done = terminated or truncated": "done = terminated"},
    hint="Your loop ignores `truncated`, and runs on past the time limit.",
)
mistake(
    "planning_learner",
    "state never advances",
    costs="estimated_backup policy",
    edits={"            s = s2": "            pass"},
    hint="The state is never moved on: every step is counted as if taken where the episode started.",
)

mistake(
    "posterior_mean",
    "prior added once to the total",
    costs="expected_model",
    edits={"belief.sum(axis=2, keepdims=True)": "(counts.sum(axis=2, keepdims=True) + prior)"},
    hint="Your total has the prior once. Every next state has a pseudo-count, so the total has it n_states times.",
)
mistake(
    "posterior_mean",
    "prior left out of the total",
    costs="expected_model",
    edits={"belief.sum(": "counts.sum("},
    hint="You divide by the real counts alone. The total includes the pseudo-counts.",
)
mistake(
    "posterior_mean",
    "prior ignored",
    costs="expected_model",
    edits={"counts + prior": "counts + 0.0"},
    hint="You ignore the prior, so an untried pair gives 0 / 0.",
)
mistake(
    "posterior_mean",
    "prior fixed at 1",
    costs="expected_model",
    edits={"counts + prior": "counts + 1"},
    hint="You add 1 to each count, whatever `prior` is.",
)
mistake(
    "posterior_mean",
    "prior shared out",
    costs="expected_model",
    edits={"counts + prior": "counts + prior / len(counts)"},
    hint="You share `prior` among the next states. Each of them gets the whole of it.",
)
mistake(
    "posterior_mean",
    "normalised over the states",
    costs="expected_model",
    edits={"axis=2": "axis=0"},
    hint="Your model is normalised on the wrong axis. Each P[s, a] must sum to 1 over the next states, the last axis.",
)
mistake(
    "posterior_mean",
    "normalised over the actions",
    costs="expected_model",
    edits={"axis=2": "axis=1"},
    hint="Your model is normalised on the wrong axis, over the actions. It should be over the next states.",
)

mistake(
    "sample_transitions",
    "posterior mean",
    costs="dirichlet",
    size="major",
    edits={"rng.dirichlet(row + prior)": "(row + prior) / (row + prior).sum()"},
    hint="You return the mean of the belief, which is the same every time. Draw from it.",
)
mistake(
    "sample_transitions",
    "normalised before the draw",
    costs="dirichlet",
    edits={"row + prior": "(row + prior) / (row + prior).sum()"},
    hint="You give the Dirichlet probabilities, so it never grows sure. It takes the counts plus the prior.",
)
mistake(
    "sample_transitions",
    "prior fixed at 1",
    costs="dirichlet",
    edits={"row + prior": "row + 1"},
    hint="You add 1 to each count, whatever `prior` is.",
)
mistake(
    "sample_transitions",
    "counts ignored",
    costs="dirichlet",
    edits={"row + prior": "0 * row + prior"},
    hint="You draw from the prior, and ignore the counts.",
)
mistake(
    "sample_transitions",
    "prior almost 0",
    costs="dirichlet",
    edits={"row + prior": "row + 1e-3"},
    hint="You leave out the prior, so what has not been seen gets no chance.",
)
mistake(
    "sample_transitions",
    "draws rounded",
    costs="dirichlet",
    edits={"in counts])": "in counts]).astype(int)"},
    hint="Your array takes its type from `counts`, so every chance is rounded down to 0. Make it one of floats.",
)

mistake(
    "posterior_policy",
    "posterior mean",
    costs="sampling",
    size="major",
    edits={"sample_transitions(counts, prior, rng)": "posterior_mean(counts, prior)"},
    hint="You solve the mean model, which gives the same policy every time and never explores. Draw a model.",
)
mistake(
    "posterior_policy",
    "best reward",
    costs="solving",
    size="major",
    edits={"value_iteration(P, R, gamma)": "R"},
    hint="You pick the best immediate reward. The planning never runs: solve the drawn model.",
)
mistake(
    "posterior_policy",
    "one step of lookahead",
    costs="solving",
    edits={"value_iteration(P, R, gamma)": "(R + gamma * P @ R.max(axis=1))"},
    hint="You look only one step ahead. Solve the drawn model to convergence.",
)
mistake(
    "posterior_policy",
    "values, not actions",
    costs="sampling solving",
    edits={".argmax(": ".max("},
    hint="You return each state's best value. The policy is the action that has it.",
)
mistake(
    "posterior_policy",
    "returns Q",
    costs="sampling solving",
    edits={".argmax(axis=1)": ""},
    hint="You return the table Q. The task asks for its greedy action in each state.",
)
mistake(
    "posterior_policy",
    "prior added twice",
    costs="sampling",
    edits={"(counts, prior, rng)": "(counts + prior, prior, rng)"},
    hint="""Your belief is too close to uniform, as it is when the prior is added twice. sample_transitions adds it
    already.""",
)
mistake(
    "back_up",
    "max of the expectation",
    costs="one_backup",
    edits={"P[s, a] @ Q.max(axis=1)": "(P[s, a] @ Q).max()"},
    hint="You take the max after averaging over the next states. The agent sees s' before it acts: max first.",
)
mistake(
    "value_iteration",
    "absolute value of the max",
    costs="costs",
    edits={"np.abs(new - Q).max()": "abs((new - Q).max())"},
    hint="You take the max of the changes and then its size, which misses values that fall. Take the sizes first.",
)
mistake(
    "planning_learner",
    "other start values",
    costs="terminal",
    fit=AnyStart("q0"),
    edits={"    for _ in": "    Q += np.random.uniform(-1, 1, Q.shape)\n    for _ in"},
    hint="Your updates are right, but your table starts at random, or at other values. It should start at `q0`.",
)
