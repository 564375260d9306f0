import numpy as np

from grader.judge import Drivers, also_right, check, compare, frequencies, lend

TARGETS = "td_targets sarsa_targets"
LOOP = "episodes updates schedule"  # a fault in one of these upsets the probes too
drive = Drivers()

lend("td_targets td_loss sync_target")


@check("q_network")
def layers(answer):
    """The layers and their sizes"""
    for inputs, hidden, actions in (4, 16, 2), answer.rng().permutation([3, 5, 11 + 2 * answer.public]).tolist():
        yield compare(answer, via=drive.layers, inputs=inputs, hidden=hidden, actions=actions)


@check("q_network", weight=2)
def outputs(answer):
    """The values that it computes"""
    rng = answer.rng()
    for count in 3, 20:
        states = rng.normal(0, 2, (count, 2)).round(1)
        yield compare(answer, via=drive.outputs, states=states, hidden=9, actions=3, seed=int(rng.integers(1000)))


@check("q_network")
def starting_weights(answer):
    """The starting weights"""
    yield compare(answer, via=drive.starting_weights, inputs=4 + answer.public, hidden=256, actions=2)


@check("ReplayBuffer", weight=4)
def keeping(answer):
    """Keeping the latest steps"""
    capacity = int(answer.rng().integers(4, 7)) + 3 * answer.public
    yield compare(answer, via=drive.apart, capacity=capacity)
    yield compare(answer, via=drive.lengths, capacity=capacity, counts=[0, 1, capacity, capacity + 1, 3 * capacity + 2])
    for added in capacity - 2, capacity, capacity + 1, 2 * capacity + 2, 5 * capacity - 1:
        yield compare(answer, via=drive.contents, capacity=capacity, added=added)
    yield compare(answer, via=drive.contents, capacity=1, added=3)
    yield compare(answer, via=drive.undisturbed, capacity=11, added=30 + capacity)
    yield compare(answer, via=drive.lengths, capacity=300, counts=[299, 700])


@check("ReplayBuffer", weight=4)
def together(answer):
    """The fields of a step stay together"""
    for capacity, added in (30, 12), (16, int(answer.rng().integers(35, 45))):
        yield compare(answer, via=drive.rows, capacity=capacity, added=added, batch_size=8 + answer.public)


@check("ReplayBuffer", weight=2)
def batch_form(answer):
    """The shapes and types of a batch"""
    for batch_size in int(answer.rng().integers(4, 6)), 1, 6:
        yield compare(answer, via=drive.batch_form, batch_size=batch_size)
    if answer.public:
        yield from (compare(answer, via=drive.batch_form, batch_size=batch_size) for batch_size in (2, 3))


@check("ReplayBuffer", weight=4)
def uniform(answer):
    """Uniform sampling"""
    for size, batch_size in (3 + answer.public, 1), (4 * int(answer.rng().integers(40, 60)), 8 + answer.public):
        parts = min(size, 4)
        each = size // parts
        yield frequencies(
            answer,
            via=drive.picks,
            chances=[1 / parts] * parts,
            classify=lambda k, size=size, each=each: (k - 1) // each if k in range(1, size + 1) else "be a stored step",
            labels=[f"be step {n * each + 1}" + f" to {(n + 1) * each}" * (each > 1) for n in range(parts)],
            capacity=size,
            added=size,
            batch_size=batch_size,
        )
    yield compare(answer, via=drive.spread, size=24 + answer.public)


def batch(answer, size, actions, mean=0.0, ending=0.0):
    """Rewards of both signs, and next states whose best actions differ."""
    rng = answer.rng(f"{size} {actions}")
    values = rng.permuted(np.tile(np.arange(actions) * 2.0, (size, 1)), axis=1) + rng.integers(1, 9, (size, 1)) / 2
    args = {
        "values": (values + mean).astype(np.float32),
        "rewards": rng.choice([-2.5, -1.5, 0.5, 2, 3], size).astype(np.float32),
        "terminated": rng.permutation(size) < ending * size,
    }
    if answer.name == "sarsa_targets":
        args["next_actions"] = (values.argmax(axis=1) + 1 + np.arange(size)) % actions
    return args


def targets(answer, gamma, *shape, **options):
    via = drive.targets if answer.name == "td_targets" else drive.chosen_targets
    return compare(answer, via=via, gamma=gamma, **batch(answer, *shape, **options))


@check(TARGETS, weight=6)
def bootstrap(answer):
    """The reward plus the discounted next value"""
    yield targets(answer, 0.5, 3, 2)
    yield targets(answer, 0.9, 4, 4, mean=-20)
    yield targets(answer, 0.99, 64, 5)
    yield targets(answer, 0.8, 1, 3)
    yield targets(answer, 0.8, 2, 1)


@check(TARGETS, weight=4)
def terminal(answer):
    """Nothing follows a terminated step"""
    yield targets(answer, 0.5, 3, 2, ending=1)


@check(TARGETS, weight=4)
def no_gradient(answer):
    """No gradient flows through the target"""
    yield compare(answer, via=drive.target_gradient, gamma=0.9, **batch(answer, 4, 3, ending=0.5))


