"""What is known about the toys of one point before they are thrown. It is plain data, which can be sent elsewhere."""

from dataclasses import dataclass

from combiner.arrays import Floats
from combiner.toys.strata import Strata


@dataclass(frozen=True, eq=False)
class SearchPlan:
    """How the toys of an ensemble are fitted. `pilot.py` makes it.

    Every toy tries each of the `hops`, which are points that are NaN where they change nothing. With `is_enough`, these
    have been found to do, and most toys get no random starts.
    """

    precision: str = "float64"
    hops: tuple[Floats, ...] = ()
    is_enough: bool = False


@dataclass(frozen=True, eq=False)
class ToyEnsemble:
    """One ensemble of toys: thrown around `expected`, and tested at `values` of the variables (None: not tested).

    `name` identifies it in a store, and `noise` names its random stream. The first of `fixed_starts` is where the
    toys are thrown. With `one_sided`, a toy whose best value lies above the tested one has the statistic zero.
    `observed` is the data's statistic, with which the toys are compared.

    `columns` replaces those of the fitter's variables, so that one fitter serves all parameters. With `strata`, the
    toys are stratified.
    """

    name: str
    noise: str
    expected: Floats
    values: Floats | None
    fixed_starts: Floats
    free_starts: Floats
    observed: float
    one_sided: bool = False
    columns: tuple[int | None, ...] | None = None
    strata: Strata | None = None
