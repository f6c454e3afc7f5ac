"""The PDG's scale factor, by which the error of an average grows if its inputs disagree."""

import math
from dataclasses import dataclass

import numpy as np

from combiner.arguments import option_text
from combiner.errors import input_error, listed
from combiner.minima.search import Minima
from combiner.model.model import Model
from combiner.model.subsets import with_rows
from combiner.notices import Remark

# An input stays out of the factor if its error is over so many times the average's, times the root of their number.
_CUT = 3.0


@dataclass(frozen=True)
class ScaleFactor:
    value: float
    remark: Remark


def averaged_parameter(model: Model) -> str:
    """The one parameter of an average. Those of multiplicative errors do not count."""
    normalisations = {name for constraint in model.constraints for name in constraint.observables}
    names, option = [name for name in model.columns if name not in normalisations], option_text("scale_errors", True)
    if len(names) != 1:
        cause = f"{option} is for an average of one parameter, and this fit has {listed(names, 6) or 'none'}"
        raise input_error(cause, f"Average each on its own with {option_text('only')}, or leave the option out")
    if others := list(dict.fromkeys(observable.key for observable in model.observables if observable.shape)):
        cause = f"{option} is for values with errors, and not for counts or tables such as {listed(others, 3)}"
        raise input_error(cause, "Leave it out")
    return names[0]


def scale_factor(minima: Minima) -> ScaleFactor:
    """The root of chi2 for each degree of freedom, among the inputs that are precise enough to matter, or else 1."""
    model, point = minima.model, minima.best.point
    name = averaged_parameter(model)
    column = model.columns[name]
    if not (error := minima.estimate(model.quantity(name))[1]):
        raise input_error(
            f"{name} has no error to scale, as it is undetermined or at a limit",
            f"Leave out {option_text('scale_errors', True)}",
        )
    inputs = [row for rows in model.papers.values() for row in rows if column in model.dependencies[row]]
    slopes = model.jacobian([observable.theory.node for observable in model.observables], point)[:, column]
    reach = _CUT * math.sqrt(len(inputs)) * error * np.abs(slopes)
    vague = [row for row in inputs if model.sides[:, row].mean() > reach[row]]
    made = {constraint.id for constraint in model.constraints}
    constraints = [row for row, observable in enumerate(model.observables) if observable.measurement in made]
    precise = with_rows(model, {*inputs, *constraints}.difference(vague))
    count, factor = len(inputs) - len(vague), 1.0
    ndof = precise.independent_observables - len(precise.free) if count else 0
    text = f"The errors are not scaled, since {name} rests on one input."
    if ndof > 0:
        chi2 = float(precise.chi2_parts(point[[model.columns[own] for own in precise.columns]]).sum())
        factor = math.sqrt(max(chi2 / ndof, 1.0))
        text = f"The scale factor follows the PDG's rule: chi2 = {chi2:.2f} for {count} inputs."
    if vague:
        keys = listed(model.observables[row].key for row in vague)
        text += f" These are in the average, but too imprecise to count in its scale factor: {keys}."
    return ScaleFactor(factor, Remark("scale-factor", text))
