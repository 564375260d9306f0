from functools import partial

import pytest

from grader.course.assignment import built_in, find, load
from grader.course.samples import Notebook
from grader.intake.pick import read
from grader.judge.answer import Answer
from grader.judge.session import Session
from grader.sandbox.calls import perform
from grader.sandbox.host import Sandbox

PUSH = """
{above}
def push_frames(states, frames, first):
    keep = torch.tensor([not begins for begins in first.tolist()]).view(-1, 1, 1, 1)
    {line}
    return torch.cat([states[:, 1:] * keep, frames[:, None]], 1)
"""


def is_about_devices(mistake):
    return any(words in mistake.name for words in ("on the CPU", ".cpu()", ".to()"))


@pytest.fixture(scope="module")
def atari():
    return load(find("atari", built_in()))


@pytest.fixture(scope="module")
def pushing(atari):
    """Grades a push_frames that makes its mask on the CPU, and then runs `line`."""
    with Sandbox([], libraries=atari.libraries) as sandbox:

        def pushing(line, above=""):
            notebook = Notebook.of(atari).answering("push_frames", PUSH.format(line=line, above=above))
            reading = read(bytes(notebook), atari.outline, {}, sandbox)
            return Session(atari, reading, sandbox).grade("push_frames")["push_frames"]

        yield pushing


@pytest.mark.parametrize(
    "line, above, words",
    [
        ("pass", "", ["states[:, 1:] * keep", "`device=x.device`", "`device=states.device`"]),
        ("keep.to(states.device)", "", ["states[:, 1:] * keep"]),
        ("keep = torch.tensor(~first.numpy()).view(-1, 1, 1, 1)", "", ["first.numpy()", "`.cpu()`"]),
        ("states, frames = states.cpu(), frames.cpu()", "", ["a result would be on the CPU"]),
        ("frames = frames.to(device)", "device = 'cuda' if torch.cuda.is_available() else 'cpu'", ["[2, 1, 1, 1]"]),
    ],
)
def test_a_device_fault_costs_one_check_and_says_where_and_what_to_do(pushing, line, above, words):
    result = pushing(line, above)
    assert 3 <= result.score < 6 and all(part in result.message for part in words), result.message
    assert "asks for a GPU" not in result.message


@pytest.mark.parametrize(
    "line, above",
    [
        ("keep = keep.cuda() if torch.cuda.is_available() else keep", ""),
        ("keep = keep.to(first.device) if first.device.type != 'cpu' else keep", ""),
        ("keep = keep.to(first.device) if USE_GPU else keep", "USE_GPU = torch.cuda.is_available()"),
        (
            "keep = keep.to(d) if keep.device != d else keep",
            "d = torch.device('cuda' if torch.cuda.is_available() else 'cpu')",
        ),
        ("keep = moved(keep)", "moved = lambda x: x.cuda() if torch.cuda.is_available() else x"),
        ("keep = keep.type(kind)", "kind = torch.cuda.BoolTensor if torch.cuda.is_available() else torch.BoolTensor"),
        ("keep = keep.to(d); assert keep.device == first.device", "d = 'cuda' if torch.cuda.is_available() else 'cpu'"),
    ],
)
def test_code_that_would_take_another_path_on_a_gpu_passes(pushing, line, above):
    assert (result := pushing(line, above)).status == "passed", result.message


def test_no_other_known_mistake_has_a_device_fault(atari):
    """Its hint would be kept from a student who makes that mistake with every tensor in its place."""
    for exercise in map(atari.exercises.get, atari.trainings["pong"].parts.values()):
        check = next(check for check in exercise.checks if check.name.endswith("_device"))
        for mistake in exercise.mistakes:
            answer = Answer(exercise.name, exercise.reference, 0, partial(perform, exercise.version([mistake])))
            assert any(find(exercise.reference) for find in check.run(answer)) == is_about_devices(mistake), mistake
