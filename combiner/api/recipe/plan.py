"""Checking each entry without a fit, and finding all that its result and its drawing depend on."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from combiner.analyses.blind import check_comparable
from combiner.analyses.compared import check_compared
from combiner.analyses.context import Context, Supply, is_projected, supplied_by
from combiner.analyses.fit.rows import chosen_rows
from combiner.analyses.report.folder import key_of
from combiner.analyses.results import Result
from combiner.analyses.scan.breakdown import breakdown
from combiner.analyses.scan.curves import check_curve
from combiner.analyses.side_by_side import printed_value
from combiner.api.recipe.entries import Entry, read_entries, recipe_files
from combiner.api.recipe.keys import TABLE_SUFFIXES, is_setting
from combiner.arguments import several
from combiner.errors import InputError, Problems, input_error, require
from combiner.inputs.catalogue import Catalogue
from combiner.inputs.fields import is_path
from combiner.inputs.schema import CombinationDeclaration
from combiner.minima.search import Minima
from combiner.model.build import build_model
from combiner.model.model import Model
from combiner.model.options import Options
from combiner.notices import warnings_kept
from combiner.render.options import ScanPlotOptions
from combiner.render.style import style_settings
from combiner.render.units import chosen_units
from combiner.settings import Settings, whole_number
from combiner.version import __version__

# The options that also apply to a compared target. A limit and a posterior pass all of theirs on.
_PASSED_ON = {
    "scan": ("range", "points", "at", "cl", "unfold"),
    "fit": ("var", "derive", "intervals", "cl", "unfold", "scale_errors"),
}


@dataclass(frozen=True)
class Job:
    """One call of a method of `combination`. `key` stands for all that its result depends on.

    `model` is the one that is fitted. An analysis that needs no fit has its `result` already.
    """

    combination: Any
    method: str
    subject: tuple[Any, ...]
    keywords: Mapping[str, Any]
    model: Model
    key: str = ""
    result: Result | None = None

    def run(self, **settings: Any) -> Result:
        """A copy of a combination has no minima, and so asks the `Supply` for them."""
        combination = copy.copy(self.combination)
        combination.settings = replace(combination.settings, **settings)
        with warnings_kept():
            return getattr(combination, self.method)(*self.subject, **self.keywords)  # type: ignore[no-any-return]


@dataclass(frozen=True)
class Plan:
    """A checked entry: its own job and those of what it is compared with, or why it is `left_out`."""

    entry: Entry
    jobs: tuple[Job, ...] = ()
    form: str = ""
    left_out: InputError | None = None

    @property
    def key(self) -> str:
        """Stands for all that the figure or table depends on."""
        entry = self.entry
        return key_of([job.key for job in self.jobs], entry.analysis, entry.looks, entry.view, self.form)

    @property
    def files(self) -> tuple[str, ...]:
        """The names of the result's file, and of the figure's or table's."""
        suffixes = ("json", TABLE_SUFFIXES.get(self.form, self.form)) if self.jobs else ()
        return tuple(f"{self.entry.name}.{suffix}" for suffix in suffixes)


class _Checked(Exception):
    """An analysis has accepted its arguments, and asks for the minima of a model."""


class _DryRun(Supply):
    def minima(self, model: Model, settings: Settings) -> Minima:
        raise _Checked(model)

    def for_toys(self, settings: Settings, run: Sequence[Any]) -> Settings:
        return replace(settings, store=None, scheduler=None)


def check_recipe(context: Context, methods: type) -> None:
    """Raise all that is wrong with the targets' recipes. `methods` is the class `Combination`."""
    Planner(context, methods).plans(recipe_files(context.model))


