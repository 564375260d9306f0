"""The names that a student's statements define in a guest: the notebook's, and those of its helper files."""

import builtins
import sys
from collections.abc import Mapping
from types import CodeType, ModuleType
from typing import Any

from grader.sandbox import kernel
from grader.sandbox.calls import perform
from grader.sandbox.protocol import Call, Outcome


class Namespace:
    def __init__(self) -> None:
        self.done: list[tuple[int, str, CodeType]] = []  # the number, module and code of each statement that ran
        self.uses: Mapping[str, list[str]] = {}
        self.borrowed: Mapping[str, Any] = {}
        self.modules: dict[str, ModuleType] = {}
        self.clear()

    def clear(self) -> None:
        for name in self.modules:
            sys.modules.pop(name, None)
        self.modules = {}
        self.names = vars(self._module("__main__"))
        self.history: list[dict[str, Any]] = [vars(builtins)]

    def execute(self, number: int, module: str, code: CodeType) -> None:
        self._run(module, code)
        self.done.append((number, module, code))

    def settle(self, uses: Mapping[str, list[str]], borrowed: Mapping[str, Any]) -> None:
        """After `max = 3` or `random = 0.5`, gives the answers back the last value that suits their use of it."""
        self.uses, self.borrowed = uses, borrowed
        for name, attributes in uses.items():
            for names in reversed([*self.history, self.names]):
                if name in names and all(hasattr(names[name], attribute) for attribute in attributes):
                    self.names[name] = names[name]
                    break
        self.names.update(borrowed)

    def run_again(self, replaced: Mapping[int, CodeType]) -> None:
        """Starts afresh and runs the same statements, with other code for some of them."""
        self.clear()
        for number, module, code in self.done:
            try:
                self._run(module, replaced.get(number, code))
            except Exception:
                if number in replaced:  # or an earlier draft of it would be taken for it
                    raise
        self.settle(self.uses, self.borrowed)

    def call(self, request: Call) -> Outcome:
        if request.name not in self.names:
            raise NameError(f"name {request.name!r} is not defined", name=request.name)
        kernel.reseed(request.seed)
        return perform(self.names[request.name], request)

    def _run(self, module: str, code: CodeType) -> None:
        exec(code, vars(self._module(module)))
        self.history.append(dict(self.names))

    def _module(self, name: str) -> ModuleType:
        """A real module, because `import`, dataclasses and pickle look it up by name."""
        if name not in self.modules:
            self.modules[name] = sys.modules[name] = module = ModuleType(name)
            package, _, last = name.rpartition(".")
            if name != "__main__":
                vars(module).update(__path__=[], __file__=f"{last}.py")
            if package:
                setattr(self._module(package), last, module)
        return self.modules[name]
