"""The walls around a guest, on Linux. Prepared once in the zygote, and put up in each fork of it.

Landlock decides which files can be opened. It leaves out file modes and times, most sockets, and
(before ABI 6) signals, so seccomp refuses every system call that is not on a short list.
"""

import ctypes
import errno
import fcntl
import os
import resource
import signal
import tempfile
import termios
from pathlib import Path

import pyseccomp as seccomp
from landlock import FSAccess, Ruleset, landlock_abi_version

from grader.sandbox.limits import Limits
from grader.sandbox.visible import readable

MIN_ABI = 4
CLONE_THREAD = 0x10000
PR_SET_PDEATHSIG, PR_SET_NAME, PR_GET_NAME, PR_SET_SECCOMP = 1, 15, 16, 22
SECCOMP_MODE_FILTER = 2
CAPABILITY_VERSION_3 = 0x20080522
CAP_DAC_READ_SEARCH = 1 << 2

# Each acts only on the caller, or on a path that Landlock rules over, or only reads a file's metadata.
SYSCALLS = """
    read write readv writev pread64 pwrite64 lseek close dup dup2 dup3 pipe pipe2 fsync fdatasync ftruncate
    open openat getdents getdents64 getcwd chdir fchdir umask readlink readlinkat
    stat fstat lstat newfstatat statx statfs fstatfs access faccessat faccessat2
    mkdir mkdirat rmdir unlink unlinkat rename renameat renameat2
    brk mmap munmap mremap mprotect madvise membarrier
    futex set_robust_list set_tid_address rseq sched_yield sched_getaffinity getcpu exit exit_group
    rt_sigaction rt_sigprocmask rt_sigreturn rt_sigsuspend sigaltstack restart_syscall
    alarm setitimer getitimer pause nanosleep clock_nanosleep poll ppoll select pselect6
    clock_gettime clock_getres gettimeofday time times getrusage getrlimit getrandom sysinfo uname
    getpid getppid gettid getuid geteuid getgid getegid
"""
# Left out: F_SETOWN, which has the kernel signal another process, and the ioctls that change a file's flags.
COMMANDS = {
    "fcntl": (
        1,
        [fcntl.F_DUPFD, fcntl.F_DUPFD_CLOEXEC, fcntl.F_GETFD, fcntl.F_SETFD, fcntl.F_GETFL, fcntl.F_SETFL],
    ),
    "ioctl": (1, [termios.TCGETS, termios.TIOCGWINSZ, termios.FIOCLEX, termios.FIONCLEX, termios.FIONBIO]),
    "prctl": (0, [PR_SET_NAME, PR_GET_NAME]),
    "prlimit64": (2, [0]),  # no new limit: only reading
}

_libc = ctypes.CDLL(None, use_errno=True)


class _Program(ctypes.Structure):
    _fields_ = (("length", ctypes.c_ushort), ("code", ctypes.c_char_p))


class Walls:
    def __init__(self, scratch: Path, secrets: list[Path], limits: Limits) -> None:
        ctypes.set_errno(0)  # the landlock package takes any errno left over as its own failure
        if (abi := landlock_abi_version()) < MIN_ABI:
            raise OSError(f"this kernel has Landlock ABI {abi}, and {MIN_ABI} (Linux 6.7) is needed")
        self.limits = limits
        self.parent = os.getpid()
        self.files = _file_rules(scratch, secrets)
        self.syscalls = _syscall_filter()

    def enter(self) -> None:
        """Confines the calling process for good."""
        self._limit_resources()
        _drop_capabilities()
        _call("prctl", PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)
        if os.getppid() != self.parent:
            raise OSError("the zygote has gone")
        ctypes.set_errno(0)
        self.files.apply()  # also sets no_new_privs, which seccomp needs
        _call("prctl", PR_SET_SECCOMP, SECCOMP_MODE_FILTER, ctypes.byref(self.syscalls), 0, 0)

    def _limit_resources(self) -> None:
        in_use = int(Path("/proc/self/statm").read_bytes().split()[0]) * resource.getpagesize()
        for kind, most in (
            (resource.RLIMIT_AS, in_use + self.limits.memory),
            (resource.RLIMIT_FSIZE, self.limits.disk),
            (resource.RLIMIT_NOFILE, self.limits.open_files),
            (resource.RLIMIT_CORE, 0),
        ):
            resource.setrlimit(kind, (most, most))


def _file_rules(scratch: Path, secrets: list[Path]) -> Ruleset:
    rules = Ruleset()
    whole, listed = readable(secrets)
    for path in whole:
        rules.allow(path, rules=FSAccess.READ_FILE | (FSAccess.READ_DIR if path.is_dir() else 0))
    rules.allow(*listed, rules=FSAccess.READ_DIR)
    read_write = FSAccess.READ_FILE | FSAccess.WRITE_FILE | FSAccess.TRUNCATE
    rules.allow(os.devnull, rules=read_write)
    entries = FSAccess.MAKE_REG | FSAccess.MAKE_DIR | FSAccess.REMOVE_FILE | FSAccess.REMOVE_DIR
    rules.allow(scratch, rules=read_write | entries | FSAccess.READ_DIR | FSAccess.REFER)
    return rules


def _syscall_filter() -> _Program:
    rules = seccomp.SyscallFilter(seccomp.ERRNO(errno.EPERM))
    rules.set_attr(seccomp.Attr.ACT_BADARCH, seccomp.KILL_PROCESS)
    for name in SYSCALLS.split():
        rules.add_rule(seccomp.ALLOW, name)
    for name, (position, values) in COMMANDS.items():
        for value in values:
            rules.add_rule(seccomp.ALLOW, name, seccomp.Arg(position, seccomp.EQ, value))
    # Threads but no processes: RLIMIT_NPROC counts all of a user's processes, and does not bind root.
    rules.add_rule(seccomp.ALLOW, "clone", seccomp.Arg(0, seccomp.MASKED_EQ, CLONE_THREAD, CLONE_THREAD))
    rules.add_rule(seccomp.ERRNO(errno.EAGAIN), "clone", seccomp.Arg(0, seccomp.MASKED_EQ, CLONE_THREAD, 0))
    for name in ("fork", "vfork"):
        rules.add_rule(seccomp.ERRNO(errno.EAGAIN), name)
    # A filter cannot see clone3's flags. ENOSYS sends the C library back to clone.
    rules.add_rule(seccomp.ERRNO(errno.ENOSYS), "clone3")
    # Compiled here, once, because that takes longer than all the rest of a guest's start.
    with tempfile.TemporaryFile() as file:
        rules.export_bpf(file)
        file.seek(0)
        code = file.read()
    return _Program(len(code) // 8, code)


def _drop_capabilities() -> None:
    """Root keeps only the right to read what Landlock allows: Python may be in another user's home."""
    header, sets = (ctypes.c_uint32 * 2)(CAPABILITY_VERSION_3, 0), (ctypes.c_uint32 * 6)()
    _call("capget", header, sets)
    kept = sets[0] & CAP_DAC_READ_SEARCH
    _call("capset", header, (ctypes.c_uint32 * 6)(kept, kept))


def _call(name: str, *args: object) -> None:
    if getattr(_libc, name)(*(ctypes.c_ulong(arg) if isinstance(arg, int) else arg for arg in args)):
        raise OSError(ctypes.get_errno(), f"{name} failed")
