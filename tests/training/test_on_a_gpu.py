"""What only a real GPU can show. Without one these are skipped."""

import pytest
import torch
from sandbox.test_confine import execute

from grader.arcade import graphs
from grader.arcade.learner import Learner, Parts
from grader.arcade.recipe import Recipe
from grader.course.assignment import built_in, find, load
from grader.course.samples import answers_of
from grader.intake.pick import read
from grader.results import ExerciseResult
from grader.sandbox.host import Sandbox
from grader.sandbox.protocol import Returned
from grader.training import runs, stage

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")

SHORT = Recipe("catch", steps=400, games=4, width=4, batch=16, memory=120, warm_up=60, exploring=100, n=3, sync_every=5)


@pytest.fixture(scope="module")
def atari():
    return load(find("atari", built_in()))


def with_and_without_graphs(atari, source, monkeypatch):
    """Trains twice with `source` over the reference, and returns the learner that was free to record."""
    names = dict(atari.exercises["update"].namespace)
    exec(source, names)
    parts, learners = Parts(**{role: names[name] for role, name in atari.trainings["pong"].parts.items()}), []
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
    assert (result := mark(code)).status != "passed" and words in result.message, result.message


def test_a_neighbour_that_fills_the_gpu_costs_no_points(mark, monkeypatch):
    monkeypatch.setattr(stage, "PAUSE", 0)
    monkeypatch.setattr(stage.Stage._train, "__defaults__", (1,))
    taken = torch.empty(torch.cuda.mem_get_info()[0] - 2**31, dtype=torch.uint8, device="cuda")
    with pytest.raises(runs.DeviceFault):
        mark("torch.zeros(2**30, device='cuda')")
    del taken
    torch.cuda.empty_cache()
