"""Makes a guest look enough like a notebook's kernel, and makes all its randomness repeat."""

import builtins
import itertools
import math
import os
import random
import runpy
import shlex
import sys
import time
import types
import typing
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Self

import numpy as np
import tqdm

_entropy = random.Random(0)
MAX_PAUSE = 3  # seconds; a sleep of up to this long only paces what is shown, and is skipped
# Names that NumPy 1.26 has and a later NumPy may lack, with what they stood for. Students may use either.
OLDER_NUMPY: dict[str, Any] = {
    **dict.fromkeys(["Inf", "Infinity", "infty", "PINF"], np.inf),
    "NINF": -np.inf,
    "NaN": np.nan,
    "NAN": np.nan,
    "float_": np.float64,
    "bool8": np.bool_,
    "math": math,
    "mat": np.asmatrix,
    "round_": np.round,
    "product": np.prod,
    "cumproduct": np.cumprod,
    "alltrue": np.all,
    "sometrue": np.any,
    "row_stack": np.vstack,
    "asfarray": lambda a, dtype=float: np.asarray(a, dtype),
    "in1d": lambda a, b, **options: np.isin(np.ravel(a), b, **options),
}


def imitate() -> None:
    warnings.simplefilter("ignore")
    vars(builtins).update(get_ipython=_Shell, display=_Unseen, input=lambda prompt="": _Unanswered())
    sys.argv = ["notebook"]
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]

    # Colab's Python is often newer than the grader's.
    vars(itertools).setdefault("batched", _batched)
    vars(math).setdefault("sumprod", lambda p, q: sum(x * y for x, y in zip(p, q, strict=True)))
    vars(typing).setdefault("override", lambda method: method)
    vars(np).update(OLDER_NUMPY | vars(np))

    # Widgets fail without a browser, so text bars and unseen ones take their place.
    bars = types.ModuleType("tqdm.notebook")
    vars(bars).update(tqdm=tqdm.tqdm, tqdm_notebook=tqdm.tqdm, trange=tqdm.trange, tnrange=tqdm.trange)
    sys.modules[bars.__name__] = tqdm.notebook = bars
    sys.modules["ipywidgets"] = widgets = types.ModuleType("ipywidgets")
    vars(widgets).update(dict.fromkeys(["IntProgress", "FloatProgress", "Label", "HTML", "HBox", "VBox"], _Unseen))

    sleep = time.sleep
    time.sleep = lambda seconds: sleep(seconds) if seconds > MAX_PAUSE else None  # type: ignore[operator]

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
        # torch.manual_seed is slow, as it seeds every kind of device.
        (torch if torch.cuda.is_initialized() else torch.default_generator).manual_seed(_entropy.getrandbits(32))


def _batched(iterable: Iterable[Any], n: int) -> Iterator[tuple[Any, ...]]:
    items = iter(iterable)
    return iter(lambda: tuple(itertools.islice(items, n)), ())


class _Unanswered(str):
    """What input() gives: nothing, but 1 as a number. A right answer is right for any seed or count that was typed."""

    def __int__(self) -> int:
        return 1

    def __float__(self) -> float:
        return 1.0

    def strip(self, chars: str | None = None) -> Self:
        return self


class _Unseen:
    """A widget, or what display() returns. Its methods do nothing."""

    def __init__(self, value: object = 0, *more: object, **traits: object) -> None:
        vars(self).update(traits, value=value)

    def __getattr__(self, name: str) -> Any:
        return lambda *args, **kwargs: None


class _Shell(_Unseen):
    """Shell lines and magics become calls of this. Only those that an answer might rely on do anything."""

    def system(self, command: str) -> None:
        program, _, line = command.strip().partition(" ")
        if program == "mkdir":
            for folder in _paths(line):
                os.makedirs(folder, exist_ok=True)

    def run_line_magic(self, magic: str, line: str) -> None:
        names = vars(sys.modules["__main__"])
        if magic == "mkdir":
            self.system(f"mkdir {line}")
        elif magic == "run":
            names.update(runpy.run_path(_paths(line)[0].removesuffix(".py") + ".py", names), __name__="__main__")
        elif magic == "pylab":
            from IPython.core.pylabtools import import_pylab

            import_pylab(names)

    def set_env(self, name: str, value: str) -> None:
        os.environ[name] = value

    def writefile(self, line: str, text: str) -> None:
        path = Path(_paths(line)[0])
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a" if {"-a", "--append"} & {*line.split()} else "w", encoding="utf-8") as file:
            file.write(text)


def _paths(line: str) -> list[str]:
    """The scratch folder stands for /content, where Colab works."""
    return [word.removeprefix("/content/") for word in shlex.split(line) if not word.startswith("-")]