class Planner:
    """`looks` are the options of every figure that does not give its own, and `form` is its format."""

    def __init__(self, context: Context, methods: type, looks: Mapping[str, Any] = {}, form: str = "pdf") -> None:
        self._context, self._methods, self._looks, self._form = context, methods, looks, form
        self._settings = replace(context.settings, store=None, part=None)
        self._loaded: dict[str, Any] = {}
        self._files: dict[Any, str] = {}

    def plans(self, files: list[CombinationDeclaration]) -> list[Plan]:
        """Raises one `InputError` with the problems of all entries."""
        problems, plans = Problems(), []
        for entry in read_entries(self._methods, files, problems):
            try:
                with entry.located():
                    plans.append(self._plan(entry))
            except InputError as error:
                if entry.own.get("optional"):
                    plans.append(Plan(entry, left_out=error))
                else:
                    problems.found += error.problems
        problems.found.sort(key=lambda p: (p.where.file, p.where.line or 0) if p.where and p.where.line else ("", 0))
        problems.raise_any()
        return plans

    def _plan(self, entry: Entry) -> Plan:
        method, subject, call = entry.analysis, entry.subject, dict(entry.call)
        combination = self._combination(entry, entry.own.get("target", ()), entry.model)
        if "store" in call:
            call["store"] = str(entry.file.origin.beside(call["store"]))
        if method == "table":
            looks = dict(entry.looks)
            whole = self._job(combination, method, (looks.pop("show", "results"),), call | looks)
            jobs = [whole if whole.result else self._job(combination, "fit", (), call)]
        else:
            jobs = [self._job(combination, method, subject, call)]
        for name in several(*subject) if method != "predict" else ():
            if not jobs[0].model.fitted_in(jobs[0].model.quantity(name).node):
                raise input_error(
                    f"'{name}' is fixed, or depends on no fitted parameter", "Name a quantity that varies"
                )
        if entry.own.get("compare") and method != "scan" and not entry.view:
            raise input_error("only scans can be drawn over those that 'compare' names", "Add 'forest: true'")
        for target in entry.own.get("compare", ()):
            other = self._combination(entry, [target], {k: v for k, v in entry.model.items() if k == "asymmetric"})
            check_compared(jobs[0].model, other.model, several(*subject), f"compare {target}")
            shared = {k: v for k, v in call.items() if k in _PASSED_ON.get(method, call) or k in ("seed", "starts")}
            jobs.append(self._job(other, method, subject, {k: v for k, v in shared.items() if k != "store"}))
        # All results stand on one page.
        models = (self._context.model, *(job.model for job in jobs))
        check_comparable((model.blind_tags, model.columns) for model in models)
        if entry.is_table:
            _check_table(entry, jobs[0])
            return Plan(entry, tuple(jobs), entry.own.get("format", "latex"))
        looks = _checked_looks(replace(entry, looks={**self._looks, **entry.looks}), jobs)
        return Plan(replace(entry, looks=looks), tuple(jobs), entry.own.get("format", self._form))

    def _job(self, combination: Any, method: str, subject: tuple[Any, ...], keywords: Mapping[str, Any]) -> Job:
        """An analysis checks its arguments before it asks for minima, so it is run up to that point."""
        job = Job(combination, method, subject, keywords, combination.model)
        try:
            with supplied_by(_DryRun()):
                result = job.run()
            return replace(job, key=key_of(result.to_json()), result=result)
        except _Checked as checked:
            model: Model = checked.args[0]
        settings = replace(self._settings, **{key: value for key, value in keywords.items() if is_setting(key)})
        options = asdict(combination.options)
        asked = [method, subject, sorted(keywords.items()), options, settings.seed, settings.starts, settings.search]
        # The digest has the numbers, with those of tables in other files. The files have the labels, tags and priors.
        files = [self._content(file) for file in model.selection.read]
        return replace(
            job, model=model, key=key_of(__version__, asked, model.digest, model.title, model.warnings, files)
        )

    def _content(self, file: Any) -> str:
        if file not in self._files:
            self._files[file] = key_of(file.model_dump(exclude={"report", "notes"}, warnings=False))
        return self._files[file]

    def _combination(self, entry: Entry, targets: Sequence[str], changes: Mapping[str, Any]) -> Any:
        """The report's own combination or other targets, with an entry's options on top."""
        context = self._context
        names = [str(entry.file.origin.beside(name)) if is_path(name) else name for name in targets]
        if (key := key_of(names, changes)) not in self._loaded:
            model, before, shown = context.model, context.options, context.targets
            if names or changes:
                if is_projected(model) and not names:
                    raise input_error(
                        "a projected combination cannot be changed", "Change the original, and project it"
                    )
                common = Options(catalogues=before.catalogues, asymmetric=before.asymmetric, unblind=before.unblind)
                options = replace(common, **changes)
                model = build_model(names or [model.selection], options, Catalogue(options.catalogues))
                before, shown = (options, tuple(names)) if names else (_joined(before, options), shown)
            self._loaded[key] = self._methods(model, shown, before, self._settings)
        return self._loaded[key]


