"""chi2 as a plain function, for other minimisers and samplers."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from combiner.arrays import Floats
from combiner.engine.program import compile_model
from combiner.engine.solver import Solver
from combiner.errors import input_error, listed
from combiner.model.model import Model


class Likelihood:
    """chi2 = -2 ln L of a combination, at any points. Get one from `Combination.likelihood`. It can be pickled.

    A point has a value for each of `parameters`, with angles in degrees. `bounds` has a row with the lower and the
    upper limit of each. They are for your minimiser: chi2 is evaluated wherever it is asked for.

    >>> import combiner
    >>> mode = combiner.Measurement("m", parameters={"mu": {}}, observables={"x": {"value": "1 ± 2", "theory": "mu"}})
    >>> likelihood = combiner.load(mode).likelihood()
    >>> likelihood([5]), likelihood([[1], [3]]), likelihood.gradient([5])
    (4.0, array([0., 1.]), array([2.]))
    """

    # iminuit reads this: one sigma is a rise of 1.
    errordef = 1.0

    def __init__(self, model: Model, threads: int = 1) -> None:
        if not model.free:
            raise input_error("every parameter is fixed", "Free one, or use fit()")
        self.parameters: tuple[str, ...] = tuple(model.columns)
        self.bounds: Floats = model.bounds.T.copy()
        self._data = model.values
        self._values = Solver(compile_model(model, derivatives=False), threads)
        self._gradients = Solver(compile_model(model), threads)

    @property
    def _parameters(self) -> dict[str, tuple[float, float]]:
        """iminuit reads the names and the limits from this."""
        return {name: (low, high) for name, (low, high) in zip(self.parameters, self.bounds.tolist(), strict=True)}

    def __call__(self, points: ArrayLike | Mapping[str, ArrayLike], *more: float) -> float | Floats:
        """chi2 at one point, or at an array of them whose last axis runs over `parameters`.

        The points may also be given by name, as a dictionary, and one point as separate numbers.
        Returns a number or an array, infinite where the theory is undefined. Raises `InputError` for a wrong shape.
        """
        array = self._array(points, more)
        chi2 = self._values.chi2(array.reshape(-1, array.shape[-1]), self._data).reshape(array.shape[:-1])
        return chi2 if chi2.ndim else float(chi2)

    def gradient(self, points: ArrayLike | Mapping[str, ArrayLike], *more: float) -> Floats:
        """Returns the exact gradient of chi2, in the shape of the points; NaN where the theory is undefined."""
        array = self._array(points, more)
        chi2, gradient = self._gradients.evaluate(array.reshape(-1, array.shape[-1]), self._data)
        gradient[~np.isfinite(chi2)] = np.nan
        return gradient.reshape(array.shape)

    def _array(self, points: ArrayLike | Mapping[str, ArrayLike], more: tuple[float, ...]) -> Floats:
        if isinstance(points, Mapping):
            if odd := points.keys() ^ set(self.parameters):
                raise input_error(f"the names differ from the parameters in {listed(sorted(odd))}", "Give each once")
            points = np.stack(np.broadcast_arrays(*(points[name] for name in self.parameters)), axis=-1)
        array = np.atleast_1d(np.array([points, *more] if more else points, dtype=float))
        if array.shape[-1] != len(self.parameters):
            cause = f"a point has {len(self.parameters)} values, but these have the shape {array.shape}"
            raise input_error(cause, f"Give a value for each of {listed(self.parameters)} along the last axis")
        return array

    def __repr__(self) -> str:
        return f"Likelihood({', '.join(self.parameters)})"
