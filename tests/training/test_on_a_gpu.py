"""What only a real GPU can show. Without one these are skipped."""

from dataclasses import replace
from pathlib import Path

import pytest
import torch
from arcade.expressions import PAIRINGS, TABLE, verdict
from arcade.test_device_check import is_about_devices
from gradebook.test_cluster import cluster, marks  # noqa: F401
from sandbox.test_confine import execute

from grader.arcade import graphs
from grader.arcade.fake_gpu import DEVICE, FakeGPU
from grader.arcade.learner import Learner, Parts
from grader.arcade.recipe import Recipe
from grader.course.assignment import built_in, find, load
from grader.course.samples import Notebook, answers_of, sample_answers
from grader.gradebook import batch
from grader.intake.pick import read
from grader.judge.session import Session
from grader.results import ExerciseResult
from grader.sandbox.host import Sandbox
from grader.sandbox.protocol import Returned
from grader.training import runs, stage

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")

SHORT = Recipe("catch", steps=400, games=4, width=4, batch=16, memory=120, warm_up=60, exploring=100, n=3, sync_every=5)


@pytest.fixture(scope="module")
def atari():
    return load(find("atari", built_in()))


def parts_with(atari, source):
    names = dict(atari.exercises["update"].namespace)
    exec(source, names)
    return Parts(**{role: names[name] for role, name in atari.trainings["pong"].parts.items()})


def with_and_without_graphs(atari, source, monkeypatch):
    """Trains twice with `source` over the reference, and returns the learner that was free to record."""
    parts, learners = parts_with(atari, source), []
    for rehearsals in 3, SHORT.steps:
        monkeypatch.setattr(graphs, "REHEARSALS", rehearsals)
        learners.append(Learner(parts, SHORT, "cuda", 0))
        learners[-1].run(SHORT.steps)
    assert all(map(torch.equal, *(learner.net.parameters() for learner in learners))), source
    return learners[0]


def test_the_reference_is_recorded_whole(atari, monkeypatch):
    learner = with_and_without_graphs(atari, "", monkeypatch)
    assert all(part.graph for part in (learner.values, learner.returns, learner.targets, learner.update))


def test_graphs_change_no_weight_in_any_style(atari, monkeypatch):
    for answer in answers_of(atari):
        if answer.valid and answer.exercise != "preprocess":
            with_and_without_graphs(atari, answer.source, monkeypatch)


@pytest.mark.parametrize(
    "wait",
    ["print(targets)", "torch.ones(2).cuda(non_blocking=True)", "torch.cuda.empty_cache()", "torch.cuda.synchronize()"],
)
def test_an_update_that_cannot_be_recorded_trains_all_the_same(atari, monkeypatch, wait):
    with_and_without_graphs(atari, f"{atari.exercises['update'].source}\n    {wait}", monkeypatch)


def on_cuda(code):
    return verdict(code, torch.device("cuda"), lambda tensor: "GPU" if tensor.is_cuda else "CPU")


def test_the_fake_gpus_table_is_true():
    assert [(code, found) for code, expected in TABLE if (found := on_cuda(code)) != expected] == []


def test_the_fake_gpu_refuses_and_misplaces_nothing_that_cuda_accepts():
    wrong = []
    for code in PAIRINGS:
        with FakeGPU() as gpu:
            fake = verdict(code, DEVICE, gpu.place)
        if (real := on_cuda(code)) in ("GPU", "CPU") and fake not in (real, None):
            wrong.append(f"{code}: {fake}, but really {real}")
    assert not wrong, "\n".join(wrong)


def test_the_device_checks_pass_just_the_answers_that_train(atari):
    blind = sample_answers(Path(__file__).parents[2] / "proofs" / "blind_answers" / "08_atari.py")
    parts = atari.trainings["pong"].parts.values()
    answers = [(a.exercise, a.source) for a in answers_of(atari) + blind if a.valid and a.exercise in parts]
    for exercise in map(atari.exercises.get, parts):
        answers += [(exercise.name, exercise.edited([m])) for m in exercise.mistakes if is_about_devices(m)]
    notebook, wrong = Notebook.of(atari).without_experiments(), []
    with Sandbox([], libraries=atari.libraries) as plain:
        for name, source in answers:
            reading = read(bytes(notebook.plus(source)), atari.outline, {}, plain)
            result, error = Session(atari, reading, plain).grade(name)[name], None
            try:
                Learner(parts_with(atari, source), SHORT, "cuda", 0).run(SHORT.steps)
            except (RuntimeError, TypeError) as raised:
                error = raised
            if (result.status == "passed") != (error is None):
                wrong.append(f"{source}\n{result.message}\nOn the GPU: {error!r}")
    assert not wrong, "\n\n".join(wrong)