def _joined(inner: Options, outer: Options) -> Options:
    """What results record of two sets of options, one on top of the other."""
    lists = ("without", "only", "allow_overlap")
    return replace(
        outer,
        fix={name: value for name, value in inner.fix.items() if name not in outer.free} | dict(outer.fix),
        free=[name for name in inner.free if name not in outer.fix] + list(outer.free),
        within={**inner.within, **outer.within},
        sources=outer.sources or inner.sources,
        **{name: [*getattr(inner, name), *getattr(outer, name)] for name in lists},  # type: ignore[arg-type]
    )


def _fit_rows(job: Job) -> list[str]:
    model, var, derive = job.model, several(job.keywords.get("var", ())), several(job.keywords.get("derive", ()))
    return list(chosen_rows(model, var, derive) or [*model.columns, *(model.quantity(text).name for text in derive)])


def _check_table(entry: Entry, job: Job) -> None:
    if entry.analysis == "fit" and (idle := [key for key in entry.looks if key != "show"]):
        raise input_error(f"'{idle[0]}' is for a figure, and the results are a table", "Remove it")
    if job.result is None:
        chosen_units(entry.looks.get("units", {}), {name: [name] for name in _fit_rows(job)})


def _checked_looks(entry: Entry, jobs: Sequence[Job]) -> dict[str, Any]:
    """Refuse the options that will not suit the figure. Aliases become names."""
    looks, model, variables = dict(entry.looks), jobs[0].model, several(*entry.subject)
    if looks.get("style"):
        style_settings(looks["style"])
    if "nuisances" in looks:
        looks["nuisances"] = [model.canonical(name) for name in looks["nuisances"]]
    for key in looks.keys() & {"top", "page"}:
        whole_number(key, looks[key], 1)
    if entry.analysis == "fit" and "page" in looks and looks.get("show", "pulls") != "pulls":
        raise input_error("only the pulls have more than one 'page'", "Remove it")
    common = ScanPlotOptions(**{key: value for key, value in looks.items() if key in ScanPlotOptions.__annotations__})
    if entry.view:
        looks["variable"] = _variable_shown(entry, jobs, several(looks.pop("var", ()), looks.get("variable", ())))
    if entry.analysis == "scan" or entry.view:
        drawn, by, groups = len(jobs), entry.call.get("by"), entry.call.get("groups")
        if (by or groups) and (common.labels or common.colours):
            drawn += len(breakdown(model, variables, by, groups).models)
        check_curve(common, bool(entry.call.get("toys")))
        common.check(drawn, 1 if entry.view else len(variables), [name for job in jobs for name in job.model.columns])
    return looks


def _variable_shown(entry: Entry, jobs: Sequence[Job], given: Sequence[str]) -> str:
    """The one quantity of results side by side."""
    model, published = jobs[0].model, entry.looks.get("published", {})
    known = _fit_rows(jobs[0]) if entry.analysis == "fit" else [model.quantity(v).name for v in several(*entry.subject)]
    if entry.analysis == "scan" and len(known) > 1:
        raise input_error(f"'{entry.view}' cannot show a scan in two variables", "Scan one")
    if len(given or known) > 1:
        raise input_error(f"'{entry.view}' shows one quantity, and not several", "Name it, as in 'variable: NAME'")
    require(name := model.canonical((given or known)[0]), known, f"the result has no interval of '{name}'")
    for other in jobs[1:]:
        check_compared(model, other.model, [name], f"compare {other.combination.targets[0]}")
    if published and name in model.blind:
        raise input_error(f"{name} is blind, and a 'published' value beside it would reveal the offset", "Remove it")
    for label, text in published.items():
        printed_value(label, text, model.quantity(name).unit)
    return name
