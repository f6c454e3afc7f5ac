"""The best fit, as a result."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal, Unpack

import numpy as np

from combiner.analyses.blind import only_parameters
from combiner.analyses.context import Context, analysis
from combiner.analyses.fit.average import averaged_parameter, scale_factor
from combiner.analyses.fit.data import Estimate, FitData, Share, Solution
from combiner.analyses.fit.figures import FIT_FIGURES, pull_pages
from combiner.analyses.fit.goodness import toy_goodness
from combiner.analyses.fit.plugin_intervals import check_plugin, plugin_intervals
from combiner.analyses.fit.rows import chosen_rows, for_showing
from combiner.analyses.fit.tables import FIT_SHEETS, fit_in_units
from combiner.analyses.fit.text import fit_summary
from combiner.analyses.frames import DataFrame, interval_columns, named_rows, number_or_nan
from combiner.analyses.minimum import ambiguity_names, degrees_of_freedom, minimum_warnings, region
from combiner.analyses.results import figure_method
from combiner.analyses.table import Caption, Sheets, sheets
from combiner.analyses.variants import Profiler
from combiner.arguments import one_of, option_text, several
from combiner.arrays import Floats
from combiner.distributions import ONE_SIGMA, Level, chi2_tail, levels
from combiner.errors import input_error, listed
from combiner.expressions.quantity import Quantity
from combiner.minima.curvature import Minimum
from combiner.minima.parabola import not_parabolic
from combiner.minima.screening import is_large
from combiner.minima.search import Minima
from combiner.notices import Notice, Remark
from combiner.profiles.intervals import Determination, Interval
from combiner.profiles.line import Profile
from combiner.render.blocks import TextBlock
from combiner.render.lazy import Axes, Figure
from combiner.render.options import FitFigureKeywords
from combiner.render.units import check_units
from combiner.toys.runner import ToyRunner

_RIVAL = 4.0
_MOST_PROFILED = 6


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Fit(FitData):
    """The best fit, its parabolic errors, the other solutions and the pulls.

    chi2: the minimum chi2.
    ndof: `observables` minus the number of parameters that they determine.
    p_value: the goodness of fit from the chi2 distribution, or None without degrees of freedom.
    observables: the number of independent observables.
    parameters: the fitted parameters, by name. With `var`, only those that it chose.
    derived: the definitions and expressions that were asked for.
    fixed: the values of the fixed parameters.
    main: the main parameter, which comes first in tables.
    rows: with `var`, the names of `parameters` and `derived` in the order that was chosen.
    correlation: the correlation matrix in the order of `rows`, or else of `parameters`. It has NaN for a quantity that
        has no error.
    solutions: the distinct minima, with the best first.
    ambiguities: the sets of angles that can be shifted by 180 degrees together without changing chi2.
    pulls: the pull of each observable, by `measurement:observable`.
    measurements: each measurement's contribution to chi2.
    observable_labels: the LaTeX labels of the observables.
    local: the region, if the fit was kept `within` one.
    goodness: the goodness of fit from toys, if they were asked for.
    plugin: the toys behind the Plugin intervals, if those were asked for.
    scale_factor: with `scale_errors`, the factor by which all errors were enlarged. chi2 and the pulls are unscaled.
    """

    kind: str = "fit"

    def table(
        self,
        show: str = "results",
        units: Mapping[str, str | float] | None = None,
        *,
        var: str | Sequence[str] = (),
        caption: str | None = None,
        label: str | None = None,
    ) -> Sheets:
        """Return a table of the `results`, the `correlation` matrix, the `pulls`, or `chi2` by measurement.

        units: for `results`, quantities to show in percent or in a power of ten, as in `{"x": "%", "r_*": 1e-3}`.
        var: for `results` and `correlation`, the quantities to show, in this order; `*` stands for any text in a name.
        caption, label: your own caption, with mathematics between dollar signs, and a LaTeX label.

        Raises `InputError` for any other name.

        >>> combination.fit().table("chi2").show
        'chi2'
        """
        sheet = one_of(show, FIT_SHEETS, "table of a fit")
        check_units(show, units)
        chosen = for_showing(self, show, several(var))
        return sheets(show, sheet(fit_in_units(chosen, units) if units else chosen), self, Caption(caption, label))

    @figure_method
    def plot(self, show: str = "pulls", ax: Axes | None = None, **options: Unpack[FitFigureKeywords]) -> Figure:
        """Return a figure of the `pulls`, the `correlation` matrix or `chi2` by measurement.

        var: for `correlation`, the quantities to show, in this order; `*` stands for any text in a name.
        page: for `pulls`, one of the pages, from 1, on which a large fit can be read in print.

        Raises `InputError` for any other name, or an unknown `style`.

        >>> combination.fit().plot("correlation", corner="Preliminary").savefig("correlation.png")
        """
        draw = one_of(show, FIT_FIGURES, "figure of a fit")
        if "page" in options and show != "pulls":
            raise input_error("only the pulls come on pages", f"Leave out {option_text('page')}")
        figure = draw(for_showing(self, show, several(options.pop("var", ())), main_first=False), ax, **options)
        if show == "pulls" and ax is None and options.get("page") is None and (count := pull_pages(self)) > 1:
            pages: list[Any] = [options | {"page": page} for page in range(1, count + 1)]
            vars(figure)["pages"] = [partial(self.plot, **own) for own in pages]
        return figure

    @property
    def covariance(self) -> Floats:
        """The parabolic covariance, in the order of `correlated`. Angles are in degrees. NaN where an error is None.

        >>> fit = combination.fit()
        >>> fit.covariance.shape == (len(fit.parameters), len(fit.parameters))
        True
        """
        errors = np.array([entry.error for entry in self.correlated.values()], dtype=float)
        return self.correlation.reshape(len(errors), len(errors)) * np.outer(errors, errors)

    def to_frame(self) -> DataFrame:
        """Return a pandas frame with a row for each parameter and derived quantity.

        With profile intervals, `lower` and `upper` are the ends of the main piece at the first level, one of `pieces`.
        `plugin_lower`, `plugin_upper` and `plugin_pieces` are those of the Plugin intervals.
        Raises `ImportError` without pandas, as every `to_frame` does.

        >>> list(combination.fit().to_frame())
        ['value', 'error', 'unit', 'at_limit', 'derived']
        """
        rows: dict[str, dict[str, Any]] = {}
        for name, entry in self.estimates.items():
            row = {
                "value": entry.value,
                "error": number_or_nan(entry.error),
                "unit": entry.unit,
                "at_limit": entry.at_limit,
            }
            if entry.intervals:
                row |= interval_columns(Determination(entry.value, entry.headline, entry.intervals))
            if piece := entry.plugin_headline:
                columns = interval_columns(Determination(entry.value, piece, entry.plugin_intervals))
                columns["lower_error"], columns["upper_error"] = map(number_or_nan, piece.errors or (None, None))
                row |= {f"plugin_{key}": value for key, value in columns.items() if key not in ("value", "cl")}
            rows[name] = row | {"derived": name not in self.parameters}
        return named_rows(self, "name", rows)

    def _text(self) -> list[TextBlock]:
        return fit_summary(self)


@analysis(blind=only_parameters, throws_toys=True)
def fit(
    context: Context,
    *,
    var: Sequence[str] = (),
    derive: Sequence[str] = (),
    intervals: bool = False,
    cl: float | Sequence[float] | None = None,
    unfold: bool = False,
    toys: int | None = None,
    method: Literal["plugin"] | None = None,
    scale_errors: bool = False,
) -> Fit:
    if scale_errors:
        averaged_parameter(context.model)
    rows, chosen = chosen_rows(context.model, var, derive), levels(cl)
    if rows:
        derive = [name for name in rows if name not in context.model.columns]
    if cl is not None and np.size(cl) and not intervals:
        raise input_error(
            "a confidence level applies only to profile-likelihood intervals", f"Add {option_text('intervals', True)}"
        )
    if method is not None:
        check_plugin(method, intervals, toys, chosen, scale_errors)
    purpose = "plugin intervals" if method else "goodness"
    with context.without_toys() if toys is None else context.toy_runner(toys, method=purpose) as runner:
        minima = context.minima
        scale = scale_factor(minima) if scale_errors else None
        chosen = chosen if intervals else levels(ONE_SIGMA)
        if scale:
            chosen = tuple(replace(level, delta_chi2=level.delta_chi2 * scale.value**2) for level in chosen)
        if intervals:
            result = _with_intervals(minima, derive, unfold, chosen, rows, runner if method else None)
        else:
            result = _with_sound_errors(minima, derive, unfold, chosen, rows)
        if scale:
            result = _scaled(result, scale.value, scale.remark)
        if runner and not method:
            goodness, warnings = toy_goodness(minima, runner)
            result = replace(result, goodness=goodness, warnings=result.warnings + warnings)
    return _only(result, minima, rows, var) if rows else result


def _only(result: Fit, minima: Minima, rows: tuple[str, ...], var: Sequence[str]) -> Fit:
    """The fit with only some rows, and the correlations of those. An alias in `var` brings its label."""
    model, entries, root = minima.model, result.estimates, minima.best.covariance_root
    correlation = np.full((len(rows), len(rows)), np.nan)
    if root is not None and (having := [place for place, name in enumerate(rows) if entries[name].error]):
        spread = model.jacobian([model.quantity(rows[place]).node for place in having], minima.best.point) @ root
        spread /= np.linalg.norm(spread, axis=1, keepdims=True)
        correlation[np.ix_(having, having)] = np.clip(spread @ spread.T, -1, 1)
    spelled = {model.canonical(text): text for text in map(str.strip, var) if "*" not in text}
    parameters = {
        name: replace(entries[name], latex=model.parameters[name].label_as(spelled.get(name, name)))
        for name in rows
        if name in result.parameters
    }
    return replace(result, parameters=parameters, rows=rows, correlation=correlation)


def _scaled(result: Fit, factor: float, remark: Remark) -> Fit:
    """The factor says how poor the fit is, and is the remedy for that."""
    parameters, derived = (
        {name: replace(entry, error=entry.error and entry.error * factor) for name, entry in entries.items()}
        for entries in (result.parameters, result.derived)
    )
    warnings = (*(warning for warning in result.warnings if warning.code != "poor-fit"), remark)
    return replace(result, parameters=parameters, derived=derived, scale_factor=factor, warnings=warnings)


def best_fit(minima: Minima, derive: Sequence[str] = (), unfold: bool = False) -> Fit:
    """Report the best minimum, the other solutions, and each definition or expression in `derive`."""
    model = minima.model
    quantities = [model.quantity(text) for text in derive]
    solutions = minima.solutions
    if minima.improve(np.array([minimum.point for minimum in solutions])):
        solutions = minima.solutions
    best, axes = minima.best, np.eye(len(model.free))
    parameters = {
        p.name: Estimate(float(best.point[i]), best.error(axes[i]), p.unit, bool(best.at_limit[i]), p.latex)
        for i, p in enumerate(model.free)
    }
    pulls = model.pulls(best.point)
    return Fit(
        chi2=best.chi2,
        ndof=degrees_of_freedom(minima),
        p_value=chi2_tail(best.chi2, degrees_of_freedom(minima)),
        observables=model.independent_observables,
        parameters=parameters,
        derived={quantity.name: estimate(minima, quantity) for quantity in quantities},
        fixed=dict(model.fixed),
        main=model.main_parameter,
        correlation=_correlation(best, [entry.error for entry in parameters.values()]),
        solutions=tuple(_solutions(minima, solutions, unfold)),
        ambiguities=ambiguity_names(minima),
        pulls={observable.key: float(pull) for observable, pull in zip(model.observables, pulls, strict=True)},
        measurements=_shares(minima),
        observable_labels={observable.key: observable.latex for observable in model.observables if observable.latex},
        local=region(minima),
        warnings=tuple(minimum_warnings(minima, quantities, about_all=True)),
    )


def _with_sound_errors(
    minima: Minima, derive: Sequence[str], unfold: bool, chosen: Sequence[Level], rows: Sequence[str]
) -> Fit:
    """The fit, with the 1 sigma interval of what its parabolic error does not describe, if that takes little time."""
    result = best_fit(minima, derive, unfold)
    skewed = not_parabolic(minima, [minima.model.quantity(text) for text in derive])
    skewed = [name for name in skewed if name in rows or not rows]
    if skewed and len(skewed) <= _MOST_PROFILED and not is_large(minima.solver):
        result, skewed = _with_intervals(minima, derive, unfold, chosen, skewed), []
    remedy, found = f"{option_text('intervals', True)} gives the intervals to quote.", list[Notice]()
    if skewed:
        text = f"chi2 is not a parabola in {listed(skewed, 6)}"
        found.append(Remark("not-parabolic", f"{text}: {remedy}"))
    if held := [name for name, entry in result.parameters.items() if entry.at_limit and len(result.parameters) > 1]:
        text = f"The parabolic errors treat {listed(held, 6)} as fixed at the limit"
        found.append(Remark("at-limit", f"{text}: {remedy}"))
    if rivals := [other.chi2 - result.chi2 for other in minima.solutions[1:] if other.chi2 < result.chi2 + _RIVAL]:
        text = f"Another solution lies only {max(rivals[0], 0):.2f} higher in chi2, and the parabolic errors ignore it"
        found.append(Notice("other-solution", f"{text}: {remedy}"))
    return replace(result, warnings=(*result.warnings, *found))


def _with_intervals(
    minima: Minima,
    derive: Sequence[str],
    unfold: bool,
    chosen: Sequence[Level],
    names: Sequence[str] = (),
    runner: ToyRunner | None = None,
) -> Fit:
    """The fit, with the profile intervals of some names or of all. With a `runner`, their Plugin intervals too."""
    result, profiler, profiles = best_fit(minima, derive, unfold), Profiler(chosen), dict[str, Profile]()
    entries = result.estimates

    def pieces(name: str) -> tuple[Interval, ...]:
        profile = profiler.profile(minima, name)
        if runner:
            profiles[name] = profile
        return profiler.pieces(profile, unfold)

    varying = [name for name in names or entries if entries[name].error != 0]
    found = dict(zip(varying, minima.settings.each("Profiling each parameter", pieces, varying), strict=True))
    with_toys: dict[str, tuple[Interval, ...]] = {}
    if runner and minima.best.chi2 >= result.chi2:
        with_toys, toys, warnings = plugin_intervals(profiles, chosen, unfold, runner)
        result = replace(result, plugin=toys, warnings=(*result.warnings, *warnings))
    if minima.best.chi2 < result.chi2:
        return _with_intervals(minima, derive, unfold, chosen, names, runner)
    parameters, derived = (
        {
            name: replace(entry, intervals=found.get(name, ()), plugin_intervals=with_toys.get(name, ()))
            for name, entry in own.items()
        }
        for own in (result.parameters, result.derived)
    )
    return replace(result, parameters=parameters, derived=derived, warnings=(*result.warnings, *profiler.warnings))


def estimate(minima: Minima, quantity: Quantity) -> Estimate:
    """A quantity's best value, and its error by linear propagation."""
    value, error, at_limit = minima.estimate(quantity)
    return Estimate(value, error, quantity.unit, at_limit, quantity.latex)


def _correlation(best: Minimum, errors: Sequence[float | None]) -> Floats:
    sizes = np.array(errors, dtype=float)
    return (0.0 if best.covariance is None else best.covariance) / np.outer(sizes, sizes)


def _solutions(minima: Minima, solutions: Sequence[Minimum], unfold: bool) -> Iterator[Solution]:
    for minimum in solutions:
        points = minima.ambiguities.copies(minimum.point) if unfold else minimum.point[None]
        for index, point in enumerate(points):
            yield Solution(minimum.chi2, dict(zip(minima.model.columns, point.tolist(), strict=True)), index > 0)


def _shares(minima: Minima) -> dict[str, Share]:
    model, parts = minima.model, minima.model.chi2_parts(minima.best.point)
    owners = np.array([observable.measurement for observable in model.observables])
    return {name: Share(int((owners == name).sum()), float(parts[owners == name].sum())) for name in model.measurements}
