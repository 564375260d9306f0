"""The wider walls that training gets. "cpu" puts up the same ones as a GPU does."""

from pathlib import Path

import pytest
from sandbox.test_confine import execute, run

from grader.course.assignment import built_in
from grader.sandbox.host import Sandbox, Stopped
from grader.sandbox.limits import MB, Limits
from grader.sandbox.protocol import Returned


@pytest.fixture(scope="module")
def training():
    with Sandbox([built_in()], limits=Limits(memory=200 * MB), libraries=("torch",), device="cpu") as sandbox:
        yield sandbox


def test_what_the_driver_needs_is_let_in(training):
    code = """
def name(): open(f'/proc/self/task/{threading.get_native_id()}/comm', 'w').write('cuda'); done.append(1)
done = []; thread = threading.Thread(target=name); thread.start(); thread.join(); assert done
open('/proc/self/maps').read(); os.eventfd(0)
import mmap; mmap.mmap(-1, 2**36, flags=mmap.MAP_PRIVATE, prot=0)
"""
    assert run(training, code) == Returned()


@pytest.mark.parametrize(
    "code",
    [
        "open(master).read()",
        "open('/proc/self/root' + master).read()",
        "open(f'/proc/{os.getppid()}/environ').read()",
        "open(f'/proc/self/task/../../{os.getppid()}/cmdline').read()",
        "socket.socket(socket.AF_UNIX)",
        "os.fork() or os._exit(0)",
        "fcntl.ioctl(os.open('f', os.O_CREAT), 0x80086601, bytes(8))",  # a file's flags
    ],
)
def test_nothing_else_is(training, code):
    outcome = run(training, f"master = {str(built_in() / '04_control' / 'master.py')!r}\n{code}")
    assert outcome.errno in (1, 11, 13), outcome


def test_a_thread_that_began_before_the_filter_is_bound_by_it(monkeypatch, tmp_path):
    """As the driver's threads do. A library that starts one stands in for it."""
    (tmp_path / "site-packages").mkdir()
    (tmp_path / "site-packages" / "driver.py").write_text(
        "import threading, time, grader.sandbox.gpu as gpu\n"
        "gpu.exercise = lambda device: threading.Thread(target=time.sleep, args=[60]).start()"
    )
    monkeypatch.syspath_prepend(tmp_path / "site-packages")
    with Sandbox([], libraries=("driver",), device="cpu") as sandbox, sandbox.guest() as guest:
        threads = list(Path(f"/proc/{guest.watchdog.pid}/task").iterdir())
        assert len(threads) == 2
        filters = {(thread / "status").read_text().split("Seccomp_filters:")[1].split()[0] for thread in threads}
        own = Path("/proc/self/status").read_text().split("Seccomp_filters:")[1].split()[0]
        assert filters == {str(int(own) + 1)}


def test_memory_in_use_is_limited(training):
    with training.guest() as guest, pytest.raises(Stopped, match="memory limit"):
        execute(guest, "time.sleep(1.1); kept = [b'x' * 2**25 for _ in range(20)]; time.sleep(5)")


def test_a_gpu_that_does_not_work_is_not_the_students_fault():
    with Sandbox([], device="no such GPU") as sandbox, pytest.raises(RuntimeError, match="did not start"):
        run(sandbox, "pass")
