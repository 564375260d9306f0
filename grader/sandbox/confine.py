"""The walls around a guest, on Linux. Prepared once in the zygote, and put up in each fork of it.

Landlock decides which files can be opened. It leaves out file modes and times, most sockets, and
(before ABI 6) signals, so seccomp refuses every system call that is not on a short list. Where guests
run as another user, file permissions do Landlock's work if the kernel has none.
"""

import ctypes
import errno
import fcntl
import os
import pwd
import resource
import signal
import tempfile
import termios
from pathlib import Path

import pyseccomp as seccomp
from landlock import FSAccess, LandlockError, Ruleset, landlock_abi_version

from grader.sandbox import gpu
from grader.sandbox.setup import Setup
from grader.sandbox.visible import readable

MIN_ABI = 4
CLONE_THREAD = 0x10000
PR_SET_PDEATHSIG, PR_SET_NAME, PR_GET_NAME, PR_SET_NO_NEW_PRIVS = 1, 15, 16, 38
SECCOMP_SET_MODE_FILTER = SECCOMP_FILTER_FLAG_TSYNC = 1
SECCOMP = seccomp.resolve_syscall(seccomp.Arch.NATIVE, "seccomp")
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
    def __init__(self, scratch: Path, setup: Setup) -> None:
        self.scratch, self.setup, self.parent = scratch, setup, os.getpid()
        self.secrets = [Path(os.fsdecode(secret)) for secret in setup.secrets]
        self.files: Ruleset | None = None
        try:
            ctypes.set_errno(0)  # the landlock package takes any errno left over as its own failure
            if (abi := landlock_abi_version()) < MIN_ABI:
                raise OSError(f"this kernel has Landlock ABI {abi}, and {MIN_ABI} (Linux 6.7) is needed")
            self.files = _file_rules(scratch, self.secrets)
        except (OSError, LandlockError):
            if not setup.user:
                raise
        self.user = _closed_out(setup.user, scratch, self.secrets) if setup.user else None
        self.syscalls = _syscall_filter(bool(setup.device))

    def enter(self) -> None:
        """Gives up files and privileges for good. The process must have one thread, as these bind no other."""
        self._limit_resources()
        if self.user:
            _become(self.user)
        _drop_capabilities()
        _call("prctl", PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)
        if os.getppid() != self.parent:
            raise OSError("the zygote has gone")
        _call("prctl", PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
        ctypes.set_errno(0)
        if self.setup.device:
            # Rules of its own, as they name its folder in /proc. Being in that folder keeps the kernel from
            # making a new one, which the rules would not know; `seal` leaves it.
            os.chdir("/proc/self/task")
            self.files = _file_rules(self.scratch, self.secrets)
            for path in gpu.readable():
                self.files.allow(path, rules=_reading(path))
            for path in gpu.writable():
                self.files.allow(path, rules=_reading(path) | FSAccess.all_file() & ~FSAccess.EXECUTE)
        if self.files:
            self.files.apply()

    def seal(self) -> None:
        """Gives up system calls, in every thread. A GPU's driver is started first, with no student code yet."""
        if self.setup.device:
            os.open(".", os.O_PATH)
            os.chdir(self.scratch)
            signal.alarm(gpu.PATIENCE)  # no watchdog is looking yet
            gpu.exercise(self.setup.device)
            signal.alarm(0)
        _call("syscall", SECCOMP, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, ctypes.byref(self.syscalls))

    def _limit_resources(self) -> None:
        limits = self.setup.limits
        in_use = int(Path("/proc/self/statm").read_bytes().split()[0]) * resource.getpagesize()
        for kind, most in (
            (resource.RLIMIT_AS, in_use + limits.memory),
            (resource.RLIMIT_FSIZE, limits.disk),
            (resource.RLIMIT_NOFILE, limits.open_files),
            (resource.RLIMIT_CORE, 0),
        ):
            # CUDA reserves terabytes of addresses. The watchdog limits the memory that is really used.
            if not (kind == resource.RLIMIT_AS and self.setup.device):
                resource.setrlimit(kind, (most, most))


def _closed_out(name: str, scratch: Path, secrets: list[Path]) -> pwd.struct_passwd:
    """The user, who is given the scratch folder. Raises OSError unless they can read Python and no secret."""
    users = [user for user in pwd.getpwall() if user.pw_name == name and user.pw_uid]
    if not users or os.geteuid():
        raise OSError(f"only root can run submissions as {name}, who must exist and not be root")
    os.chown(scratch, users[0].pw_uid, users[0].pw_gid)
    needed = [scratch, *(Path(module.__file__ or "") for module in (tempfile, seccomp, gpu))]
    for path in (*secrets, *needed):
        if not (pid := os.fork()):
            try:
                _become(users[0])
                os._exit(any(os.access(path, mode) for mode in (os.R_OK, os.W_OK, os.X_OK)))
            finally:
                os._exit(2)
        if os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) != (path in needed):
            raise OSError(f"the user {name} {'cannot' if path in needed else 'can'} reach {path}")
    return users[0]


def _become(user: pwd.struct_passwd) -> None:
    os.setgroups([])
    os.setgid(user.pw_gid)
    os.setuid(user.pw_uid)


def _reading(path: Path) -> FSAccess:
    return FSAccess.READ_FILE | (FSAccess.READ_DIR if path.is_dir() else 0)


def _file_rules(scratch: Path, secrets: list[Path]) -> Ruleset:
    rules = Ruleset()
    whole, listed = readable(secrets)
    for path in whole:
        rules.allow(path, rules=_reading(path))
    rules.allow(*listed, rules=FSAccess.READ_DIR)
    read_write = FSAccess.READ_FILE | FSAccess.WRITE_FILE | FSAccess.TRUNCATE
    rules.allow(os.devnull, rules=read_write)
    entries = FSAccess.MAKE_REG | FSAccess.MAKE_DIR | FSAccess.REMOVE_FILE | FSAccess.REMOVE_DIR
    rules.allow(scratch, rules=read_write | entries | FSAccess.READ_DIR | FSAccess.REFER)
    return rules


def _syscall_filter(with_gpu: bool) -> _Program:
    rules = seccomp.SyscallFilter(seccomp.ERRNO(errno.EPERM))
    rules.set_attr(seccomp.Attr.ACT_BADARCH, seccomp.KILL_PROCESS)
    for name in SYSCALLS.split() + gpu.SYSCALLS.split() * with_gpu:
        rules.add_rule(seccomp.ALLOW, name)
    for kind in gpu.IOCTL_TYPES * with_gpu:
        rules.add_rule(seccomp.ALLOW, "ioctl", seccomp.Arg(1, seccomp.MASKED_EQ, 0xFF00, kind))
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
