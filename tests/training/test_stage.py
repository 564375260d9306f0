import json
import os

import numpy as np
import pytest
from msgspec.structs import replace

from grader.arcade import play
from grader.course.assignment import built_in
from grader.gradebook import batch, trainers
from grader.gradebook.crews import Where
from grader.gradebook.workers import Job
from grader.intake.pick import read
from grader.results import ExerciseResult, Result
from grader.sandbox.host import Sandbox
from grader.sandbox.protocol import Raised
from grader.training import runs, stage


def part(out, student):
    result = json.loads((out / student / "result.json").read_text())
    return next(exercise for exercise in result["exercises"] if exercise["name"] == "pong")


def test_pending_without_a_gpu_then_trained_and_played(catch, tmp_path, monkeypatch):
    """The path of a real class, on the CPU. The agent has to learn the game from its pixels."""
    monkeypatch.setattr(trainers, "gpus", list)
    (folder := tmp_path / "class").mkdir()
    (folder / "right.ipynb").write_bytes(bytes(catch))
    (folder / "wrong.ipynb").write_bytes(bytes(catch.mistaken("double_targets", "plain DQN target")))
    out = tmp_path / "out"
    batch.run(catch.assignment, [folder], out, 1)
    assert (part(out, "right")["status"], part(out, "right")["score"]) == ("pending", None)
    assert part(out, "wrong")["score"] == 0 and "`double_targets`" in part(out, "wrong")["message"]

    run = batch.run(catch.assignment, [folder], out, 1, where=Where(("cpu",)))
    assert (run.graded, run.trained) == (0, {True: 1})
    assert (trained := part(out, "right"))["score"] == 20, trained["message"]
    page = (out / "right" / "feedback.html").read_text()
    assert "data:image/png" in page and "data:image/gif" in page

    (folder / "right.ipynb").write_bytes(bytes(catch.plus("A change of text, and not of code.", "markdown")))
    run = batch.run(catch.assignment, [folder], out, 1)
    assert (run.graded, run.trained, part(out, "right")) == (1, {}, trained)
    assert "data:image/gif" in (out / "right" / "feedback.html").read_text()


@pytest.fixture(scope="module")
def mark(brief):
    libraries, waiting = brief.assignment.libraries, ExerciseResult("pong", "pending", "", None, 20, trained="x")
    plain, wide = Sandbox([], libraries=libraries), Sandbox([], limits=runs.LIMITS, libraries=libraries, device="cpu")
    with plain, wide:
        marker = stage.Stage(brief.assignment, "pong", plain, wide, 1)
        yield lambda notebook: marker.mark(read(bytes(notebook), brief.assignment.outline, {}, plain), waiting)


def in_training(brief, code):
    """A right notebook whose `update` also runs `code`, but only in the real loop."""
    source = brief.assignment.exercises["update"].source
    return brief.answering("update", f"{source}\n    if states.ndim == 4:\n        import sys\n        {code}")


def test_a_reported_score_earns_nothing(brief, mark):
    result = mark(in_training(brief, "sys._getframe(1).f_locals['self'].curve[:] = [(600, 1.0)] * 9"))
    assert result.score == 0 and "best of 3 runs" in result.message


def test_an_error_in_training_is_shown_with_its_line(brief, mark):
    result = mark(in_training(brief, f"net.text = open({str(built_in() / '08_atari' / 'master.py')!r})"))
    assert result.score == 0 and "stopped after 320 of 640" in result.message
    assert "PermissionError" in result.message and "= open(" in result.message


def test_side_code_that_fails_only_in_training_does_not_stop_it(brief, mark):
    result = mark(in_training(brief, "torch.save(net.state_dict(), '/content/drive/MyDrive/net.pt')"))
    assert "After 640 steps" in result.message and not result.attention


def test_weights_of_another_network_are_refused(brief, mark):
    result = mark(in_training(brief, "net.__dict__.setdefault('modules', lambda: [net.first])"))
    assert result.score == 0 and not result.figures


def test_an_unlucky_last_update_costs_nothing(brief, mark, monkeypatch):
    def train(*args):
        net, run = brief.assignment.exercises["ConvNet"].reference(3, 8), runs.Run(steps=640)
        for steps, score in (600, 0.9), (620, 0.5), (640, -0.4):
            run.weights.append((steps, [np.full(weights.shape, score) for weights in play.weights_of(net)]))
        return run

    monkeypatch.setattr(runs.Trainer, "train", train)
    monkeypatch.setattr(play, "scores", lambda net, *args: net.value.bias.detach().numpy())
    result = mark(brief)
    assert result.score == 20 and "After 620 steps" in result.message and "+0.50" in result.message


def test_a_failing_gpu_is_tried_again_and_never_costs_points(brief, mark, monkeypatch):
    tries = []

    def fail(*args):
        tries.append(1)
        raise runs.DeviceFault("CUDA error: unspecified launch failure")

    monkeypatch.setattr(runs.Trainer, "train", fail)
    monkeypatch.setattr(stage, "PAUSE", 0)
    with pytest.raises(runs.DeviceFault):
        mark(brief)
    assert len(tries) == stage.TRIES


@pytest.mark.parametrize(
    "kind, text, words",
    [
        ("Crowded", "CUDA out of memory. Tried to allocate 2.00 GiB", None),
        ("AcceleratorError", "CUDA error: out of memory", None),
        ("RuntimeError", "CUDA error: uncorrectable ECC error encountered", None),
        ("RuntimeError", "cuDNN error: CUDNN_STATUS_INTERNAL_ERROR", None),
        ("OutOfMemoryError", "CUDA out of memory. Tried to allocate 20.00 GiB", "6144 MB of GPU memory"),
        ("AcceleratorError", "CUDA error: device-side assert triggered", "device-side assert"),
        ("RuntimeError", "Expected all tensors to be on the same device, but found cuda:0 and cpu!", "device="),
    ],
)
def test_whose_fault_an_error_on_a_gpu_is(brief, sandbox, kind, text, words):
    reading = read(bytes(brief), brief.assignment.outline, {}, sandbox)
    trainer, program = runs.Trainer(brief.assignment, reading, sandbox), reading.programs["update"]
    if words:
        told = trainer._explained(Raised(kind, text), program, on_gpu=True)
        assert words in told and "on a CPU" not in told
    else:
        with pytest.raises(runs.DeviceFault):
            trainer._explained(Raised(kind, text), program, on_gpu=True)


def fake_training(job, item, device, threads):
    if device == "dying":
        os._exit(1)
    if device == "broken":
        return trainers.not_trained(item, "it is broken")
    return replace(item[1], message=device, exercises=()), ""


@pytest.mark.parametrize(
    "devices, marked, failed", [("a b", 9, 0), ("a broken", 7, 2), ("broken", 0, 2), ("dying", 0, 2)]
)
def test_every_device_is_used_until_it_keeps_failing(monkeypatch, devices, marked, failed):
    monkeypatch.setattr(trainers, "train", fake_training)
    waiting = (ExerciseResult("pong", "pending", "", None, 20, trained="x"),)
    queue = [(None, Result(f"s{n}", "", "pending", "", 20, waiting), "") for n in range(9)]
    results = [result for result, _ in trainers.train_all(Job(built_in(), (), True), queue, devices.split(), 2)]
    assert len({result.student for result in results}) == len(results)
    assert {result.message for result in results} - {""} == {*devices.split()} - {"broken", "dying"}
    left = [exercise for result in results for exercise in result.exercises]
    assert len(left) <= failed <= 2 * len(left) and len(results) - len(left) >= marked
    assert all(exercise.score is None and exercise.attention for exercise in left)
