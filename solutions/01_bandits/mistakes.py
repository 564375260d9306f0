from grader.judge import mistake

mistake(
    "update_stored",
    "mean of the old list",
    costs="stored",
    edits={"sum(longer) / len(longer)": "sum(values) / max(len(values), 1)"},
    hint="Your mean leaves out the new value. Add it to the list first.",
)
mistake(
    "update_stored",
    "old length",
    costs="stored",
    edits={"/ len(longer)": "/ max(len(values), 1)"},
    hint="You divide by the length of the list before the new value was added.",
)
mistake(
    "update_stored",
    "old list returned",
    costs="stored",
    edits={"return longer,": "return values,"},
    hint="The list that you return does not have the new value in it.",
)
mistake(
    "update_stored",
    "append returns None",
    costs="stored",
    edits={"return longer,": "return None,"},
    hint="Your list is None. `list.append` changes the list in place and returns nothing.",
)
mistake(
    "update_stored",
    "value put at the front",
    costs="stored",
    edits={"[*values, value]": "[value, *values]"},
    hint="You put the new value at the front of the list. It goes at the end.",
)

mistake(
    "update_sum",
    "length read before its increment",
    costs="summed",
    edits={"total / length": "total / (length - 1)"},
    hint="You divide by the length before adding 1 to it. The mean is over the new value too.",
)
mistake(
    "update_sum",
    "length not increased",
    costs="summed",
    edits={"return total, length,": "return total, length - 1,"},
    hint="The length that you return does not count the new value.",
)
mistake(
    "update_sum",
    "total not increased",
    costs="summed",
    edits={"return total,": "return total - value,"},
    hint="The total that you return does not include the new value.",
)
mistake(
    "update_sum",
    "mean of the old total",
    costs="summed",
    edits={"total / length": "(total - value) / length"},
    hint="Your mean uses the total from before the new value was added.",
)
mistake(
    "update_sum",
    "whole-number division",
    costs="summed",
    edits={"total / length": "total // length"},
    hint="Your mean is rounded down, as // does. Divide with /.",
)

mistake(
    "update_mean",
    "count increased again",
    costs="running",
    edits={"/ count": "/ (count + 1)"},
    hint="You divide by count + 1. `count` already includes the new value.",
)
mistake(
    "update_mean",
    "count read before its increment",
    costs="running",
    edits={"/ count": "/ (count - 1)"},
    hint="You divide by count - 1, the count before the new value. At the first value that is 0.",
)
mistake(
    "update_mean",
    "wrong sign",
    costs="running",
    edits={"(value - mean)": "(mean - value)"},
    hint="Your update has the wrong sign, and moves away from the value. The error is value minus mean.",
)
mistake(
    "update_mean",
    "old mean not subtracted",
    costs="running",
    edits={"(value - mean)": "value"},
    hint="You add value / count. It is the error, value minus mean, that is divided by the count.",
)
mistake(
    "update_mean",
    "bracket missing",
    costs="running",
    edits={"(value - mean)": "value - mean"},
    hint="A bracket is missing: only the mean is divided by the count, and the whole error should be.",
)
mistake(
    "update_mean",
    "old mean weighs as one value",
    costs="running",
    edits={"mean + (value - mean) / count": "(mean + value) / count"},
    hint="You treat the old mean as a total. It stands for count - 1 values, and needs that weight.",
)
mistake(
    "update_mean",
    "average of two",
    costs="running",
    size="major",
    edits={"/ count": "/ 2"},
    hint="You average the old mean and the value equally. The new value should get the weight 1 / count.",
)
mistake(
    "update_mean",
    "only the change returned",
    costs="running",
    edits={"return mean + ": "return "},
    hint="You return only the change. Add it to the old mean.",
)
mistake(
    "update_mean",
    "a mean of 0 taken for no data",
    costs="running",
    edits={"return mean +": "return value if not mean else mean +"},
    hint="""You take a mean of 0 to say that there is no data yet. It can be a real mean, and count = 1 needs no special
    case.""",
)

