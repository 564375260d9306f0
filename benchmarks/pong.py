"""Trains the reference on Pong, plays it, and compares its steps a second with Stable-Baselines3's DQN."""

import argparse
import json
import os
import time
from typing import Any

import numpy as np
import torch

from grader.arcade import play
from grader.arcade.learner import Learner, Parts
from grader.arcade.recipe import Recipe, Training, smoothed
from grader.course.assignment import built_in, find, load

GOAL_SCORE, GOAL_SECONDS, GOAL_RATIO = 18, 180, 5


def trained(parts: Parts, training: Training, device: str, seed: int, seconds: float) -> dict[str, Any]:
    started, recipe = time.monotonic(), training.recipe
    learner = Learner(parts, recipe, device, seed)
    while learner.steps < recipe.steps and time.monotonic() - started < seconds:
        learner.run(learner.steps + 2000)
        if learner.steps % 40_000 < 2000 and learner.curve:
            recent = np.mean([score for _, score in learner.curve[-20:]])
            print(f"  {learner.steps:,} steps, {time.monotonic() - started:.0f} s: {recent:+.1f}", flush=True)
    took = time.monotonic() - started
    scores = play.scores(learner.net, parts.stack, recipe.game, training.games, seed=10**6)
    print(f"Seed {seed}: {scores.mean():+.2f} after {learner.steps:,} steps in {took:.0f} s", flush=True)
    curve = np.round(smoothed(learner.curve, recipe.steps), 1).tolist()
    return {"seed": seed, "steps": learner.steps, "seconds": round(took), "scores": scores.tolist(), "curve": curve}


def our_rate(parts: Parts, recipe: Recipe, device: str, seconds: float) -> float:
    learner = Learner(parts, recipe, device, 0)
    learner.run(recipe.warm_up + 10 * recipe.games)
    before, started = learner.steps, time.monotonic()
    while time.monotonic() - started < seconds:
        learner.run(learner.steps + recipe.games)
    return (learner.steps - before) / (time.monotonic() - started)


def their_rate(recipe: Recipe, device: str, seconds: float, games: int) -> float:
    """With our batch, replayed samples a step, and size of network. Its one-step plain targets are less work."""
    from stable_baselines3 import DQN
    from stable_baselines3.common.env_util import make_atari_env
    from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
    from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv, VecFrameStack

    nn, w = torch.nn, recipe.width

    class Body(BaseFeaturesExtractor):  # type: ignore[misc]
        def __init__(self, space: Any) -> None:
            super().__init__(space, 16 * w)
            layers = nn.Conv2d(4, w, 8, 4), nn.Conv2d(w, 2 * w, 4, 2), nn.Conv2d(2 * w, 2 * w, 3)
            steps = [step for layer in layers for step in (layer, nn.ReLU())]
            self.layers = nn.Sequential(*steps, nn.Flatten(), nn.Linear(98 * w, 16 * w), nn.ReLU())

        def forward(self, states: Any) -> Any:
            return self.layers(states)

    kind, options = (SubprocVecEnv, {"start_method": "fork"}) if games > 1 else (DummyVecEnv, {})
    env = make_atari_env("ale_py:PongNoFrameskip-v4", games, vec_env_cls=kind, vec_env_kwargs=options)
    model = DQN(
        "CnnPolicy",
        VecFrameStack(env, 4),
        buffer_size=recipe.memory // 8,
        learning_starts=512,
        batch_size=recipe.batch,
        train_freq=recipe.games // games,
        exploration_initial_eps=recipe.epsilon,
        exploration_final_eps=recipe.epsilon,
        policy_kwargs={"features_extractor_class": Body},
        device=device,
    )
    model.learn(1024)
    before, started = model.num_timesteps, time.monotonic()
    while time.monotonic() - started < seconds:
        model.learn(1024, reset_num_timesteps=False)
    rate = float(model.num_timesteps - before) / (time.monotonic() - started)
    env.close()
    return rate


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="*", default=[0, 1, 2])
    parser.add_argument("--race", type=float, default=5, help="seconds for each side of the comparison; 0 skips it")
    parser.add_argument("--record", action="store_true", help="keep the curves, for feedback to show")
    args, device = parser.parse_args(), "cuda" if torch.cuda.is_available() else "cpu"
    assignment, cores = load(find("atari", built_in())), len(os.sched_getaffinity(0))
    ((name, training),) = assignment.trainings.items()
    parts = Parts(**{role: assignment.exercises[part].reference for role, part in training.parts.items()})
    hardware = f"{torch.cuda.get_device_name() if device == 'cuda' else 'no GPU'}, {cores} cores"
    print(hardware, training.recipe, sep="\n")
    if args.race:
        ours = our_rate(parts, training.recipe, device, args.race)
        theirs = {games: their_rate(training.recipe, device, args.race, games) for games in (1, 8, 32)}
        listed = ", ".join(f"{rate:,.0f} with {games} games" for games, rate in theirs.items())
        print(f"Steps a second: {ours:,.0f}. Stable-Baselines3: {listed}.")
        print(f"That is {ours / max(theirs.values()):.1f} times its best; the goal is {GOAL_RATIO}.", flush=True)
    runs = [trained(parts, training, device, seed, GOAL_SECONDS if device == "cuda" else np.inf) for seed in args.seeds]
    reached = sum(np.mean(run["scores"]) >= GOAL_SCORE for run in runs)
    print(f"{reached} of {len(runs)} seeds reached a mean of +{GOAL_SCORE} over {training.games} games.")
    if args.record:
        path = assignment.folder / f"{name}.json"
        kept = json.loads(path.read_bytes())["runs"] if path.exists() else []
        every = {(run["hardware"], run["seed"]): run for run in [*kept, *({"hardware": hardware} | r for r in runs)]}
        path.write_text('{"runs": [\n' + ",\n".join(map(json.dumps, every.values())) + "\n]}\n")


if __name__ == "__main__":
    main()
