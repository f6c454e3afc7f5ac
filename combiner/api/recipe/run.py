"""Making a report: each entry's result, its figure or table, and the page."""

import base64
import copy
import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from combiner.analyses.blind import only_parameters
from combiner.analyses.context import Context, Supply, analysis, supplied_by
from combiner.analyses.fit.tables import FIT_SHEETS
from combiner.analyses.report.default import default_recipe
from combiner.analyses.report.folder import INDEX, Folder, Shelf, key_of
from combiner.analyses.report.result import Report
from combiner.analyses.report.text import headline, input_correlations, summary, variant
from combiner.analyses.results import Result, json_adapter
from combiner.analyses.saved import result_classes
from combiner.analyses.scan.result import Scan
from combiner.api.plotting import plot
from combiner.api.recipe.entries import Recipe, as_file, recipe_files
from combiner.api.recipe.keys import FIGURE_FORMATS, VIEWS
from combiner.api.recipe.plan import Job, Plan, Planner
from combiner.arguments import option_text
from combiner.errors import CombinerError, InputError, input_error, listed, require
from combiner.groups import grouped
from combiner.minima.search import Minima
from combiner.model.model import Model
from combiner.notices import Failure, Notice, collecting_warnings
from combiner.render.blocks import TextBlock, as_text
from combiner.render.page import Section, image, page
from combiner.render.style import figure_bytes, style_settings
from combiner.settings import Progress, Settings
from combiner.version import __version__


class _Shared(Supply):
    """Each likelihood is searched and compiled once, and each run of toys has a store of its own in `toys`.

    Every analysis starts from the minima as they were found, so no entry depends on which others have run.
    """

    def __init__(self, toys: Path | None) -> None:
        self._toys = toys
        self._found: dict[tuple[str, int, int | None], Minima] = {}

    def minima(self, model: Model, settings: Settings) -> Minima:
        if (key := (model.digest, settings.seed, settings.starts)) not in self._found:
            self._found[key] = Minima(model, settings)
        return self._found[key].copy_for(model)

    def for_toys(self, settings: Settings, run: Sequence[Any]) -> Settings:
        if settings.store is not None or self._toys is None:
            return settings
        return replace(settings, store=self._toys / key_of(run, settings.seed, settings.starts, settings.search)[:16])


@dataclass
class _Outcome:
    """What became of an entry. `results` are those of its jobs, and `shown` is the one that it saves."""

    plan: Plan
    state: str = "unchanged"
    results: list[Any] = field(default_factory=list)
    shown: Any = None
    files: list[str] = field(default_factory=list)
    images: list[str] = field(default_factory=list)
    warnings: list[Notice] = field(default_factory=list)
    excuse: str = ""


@analysis(blind=only_parameters, throws_toys=True)
def report(
    context: Context,
    methods: type,
    recipe: Recipe | None,
    folder: str | os.PathLike[str] | None,
    form: str,
    command: str | None,
    *,
    variables: Sequence[str],
    style: str | None,
    corner: str | None,
) -> Report:
    """`methods` is the class `Combination`."""
    style_settings(style)
    require(form, FIGURE_FORMATS, f"'{form}' is not a format of figures")
    settings, files = context.settings, recipe_files(context.model) if recipe is None else [as_file(recipe)]
    if files and variables:
        raise input_error("the report has a recipe, whose entries name their own variables", "Leave these out")
    if settings.part:
        raise input_error(f"a report needs all toys, and cannot take {option_text('part')}", "Leave it out")
    call = context.load_call(seed=settings.seed, starts=settings.starts)
    arguments = [*map(repr, variables), *([] if recipe is None else [f"recipe={recipe!r}"])]
    command = command or f"combiner.{call}.report({', '.join(arguments)})"
    toys = Path(settings.store) if settings.store else None if folder is None else Path(folder, "toys")
    looks = {key: value for key, value in (("style", style), ("corner", corner)) if value}
    with supplied_by(_Shared(toys)):
        chosen = files or [as_file(default_recipe(replace(context, searches={}), variables))]
        plans = Planner(context, methods, looks, form).plans(chosen)
        shelf = (
            Shelf()
            if folder is None
            else _opened(Path(folder), plans, " + ".join(Path(t).name for t in context.targets))
        )
        outcomes = [_make(plan, shelf, settings) for plan in plans]
    result = _composed(context, outcomes, command, names_entries=bool(files))
    shelf.write(INDEX, result.html.encode())
    return result if folder is None else replace(result, files={o.plan.entry.name: tuple(o.files) for o in outcomes})


