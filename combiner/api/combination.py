"""A combination. Each method hands its arguments to one analysis."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import Any, Literal, Self, Unpack, overload

import sympy
from iminuit import Minuit

from combiner.analyses.check import Check, check
from combiner.analyses.compatibility import Compatibility, Grouping, compatibility
from combiner.analyses.context import Context, FitKeywords, is_projected
from combiner.analyses.coverage import Coverage, CoverageCurve, coverage
from combiner.analyses.fit.fit import Fit, fit
from combiner.analyses.graph import Graph, graph
from combiner.analyses.impact import Impact, impact
from combiner.analyses.limit import Limit, limit
from combiner.analyses.prediction import Prediction, predict
from combiner.analyses.projection import Lists, Projection, ProjectionCurve, asimov_model, project
from combiner.analyses.report.result import Report
from combiner.analyses.results import Written
from combiner.analyses.sample.result import Posterior
from combiner.analyses.sample.sample import sample
from combiner.analyses.scan.result import Scan
from combiner.analyses.scan.scan import scan
from combiner.analyses.table import Caption, Sheets, input_table, needs_fit, with_idle_options
from combiner.api.recipe.entries import Recipe
from combiner.api.recipe.plan import check_recipe
from combiner.api.recipe.run import report
from combiner.arguments import several
from combiner.arrays import Floats
from combiner.engine.likelihood import Likelihood
from combiner.errors import input_error
from combiner.exchange.hepdata.export import export_hepdata
from combiner.exchange.likelihood import export_hs3, likelihood, minuit, theory
from combiner.exchange.measurement import export_measurement
from combiner.inputs.catalogue import Catalogue
from combiner.minima.search import Minima
from combiner.model.auxiliary import Names
from combiner.model.build import model_for
from combiner.model.model import Model
from combiner.model.options import Options
from combiner.model.subsets import Groups, parameters_in
from combiner.notices import issuing
from combiner.render.blocks import TextBlock
from combiner.render.html_blocks import Shown
from combiner.render.inputs import combination_summary
from combiner.settings import Overrides, Settings


class Combination(Shown):
    """Measurements joined through their shared parameters. Get one from `combiner.load`.

    Angles are in degrees. Methods that fit also take the fields of `Settings`, such as `seed` and `jobs`. They raise
    `InputError` for a wrong argument, before any fit, and `FitError` if there is no trustworthy result.

    The examples of its methods, and of the results, use this combination:

    >>> import combiner
    >>> combination = combiner.load("belle_multibody_2019")
    """

    def __init__(self, model: Model, targets: Sequence[str], options: Options, settings: Settings) -> None:
        self.model = model
        self.targets = tuple(targets)
        self.options = options
        self.settings = settings
        self._searches: dict[tuple[int, int | None], Minima] = {}
        self._studies: dict[tuple[Names, ...], tuple[Model, dict[tuple[int, int | None], Minima]]] = {}

    @property
    def title(self) -> str:
        """The heading of every result."""
        return self.model.title

    @property
    def measurements(self) -> tuple[str, ...]:
        """The ids of the measurements."""
        return self.model.measurements

    @property
    def observables(self) -> tuple[str, ...]:
        """The keys of the observables, as `measurement:observable`."""
        return tuple(observable.key for observable in self.model.observables)

    @property
    def parameters(self) -> tuple[str, ...]:
        """The names of the parameters that are fitted."""
        return tuple(self.model.columns)

    def fit(
        self,
        *,
        var: str | Sequence[str] = (),
        derive: str | Sequence[str] = (),
        intervals: bool = False,
        cl: float | Sequence[float] | None = None,
        unfold: bool = False,
        toys: int | None = None,
        method: Literal["plugin"] | None = None,
        scale_errors: bool = False,
        **settings: Unpack[Overrides],
    ) -> Fit:
        """Return the `Fit`: the global minimum, and the other solutions.

        var: the parameters, definitions or expressions to report, in this order; `*` stands for any text in a name.
        derive: definitions or expressions to report with their errors.
        intervals: also profile every parameter and derived quantity, at the levels `cl`.
        unfold: list the copies that ambiguities make, too.
        toys: find the goodness of fit from this many toys.
        method: with `plugin`, the toys give each quantity `plugin_intervals` instead. Each end is then as precise as
            that number of plain toys would make it.
        scale_errors: enlarge the error of an average of one parameter by the PDG's scale factor.

        >>> round(combination.fit().parameters["gamma"].value)
        76
        """
        context = self._context(settings)
        return fit(
            context, var=several(var), derive=several(derive), intervals=intervals, cl=cl, unfold=unfold, toys=toys,
            method=method, scale_errors=scale_errors,
        )  # fmt: skip

    def scan(
        self,
        *variables: str | Sequence[str],
        range: Sequence[float] | Sequence[Sequence[float] | None] | None = None,
        points: int | Sequence[int] | None = None,
        at: Sequence[Any] | Floats | None = None,
        cl: float | Sequence[float] | None = None,
        unfold: bool = False,
        toys: int | None = None,
        method: Literal["plugin", "berger-boos", "feldman-cousins"] = "plugin",
        beta: float | None = None,
        nuisance_points: int | None = None,
        full_level: bool = False,
        by: str | None = None,
        groups: Groups | None = None,
        mark: Mapping[str, float | Sequence[float]] | None = None,
        **settings: Unpack[Overrides],
    ) -> Scan:
        """Return the `Scan`: the global profile in one or two parameters, definitions or expressions.

        range, points: the grid is `linspace(lo, hi, points)`. For two variables give one of each per variable.
        at: the grid's values instead; for two variables, a list of them for each.
        cl: confidence levels, such as 0.9; by default 1 and 2 sigma.
        unfold: list the copies of interval pieces that ambiguities make, too.
        toys: add p-values and intervals from this many toys at each point, by `method`.
        beta, nuisance_points: for Berger-Boos, 1 - CL of the nuisance parameters' region (0.001), and how many
            points to try in it (20).
        full_level: for Feldman-Cousins, project the region that itself has the level `cl`, which is sure to cover.
        by, groups: a tag or `measurement`, or named selectors as in `{"Bs": "parent=Bs"}`. For each value,
            measurement or group, `subsets` holds the scan of what `only` would keep of it.
        mark: points to draw, and to give a p-value, by their labels, as in `{"SM": (0.298, 0.254)}`.

        >>> piece = combination.scan("gamma").headline
        >>> round(piece.lower), round(piece.upper)
        (61, 90)
        """
        context = self._context(settings, several(*variables))
        return scan(
            context, several(*variables), range=range, points=points, at=at, cl=cl, unfold=unfold, toys=toys,
            method=method, beta=beta, nuisance_points=nuisance_points, full_level=full_level, by=by, groups=groups,
            mark=mark,
        )  # fmt: skip

    def sample(
        self,
        *variables: str | Sequence[str],
        prior: Mapping[str, str | float] | None = None,
        cl: float | Sequence[float] | None = None,
        ess: int = 5000,
        draws: int | None = None,
        **settings: Unpack[Overrides],
    ) -> Posterior:
        """Return the marginal `Posterior` of one or two parameters, definitions or expressions.

        prior: densities by parameter, as in `{"r": "1/sqrt(r)"}`. They replace the files'; the default is flat.
        cl: the probabilities of the credible intervals; by default 0.6827 and 0.9545.
        ess: the chains run until each variable has this many effective draws, and R-hat is good.
        draws: they stop after this many in all, and the result then says if they have not converged.

        Raises `FitError` if the posterior cannot be normalised.

        >>> one = combiner.Measurement("m", parameters={"a": {}}, observables={"x": {"value": "3 ± 1", "theory": "a"}})
        >>> round(combiner.load(one).sample("a", ess=1000, draws=10_000).quartiles[1])
        3
        """
        names = several(*variables)
        return sample(self._context(settings, names), names, prior=prior, cl=cl, ess=ess, draws=draws)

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
        """Return the CLs upper `Limit` on a parameter, from this many `toys` for each hypothesis.

        The grid is as in `scan`. Unless it is given by `at`, points are added until toys closely bracket every limit.
        Raises `InputError` if the parameter has no lower limit.

        >>> combination.limit("r_B_DK", at=[0.1, 0.3], toys=100, search="local").cls.shape
        (2,)
        """
        return limit(self._context(settings, [variable]), variable, toys=toys, cl=cl, range=range, points=points, at=at)

    @overload
    def coverage(
        self,
        variable: str,
        *,
        truth: Mapping[str, float] | None = None,
        refit: bool = False,
        experiments: int = 1000,
        toys: int = 400,
        cl: float | Sequence[float] | None = None,
        **settings: Unpack[Overrides],
    ) -> Coverage: ...
    @overload
    def coverage(
        self,
        variable: str,
        *,
        truth: Mapping[str, float | Sequence[float]],
        refit: bool = False,
        experiments: int = 1000,
        toys: int = 400,
        cl: float | Sequence[float] | None = None,
        **settings: Unpack[Overrides],
    ) -> Coverage | CoverageCurve: ...
    def coverage(
        self,
        variable: str,
        *,
        truth: Mapping[str, Any] | None = None,
        refit: bool = False,
        experiments: int = 1000,
        toys: int = 400,
        cl: float | Sequence[float] | None = None,
        **settings: Unpack[Overrides],
    ) -> Coverage | CoverageCurve:
        """Return the `Coverage`: how often the Prob and Plugin intervals of a variable hold its true value.

        truth: parameter values at which to throw the `experiments`. The others keep their best-fit values.
            One parameter may have a list of values, and the result is then a `CoverageCurve`.
        refit: fit the others to the data instead, with those in `truth` held.
        toys: the number that gives each experiment its Plugin p-value. With 0, Plugin is left out.

        >>> [rate.method for rate in combination.coverage("gamma", experiments=5, toys=20, cl=0.9).rates]
        ['prob', 'plugin']
        """
        return coverage(
            self._context(settings, [variable]),
            variable,
            truth=truth or {},
            refit=refit,
            experiments=experiments,
            toys=toys,
            cl=cl,
        )

    def impact(
        self,
        name: str,
        *,
        by: str | None = None,
        groups: Groups | None = None,
        cl: float | None = None,
        **settings: Unpack[Overrides],
    ) -> Impact:
        """Return the `Impact` of each measurement and error source on a parameter, definition or expression.

        by, groups: leave out each value of a tag instead, or named selectors, as in `{"Bs": "parent=Bs"}`.
        cl: the one confidence level of the intervals; by default 1 sigma.

        Raises `FitError` if the data do not determine the quantity.

        >>> combination.impact("gamma").omissions[0].measurement
        'belle/b_dk_kspipi_2012'
        """
        return impact(self._context(settings, [name]), name, by=by, groups=groups, cl=cl)

    def compatibility(
        self,
        name: str | Sequence[str],
        groups: Grouping = "experiment",
        *,
        by: str | None = None,
        cl: float | Sequence[float] | None = None,
        **settings: Unpack[Overrides],
    ) -> Compatibility:
        """Return the `Compatibility` of groups of measurements in one quantity, or in a list of two.

        Each group gets its own copy of the parameters that these are made of. All other parameters stay shared.

        groups: a tag such as `experiment`, `measurement`, or selectors by name, as in `{"Bs": ["lhcb/bs_*"]}`.
            Measurements that depend on the parameter and are in no named group form the group `others`.
        by: the tag, as in `scan` and `impact`.
        cl: confidence levels; by default 1 and 2 sigma.

        Raises `InputError` unless at least two groups depend on the parameter.

        >>> combination.compatibility("r_B_DK", "measurement").ndof
        1
        """
        if by is not None and groups != "experiment":
            raise input_error("'by' and 'groups' are two ways to group", "Give one or the other")
        return compatibility(self._context(settings, several(name)), name, groups=groups if by is None else by, cl=cl)

    def predict(
        self, observable: str, *, cl: float | Sequence[float] | None = None, **settings: Unpack[Overrides]
    ) -> Prediction:
        """Return the `Prediction` of `measurement:observable` from all others. A unique name needs no measurement.

        >>> combination.predict("belle/b_dk_kspipi_2012:x_plus").sigma < 3
        True
        """
        return predict(self._context(settings), observable, cl=cl)

    @overload
    def project(
        self,
        name: str,
        *,
        luminosity: Mapping[str, float] | None = None,
        scale: Mapping[str, float] | None = None,
        at: Mapping[str, float] | None = None,
        cl: float | Sequence[float] | None = None,
        **settings: Unpack[Overrides],
    ) -> Projection: ...
    @overload
    def project(
        self,
        name: str,
        *,
        luminosity: Lists = None,
        scale: Mapping[str, float] | None = None,
        at: Lists = None,
        cl: float | Sequence[float] | None = None,
        **settings: Unpack[Overrides],
    ) -> Projection | ProjectionCurve: ...
    def project(
        self,
        name: str,
        *,
        luminosity: Lists = None,
        scale: Mapping[str, float] | None = None,
        at: Lists = None,
        cl: float | Sequence[float] | None = None,
        **settings: Unpack[Overrides],
    ) -> Projection | ProjectionCurve:
        """Return the `Projection` of a quantity's interval, beside today's. See `projected` for the arguments.

        One name in `at` or `luminosity` may have a list of values, and the result is then a `ProjectionCurve`.

        >>> future = combination.project("gamma", luminosity={"*": 50})
        >>> future.projected.half_width < future.today.half_width
        True
        """
        return project(self._context(settings, [name]), name, luminosity=luminosity, scale=scale, at=at, cl=cl)

    def projected(
        self,
        *,
        luminosity: Mapping[str, float] | None = None,
        scale: Mapping[str, float] | None = None,
        at: Mapping[str, float] | None = None,
        **settings: Unpack[Overrides],
    ) -> Self:
        """Return this combination with Asimov data and scaled errors. Its title and all its results say so.

        luminosity: how many times the data some measurements have, as in `{"belle/*": 50}`. It divides their `stat`
            errors by the root of that number; `"belle/*:syst"` does so for another source.
        scale: factors on the errors, for one source as in `{"belle/*:syst": 0.5}`, or for all as in `{"belle/*": 0.5}`.
        at: true values of some parameters, or of quantities that settle them. The others keep their best-fit values.

        >>> combination.projected(luminosity={"*": 50}).fit().is_projection
        True
        """
        model = asimov_model(self._context(settings), luminosity, scale, at)
        return type(self)(model, self.targets, self.options, self.settings)

    def graph(self) -> Graph:
        """Return the `Graph` of which measurement depends on which free parameter. Nothing is fitted.

        >>> len(combination.graph().parameters["gamma"].measurements)
        3
        """
        return graph(self._context({}))

    def check(self, **settings: Unpack[Overrides]) -> Check:
        """Return a `Check` that warns of what is suspicious.

        Raises `InputError` if the theory is nowhere finite, or an entry of a target's `report` is wrong.

        >>> combination.check().ok
        True
        """
        check_recipe(self._context(settings), type(self))
        return check(self._context(settings))

    @issuing
    def table(
        self,
        show: str = "results",
        *,
        units: Mapping[str, str | float] | None = None,
        caption: str | None = None,
        label: str | None = None,
        **options: Unpack[FitKeywords],
    ) -> Sheets:
        """Return a table as `Sheets`: text, LaTeX, Markdown and CSV.

        show: `inputs`, `input-correlations`, `theory` or `references`, which need no fit, or `results`, `correlation`,
            `pulls` or `chi2`.
        units: results or inputs to show in percent or in a power of ten, as in `{"x": "%", "A_*": 1e-3}`.
        caption, label: your own caption, with mathematics between dollar signs, and a LaTeX label.
        options: those of `fit`, such as `intervals=True`.

        Raises `InputError` for any other name, or for an option that the table has no use for.

        >>> combination.table("references").csv.split(",")[:3]
        ['measurement', 'reference', 'title']
        """
        own = Caption(caption, label)
        if needs_fit(show, units, options):
            return with_idle_options(self.fit(**options).table(show, units, caption=caption, label=label), options)
        return input_table(self._context({}), show, units, own)

    def report(
        self,
        *variables: str,
        recipe: Recipe | None = None,
        folder: str | os.PathLike[str] | None = None,
        format: Literal["pdf", "png", "svg"] = "pdf",
        style: str | None = None,
        corner: str | None = None,
        command: str | None = None,
        **settings: Unpack[Overrides],
    ) -> Report:
        """Return a `Report`: one HTML page with what a target lists under `report`, or else with a standard set.

        variables: for the standard set, what to report on, then what to draw its contours against. By default the
            first parameter that a target gives a `published` value, else the one that most observables depend on,
            against two widely shared parameters that are correlated with it.
        recipe: entries to make instead, as in `{"gamma": {"scan": "gamma", "by": "experiment"}}`.
        folder: where to write `index.html`, and each entry's JSON and figure or table. What is up to date there stays.
        format, style, corner: of the figures whose entries do not say.
        command: what the page says made it; by default this call.

        Raises `InputError` with the problems of all entries. If one fails later, the report is made without it, and
        `is_valid` is False.

        >>> mass = {"mass": {"value": 125.1, "errors": {"stat": 0.2}, "theory": "m"}}
        >>> combiner.load(combiner.Measurement("mine", parameters={"m": {}}, observables=mass)).report().write("m.html")
        """
        context = self._context(settings, variables[:1])
        return report(
            context, type(self), recipe, folder, format, command, variables=variables, style=style, corner=corner
        )

    def theory(self, observable: str) -> sympy.Expr:
        """Return the theory of `measurement:observable` as a sympy expression, with all definitions written out.

        Each parameter, fixed or not, is `sympy.Symbol(name)`. Angles are in radians, both the parameters and the
        result, although fits report degrees. The expression can serve as the theory of a `Measurement`.

        Raises `InputError` if there is no such observable. A name that is unique needs no measurement.

        >>> combiner.load("belle/b_dk_kspipi_2012").theory("x_plus")
        r_B_DK*cos(delta_B_DK + gamma)
        """
        return theory(self._context({}), observable)

    def likelihood(self) -> Likelihood:
        """Return chi2 = -2 ln L as a function of the parameters, which can be pickled. Nothing is fitted.

        Raises `InputError` if every parameter is fixed.

        >>> combination.likelihood().parameters[:3]
        ('gamma', 'r_B_DK', 'delta_B_DK')
        """
        self.model.subset.refuse_doubts()
        return likelihood(self._context({}))

    def minuit(self, **settings: Unpack[Overrides]) -> Minuit:
        """Return an `iminuit.Minuit` of chi2 that has run MIGRAD and HESSE at the global minimum.

        Raises `InputError` if every parameter is fixed.

        >>> combination.minuit().valid
        True
        """
        return minuit(self._context(settings))

    def export_hs3(self, path: str | os.PathLike[str], **settings: Unpack[Overrides]) -> Written:
        """Write the likelihood as HS3 JSON, which ROOT reads. Its default values are the best fit, in degrees.

        Returns what was `Written`. Raises `InputError` if HS3 cannot express the model, or the file cannot be written.

        >>> combination.export_hs3("belle.json").path.name
        'belle.json'
        """
        return export_hs3(self._context(settings), path)

    def export_measurement(
        self, path: str | os.PathLike[str], *variables: str, **settings: Unpack[Overrides]
    ) -> Written:
        """Write the result for some variables as a Gaussian measurement, which `overlaps` all that it was made from.

        Returns what was `Written`, with a warning where the likelihood is far from Gaussian. Raises `InputError` if
        the file exists, and `FitError` if a variable has no parabolic error.

        >>> combiner.load(combination.export_measurement("result.yaml", "gamma")).observables
        ('result:gamma',)
        """
        return export_measurement(self._context(settings, variables), path, variables)

    def export_hepdata(self, folder: str | os.PathLike[str], *variables: str, **settings: Unpack[Overrides]) -> Written:
        """Write the inputs, the best fit and the curves of some variables as a HEPData submission.

        Returns what was `Written`, with warnings that name what is left out. Raises `InputError` unless the folder is
        new or empty.

        >>> (combination.export_hepdata("record", "gamma").path / "scan_gamma.yaml").exists()
        True
        """
        return export_hepdata(self._context(settings, variables), folder, variables)

    def _context(self, overrides: Overrides, variables: Sequence[str] = ()) -> Context:
        """Under `only`, the auxiliary inputs are those that do not measure the `variables`."""
        model, searches = self.model, self._searches
        if variables and model.selection.narrowings.choices and not is_projected(model):
            studied = tuple(parameters_in(model, variables))
            if studied not in self._studies:
                own = model_for(model, studied, self.options, Catalogue(self.options.catalogues))
                self._studies[studied] = own, searches if own is model else {}
            model, searches = self._studies[studied]
        return Context(model, self.targets, self.options, self.settings, overrides, searches)

    def __getstate__(self) -> dict[str, Any]:
        """The minima hold the compiled solver, so a copy searches for them again."""
        return vars(self) | {"_searches": {}, "_studies": {}}

    def _blocks(self) -> list[TextBlock]:
        return combination_summary(self.model)
