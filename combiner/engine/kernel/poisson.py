"""The functions of `expressions.poisson`, for all lanes at once."""

import math

from combiner.engine.kernel.lanes import (
    Lanes,
    compiled,
    exponent,
    fma,
    if_less,
    inlined,
    load,
    power_of_two,
    splat,
    sqrt,
    store,
)
from combiner.engine.records import Reals

# The same number as in `expressions.poisson`. It stands here too, since the cache knows only the kernel's own source.
_WALL = 1e3
# (atanh(s) - s) / s^3 in powers of s^2, highest first: exact to rounding for |s| < 0.172.
_ATANH = tuple(1 / (2 * k + 3) for k in reversed(range(10)))


@compiled
def poisson(registers: Reals, mean: int, count: int, root: int, slope: int) -> None:
    """With mu/n = 2^k (1 + s)/(1 - s), ln(mu/n) is k ln 2 + 2 atanh(s). For k = 0 the deviance cancels analytically."""
    mu, n = load(registers, mean), load(registers, count)
    scaled = mu * math.sqrt(2) / n
    k, near = exponent(scaled), n * power_of_two(scaled)
    s, excess = (mu - near) / (mu + near), mu - n
    square, series = s * s, splat(registers, 0.0)
    for power in range(len(_ATANH)):
        series = fma(series, square, _ATANH[power])
    logarithm = fma(k, math.log(2), 2.0 * s * fma(square, series, 1.0))
    above = if_less(0.0, k * k, excess - n * logarithm, 1.0 - (1.0 - s) * s * series)
    below = if_less(0.0, k * k, excess * excess, mu + n)
    # The root over mu - n; for n = 0, the root itself.
    ratio = sqrt(if_less(0.0, n, if_less(0.0, mu, 2.0 * above / below, math.nan), mu + 1.0))
    inverse = 1.0 / if_less(0.0, n, mu * ratio, ratio)
    store(registers, root, if_less(0.0, n, excess * ratio, if_less(mu, 0.0, fma(mu, _WALL, 1 / _WALL), ratio)))
    store(registers, slope, if_less(0.0, n, inverse, if_less(mu, 0.0, _WALL, inverse)))


@inlined
def poisson_rest(mu: Lanes, n: Lanes) -> Lanes:
    return if_less(0.0, n, 0.0, if_less(mu, 0.0, -(_WALL**-2), mu - 1.0))
