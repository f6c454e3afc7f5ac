"""Comparing two combinations."""

from typing import Unpack

from combiner.analyses.diff.diff import Diff
from combiner.analyses.diff.diff import diff as compare
from combiner.api.combination import Combination
from combiner.api.load import Loadable, load
from combiner.inputs.catalogue import Catalogue
from combiner.notices import issuing
from combiner.settings import Overrides


@issuing
def diff(old: Loadable, new: Loadable, name: str, *, cl: float | None = None, **settings: Unpack[Overrides]) -> Diff:
    """Return the `Diff`: what was added, removed, replaced and changed, and how each step moved one quantity.

    old, new: files, catalogue ids, `Measurement`s or `Combination`s. They may be two versions with one id.
    name: a parameter, definition or expression.
    cl: the one confidence level of the intervals; by default 1 sigma.

    Raises `InputError` if either lacks the quantity, and `FitError` if either does not determine it.

    >>> diff("belle/b_dk_kspipi_2010", "belle/b_dk_kspipi_2012", "gamma").replaced[0].new
    ('belle/b_dk_kspipi_2012',)
    """
    before, after = (target if isinstance(target, Combination) else load(target) for target in (old, new))
    catalogue = Catalogue([*after.options.catalogues, *before.options.catalogues])
    return compare(
        after._context(settings, [name]), before._context(settings, [name]), name, catalogue, old=before.targets, cl=cl
    )
