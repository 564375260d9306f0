from grader.judge import AnyStart, AnyStepSize, mistake

LEARNERS = "sarsa q_learning expected_sarsa"
UPDATE = "Q[s, a] += alpha * (r + gamma * future - Q[s, a])"
VALUES = "update terminal time_limit"

mistake(
    "greedy_policy",
    "best values, not actions",
    costs="best_actions tied_actions",
    edits={"np.argmax": "np.max"},
    hint="You return each state's best value. The policy is the action that has it: an index into the row.",
)
mistake(
    "greedy_policy",
    "wrong axis",
    costs="best_actions tied_actions",
    edits={"axis=1": "axis=0"},
    hint="You search along the wrong axis, and find the best state for each action. Each row of Q is one state.",
)
mistake(
    "greedy_policy",
    "no axis",
    costs="best_actions tied_actions",
    edits={", axis=1": ""},
    hint="With no axis given, argmax searches the whole flattened table. Each state needs its own answer.",
)
mistake(
    "greedy_policy",
    "worst action",
    costs="best_actions tied_actions",
    edits={"argmax": "argmin"},
    hint="You pick the action with the lowest value. Q holds returns, so the greedy action has the highest.",
)
mistake(
    "greedy_policy",
    "best so far starts at 0",
    costs="best_actions",
    edits={"np.argmax(Q,": "np.argmax(np.maximum(Q, 0),"},
    hint="Where every value is negative you return action 0, as a search does that starts with 0 as its best so far.",
)
mistake(
    "greedy_policy",
    "every tied action returned",
    costs="tied_actions",
    edits={"np.argmax(Q, axis=1)": "np.nonzero(Q == Q.max(axis=1, keepdims=True))[1]"},
    hint="Under ties you return every best action, so the result is too long. Pick one for each state.",
)

mistake(
    "epsilon_greedy",
    "exploration leaves out the greedy action",
    costs="exploring",
    edits={"rng.integers(len(q))": "(np.argmax(q) + 1 + rng.integers(len(q) - 1)) % len(q)"},
    hint="""Your exploration leaves out the greedy action. The random pick is among all the actions, so the
    greedy one gets 1 - epsilon + epsilon / |A| in all.""",
)
mistake(
    "epsilon_greedy",
    "epsilon and 1 - epsilon swapped",
    costs="exploring",
    edits={"< epsilon": ">= epsilon"},
    hint="Epsilon and 1 - epsilon are swapped: you explore with probability 1 - epsilon, and exploit with epsilon.",
)
mistake(
    "epsilon_greedy",
    "never explores",
    costs="exploring",
    size="major",
    edits={"rng.random() < epsilon": "False"},
    hint="Your choice is always greedy, whatever epsilon is. It never explores.",
)
mistake(
    "epsilon_greedy",
    "always explores",
    costs="exploiting exploring",
    size="major",
    edits={"rng.random() < epsilon": "True"},
    hint="Your choice is always random, whatever epsilon is. It never takes the greedy branch.",
)
mistake(
    "epsilon_greedy",
    "last action never explored",
    costs="exploring",
    edits={"rng.integers(len(q))": "rng.integers(len(q) - 1)"},
    hint="Exploration never picks the last action. The upper bound of rng.integers is already left out.",
)
mistake(
    "epsilon_greedy",
    "normal draw",
    costs="exploring",
    edits={"rng.random()": "rng.normal()"},
    hint="You compare epsilon with a normal draw, as randn gives. It takes a uniform draw on [0, 1).",
)
mistake(
    "epsilon_greedy",
    "worst action",
    costs="exploiting",
    edits={"np.argmax": "np.argmin"},
    hint="Your greedy branch picks the action with the lowest value, not the highest.",
)
mistake(
    "epsilon_greedy",
    "best value, not action",
    costs="exploiting exploring",
    edits={"int(np.argmax(q))": "np.max(q)"},
    hint="Your greedy branch returns the best value. It should return the action that has it: its index.",
)
mistake(
    "epsilon_greedy",
    "random value, not action",
    costs="exploring",
    edits={"int(rng.integers(len(q)))": "rng.choice(q)"},
    hint="When you explore, you return one of the values in q. It should be an action: an index into q.",
)
mistake(
    "epsilon_greedy",
    "number of actions fixed",
    costs="exploring",
    edits={"len(q)": "4"},
    hint="You explore among 4 actions, whatever q is. The number of actions is len(q).",
)
mistake(
    "epsilon_greedy",
    "one draw used twice",
    costs="exploring",
    edits={"rng.random() <": "(u := rng.random()) <", "rng.integers(len(q))": "u * len(q)"},
    hint="You pick the action with the same draw that decided to explore. It is below epsilon, so low actions win.",
)
mistake(
    "epsilon_greedy",
    "explores by value",
    costs="exploring",
    edits={"rng.integers(len(q))": "list(q).index(rng.choice(q))"},
    hint="You draw a value and look up its first index, so an action that ties with an earlier one is never explored.",
)
mistake(
    "epsilon_greedy",
    "every tied action gets the greedy share",
    costs="exploring",
    edits={"< epsilon": "< epsilon / (epsilon + (1 - epsilon) * (q == q.max()).sum())"},
    hint="Under ties you explore too little, because every best action gets the whole 1 - epsilon. They must share it.",
)

