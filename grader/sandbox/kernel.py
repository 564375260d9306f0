"""Makes a guest look enough like a notebook's kernel, and makes all its randomness repeat."""

import builtins
import os
import random
import runpy
import sys
import time
import types
import warnings
from typing import Any

import numpy as np
import tqdm

_entropy = random.Random(0)


def imitate() -> None:
    warnings.simplefilter("ignore")
    vars(builtins).update(get_ipython=_Shell, display=_nothing, input=lambda prompt="": "")
    sys.argv = ["notebook"]
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]

    # The widget bar fails without a browser, so the text bar takes its place.
    bars = types.ModuleType("tqdm.notebook")
    vars(bars).update(tqdm=tqdm.tqdm, tqdm_notebook=tqdm.tqdm, trange=tqdm.trange, tnrange=tqdm.trange)
    sys.modules[bars.__name__] = tqdm.notebook = bars

    # A short pause only paces an animation.
    sleep = time.sleep
    time.sleep = lambda seconds: sleep(seconds) if seconds > 1 else None  # type: ignore[operator]

    # Generators made without a seed ask the system for one: NumPy's and `secrets` through
    # random._urandom, and random.Random in C.
    os.urandom = vars(random)["_urandom"] = _entropy.randbytes
    set_seed = random.Random.seed

    def seed(self: random.Random, a: Any = None, version: int = 2) -> None:
        set_seed(self, _entropy.getrandbits(64) if a is None else a, version)

    random.Random.seed = seed  # type: ignore[method-assign]
    random.seed = vars(random)["_inst"].seed


def reseed(seed: int) -> None:
    _entropy.seed(seed)
    random.seed(_entropy.getrandbits(64))
    np.random.seed(_entropy.getrandbits(32))
    if torch := sys.modules.get("torch"):
        torch.manual_seed(_entropy.getrandbits(32))


def _nothing(*args: object, **kwargs: object) -> None:
    return None


class _Shell:
    """Shell lines and magics become calls of this. Only those that an answer might rely on do anything."""

    def system(self, command: str) -> None:
        program, *words = command.split() or [""]
        for folder in words if program == "mkdir" else ():
            if not folder.startswith("-"):
                os.makedirs(folder, exist_ok=True)

    def run_line_magic(self, magic: str, line: str) -> None:
        if magic == "run":
            vars(sys.modules["__main__"]).update(runpy.run_path(line.split()[-1]))

    def __getattr__(self, name: str) -> Any:
        return _nothing
