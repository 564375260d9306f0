"""A real scheduler and worker processes, on loopback."""

import contextlib
import json
import os
import shutil
import subprocess
import sys

import distributed
import pytest
from test_cli import without_landlock
from training.conftest import course_of

from grader.course.assignment import built_in
from grader.errors import UserError
from grader.gradebook import batch, store
from grader.gradebook.crews import Where

DASK = [sys.executable, "-m", "distributed.cli.dask_worker"]


@pytest.fixture
def cluster(tmp_path):
    with contextlib.ExitStack() as stack:
        local = stack.enter_context(distributed.LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None))
        client = stack.enter_context(distributed.Client(local, set_as_default=False))

        def worker(*options, course=None, **popen):
            options += ("--no-nanny", "--no-dashboard", "--host", "127.0.0.1", "--local-directory", tmp_path)
            env = os.environ | ({"RLGRADE_COURSE": str(course)} if course else {})
            process = subprocess.Popen([*DASK, client.scheduler.address, *options], env=env, **popen)
            stack.callback(lambda: (process.kill(), process.wait()))
            return process

        client.start_worker, client.where = worker, Where(scheduler=client.scheduler.address)
        yield client


def marks(out):
    return {path.parent.name: json.loads(path.read_text()) for path in out.glob("*/result.json")}


def test_results_equal_local_ones_though_workers_are_killed_or_unfit(cluster, control, right, tmp_path, capsys):
    other = shutil.copytree(built_in(), tmp_path / "other")
    (other / "course.toml").write_text("seed = 1")
    doomed = cluster.start_worker()
    cluster.start_worker(course=other)
    cluster.start_worker(preexec_fn=without_landlock)
    (folder := tmp_path / "class").mkdir()
    port = int(cluster.scheduler.address.rpartition(":")[2])
    call = f"def sarsa(*args):\n    import socket\n    socket.create_connection(('127.0.0.1', {port}))"
    samples = [right.plus(call), b"{", right.mistaken("sarsa", control.exercises["sarsa"].mistakes[0].name)]
    for number, sample in enumerate(samples + [right.plus(f"x = {n}") for n in range(4)]):
        (folder / f"s{number}.ipynb").write_bytes(bytes(sample))
    cluster.wait_for_workers(3, timeout=120)

    def progress(results, total, doing):
        for number, result in enumerate(results):
            if number == 1:
                cluster.start_worker()  # it joins late, and is vetted all the same
                cluster.wait_for_workers(4, timeout=120)
                doomed.kill()
            yield result

    batch.run(control, [folder], tmp_path / "far", 1, progress=progress, where=cluster.where)
    batch.run(control, [folder], tmp_path / "near", 1)
    assert marks(tmp_path / "far") == marks(tmp_path / "near") and len(marks(tmp_path / "far")) == 7
    assert "PermissionError" in str(marks(tmp_path / "far")["s0"])
    with store.opened(tmp_path / "far") as book:
        assert book.db.execute("SELECT count(*) FROM attempts").fetchone() == (7,)
    told = capsys.readouterr().err
    assert "another version of the course" in told and "cannot be confined" in told


def test_with_no_fit_worker_nothing_is_graded(cluster, control, right, tmp_path):
    cluster.start_worker(course=tmp_path)
    (tmp_path / "a.ipynb").write_bytes(bytes(right))
    with pytest.raises(UserError, match="Every worker was refused"):
        batch.run(control, [tmp_path / "a.ipynb"], tmp_path / "out", 1, where=cluster.where)


@pytest.mark.long
def test_training_goes_only_to_a_worker_that_declares_a_gpu(cluster, tmp_path):
    (course := tmp_path / "course").mkdir()
    brief, out = course_of(course, 400), tmp_path / "out"
    (tmp_path / "a.ipynb").write_bytes(bytes(brief))
    cluster.start_worker(course=course)
    where = Where(("cpu",), cluster.where.scheduler)
    run = batch.run(brief.assignment, [tmp_path / "a.ipynb"], out, 1, where=where)
    assert (run.graded, run.trained) == (1, {})
    cluster.start_worker("--resources", "GPU=1", course=course)
    cluster.wait_for_workers(2, timeout=120)
    assert batch.run(brief.assignment, [tmp_path / "a.ipynb"], out, 1, where=where).trained == {True: 1}