mistake(
    "linear_schedule",
    "falls past the end",
    costs="level",
    edits={"min(step / duration, 1.0)": "step / duration"},
    hint="Epsilon goes on falling after `duration` steps. From there on it should stay at `end`.",
)
mistake(
    "linear_schedule",
    "stops at 0, not at the end value",
    costs="level",
    edits={
        "min(step / duration, 1.0)": "step / duration",
        "return start": "return max(0, start",
        "start)": "start))",
    },
    hint="Epsilon goes on falling until it reaches 0. It should level off at `end`.",
)
mistake(
    "linear_schedule",
    "never decays",
    costs="falling level",
    size="major",
    edits={"min(step / duration, 1.0)": "0"},
    hint="Epsilon never decays: it is `start` at every step.",
)
mistake(
    "linear_schedule",
    "whole-number division",
    costs="falling",
    edits={"step / duration": "step // duration"},
    hint="Epsilon stays at `start` and then jumps to `end`, as it does when // rounds the fraction down to 0.",
)
mistake(
    "linear_schedule",
    "start and end swapped",
    costs="falling",
    edits={"start + progress * (end - start)": "end + progress * (start - end)"},
    hint="Your schedule runs backwards, rising from `end` to `start`.",
)
mistake(
    "linear_schedule",
    "one step ahead",
    costs="falling",
    edits={"step / duration": "(step + 1) / duration"},
    hint="Your schedule is off by one step. Step 0 should give exactly `start`.",
)
mistake(
    "linear_schedule",
    "arrives a step early",
    costs="falling",
    edits={"step / duration": "step / max(duration - 1, 1)"},
    hint="Your line is off by one: it reaches `end` at step duration - 1, and should do so at step `duration`.",
)
mistake(
    "linear_schedule",
    "slope aims at 0",
    costs="falling",
    edits={"start + progress * (end - start)": "max(end, start * (1 - progress))"},
    hint="Your line heads for 0 and is cut off at `end`, so it falls too fast. It has only start - end to fall.",
)
mistake(
    "linear_schedule",
    "starts at 1",
    costs="falling",
    edits={"return start": "start = 1.0\n    return start"},
    hint="Your schedule always starts at 1. It should start at `start`.",
)

