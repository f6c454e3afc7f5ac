"""Loading a combination."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias, Unpack

from combiner.analyses.context import is_projected
from combiner.api.combination import Combination
from combiner.api.measurement import Measurement
from combiner.arguments import several
from combiner.errors import input_error
from combiner.inputs.catalogue import Catalogue
from combiner.inputs.fields import Rule
from combiner.model.build import build_model
from combiner.model.options import Options
from combiner.model.selection import Target
from combiner.settings import Overrides, Settings

Loadable: TypeAlias = str | os.PathLike[str] | Measurement | Combination


class LoadKeywords(Overrides, total=False):
    """The keywords of `load`, for the functions that pass them on."""

    fix: Mapping[str, float] | None
    free: str | Sequence[str]
    within: Mapping[str, tuple[float, float]] | None
    without: str | Sequence[str]
    only: str | Sequence[str]
    sources: str | Sequence[str]
    asymmetric: Rule | None
    allow_overlap: Sequence[tuple[str, str]]
    catalogues: str | os.PathLike[str] | Sequence[str | os.PathLike[str]]
    unblind: bool


def load(
    *targets: Loadable | Iterable[Loadable],
    fix: Mapping[str, float] | None = None,
    free: str | Sequence[str] = (),
    within: Mapping[str, tuple[float, float]] | None = None,
    without: str | Sequence[str] = (),
    only: str | Sequence[str] = (),
    sources: str | Sequence[str] = (),
    asymmetric: Rule | None = None,
    allow_overlap: Sequence[tuple[str, str]] = (),
    catalogues: str | os.PathLike[str] | Sequence[str | os.PathLike[str]] = (),
    unblind: bool = False,
    **settings: Unpack[Overrides],
) -> Combination:
    """Read and check files, catalogue ids, `Measurement`s and `Combination`s, and return one that includes them all.

    A `Combination` brings its inputs as they were when it was loaded, and its options as an included file does. Its
    settings stay behind.

    fix, free: parameters to hold at a value, and ones to release from a combination's `fix`.
    within: a region `{name: (lo, hi)}` to keep every fit in.
    without: selectors of what to leave out: `ID`, `ID:OBSERVABLE`, either with `*`, or `TAG=VALUE`.
    only: selectors of what to keep. The auxiliary inputs that they need stay too.
    sources: the error sources to keep, such as `["stat"]`.
    asymmetric: `linear_variance` (the default), `linear_sigma`, `split` or `mean`.
    allow_overlap: pairs of measurements to combine although they share data.
    catalogues: folders in which to look ids up before the built-in catalogue.
    unblind: show the true values of the parameters that a file names under `blind`.
    settings: the defaults of this combination's methods; see `Settings`.

    Raises `InputError`, with every problem found.

    >>> load("belle_multibody_2019", fix={"delta_B_DK": 130}).parameters[0]
    'gamma'
    """
    if not isinstance(unblind, bool):
        raise input_error(f"'unblind' is {unblind!r}", "Give True or False")
    options = Options(
        fix=dict(fix or {}),
        free=several(free),
        within=dict(within or {}),
        without=several(without),
        only=several(only),
        sources=several(sources),
        asymmetric=asymmetric,
        allow_overlap=tuple(allow_overlap),
        catalogues=several(catalogues),
        unblind=unblind,
    )
    given = list(each_target(targets))
    model = build_model([_for_model(target) for target in given], options, Catalogue(options.catalogues))
    return Combination(model, [name_of(target) for target in given], options, Settings(**settings))


def each_target(targets: Iterable[Any]) -> Iterator[str | Measurement | Combination]:
    """The targets one by one, with paths as text. Each may also be a list of targets."""
    for entry in targets:
        is_list = isinstance(entry, Iterable) and not isinstance(entry, str | bytes | Mapping)
        for target in entry if is_list else [entry]:
            if not isinstance(target, str | os.PathLike | Measurement | Combination):
                remedy = "Give a path, a catalogue id, a combiner.Measurement or a Combination"
                raise input_error(f"a value of the type {type(target).__name__} cannot be loaded", remedy)
            yield os.fspath(target) if isinstance(target, os.PathLike) else target


def name_of(target: str | Measurement | Combination) -> str:
    """How a result records a target: a measurement by its id, and a combination by the call that made it."""
    if isinstance(target, Combination):
        return target._context({}).load_call()
    return target if isinstance(target, str) else target.id


def _for_model(target: str | Measurement | Combination) -> Target:
    if not isinstance(target, Combination):
        return target if isinstance(target, str) else target._declaration
    if is_projected(target.model):
        cause = f"'{target.title}' holds Asimov data, and cannot be part of another combination"
        raise input_error(cause, "Load the original with the other targets, and project that")
    return target.model.selection
