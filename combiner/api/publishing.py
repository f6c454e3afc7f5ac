"""The methods of a combination that make material for a paper, and overlays of results."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Unpack, cast

from combiner.analyses.results import Result, origin
from combiner.api.base import Loaded
from combiner.api.results import Presentable, Scan, Sheets, chosen
from combiner.atomic import write_output
from combiner.errors import input_error
from combiner.output.blocks import TextBlock
from combiner.output.tables import FIT_SHEETS, MODEL_SHEETS
from combiner.settings import Overrides

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from combiner.api.combination import Combination


@dataclass(frozen=True, kw_only=True, eq=False)
class ReportResult(Result):
    """`html` is the page, and `results` holds the JSON of each result on it."""

    kind: str = "report"
    variable: str
    command: str
    results: dict[str, dict[str, Any]]
    html: str


class Report(Presentable, ReportResult):
    """One self-contained page on a combination."""

    def blocks(self) -> list[TextBlock]:
        return [f"{self.title}\nA report on {self.variable}: {', '.join(self.results)}"]

    def write(self, path: str | os.PathLike[str]) -> None:
        """Write the page. `save` writes JSON, as for every result."""
        write_output(path, self.html)


class Publishing(Loaded):
    """Part of `Combination`."""

    def table(self, show: str = "results", **options: Any) -> Sheets:
        """A table as text, LaTeX, Markdown and CSV.

        show: `inputs`, `input-correlations`, `theory` or `references`, which need no fit, or `results`, `correlation`,
            `pulls` or `chi2`.
        options: those of `fit`, such as `intervals=True`.
        """
        chosen(show, FIT_SHEETS | MODEL_SHEETS, "table")
        if show in FIT_SHEETS:
            return cast("Combination", self).fit(**options).table(show)
        if given := [name for name, value in options.items() if value]:
            raise input_error(f"the table of {show} needs no fit, so '{given[0]}' has no effect", "Leave it out")
        source = Result(kind="table", warnings=self.model.warnings, **origin(self.model, self.settings))
        return Sheets.made(show, MODEL_SHEETS[show](self.model), self._present(Presentable, source))

    def report(
        self,
        *variables: str,
        style: str | None = None,
        corner: str | None = None,
        command: str | None = None,
        **settings: Unpack[Overrides],
    ) -> Report:
        """Scans, contours, intervals, diagnostics, inputs and references, as one HTML page.

        variables: what to report on, then what to draw its contours against. By default the first parameter that a
            target gives a `published` value, else the one that most observables depend on, against two widely shared
            parameters that are correlated with it.
        style, corner: of the figures.
        command: what the page says made it; by default this call.
        """
        from combiner.api.reporting import Draft, main_variable
        from combiner.output.figures.style import style_settings

        style_settings(style)
        names = list(dict.fromkeys(self.model.quantity(text).name for text in variables or [main_variable(self.model)]))
        command = command or self._call(variables, settings)
        draft = Draft(cast("Combination", self), {"style": style, "corner": corner}, dict(settings))
        html = draft.compose(names, command)
        result = ReportResult(
            **origin(self.model, replace(self.settings, **settings)),
            warnings=tuple(draft.warnings),
            variable=names[0],
            command=command,
            results={key: result.to_dict() for key, result in draft.results.items()},
            html=html,
        )
        return self._present(Report, result, variables=variables, style=style, corner=corner)

    def _call(self, variables: Sequence[str], overrides: Overrides) -> str:
        settings = replace(self.settings, **overrides)
        keywords = vars(self.options) | {"seed": settings.seed, "starts": settings.starts}
        arguments = [*map(repr, self.targets), *(f"{key}={value!r}" for key, value in keywords.items() if value)]
        return f"combiner.load({', '.join(arguments)}).report({', '.join(map(repr, variables))})"


def plot(*results: Presentable, ax: Any = None, **options: Any) -> "Figure":
    """Draw one result of any kind, or several scans over each other. The options are those of the result's `plot`."""
    scans = [result for result in results if isinstance(result, Scan)]
    if scans and len(scans) == len(results):
        from combiner.output.figures.scans import plot_scans

        return plot_scans(scans, ax, **options)
    if len(results) != 1:
        raise input_error("only scans can be drawn over each other", "Give one result, or scans of the same variables")
    if not hasattr(results[0], "plot"):
        raise input_error(
            f"a result of the kind '{results[0].kind}' has no figure", "Give a scan, a fit or a diagnostic"
        )
    return results[0].plot(**options, **({} if ax is None else {"ax": ax}))