mistake(
    "decaying_policy",
    "never decays",
    costs="counting",
    size="major",
    edits={"calls += 1": "pass"},
    hint="""Epsilon never decays: every call uses schedule(0). The count must go up at each call and last until the
    next, and the schedule must be asked again each time.""",
)
mistake(
    "decaying_policy",
    "counts from 1",
    costs="counting",
    edits={"schedule(calls)": "schedule(calls + 1)"},
    hint="Your count is off by one: it goes up before it is read, so the first call uses schedule(1), not schedule(0).",
)
mistake(
    "decaying_policy",
    "count shared between policies",
    costs="counting",
    edits={"calls = 0": "global calls; calls = 0", "nonlocal": "global"},
    hint="All your policies share one count, as with a global variable. Each must count only its own calls.",
)
mistake(
    "decaying_policy",
    "schedule of the state",
    costs="counting",
    edits={"schedule(calls)": "schedule(state)"},
    hint="You give the schedule the state. It takes the number of calls made so far.",
)
mistake(
    "decaying_policy",
    "a count for each state",
    costs="counting",
    edits={"calls = 0": "calls = [0] * 99", "(calls)": "(calls[state])", "calls += 1": "calls[state] += 1"},
    hint="You count the calls for each state apart. There is one count, whatever the state.",
)
mistake(
    "decaying_policy",
    "epsilon and 1 - epsilon swapped",
    costs="steady",
    edits={"(q, epsilon, rng)": "(q, 1 - epsilon, rng)"},
    hint="Epsilon and 1 - epsilon are swapped: the schedule gives the probability of exploring.",
)
mistake(
    "decaying_policy",
    "exploration leaves out the greedy action",
    costs="steady",
    edits={
        "epsilon_greedy(q, epsilon, rng)": "(np.argmax(q) + (rng.random() < epsilon) * rng.integers(1, len(q))) % len(q)"
    },
    hint="Your exploration leaves out the greedy action. The random pick is among all the actions.",
)
mistake(
    "decaying_policy",
    "two coins",
    costs="steady",
    edits={"(q, epsilon, rng)": "(q, epsilon**2, rng)"},
    hint="You explore with probability epsilon squared, as when you toss a coin and epsilon_greedy tosses another.",
)
mistake(
    "decaying_policy",
    "counts only when exploring",
    costs="counting",
    edits={"calls += 1": "epsilon = rng.random() < epsilon; calls += epsilon"},
    hint="Your count goes up only on the calls that explore. Count every call, before any early return.",
)

