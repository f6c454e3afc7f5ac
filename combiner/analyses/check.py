"""What is wrong or suspicious in the input."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Unpack

from combiner.analyses.blind import only_parameters
from combiner.analyses.catalogue.pdg import PdgComparison
from combiner.analyses.context import Context, analysis
from combiner.analyses.minimum import minimum_warnings
from combiner.analyses.pictures import Tabulated, plot_tables, tables_of
from combiner.analyses.planned import Planning
from combiner.analyses.results import Result, figure_method
from combiner.errors import Location, Problem, listed
from combiner.model.checks import no_effect_warnings
from combiner.model.model import Model
from combiner.model.shared_errors import unshared_source_remarks
from combiner.notices import Notice, Remark
from combiner.posterior.priors import prior_warnings, read_priors
from combiner.render.blocks import Table, TextBlock
from combiner.render.lazy import Figure
from combiner.render.numbers import counted
from combiner.render.options import FigureKeywords

_LEFT_OPEN = ("unmet-need", "flat-direction", "runaway", "vanishing-divisor")


@dataclass(frozen=True)
class Finding:
    """One mistake in the input.

    file, line: where it is, as far as that is known.
    cause: what is wrong.
    remedy: how to correct it.
    """

    file: str | None
    line: int | None
    cause: str
    remedy: str

    def as_problem(self) -> Problem:
        return Problem(self.cause, self.remedy, Location(self.file, self.line) if self.file else None)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Check(Result):
    """The outcome of `check`: the mistakes in the input, and a summary of its content.

    ok: whether the input has no mistakes. It may still have `warnings`.
    problems: the mistakes.
    measurements: the ids of the measurements.
    observables: the number of observables.
    parameters: the names of the fitted parameters.
    fixed: the values of the fixed parameters.
    parameterisations: for each parameterisation that was checked on its own, its number of entries of each kind.
    tables: each tabulated likelihood with its interpolation, unless it depends on a blind parameter.
    pdg: the comparison with the PDG's listings, for each observable that was compared.
    pdg_edition: the edition of those listings.
    """

    kind: str = "check"
    ok: bool = True
    problems: tuple[Finding, ...] = ()
    measurements: tuple[str, ...] = ()
    observables: int = 0
    parameters: tuple[str, ...] = ()
    fixed: dict[str, float] = field(default_factory=dict)
    parameterisations: dict[str, dict[str, int]] = field(default_factory=dict)
    tables: dict[str, Tabulated] = field(default_factory=dict)
    pdg: dict[str, PdgComparison] = field(default_factory=dict)
    pdg_edition: str | None = None

    @figure_method
    def plot(self, **options: Unpack[FigureKeywords]) -> Figure:
        """Return a figure of each tabulated likelihood with its interpolation. Raises `InputError` if there is none.

        >>> curve = {"table": [[x, x**2] for x in range(-3, 4)], "holds": "chi2", "theory": "a"}
        >>> figure = combiner.check(combiner.Measurement("m", parameters={"a": {}}, observables={"x": curve})).plot()
        """

        return plot_tables(self.tables, self.blind, **options)

    def _text(self) -> list[TextBlock]:
        if not self.ok:
            return ["\n".join(str(finding.as_problem()) for finding in self.problems)]
        lines = []
        if self.measurements:
            counts = {"measurements": len(self.measurements), "observables": self.observables}
            lines += [self.title, counted(counts | {"parameters": len(self.parameters)})]
            if self.parameters:
                lines.append(f"Fitted: {listed(self.parameters)}")
            if self.fixed:
                lines.append(f"Fixed: {listed(self.fixed)}")
        lines += [f"{name}: {counted(counts)}" for name, counts in self.parameterisations.items()]
        tables = []
        if self.pdg:
            rows = [[key, entry.pdg_id, entry.ours, entry.listed or ""] for key, entry in self.pdg.items()]
            tables.append(Table(["observable", "PDG identifier", "ours", "listed"], rows))
            compared = f"{self.pdg_edition}: {counted({'observables': len(rows)})}"
            lines.append(f"Compared with the PDG's listings of {compared}, and no value or error differs.")
        but = f", but {counted({'warnings': len(self.warnings)})}" if self.warnings else ""
        return [*tables, "\n".join([*lines, f"No problems{but}."])]


def _about_the_input(model: Model, notices: Iterable[Notice]) -> Iterator[Notice]:
    """A measurement that is written for a combination is not at fault for what it leaves open when checked alone."""
    paper, *others = model.papers
    is_part = not others and (paper.needs or model.columns.keys() - paper.parameters.keys())
    is_open = False
    for notice in notices:
        if is_part and notice.code in _LEFT_OPEN:
            is_open = True
        elif notice.code == "stand-in" or (notice.code == "corrected-input" and not others):
            yield Remark(notice.code, notice)
        else:
            yield notice
    if is_open:
        needs = f" It needs other measurements of {listed(paper.needs)}." if paper.needs else ""
        yield Remark("part-of-combination", f"On its own, {paper.id} does not determine all its parameters.{needs}")


@analysis(blind=only_parameters)
def check(context: Context) -> Check:
    model, planning = context.model, Planning(context)
    minima = planning.anywhere()
    priors = [prior.on_circle(minima.space) for prior in read_priors(model)]
    for prior in priors:
        prior.check(minima.space)
    return Check(
        measurements=model.measurements,
        observables=len(model.observables),
        parameters=tuple(model.columns),
        fixed=dict(model.fixed),
        tables=tables_of(model),
        warnings=(
            *_about_the_input(model, planning.about_data(minimum_warnings(minima))),
            *planning.remarks,
            *no_effect_warnings(model),
            *unshared_source_remarks(model),
            *prior_warnings(model, priors, minima.space),
        ),
    )
