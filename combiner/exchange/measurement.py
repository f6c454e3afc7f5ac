"""A result as values with errors, which are an input for another combination."""

import math
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from combiner.analyses.context import Context, analysis, is_projected
from combiner.analyses.minimum import minimum_warnings
from combiner.analyses.results import Written
from combiner.analyses.variants import Profiler
from combiner.arguments import option_text
from combiner.arrays import Floats
from combiner.atomic import write_output
from combiner.distributions import Level, levels
from combiner.errors import FitError, InputError, input_error, listed
from combiner.expressions.quantity import Quantity
from combiner.inputs.catalogue import Catalogue
from combiner.inputs.declaration import id_of
from combiner.inputs.fields import NAME_PATTERN, is_path
from combiner.inputs.origin import Origin
from combiner.inputs.parameter import Parameter, distance
from combiner.inputs.parser import free_names
from combiner.inputs.schema import Declaration, MeasurementDeclaration
from combiner.inputs.selectors import refers_to
from combiner.inputs.validation import declare
from combiner.inputs.writer import check_new, plain_yaml
from combiner.minima.search import FINE, Minima
from combiner.model.build import build_model
from combiner.model.model import Model
from combiner.model.options import Options
from combiner.notices import Notice, Remark
from combiner.profiles.build import build_profile
from combiner.profiles.constraint import make_variable
from combiner.profiles.line import Profile
from combiner.profiles.points import ProfilePoints
from combiner.render.numbers import counted, in_full, rounded
from combiner.version import __version__

# How far an end of a profile interval may lie from the exported one, as a share of that one's distance.
_FAR = 0.15
# The parabolic error is exported if both sides of the profile interval lie this near to it.
_EVEN = 0.03
_SINGULAR = 1e-6
_RULE = "linear_variance"


@dataclass(frozen=True)
class _Exported:
    """A value with its upper and lower error."""

    value: float
    up: float
    down: float

    def reach(self, sigmas: float) -> float:
        """The signed distance at which the rule `linear_variance` gives a pull."""
        half = sigmas**2 * (self.up - self.down) / 2
        return half + math.copysign(math.sqrt(half**2 + sigmas**2 * self.up * self.down), sigmas)


@analysis()
def export_measurement(context: Context, output: str | os.PathLike[str], variables: Sequence[str]) -> Written:
    model, path = context.model, check_new(output)
    quantities = [model.quantity(text) for text in variables]
    if not quantities or len({quantity.name for quantity in quantities}) < len(quantities):
        cause = "a variable is named twice" if quantities else "the measurement needs at least one variable"
        raise input_error(cause, f"Name each once, as in {option_text('variables', 'gamma', flag='var')}")
    if is_projected(model):
        raise input_error(
            "a projection cannot be exported as a measurement", "Export the combination that it was made from"
        )
    own: dict[str, str] = {}
    theories = [_without_measurements(model, quantity.name, own) for quantity in quantities]
    names = [
        name
        for quantity, text in zip(quantities, theories, strict=True)
        for name in _names_in(model, quantity, text, own)
    ]
    parameters = {name: _declared(model, own.get(name, name)) for name in names}
    overlaps = _overlaps(model, Catalogue(context.options.catalogues), path)
    if (name := id_of(path.resolve(), "measurement")) in model.measurements:
        raise input_error(f"{path} would have the id '{name}', like one of its inputs", "Choose another name")

    minima = context.minima
    for quantity in quantities:
        _estimate(minima, quantity)
    # A profile may find a lower minimum, so the values are read after all of them.
    profiles = [build_profile(minima, quantity.name, levels(None)) for quantity in quantities]
    profiler, correlation = Profiler(levels(None)), _correlation(minima, quantities)
    for profile in profiles:
        profiler.check(profile, "in the exported result")
    results = [_exported(minima, *pair) for pair in zip(quantities, profiles, strict=True)]
    warnings = [warning for one in zip(quantities, profiles, results, strict=True) for warning in _shape_warnings(*one)]
    if len(quantities) > 1 and not warnings:
        warnings += _joint_shape_warnings(minima, quantities, results, correlation)
    defined = [name for name in parameters if own.get(name, name) not in model.columns]
    warnings += [*profiler.warnings, *_remarks(minima, quantities, defined)]
    observables: dict[str, Any] = {}
    for quantity, text, result in zip(quantities, theories, results, strict=True):
        error = result.up if result.up == result.down else [result.up, -result.down]
        entry = {"value": result.value, "errors": {"total": error}, "unit": quantity.unit, "latex": quantity.latex}
        name = text if re.fullmatch(NAME_PATTERN, text) else f"result_{len(observables) + 1}"
        observables[name] = _stated(entry | {"theory": text})
    content = {
        "title": f"Result of {model.title}",
        "notes": " ".join([*_notes(context), *warnings]),
        "overlaps": overlaps,
        "made_from": list(dict.fromkeys(name for paper in model.papers for name in (paper.id, *paper.made_from))),
        "asymmetric": _RULE if any(result.up != result.down for result in results) else None,
        "parameters": parameters,
        "observables": observables,
        "correlations": {"total": correlation.tolist()} if len(quantities) > 1 else None,
    }
    write_output(path, plain_yaml(content))
    written, shared = counted({"observables": len(quantities)}), counted({"measurements": len(overlaps)})
    summary = f"Wrote {written} to {path}. It overlaps {shared}."
    return Written(path, summary, (*minimum_warnings(minima, quantities), *warnings))


