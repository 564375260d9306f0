from grader.judge import AnyStart, mistake

LEARNERS = "td0 constant_mc"

mistake(
    "mc_errors",
    "last state's value added",
    costs="last_state",
    edits={"(rewards)), 0.0": "(rewards)), V[states[-1]]"},
    hint="Your return bootstraps from the last state's value. Monte Carlo uses only the rewards.",
)
mistake(
    "mc_errors",
    "undiscounted",
    costs="against_returns",
    edits={"gamma * G": "G"},
    hint="Your returns are undiscounted. Each later reward is multiplied by another gamma.",
)
mistake(
    "mc_errors",
    "wrong sign",
    costs="against_returns",
    edits={"G - V[states[t]]": "V[states[t]] - G"},
    hint="Your errors have the wrong sign. An error is the return minus the estimate.",
)
mistake(
    "mc_errors",
    "estimate not subtracted",
    costs="against_returns",
    edits={" - V[states[t]]": ""},
    hint="You return the returns. Subtract each state's estimate.",
)
mistake(
    "mc_errors",
    "next state's estimate",
    costs="against_returns",
    edits={"states[t]": "states[t + 1]"},
    hint="You subtract the estimate of the next state. G_t belongs to the state s_t.",
)
mistake(
    "mc_errors",
    "forward pass",
    costs="against_returns",
    edits={"reversed(range(len(rewards)))": "range(len(rewards))"},
    hint="You sum the rewards before each step. The return looks ahead, so the pass must start from the end.",
)
mistake(
    "mc_errors",
    "left reversed",
    costs="against_returns",
    edits={"return errors": "return errors[::-1]"},
    hint="Your errors are in reverse order. After a backward pass, turn the list round.",
)
mistake(
    "mc_errors",
    "discounted from the start",
    costs="against_returns",
    edits={"= G - V": "= gamma**t * G - V"},
    hint="You discount each reward by its distance from the start of the episode. It should be from step t.",
)
mistake(
    "mc_errors",
    "own reward discounted",
    costs="against_returns",
    edits={"rewards[t] + gamma * G": "gamma * (rewards[t] + G)"},
    hint="You discount a step's own reward too. It counts in full; only what comes later is discounted.",
)
mistake(
    "mc_errors",
    "last reward as the return",
    costs="against_returns",
    size="major",
    edits={"= G - V": "= rewards[-1] - V"},
    hint="You take the last reward as the return. A return sums all the rewards from that step on.",
)
mistake(
    "mc_errors",
    "first step missed",
    costs="against_returns",
    edits={"reversed(range(len(rewards)))": "reversed(range(1, len(rewards)))"},
    hint="Your backward pass stops before step 0. A range leaves out its end, so count down to -1.",
)
mistake(
    "mc_errors",
    "errors rounded",
    costs="against_returns",
    edits={"np.zeros(len(rewards))": "np.zeros_like(rewards)"},
    hint="Your array takes its type from the rewards, so with ints each error is rounded. Make it one of floats.",
)
mistake(
    "mc_errors",
    "returns rounded",
    costs="against_returns",
    edits={"errors[t] = G -": "errors[t] = np.asarray(rewards).dtype.type(G) -"},
    hint="""Your returns are kept in an array made like the rewards, so with ints they are rounded. Make it one of
    floats.""",
)

