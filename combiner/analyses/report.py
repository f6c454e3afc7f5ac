"""A report: the results that go into it, and the page that they make."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from combiner.analyses.blind import only_parameters
from combiner.analyses.captions import changes, conventions
from combiner.analyses.compatibility import compatibility
from combiner.analyses.context import Context, analysis
from combiner.analyses.fit.fit import Fit, fit
from combiner.analyses.fit.tables import FIT_SHEETS
from combiner.analyses.graph import graph
from combiner.analyses.impact import impact
from combiner.analyses.prediction import predict
from combiner.analyses.projection import project
from combiner.analyses.results import Result, printed
from combiner.analyses.scan.result import Scan
from combiner.analyses.scan.scan import scan
from combiner.atomic import write_output
from combiner.errors import CombinerError, input_error
from combiner.model.model import Model
from combiner.notices import Failure, Notice, collecting_warnings
from combiner.render.blocks import TextBlock
from combiner.render.inputs import MODEL_SHEETS, input_correlation_matrices
from combiner.render.intervals import quote_piece
from combiner.render.numbers import percent, unit_name
from combiner.render.page import Section, image, page
from combiner.render.provenance import checking_lines, status_lines
from combiner.render.style import style_settings

_PARTNERS = 2
_CELLS = 40
_MORE_DATA = 4
_MOST_MATRICES_OPEN = 4
_FIT_SECTIONS = {"correlation": "Correlations", "pulls": "Pulls", "chi2": "Chi2 by measurement"}


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Report(Result):
    """One self-contained web page on a combination.

    variable: the parameter of interest.
    command: the command that makes this report.
    results: the JSON of each result on the page.
    html: the page.
    """

    kind: str = "report"
    variable: str
    command: str
    results: dict[str, dict[str, Any]]
    html: str

    def _text(self) -> list[TextBlock]:
        return [f"{self.title}\nThe report on {self.variable} contains: {', '.join(self.results)}"]

    def write(self, path: str | os.PathLike[str]) -> None:
        """Write the page. `save` writes JSON, as for every result. Raises `InputError` if the file cannot be written.

        >>> mass = {"mass": {"value": "125.1 ± 0.2", "theory": "m"}}
        >>> combiner.load(combiner.Measurement("mine", parameters={"m": {}}, observables=mass)).report().write("m.html")
        """
        write_output(path, self.html)


@analysis(blind=only_parameters)
def report(
    context: Context, command: str | None, *, variables: Sequence[str], style: str | None, corner: str | None
) -> Report:
    style_settings(style)
    model = context.model
    names = list(dict.fromkeys(model.quantity(text).name for text in variables or [main_variable(model)]))
    call = context.load_call(seed=context.settings.seed, starts=context.settings.starts)
    command = command or f"combiner.{call}.report({', '.join(map(repr, variables))})"
    draft = Draft(context, {"style": style, "corner": corner})
    html = draft.compose(names, command)
    results = {key: result.to_dict() for key, result in draft.results.items()}
    return Report(
        warnings=tuple(draft.warnings),
        remarks=draft.results["fit"].remarks,
        variable=names[0],
        command=command,
        results=results,
        html=html,
    )


def main_variable(model: Model) -> str:
    if model.main_parameter is None:
        raise input_error("every parameter is fixed, so there is nothing to report on", "Free one, or use fit")
    return model.main_parameter


def partners(model: Model, fit: Fit, name: str) -> list[str]:
    """The parameters that matter most to one: by their correlation with it, times the measurements that share them."""
    names = list(fit.parameters)
    if name not in names:
        return []
    sharing = [len(model.constraining(other)) for other in names]
    order = np.argsort(-np.nan_to_num(np.abs(fit.correlation[names.index(name)])) * sharing, kind="stable")
    return [names[i] for i in order if names[i] != name and fit.parameters[names[i]].error][:_PARTNERS]


@dataclass
class Draft:
    """A report in the making. A part that the combination does not allow says why, and the rest goes on."""

    context: Context
    looks: dict[str, Any]
    results: dict[str, Any] = field(default_factory=dict)
    sections: list[Section] = field(default_factory=list)
    warnings: list[Notice] = field(default_factory=list)

    def compose(self, variables: Sequence[str], command: str) -> str:
        """Run everything for the first variable, with contours against the others, and return the page."""
        context, name = self.context, variables[0]
        derive = [text for text in variables if text not in context.model.columns]
        best = self._keep("fit", fit(context, intervals=True, derive=derive))
        curve = self._keep("scan", scan(context, [name]))
        others = list(variables[1:]) or partners(context.model, best, name)
        with collecting_warnings(self.warnings):
            self._scans(curve, others)
            self.sections.append(Section("Intervals", _untitled(best)))
            for key, title in _FIT_SECTIONS.items():
                with self._optional(title):
                    images = [self._image(best, title, show=key)]
                    self.sections.append(Section(title, FIT_SHEETS[key](best).tables, images, folded=True))
            self._diagnostics(best, name)
        for key in ("inputs", "theory", "references"):
            sheet = MODEL_SHEETS[key](context.model)
            self.sections.append(Section(key.title(), sheet.tables))
            self.warnings += sheet.warnings
            if key == "inputs":
                self.sections.append(_input_correlations(context.model))
        self.warnings = list(dict.fromkeys(self.warnings))
        first = [Section("Warnings", self.warnings)] if self.warnings else []
        origin = f"combiner {best.version}, seed {best.seed}, digest of the inputs {best.digest}"
        headline = [
            *_headline(curve),
            *(text for text in curve.remarks if text in best.remarks),
            *status_lines(context.model),
            *checking_lines(context.model),
        ]
        return page(best.title, headline, first + self.sections, command, origin)

    def _keep(self, key: str, result: Any) -> Any:
        self.results[key] = result
        self.warnings += result.warnings
        return result

    def _image(self, result: Any, description: str, **options: Any) -> str:
        return image(result.plot(**self.looks, **options), description)

    def _scans(self, scan: Scan, others: Sequence[str]) -> None:
        name = scan.variables[0]
        self.sections.append(Section("Scan", _untitled(scan), [self._image(scan, f"1-CL against {name}")]))
        if others:
            with self._optional("Contours"):
                self.sections.append(self._contours(name, others))
        if along := [other for other in others if other in scan.nuisances]:
            words = f"The values that these parameters take at each value of {name}."
            self.sections.append(Section("Nuisance parameters", [words], [self._image(scan, words, nuisances=along)]))

    def _contours(self, name: str, others: Sequence[str]) -> Section:
        images = []
        for other in others:
            plane = self._keep(f"contours {other}", scan(self.context, [name, other], points=_CELLS))
            images.append(self._image(plane, f"Contours in {name} and {other}"))
        words = f"The contours come from a profile-likelihood scan on a grid of {_CELLS} x {_CELLS} points."
        return Section("Contours", [words], images)

    def _diagnostics(self, fit: Fit, name: str) -> None:
        context, worst = self.context, max(fit.pulls, key=lambda key: abs(fit.pulls[key]))
        self._study("Impact", partial(impact, context, name))
        self._study("Compatibility", partial(compatibility, context, name))
        words = f"The expected result if every measurement had {_MORE_DATA} times as much data."
        self._study("Projection", partial(project, context, name, luminosity={"*": _MORE_DATA}), words, folded=True)
        words = "The observable with the largest pull is compared with its prediction from all the others."
        self._study("Prediction", partial(predict, context, worst), words)
        self._study("Graph", partial(graph, context), folded=True)

    def _study(self, title: str, run: Callable[[], Any], *words: str, folded: bool = False) -> None:
        with self._optional(title):
            # What holds only for this study is said beside it, and not at the top of the page.
            result = self.results[title.lower()] = run()
            own = [f"Warning: {warning}" for warning in result.warnings if warning not in self.warnings]
            self.warnings += [warning for warning in result.warnings if isinstance(warning, Failure)]
            blocks = [*words, *_untitled(result), *own]
            self.sections.append(Section(title, blocks, [self._image(result, title)], folded))

    @contextmanager
    def _optional(self, title: str) -> Iterator[None]:
        try:
            yield
        except CombinerError as error:
            causes = [problem.cause for problem in getattr(error, "problems", ())]
            self.sections.append(Section(title, [f"Left out: {'; '.join(causes) or str(error).rstrip('.')}."]))
            if not causes:
                self.warnings.append(Failure("report-part-failed", f"{title} is left out: {error}"))


def _input_correlations(model: Model) -> Section:
    tables = input_correlation_matrices(model)
    words = "There is one matrix for each error source. Errors that are not listed are uncorrelated."
    blocks: list[TextBlock] = [words, *tables] if tables else ["No errors of the inputs are correlated."]
    return Section("Input correlations", blocks, folded=len(tables) > _MOST_MATRICES_OPEN)


def _untitled(result: Any) -> list[TextBlock]:
    """A result's summary without the combination's title, which heads the page."""
    first, *rest = printed(result)
    return [first.removeprefix(f"{result.title}\n") if isinstance(first, str) else first, *rest]


def _headline(scan: Scan) -> list[str]:
    name, piece = scan.variables[0], scan.headline
    assert piece is not None
    value = f"{name} = {quote_piece(piece, unit_name(scan.labels[name].unit))}"
    value = f"Every value of {name} is allowed" if piece.whole_turn else value
    local = [line for line in conventions(scan, scan.local) if line not in conventions(scan)]
    return [", ".join([f"{value} at {percent(piece.cl)} CL (Prob)", *changes(scan)]), *local]