def _stated(entry: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in entry.items() if value is not None}


def _without_measurements(model: Model, text: str, own: dict[str, str]) -> str:
    """An expression with a plain name for each `MEASUREMENT:name`. `own` gathers what those stand for."""

    def plain(owner: Declaration, name: str) -> str:
        key = model.canonical(f"{owner.id}:{name}")
        if model.theory.scope.canonical(name) != key:
            name = "_".join([name, *re.findall(r"\w+", owner.id)])
        while own.get(name, key) != key or name in model.parameters:
            name += "_"
        own[name] = key
        return name

    return model.theory.scope.own_names.replaced(text, plain)


def _names_in(model: Model, quantity: Quantity, text: str, own: dict[str, str]) -> list[str]:
    """What the file must declare as parameters."""
    if not model.fitted_in(quantity.node):
        raise input_error(f"{quantity.name} depends on no fitted parameter", "Export a quantity that does")
    if not _loads_alone(text):
        cause = f"{quantity.name} needs definitions that the exported file would not have"
        raise input_error(cause, "Give it a name under 'define', and export that")
    own |= {name: key for name in free_names(text) if ":" in (key := model.canonical(name))}
    names = [name if name in own else model.canonical(name) for name in free_names(text)]
    if held := [name for name in names if own.get(name, name) in model.fixed]:
        raise input_error(f"{quantity.name} names {held[0]}, which is fixed only here", "Write its value in its place")
    return names


def _loads_alone(text: str) -> bool:
    """Whether an expression holds only built-in functions, and names that can be parameters."""
    parameters: dict[str, Any] = {name: {} for name in free_names(text)}
    observables = {"x": {"value": "0", "errors": {"total": "1"}, "theory": text}}
    try:
        trial = declare(
            MeasurementDeclaration, {"parameters": parameters, "observables": observables}, Origin(text), "trial"
        )
        build_model([trial], Options(), Catalogue(()))
    except InputError:
        return False
    return True


def _declared(model: Model, name: str) -> dict[str, Any]:
    """A parameter as it is declared here. A definition becomes one."""
    parameter = model.parameters.get(name, Parameter(name))
    quantity = model.quantity(name)
    limits = [float(end) if np.isfinite(end) else None for end in parameter.limits]
    return _stated(
        {
            "start": parameter.start,
            "range": quantity.range and list(quantity.range),
            "limits": None if limits == [None, None] else limits,
            "unit": quantity.unit,
            "latex": quantity.latex,
            "aliases": None if parameter.is_private else list(parameter.aliases) or None,
            "private": parameter.is_private or None,
        }
    )


def _overlaps(model: Model, catalogue: Catalogue, path: Path) -> list[str]:
    """The inputs, and all that is known to share data with one of them."""
    inputs = list(model.papers)
    found = [measurement.id for measurement in inputs]
    for measurement in inputs:
        for text in (*measurement.supersedes, *measurement.overlaps):
            moved = os.path.relpath(measurement.origin.beside(text), path.resolve().parent)
            found.append(moved if is_path(text) else text)
    for other in (*model.selection.reached, *catalogue.declarations("measurement")):
        assert isinstance(other, MeasurementDeclaration)
        if any(refers_to(text, own, other) for text in (*other.supersedes, *other.overlaps) for own in inputs):
            found.append(other.id)
    return list(dict.fromkeys(found))


def _correlation(minima: Minima, quantities: Sequence[Quantity]) -> Floats:
    """The correlation matrix of the parabolic errors."""
    assert minima.best.covariance_root is not None
    spread = (
        minima.model.jacobian([quantity.node for quantity in quantities], minima.best.point)
        @ minima.best.covariance_root
    )
    spread /= np.linalg.norm(spread, axis=1, keepdims=True)
    correlation: Floats = (spread @ spread.T).round(12) + 0.0
    if np.linalg.eigvalsh(correlation)[0] < _SINGULAR:
        names = listed(quantity.name for quantity in quantities)
        raise input_error(f"one of {names} follows from the others, so their covariance is singular", "Leave it out")
    return correlation


def _estimate(minima: Minima, quantity: Quantity) -> tuple[float, float]:
    value, error, at_limit = minima.estimate(quantity)
    if not error or at_limit:
        reason = "is at a limit" if at_limit else "has no parabolic error"
        raise FitError(f"{quantity.name} {reason}, so no Gaussian describes it. Export a scan of it as CSV instead.")
    return value, float(error)


def _sides(quantity: Quantity, profile: Profile, level: Level, value: float) -> tuple[float, float] | str:
    """How far the profile interval reaches above and below a value, or else what it is like."""
    result = Profiler([level]).read(profile, "")
    piece = result.headline
    if piece is None or piece.lower is None or piece.upper is None:
        return "is unbounded"
    if len(result.pieces) > 1:
        return f"consists of {len(result.pieces)} disjoint sub-intervals"
    centre = (piece.best or 0.0) + float(distance(value, piece.best or 0.0, quantity.is_angle))
    return piece.upper - centre, centre - piece.lower


