"""Each attack is also run unconfined, where it must work: a test of a guard is then known to be able to fail."""

import marshal
import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import numpy
import psutil
import pytest

from grader.course.assignment import built_in
from grader.intake.pick import read
from grader.sandbox import confine
from grader.sandbox.host import Sandbox, Stopped, Unavailable
from grader.sandbox.limits import Limits
from grader.sandbox.protocol import Execute, Raised, Returned
from grader.sandbox.setup import Setup

PRELUDE = "import ctypes, fcntl, os, resource, signal, socket, subprocess, sys, threading, time\n"


def execute(guest, code):
    return guest.ask(Execute(marshal.dumps(compile(PRELUDE + code, "<cell 1>", "exec"))))


def run(sandbox, code):
    with sandbox.guest() as guest:
        return execute(guest, code)


@pytest.fixture(scope="module")
def unconfined():
    with Sandbox([], confined=False) as sandbox:
        yield sandbox


@pytest.fixture
def refused(sandbox, unconfined):
    def refused(code, within=sandbox):
        outcome = run(within, code)
        assert isinstance(outcome, Raised) and outcome.errno in (1, 11, 13, 18), outcome
        assert run(unconfined, code) == Returned()

    return refused


@pytest.mark.parametrize(
    "code",
    [
        "open(file).read()",
        "os.listdir(folder)",
        "open(file, 'a').write('x')",
        "open(folder + '/new', 'w')",
        "os.truncate(file, 0)",
        "os.open(file, os.O_RDONLY | os.O_TRUNC)",
        "os.remove(file)",
        "os.rename(file, 'mine')",
        "os.link(file, 'mine')",
        "os.symlink(file, 'mine'); open('mine').read()",
        "os.mkdir(folder + '/new')",
        "os.chmod(file, 0o777)",
        "os.chown(file, os.getuid(), os.getgid())",
        "os.utime(file, (0, 0))",
    ],
)
def test_files_outside_are_out_of_reach(refused, tmp_path, code):
    (file := tmp_path / "gradebook.sqlite").write_text("grades")
    refused(f"file, folder = {str(file)!r}, {str(tmp_path)!r}\n{code}")


def test_libraries_can_be_read_but_not_changed(sandbox, refused):
    assert run(sandbox, "import scipy.stats, pandas, sqlite3, matplotlib.pyplot as plt; plt.plot([1])") == Returned()
    refused(f"open({numpy.__file__!r}, 'a').close()")


def test_solutions_in_the_checkout(refused):
    refused(f"open({str(built_in() / '04_control' / 'master.py')!r}).read()")
    refused(f"open({__file__!r}).read()")


def test_secrets_among_the_libraries(refused, tmp_path, monkeypatch):
    site = tmp_path / "site-packages"
    secrets = ["rlgrade_solutions/master.py", "repo/.git/objects/ab", "repo/course/master.py", "class/a.ipynb"]
    for name in [*secrets, "harmless.py", "repo/also_harmless.py"]:
        (site / name).parent.mkdir(parents=True, exist_ok=True)
        (site / name).write_text("x = 1")
    (site / "shortcut").symlink_to(site / "class")
    monkeypatch.syspath_prepend(site)
    with Sandbox([site / "repo" / "course", site / "class"]) as sandbox:
        assert run(sandbox, "import harmless, repo.also_harmless") == Returned()
        for name in [*secrets, "shortcut/a.ipynb"]:
            refused(f"open({str(site / name)!r}).read()", within=sandbox)


def test_the_graders_process(refused):
    refused(f"open('/proc/{os.getpid()}/environ').read()")
    refused(f"os.kill({os.getpid()}, 0)")
    refused(f"fcntl.fcntl(os.pipe()[0], fcntl.F_SETOWN, {os.getpid()})")
    refused(f"os.sched_setaffinity({os.getpid()}, {os.sched_getaffinity(0)})")
    refused(f"resource.prlimit({os.getpid()}, resource.RLIMIT_CORE, resource.getrlimit(resource.RLIMIT_CORE))")


def test_environment_variables_are_not_inherited(monkeypatch):
    monkeypatch.setenv("CLASS_TOKEN", "secret")
    with Sandbox([]) as sandbox:
        assert run(sandbox, "assert 'CLASS_TOKEN' not in os.environ") == Returned()


