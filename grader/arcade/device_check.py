"""Finds out, with no GPU, whether an answer would fail on one. In any doubt, the answer passes."""

import contextlib
import re
import sys
from collections.abc import Callable, Iterable
from types import CodeType, FrameType

import torch

from grader.arcade.fake_gpu import DEVICE, FakeGPU, MixedDevicesError, NumPyOnGPUError

Trial = Callable[[torch.device], Iterable[object]]  # calls the answer with tensors on the device, for its results
NOT_THE_ANSWER = ("torch", "numpy", "grader", "drivers")  # modules


def leaves_on_cpu(trial: Trial) -> bool:
    """Whether a result would not be on the GPU. Raises the errors of `FakeGPU`, and no others."""
    try:
        misplaced = _run(trial)
    except (MixedDevicesError, NumPyOnGPUError):
        if _asks_about_gpu(trial):
            return False
        raise
    except Exception:  # a fault for the other checks to find, or one that only the pretence causes
        return False
    return misplaced and not _asks_about_gpu(trial)


def _run(trial: Trial) -> bool:
    with torch.enable_grad(), FakeGPU() as gpu:
        return any(gpu.place(result) == "CPU" for result in trial(DEVICE))


def _asks_about_gpu(trial: Trial) -> bool:
    """Whether a function that the trial calls might take another path on a GPU, as after `if x.is_cuda:`."""
    called: set[CodeType] = set()

    def note(frame: FrameType, event: str, arg: object) -> None:
        if str(frame.f_globals.get("__name__")).partition(".")[0] not in NOT_THE_ANSWER:
            called.add(frame.f_code)

    earlier = sys.getprofile()
    sys.setprofile(note)
    with contextlib.suppress(Exception):
        _run(trial)
    sys.setprofile(earlier)
    names = " ".join(name for code in called for name in code.co_names + code.co_freevars)
    constants = " ".join(repr(constant) for code in called for constant in code.co_consts)
    return bool(re.search(r"(?i)cuda|gpu|is_cpu|get_device", names) or re.search(r"'(cuda|cpu)[:']", constants))
