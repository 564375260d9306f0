import re
import shutil

import pytest

from grader.course.assignment import built_in, load
from grader.course.samples import Notebook

CATCH = (
    'recipe=Recipe("catch", steps={steps}, games=16, width=8, batch=32, memory=8000, warm_up=320, exploring=3000, '
    "gamma=0.9, n=3, learning_rate=1e-3, sync_every=20), games=200, floor=-0.5, full=0.0"
)


def course_of(folder, steps):
    """The Atari assignment, with a small pixel game in Pong's place. Random play scores -0.71."""
    shutil.copytree(built_in() / "08_atari", folder / "08_atari")
    shutil.copy(built_in() / "course.toml", folder)
    master = folder / "08_atari" / "master.py"
    pattern = r'(?s)recipe=Recipe\("pong"\),.*?full=\d+'
    master.write_text(re.sub(pattern, CATCH.format(steps=steps), master.read_text(encoding="utf-8")), encoding="utf-8")
    return Notebook.of(load(master.parent))


@pytest.fixture(scope="session")
def catch(tmp_path_factory):
    return course_of(tmp_path_factory.mktemp("course"), 12_800)


@pytest.fixture(scope="session")
def brief(tmp_path_factory):
    """Too short to learn anything."""
    return course_of(tmp_path_factory.mktemp("course"), 640)