mistake(
    "td_errors",
    "bootstraps past a terminal state",
    costs="terminated",
    edits={"if terminated:": "if False:"},
    hint="You bootstrap from the terminal state's entry. After a terminated step it counts as 0.",
)
mistake(
    "td_errors",
    "time limit treated as terminal",
    costs="truncated",
    edits={"if terminated:": "if True:"},
    hint="You treat a time limit as terminal. When `terminated` is false, the last step bootstraps as usual.",
)
mistake(
    "td_errors",
    "flag reversed",
    costs="terminated truncated",
    edits={"if terminated:": "if not terminated:"},
    hint="You have `terminated` the wrong way round: it is when it is true that the last state counts as 0.",
)
mistake(
    "td_errors",
    "every step treated as terminal",
    costs="one_step",
    edits={"following[-1] =": "following[:] ="},
    hint="In a terminated episode you drop the next value at every step. `terminated` describes only the last.",
)
mistake(
    "td_errors",
    "no discount",
    costs="one_step",
    edits={"gamma * following": "following"},
    hint="The next state's value is undiscounted. Multiply it by gamma.",
)
mistake(
    "td_errors",
    "wrong sign",
    costs="one_step",
    edits={"rewards + gamma * following - now": "now - (rewards + gamma * following)"},
    hint="Your errors have the wrong sign. A TD error is the target minus the estimate.",
)
mistake(
    "td_errors",
    "old value discounted",
    costs="one_step",
    edits={"gamma * following - now": "gamma * (following - now)"},
    hint="A bracket is misplaced: gamma multiplies V(s_t) too. It should discount only the next value.",
)
mistake(
    "td_errors",
    "estimate not subtracted",
    costs="one_step",
    edits={" - now": ""},
    hint="You return the targets. Subtract V(s_t) to get the errors.",
)
mistake(
    "td_errors",
    "states swapped",
    costs="one_step",
    edits={"now, following = ": "following, now = "},
    hint="You have the state and the next state the wrong way round.",
)
mistake(
    "td_errors",
    "slices share memory",
    costs="one_step",
    edits={"    return rewards": "    now[1:] *= gamma\n    return rewards"},
    hint="""After the first step you subtract gamma times V(s_t). Two slices of one array share memory, so scaling one
    in place scales the other.""",
)
mistake(
    "td_errors",
    "errors rounded",
    costs="one_step",
    edits={
        "return rewards + gamma * following - now": "return (rewards + gamma * following - now).astype(np.asarray(rewards).dtype)"
    },
    hint="Your array takes its type from the rewards, so with ints each error is rounded. Make it one of floats.",
)

mistake(
    "summed_td_errors",
    "undiscounted",
    costs="discounted_sums",
    edits={"gamma * total": "total"},
    hint="Your sums are undiscounted. Each later error is multiplied by another gamma.",
)
mistake(
    "summed_td_errors",
    "off by one",
    costs="discounted_sums",
    edits={"deltas[t] + gamma * total": "gamma * (deltas[t] + total)"},
    hint="Your powers of gamma are off by one. The error at step t itself counts in full.",
)
mistake(
    "summed_td_errors",
    "forward pass",
    costs="discounted_sums",
    edits={"reversed(range(len(deltas)))": "range(len(deltas))"},
    hint="You sum the errors before each step. It is those still to come, so start from the end.",
)
mistake(
    "summed_td_errors",
    "left reversed",
    costs="discounted_sums",
    edits={"return sums": "return sums[::-1]"},
    hint="Your sums are in reverse order. After a backward pass, turn the list round.",
)
mistake(
    "summed_td_errors",
    "discounted from the start",
    costs="discounted_sums",
    edits={"= total": "= total * gamma**t"},
    hint="You discount each error by its distance from the start of the episode. It should be from step t.",
)
mistake(
    "summed_td_errors",
    "only the next error",
    costs="discounted_sums",
    size="major",
    edits={"gamma * total": "gamma * deltas[t + 1 : t + 2].sum()"},
    hint="You add only the next TD error. Add the next sum, which holds all the later ones.",
)
mistake(
    "summed_td_errors",
    "first step missed",
    costs="discounted_sums",
    edits={"reversed(range(len(deltas)))": "reversed(range(1, len(deltas)))"},
    hint="Your backward pass stops before step 0. A range leaves out its end, so count down to -1.",
)
mistake(
    "summed_td_errors",
    "only the first sum",
    costs="discounted_sums",
    edits={"return sums": "return sums[0]"},
    hint="You return only the sum from step 0. There should be one for each step.",
)