mistake(
    LEARNERS,
    "bootstraps past a terminal state",
    costs="terminal",
    edits={"future = 0.0 if terminated else": "future = q0 if terminated else"},
    hint="""You bootstrap from the terminal state, whose row still holds q0. Nothing follows a terminated step, so
    its target is the reward alone.""",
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
    edits={"future = 0.0 if terminated": "future = q0 * truncated if terminated"},
    hint="""When a step is both terminated and truncated, you bootstrap from the terminal state. `terminated` comes
    first: nothing follows that step.""",
)
mistake(
    LEARNERS,
    "no update on an episode's last step",
    costs="terminal time_limit",
    edits={"Q[s, a] += alpha": "Q[s, a] += (not (terminated or truncated)) * alpha"},
    hint="You leave the loop before updating on an episode's last step, so the final reward is never learned.",
)
mistake(
    LEARNERS,
    "no update on a terminated step",
    costs="terminal",
    edits={"Q[s, a] += alpha": "Q[s, a] += (not terminated) * alpha"},
    hint="You skip the update on a terminated step, so the reward for reaching a terminal state is never learned.",
)
mistake(
    LEARNERS,
    "no update on a truncated step",
    costs="time_limit",
    edits={"Q[s, a] += alpha": "Q[s, a] += (terminated or not truncated) * alpha"},
    hint="You skip the update on a truncated step. A time limit ends the episode, but that step still counts.",
)
mistake(
    LEARNERS,
    "terminal reward dropped",
    costs="terminal",
    edits={"(r + gamma": "((not terminated) * r + gamma"},
    hint="On a terminated step your whole target is 0. Only the future is 0 there: the reward still counts.",
)
mistake(
    LEARNERS,
    "terminal step overwrites",
    costs="terminal",
    edits={"+= alpha": "+= (1 if terminated else alpha)"},
    hint="On a terminated step you set Q[s, a] to the reward. The reward is the target: move alpha of the way to it.",
)
mistake(
    LEARNERS,
    "q0 ignored",
    costs="terminal",
    edits={"q0, dtype": "0.0, dtype"},
    hint="Your table starts at 0, and ignores q0. Every entry should start at q0.",
)
mistake(
    LEARNERS,
    "table of ints",
    costs="update",
    edits={"dtype=float": "dtype=int"},
    hint="Your table holds ints, so each update is rounded to a whole number. Make it a table of floats.",
)
mistake(
    LEARNERS,
    "table takes the type of q0",
    costs="update",
    edits={"q0: float = 0.0": "q0=0", ", dtype=float": ""},
    hint="Your table takes its type from q0, and your default is the int 0, so updates are rounded. Use floats.",
)
mistake(
    "sarsa q_learning",
    "old value shrunk too early",
    costs="update",
    edits={"future = ": "Q[s, a] *= 1 - alpha; future = ", " - Q[s, a])": ")"},
    hint="You shrink Q[s, a] before you read the target. When s' is s, the target then sees the half-updated value.",
)
mistake(
    LEARNERS,
    "rows shared",
    costs="update",
    edits={"    for _ in": "    Q = np.lib.stride_tricks.as_strided(Q, strides=(0, 8))\n    for _ in"},
    hint="All your states share one row, as [row] * n gives, so an update to one state changes them all.",
)
mistake(
    LEARNERS,
    "table reset each episode",
    costs="update",
    edits={"done = False": "done = False; Q[:] = q0", "env.reset()": "env.reset(); Q[:] = q0"},
    hint="You start a new table in each episode, and forget all that was learned. Make it once, before the loop.",
)
mistake(
    LEARNERS,
    "never updates",
    costs=VALUES,
    size="major",
    edits={UPDATE: "pass"},
    hint="The table that you return still holds its start values: the update never runs, or it changes a copy.",
)
mistake(
    LEARNERS,
    "updates only after the episode",
    costs="update",
    edits={"Q[s, a] += alpha": "Q[s, a] += (terminated or truncated) * alpha"},
    hint="Only an episode's last step is learned from. The update belongs inside the loop over steps.",
)
mistake(
    LEARNERS,
    "no discount",
    costs="update",
    edits={"gamma * future": "future"},
    hint="Your target is undiscounted. The next state's value must be multiplied by gamma.",
)
mistake(
    LEARNERS,
    "no bootstrap",
    costs="update time_limit",
    edits={"r + gamma * future": "r"},
    hint="Your target is always the reward alone. Unless the step is terminated, add the next state's discounted value.",
)
mistake(
    LEARNERS,
    "reward discounted",
    costs="update",
    edits={"r + gamma * future": "gamma * (r + future)"},
    hint="You discount the reward too. It arrives now: gamma multiplies only the next state's value.",
)
mistake(
    LEARNERS,
    "old value discounted",
    costs="update",
    edits={"gamma * future - Q[s, a]": "gamma * (future - Q[s, a])"},
    hint="A bracket is misplaced: gamma multiplies the old Q[s, a] too. It should discount only the next value.",
)
mistake(
    LEARNERS,
    "old value not subtracted",
    costs="update",
    edits={"future - Q[s, a])": "future)"},
    hint="You add alpha times the target, so values grow without end. Add alpha times the error: target minus Q[s, a].",
)
mistake(
    LEARNERS,
    "old value dropped",
    costs="update",
    edits={"Q[s, a] += ": "Q[s, a] = "},
    hint="You replace Q[s, a] with alpha times the error, as = does in place of +=. Add it to the old value.",
)
mistake(
    LEARNERS,
    "wrong sign",
    costs="update",
    edits={"Q[s, a] += ": "Q[s, a] -= "},
    hint="Your update has the wrong sign, and moves Q[s, a] away from the target. The error is target minus estimate.",
)
mistake(
    LEARNERS,
    "step size ignored",
    costs="update",
    edits={"+= alpha *": "+="},
    hint="You set Q[s, a] to the target outright. With the step size alpha, it moves only part of the way.",
)
mistake(
    LEARNERS,
    "alpha and 1 - alpha swapped",
    costs="update",
    edits={"+= alpha *": "+= (1 - alpha) *"},
    hint="Alpha and 1 - alpha are swapped. The target gets the weight alpha, and the old value keeps 1 - alpha.",
)
mistake(
    LEARNERS,
    "alpha and gamma swapped",
    costs="update",
    edits={"alpha * (r + gamma": "gamma * (r + alpha"},
    hint="Alpha and gamma are swapped. Alpha is the step size, and gamma discounts the next state's value.",
)
mistake(
    "sarsa",
    "bootstraps from the old state",
    costs="update",
    edits={"Q[s2, a2]": "Q[s, a2]"},
    hint="Your target uses Q[s, a'], in the state that the agent left. It should use the next state, s'.",
)
mistake(
    "q_learning expected_sarsa",
    "bootstraps from the old state",
    costs="update",
    edits={"Q[s2].": "Q[s]."},
    hint="Your target bootstraps from the state that the agent left. It should use the next state, s'.",
)
mistake(
    "q_learning expected_sarsa",
    "state never advances",
    costs="update policy",
    edits={"s = s2": "pass"},
    hint="The state is never moved on: after each step you go on as if the agent were still where it started.",
)
mistake(
    "sarsa",
    "state never advances",
    costs="update policy",
    edits={"s, a = s2, a2": "a = a2"},
    hint="The state is never moved on: every update goes to the row of the state where the episode started.",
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
    "policy ignored for the greedy action",
    costs="policy",
    edits={"    for _ in": "    policy = lambda s, q: np.argmax(q)\n    for _ in"},
    hint="You take the greedy action yourself, so the agent never explores. Every action comes from `policy`.",
)