@pytest.fixture(scope="module")
def wide():
    with Sandbox([built_in()], limits=runs.LIMITS, libraries=("torch", "ale_py"), device="0") as sandbox:
        yield sandbox


@pytest.fixture(scope="module")
def mark(catch, wide):
    with Sandbox([], libraries=catch.assignment.libraries) as plain:
        marker = stage.Stage(catch.assignment, "pong", plain, wide, 1)

        def mark(on_the_gpu="pass"):
            source = f"{catch.assignment.exercises['update'].source}\n    if states.is_cuda:\n        {on_the_gpu}"
            reading = read(bytes(catch.answering("update", source)), catch.assignment.outline, {}, plain)
            return marker.mark(reading, ExerciseResult("pong", "pending", "", None, 20, trained="x"))

        yield mark


def test_the_walls_let_in_the_gpu_and_nothing_else(wide):
    master = built_in() / "08_atari" / "master.py"
    with wide.guest() as guest:
        assert execute(guest, "import torch; assert torch.ones(9, device='cuda').sum() == 9") == Returned()
        for code in f"open({str(master)!r})", "socket.socket()", "open(f'/proc/{os.getppid()}/environ')", "os.fork()":
            assert execute(guest, code).errno in (1, 11, 13)


def test_right_parts_learn_the_game(mark):
    assert (result := mark()).score == 20, result.message


def test_earlier_weights_play_if_the_last_updates_spoil_them(mark):
    # There are 780 updates. This one waits for the GPU, so it is not recorded and runs every time.
    result = mark("optimizer.state[net.first.bias]['step'].item() > 770 and net.advantage.weight.data.zero_()")
    assert result.score == 20 and "After 12,800" not in result.message and "best of" not in result.message


def test_a_third_seed_counts_if_two_fall_short(mark, monkeypatch):
    train, rates = runs.Trainer.train, [0.0, 0.0, 1e-3]

    def unlucky(self, training, *args):
        return train(self, replace(training, recipe=replace(training.recipe, learning_rate=rates.pop(0))), *args)

    monkeypatch.setattr(runs.Trainer, "train", unlucky)
    assert (result := mark()).score == 20 and "best of 3 runs" in result.message, result.message


def test_a_clusters_gpu_worker_trains(catch, cluster, tmp_path):  # noqa: F811
    (notebook := tmp_path / "a.ipynb").write_bytes(bytes(catch))
    cluster.start_worker("--resources", "GPU=1", course=catch.assignment.folder.parent)
    cluster.wait_for_workers(1, timeout=120)
    assert batch.run(catch.assignment, [notebook], tmp_path / "out", 1, where=cluster.where).trained == {True: 1}
    assert [e["score"] for e in marks(tmp_path / "out")["a"]["exercises"] if e["name"] == "pong"] == [20]


@pytest.mark.parametrize(
    "code, words",
    [
        ("targets + torch.zeros(len(targets))", "device="),
        ("targets.numpy()", ".cpu()"),
        ("torch.zeros(2**31, device='cuda')", "6144 MB of GPU memory"),
        ("targets[actions + 999].sum().item()", "device-side assert"),
    ],
)
def test_an_error_of_the_students_is_told(mark, code, words):
    assert (result := mark(f"net.outcome = {code}")).status != "passed" and words in result.message, result.message


def test_side_code_that_fails_only_on_a_gpu_costs_nothing(mark):
    assert (result := mark("print(targets.numpy())")).score == 20, result.message


def test_a_neighbour_that_fills_the_gpu_costs_no_points(mark, monkeypatch):
    monkeypatch.setattr(stage, "PAUSE", 0)
    monkeypatch.setattr(stage.Stage._train, "__defaults__", (1,))
    taken = torch.empty(torch.cuda.mem_get_info()[0] - 2**31, dtype=torch.uint8, device="cuda")
    with pytest.raises(runs.DeviceFault):
        mark("net.outcome = torch.zeros(2**30, device='cuda')")
    del taken
    torch.cuda.empty_cache()
