"""The methods of a combination that exist for toys, and their results."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Unpack

from combiner.api.base import Loaded
from combiner.api.results import Presentable
from combiner.errors import refusal
from combiner.inference.asymmetry import asymmetry_warnings
from combiner.inference.grid import Axis
from combiner.inference.settings import Overrides, whole_number
from combiner.inference.statistics import levels
from combiner.inference.toys.coverage import CoverageResult, coverage
from combiner.inference.toys.farm import Farm, open_farm
from combiner.inference.toys.limits import LimitResult, upper_limit
from combiner.output.blocks import Block
from combiner.output.toys import coverage_summary, limit_summary

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Coverage(Presentable, CoverageResult):
    """How often the Prob and the Plugin intervals hold the truth."""

    def blocks(self) -> list[Block]:
        return coverage_summary(self)


class Limit(Presentable, LimitResult):
    """A CLs upper limit, with its expected bands."""

    def blocks(self) -> list[Block]:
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
        toys: so many give each experiment its Plugin p-value.
        """
        name, chosen = self.model.quantity(variable).name, levels(cl)
        given = {self.model.canonical(key): float(value) for key, value in (truth or {}).items()}
        count = whole_number("the number of experiments", experiments, 1)
        with self._farm(toys, settings, method="coverage", variables=[name], truth=given) as farm:
            assert farm is not None
            landscape = self._landscape(**settings)
            result = coverage(landscape, name, given, count, chosen, farm)
        result = replace(result, warnings=result.warnings + asymmetry_warnings(landscape, name))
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
        """The CLs upper limit on a parameter that has a lower limit, from so many `toys` for each hypothesis.

        The grid is as in `scan`. Unless it is given by `at`, points are added until every limit is bracketed.
        """
        axis, (level,) = Axis(self.model.quantity(variable).name, range, points, at), levels([cl])
        with self._farm(toys, settings, method="cls", variables=[axis.name]) as farm:
            assert farm is not None
            landscape = self._landscape(**settings)
            result = upper_limit(landscape, axis, level, farm)
        result = replace(result, warnings=result.warnings + asymmetry_warnings(landscape, axis.name))
        return self._present(Limit, result, toys=toys, cl=cl, range=range, points=points, at=at)

    def _farm(self, toys: int | None, overrides: Overrides, **purpose: Any) -> AbstractContextManager[Farm | None]:
        """Where toys come from, checked before any work; None if none are wanted."""
        if toys is not None:
            return open_farm(toys, replace(self.settings, **overrides), self.model.digest, purpose)
        for name in (name for name in ("search", "store", "scheduler", "part") if overrides.get(name) is not None):
            raise refusal(f"'{name}' is for toys, and none were asked for", "Give their number, as in --toys 10000")
        return nullcontext()
