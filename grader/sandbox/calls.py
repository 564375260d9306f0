"""Carries out a Call. A guest does so on the student's function, and the judge on its own versions."""

import inspect
import re
import traceback
from collections.abc import Callable
from functools import lru_cache, partial
from types import FunctionType
from typing import Any

import numpy as np

from grader.sandbox.props import Data, Log, Step, fresh
from grader.sandbox.protocol import THEN, Call, Outcome, Raised, Returned
from grader.sandbox.wire import encode, plain

# NumPy took an array of one item for a number until version 2.4.
NO_LONGER_A_NUMBER = "only 0-dimensional arrays can be converted"


def perform(function: Callable[..., Any], call: Call) -> Outcome:
    """A copy of the environment is private, unless the answer steps in nothing else: then it is the real one."""
    outcome = _performed(function, call, log := Log())
    if log.copies and not any(isinstance(event, Step) for event in log):
        # One that is made for each episode comes after the learner has begun to ask the policy.
        shared = 1 if log.copies == log.early_copies else log.copies
        outcome = _performed(function, call, Log(shared_copies=shared))
    return outcome


def _performed(function: Callable[..., Any], call: Call, log: Log) -> Outcome:
    try:
        args = {name: prop.build(log) for name, prop in call.args.items()}
        data = ((name, prop.value) for name, prop in call.args.items() if isinstance(prop, Data))
        containers = [(name, value) for name, value in data if isinstance(value, np.ndarray | list | dict)]
        if call.driver:
            function = partial(_drivers(call.driver[0])[call.driver[1]], function)
        by_name = bool(call.driver) or _takes_names(function, args)
        results, copiers = [], [(name, _copier(value)) for name, value in containers]
        for _ in range(call.repeat or 1):
            for name, copier in copiers:
                args[name] = copier()
            results.append(function(**args) if by_name else function(*args.values()))
        changed = [name for name, value in containers if _differs(args[name], value)]
        if call.then:
            turns = [(made, [*map(fresh, more)], more) for more in call.then for made in results]
            results = [made(*given) for made, given, _ in turns]
            changed += [THEN] * any(_differs(given, more) for _, given, more in turns[:20])
        return Returned(plain(results if call.repeat or call.then else results[0]), list(log), changed)
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        return raised(error, log)


def raised(error: BaseException, log: Log | None = None, kept: slice = slice(-4, None)) -> Raised:
    """The error as data, with the `kept` ones of the student's lines that it came through."""
    frames = [
        (int(cell[1]), line or 0)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if (cell := re.fullmatch(r"<cell (-?\d+)>", frame.f_code.co_filename))
    ]
    traceback.clear_frames(error.__traceback__)  # frees what a MemoryError was holding
    kind = "MemoryError" if isinstance(error, MemoryError) else type(error).__name__
    text = str(error)[:500].encode(errors="replace").decode()
    errno = error.errno if isinstance(error, OSError) and isinstance(error.errno, int) else None
    name = str(error.name or "") if isinstance(error, NameError) else ""
    return Raised(kind, text, errno, frames[kept], list(log or ()), name, _may_be_a_librarys(error))


def _may_be_a_librarys(error: BaseException) -> bool:
    """Whether the same code might run on the student's machine, with other libraries or other versions of them."""
    if isinstance(error, AttributeError):
        of_pandas = type(error.obj).__module__.startswith("pandas")
        # With no name, it is from a module's own __getattr__, which is how NumPy reports what it has removed.
        last = [frame.f_code.co_name for frame, _ in traceback.walk_tb(error.__traceback__)][-1:]
        removed = error.name is None and last == ["__getattr__"]
        return removed or inspect.ismodule(error.obj) or of_pandas or error.name in ("ptp", "itemset", "tostring")
    return isinstance(error, ImportError) or NO_LONGER_A_NUMBER in f"{error} {error.__cause__}"


@lru_cache
def _drivers(source: str) -> dict[str, Any]:
    names: dict[str, Any] = {"__name__": "drivers"}
    exec(compile(source, "<drivers>", "exec"), names)
    return names


def _copier(value: Any) -> Callable[[], Any]:
    return value.copy if isinstance(value, np.ndarray) else partial(fresh, value)


def _differs(after: Any, before: Any) -> bool:
    return encode(plain(after)) != encode(before)


def _takes_names(function: Callable[..., Any], args: dict[str, Any]) -> bool:
    """Students rename parameters, and reorder them: go by name where the names are ours, else by position."""
    if type(function) is FunctionType:  # as most are; inspect takes as long as many an answer does
        code = function.__code__
        return {*args} <= {*code.co_varnames[code.co_posonlyargcount : code.co_argcount + code.co_kwonlyargcount]}
    try:
        parameters = inspect.signature(function, follow_wrapped=False).parameters
    except (TypeError, ValueError):
        return False
    named = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)
    return all(name in parameters and parameters[name].kind in named for name in args)