mistake(
    LEARNERS,
    "v0 ignored",
    costs="terminal",
    edits={"v0, dtype": "0.0, dtype"},
    hint="Your table starts at 0, and ignores v0.",
)
mistake(
    LEARNERS,
    "table of ints",
    costs="update",
    edits={"dtype=float": "dtype=int"},
    hint="Your table holds ints, so each update is rounded. Make it a table of floats.",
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
    "one episode short",
    costs="loop",
    edits={"range(episodes)": "range(1, episodes)"},
    hint="Your loop is off by one, and runs one episode too few.",
)
mistake(
    LEARNERS,
    "wrong sign",
    costs="update",
    edits={"V[s] += ": "V[s] -= "},
    hint="Your update has the wrong sign, and moves V away from its target.",
)
mistake(
    LEARNERS,
    "step size ignored",
    costs="update",
    edits={"+= alpha *": "+="},
    hint="You apply the whole error. Multiply it by the step size alpha.",
)
mistake(
    LEARNERS,
    "old value dropped",
    costs="update",
    edits={"V[s] += ": "V[s] = "},
    hint="You replace V[s] with alpha times the error, as = does in place of +=. Add it to the old value.",
)
mistake(
    LEARNERS,
    "never updates",
    costs="update terminal time_limit",
    size="major",
    edits={"+= alpha *": "+= 0 *"},
    hint="The table that you return still holds its start values: the update never runs, or it changes a copy.",
)
mistake(
    LEARNERS,
    "table reset each episode",
    costs="update",
    edits={"range(episodes):": "range(episodes):\n        V[:] = v0"},
    hint="You start a new table in each episode, and forget all that was learned. Make it once, before the loop.",
)

mistake(
    "td0",
    "bootstraps past a terminal state",
    costs="terminal",
    edits={"0.0 if terminated else ": ""},
    hint="""You bootstrap from the terminal state, whose entry still holds v0. Nothing follows a terminated step, so its
    target is the reward alone.""",
)
mistake(
    "td0",
    "time limit treated as terminal",
    costs="time_limit",
    edits={"0.0 if terminated": "0.0 if truncated or terminated"},
    hint="You treat a time limit as terminal. A truncated step ends the episode, but its target bootstraps as usual.",
)
mistake(
    "td0",
    "terminated and truncated swapped",
    costs="terminal time_limit",
    edits={"r, terminated, truncated, _": "r, truncated, terminated, _"},
    hint="You have the two flags swapped. env.step returns `terminated` first, then `truncated`.",
)
mistake(
    "td0",
    "bootstraps when terminated at the time limit",
    costs="terminal",
    edits={"0.0 if terminated": "v0 * truncated if terminated"},
    hint="""When a step is both terminated and truncated, you bootstrap from the terminal state. `terminated` comes
    first.""",
)
mistake(
    "td0",
    "no update on an episode's last step",
    costs="terminal time_limit",
    edits={"+= alpha": "+= (not (terminated or truncated)) * alpha"},
    hint="You leave the loop before updating on an episode's last step, so the final reward is never learned.",
)
mistake(
    "td0",
    "no update on a terminated step",
    costs="terminal",
    edits={"+= alpha": "+= (not terminated) * alpha"},
    hint="You skip the update on a terminated step, so the reward for reaching a terminal state is never learned.",
)
mistake(
    "td0",
    "no update on a truncated step",
    costs="time_limit",
    edits={"+= alpha": "+= (terminated or not truncated) * alpha"},
    hint="You skip the update on a truncated step. A time limit ends the episode, but that step still counts.",
)
mistake(
    "td0",
    "terminal reward dropped",
    costs="terminal",
    edits={"(r + gamma": "((not terminated) * r + gamma"},
    hint="On a terminated step your whole target is 0. Only the future is 0 there: the reward still counts.",
)
mistake(
    "td0",
    "no discount",
    costs="update",
    edits={"gamma * future": "future"},
    hint="Your target is undiscounted. The next state's value must be multiplied by gamma.",
)
mistake(
    "td0",
    "no bootstrap",
    costs="update time_limit",
    edits={"r + gamma * future": "r"},
    hint="""Your target is always the reward alone. Unless the step is terminated, add the next state's discounted
    value.""",
)
mistake(
    "td0",
    "reward discounted",
    costs="update",
    edits={"r + gamma * future": "gamma * (r + future)"},
    hint="You discount the reward too. Gamma multiplies only the next state's value.",
)
mistake(
    "td0",
    "old value discounted",
    costs="update",
    edits={"gamma * future - V[s]": "gamma * (future - V[s])"},
    hint="A bracket is misplaced: gamma multiplies the old V[s] too. It should discount only the next value.",
)
mistake(
    "td0",
    "old value not subtracted",
    costs="update",
    edits={"future - V[s])": "future)"},
    hint="You add alpha times the target. It should be alpha times the error: target minus V[s].",
)
mistake(
    "td0",
    "alpha and 1 - alpha swapped",
    costs="update",
    edits={"+= alpha *": "+= (1 - alpha) *"},
    hint="Alpha and 1 - alpha are swapped. The target gets the weight alpha.",
)
mistake(
    "td0",
    "bootstraps from the old state",
    costs="update",
    edits={"else V[s2]": "else V[s]"},
    hint="Your target bootstraps from the state that the agent left. It should use the next state, s'.",
)
mistake(
    "td0",
    "next state updated",
    costs="update",
    edits={"            future = ": "            s = s2\n            future = "},
    hint="You move the state on before the update, so the update goes to s'. It belongs to the state that was left.",
)
mistake(
    "td0",
    "state never advances",
    costs="update policy",
    edits={"            s = s2": "            pass"},
    hint="The state is never moved on: every update goes to the state where the episode started.",
)
mistake(
    "td0",
    "old value shrunk too early",
    costs="update",
    edits={"future = ": "V[s] *= 1 - alpha; future = ", " - V[s])": ")"},
    hint="You shrink V[s] before you read the target. When s' is s, the target then sees the half-updated value.",
)
mistake(
    "td0",
    "values frozen during the episode",
    costs="update",
    edits={
        "done = False": "done = False; old = V.copy()",
        "else V[s2]": "else old[s2]",
        "future - V[s]": "future - old[s]",
    },
    hint="""You work out an episode's TD errors from the values at its start. TD(0) updates after every step, and uses
    the new values at once.""",
)

