"""What toys add to a scan."""

from dataclasses import dataclass

from combiner.analyses.results import Array, Counts
from combiner.profiles.intervals import Interval


@dataclass(frozen=True, kw_only=True, eq=False)
class Beyond:
    """Points that were added to the grid, inside its range or beyond it, to bracket the ends of the intervals."""

    values: Array
    p_value: Array
    error: Array
    p_bounds: Array | None = None


@dataclass(frozen=True, kw_only=True, eq=False)
class Plugin:
    """p-values from toys, on the scan's grid. `error` is binomial, and not zero at p = 0 or 1.

    `toys` counts those that went into p at each point, and `failed` the others; p is NaN where there are none.
    `method` is `plugin` or `berger-boos`, whose p includes `beta`. `histogram` holds, for each point, the toys'
    statistic in the bins `edges` and then the overflow. If any fit failed, the last axis of `p_bounds` holds p with
    all failed toys below the data, and with all above.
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
    p_bounds: Array | None = None
    edges: Array
    histogram: Counts
