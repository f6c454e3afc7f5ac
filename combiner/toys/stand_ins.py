"""Whether the Gaussians that stand in for a model's tables are good enough for the toys of some variables."""

from collections.abc import Iterator, Sequence

import numpy as np

from combiner.arguments import option_text
from combiner.engine.solver import Solver
from combiner.errors import input_error
from combiner.expressions.quantity import Quantity
from combiner.likelihood.table_toys import StandIn
from combiner.minima.curvature import natural_units
from combiner.minima.search import Minima
from combiner.notices import Notice

# A table decides a variable if it gives this share of its variance.
_DECIDING_SHARE = 0.5


def poor_stand_ins(minima: Minima, solver: Solver, quantities: Sequence[Quantity]) -> Iterator[Notice]:
    """Refuse a table that is like no Gaussian if it decides a variable. Through other parameters, it gets a warning.

    `solver` is that of the toys.
    """
    model, point = minima.model, minima.best.point
    for term in model.in_toys.terms:
        if not isinstance(term, StandIn) or not term.fault:
            continue
        theories = [model.observables[row].theory.node for row in term.rows]
        curvature = np.nan_to_num(solver.gauss_newton(point, model.in_toys.asimov(point)), posinf=0, neginf=0)
        unit = natural_units(curvature, minima.space.domain)
        curvature = curvature * np.outer(unit, unit) + np.diag(np.square(unit / minima.space.domain.scale) * 1e-6)
        for quantity in quantities:
            gradient, *slopes = np.nan_to_num(model.jacobian([quantity.node, *theories], point)) * unit
            step = np.linalg.lstsq(curvature, gradient)[0]
            moved = np.array(slopes) @ step
            if moved @ np.linalg.solve(term.covariance, moved) < _DECIDING_SHARE * (gradient @ step):
                continue
            cause = f"the table {term.name} has no sound toys, since {term.fault}"
            if set(model.fitted_in(quantity.node)) & set(model.fitted_in(*theories)):
                remedy = f"Leave out {option_text('toys')}, or give the observables behind the table in its place"
                raise input_error(
                    f"{cause}, and it decides {quantity.name}", remedy, model.observables[term.rows[0]].where
                )
            yield Notice(
                "table-toys-rough",
                f"Most of the error of {quantity.name} comes from one table, and {cause}. "
                "Give the observables behind the table in its place, or quote the Prob interval.",
            )


def depth_of_stand_ins(minima: Minima) -> float:
    """What the data's chi2 would be more if the tables did not end before their minima, as the stand-ins do not."""
    return sum(term.depth for term in minima.model.in_toys.terms if isinstance(term, StandIn))
