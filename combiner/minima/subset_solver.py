"""Fitting a model without some of its observables by the whole model's program, which saves compiling another."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from combiner.arrays import Floats, Ints
from combiner.engine.program import Program
from combiner.engine.records import INSTRUCTION_LENGTH, Operation
from combiner.engine.solver import Domain, Fits, Solver, StoppingRule
from combiner.model.model import Model

# The theory of the observables that are left out is still computed, so they should be no more than this share.
_MOST_LEFT_OUT = 0.25


@dataclass(eq=False, kw_only=True)
class SubsetSolver(Solver):
    """Takes and gives the subset's points and data, whose places in the whole model's are `columns` and `rows`.

    The other parameters are held at `point`, and the other data are `values`.
    """

    columns: Ints
    rows: Ints
    point: Floats
    values: Floats

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError("a subset's solver stays in the process that made it")

    def minimise(
        self,
        starts: Floats,
        data: Floats,
        domain: Domain,
        stopping: StoppingRule,
        held: Sequence[int] = (),
        data_rows: Ints | None = None,
        ceilings: Floats | None = None,
    ) -> Fits:
        arrays = domain.lower, domain.upper, domain.scale, domain.half_turn, domain.middle
        steep = tuple((int(self.columns[column]), limit, inward) for column, limit, inward in domain.steep_limits)
        lower, upper, scale, half_turn, middle = map(self._points, arrays)
        whole = Domain(lower, upper, scale, half_turn, middle, steep)
        unused = np.ones(len(self.point), dtype=bool)
        unused[self.columns] = False
        whole.scale[unused] = 1.0
        held = [*self.columns[list(held)].tolist(), *np.flatnonzero(unused).tolist()]
        whole.lower[unused], whole.upper[unused] = -np.inf, np.inf
        fits = super().minimise(self._points(starts), self._data(data), whole, stopping, held, data_rows, ceilings)
        return replace(fits, points=fits.points[:, self.columns])

    def evaluate(self, points: Floats, data: Floats, data_rows: Ints | None = None) -> tuple[Floats, Floats]:
        chi2, gradient = super().evaluate(self._points(points), self._data(data), data_rows)
        return chi2, gradient[:, self.columns]

    def chi2(self, points: Floats, data: Floats, data_rows: Ints | None = None) -> Floats:
        return self.evaluate(points, data, data_rows)[0]

    def gauss_newton(self, point: Floats, data: Floats) -> Floats:
        return super().gauss_newton(self._points(point), self._data(data))[np.ix_(self.columns, self.columns)]

    def curvatures(self, points: Floats, data: Floats, data_rows: Ints | None = None) -> Floats:
        return super().curvatures(self._points(points), self._data(data), data_rows)[:, self.columns]

    def _points(self, points: Floats) -> Floats:
        return _embedded(points, self.columns, self.point)

    def _data(self, data: Floats) -> Floats:
        return _embedded(data, self.rows, self.values)


def _embedded(part: Floats, places: Ints, others: Floats) -> Floats:
    whole = np.empty((*part.shape[:-1], len(others)))
    whole[:] = others
    whole[..., places] = part
    return whole


def subset_solver(solver: Solver, model: Model, point: Floats, subset: Model) -> SubsetSolver | None:
    """A solver for a model with fewer observables, from that of the whole `model`, whose theory is finite at `point`.

    None unless what is left out is a small part, of whole terms that are sums of squares.
    """
    places = {observable.key: row for row, observable in enumerate(model.observables)}
    rows = np.array([places[observable.key] for observable in subset.observables], dtype=np.int64)
    kept = np.isin(np.arange(len(places)), rows)
    if solver.is_ill_conditioned or isinstance(solver, SubsetSolver) or 1 - kept.mean() > _MOST_LEFT_OUT:
        return None
    dropped = []
    for term, part in zip(model.terms, model.contributions, strict=True):
        if not kept[term.rows].all() and (kept[term.rows].any() or part.rest not in (None, model.nodes.zero)):
            return None
        dropped += [not kept[term.rows[0]]] * (1 + len(part.curvature))
    return SubsetSolver(
        _without_terms(solver.program, np.flatnonzero(dropped)),
        solver.threads,
        columns=np.array([model.columns[name] for name in subset.columns], dtype=np.int64),
        rows=rows,
        point=point,
        values=model.values,
    )


def _without_terms(program: Program, dropped: Ints) -> Program:
    """The program in which some of the instructions that add a term refer to the description of an empty one."""
    code = program.code
    tape = code.instructions.reshape(-1, INSTRUCTION_LENGTH).copy()
    tape[np.flatnonzero(tape[:, 0] == Operation.term)[dropped], 2] = len(code.terms)
    terms = np.append(code.terms, [0, 0]).astype(code.terms.dtype)
    return replace(program, code=code._replace(instructions=tape.ravel(), terms=terms))