mistake(
    "update_fixed_step",
    "alpha and 1 - alpha swapped",
    costs="fading",
    edits={"alpha * (": "(1 - alpha) * ("},
    hint="Alpha and 1 - alpha are swapped. The new value gets the weight alpha.",
)
mistake(
    "update_fixed_step",
    "wrong sign",
    costs="fading",
    edits={"(value - mean)": "(mean - value)"},
    hint="Your update has the wrong sign, and moves away from the value. The error is value minus mean.",
)
mistake(
    "update_fixed_step",
    "old mean not subtracted",
    costs="fading",
    edits={"(value - mean)": "value"},
    hint="You add alpha times the value. It should be alpha times the error, value minus mean.",
)
mistake(
    "update_fixed_step",
    "bracket missing",
    costs="fading",
    edits={"(value - mean)": "value - mean"},
    hint="A bracket is missing: alpha multiplies only the value, and should multiply the whole error.",
)
mistake(
    "update_fixed_step",
    "divided by alpha",
    costs="fading",
    edits={"alpha * (value - mean)": "(value - mean) / alpha"},
    hint="You divide by alpha. It takes the place of 1 / count, so multiply by it.",
)

mistake(
    "uniform_action",
    "last arm never picked",
    costs="uniform",
    edits={"len(q)": "max(len(q) - 1, 1)"},
    hint="The last arm is never picked. The upper bound of rng.integers is already left out.",
)
mistake(
    "uniform_action",
    "one past the last arm",
    costs="uniform",
    edits={"len(q)": "len(q) + 1"},
    hint="You can pick len(q), which is no arm. random.randint includes its upper bound.",
)
mistake(
    "uniform_action",
    "first arm never picked",
    costs="uniform",
    edits={"len(q)": "len(q) > 1, len(q)"},
    hint="Arm 0 is never picked. Arms are numbered from 0.",
)
mistake(
    "uniform_action",
    "random value, not arm",
    costs="uniform",
    edits={"int(rng.integers(len(q)))": "rng.choice(q)"},
    hint="You return one of the estimates in q. It should be an arm: an index into q.",
)
mistake(
    "uniform_action",
    "rounded draw",
    costs="uniform",
    edits={"rng.integers(len(q))": "round(rng.random() * (len(q) - 1))"},
    hint="The first and last arms come up half as often as the rest, as they do when a draw is rounded.",
)
mistake(
    "uniform_action",
    "number of arms fixed",
    costs="uniform",
    edits={"len(q)": "10"},
    hint="You pick among 10 arms, whatever q is. The number of arms is len(q).",
)

mistake(
    "greedy_action",
    "best value, not arm",
    costs="best tied",
    edits={"int(np.argmax(q))": "np.max(q)"},
    hint="You return the highest estimate. It should be the arm that has it: its index.",
)
mistake(
    "greedy_action",
    "worst arm",
    costs="best tied",
    edits={"argmax": "argmin"},
    hint="You pick the arm with the lowest estimate, not the highest.",
)
mistake(
    "greedy_action",
    "best so far starts at 0",
    costs="best",
    edits={"argmax(q)": "argmax(np.maximum(q, 0))"},
    hint="Where every estimate is negative you return arm 0, as a search does that starts with 0 as its best so far.",
)
mistake(
    "greedy_action",
    "largest size",
    costs="best",
    edits={"argmax(q)": "argmax(abs(q))"},
    hint="You pick the estimate that is largest in size, so a very negative one can win.",
)

mistake(
    "softmax_action",
    "overflow",
    costs="overflow",
    edits={"(q - q.max())": "q"},
    hint="""Your softmax overflows: exp(q / temperature) becomes infinite or 0 for large values. Shift the values so
    that the largest is 0 first.""",
)
mistake(
    "softmax_action",
    "exponents clipped",
    costs="overflow",
    edits={"(q - q.max()) / temperature": "np.clip(q / temperature, -700, 700)"},
    hint="""You avoid overflow by clipping, which makes different large values equal. Shift them all by one constant
    instead.""",
)
mistake(
    "softmax_action",
    "temperature ignored",
    costs="proportions",
    edits={" / temperature": ""},
    hint="Your choice ignores the temperature. Divide the values by it before you take exp.",
)
mistake(
    "softmax_action",
    "multiplied by the temperature",
    costs="proportions",
    edits={"/ temperature": "* temperature"},
    hint="You multiply by the temperature. Divide by it: a low temperature should make the choice greedier.",
)
mistake(
    "softmax_action",
    "takes the most likely arm",
    costs="proportions overflow",
    size="major",
    edits={"rng.choice(len(q), p=weights / weights.sum())": "weights.argmax()"},
    hint="You always take the most likely arm, which is greedy. Draw an arm with those probabilities.",
)
mistake(
    "softmax_action",
    "prefers low values",
    costs="proportions",
    edits={"(q - q.max())": "(q.min() - q)"},
    hint="The sign of your exponent is wrong, so the worst arm is the most likely.",
)
mistake(
    "softmax_action",
    "random value, not arm",
    costs="proportions overflow",
    edits={"int(rng.choice(len(q), p=weights / weights.sum()))": "rng.choice(q, p=weights / weights.sum())"},
    hint="You return one of the estimates in q. It should be an arm: an index into q.",
)
mistake(
    "softmax_action",
    "probabilities not used",
    costs="proportions overflow",
    size="major",
    edits={", p=weights / weights.sum()": ""},
    hint="Your choice is uniform: the probabilities are never used. Pass them to rng.choice as p=.",
)

