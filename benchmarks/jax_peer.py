"""A hand-written fitter in JAX: Levenberg-Marquardt in float64 under `jit` and `vmap`, with two local fits a toy."""

import importlib.util
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import sympy

import combiner
from benchmarks.baseline import expanded
from benchmarks.toys import CASES, REPEATS, planned, seconds, toy_seconds
from combiner.arrays import Floats
from combiner.model.model import Model

# How many toys are fitted at once, and how many in all. A batch waits for its slowest fit, so large ones are slower.
SIZES = {"lhcb_hhpi0_2022": (8, 2000), "belle_lhcb": (8, 80)}
TOLERANCE = 1e-4
MOST_ITERATIONS = 100


def make_statistics(model: Model, start: Floats, scale: Floats, column: int) -> Callable[[Floats], Floats]:
    """A compiled function from the data of some toys to their statistics. Steps are damped in units of `scale`."""
    import jax
    import jax.numpy as jnp

    jax.config.update("jax_enable_x64", True)
    radians = np.array([np.pi / 180 if parameter.is_angle else 1.0 for parameter in model.free])
    degrees = np.array([180 / np.pi if observable.is_angle else 1.0 for observable in model.observables])
    symbols = [sympy.Symbol(name, real=True) for name in model.columns]
    theory = sympy.lambdify(symbols, expanded(model), "jax", cse=True)
    whitening, (lower, upper) = np.linalg.inv(np.linalg.cholesky(model.covariance())), model.bounds

    def residuals(point, data):
        pulls = whitening @ (jnp.array(theory(*(point * radians))) * degrees - data)
        return pulls, pulls

    def fit(point, data, held):
        def step(state):
            point, damping, _, _, iteration = state
            jacobian, pulls = jax.jacfwd(residuals, has_aux=True)(point, data)
            gradient, chi2 = jacobian.T @ pulls, pulls @ pulls
            moves = ~(held | (point <= lower) & (gradient > 0) | (point >= upper) & (gradient < 0))
            matrix = (jacobian * moves).T @ (jacobian * moves) + jnp.diag(damping / scale**2)
            change = -jax.scipy.linalg.solve(matrix, gradient * moves, assume_a="pos")
            trial = jnp.clip(point + change, lower, upper)
            new = jnp.sum(residuals(trial, data)[0] ** 2)
            point, damping = jnp.where(new < chi2, trial, point), damping * jnp.where(new < chi2, 0.2, 4.0)
            return point, damping, jnp.minimum(new, chi2), -gradient @ change, iteration + 1

        def goes_on(state):
            return (state[3] > TOLERANCE) & (state[4] < MOST_ITERATIONS)

        point, _, chi2, _, _ = jax.lax.while_loop(goes_on, step, (point, 1.0, jnp.inf, jnp.inf, 0))
        return point, chi2

    def statistic(data):
        held = np.outer([True, False], np.arange(len(start)) == column)
        chi2 = jax.lax.scan(lambda point, own: fit(point, data, own), jnp.array(start), held)[1]
        return chi2[0] - chi2[1]

    compiled = jax.jit(jax.vmap(statistic))
    return lambda data: np.asarray(compiled(data))


def run() -> Iterator[str]:
    """The three take turns, and each figure is the median of a few rounds."""
    if importlib.util.find_spec("jax") is None:
        yield "JAX is not installed. Install the extra: pip install '.[jax]'"
        return
    yield "| target | compiles, s | JAX, ms a toy | local, ms | times faster | global, ms | times faster | agree |"
    yield "|---|---|---|---|---|---|---|---|"
    for target, (gamma, _, *counts) in CASES.items():
        combination, (batch, count) = combiner.load(target, jobs=1), SIZES[target]
        fitter, ensemble = planned(combination, gamma)
        model, scale = combination.model, fitter.minimiser.space.domain.scale
        peer = make_statistics(model, ensemble.fixed_starts[0], scale, model.columns["gamma"])
        batches = np.split(fitter.throw(ensemble, 0, count), count // batch)
        compiling = seconds(partial(peer, batches[0]))
        ours = replace(fitter, search="local").statistics(ensemble, 0, count)
        agree = np.mean(np.abs(np.concatenate(list(map(peer, batches))) - ours) < 0.05)
        rounds = [
            [
                seconds(lambda: list(map(peer, batches))),  # noqa: B023
                toy_seconds(combination, gamma, counts[0], time.process_time, search="local"),
                toy_seconds(combination, gamma, counts[1], time.process_time, search="global"),
            ]
            for _ in range(REPEATS)
        ]
        theirs, local, whole = 1e3 * np.median(rounds, axis=0) / [count, *counts]
        times = f"{theirs:.2g} | {local:.2g} | {theirs / local:.0f} | {whole:.2g} | {theirs / whole:.1f}"
        yield f"| `{target}` | {compiling:.0f} | {times} | {agree:.0%} |"
