"""The parameters' priors, from the files and from the caller."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from combiner.arguments import option_text
from combiner.arrays import Floats
from combiner.errors import Location, input_error, listed, require
from combiner.expressions.angles import RADIANS_PER_DEGREE
from combiner.expressions.derivatives import gradients
from combiner.expressions.graph import Nodes
from combiner.inputs.parameter import PERIOD
from combiner.inputs.schema import Declaration
from combiner.minima.space import Space
from combiner.model.model import Model
from combiner.model.parameters import Declaring, declaring, not_overridden
from combiner.notices import Notice, Remark

_LADDER = np.geomspace(1e-12, 1e12, 2401)
# A prior on an angle is wrapped if it has fallen to this share of its peak in the outermost of these turns.
_FADED = 1e-3
_TURNS = tuple(PERIOD * count for count in range(-3, 4))


@dataclass(frozen=True, eq=False)
class Prior:
    """The density of one parameter, up to a factor. `node` is the expression, and `log_node` its logarithm.

    The density is the sum of the expression over the values that lie `turns` further on.
    """

    model: Model
    name: str
    text: str
    where: Location | None
    node: int
    log_node: int
    slope_node: int
    turns: tuple[float, ...] = (0.0,)

    @property
    def column(self) -> int:
        return self.model.columns[self.name]

    def log(self, values: Floats) -> Floats:
        with np.errstate(invalid="ignore"):
            return np.asarray(np.logaddexp.reduce(self._in_turns(self.log_node, values)))

    def log_slope(self, values: Floats) -> Floats:
        slopes = self._in_turns(self.slope_node, values)
        if len(slopes) == 1:
            return np.asarray(slopes[0])
        with np.errstate(invalid="ignore"):
            return np.asarray(
                np.nansum(slopes * np.exp(self._in_turns(self.log_node, values) - self.log(values)), axis=0)
            )

    def _in_turns(self, node: int, values: Floats) -> Floats:
        return self._evaluate(node, np.add.outer(self.turns, values))

    def on_circle(self, space: Space) -> Self:
        """A peak on an angle, such as a Gaussian, is wrapped around the circle, and not cut off at the period's end."""
        if not space.periodic[self.column]:
            return self
        wrapped = replace(self, turns=_TURNS)
        grid = wrapped.grid(space)
        logs, values = wrapped._in_turns(self.log_node, grid), wrapped._in_turns(self.node, grid)
        fades = logs[[0, -1]].max() < logs[1:-1].max() + np.log(_FADED)
        return wrapped if fades and (values >= 0).all() else self

    def _evaluate(self, node: int, values: Floats) -> Floats:
        (result,) = self.model.nodes.evaluate([node], {**self.model.fixed, self.name: values})
        return np.broadcast_to(result, values.shape)

    def ends(self, space: Space) -> tuple[float, float]:
        """The parameter's limits, or the period in which an angle is reported."""
        column = self.column
        if space.periodic[column]:
            return float(space.period_start[column]), float(space.period_start[column] + PERIOD)
        return float(space.domain.lower[column]), float(space.domain.upper[column])

    def landmarks(self, space: Space) -> Floats:
        """Where a narrow peak or a pole may be: at a limit, at zero, or at a number in the expression."""
        nodes, (low, high) = self.model.nodes, self.ends(space)
        numbers = [nodes.constants[node] for node in nodes.needed_for([self.node]) if node in nodes.constants]
        numbers += [self.model.fixed[name] for name in nodes.inputs_of(self.node) if name != self.name]
        factors = [1, -1, 1 / RADIANS_PER_DEGREE, -1 / RADIANS_PER_DEGREE]
        values = np.unique([low, high, 0.0, *np.outer(numbers, factors).ravel()])
        values = np.unique(np.add.outer(self.turns, values))
        return values[np.isfinite(values) & (values >= low) & (values <= high)]

    def grid(self, space: Space) -> Floats:
        """Values between the ends that resolve the prior on every scale."""
        low, high = self.ends(space)
        offsets = space.domain.scale[self.column] * np.r_[-_LADDER, _LADDER]
        even = self._even(space, 4001)
        values = np.union1d(even, np.add.outer(self.landmarks(space), offsets))
        return values[(values > low) & (values < high)]

    def _even(self, space: Space, count: int) -> Floats:
        """Evenly spaced values between the ends, or where the search looks if there are none."""
        low, high = self.ends(space)
        if np.isinf(high - low):
            low, high = space.wide[:, self.column]
        return np.linspace(low, high, count)

    def check(self, space: Space) -> None:
        """Refuse an expression that is no density."""
        grid, (low, high) = self.grid(space), self.ends(space)
        values, logs = self._evaluate(self.node, grid), self.log(grid)
        subject = f"the prior of {self.name}, '{self.text}',"
        remedy = f"Change it, or give {self.name} 'limits' inside which it is a density"
        centre = space.domain.middle[self.column]
        usual = self._even(space, 403)[1:-1]
        undefined = usual[np.isnan(self.log(usual))]
        # Rounding may leave a density a little below zero where it vanishes.
        negative = grid[values < -1e-12 * np.abs(np.nan_to_num(self._evaluate(self.node, usual), posinf=0)).max()]
        for wrong, fault in ((negative, "negative"), (undefined if len(undefined) > 2 else [], "undefined")):
            if len(wrong):
                example = wrong[np.abs(wrong - centre).argmin()]
                raise input_error(f"{subject} is {fault} at {self.name} = {example:.4g}", remedy, self.where)
        if not np.isfinite(logs).any():
            cause = f"{subject} is zero everywhere from {low:g} to {high:g}"
            raise input_error(cause, f"Give a density that is positive for some values of {self.name}", self.where)