def _opened(folder: Path, plans: Sequence[Plan], owner: str) -> Folder:
    outputs = {INDEX: key_of([(plan.entry.name, plan.key) for plan in plans])}
    for plan in (plan for plan in plans if plan.jobs):
        saved = plan.key if plan.entry.analysis == "table" else plan.jobs[0].key
        outputs |= zip(plan.files, (saved, plan.key), strict=True)
    return Folder(
        folder, outputs, {key for plan in plans for key in (plan.key, *(job.key for job in plan.jobs))}, owner
    )


def _make(plan: Plan, shelf: Shelf, settings: Settings) -> _Outcome:
    """Whatever goes wrong here stays with this entry."""
    entry, outcome = plan.entry, _Outcome(plan)

    def progress(task: str, done: int, total: int | None) -> None:
        if settings.progress:
            settings.progress(f"{entry.name}: {task}", done, total)

    try:
        if plan.left_out:
            raise plan.left_out
        with entry.located():
            _fit_and_draw(outcome, shelf, progress)
    except Exception as error:
        causes = [problem.cause for problem in getattr(error, "problems", ())]
        text = str(error) if isinstance(error, CombinerError) else f"{type(error).__name__}: {error}"
        if causes and entry.own.get("optional"):
            outcome.state, outcome.excuse = "left out", f"Left out: {'; '.join(causes)}."
        else:
            text = text if isinstance(error, InputError) else f"{entry.at()}: the entry '{entry.name}' failed. {text}"
            outcome.state, outcome.excuse = "failed", f"Failed: {text}"
            outcome.warnings.append(Failure("report-part-failed", text))
    return outcome


def _fit_and_draw(outcome: _Outcome, shelf: Shelf, progress: Progress) -> None:
    plan, entry = outcome.plan, outcome.plan.entry

    def write(name: str, content: bytes) -> None:
        if shelf.write(name, content) and outcome.state == "unchanged":
            outcome.state = "drawn"
        outcome.files.append(name)

    def result_of(job: Job) -> Result:
        """A new result is read back as a kept one is, so that both give the same figure."""
        if job.result is not None:
            return job.result
        if (kept := shelf.recall(job.key)) is None:
            result = job.run(progress=progress)
            failures = [warning for warning in result.warnings if isinstance(warning, Failure)]
            shelf.keep(job.key, kept := {"result": result.to_dict(), "failures": failures})
            outcome.state = "fitted"
        result = json_adapter(result_classes()[kept["result"]["kind"]]).validate_python(kept["result"])
        warnings = (Failure(own.code, own) if own in kept["failures"] else own for own in result.warnings)
        return replace(result, warnings=tuple(warnings))  # type: ignore[no-any-return]

    outcome.results.append(main := result_of(plan.jobs[0]))
    table = _table(plan, main) if entry.is_table else None
    outcome.shown = table if entry.analysis == "table" else main
    outcome.warnings += (table or main).warnings
    write(plan.files[0], f"{outcome.shown.to_json()}\n".encode())
    if table:
        if plan.form != "bibtex":
            outcome.warnings = [warning for warning in outcome.warnings if warning.code != "no-reference"]
        write(
            plan.files[1], (f"{as_text(table.tables)}\n" if plan.form == "text" else getattr(table, plan.form)).encode()
        )
        return
    for job in plan.jobs[1:]:
        outcome.results.append(other := result_of(job))
        outcome.warnings += [warning.about(other.title) for warning in other.warnings]
    if (drawing := shelf.recall(plan.key)) is None:
        shelf.keep(plan.key, drawing := _drawing(plan, outcome.results, isinstance(shelf, Folder)))
    outcome.warnings += [Notice(*warning) for warning in drawing["warnings"]]
    outcome.images.append(image(drawing["svg"], entry.own.get("heading", entry.name)))
    write(plan.files[1], base64.b64decode(drawing["file"]))


