from grader.judge import AnyStart, mistake

LEARNERS = "mc_prediction mc_action_values mc_control"
PAIRS = "mc_action_values mc_control"

mistake(
    "generate_episode",
    "time limit ignored",
    costs="cut_off",
    edits={"terminated or truncated": "terminated"},
    hint="Your loop ignores `truncated`, and runs on past the time limit.",
)
mistake(
    "generate_episode",
    "next state recorded",
    costs="to_the_end",
    edits={"states.append(s)": "states.append(s2)"},
    hint="You record the state that each step leads to. It should be the one in which the action was taken.",
)
mistake(
    "generate_episode",
    "last state included",
    costs="to_the_end",
    edits={"return states,": "return [*states, s],"},
    hint="Your states include the one in which the episode ends. Leave it out, so that the three lists match.",
)
mistake(
    "generate_episode",
    "last step dropped",
    costs="to_the_end",
    edits={"return states, actions, rewards": "return states[:-1], actions[:-1], rewards[:-1]"},
    hint="You leave the loop before recording the last step, so its reward is lost.",
)
mistake(
    "generate_episode",
    "truncated step dropped",
    costs="cut_off",
    edits={
        "    return states,": "    if not terminated:\n        del states[-1], actions[-1], rewards[-1]\n    return states,"
    },
    hint="You drop the step that was truncated. It was taken and it earned a reward, so it counts.",
)
mistake(
    "generate_episode",
    "state never advances",
    costs="to_the_end",
    edits={"s, done = s2,": "s, done = s,"},
    hint="The state is never moved on: you record the first state at every step, and ask the policy about it.",
)
mistake(
    "generate_episode",
    "policy asked once",
    costs="to_the_end",
    edits={"a = policy(s)": "a = actions[0] if actions else policy(s)"},
    hint="You ask the policy once, and repeat that action. Ask it again in each new state.",
)
mistake(
    "generate_episode",
    "lists in another order",
    costs="to_the_end",
    edits={"return states, actions, rewards": "return states, rewards, actions"},
    hint="You return the rewards before the actions. The order is states, actions, rewards.",
)

mistake(
    "discounted_returns",
    "undiscounted",
    costs="sums",
    edits={"gamma * G": "G"},
    hint="Your returns are undiscounted. Each later reward is multiplied by another gamma.",
)
mistake(
    "discounted_returns",
    "last reward as the return",
    costs="sums",
    size="major",
    edits={"returns[t] = G": "returns[t] = rewards[-1]"},
    hint="You take the last reward as every step's return. A return sums all the rewards from that step on.",
)
mistake(
    "discounted_returns",
    "last reward discounted as the return",
    costs="sums",
    size="major",
    edits={"rewards[t] + gamma * G": "gamma * G + rewards[t] * (t == len(rewards) - 1)"},
    hint="Only the last reward reaches your returns. The rewards in mid-episode count too.",
)
mistake(
    "discounted_returns",
    "backward pass never runs",
    costs="sums whole_numbers",
    size="major",
    edits={"reversed(range(len(rewards)))": "range(0)"},
    hint="Your returns are all 0: the backward pass never runs. A range that counts down needs a step of -1.",
)
mistake(
    "discounted_returns",
    "first step missed",
    costs="sums",
    edits={"reversed(range(len(rewards)))": "reversed(range(1, len(rewards)))"},
    hint="Your backward pass stops before step 0. A range leaves out its end, so count down to -1.",
)
mistake(
    "discounted_returns",
    "forward pass",
    costs="sums",
    edits={"reversed(range(len(rewards)))": "range(len(rewards))"},
    hint="You sum the rewards before each step. The return looks ahead, so the pass must start from the end.",
)
mistake(
    "discounted_returns",
    "left reversed",
    costs="sums",
    edits={"return returns": "return returns[::-1]"},
    hint="Your returns are in reverse order. After a backward pass, turn the list round.",
)
mistake(
    "discounted_returns",
    "own reward discounted",
    costs="sums",
    edits={"rewards[t] + gamma * G": "gamma * (rewards[t] + G)"},
    hint="You discount a step's own reward too. It counts in full; only what comes later is discounted.",
)
mistake(
    "discounted_returns",
    "own reward left out",
    costs="sums",
    edits={"returns[t] = G": "returns[t] = (G - rewards[t]) / gamma"},
    hint="Your returns are off by one: each leaves out its own step's reward, and starts at the next.",
)
mistake(
    "discounted_returns",
    "discounted from the start",
    costs="sums",
    edits={"returns[t] = G": "returns[t] = G * gamma**t"},
    hint="You discount each reward by its distance from the start of the episode. It should be from step t.",
)
mistake(
    "discounted_returns",
    "no sum",
    costs="sums",
    size="major",
    edits={"returns[t] = G": "returns[t] = rewards[t] * gamma**t"},
    hint="You discount each reward, but never add them up. A return is a sum.",
)
mistake(
    "discounted_returns",
    "only the first return",
    costs="sums whole_numbers",
    edits={"return returns": "return returns[0]"},
    hint="You return only G_0. There should be one return for each step.",
)
mistake(
    "discounted_returns",
    "returns rounded",
    costs="whole_numbers",
    edits={"np.zeros(len(rewards))": "np.zeros_like(rewards)"},
    hint="Your array takes its type from the rewards, so with ints each return is rounded. Make it one of floats.",
)

