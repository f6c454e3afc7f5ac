"""The methods of a combination that check, show and export its inputs."""

import json
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Unpack

import sympy

from combiner.analyses.fit import minimum_warnings, pull_warnings
from combiner.analyses.results import Result, origin
from combiner.api.base import Loaded
from combiner.api.results import Presentable
from combiner.api.writing import Written
from combiner.atomic import check_writable, write_output
from combiner.errors import Location, Problem, listed
from combiner.expressions.symbolic import written_out
from combiner.model.checks import no_effect_warnings
from combiner.output.blocks import TextBlock
from combiner.output.hs3 import distributions_of, hs3_document
from combiner.settings import Overrides


@dataclass(frozen=True)
class Finding:
    """One thing wrong in the input."""

    file: str | None
    line: int | None
    cause: str
    remedy: str

    def as_problem(self) -> Problem:
        return Problem(self.cause, self.remedy, Location(self.file, self.line) if self.file else None)


@dataclass(frozen=True, kw_only=True, eq=False)
class CheckResult(Result):
    """`parameters` are the fitted ones. `parameterisations` counts the entries of each that was checked alone."""

    kind: str = "check"
    ok: bool = True
    problems: tuple[Finding, ...] = ()
    measurements: tuple[str, ...] = ()
    observables: int = 0
    parameters: tuple[str, ...] = ()
    fixed: dict[str, float] = field(default_factory=dict)
    parameterisations: dict[str, dict[str, int]] = field(default_factory=dict)


class Check(Presentable, CheckResult):
    """What is wrong or suspicious in some input, and what it holds."""

    def blocks(self) -> list[TextBlock]:
        if not self.ok:
            return ["\n".join(str(finding.as_problem()) for finding in self.problems)]
        lines = []
        if self.measurements:
            counts = {"measurements": len(self.measurements), "observables": self.observables}
            lines += [self.title, _counted(counts | {"parameters": len(self.parameters)})]
            if self.parameters:
                lines.append(f"Fitted: {listed(self.parameters)}")
            if self.fixed:
                lines.append(f"Fixed: {listed(self.fixed)}")
        lines += [f"{name}: {_counted(counts)}" for name, counts in self.parameterisations.items()]
        but = f", but {_counted({'warnings': len(self.warnings)})}" if self.warnings else ""
        return ["\n".join([*lines, f"No problems{but}."])]


def _counted(counts: dict[str, int]) -> str:
    return ", ".join(f"{count} {plural[:-1] if count == 1 else plural}" for plural, count in counts.items())


class Authoring(Loaded):
    """Part of `Combination`."""

    def check(self, **settings: Unpack[Overrides]) -> Check:
        """Warn of what is legal but suspicious. Raises `InputError` if the theory is nowhere finite."""
        model, minima = self.model, self._minima(**settings)
        result = CheckResult(
            **origin(model, minima.settings),
            measurements=model.measurements,
            observables=len(model.observables),
            parameters=tuple(model.columns),
            fixed=dict(model.fixed),
            warnings=(*minimum_warnings(minima), *no_effect_warnings(model), *pull_warnings(minima)),
        )
        return self._present(Check, result)

    def theory(self, observable: str) -> sympy.Expr:
        """The theory of `measurement:observable` as a sympy expression, with all definitions written out.

        Each parameter, fixed or not, is `sympy.Symbol(name)`. Angles are in radians, both the parameters and the
        result, although fits report degrees. The expression can serve as the theory of a `Measurement`.

        Raises `InputError` if there is no such observable. A name that is unique needs no measurement.

        >>> import combiner
        >>> combiner.load("belle/b_dk_kspipi_2012").theory("x_plus")
        r_B_DK*cos(delta_B_DK + gamma)
        """
        formula = self.model.observables[self.model.row_of(observable)].theory
        return written_out(formula.expression, self.model.theory)

    def export_hs3(self, path: str | os.PathLike[str], **settings: Unpack[Overrides]) -> Written:
        """Write the likelihood as HS3 JSON, which ROOT reads. Its default values are the best fit, in degrees."""
        distributions_of(self.model)
        check_writable(Path(path))
        minima = self._minima(**settings)
        document, notes = hs3_document(minima)
        write_output(path, json.dumps(document, indent=1, allow_nan=False) + "\n")
        counts = _counted({"observables": self.model.independent_observables, "parameters": len(self.model.free)})
        summary = f"Wrote {counts} to {os.fspath(path)}. At its default values chi2 = {minima.best.chi2:.4f}."
        return Written(Path(path), summary, (*minimum_warnings(minima), *notes))
