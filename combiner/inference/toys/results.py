"""What toys give."""

from dataclasses import dataclass

from combiner.inference.results import Array, Counts, Interval


@dataclass(frozen=True, kw_only=True, eq=False)
class Plugin:
    """p-values from toys, on the scan's grid. `error` is binomial, and not zero at p = 0 or 1.

    `toys` counts those that went into p at each point, and `failed` the others. `method` is `plugin` or
    `berger-boos`. `histogram` holds, for each point, the toys' statistic in the bins `edges` and then the overflow.
    """

    p_value: Array
    error: Array
    toys: Counts
    failed: Counts
    intervals: tuple[Interval, ...] = ()
    method: str = "plugin"
    search: str = "global"
    edges: Array
    histogram: Counts