mistake(
    "values_and_policy",
    "wrong axis",
    costs="reading_off",
    edits={"axis=1": "axis=0"},
    hint="You search along the wrong axis, over the states. Each row of Q is one state.",
)
mistake(
    "values_and_policy",
    "results swapped",
    costs="reading_off",
    edits={"Q.max(axis=1), Q.argmax(axis=1)": "Q.argmax(axis=1) * 1.0, Q.max(axis=1)"},
    hint="You return the policy first. The order is values, then actions.",
)
mistake(
    "values_and_policy",
    "mean for max",
    costs="reading_off",
    edits={"Q.max(": "Q.mean("},
    hint="Your values are the mean of each row, which is what acting at random is worth. V* is the max.",
)
mistake(
    "values_and_policy",
    "best so far starts at 0",
    costs="reading_off",
    edits={"    return": "    Q = np.maximum(Q, 0)\n    return"},
    hint="Your best value is never below 0, as when a search for it starts from 0. A whole row can be negative.",
)

mistake(
    "falling_policy",
    "never decays",
    costs="falling",
    size="major",
    edits={"schedule(calls[state])": "schedule(1)"},
    hint="Exploration never decays: every call uses schedule(1). The counts must last from call to call.",
)
mistake(
    "falling_policy",
    "count read before its increment",
    costs="falling",
    edits={"schedule(calls[state])": "schedule(calls[state] - 1)"},
    hint="You read the count before adding 1 to it, so the first call uses schedule(0). k starts at 1.",
)
mistake(
    "falling_policy",
    "counts from 2",
    costs="falling",
    edits={"np.zeros(": "np.ones("},
    hint="Your count is one too high: a state's first call uses schedule(2), and should use schedule(1).",
)
mistake(
    "falling_policy",
    "one count for all states",
    costs="falling",
    edits={"schedule(calls[state])": "schedule(calls.sum())"},
    hint="You keep one count for all the states. Each state has its own.",
)
mistake(
    "falling_policy",
    "counts shared between policies",
    costs="falling",
    edits={"calls = np": "global calls; calls = np"},
    hint="All your policies share their counts, as with a global variable. Each must have its own.",
)
mistake(
    "falling_policy",
    "exploration leaves out the greedy action",
    costs="epsilon",
    edits={"rng.integers(len(q))": "(np.argmax(q) + rng.integers(1, len(q))) % len(q)"},
    hint="Your exploration leaves out the greedy action. The random pick is among all the actions.",
)
mistake(
    "falling_policy",
    "epsilon and 1 - epsilon swapped",
    costs="epsilon",
    edits={"< dial": ">= dial"},
    hint="Epsilon and 1 - epsilon are swapped: the schedule gives the probability of exploring.",
)
mistake(
    "falling_policy",
    "softmax overflow",
    costs="overflow",
    edits={"(q - q.max())": "q"},
    hint="Your softmax overflows as the temperature falls. Shift the values so that the largest is 0 first.",
)
mistake(
    "falling_policy",
    "multiplied by the temperature",
    costs="temperature",
    edits={"/ dial": "* dial"},
    hint="You multiply by the temperature. Divide by it: a low temperature should make the choice greedier.",
)
mistake(
    "falling_policy",
    "temperature ignored",
    costs="temperature",
    edits={" / dial": ""},
    hint="Your softmax ignores the schedule. Divide the values by the temperature that it gives.",
)
mistake(
    "falling_policy",
    "softmax flag ignored",
    costs="temperature overflow",
    edits={"if softmax:": "if False:"},
    hint="You are epsilon-greedy even when `softmax` is true.",
)
mistake(
    "falling_policy",
    "exponents clipped",
    costs="overflow",
    edits={"(q - q.max()) / dial": "np.clip(q / dial, -500, 500)"},
    hint="""You avoid overflow by clipping, which makes different large values equal. Shift them all by one constant
    instead.""",
)

