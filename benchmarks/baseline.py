"""The obvious Python program: sympy's `lambdify(cse=True)` on `math`, and MIGRAD with numerical derivatives."""

import math

import numpy as np
import sympy
from iminuit import Minuit
from sympy.core.function import AppliedUndef

from combiner.arrays import Floats
from combiner.model.model import Model


def expanded(model: Model) -> list[sympy.Expr]:
    """Each observable's theory in the parameters alone, simplified as sympy does by default."""
    theory, done = model.theory, {}

    def expand(expression: sympy.Expr, bound: dict[sympy.Dummy, sympy.Expr]) -> sympy.Expr:
        if expression.is_Dummy:
            return bound[expression]
        arguments = tuple(expand(argument, bound) for argument in expression.args)
        if not (expression.is_Symbol or isinstance(expression, AppliedUndef)):
            return expression.func(*arguments) if arguments else expression
        key = expression.name
        if key not in theory.bodies:
            return expression
        if (key, arguments) not in done:
            names = theory.scope.definitions[key].arguments
            done[key, arguments] = expand(theory.bodies[key], dict(zip(names, arguments, strict=True)))
        return done[key, arguments]

    return [expand(observable.theory.expression, {}) for observable in model.observables]


class Baseline:
    """One fixed and one free fit a toy, with Minuit's fastest strategy and good first step sizes."""

    def __init__(self, model: Model, start: Floats, steps: Floats, column: int) -> None:
        self.radians = np.array([math.pi / 180 if parameter.is_angle else 1.0 for parameter in model.free])
        self.to_radians = np.array([math.pi / 180 if observable.is_angle else 1.0 for observable in model.observables])
        symbols = [sympy.Symbol(name, real=True) for name in model.columns]
        self.theory = sympy.lambdify(symbols, expanded(model), "math", cse=True)
        self.weight = np.linalg.inv(model.covariance() * np.outer(self.to_radians, self.to_radians))
        self.limits = np.array([parameter.limits for parameter in model.free]) * self.radians[:, None]
        self.start, self.steps, self.column = start * self.radians, steps * self.radians, column

    def statistic(self, observed: Floats) -> float:
        data = observed * self.to_radians

        def chi2(point: Floats) -> float:
            difference = data - np.array(self.theory(*point.tolist()))
            return difference @ self.weight @ difference

        minuit = Minuit(chi2, self.start)
        minuit.errordef, minuit.limits, minuit.errors = Minuit.LEAST_SQUARES, self.limits, self.steps
        minuit.strategy, minuit.fixed[self.column] = 0, True
        fixed = minuit.migrad(iterate=1).fval
        minuit.fixed[self.column] = False
        return fixed - minuit.migrad(iterate=1).fval
