"""An exercise's reference solution, its checks, and the versions of it that the judge compares against."""

import inspect
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from grader.course.declare import Check, Function, Variant
from grader.errors import CourseError


@dataclass(frozen=True)
class Fitted:
    """A version of the solution with a mistake whose numbers are read off the learner: see judge/fits.py."""

    version: Function
    fit: Any

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.version(*args, **kwargs)


@dataclass
class Exercise:
    name: str
    points: int
    folder: Path
    where: str
    source: str  # the master's cell
    namespace: dict[str, Any]
    checks: list[Check] = field(default_factory=list)
    forms: list[Variant] = field(default_factory=list)
    mistakes: list[Variant] = field(default_factory=list)
    lent: Function | None = None  # says whether the reference may run on a student's arguments
    _versions: dict[tuple[str, ...], Function | None] = field(default_factory=dict)

    @property
    def reference(self) -> Function:
        function: Function = self.namespace[self.name]
        return function

    @property
    def parameters(self) -> set[str]:
        return set(inspect.signature(self.reference).parameters)

    def versions(self, mistakes: Sequence[Variant] = ()) -> list[Function]:
        """The reference and each other right form, with these mistakes."""
        forms = [(), *((form,) for form in self.forms)]
        return [*filter(None, (self.version([*form, *mistakes]) for form in forms))]

    def edited(self, variants: Sequence[Variant]) -> str | None:
        """The source with all the variants' edits, or None if one has removed text that another needs."""
        source = self.source
        for variant in variants:
            for old, new in variant.edits.items():
                if old not in source:
                    return None
                source = source.replace(old, new)
        return source

    def version(self, variants: Sequence[Variant]) -> Function | None:
        if not variants:
            return self.reference
        if fits := [variant.fit for variant in variants if variant.fit]:
            rest = self.version([variant for variant in variants if not variant.fit])
            return Fitted(rest, fits[0]) if rest and len(fits) == 1 else None
        key = tuple(variant.name for variant in variants)
        if key not in self._versions:
            self._versions[key] = None
            if source := self.edited(variants) or self.edited(variants[::-1]):
                namespace = dict(self.namespace)
                try:
                    exec(compile(source, f"<{' + '.join(key)}>", "exec"), namespace)
                    self._versions[key] = namespace[self.name]
                except Exception as error:
                    if len(variants) == 1:
                        raise CourseError(f"{variants[0].where}: the edits leave {self.name} with {error!r}.") from None
        return self._versions[key]

    def worth(self) -> dict[str, float]:
        """The points of each check, shared by weight. They are whole, and at least one each, if there are enough."""
        weights = {check.name: check.weight for check in self.checks if not check.backs}
        if self.points < len(weights):
            return {name: self.points * weight / sum(weights.values()) for name, weight in weights.items()}
        shares: dict[str, float] = dict.fromkeys(weights, 1)
        for _ in range(self.points - len(shares)):
            shares[max(weights, key=lambda name: weights[name] / (shares[name] + 0.5))] += 1
        return shares

    def validate(self) -> None:
        names = self.worth() if any(not check.backs for check in self.checks) else {}
        if not names:
            raise CourseError(f"{self.where}: {self.name} has no check in checks.py.")
        for check in self.checks:
            if unknown := [name for name in (check.backs, *check.follows) if name and name not in names]:
                raise CourseError(f"{check.where}: {self.name} has no check named {unknown[0]}.")
        groups: list[Sequence[Check | Variant]] = [self.checks, self.forms + self.mistakes]
        for group in groups:
            for number, item in enumerate(group):
                if any(item.name == other.name for other in group[:number]):
                    raise CourseError(f"{item.where}: {self.name} already has one named {item.name!r}.")
        for variant in self.forms + self.mistakes:
            if unknown := [name for name in variant.costs if name not in names]:
                raise CourseError(f"{variant.where}: {self.name} has no check named {unknown[0]}.")
            if self.edited([variant]) in (None, self.source):
                absent = [old for old in variant.edits if old not in self.source] or list(variant.edits)
                raise CourseError(f"{variant.where}: the reference {self.name} has no text {absent} to replace.")
