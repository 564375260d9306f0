"""The check in a real kernel, which is sent what JupyterLab, VS Code and Colab send."""

import contextlib
import json
import os
import shutil
import sys
import time
import zipfile
from dataclasses import dataclass
from pathlib import Path

import pytest
from jupyter_client import KernelManager

from grader.release.notebook import CHECK

NAME = "greedy_policy"
PASS, AMBER = f"{NAME}: passes its public checks (5/5)", f"{NAME}: passes its public checks as it was run, but"
HEADING = f"# Exercise: {NAME} (5 points)\n"
RIGHT = f"{HEADING}def {NAME}(Q):\n    return Q.argmax(axis=1)"
WRONG = RIGHT.replace("argmax", "argmin")
STUB = f"{HEADING}def {NAME}(Q):\n    raise NotImplementedError"
NEEDS_AXIS = RIGHT.replace("=1", "=AXIS")


@dataclass
class Reply:
    status: str
    text: str = ""
    html: str = ""
    traceback: tuple = ()


class Kernel:
    def __init__(self, manager):
        self.manager, self.client, self.ids = manager, manager.client(), set()
        self.client.start_channels()
        self.client.wait_for_ready(120)

    def send(self, source, **metadata):
        content = {"code": source, "silent": False, "store_history": True, "stop_on_error": True}
        request = self.client.session.msg("execute_request", content, metadata=metadata)
        self.client.shell_channel.send(request)
        self.ids.add(metadata.get("cellId"))
        return request["header"]["msg_id"]

    def receive(self, request):
        while (message := self.client.get_shell_msg(timeout=120))["parent_header"]["msg_id"] != request:
            pass
        reply = Reply(message["content"]["status"])
        while True:
            message = self.client.get_iopub_msg(timeout=120)
            if message["parent_header"].get("msg_id") == request:
                content = message["content"]
                if content.get("execution_state") == "idle":
                    return reply
                reply.text += content.get("text", "") + content.get("data", {}).get("text/plain", "")
                reply.html += content.get("data", {}).get("text/html", "")
                reply.traceback += tuple(content.get("traceback", ()))

    def run(self, source, **metadata):
        return self.receive(self.send(source, **metadata))

    def run_all(self, sources):
        """Every request is queued before the first reply is read."""
        return [*map(self.receive, [self.send(source, cellId=f"all-{n}") for n, source in enumerate(sources)])]

    def check(self, name=NAME, **metadata):
        return self.run(CHECK.format(name), **metadata).text


@contextlib.contextmanager
def kernel_in(folder, **variables):
    """With no way to the project's own copy of the package."""
    manager = KernelManager()
    environment = {"PATH": str(Path(sys.executable).parent), "HOME": str(folder.parent), **variables}
    manager.start_kernel(cwd=folder, env=environment)
    try:
        yield (kernel := Kernel(manager))
        kernel.client.stop_channels()
    finally:
        manager.shutdown_kernel(now=True)


def code(node):
    return [cell["source"] for cell in node["cells"] if cell["cell_type"] == "code"]


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture(scope="module")
def shared_kernel(shared_student):
    with kernel_in(shared_student.folder, JPY_SESSION_NAME="course/04_control.ipynb") as kernel:
        assert kernel.run(code(shared_student.solve())[0]).status == "ok"
        yield kernel


@pytest.fixture
def kernel(shared_kernel):
    """With the cells of earlier tests deleted."""
    shared_kernel.run(STUB, cellId="answer")
    shared_kernel.run("pass", deletedCells=[*filter(None, shared_kernel.ids)])
    return shared_kernel


@pytest.fixture
def save(shared_student):
    """Saves a right notebook, with these cells for its first answer."""

    def save(answer=RIGHT, *further_down, long_ago=False):
        node = shared_student.solve(**{NAME: answer})
        node["cells"] += [{"cell_type": "code", "source": source} for source in further_down]
        shared_student.notebook.write_text(json.dumps(node))
        when = time.time() - 1000 * long_ago
        os.utime(shared_student.notebook, (when, when))

    save()
    return save


