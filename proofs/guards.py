"""Removes each guard of the sandbox in turn, from a copy of the code, and shows that a test then fails."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parent.parent
ALLOW = 'SYSCALLS = """'

# What is removed: the file in grader/sandbox, its text, the text that replaces it, and the tests to run.
GUARDS = {
    "Landlock": ("confine", "self.files.apply()", "pass", "files_outside"),
    "read-only libraries": ("confine", "return FSAccess.READ_FILE |", "return FSAccess.all_file() |", "libraries"),
    "the minimum ABI": ("confine", "MIN_ABI = 4", "MIN_ABI = 1", "old_kernel"),
    "seccomp": ("confine", '_call("syscall", SECCOMP', '("syscall", SECCOMP', "connections"),
    "every thread filtered": ("confine", "FILTER, SECCOMP_FILTER_FLAG_TSYNC", "FILTER, 0", "began_before"),
    "only the driver's ioctls": ("gpu", '(ord("F") << 8, 0)', '(ord("f") << 8, 0)', "nothing_else"),
    "only its own folder in /proc": ("gpu", 'Path("/proc/self"),', 'Path("/proc"),', "nothing_else"),
    "memory in use": ("watchdog", "= memory - libraries", "= 0", "memory_in_use"),
    "no sockets": ("confine", ALLOW, ALLOW + "socket connect", "connections"),
    "no signals": ("confine", ALLOW, ALLOW + "kill", "graders_process"),
    "no signals through fcntl": ("confine", "fcntl.F_DUPFD,", "fcntl.F_SETOWN, fcntl.F_DUPFD,", "graders_process"),
    "no changes of mode": ("confine", ALLOW, ALLOW + "chmod fchmodat", "files_outside"),
    "no changes of time": ("confine", ALLOW, ALLOW + "utimensat", "files_outside"),
    "no new processes": ("confine", 'ERRNO(errno.EAGAIN), "clone"', 'ALLOW, "clone"', "loopholes"),
    "no clone3": ("confine", "seccomp.ERRNO(errno.ENOSYS)", "seccomp.ALLOW", "clone3"),
    "no memory files": ("confine", ALLOW, ALLOW + "memfd_create", "loopholes"),
    "no changes of limits": ("confine", '"prlimit64": (2, [0])', '"prlimit64": (1, [4])', "graders_process"),
    "root's capabilities": ("confine", "        _drop_capabilities()\n", "", "root_keeps"),
    "dying with the zygote": ("confine", "PDEATHSIG, signal.SIGKILL", "PDEATHSIG, 0", "dies_with"),
    "the memory limit": ("confine", "in_use + limits.memory", "-1", "by_the_kernel"),
    "the size of a file": ("confine", "FSIZE, limits.disk", "FSIZE, -1", "by_the_kernel"),
    "open files": ("confine", "NOFILE, limits.open_files", "NOFILE, 999", "by_the_kernel"),
    "core dumps": ("confine", "            (resource.RLIMIT_CORE, 0),\n", "", "root_keeps"),
    "hidden secrets": ("visible", "{secret.resolve() for secret in secrets}", "set()", "among_the_libraries"),
    "hidden git objects": ("visible", '".git"', '".none"', "among_the_libraries"),
    "hidden installed solutions": ("visible", "root.glob(INSTALLED_SOLUTIONS), ", "", "among_the_libraries"),
    "links among the libraries": ("visible", " if not entry.is_symlink()", "", "among_the_libraries"),
    "a bare environment": ("host", "env=environment", "env=os.environ | environment", "environment_variables"),
    "a clean memory": ("zygote", "    gc.freeze()", '    text = "future = 0.0 if terminated"; gc.freeze()', "memory"),
    "closed descriptors": ("zygote", "range(5, walls.setup.limits.open_files)", "()", "descriptors"),
    "an emptied scratch folder": ("zygote", "        scratch.empty(folder)\n        host", "        host", "scratch"),
    "CPU time": ("watchdog", '"cpu": cpu - begun', '"cpu": 0', "from_outside and CPU"),
    "total CPU time": ("watchdog", '"total_cpu": cpu', '"total_cpu": 0', "add_up"),
    "sleeping": ("watchdog", '"idle": idle', '"idle": 0', "from_outside and asleep"),
    "threads": ("watchdog", '"threads": threads', '"threads": 0', "from_outside and threads"),
    "printed output": ("watchdog", 'return "output"', "pass", "from_outside and output"),
    "the scratch folder's size": ("watchdog", 'return "files" if', "return None if", "from_outside and file"),
    "the size of a reply": ("wire", "> limit:", "> 1 << 40:", "from_outside and size"),
}


def tests_pass(copy: Path, tests: str) -> bool:
    command = [sys.executable, "-m", "pytest", "-qx", "tests/sandbox", "-k", tests]
    code = subprocess.run(command, cwd=copy, capture_output=True).returncode
    if code not in (0, 1):
        raise RuntimeError(f"pytest could not run the tests {tests!r}")
    return not code


def main() -> int:
    unnoticed = 0
    with tempfile.TemporaryDirectory() as folder:
        copy = shutil.copytree(ROOT, Path(folder, "copy"), ignore=shutil.ignore_patterns(".*", "demo"))
        if not tests_pass(copy, ""):
            raise RuntimeError("the tests fail with every guard in place")
        for guard, (module, old, new, tests) in GUARDS.items():
            path = copy / "grader" / "sandbox" / f"{module}.py"
            if old not in (source := path.read_text()):
                raise RuntimeError(f"{module}.py has no {old!r}")
            path.write_text(source.replace(old, new))
            unnoticed += (missed := tests_pass(copy, tests))
            path.write_text(source)
            print(f"{'NOT NOTICED' if missed else 'noticed'}: {guard}", flush=True)
    print(f"{len(GUARDS) - unnoticed} of {len(GUARDS)} removals make a test fail")
    return int(unnoticed > 0)


if __name__ == "__main__":
    sys.exit(main())