mistake(
    "sarsa",
    "next action chosen from the old state",
    costs="policy",
    edits={"policy(s2, Q[s2])": "policy(s, Q[s])"},
    hint="You choose the next action a' from the old state s. It will be taken in s', so ask the policy about s'.",
)
mistake(
    "sarsa",
    "next action chosen from the old state's values",
    costs="policy",
    edits={"policy(s2, Q[s2])": "policy(s2, Q[s])"},
    hint="You ask the policy about s', but hand it the values of the old state s. It needs the row of s'.",
)
mistake(
    "sarsa",
    "next action chosen for the old state",
    costs="policy",
    edits={"policy(s2, Q[s2])": "policy(s, Q[s2])"},
    hint="When you ask for a', you give the policy the right values but the old state s. It should be s'.",
)
mistake(
    "sarsa",
    "first action kept from the last episode",
    costs="policy",
    edits={
        "a = policy(s, Q[s])": "a = a if 'a' in locals() else policy(s, Q[s])",
        "None if terminated else policy": "policy",
    },
    hint="Each episode starts with the action left over from the last one. After env.reset(), ask the policy again.",
)
mistake(
    "sarsa",
    "action 0 taken for no action",
    costs="update",
    edits={"0.0 if terminated": "0.0 if not a2"},
    hint="You do not bootstrap when a' is 0. In Python 0 counts as false, so test `terminated` or `is None`.",
)
mistake(
    "sarsa",
    "updates put off until the episode ends",
    costs="policy",
    edits={"done = False": "done = False; seen = Q.copy()", "policy(s2, Q[s2])": "policy(s2, seen[s2])"},
    hint="The policy sees the values from the start of the episode. Update after every step, before you act again.",
)
mistake(
    "sarsa",
    "uses the max",
    costs="update",
    edits={"Q[s2, a2]": "Q[s2].max()"},
    hint="Your numbers are what max Q[s'] gives, which is Q-learning. SARSA uses the action that it takes next.",
)
mistake(
    "sarsa",
    "is Q-learning",
    costs="update",
    edits={
        "        a = policy(s, Q[s])\n": "",
        "s2, r, ": "a = policy(s, Q[s]); s2, r, ",
        "a2 = None if terminated else policy(s2, Q[s2])": "a2 = Q[s2].argmax()",
    },
    hint="""This is Q-learning: it bootstraps from max Q[s'], and picks the next action afterwards. SARSA picks a'
    first, and bootstraps from that action.""",
)
mistake(
    "sarsa",
    "next action never carried out",
    costs="update",
    edits={"s, a = s2, a2": "s, a = s2, None if terminated or truncated else policy(s2, Q[s2])"},
    hint="""The a' in your update is never carried out: you ask the policy again, and take that action instead. SARSA
    must take the very action that it bootstrapped from.""",
)
mistake(
    "sarsa",
    "action never advances",
    costs="policy",
    edits={"s, a = s2, a2": "s = s2"},
    hint="The a' that you choose is never carried out: the agent repeats its first action for the whole episode.",
)
mistake(
    "sarsa",
    "bootstraps from the old action",
    costs="update",
    edits={"Q[s2, a2]": "Q[s2, a]"},
    hint="Your target uses Q[s', a], with the action just taken. It should use the next action, a'.",
)
mistake(
    "sarsa",
    "max at the time limit",
    costs="time_limit",
    edits={"else Q[s2, a2]": "else Q[s2].max() if truncated else Q[s2, a2]"},
    hint="On a truncated step you bootstrap from max Q[s']. Ask the policy for a' there too, and use that action.",
)
mistake(
    "q_learning",
    "is SARSA",
    costs="update",
    edits={
        "            a = policy(s, Q[s])\n": "",
        "done = False": "a = policy(s, Q[s]); done = False",
        "Q[s2].max()": "Q[s2, (a2 := policy(s2, Q[s2]))]",
        "s = s2": "s, a = s2, None if terminated else a2",
    },
    hint="""Your target uses the action that the policy picks next, which is SARSA. Q-learning bootstraps from the max
    over Q[s'], whatever the agent does next.""",
)
mistake(
    "q_learning",
    "samples the next action",
    costs="update",
    edits={"Q[s2].max()": "Q[s2, policy(s2, Q[s2])]"},
    hint="Your target uses an action drawn from the policy, much as SARSA does. Q-learning uses the max over Q[s'].",
)
mistake(
    "q_learning",
    "argmax for max",
    costs="update",
    edits={"Q[s2].max()": "Q[s2].argmax()"},
    hint="Your target uses argmax, the index of the best action. It needs that action's value: the max.",
)
mistake(
    "q_learning",
    "max over the whole table",
    costs="update",
    edits={"Q[s2].max()": "Q.max()"},
    hint="You take the max over the whole table. It should be over the row of the next state alone.",
)
mistake(
    "q_learning",
    "bootstraps from the old action",
    costs="update",
    edits={"Q[s2].max()": "Q[s2, a]"},
    hint="Your target uses Q[s', a], with the action just taken. It should use the max over all the actions in s'.",
)
mistake(
    "q_learning",
    "max floored at 0",
    costs="update",
    edits={"Q[s2].max()": "max(0, Q[s2].max())"},
    hint="Your max is never below 0, as when a search for it starts from 0. All of a state's values can be negative.",
)
mistake(
    "q_learning expected_sarsa",
    "plain mean",
    costs="update",
    edits={"Q[s2].max()": "Q[s2].mean()"},
    hint="Your target is the plain mean of Q[s'], which is the value of acting at random. It ignores which is best.",
)
mistake(
    "expected_sarsa",
    "uses the max",
    costs="update",
    edits={"Q[s2].mean()": "Q[s2].max()"},
    hint="Your numbers are what max Q[s'] gives, which is Q-learning. Average over the epsilon-greedy policy.",
)
mistake(
    "expected_sarsa",
    "is SARSA",
    costs="update",
    edits={
        "            a = policy(s, Q[s])\n": "",
        "done = False": "a = policy(s, Q[s]); done = False",
        "else expected": "else Q[s2, (a2 := policy(s2, Q[s2]))]",
        "s = s2": "s, a = s2, None if terminated else a2",
    },
    hint="Your target uses one sampled next action, which is SARSA. Take the expectation over all the actions.",
)
mistake(
    "expected_sarsa",
    "exploration leaves out the greedy action",
    costs="update",
    edits={"Q[s2].mean()": "(Q[s2].sum() - Q[s2].max()) / (len(Q[s2]) - 1)"},
    hint="You share epsilon among the other actions only. Exploration includes the greedy action: each gets epsilon / |A|.",
)
mistake(
    "expected_sarsa",
    "greedy action misses its share of epsilon",
    costs="update",
    edits={"Q[s2].mean()": "(Q[s2].mean() - Q[s2].max() / len(Q[s2]))"},
    hint="Your probabilities sum to less than 1: the greedy action gets 1 - epsilon, but not its epsilon / |A| as well.",
)
mistake(
    "expected_sarsa",
    "greedy action of the old state",
    costs="update",
    edits={"Q[s2].max()": "Q[s2, Q[s].argmax()]"},
    hint="Your probabilities come from the old state's values. The greedy share goes to the best action in s'.",
)
mistake(
    "expected_sarsa",
    "only part discounted",
    costs="update",
    edits={"+ epsilon * Q[s2].mean()": "+ epsilon * Q[s2].mean() / gamma"},
    hint="Gamma multiplies only the greedy part of your expectation. A bracket is missing: it discounts the whole sum.",
)
mistake(
    "expected_sarsa",
    "epsilon not divided",
    costs="update",
    edits={"Q[s2].mean()": "Q[s2].sum()"},
    hint="Your probabilities sum to more than 1: each action gets all of epsilon, and should get epsilon / |A|.",
)
mistake(
    "expected_sarsa",
    "epsilon and 1 - epsilon swapped",
    costs="update",
    edits={"(1 - epsilon) * Q": "epsilon * Q", "+ epsilon * Q": "+ (1 - epsilon) * Q"},
    hint="Epsilon and 1 - epsilon are swapped in your expectation. The greedy share is 1 - epsilon.",
)
mistake(
    "expected_sarsa",
    "every tied action gets the greedy share",
    costs="update",
    edits={"* Q[s2].max()": "* Q[s2].max() * (Q[s2] == Q[s2].max()).sum()"},
    hint="""Under ties your probabilities sum to more than 1, because every best action gets the whole 1 - epsilon.
    Give it to one of them, or split it.""",
)

