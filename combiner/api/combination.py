"""Fitting and scanning a combination."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal, Unpack

import numpy as np

from combiner.analyses.asymmetry import asymmetry_warnings
from combiner.analyses.fit import fit
from combiner.analyses.goodness import with_goodness
from combiner.analyses.scan import fit_with_intervals, scan_line, scan_plane
from combiner.api.authoring import Authoring
from combiner.api.base import several
from combiner.api.diagnostics import Diagnostics
from combiner.api.publishing import Publishing
from combiner.api.results import Fit, Scan
from combiner.api.toys import Toys
from combiner.distributions import levels
from combiner.engine.minuit import plain_minuit
from combiner.errors import input_error
from combiner.output.blocks import Table, TextBlock, as_html, as_text
from combiner.profiles.axes import Axis
from combiner.settings import Overrides
from combiner.toys.p_values import Method


class Combination(Authoring, Diagnostics, Publishing, Toys):
    """Measurements joined through their shared parameters. Get one from `combiner.load`.

    Angles are in degrees. Methods that fit also take the fields of `Settings`, such as `seed` and `jobs`.
    """

    @property
    def title(self) -> str:
        return self.model.title

    @property
    def measurements(self) -> tuple[str, ...]:
        return self.model.measurements

    @property
    def observables(self) -> tuple[str, ...]:
        """Their keys, as `measurement:observable`."""
        return tuple(observable.key for observable in self.model.observables)

    @property
    def parameters(self) -> tuple[str, ...]:
        """The names of those that are fitted."""
        return tuple(self.model.columns)

    def fit(
        self,
        *,
        derive: str | Sequence[str] = (),
        intervals: bool = False,
        cl: float | Sequence[float] | None = None,
        unfold: bool = False,
        toys: int | None = None,
        **settings: Unpack[Overrides],
    ) -> Fit:
        """The global minimum, and the other solutions.

        derive: definitions or expressions to report with their errors.
        intervals: also profile every parameter and derived quantity, at the levels `cl`.
        unfold: list the copies that ambiguities make, too.
        toys: find the goodness of fit from this many toys.
        """
        derive = several(derive)
        for text in derive:
            self.model.quantity(text)
        chosen = levels(cl)
        if np.size(() if cl is None else cl) and not intervals:
            raise input_error("a confidence level is for profile intervals", "Add --intervals")
        with self._runner(toys, settings, method="goodness") as runner:
            minima = self._minima(**settings)
            result = fit_with_intervals(minima, derive, unfold, chosen) if intervals else fit(minima, derive, unfold)
            result = with_goodness(result, minima, runner) if runner else result
        result = replace(result, warnings=result.warnings + asymmetry_warnings(minima))
        return self._present(Fit, result, derive=derive, intervals=intervals, cl=cl, unfold=unfold, toys=toys)

    def scan(
        self,
        *variables: str,
        range: Sequence[Any] | None = None,
        points: int | Sequence[int] | None = None,
        at: Sequence[Any] | None = None,
        cl: float | Sequence[float] | None = None,
        unfold: bool = False,
        toys: int | None = None,
        method: Literal["plugin", "berger-boos"] = "plugin",
        beta: float | None = None,
        nuisance_points: int | None = None,
        **settings: Unpack[Overrides],
    ) -> Scan:
        """The global profile in one or two parameters, definitions or expressions.

        range, points: the grid is `linspace(lo, hi, points)`. For two variables give one of each per variable.
        at: the grid's values instead; for two variables, a list of them for each.
        cl: confidence levels, such as 0.9; by default 1 and 2 sigma.
        unfold: list the copies of interval pieces that ambiguities make, too.
        toys: add p-values and intervals from this many toys at each point, by `method`.
        beta, nuisance_points: for Berger-Boos, 1 - CL of the nuisance parameters' region (0.001), and how many
            points to try in it (20).
        """
        variables = tuple(name for variable in variables for name in several(variable))
        axes, chosen = _axes(variables, range, points, at), levels(cl, len(variables))
        names = [self.model.quantity(axis.name).name for axis in axes]
        how = _method(method, toys, beta=beta, nuisance_points=nuisance_points)
        with self._runner(toys, settings, variables=names, **how.purpose) as runner:
            minima = self._minima(**settings)
            if runner:
                from combiner.analyses.plugin import toy_scan

                result = toy_scan(minima, axes, chosen, unfold, how, runner)
            elif len(axes) == 1:
                result = scan_line(minima, axes[0], chosen, unfold)
            else:
                result = scan_plane(minima, axes, chosen)[0]
        result = replace(result, warnings=result.warnings + asymmetry_warnings(minima, names[0]))
        asked = {"range": range, "points": points, "at": at, "cl": cl, "unfold": unfold, "toys": toys}
        return self._present(Scan, result, **asked, method=method, beta=beta, nuisance_points=nuisance_points)

    def minuit(self, **settings: Unpack[Overrides]) -> Any:
        """An `iminuit.Minuit` of chi2 that has run MIGRAD and HESSE at the global minimum."""
        if not self.parameters:
            raise input_error("every parameter is fixed", "Free one, or use fit()")
        minima = self._minima(**settings)
        best, domain = minima.best, minima.space.domain
        minuit = plain_minuit(minima.solver, self.model.values, self.parameters, best.point)
        minuit.errors, minuit.limits = best.unit, list(zip(domain.lower, domain.upper, strict=True))
        return minuit.migrad().hesse()

    def _blocks(self) -> list[TextBlock]:
        owners = [observable.measurement for observable in self.model.observables]
        rows = [
            [name, str(owners.count(name)), self.model.declarations[name].title or ""] for name in self.measurements
        ]
        counts = f"{len(self.observables)} observables, {len(self.parameters)} parameters"
        return [f"{self.title}\n{counts}", Table(["measurement", "observables", "title"], rows, "lr")]

    def __repr__(self) -> str:
        return as_text(self._blocks())

    def _repr_html_(self) -> str:
        return as_html(self._blocks())


def _method(name: Literal["plugin", "berger-boos"], toys: int | None, **options: Any) -> Method:
    given = {key: value for key, value in options.items() if value is not None}
    if name != "plugin" and toys is None:
        raise input_error(f"the method {name} needs toys", "Give their number, as in --toys 2000")
    if given and name == "plugin":
        raise input_error(f"'{next(iter(given))}' is for Berger-Boos intervals", "Add --method berger-boos")
    return Method(name, **given)


def _axes(variables: Sequence[str], ranges: Any, points: Any, at: Any) -> list[Axis]:
    count = len(variables)
    if count not in (1, 2):
        raise input_error(f"a scan takes one or two variables, not {count}", "Name them, as in --var gamma")

    def each(value: Any, what: str, depth: int, shared: bool = False) -> list[Any]:
        """One entry per variable, from one entry (of so many dimensions) or a list of them."""
        if value is None:
            return [None] * count
        is_list = np.iterable(value) and (depth == 0 or any(item is None or np.iterable(item) for item in value))
        entries = list(value) if is_list else [value]
        if shared and len(entries) == 1:
            entries *= count
        if len(entries) != count:
            raise input_error(f"{count} variables have {len(entries)} {what}", "Give one for each variable, in order")
        return entries

    spans = [None if span is None else tuple(map(float, span)) for span in each(ranges, "ranges", 1)]
    lists = [None if values is None else np.atleast_1d(values).tolist() for values in each(at, "lists of values", 1)]
    numbers = each(points, "numbers of points", 0, shared=True)
    return [Axis(*entries) for entries in zip(variables, spans, numbers, lists, strict=True)]  # type: ignore[arg-type]