def _table(plan: Plan, result: Any) -> Any:
    """What `Combination.table` makes of a fit that is at hand."""
    if result.kind == "table":
        return result
    combination = copy.copy(plan.jobs[0].combination)
    combination.fit = lambda **options: result
    return combination.table(**plan.entry.looks, **plan.entry.call)


def _drawing(plan: Plan, results: Sequence[Result], for_file: bool) -> Mapping[str, Any]:
    warnings: list[Notice] = []
    views: dict[str, Any] = {view: view == plan.entry.view for view in VIEWS}
    with collecting_warnings(warnings):
        figure = plot(*results, **views, **plan.entry.looks)
        content = figure_bytes(figure, plan.form) if for_file else b""
        svg = content if for_file and plan.form == "svg" else figure_bytes(figure, "svg")
    found = [(warning.code, warning) for warning in dict.fromkeys(warnings)]
    return {"file": base64.b64encode(content).decode(), "svg": svg.decode(), "warnings": found}


def _composed(context: Context, outcomes: Sequence[_Outcome], command: str, names_entries: bool) -> Report:
    """The page has each warning once. Those of an optional entry stand in its section, unless they are failures."""
    model, said = context.model, set[str]()
    entries_with = grouped(
        (warning, outcome.plan.entry.name)
        for outcome in outcomes
        for warning in dict.fromkeys(outcome.warnings)
        if isinstance(warning, Failure) or not outcome.plan.entry.own.get("optional")
    )
    warnings = [
        warning.about(listed(names, 4))
        if names_entries and warning.code != "report-part-failed" and warning not in model.warnings
        else warning
        for warning, names in entries_with.items()
    ]
    sections = [Section("Warnings", warnings)] if warnings else []
    for outcome in outcomes:
        own = outcome.plan.entry.own
        blocks = [*([own["notes"]] if "notes" in own else []), *_blocks(outcome, model.title, said)]
        blocks += [f"Warning: {text}" for text in dict.fromkeys(outcome.warnings) if text not in entries_with]
        title = own.get("heading", outcome.plan.entry.name)
        sections.append(Section(title, blocks, outcome.images, own.get("folded", False)))
    results = [o.results[0] for o in outcomes if o.results and "target" not in o.plan.entry.own]
    scan = next((own for own in results if isinstance(own, Scan) and len(own.variables) == 1), None)
    origin = f"combiner {__version__}, seed {context.settings.seed}, digest of the inputs {model.digest}"
    html = page(model.title, headline(model, scan, results), sections, command, origin)
    return Report(
        warnings=tuple(warnings),
        remarks=next((own.remarks for own in results if own.kind == "fit" and not names_entries), ()),
        variable=scan.variables[0] if scan else "",
        command=command,
        results={o.plan.entry.name: json.loads(o.shown.to_json()) for o in outcomes if o.shown},
        html=html,
        entries={outcome.plan.entry.name: outcome.state for outcome in outcomes},
    )


def _blocks(outcome: _Outcome, title: str, said: set[str]) -> list[TextBlock]:
    """The text of an entry's results, unless an earlier entry has `said` it."""
    entry, blocks = outcome.plan.entry, list[TextBlock]()
    if outcome.shown and (entry.model or "target" in entry.own):
        blocks += variant(outcome.shown, title)
    if outcome.shown and entry.looks.get("show") == "input-correlations":
        blocks += input_correlations(outcome.plan.jobs[0].model)
    elif outcome.shown and entry.analysis == "table":
        blocks += [*outcome.shown.tables, *outcome.shown.remarks]
    elif outcome.shown and entry.looks.get("show", "results") != "results":
        blocks += FIT_SHEETS[entry.looks["show"]](outcome.shown).tables
    else:
        for job, result in zip(outcome.plan.jobs, outcome.results, strict=False):
            blocks += [] if job.key in said else summary(result, title if result is outcome.shown else "")
            said.add(job.key)
    return [*blocks, *filter(None, [outcome.excuse])]
