import dataclasses
import io

import numpy as np
import pytest
import torch
from PIL import Image

from grader.arcade import learner, lesson, play
from grader.arcade.games import open_games
from grader.arcade.learner import Learner, Parts
from grader.arcade.recipe import Recipe
from grader.course.assignment import built_in, find, load

SMALL = Recipe("catch", steps=480, games=4, width=1, batch=8, memory=120, warm_up=60, exploring=100, n=3)


@pytest.fixture(scope="module")
def parts():
    atari = load(find("atari", built_in()))
    return Parts(**{role: atari.exercises[name].reference for role, name in atari.trainings["pong"].parts.items()})


def test_updates_see_the_states_that_were_acted_on_and_no_dummy_step(parts):
    acted, learned = set(), []

    def stack(*args):
        states = parts.stack(*args)
        acted.update(state.numpy().tobytes() for state in states)
        return states

    spied = dataclasses.replace(parts, stack=stack, update=lambda net, optimizer, states, *_: learned.extend(states))
    Learner(spied, SMALL, "cpu", 0).run(SMALL.steps)
    assert len(learned) > 700 and all(state.numpy().tobytes() in acted for state in learned)
    # A dummy step is taken from a game's last frame, in which the ball is on the bottom row.
    assert not any((state[-1, -1] == 255).any() for state in learned)


def test_the_emulator_marks_a_games_end_as_the_loop_expects(monkeypatch):
    monkeypatch.setattr("grader.arcade.games.MAX_FRAMES", 200)
    games, steps = open_games("pong", 1, 1), []
    games.reset(seed=0)
    for _ in range(60):
        games.send(np.array([2]))
        steps.append(games.recv())
    last = next(t for t, step in enumerate(steps) if step[3][0])
    frames = [step[4]["episode_frame_number"][0] for step in steps]
    assert frames[last] >= 200 and frames[last + 1] < 40 and not steps[last + 1][3][0]
    assert steps[0][0].shape == (1, 1, 84, 84) and not np.shares_memory(steps[0][0], steps[1][0])


def test_a_step_and_an_update_never_wait_for_the_device_or_leave_it(parts, monkeypatch):
    """Tensors on "meta" hold no numbers, so reading one back fails, as does mixing one with the CPU's."""
    monkeypatch.setattr(learner, "choose", lambda net, states, *_: np.zeros(len(net(states)), dtype=np.int64))
    monkeypatch.setattr(torch.optim, "Adam", lambda weights, *args, **kwargs: torch.optim.SGD(weights))
    (elsewhere := Learner(parts, SMALL, "meta", 0)).run(72)
    assert all(weights.grad.device.type == "meta" for weights in elsewhere.net.parameters())


def test_a_checkpoint_resumes_and_refuses_other_settings(parts, tmp_path, monkeypatch):
    monkeypatch.setattr(lesson, "STRETCHES", 2)
    first = lesson.train(parts, dataclasses.replace(SMALL, steps=200), "cpu", tmp_path / "run.pt")
    same = lesson.train(parts, dataclasses.replace(SMALL, steps=200), "cpu", tmp_path / "run.pt", seed=1)
    assert all(map(torch.equal, first.net.parameters(), same.net.parameters()))
    longer = lesson.train(parts, SMALL, "cpu", tmp_path / "run.pt")
    assert longer.time == (480 - 200) / 4 and longer.curve[: len(first.curve)] == first.curve
    with pytest.raises(ValueError, match="other settings"):
        lesson.train(parts, dataclasses.replace(SMALL, n=1), "cpu", tmp_path / "run.pt")


def test_an_untrained_network_loses_at_real_pong_and_is_filmed(parts, monkeypatch):
    torch.manual_seed(0)
    net = parts.network(6, 1)
    assert play.scores(net, parts.stack, "pong", 1, 0, 1).tolist() in ([-21], [-20])
    monkeypatch.setattr(play, "CLIP_STEPS", 40)
    film = Image.open(io.BytesIO(play.clip(net, parts.stack, "pong", 0)))
    assert film.size == (160, 210) and film.n_frames > 10