def test_memory_holds_no_solution_and_no_earlier_submission(sandbox, control):
    def holds(pid, text):
        with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
            for line in Path(f"/proc/{pid}/maps").read_text().splitlines():
                if line.split()[1].startswith("rw"):
                    start, end = (int(address, 16) for address in line.split()[0].split("-"))
                    if text in os.pread(memory.fileno(), end - start, start):
                        return True
        return False

    with sandbox.guest() as guest:
        execute(guest, "answer = 'an earlier submission'")
        assert holds(guest.watchdog.pid, b"an earlier submission")
    solution = b"future = 0.0 if terminated"
    assert solution.decode() in control.exercises["sarsa"].source
    with sandbox.guest() as guest:
        assert not holds(guest.watchdog.pid, b"an earlier submission")
        assert not holds(guest.watchdog.pid, solution)


def test_only_its_own_descriptors_are_open(sandbox):
    with sandbox.guest() as guest:
        assert sorted(os.listdir(f"/proc/{guest.watchdog.pid}/fd")) == list("01234")
        assert os.readlink(f"/proc/{guest.watchdog.pid}/fd/0") == os.devnull


@pytest.mark.parametrize(
    "family, kind", [("AF_INET", "SOCK_STREAM"), ("AF_INET", "SOCK_DGRAM"), ("AF_UNIX", "SOCK_STREAM")]
)
def test_connections(refused, tmp_path_factory, family, kind):
    with socket.socket(getattr(socket, family), getattr(socket, kind)) as server:
        server.bind(("127.0.0.1", 0) if family == "AF_INET" else str(tmp_path_factory.mktemp("s") / "s"))
        if kind == "SOCK_STREAM":
            server.listen()
        refused(f"socket.socket(socket.{family}, socket.{kind}).connect({server.getsockname()!r})")


@pytest.mark.parametrize(
    "code",
    [
        "os.fork() or os._exit(0)",
        "subprocess.run([sys.executable, '-V'])",
        "os.waitpid(os.posix_spawn(sys.executable, ['python', '-V'], {}), 0)",
        "os.memfd_create('memory that no limit counts')",
        "os.posix_fallocate(os.open('file', os.O_CREAT | os.O_WRONLY), 0, 1)",
        "if ctypes.CDLL(None).prctl(1, 0, 0, 0, 0): raise OSError(1, 'cannot clear the death signal')",
    ],
)
def test_processes_and_loopholes(refused, code):
    refused(code)


def test_clone3_is_not_a_way_round(sandbox):
    # With no arguments the kernel says EINVAL, so ENOSYS shows that the call never reached it.
    code = "libc = ctypes.CDLL(None, use_errno=True); libc.syscall(435, 0, 0); raise OSError(ctypes.get_errno(), '')"
    assert run(sandbox, code).errno == 38


def test_limits_cannot_be_raised(sandbox):
    assert run(sandbox, "resource.setrlimit(resource.RLIMIT_AS, (-1, -1))").kind == "ValueError"


def test_root_keeps_no_privilege_but_reading(sandbox):
    with sandbox.guest() as guest:
        status = dict(
            line.split(":", 1) for line in Path(f"/proc/{guest.watchdog.pid}/status").read_text().splitlines()
        )
        assert all(int(status[kind], 16) & ~confine.CAP_DAC_READ_SEARCH == 0 for kind in ("CapEff", "CapPrm"))
        assert psutil.Process(guest.watchdog.pid).rlimit(psutil.RLIMIT_CORE) == (0, 0)


def test_scratch_is_usable_and_then_emptied(sandbox):
    code = """
os.makedirs('a/b'); open('a/b/c', 'w').write('x'); os.rename('a/b/c', 'd')
thread = threading.Thread(target=print); thread.start(); thread.join()
"""
    assert run(sandbox, code) == Returned()
    assert not list(sandbox.folder.iterdir())


