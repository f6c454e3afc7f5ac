"""Loading a combination."""

import os
from collections.abc import Mapping, Sequence
from typing import Unpack

from combiner.api.base import several
from combiner.api.combination import Combination
from combiner.declarations.schema import Rule
from combiner.files.catalogue import Catalogue
from combiner.model.build import build_model
from combiner.model.options import Options
from combiner.settings import Overrides, Settings


def load(
    *targets: str | os.PathLike[str],
    fix: Mapping[str, float] | None = None,
    free: str | Sequence[str] = (),
    within: Mapping[str, tuple[float, float]] | None = None,
    without: str | Sequence[str] = (),
    sources: str | Sequence[str] = (),
    asymmetric: Rule | None = None,
    allow_overlap: Sequence[tuple[str, str]] = (),
    catalogues: str | os.PathLike[str] | Sequence[str | os.PathLike[str]] = (),
    **settings: Unpack[Overrides],
) -> Combination:
    """Read and check files or catalogue ids, which act as one combination that includes them all.

    fix, free: parameters to hold at a value, and ones to release from a combination's `fix`.
    within: a region `{name: (lo, hi)}` to keep every fit in.
    without: `measurement` or `measurement:observable` entries to leave out.
    sources: the error sources to keep, such as `["stat"]`.
    asymmetric: `mean` or `split`.
    allow_overlap: pairs of measurements to combine although they share data.
    catalogues: folders in which to look ids up before the built-in catalogue.
    settings: the defaults of this combination's methods; see `Settings`.

    Raises `InputError`, with every problem found.
    """
    options = Options(
        fix=dict(fix or {}),
        free=several(free),
        within=dict(within or {}),
        without=several(without),
        sources=several(sources),
        asymmetric=asymmetric,
        allow_overlap=tuple(allow_overlap),
        catalogues=several(catalogues),
    )
    names = tuple(name for target in targets for name in several(target))
    return Combination(build_model(names, options, Catalogue(options.catalogues)), names, options, Settings(**settings))