@pytest.mark.parametrize("ids", [{"cellId": "answer"}, {"colab": {"cell_id": "answer"}}, {}], ids=str)
@pytest.mark.parametrize(
    "later", [STUB, RIGHT.replace("(Q):", "(Q)"), RIGHT.replace(f"def {NAME}", "def other"), HEADING, NEEDS_AXIS]
)
def test_a_rewritten_cell_leaves_nothing_behind(kernel, save, ids, later):
    kernel.run(f"{RIGHT}\nAXIS = 1", **ids)
    assert kernel.check() == PASS
    kernel.run(later, **ids)
    assert "passes its" not in kernel.check()


@pytest.mark.parametrize(
    ("source", "metadata"),
    [("", {"cellId": "axis"}), ("OTHER = 1", {"cellId": "axis"}), ("pass", {"deletedCells": ["axis"]})],
)
def test_nor_does_a_helpers_cell(kernel, save, source, metadata):
    kernel.run("AXIS = 1", cellId="axis")
    kernel.run(NEEDS_AXIS, cellId="answer")
    assert kernel.check() == PASS
    kernel.run(source, **metadata)
    assert "NameError" in kernel.check()


def test_nor_does_a_deleted_setting(kernel, save):
    save(answer := RIGHT.replace("=1", "=int(__import__('os').environ['AXIS'])"), "import os\nos.environ['AXIS'] = '1'")
    kernel.run("import os\nos.environ['AXIS'] = '1'", cellId="axis")
    kernel.run(answer, cellId="answer")
    assert kernel.check().startswith(PASS)
    save(answer)
    assert "KeyError" in kernel.check()
    assert "KeyError" in kernel.check(deletedCells=["axis"])


def test_an_unsaved_pass_is_amber_until_it_is_saved(kernel, save):
    save(STUB, long_ago=True)
    kernel.run(RIGHT, cellId="answer")
    reply = kernel.run(CHECK.format(NAME))
    assert reply.text.startswith(AMBER) and "Save, then check again" in reply.text and "#e08a00" in reply.html
    save()
    assert kernel.check() == PASS


def test_a_newer_save_is_what_counts(kernel, save):
    kernel.run(RIGHT, cellId="answer")
    save("# emptied, and never run")
    assert kernel.check().startswith(f"{NAME}: not answered")


def test_a_second_definition_further_down_is_what_counts(kernel, save):
    save(RIGHT, WRONG, long_ago=True)
    kernel.run(WRONG, cellId="further down")
    kernel.run(RIGHT, cellId="answer")
    assert "passes its" not in (text := kernel.check()) and "saved notebook (04_control.ipynb)" in text


def test_the_open_notebook_is_told_from_its_copies(kernel, save, shared_student):
    notebook, copy = shared_student.notebook, shared_student.folder / "copy.ipynb"
    kernel.run(RIGHT, cellId="answer")
    save(WRONG)
    notebook.rename(copy)
    assert "saved notebook (copy.ipynb)" in kernel.check()
    save()
    assert kernel.check() == PASS
    kernel.run(f"__vsc_ipynb_file__ = {str(copy)!r}", cellId="VS Code")
    assert "saved notebook (copy.ipynb)" in kernel.check()
    kernel.run("del __vsc_ipynb_file__", cellId="VS Code")
    copy.unlink()
    notebook.unlink()
    assert kernel.check().startswith(AMBER)


def test_run_all_reaches_every_check_of_an_unfinished_notebook(kernel, shared_student):
    blank = dict.fromkeys(shared_student.assignment.exercises, "")
    sources = code(shared_student.solve(**blank))
    replies = kernel.run_all(sources)
    assert {(reply.status, reply.traceback) for reply in replies} == {("ok", ())}
    assert sum(": not answered" in reply.text for reply in replies) == len(blank)
    assert replies[4].text == f"This cell needs `{NAME}`, which is not written yet.\n"

    failed, after = kernel.run_all([WRONG, sources[4], "print('reached')"])[1:]
    assert "AssertionError" in failed.traceback[-1] and after.text == "reached\n"