mistake(
    LEARNERS,
    "last visit for first visit",
    costs="first_visits",
    edits={"visits.index(entry) == t": "entry not in visits[t + 1 :]"},
    hint="""You use the last visit in each episode, not the first. Going backwards, the first one that you meet is the
    episode's last visit: update only if there is no earlier one.""",
)
mistake(
    LEARNERS,
    "always every-visit",
    costs="first_visits",
    edits={"not first_visit or": "True or"},
    hint="You update on every visit even when first_visit is true. Only the earliest in each episode counts then.",
)
mistake(
    LEARNERS,
    "always first-visit",
    costs="every_visit",
    edits={"not first_visit or ": ""},
    hint="You use only first visits even when first_visit is false.",
)
mistake(
    LEARNERS,
    "visit rules swapped",
    costs="first_visits",
    edits={"not first_visit or": "first_visit or"},
    hint="Your two visit rules are the wrong way round.",
)
mistake(
    LEARNERS,
    "first visit ever",
    costs="first_visits",
    edits={"visits.index(entry) == t": "not N[entry]"},
    hint="""You update each entry only once in the whole run. What has been visited must be forgotten at each new
    episode.""",
)
mistake(
    LEARNERS,
    "never a first visit",
    costs="returns steps first_visits",
    size="major",
    edits={"visits.index(entry) == t": "False"},
    hint="With first_visit you never update, as when a visit is looked for in a list that includes itself.",
)
mistake(
    LEARNERS,
    "count read before its increment",
    costs="steps",
    edits={"step_size(N[entry])": "step_size(N[entry] - 1)"},
    hint="You read the count before adding 1 to it, so the first update uses step_size(0). k starts at 1.",
)
mistake(
    LEARNERS,
    "counts from 2",
    costs="steps",
    edits={"N = np.zeros": "N = np.ones"},
    hint="Your count is one too high: the first update uses step_size(2), and should use step_size(1).",
)
mistake(
    LEARNERS,
    "skipped visits counted",
    costs="steps",
    edits={
        "            if not first": "            N[entry] += 1\n            if not first",
        "    N[entry] += 1\n                table": "    table",
    },
    hint="You count every visit, even those that the first-visit rule skips. k counts updates.",
)
mistake(
    LEARNERS,
    "counts reset each episode",
    costs="steps",
    edits={"        for t, entry": "        N[:] = 0\n        for t, entry"},
    hint="Your counts start again in each episode. They run across the episodes.",
)
mistake(
    LEARNERS,
    "one count for all entries",
    costs="steps",
    edits={"step_size(N[entry])": "step_size(N.sum())"},
    hint="You give step_size the number of all updates. Each entry has its own count.",
)
mistake(
    LEARNERS,
    "step size of the episode",
    costs="steps",
    edits={"for _ in range(episodes)": "for k in range(episodes)", "step_size(N[entry])": "step_size(k + 1)"},
    hint="You give step_size the episode's number. It takes the count of that entry's updates.",
)
mistake(
    LEARNERS,
    "step_size ignored",
    costs="steps",
    edits={"step_size(N[entry])": "1 / N[entry]"},
    hint="You take the plain average of the returns, and ignore `step_size`.",
)
mistake(
    LEARNERS,
    "start value ignored",
    costs="steps",
    edits={"    N = np": "    table[:] = 0\n    N = np"},
    hint="Your table starts at 0, and ignores the start value.",
)
mistake(
    LEARNERS,
    "undiscounted",
    costs="returns",
    edits={"(rewards, gamma)": "(rewards, 1.0)"},
    hint="Your returns are undiscounted: gamma is never used.",
)
mistake(
    LEARNERS,
    "last reward as the return",
    costs="returns",
    size="major",
    edits={"G[t] -": "rewards[-1] -"},
    hint="You take the last reward as the return. A return sums all the rewards from that step on.",
)
mistake(
    LEARNERS,
    "last reward discounted as the return",
    costs="returns",
    size="major",
    edits={"G[t] -": "rewards[-1] * gamma ** (len(G) - 1 - t) -"},
    hint="Only the last reward reaches your returns. The rewards in mid-episode count too.",
)
mistake(
    LEARNERS,
    "reward as the return",
    costs="returns",
    edits={"G[t] -": "rewards[t] -"},
    hint="You move towards the step's own reward. The target is the return: all the rewards from there on.",
)
mistake(
    LEARNERS,
    "whole episode's return",
    costs="returns",
    edits={"G[t] -": "G[0] -"},
    hint="Every visit gets the return of the whole episode. It should get the return from its own step on.",
)
mistake(
    LEARNERS,
    "returns in reverse order",
    costs="returns",
    edits={"G[t] -": "G[-1 - t] -"},
    hint="Your returns are matched with the visits in reverse order.",
)
mistake(
    LEARNERS,
    "past rewards summed",
    costs="returns",
    edits={"discounted_returns(rewards, gamma)": "discounted_returns(rewards[::-1], gamma)[::-1]"},
    hint="You build up the return while going forwards, so it sums past rewards. That recursion runs from the end.",
)
mistake(
    LEARNERS,
    "return skips revisits",
    costs="first_visits",
    edits={
        "        for t, entry": "        G = [sum(gamma**k * rewards[u] for k, u in enumerate(u for u in range(t, len(G)) if not first_visit or visits.index(visits[u]) == u)) for t in range(len(G))]\n        for t, entry"
    },
    hint="""Your return leaves out the rewards of the visits that you skip. Add each reward before the first-visit test.""",
)
mistake(
    LEARNERS,
    "backward pass never runs",
    costs="returns steps first_visits every_visit",
    size="major",
    edits={"N[entry] += 1": "continue"},
    hint="""The table that you return still holds its start values: the pass over the episode never runs. A range that
    counts down needs a step of -1.""",
)
mistake(
    LEARNERS,
    "first step missed",
    costs="returns",
    edits={"N[entry] += 1": "if t == 0:\n                    continue\n                N[entry] += 1"},
    hint="The first step of each episode is never learned from. A range leaves out its end, so count down to -1.",
)
mistake(
    LEARNERS,
    "old value not subtracted",
    costs="returns",
    edits={"(G[t] - table[entry])": "G[t]"},
    hint="You add the step size times the return. It should multiply the error: the return minus the estimate.",
)
mistake(
    LEARNERS,
    "wrong sign",
    costs="returns",
    edits={"table[entry] +=": "table[entry] -="},
    hint="Your update has the wrong sign, and moves away from the return.",
)
mistake(
    LEARNERS,
    "table of ints",
    costs="returns",
    edits={"dtype=float": "dtype=int"},
    hint="Your table holds ints, so each update is rounded. Make it a table of floats.",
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
    "revisits lost",
    costs="every_visit",
    edits={
        "if not first_visit or visits.index(entry) == t": "if visits.index(entry) == t if first_visit else entry not in visits[t + 1 :]"
    },
    hint="""Under the every-visit rule only the last visit counts. An update through an array of indices is applied once
    for each distinct index: use a loop.""",
)