def read_priors(model: Model, given: Mapping[str, str | float] | None = None) -> list[Prior]:
    """The priors of the fitted parameters that have one. Those that are `given` replace the files'."""
    texts: dict[str, tuple[str, Declaration, Location | None]] = {}
    for written, text in (given or {}).items():
        name = model.canonical(written.strip())
        if name in model.fixed:
            raise input_error(f"{name} is fixed, so it takes no prior", f"Free it with {option_text('free', name)}")
        require(name, model.columns, f"'{name}' is not a fitted parameter, so it takes no prior")
        if name in texts:
            raise input_error(f"{name} is given two priors", "Keep one")
        texts[name] = str(text), model.selection.top, None
    declarations = declaring(model.selection.files)
    for name in model.columns:
        if name not in texts and (declared := _declared(model, name, declarations.get(name, {}))):
            texts[name] = declared
    return [_prior(model, name, *texts[name]) for name in model.columns if name in texts]


def _declared(model: Model, name: str, declarations: Declaring) -> tuple[str, Declaration, Location] | None:
    stated = list(not_overridden("prior", declarations, model.selection.files).items())
    if not stated:
        return None
    text, where = stated[0]
    for other, elsewhere in stated[1:]:
        if other.split() != text.split():
            cause = f"{name} has the prior '{other}' here, but '{text}' at {where}"
            raise input_error(cause, "Make them agree, or state its prior in the combination", elsewhere)
    return text, next(file for file, own in declarations.items() if file.parameters[own].prior == text), where


def _prior(model: Model, name: str, text: str, declaration: Declaration, where: Location | None) -> Prior:
    owner, _ = model.theory.scope.own_names.split(name)  # the prior of a private parameter may use its short name
    nodes, node = model.nodes, model.theory.formula(text, None, owner or declaration, where).node
    if others := sorted(nodes.inputs_of(node) - {name} - model.fixed.keys()):
        cause = f"the prior of {name} depends on {listed(others)}"
        raise input_error(cause, f"Write it as a function of {name} alone", where)
    log_node = _logarithm(nodes, node)
    slope_node = gradients(nodes, [log_node], {name: 0})[0].get(0, nodes.zero)
    return Prior(model, name, " ".join(text.split()), where, node, log_node, slope_node)


def _logarithm(nodes: Nodes, node: int) -> int:
    """log|node|, in a form in which the far tail of a Gaussian does not underflow."""
    operation, operands = nodes.operations[node], nodes.operands[node]
    if operation == "exp":
        return operands[0]
    if operation == "mul":
        return nodes.sum(_logarithm(nodes, operand) for operand in operands)
    if operation == "reciprocal":
        return nodes.scale(-1.0, _logarithm(nodes, operands[0]))
    return nodes.apply("log", nodes.apply("abs", node))


def prior_warnings(model: Model, priors: list[Prior], space: Space) -> Iterator[Notice]:
    for prior in priors:
        if space.periodic[prior.column] and prior.name not in model.blind:
            low, high = prior.ends(space)
            logs = prior.log(np.linspace(low + 1e-6, high - 1e-6, 721))
            first, last = np.exp(logs[[0, -1]] - logs[np.isfinite(logs)].max(initial=-1e300))
            if abs(first - last) > 0.01:
                text = f"The prior of {prior.name} is not periodic, and is taken from {low:g} to {high:g} degrees."
                if model.parameters[prior.name].range == (low, high):
                    yield Remark("prior-not-periodic", text)
                else:
                    yield Notice("prior-not-periodic", f"{text} Give {prior.name} a 'range' of 360 degrees to choose.")
    for name, declarations in declaring(model.selection.files).items():
        is_replaced = ("definition", name) in model.used
        if (name in model.fixed or is_replaced) and _declared(model, name, declarations):
            reason = "defined by an expression" if is_replaced else "fixed"
            yield Remark("idle-prior", f"The prior of {name} has no effect, since {name} is {reason} here.")