mistake(
    "constant_mc",
    "revisits lost",
    costs="update",
    edits={
        "for s, error in zip(states, mc_errors(V, states, rewards, gamma)):": "for s, error in dict(zip(states, mc_errors(V, states, rewards, gamma))).items():"
    },
    hint="""A revisited state gets only its last correction. `V[states] += ...` applies one for each distinct index: use
    a loop, or np.add.at.""",
)
mistake(
    "constant_mc",
    "first visits only",
    costs="update",
    edits={
        "in zip(states, mc_errors(V, states, rewards, gamma)):": "in dict(reversed(list(zip(states, mc_errors(V, states, rewards, gamma))))).items():"
    },
    hint="You correct each state only for its first visit. Every visit gets a correction.",
)
mistake(
    "constant_mc",
    "values change during the pass",
    costs="update",
    edits={"mc_errors(V, states": "mc_errors(0 * V, states", "alpha * error": "alpha * (error - V[s])"},
    hint="Your later errors use values that the earlier ones have changed. Work out all of an episode's errors first.",
)
mistake(
    "constant_mc",
    "values change during a backward pass",
    costs="update",
    edits={
        "in zip(states, mc_errors(V, states, rewards, gamma)):": "in reversed(list(zip(states, mc_errors(0 * V, states, rewards, gamma)))):",
        "alpha * error": "alpha * (error - V[s])",
    },
    hint="""You update V as you go back through the episode, so a revisited state's error uses a changed value. Work out
    all the errors first.""",
)
mistake(
    "constant_mc",
    "bootstraps at the time limit",
    costs="time_limit",
    edits={"        for s, error": "        rewards[-1] += gamma * V[s2] * (not terminated)\n        for s, error"},
    hint="After a truncated episode you add the last state's value. Monte Carlo uses only the rewards that it saw.",
)
mistake(
    "constant_mc",
    "undiscounted",
    costs="update",
    edits={"rewards, gamma))": "rewards, 1.0))"},
    hint="Your returns are undiscounted: gamma is never used.",
)
mistake(
    "constant_mc",
    "errors shifted by a step",
    costs="update",
    edits={"zip(states,": "zip(states[1:],"},
    hint="Each correction goes to the next state. The error e_t belongs to s_t.",
)
mistake(
    "constant_mc",
    "first state missed",
    costs="update",
    edits={"        for s, error": "        del states[0], rewards[0]\n        for s, error"},
    hint="The state in which an episode starts is never updated.",
)
mistake(
    "constant_mc",
    "earlier episodes kept",
    costs="update",
    edits={
        "    for _ in": "    past, paid = [], []\n    for _ in",
        "        for s, error": "        past += states[:-1]\n        paid += rewards\n        states, rewards = [*past, s2], paid\n        for s, error",
    },
    hint="Your lists are made once, so each episode is joined to all the earlier ones. Start new lists for each.",
)