@check(TARGETS, backs="terminal")
def mixed_batches(answer):
    """Terminated and other steps in one batch"""
    yield targets(answer, 0.9, 4, 3, ending=0.5)
    yield targets(answer, 0.95, 32, 2, mean=-30, ending=0.3)
    yield targets(answer, 0.8, 1, 3, ending=1)


also_right("td_loss", "half squared", edits={"errors.square().mean()": "errors.square().mean() / 2"})
also_right("td_loss", "Huber", edits={"errors.square().mean()": "nn.functional.huber_loss(errors, 0 * errors)"})


def regressions(answer):
    """Errors of both signs, on both sides of Huber's corner."""
    rng = answer.rng()
    for size, actions in (3, 2), (4, 4), (1, 3), (40, 5), (2, 1):
        q = (rng.permutation(size * actions).reshape(size, actions) / 2 - 1).astype(np.float32)
        taken = (q.argmax(axis=1) + 1 + np.arange(size)) % actions
        errors = np.resize([-2.5, 0.5, 4, -0.25], size) * rng.choice([1, 1.5])
        yield {"q": q, "actions": taken, "targets": (q[range(size), taken] - errors).astype(np.float32)}


@check("td_loss", weight=2)
def loss_value(answer):
    """The mean loss of the actions taken"""
    yield from (compare(answer, via=drive.loss_value, **case) for case in regressions(answer))


@check("td_loss")
def loss_gradient(answer):
    """The gradient reaches the values of those actions"""
    yield from (compare(answer, via=drive.loss_gradient, **case) for case in regressions(answer))


@check("sync_target")
def copied(answer):
    """The target network gets every weight"""
    yield compare(answer, via=drive.copied, seed=int(answer.rng().integers(1000)))


@check("sync_target")
def independent(answer):
    """It is a real copy"""
    yield compare(answer, via=drive.independent, seed=int(answer.rng().integers(1000)))


also_right("train_dqn", "updates start a step later", edits={">= warm_up": "> warm_up"})


@check("train_dqn", weight=5)
def episodes(answer):
    """Taking the steps, storing them, and returning the returns"""
    rewards = (answer.rng().permutation(9) - 3.5).tolist()
    for steps, warm_up in (8, 2), (12, 7), (5, 2):
        yield compare(answer, via=drive.episodes, rewards=rewards, steps=steps, warm_up=warm_up)


@check("train_dqn", weight=4)
def updates(answer):
    """One update a step, after the warm-up"""
    for held in 0, 10:
        yield compare(
            answer, via=drive.updates, steps=14 + answer.public, warm_up=int(answer.rng().integers(5, 8)), held=held
        )


@check("train_dqn", weight=5)
def schedule(answer):
    """The target network is a copy, made on schedule"""
    for sync_every in int(answer.rng().integers(7, 10)), 11:
        yield compare(answer, via=drive.schedule, steps=45 + answer.public, warm_up=3, sync_every=sync_every)


def probe(answer, world, moves, starts=(0,), gamma=0.5):
    """moves[s][a] is (next state, reward, terminated, truncated). Every loss has the same fixed point."""
    settings = {"starts": list(starts), "gamma": gamma, "steps": 48 if gamma else 24}  # bootstrapping takes longer
    return compare(answer, via=drive.learned, tolerance=0.01, world=world, moves=moves, **settings)


def paid(answer):
    return (answer.rng().permutation([-6, 5, 7]) / (4 + answer.public)).tolist()


@check("train_dqn", weight=2, follows=LOOP)
def probe_reward(answer):
    """Probe: learning a reward"""
    r = paid(answer)[0]
    yield probe(answer, f"the one action pays {r}", [[(0, r, True, False)]], gamma=0.0)


@check("train_dqn", weight=2, follows=LOOP)
def probe_action(answer):
    """Probe: each action has its own value"""
    pay = paid(answer)
    yield probe(answer, f"three actions pay {pay}", [[(0, r, True, False) for r in pay]], gamma=0.0)


@check("train_dqn", weight=2, follows=LOOP)
def probe_discount(answer):
    """Probe: the discounted best value of the next state"""
    pay = paid(answer)[:2]
    moves = [[(1, 0.0, False, False)] * 2, [(0, r, False, False) for r in pay]]
    yield probe(answer, f"states 0 and 1 lead to each other for ever, and the actions of 1 pay {pay}", moves, gamma=0.6)


@check("train_dqn", weight=2, follows=LOOP)
def probe_terminated(answer):
    """Probe: a terminated step"""
    r = paid(answer)[1]
    yield probe(answer, f"the one step pays {r} and is terminated", [[(0, r, True, False)]])
    yield probe(answer, f"the one step pays {r} and is both terminated and truncated", [[(0, r, True, True)]])


@check("train_dqn", weight=2, follows=LOOP)
def probe_truncated(answer):
    """Probe: a truncated step"""
    r = paid(answer)[2]
    yield probe(answer, f"the one step pays {r}, leads back to the start, and is truncated", [[(0, r, False, True)]])