mistake(
    "ucb_action",
    "untried arms not put first",
    costs="untried",
    edits={"counts.min() == 0": "counts.sum() == 0", "spread / counts": "spread / np.maximum(counts, 1)"},
    hint="An untried arm gets only a finite bonus, so it can lose. If any count is 0, pick such an arm outright.",
)
mistake(
    "ucb_action",
    "tiny number for a count of 0",
    costs="untried",
    edits={"counts.min() == 0": "counts.sum() == 0", "spread / counts": "spread / (counts + 1e-8)"},
    hint="""Adding a tiny number to the counts does not put untried arms first: ln 1 is 0, and an estimate can outweigh
    the bonus. Pick an untried arm outright.""",
)
mistake(
    "ucb_action",
    "logarithm always used",
    costs="without_log",
    edits={"if use_log else": "if True else"},
    hint="You take the logarithm even when use_log is False.",
)
mistake(
    "ucb_action",
    "logarithm never used",
    costs="with_log",
    edits={"if use_log else": "if False else"},
    hint="You never take the logarithm. With use_log, the bonus has ln N over the count.",
)
mistake(
    "ucb_action",
    "use_log reversed",
    costs="with_log",
    edits={"if use_log else": "if not use_log else"},
    hint="Your two forms are the wrong way round: the logarithm belongs to use_log=True.",
)
mistake(
    "ucb_action",
    "no square root",
    costs="with_log",
    edits={"np.sqrt(": "("},
    hint="Your bonus has no square root.",
)
mistake(
    "ucb_action",
    "c ignored",
    costs="with_log",
    edits={"c * np.sqrt": "np.sqrt"},
    hint="Your bonus is not multiplied by c.",
)
mistake(
    "ucb_action",
    "c under the root",
    costs="with_log",
    edits={"c * np.sqrt(": "np.sqrt(c * "},
    hint="You have c under the square root. It multiplies the root.",
)
mistake(
    "ucb_action",
    "factor of 2",
    costs="with_log",
    edits={"np.log(": "2 * np.log("},
    hint="You use 2 ln N, as UCB1 does. Here that factor is part of c, so the formula has none.",
)
mistake(
    "ucb_action",
    "logarithm of N + 1",
    costs="with_log",
    edits={"np.log(counts.sum())": "np.log(counts.sum() + 1)"},
    hint="You use ln(N + 1). N is the number of pulls so far, the sum of the counts, with nothing added.",
)
mistake(
    "ucb_action",
    "counts plus 1",
    costs="with_log",
    edits={"spread / counts": "spread / (counts + 1)"},
    hint="You divide by the count plus 1. Deal with untried arms apart, and divide by the count itself.",
)
mistake(
    "ucb_action",
    "base-10 logarithm",
    costs="with_log",
    edits={"np.log(": "np.log10("},
    hint="You use the logarithm to base 10. It should be the natural one.",
)
mistake(
    "ucb_action",
    "base-2 logarithm",
    costs="with_log",
    edits={"np.log(": "np.log2("},
    hint="You use the logarithm to base 2. It should be the natural one.",
)
mistake(
    "ucb_action",
    "logarithm of the ratio",
    costs="with_log",
    edits={"np.log(counts.sum())": "counts * np.log(counts.sum() / counts)"},
    hint="You take the logarithm of N over the count. It is ln N alone that is divided by the count.",
)
mistake(
    "ucb_action",
    "N is the number of arms",
    costs="with_log",
    edits={"counts.sum()": "len(counts)"},
    hint="You take N to be the number of arms. It is the number of pulls: the sum of the counts.",
)
mistake(
    "ucb_action",
    "bonus subtracted",
    costs="with_log",
    edits={"q + c": "q - c"},
    hint="You subtract the bonus, or leave it out, so rarely tried arms are avoided. It should be added.",
)

