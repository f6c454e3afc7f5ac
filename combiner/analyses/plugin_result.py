"""What toys add to a scan."""

from dataclasses import dataclass

from combiner.analyses.results import Array, Counts
from combiner.profiles.intervals import Interval


@dataclass(frozen=True, kw_only=True, eq=False)
class Beyond:
    """Points outside the grid, at which toys were thrown to follow a piece of an interval until it closed."""

    values: Array
    p_value: Array
    error: Array


@dataclass(frozen=True, kw_only=True, eq=False)
class Plugin:
    """p-values from toys, on the scan's grid. `error` is binomial, and not zero at p = 0 or 1.

    `toys` counts those that went into p at each point, and `failed` the others; p is NaN where there are none.
    `method` is `plugin` or `berger-boos`, whose p includes `beta`. `histogram` holds, for each point, the toys'
    statistic in the bins `edges` and then the overflow.
    """

    p_value: Array
    error: Array
    toys: Counts
    failed: Counts
    intervals: tuple[Interval, ...] = ()
    method: str = "plugin"
    search: str = "global"
    beta: float | None = None
    beyond: Beyond | None = None
    edges: Array
    histogram: Counts