mistake(
    "lookahead",
    "terminal values used",
    costs="terminal_states",
    edits={"worth[terminal] = 0.0": "pass"},
    hint="You use the entries of V for terminal states. They count as 0.",
)
mistake(
    "lookahead",
    "terminal rows zeroed instead",
    costs="terminal_states",
    edits={"worth[terminal] = 0.0": "P = P.copy(); P[terminal] = 0"},
    hint="You zero the terminal states' own rows of Q, but still use their values as successors.",
)
mistake(
    "lookahead",
    "no discount",
    costs="expectation",
    edits={"gamma * P": "P"},
    hint="The expected next value is undiscounted. Multiply it by gamma.",
)
mistake(
    "lookahead",
    "no reward",
    costs="expectation",
    edits={"R + gamma": "gamma"},
    hint="You leave out the reward R[s, a].",
)
mistake(
    "lookahead",
    "reward discounted",
    costs="expectation",
    edits={"R + gamma * P @ worth": "gamma * (R + P @ worth)"},
    hint="You discount the reward too. Gamma multiplies only the expected next value.",
)
mistake(
    "lookahead",
    "summed over the wrong axis",
    costs="expectation",
    edits={"P @ worth": "(P.T @ worth).T"},
    hint="You sum over the first axis of P. The next state is its last axis.",
)
mistake(
    "lookahead",
    "most likely successor",
    costs="expectation",
    edits={"P @ worth": "worth[P.argmax(axis=2)]"},
    hint="You use only the most likely next state. Average over them all, weighted by P.",
)

mistake(
    "greedy_from_values",
    "terminal values used",
    costs="terminal_states",
    edits={"gamma, terminal)": "gamma, [])"},
    hint="You use the entries of V for terminal states. They count as 0.",
)
mistake(
    "greedy_from_values",
    "no reward",
    costs="expectation",
    edits={"(V, P, R,": "(V, P, 0 * R,"},
    hint="You head for the best next state, and ignore the reward on the way.",
)
mistake(
    "greedy_from_values",
    "no discount",
    costs="expectation",
    edits={"R, gamma, terminal)": "R, 1.0, terminal)"},
    hint="You compare actions without the discount.",
)
mistake(
    "greedy_from_values",
    "best reward",
    costs="expectation",
    size="major",
    edits={"R, gamma, terminal)": "R, 0.0, terminal)"},
    hint="You pick the best immediate reward, and ignore where the action leads.",
)
mistake(
    "greedy_from_values",
    "wrong axis",
    costs="expectation",
    edits={"axis=1": "axis=0"},
    hint="You search along the wrong axis, over the states. Each row of Q is one state.",
)
mistake(
    "greedy_from_values",
    "best values, not actions",
    costs="expectation",
    edits={".argmax(": ".max("},
    hint="You return each state's best value. The policy is the action that has it.",
)
mistake(
    "greedy_from_values",
    "worst action",
    costs="expectation",
    edits={".argmax(": ".argmin("},
    hint="You pick the action with the lowest value, not the highest.",
)
mistake(
    "greedy_from_values",
    "best so far starts at 0",
    costs="expectation",
    edits={".argmax(": ".clip(0).argmax("},
    hint="Where every value is negative you return action 0, as a search does that starts with 0 as its best so far.",
)
mistake(
    "td0",
    "bitwise not",
    costs="update",
    edits={"0.0 if terminated else V[s2]": "V[s2] * (-1 - terminated)"},
    hint="You mask with ~terminated. On a Python bool, ~ gives -1 or -2: use `not terminated`.",
)
mistake(
    "td0 constant_mc",
    "other start values",
    costs="terminal",
    fit=AnyStart("v0"),
    edits={"    for _ in": "    V += np.random.uniform(-1, 1, V.shape)\n    for _ in"},
    hint="Your updates are right, but your table starts at random, or at other values. It should start at `v0`.",
)