mistake(
    "double_q_learning",
    "one table picks and values",
    costs="two_tables",
    edits={"Q[1 - i, s2,": "Q[i, s2,"},
    hint="The table that picks the best action also values it, as in Q-learning. Take the value from the other table.",
)
mistake(
    "double_q_learning",
    "one table is favoured",
    costs="two_tables",
    edits={"env.np_random.integers(2)": "env.np_random.integers(2) * (env.observation_space.n > 2)"},
    hint="""One table gets nearly all the updates, as when the coin is tossed only once, or each episode starts with the
    same table. Toss it afresh at every step.""",
)
mistake(
    "double_q_learning",
    "max of the other table",
    costs="two_tables",
    edits={"Q[i, s2].argmax()": "Q[1 - i, s2].argmax()"},
    hint="The other table both picks and values the action. The table being updated picks it.",
)
mistake(
    "double_q_learning",
    "bootstraps past a terminal state",
    costs="two_tables",
    edits={"0.0 if terminated else ": ""},
    hint="You bootstrap from the terminal state. Nothing follows a terminated step.",
)
mistake(
    "double_q_learning",
    "time limit treated as terminal",
    costs="two_tables",
    edits={"0.0 if terminated": "0.0 if truncated or terminated"},
    hint="You treat a time limit as terminal. A truncated step bootstraps as usual.",
)
mistake(
    "double_q_learning",
    "policy sees the sum",
    costs="double_loop",
    edits={"Q[:, s].mean(": "Q[:, s].sum("},
    hint="You show the policy the sum of the two tables. It should see their mean.",
)
mistake(
    LEARNERS,
    "bitwise not",
    costs="update",
    edits={"gamma * future": "gamma * -(2 * q0 if terminated else future)"},
    hint="You mask with ~terminated. On a Python bool, ~ gives -1 or -2: use `not terminated`.",
)
mistake(
    LEARNERS,
    "terminal reward counted twice",
    costs="terminal",
    edits={"(r + gamma": "((1 + terminated) * r + gamma"},
    hint="On a terminated step you count the reward twice. Nothing follows that step, so its target is r, once.",
)
mistake(
    LEARNERS,
    "other start values",
    costs="terminal",
    fit=AnyStart("q0"),
    edits={"    for _ in": "    Q += np.random.uniform(-1, 1, Q.shape)\n    for _ in"},
    hint="Your updates are right, but your table starts at random, or at other values. Every entry should start at q0.",
)
mistake(
    LEARNERS,
    "other step sizes",
    costs="update",
    fit=AnyStepSize("q0"),
    edits={"done = False": "done, alpha = False, 0.97 * alpha"},
    hint="Your targets are right, but your step size is not the given alpha. Use it as it is at every step, with no decay.",
)
