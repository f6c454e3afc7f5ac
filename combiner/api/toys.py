"""The methods of a combination that exist for toys, and their results."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Unpack

from combiner.analyses.asymmetry import asymmetry_warnings
from combiner.analyses.coverage import CoverageResult, coverage
from combiner.analyses.limit import LimitResult, upper_limit
from combiner.api.base import Loaded
from combiner.api.results import Presentable
from combiner.distributions import levels
from combiner.errors import input_error
from combiner.model.model import Model
from combiner.output.blocks import TextBlock
from combiner.output.toys import coverage_summary, limit_summary
from combiner.profiles.axes import Axis
from combiner.settings import Overrides, whole_number
from combiner.toys.runner import MOST_ENSEMBLES, ToyRunner, open_runner

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Coverage(Presentable, CoverageResult):
    """How often the Prob and the Plugin intervals hold the truth."""

    def blocks(self) -> list[TextBlock]:
        return coverage_summary(self)


class Limit(Presentable, LimitResult):
    """A CLs upper limit, with its expected bands."""

    def blocks(self) -> list[TextBlock]:
        return limit_summary(self)

    def plot(self, ax: Any = None, **options: Any) -> "Figure":
        """Draw CLs against the parameter. The options are `style`, `corner`, `log`, `xlim` and `ylim`."""
        from combiner.output.figures.toys import plot_limit

        return plot_limit(self, ax, **options)


class Toys(Loaded):
    """Part of `Combination`."""

    def coverage(
        self,
        variable: str,
        *,
        truth: Mapping[str, float] | None = None,
        experiments: int = 1000,
        toys: int = 400,
        cl: float | Sequence[float] | None = None,
        **settings: Unpack[Overrides],
    ) -> Coverage:
        """How often the Prob and Plugin intervals of a variable hold its true value.

        truth: parameter values at which to throw the `experiments`. The others take their best values, given these.
        toys: the number that gives each experiment its Plugin p-value.
        """
        name, chosen = self.model.quantity(variable).name, levels(cl)
        given = {self.model.canonical(key): float(value) for key, value in (truth or {}).items()}
        count = whole_number("the number of experiments", experiments, 1)
        if count > MOST_ENSEMBLES:
            raise input_error(f"a coverage test has at most {MOST_ENSEMBLES:,} experiments", "Ask for fewer")
        with self._runner(toys, settings, method="coverage", variables=[name], truth=given) as runner:
            assert runner is not None
            minima = self._minima(**settings)
            result = coverage(minima, name, given, count, chosen, runner)
        result = replace(result, warnings=result.warnings + asymmetry_warnings(minima, name))
        return self._present(Coverage, result, truth=given, experiments=count, toys=toys, cl=cl)

    def limit(
        self,
        variable: str,
        *,
        toys: int = 10_000,
        cl: float = 0.95,
        range: tuple[float, float] | None = None,
        points: int | None = None,
        at: Sequence[float] | None = None,
        **settings: Unpack[Overrides],
    ) -> Limit:
        """The CLs upper limit on a parameter that has a lower limit, from this many `toys` for each hypothesis.

        The grid is as in `scan`. Unless it is given by `at`, points are added until toys closely bracket every limit.
        """
        axis, (level,) = Axis(self.model.quantity(variable).name, range, points, at), levels([cl])
        with self._runner(toys, settings, method="cls", variables=[axis.name]) as runner:
            assert runner is not None
            minima = self._minima(**settings)
            result = upper_limit(minima, axis, level, runner)
        result = replace(result, warnings=result.warnings + asymmetry_warnings(minima, axis.name))
        return self._present(Limit, result, toys=toys, cl=cl, range=range, points=points, at=at)

    def _runner(
        self, toys: int | None, overrides: Overrides, **purpose: Any
    ) -> AbstractContextManager[ToyRunner | None]:
        """Where toys come from, checked before any work; None if none are wanted."""
        if toys is not None:
            derived = [name for name in purpose.get("variables", ()) if name not in self.model.columns]
            definitions = {name: _fingerprint(self.model, name) for name in derived}
            return open_runner(toys, replace(self.settings, **overrides), self.model.digest, purpose, definitions)
        for name in ("search", "store", "scheduler", "part"):
            if overrides.get(name) is not None:
                cause = f"'{name}' is for toys, and none were asked for"
                raise input_error(cause, "Give their number, as in --toys 10000")
        return nullcontext()


def _fingerprint(model: Model, name: str) -> str:
    """What a derived variable means. The model's digest covers only the definitions that observables use."""
    theory, quantity = model.theory, model.quantity(name)
    definition = theory.scope.named(name)
    written, home = (definition.name, definition.declaration) if definition else (name, theory._top)
    expression = theory.scope.expression(written, home)
    behind = theory.definitions_behind([expression])
    recipe = [
        theory.fingerprint(expression),
        sorted(theory.fingerprint(theory.bodies[key], theory.scope.definitions[key]) for key in behind),
        quantity.is_angle,
    ]
    return hashlib.sha256(json.dumps(recipe).encode()).hexdigest()
