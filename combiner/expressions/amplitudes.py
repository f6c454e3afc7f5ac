"""Complex values as pairs of real nodes, so that derivatives, the kernel and exports see only real arithmetic.

As in Python, a value is complex if anything in it is, and functions take their principal branch.
"""

from collections.abc import Iterable, Mapping
from functools import reduce
from typing import NamedTuple, TypeAlias

import numpy as np

from combiner.arrays import Floats
from combiner.expressions.graph import MOST_MULTIPLIED_POWER, Nodes
from combiner.inputs.parameter import PERIOD, Parameter

# The functions that take a complex argument. All others need a real one.
COMPLEX_FUNCTIONS = {"conj", "re", "im", "arg", "abs", "exp", "log", "sin", "cos", "tan", "sinh", "cosh", "tanh"}

_TRIALS = 96
_ROUNDING = 1e-9


class Complex(NamedTuple):
    real: int
    imaginary: int


Value: TypeAlias = int | Complex


class Amplitudes:
    """Arithmetic on values of which some are complex."""

    def __init__(self, nodes: Nodes) -> None:
        self.nodes = nodes
        self.unit = Complex(nodes.zero, nodes.one)
        # The square of each modulus: unlike its root, that is smooth where an amplitude vanishes.
        self.squares: dict[int, int] = {}

    def pair(self, value: Value) -> Complex:
        return value if isinstance(value, Complex) else Complex(value, self.nodes.zero)

    def sum(self, terms: Iterable[Value]) -> Complex:
        return Complex(*map(self.nodes.sum, zip(*map(self.pair, terms), strict=True)))

    def product(self, factors: Iterable[Value]) -> Complex:
        return reduce(self._times, map(self.pair, factors))

    def power(self, base: Value, exponent: Value) -> Complex:
        nodes, z, w = self.nodes, self.pair(base), self.pair(exponent)
        if w.imaginary != nodes.zero:
            return self._exp(self._times(w, self._log(z)))
        power = nodes.constants.get(w.real)
        if power is None or power % 1 or abs(power) > MOST_MULTIPLIED_POWER:
            size = nodes.power(self._square(z), nodes.scale(0.5, w.real))
            return self._polar(size, nodes.multiply(w.real, self._phase(z)))
        result, z = self.pair(nodes.one), self._reciprocal(z) if power < 0 else z
        for bit in f"{int(abs(power)):b}":
            result = self._times(result, result)
            result = self._times(result, z) if bit == "1" else result
        return result

    def apply(self, function: str, value: Value) -> Value:
        """Any of `COMPLEX_FUNCTIONS`."""
        nodes, z = self.nodes, self.pair(value)
        match function:
            case "re":
                return z.real
            case "im":
                return z.imaginary
            case "conj":
                return self._conjugate(z) if isinstance(value, Complex) else value
            case "arg":
                return self._phase(z)
            case "abs":
                modulus = nodes.apply("sqrt", square := self._square(z))
                self.squares[modulus] = square
                return modulus
            case "exp":
                return self._exp(z)
            case "log":
                return self._log(z)
        if function.endswith("h"):
            turned = self._wave(function[:-1], self._times(self.unit, z))
            return turned if function == "cosh" else self._times(self._conjugate(self.unit), turned)
        return self._wave(function, z)

    def is_real(self, z: Complex, parameters: Mapping[str, Parameter]) -> bool:
        """Whether the imaginary part is only rounding, as that of a*conj(b) + conj(a)*b is, wherever a fit may go."""
        nodes, rng = self.nodes, np.random.default_rng(0)
        names = sorted(nodes.inputs_of(z.real) | nodes.inputs_of(z.imaginary))
        inputs = {name: _trial_values(parameters.get(name), rng) for name in names}
        real, imaginary = (np.abs(np.broadcast_to(part, 2 * _TRIALS)) for part in nodes.evaluate(z, inputs))
        is_defined = np.isfinite(real)
        if not is_defined.any():
            return not names
        usual = np.median(real[is_defined][:_TRIALS])
        return bool((imaginary[is_defined] <= _ROUNDING * (real[is_defined] + usual)).all())

    def _times(self, z: Complex, w: Complex) -> Complex:
        nodes, (a, b), (c, d) = self.nodes, z, w
        return Complex(
            nodes.sum([nodes.product([a, c]), nodes.scale(-1.0, nodes.product([b, d]))]),
            nodes.sum([nodes.product([a, d]), nodes.product([b, c])]),
        )

    def _conjugate(self, z: Complex) -> Complex:
        return Complex(z.real, self.nodes.scale(-1.0, z.imaginary))

    def _square(self, z: Complex) -> int:
        return self.nodes.sum(self.nodes.product([part, part]) for part in z)

    def _phase(self, z: Complex) -> int:
        return self.nodes.apply("atan2", z.imaginary, z.real)

    def _reciprocal(self, z: Complex) -> Complex:
        return self._times(self._conjugate(z), self.pair(self.nodes.apply("reciprocal", self._square(z))))

    def _polar(self, size: int, phase: int) -> Complex:
        return Complex(*(self.nodes.product([size, self.nodes.apply(wave, phase)]) for wave in ("cos", "sin")))

    def _exp(self, z: Complex) -> Complex:
        return self._polar(self.nodes.apply("exp", z.real), z.imaginary)

    def _log(self, z: Complex) -> Complex:
        return Complex(self.nodes.scale(0.5, self.nodes.apply("log", self._square(z))), self._phase(z))

    def _wave(self, function: str, z: Complex) -> Complex:
        """sin, cos or tan. In the last, cosh is cancelled, as it could overflow."""
        nodes = self.nodes
        sin, cos = (nodes.apply(wave, z.real) for wave in ("sin", "cos"))
        sinh, cosh = (nodes.apply(wave, z.imaginary) for wave in ("sinh", "cosh"))
        if function == "tan":
            sinh, cosh = nodes.apply("tanh", z.imaginary), nodes.one
        sine = Complex(nodes.product([sin, cosh]), nodes.product([cos, sinh]))
        cosine = self._conjugate(Complex(nodes.product([cos, cosh]), nodes.product([sin, sinh])))
        if function == "tan":
            return self._times(sine, self._reciprocal(cosine))
        return sine if function == "sin" else cosine


def _trial_values(parameter: Parameter | None, rng: np.random.Generator) -> Floats:
    """Plausible values, and then some far outside the range. Without a parameter, the variable of an integral."""
    if parameter is None:
        return rng.random(2 * _TRIALS)
    start = parameter.start or 1.0
    low, high = (0.0, PERIOD) if parameter.is_angle else parameter.range or (start / 2, start * 2)
    far = max(abs(low), abs(high)) * rng.choice([-1, 1], _TRIALS) * 10 ** rng.uniform(-2, 2, _TRIALS)
    return np.clip(np.r_[low + (high - low) * rng.random(_TRIALS), far], *parameter.limits)