mistake(
    "thompson_action",
    "successes and failures swapped",
    costs="posterior",
    edits={"1 + successes, 1 + failures": "1 + failures, 1 + successes"},
    hint="You favour the arms that fail. Successes go in the Beta's first parameter, and the highest draw wins.",
)
mistake(
    "thompson_action",
    "posterior mean",
    costs="posterior",
    size="major",
    edits={"rng.beta(1 + successes, 1 + failures)": "(1 + successes) / (2 + successes + failures)"},
    hint="You pick by each arm's mean, which is greedy and never explores. Draw a sample from each Beta.",
)
mistake(
    "thompson_action",
    "no prior",
    costs="posterior",
    edits={"1 + successes, 1 + failures": "successes, failures"},
    hint="Your Beta has no prior, so a count of 0 makes it invalid. Add 1 to both parameters.",
)
mistake(
    "thompson_action",
    "tiny prior",
    costs="posterior",
    edits={"1 + successes, 1 + failures": "1e-3 + successes, 1e-3 + failures"},
    hint="Your prior counts are almost 0. A uniform belief adds a whole 1 to both parameters.",
)
mistake(
    "thompson_action",
    "pulls for failures",
    costs="posterior",
    edits={"1 + failures": "1 + successes + failures"},
    hint="Your Beta's second parameter counts all the pulls. It should count only the failures.",
)
mistake(
    "thompson_action",
    "in proportion to the draws",
    costs="posterior",
    edits={"np.argmax(draws)": "rng.choice(len(draws), p=draws / draws.sum())"},
    hint="You pick in proportion to the draws. Take the arm whose draw is highest.",
)
mistake(
    "thompson_action",
    "counts floored at 1",
    costs="posterior",
    edits={"1 + successes, 1 + failures": "np.maximum(successes, 1), np.maximum(failures, 1)"},
    hint="You raise counts of 0 to 1. The prior adds 1 to every count.",
)

mistake(
    "run_bandit",
    "q0 ignored",
    costs="optimism",
    edits={"arms, q0,": "arms, 0.0,"},
    hint="Your estimates start at 0, and ignore q0.",
)
mistake(
    "run_bandit",
    "alpha ignored",
    costs="fixed_step",
    edits={"if alpha is None": "if True"},
    hint="You use the running mean even when alpha is given.",
)
mistake(
    "run_bandit",
    "count read before its increment",
    costs="averaging",
    edits={"r, n[a])": "r, n[a] - 1)"},
    hint="You update the estimate before the count, so the first update divides by 0. Count the pull first.",
)
mistake(
    "run_bandit",
    "count increased twice",
    costs="averaging",
    edits={"r, n[a])": "r, n[a] + 1)"},
    hint="Your running mean divides by one more than the arm's count, which already includes this pull.",
)
mistake(
    "run_bandit",
    "divides by all the pulls",
    costs="averaging",
    edits={"r, n[a])": "r, n.sum())"},
    hint="Your running mean divides by the number of all pulls. Each arm has its own count.",
)
mistake(
    "run_bandit",
    "estimates are ints",
    costs="averaging",
    edits={"dtype=float": "dtype=int"},
    hint="Your estimates are stored as ints, so each update is rounded. Make the array one of floats.",
)
mistake(
    "run_bandit",
    "one step short",
    costs="averaging",
    edits={"range(steps)": "range(1, steps)"},
    hint="Your loop is off by one, and makes one pull too few.",
)
mistake(
    "run_bandit",
    "never updates",
    costs="averaging fixed_step optimism",
    size="major",
    edits={"q[a] = update": "_ = update"},
    hint="Your estimates never change. The update functions return the new estimate: store it.",
)
mistake(
    "run_bandit",
    "pulls twice",
    costs="averaging",
    edits={"r = pull(a)": "pull(a); r = pull(a)"},
    hint="You call `pull` twice in a step. Each call is a new pull with a new reward.",
)
mistake(
    "run_bandit",
    "policy ignored",
    costs="averaging",
    edits={"a = policy(q, n)": "a = np.argmax(q)"},
    hint="You take the greedy arm yourself. Every arm comes from `policy`.",
)
mistake(
    "run_bandit",
    "counts start at 1",
    costs="averaging",
    edits={"np.zeros(": "np.ones("},
    hint="Your counts start at 1. An arm that has not been pulled has a count of 0.",
)
mistake(
    "run_bandit",
    "alpha overwritten",
    costs="averaging",
    edits={"        q[a] = update": "        alpha = alpha or 1 / n[a]\n        q[a] = update"},
    hint="""You store 1 / count in `alpha` itself, so from the first pull on it is no longer None, and the step stays 1.""",
)