mistake(
    PAIRS,
    "first visit of the state",
    costs="first_visits",
    edits={"visits.index(entry) == t": "states.index(entry[0]) == t"},
    hint="""You test whether the state was visited before. First visits belong to pairs: the same state with another
    action is a new one.""",
)
mistake(
    PAIRS,
    "count of the state",
    costs="steps",
    edits={"step_size(N[entry])": "step_size(N[entry[0]].sum())"},
    hint="You count the updates of the state. Each pair has its own count.",
)

mistake(
    "mc_control",
    "policy sees the start values",
    costs="policy",
    edits={"    N = np": "    start = table.copy()\n    N = np", "table[s])": "start[s])"},
    hint="The policy always sees the start values, so it never improves. Give it the current row of the table.",
)
mistake(
    "mc_control",
    "policy ignored for the greedy action",
    costs="policy",
    edits={"policy(s, table[s])": "table[s].argmax()"},
    hint="You take the greedy action yourself, so the agent never explores. Every action comes from `policy`.",
)
mistake(
    PAIRS,
    "state and action tested apart",
    costs="first_visits",
    edits={"visits.index(entry) == t": "not (entry[0] in states[:t] and entry[1] in actions[:t])"},
    hint="You look for the state and the action in the past separately. It is a revisit only if they came together.",
)
mistake(
    "mc_prediction",
    "other start values",
    costs="steps",
    fit=AnyStart("v0"),
    edits={"    for _ in": "    table += np.random.uniform(-1, 1, table.shape)\n    for _ in"},
    hint="Your updates are right, but your table starts at random, or at other values. It should start at `v0`.",
)
mistake(
    "mc_action_values mc_control",
    "other start values",
    costs="steps",
    fit=AnyStart("q0"),
    edits={"    for _ in": "    table += np.random.uniform(-1, 1, table.shape)\n    for _ in"},
    hint="Your updates are right, but your table starts at random, or at other values. It should start at `q0`.",
)