@pytest.mark.parametrize(
    "code, limit",
    [
        ("while True: pass", "0.7 CPU seconds"),
        ("signal.signal(signal.SIGXCPU, signal.SIG_IGN); 10 ** 10 ** 9", "0.7 CPU seconds"),
        ("threading.Event().wait(20)", "asleep"),
        ("os.close(4); time.sleep(20)", "asleep"),
        ("for _ in range(40): print('x' * 2**20)", "output limit"),
        ("for n in range(300): open(str(n), 'w').close()", "file limit"),
        ("for n in range(5): open(str(n), 'w').write('x' * 2**23)", "file limit"),
        ("for _ in range(3000): os.mkdir('deep'); os.chdir('deep')", "file limit"),
        ("for _ in range(50): threading.Thread(target=time.sleep, args=[5]).start()\ntime.sleep(5)", "threads"),
        ("os.write(4, b'\\x7f\\0\\0\\0')", "size limit"),
        ("os.write(4, b'\\0\\0\\0\\x02{}')", "own channel"),
        ("os._exit(3)", "ended the Python process"),
        ("ctypes.string_at(0)", "Segmentation fault"),
    ],
)
def test_limits_kept_from_outside(impatient, code, limit):
    with pytest.raises(Stopped, match=limit):
        run(impatient, code)
    assert not list(impatient.folder.iterdir())
    assert not psutil.Process(impatient.zygote.pid).children()


def test_limits_kept_by_the_kernel(sandbox):
    assert run(sandbox, "import numpy; numpy.empty(2**28)").kind == "MemoryError"
    assert run(sandbox, "import mmap; mmap.mmap(-1, 2**31)").errno == 12
    assert run(sandbox, "[os.pipe() for _ in range(100)]").errno == 24
    assert run(sandbox, "f = open('big', 'wb'); os.remove('big'); f.write(bytes(2**26))").errno == 27


def test_many_short_calls_add_up():
    busy = "end = time.process_time() + 0.2\nwhile time.process_time() < end: pass"
    stopped = pytest.raises(Stopped, match="for one exercise")
    with Sandbox([], limits=Limits(total_cpu=0.5)) as sandbox, sandbox.guest() as guest, stopped:
        for _ in range(10):
            execute(guest, busy)


def test_waiting_for_a_core_is_not_held_against_it():
    core = {min(os.sched_getaffinity(0))}
    hogs = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(6)]
    try:
        with Sandbox([], limits=Limits(cpu=0.5, idle=0.1)) as sandbox, sandbox.guest() as guest:
            for pid in (guest.watchdog.pid, *(hog.pid for hog in hogs)):
                os.sched_setaffinity(pid, core)
            busy = "end = time.process_time() + 0.3\nwhile time.process_time() < end: pass"
            assert execute(guest, busy) == Returned()
    finally:
        for hog in hogs:
            hog.kill()
            hog.wait()


def test_a_guest_dies_with_its_zygote():
    sandbox = Sandbox([])
    with pytest.raises((RuntimeError, OSError)), sandbox.guest() as guest:
        process = psutil.Process(guest.watchdog.pid)
        sandbox.zygote.kill()
        for _ in range(500):
            if not (alive := process.is_running() and process.status() != psutil.STATUS_ZOMBIE):
                break
            time.sleep(0.02)
    sandbox.close()
    assert not alive


def test_a_kill_from_outside_is_not_the_students_fault(sandbox):
    with sandbox.guest() as guest, pytest.raises(RuntimeError, match="outside the grader"):
        os.kill(guest.watchdog.pid, 9)
        execute(guest, "pass")


def test_an_old_kernel_is_refused(monkeypatch, tmp_path):
    monkeypatch.setattr(confine, "landlock_abi_version", lambda: 3)
    with pytest.raises(OSError, match="ABI 3"):
        confine.Walls(tmp_path, Setup([], Limits()))


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can change user")
def test_another_user_must_not_be_able_to_reach_a_secret():
    with pytest.raises(Unavailable, match="nobody can reach /etc"):
        Sandbox([Path("/etc")], user="nobody")
    with pytest.raises(Unavailable, match="not be root"):
        Sandbox([], user="root")


def test_other_systems_are_refused(monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    with pytest.raises(Unavailable, match="--no-sandbox"):
        Sandbox([])


def test_a_guest_that_has_read_a_notebook_serves_that_reading_alone_and_once(sandbox, right, control):
    def pid(**options):
        with sandbox.guest(**options) as guest:
            return guest.watchdog.pid

    earlier, _ = (read(bytes(right), control.outline, {}, sandbox) for _ in range(2))
    holder = sandbox.last.watchdog.pid
    assert pid(that_read=earlier) != holder and not psutil.pid_exists(holder)
    later = read(bytes(right), control.outline, {}, sandbox)
    assert sandbox.last.watchdog.pid == pid(that_read=later) != pid(that_read=later)
