"""Results that can print, plot and save themselves."""

import json
import os
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, fields, replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

from pydantic import TypeAdapter, ValidationError

from combiner.analyses.fit import FitResult
from combiner.analyses.results import RESULT_FORMAT, Result
from combiner.analyses.scan import ScanResult
from combiner.atomic import write_output
from combiner.errors import Location, input_error, listed, suggestion
from combiner.notices import Notice
from combiner.output.blocks import Table, TextBlock, as_html, as_text
from combiner.output.summaries import conventions, fit_summary, scan_summary
from combiner.output.tables import FIT_SHEETS, Sheet, changes

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_adapter: Any = cache(TypeAdapter)


class Presentable(Result):
    """Mixed into a result's class, before it: `class Fit(Presentable, FitResult)`. `blocks` says what it shows."""

    kinds: ClassVar[dict[str, type["Presentable"]]] = {}

    def __init_subclass__(cls) -> None:
        Presentable.kinds[cls.kind] = cls  # type: ignore[misc]

    @classmethod
    def of(cls, result: Result, **changes: Any) -> Self:
        return cls(**{field.name: getattr(result, field.name) for field in fields(result)} | changes)

    def blocks(self) -> list[TextBlock]:
        """The summary, as paragraphs and tables."""
        raise NotImplementedError

    def to_json(self) -> str:
        """Strict JSON: what is not finite is null."""
        return _adapter(type(self)).dump_json(self).decode()

    def to_dict(self) -> dict[str, Any]:
        return json.loads(self.to_json())

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the JSON that `load_result` opens."""
        write_output(path, self.to_json() + "\n")

    def __repr__(self) -> str:
        return as_text(self._with_warnings())

    def _repr_html_(self) -> str:
        return as_html(self._with_warnings())

    def _with_warnings(self) -> list[TextBlock]:
        return [*self.blocks(), *(f"Warning: {warning}" for warning in self.warnings)]


@dataclass(frozen=True, kw_only=True, eq=False)
class SheetsResult(Result):
    """`tables` holds the table `show` as plain text, in parts if it is wide. The other fields are whole files."""

    kind: str = "table"
    show: str
    tables: tuple[Table, ...]
    latex: str
    markdown: str
    csv: str


class Sheets(Presentable, SheetsResult):
    """A table as text, LaTeX, Markdown and CSV."""

    @classmethod
    def made(cls, show: str, sheet: Sheet, source: Result) -> Self:
        """The caption names the combination, and all that sets this result apart from its plain one."""
        from combiner.output.latex import as_latex
        from combiner.output.typeset import as_csv, as_markdown

        local = getattr(source, "local", None)
        notes = [
            ", ".join([source.title, *changes(source)]),
            *(conventions(source, local) if show in FIT_SHEETS else ()),
        ]
        tables = [replace(table, title=". ".join([table.title or "", *notes])) for table in sheet.tables[:1]]
        tables += sheet.tables[1:]
        said = [*source.warnings, *sheet.warnings]
        with collecting_warnings(said):
            latex = as_latex(tables)
        if local:
            said.append(Notice("local-result", list(conventions(source, local))[-1]))
        shared = {field.name: getattr(source, field.name) for field in fields(Result)}
        shared |= {"kind": cls.kind, "warnings": tuple(dict.fromkeys(said))}
        shared |= {"latex": latex, "markdown": as_markdown(tables), "csv": as_csv(sheet.records)}
        return cls(**shared, show=show, tables=tuple(tables))

    def blocks(self) -> list[TextBlock]:
        return list(self.tables)


class Fit(Presentable, FitResult):
    """The best fit, its parabolic errors, the other solutions and the pulls."""

    def blocks(self) -> list[TextBlock]:
        return fit_summary(self)

    def table(self, show: str = "results") -> Sheets:
        """The `results`, the `correlation` matrix, the `pulls` by observable, or `chi2` by measurement."""
        return Sheets.made(show, chosen(show, FIT_SHEETS, "table of a fit")(self), self)

    def plot(self, show: str = "pulls", ax: Any = None, **options: Any) -> "Figure":
        """Draw the `pulls`, the `correlation` matrix or `chi2` by measurement. Takes `style` and `corner`."""
        from combiner.output.figures.fits import FIT_FIGURES

        return chosen(show, FIT_FIGURES, "figure of a fit")(self, ax, **options)


class Scan(Presentable, ScanResult):
    """A profile in one or two variables, with its intervals."""

    def blocks(self) -> list[TextBlock]:
        return scan_summary(self)

    def plot(self, ax: Any = None, **options: Any) -> "Figure":
        """Draw the 1-CL curve or the contours. A second scan on the same `ax` is laid over the first.

        Takes `labels`, `colours`, `math`, `log`, `xlim`, `ylim`, `contours`, `nuisances`, `style` and `corner`.
        """
        from combiner.output.figures.scans import plot_scans

        return plot_scans([self], ax=ax, **options)

    def plot_control(self, **options: Any) -> "Figure":
        """Draw the toys' statistic and their failures. Takes `style` and `corner`."""
        from combiner.output.figures.toys import plot_control

        return plot_control(self, **options)


@contextmanager
def collecting_warnings(found: list[str]) -> Iterator[None]:
    """Add to `found` what Python would show as a warning, such as a label that cannot be drawn."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        yield
    for warning in caught:
        text = next(iter(getattr(warning.message, "args", ())), None)
        found.append(text if isinstance(text, Notice) else Notice("library-warning", str(warning.message)))


def chosen(name: str, known: Mapping[str, Any], what: str) -> Any:
    if name not in known:
        raise input_error(f"'{name}' is not a {what}", suggestion(str(name), known, f"Choose from {listed(known)}"))
    return known[name]


def load_result(path: str | os.PathLike[str]) -> Any:
    """Open a result that `save` or `--json` wrote."""
    from combiner.api.consistency import first_fault

    where, remedy = Location(os.fspath(path)), "Give a file that --json wrote"
    try:
        data = json.loads(Path(path).read_bytes())
    except OSError as error:
        raise input_error(f"the file cannot be read ({error.strerror})", "Check the path", where) from None
    except (ValueError, RecursionError) as error:
        raise input_error(f"the file is not JSON ({error})", remedy, where) from None
    if isinstance(data, dict) and isinstance(data.get("format"), int) and data["format"] > RESULT_FORMAT:
        cause = f"the result is in format {data['format']}, and this version reads format {RESULT_FORMAT}"
        raise input_error(cause, "Upgrade combiner", where)
    if not isinstance(data, dict) or str(data.get("kind")) not in Presentable.kinds:
        raise input_error("the file is not a saved result", remedy, where)
    try:
        result = _adapter(Presentable.kinds[data["kind"]]).validate_python(data)
        fault = first_fault(result)
    except ValidationError as error:
        fault = ".".join(map(str, error.errors()[0]["loc"])), error.errors()[0]["msg"]
    except (TypeError, OverflowError) as error:
        raise input_error(f"the saved result is damaged ({error})", remedy, where) from None
    if fault:
        raise input_error(f"the saved result is damaged at '{fault[0]}' ({fault[1]})", remedy, where)
    return result