@pytest.mark.parametrize("source", ["unknown", "1 / 0", "def f(:", "raise NotImplementedError('no such device')"])
def test_an_error_in_the_students_own_cell_still_stops_the_run(kernel, source):
    failed, after = kernel.run_all([f"import time; time.sleep(0.1)\n{source}", "pass"])
    assert failed.status == "error" and "Error" in failed.traceback[-1]
    assert after.status == "aborted" or source == "def f(:"  # that one may fail before the next is queued


def test_an_interrupt_is_one_line_and_the_next_check_works(kernel, save, tmp_path):
    running = tmp_path / "running"
    kernel.run(f"def {NAME}(Q):\n    open({str(running)!r}, 'w')\n    while True: pass", cellId="answer")
    check, waiting = kernel.send(CHECK.format(NAME)), kernel.send("pass")
    wait_until(running.exists)
    kernel.manager.interrupt_kernel()
    assert kernel.receive(check).traceback == ("The check was interrupted. Run this cell to check again.",)
    assert kernel.receive(waiting).status == "aborted"
    kernel.run(RIGHT, cellId="answer")
    assert kernel.check() == PASS


def test_colab_from_the_upload_to_a_restart(student, tmp_path):
    """Only the notebook was uploaded. The zip has a folder at its top, as GitHub's has."""
    archive = shutil.make_archive(tmp_path / "download", "zip", student.folder.parent, student.folder.name)
    (content := tmp_path / "content").mkdir()
    (temporary := tmp_path / "temporary").mkdir()
    zipfile.ZipFile(content / "another.zip", "w").close()
    wrong, hint = student.mistaken("sarsa", "uses the max")
    right = student.assignment.exercises["sarsa"].source
    colab = f"""
import json, shutil, sys, types
files = types.SimpleNamespace(upload=lambda: [shutil.copy({archive!r}, '.')])
request = lambda kind, timeout_sec: {{'ipynb': json.load(open({str(student.notebook)!r}, 'rb'))}}
sys.modules['google.colab'] = types.SimpleNamespace(files=files)
sys.modules['google.colab._message'] = types.SimpleNamespace(blocking_request=request)"""
    hurry = """
import dataclasses
started = sys.modules['grader.kit.live']._started['04_control']
started.warming.result()
sandbox = started.checker.sandbox
sandbox.limits = dataclasses.replace(sandbox.limits, cpu=0.7)
sandbox.last.end()"""
    own = f"import numpy as np\ncalls = []\nnp.random.seed(3)\nopen({str(tmp_path / 'once')!r}, 'a').write('x')"
    endless = (
        "def sarsa(*args, **kw):\n    while True:\n        try: calls.append(1); calls.pop()\n        except: pass"
    )
    crash = "def sarsa(*args, **kw):\n    calls.append(np.random.rand())\n    return 1 / 0"

    with kernel_in(content, TMPDIR=str(temporary)) as kernel:

        def checked(source):
            kernel.run(source)
            return kernel.run('grader.kit.check("sarsa")')  # as the first notebooks had it

        kernel.run_all([colab, code(student.solve())[0], hurry, "import gymnasium as gym\nPolicy = object"])
        assert "is not defined yet" in checked(own).text
        assert "a loop that never ends" in checked(endless).text
        assert "the cell run as [9], line 3: return 1 / 0" in checked(crash).text
        assert hint in (reply := checked(f"%%time\n{wrong}")).text and "✗ The update rule" in reply.html
        assert checked(right).text == "sarsa: passes its public checks (25/25)"
        student.solve(sarsa=wrong)
        assert hint in kernel.check("sarsa")
        assert kernel.run("assert not calls and np.random.rand() == np.random.RandomState(3).rand()").status == "ok"
        assert (tmp_path / "once").read_text() == "x"
        assert any(temporary.glob("rlgrade-*"))
    wait_until(lambda: not any(temporary.glob("rlgrade-*")))  # though the kernel was killed

    with kernel_in(content) as kernel:
        assert "Run the cell that defines it" in kernel.check()
        assert "These have them" in kernel.check("misspelt")
        kernel.run(WRONG)
        assert "should" in kernel.check()