def _exported(minima: Minima, quantity: Quantity, profile: Profile) -> _Exported:
    """The errors are those of the profile, so that the file gives the interval again. A limit makes no error."""
    value, error = _estimate(minima, quantity)
    level = levels(None)[0]
    sides, piece = _sides(quantity, profile, level, value), Profiler([level]).read(profile, "").headline
    if isinstance(sides, str) or piece is None:
        return _Exported(value, error, error)
    up, down = (max(side, error) if cut else side for side, cut in zip(sides, piece.at_limit[::-1], strict=True))
    if max(abs(up - error), abs(down - error)) < _EVEN * error:
        return _Exported(value, error, error)
    return _Exported(value, float(f"{up:.6g}"), float(f"{down:.6g}"))


def _shape_warnings(quantity: Quantity, profile: Profile, result: _Exported) -> Iterator[Notice]:
    """Compares the exported likelihood with the profile at 1 and 2 sigma."""
    for level in levels(None):
        sigmas, fault = level.delta_chi2**0.5, _sides(quantity, profile, level, result.value)
        if not isinstance(fault, str):
            low, high = profile.minima.model.parameters.get(quantity.name, Parameter("")).limits
            own = min(result.reach(sigmas), high - result.value), min(-result.reach(-sigmas), result.value - low)
            if all(abs(side - reach) < _FAR * reach for side, reach in zip(fault, own, strict=True)):
                continue
            sizes = (rounded(size, min(own)) for size in (*fault, *own))
            fault = "is +{} -{}, while the file gives +{} -{}".format(*sizes)
        yield Notice(
            "not-gaussian",
            f"The likelihood of {quantity.name} is far from Gaussian: "
            f"at {sigmas:.0f} sigma its interval {fault}. To keep the shape, export a scan as CSV.",
        )
        return


def _joint_shape_warnings(
    minima: Minima, quantities: Sequence[Quantity], results: Sequence[_Exported], correlation: Floats
) -> Iterator[Notice]:
    """A region can be bent although each variable alone is Gaussian. It is tried at 2 sigma along its main axes."""
    variances, axes = np.linalg.eigh(correlation)
    pulls = 2 * axes * np.sqrt(variances)
    tried = [[own.value + own.reach(pull) for pull in (*row, *-row)] for own, row in zip(results, pulls, strict=True)]
    variables = [make_variable(minima, quantity.name) for quantity in quantities]
    ends = zip(variables, np.array(tried), strict=True)
    points = ProfilePoints(minima, variables)
    cells = points.append(np.column_stack([variable.inside(own) for variable, own in ends]))
    points.from_minima(cells, 4, FINE)
    sigmas = np.sqrt(np.maximum(points.chi2 - minima.best.chi2, 0))
    worst = sigmas[np.abs(sigmas - 2).argmax()]
    if abs(worst - 2) > 2 * _FAR:
        found = f"at {worst:.1f} sigma" if np.isfinite(worst) else "outside the allowed region"
        yield Notice(
            "not-gaussian",
            f"The joint likelihood of {listed(quantity.name for quantity in quantities)} is far from Gaussian: a "
            f"point that the file puts at 2 sigma is {found}. "
            "To keep the shape, export a scan in two variables as CSV.",
        )


def _remarks(minima: Minima, quantities: Sequence[Quantity], defined: Sequence[str]) -> Iterator[Notice]:
    model, lost = minima.model, []
    for quantity in quantities:
        value, error = _estimate(minima, quantity)
        copies = model.evaluate([quantity.node], minima.ambiguities.copies(minima.best.point))
        if (np.abs(distance(copies, value, quantity.is_angle)) > error).any():
            lost.append(quantity.name)
    if lost:
        text = (
            f"An ambiguity gives {listed(lost)} other values that fit equally well. "
            "The file contains only one solution."
        )
        yield Remark("ambiguity-dropped", text)
    if defined:
        text = (
            f"The file declares {listed(defined)} as a parameter. "
            "It constrains the underlying parameters only in a combination that repeats the definition."
        )
        yield Remark("exported-definition", text)
    if sources := dict.fromkeys(source for observable in model.observables for source in observable.scalings):
        text = f"The errors include the normalisations {listed(sources)}, which no other measurement can then share."
        yield Remark("exported-normalisation", text)


def _notes(context: Context) -> Iterator[str]:
    model = context.model
    yield f"The best fit with its errors, from combiner {__version__} and the digest {model.digest[:16]}."
    yield "Correlations with other parameters, and errors that other measurements share, are lost."
    if model.fixed:
        yield f"Fixed: {', '.join(f'{name} = {in_full(value)}' for name, value in model.fixed.items())}."
    if model.within:
        yield f"This is a local result, within a region of {', '.join(model.within)}."
    if context.options.sources:
        yield f"It includes only the error sources {', '.join(context.options.sources)}."
