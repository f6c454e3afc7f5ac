"""Tables of a fit or of its inputs, as results."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from combiner.analyses.blind import only_parameters
from combiner.analyses.captions import changes, conventions
from combiner.analyses.context import Context, analysis
from combiner.analyses.fit.tables import FIT_SHEETS
from combiner.analyses.results import Result, stamped
from combiner.arguments import one_of, option_text
from combiner.errors import input_error
from combiner.notices import Remark, collecting_warnings, without_effect
from combiner.render.bibtex import bibliography
from combiner.render.blocks import Cell, Table, TableContent, TextBlock
from combiner.render.inputs import MODEL_SHEETS
from combiner.render.latex import as_latex
from combiner.render.typeset import as_csv, as_markdown
from combiner.render.units import Units, check_units, model_in_units


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Sheets(Result):
    """A table as text, LaTeX, Markdown and CSV.

    show: which table this is, such as `results`.
    tables: its cells as plain text. A wide table comes in several parts.
    latex, markdown, csv: the text of a whole file in each format.
    bibtex: the text of a BibTeX file, for the table of references only.
    """

    kind: str = "table"
    show: str
    tables: tuple[Table, ...]
    latex: str
    markdown: str
    csv: str
    bibtex: str = ""

    def _text(self) -> list[TextBlock]:
        return list(self.tables)


@dataclass(frozen=True)
class Caption:
    """A user's own caption, with mathematics between dollar signs, and the key by which LaTeX refers to the table."""

    text: str | None = None
    label: str | None = None

    def __post_init__(self) -> None:
        if self.label is not None and not re.fullmatch(r"[\w:./+-]+", self.label, re.ASCII):
            raise input_error(f"'{self.label}' cannot be a LaTeX label", "Use letters, digits and : . / + - _")

    def title(self, own: str, notes: list[str], source: Result) -> str:
        """Our title with its notes, or else the user's, with what no table of this result may leave unsaid."""
        if self.text is None:
            rest = "".join(f". {note}" for note in notes)
            typeset = getattr(own, "latex", None)
            return Cell(own + rest, typeset + rest if typeset and "$" not in rest else None)
        marks = {"BLIND": source.blind, "Projection": source.is_projection, "LOCAL": getattr(source, "local", None)}
        text = " ".join([self.text, *(f"[{mark}]" for mark, holds in marks.items() if holds)])
        return Cell(text, text)


def needs_fit(show: str, units: Units | None, options: Mapping[str, Any]) -> bool:
    """Whether a table is made from a fit. Any other table refuses the options of a fit."""
    check_units(show, units)
    one_of(show, FIT_SHEETS | MODEL_SHEETS, "table")
    given = [name for name, value in options.items() if value]
    if given and show in MODEL_SHEETS:
        raise input_error(f"the table of {show} needs no fit, so {option_text(given[0])} has no effect", "Leave it out")
    return show in FIT_SHEETS


def with_idle_options(table: Sheets, options: Mapping[str, Any]) -> Sheets:
    """A table, with a warning of each option of its fit that it does not show."""
    idle = ["var", "toys", "method", "derive", "intervals", "unfold"]
    if table.show == "results":
        idle = [] if options.get("method") else ["toys"] if options.get("intervals") else ["toys", "unfold"]
    elif table.show == "correlation" and options.get("var"):
        idle = ["toys", "method", "intervals", "unfold"]
    found = without_effect(filter(options.get, idle), f"the table of {table.show} does not show what it adds")
    return replace(table, warnings=table.warnings + found)


@analysis(blind=only_parameters)
def input_table(context: Context, show: str, units: Units | None, caption: Caption) -> Sheets:
    source = replace(context.provenance({}), warnings=context.model.warnings)
    result = sheets(
        show, MODEL_SHEETS[show](model_in_units(context.model, units) if units else context.model), source, caption
    )
    if show != "references":
        return result

    bibtex, warnings = bibliography(context.model)
    return replace(result, bibtex=bibtex, warnings=(*result.warnings, *warnings))


def sheets(show: str, sheet: TableContent, source: Result, caption: Caption) -> Sheets:
    """A table of a result. The caption names the combination, and all that sets the result apart from its plain one."""

    local = getattr(source, "local", None)
    notes = [", ".join([source.title, *changes(source)])]
    if show not in MODEL_SHEETS:
        notes += conventions(source, local)
    tables = [replace(table, title=caption.title(table.title or "", notes, source)) for table in sheet.tables[:1]]
    tables += sheet.tables[1:]
    warnings = [*source.warnings, *sheet.warnings]
    with collecting_warnings(warnings):
        latex = as_latex(tables, caption.label)
    if local:
        warnings.append(Remark("local-result", notes[-1]))
    records = sheet.records
    if source.blind:  # CSV has no caption
        records = [[*records[0], "blind"], *([*record, " ".join(source.blind)] for record in records[1:])]
    markdown, csv = as_markdown(tables), as_csv(records)
    result = Sheets(show=show, tables=tuple(tables), latex=latex, markdown=markdown, csv=csv, warnings=tuple(warnings))
    return stamped(replace(result, remarks=source.remarks + result.remarks), source)
