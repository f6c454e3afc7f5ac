"""A combination in HS3, the HEP Statistics Serialization Standard, in the form that ROOT reads."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, TypeAlias

import numpy as np

from combiner.arrays import Floats
from combiner.errors import Problems
from combiner.exchange.hs3_formulas import Names, write_functions
from combiner.inputs.parameter import PERIOD
from combiner.likelihood.term import Distribution
from combiner.minima.search import Minima
from combiner.model.model import Model
from combiner.notices import Remark
from combiner.version import __version__

_Entry: TypeAlias = dict[str, Any]

# ROOT normalises a Gaussian analytically only while its mean is far inside the observable's range.
_REACH_IN_ERRORS = 1e6
_LARGEST_LOG = 150 * math.log(10)
_SMALLEST_ERROR = 1e-6
_OWN_NAMES = {"combination", "combination_data", "likelihood", "fit", "default_domain", "default_values"}


def distributions_of(model: Model) -> list[Distribution]:
    """Raises `InputError` for each term that HS3 cannot hold."""
    theory, found, problems = [observable.theory.node for observable in model.observables], [], Problems()
    for term in model.terms:
        with problems.gathering():
            found.append(term.distribution(model.nodes, [theory[row] for row in term.rows], model.values[term.rows]))
    problems.raise_any()
    return found


def hs3_document(minima: Minima) -> tuple[dict[str, Any], list[Remark]]:
    """The document, whose default values are the best fit, and remarks on it. Angles stay in degrees."""
    model, names = minima.model, Names(_OWN_NAMES)
    fixed = {name: value for name, value in model.fixed.items() if ("parameter", name) in model.used}
    parameters = {name: names.new(name) for name in (*model.columns, *fixed)}
    parts = distributions_of(model)
    units = _units(model, parts)
    distributions, observed, means = [], [], {}
    for part in parts:
        observables, own = [model.observables[index] for index in part.rows], units[part.rows]
        xs, functions = ([names.new(f"{o.key}_{end}") for o in observables] for end in ("obs", "th"))
        for row, x, function, node, unit in zip(part.rows, xs, functions, part.means, own, strict=True):
            means[function] = model.nodes.scale(1 / float(unit), node)
            reach = _REACH_IN_ERRORS * model.sides[:, row].max()
            observed.append(_variable(x, model.values[row] / unit, reach / unit))
            if part.least is not None:
                observed[-1]["min"] = part.least
        distributions.append({"name": names.new(f"{observables[0].key}_dist"), **part.entry(xs, functions, own)})
    free = [entry | {"name": parameters[entry["name"]]} for entry in _free_parameters(minima)]
    held = [{"name": parameters[name], "value": float(value), "const": True} for name, value in fixed.items()]
    channels = _channels(minima, parts, units, distributions)
    notes = list(_remarks(parameters, any(units != 1), len(observed) < len(model.observables)))
    description = " ".join([f"{model.title}. Angles are in degrees. The default values are the best fit.", *notes])
    formulas = write_functions(model.nodes, means, parameters, names)
    document = _assembled(description, formulas, free, held, observed)
    return document | _likelihood(channels, observed, names), notes


def _remarks(parameters: dict[str, str], rescaled: bool, shortened: bool) -> Iterator[Remark]:
    for name, new in parameters.items():
        if name != new:
            yield Remark("hs3-renamed", f"The parameter {name} is called {new} in the HS3 file.")
    if rescaled:
        text = "Observables are rescaled to errors near 0.4, so that the density stays within double precision."
        yield Remark("hs3-rescaled", text)
    if shortened:
        text = "One observable of each normalised list is left out, since it follows from the others."
        yield Remark("hs3-normalised", text)


def _only(entries: Iterable[_Entry], *keys: str) -> list[_Entry]:
    return [{key: entry[key] for key in ("name", *keys) if key in entry} for entry in entries]


def _assembled(
    description: str, functions: list[Any], free: list[_Entry], held: list[_Entry], observed: list[_Entry]
) -> _Entry:
    # The standard has the key `domain`, and ROOT looks for `domains`.
    domain = {"domain": "default_domain", "domains": ["default_domain"]}
    analysis = {"parameters_of_interest": [entry["name"] for entry in free], **domain}
    packages = [{"name": "gamma-combiner", "version": __version__}]
    return {
        "metadata": {"hs3_version": "0.2", "description": description, "packages": packages},
        "functions": functions,
        "domains": [{"name": "default_domain", "type": "product_domain", "axes": _only(free + observed, "min", "max")}],
        "parameter_points": [
            {"name": "default_values", "parameters": _only(free + held + observed, "value", "err", "const")}
        ],
        "analyses": [{"name": "fit", "likelihood": "likelihood", **analysis}],
    }


def _channels(
    minima: Minima, parts: Sequence[Distribution], units: Floats, entries: list[_Entry]
) -> list[list[_Entry]]:
    """The distributions, in groups whose product fits a double. ROOT adds logarithms only between channels."""
    model, channels, total = minima.model, list[list[_Entry]](), math.inf
    chi2 = model.chi2_parts(minima.best.point)
    for term, part, entry in zip(model.terms, parts, entries, strict=True):
        own = units[part.rows]
        if part.covariance is None:
            covariance = np.diag(model.sides[0, part.rows] ** 2)
        else:
            covariance = part.covariance / np.outer(own, own)
        size = (abs(np.linalg.slogdet(2 * np.pi * covariance)[1]) + chi2[term.rows].sum()) / 2
        if total + size > _LARGEST_LOG:
            channels.append([])
            total = 0.0
        channels[-1].append(entry)
        total += size
    return channels


def _likelihood(channels: list[list[_Entry]], observed: list[_Entry], names: Names) -> _Entry:
    """A product and a data set for each channel. In ROOT the whole is `combination`, with `combination_data`."""
    by_name = {entry["name"]: entry for entry in observed}
    labels = [names.new(f"channel_{i + 1}") for i in range(len(channels))] if len(channels) > 1 else ["combination"]
    products, data = [], []
    for label, entries in zip(labels, channels, strict=True):
        products.append({"name": label, "type": "product_dist", "factors": [entry["name"] for entry in entries]})
        own = [by_name[x] for entry in entries for x in np.atleast_1d(entry["x"])]
        name = f"combination_data_{label}" if len(channels) > 1 else "combination_data"
        values = [entry["value"] for entry in own]
        data.append({"name": name, "type": "unbinned", "axes": _only(own, "min", "max"), "entries": [values]})
    keys: _Entry = {
        "distributions": [*chain(*channels), *products],
        "data": data,
        "likelihoods": [{"name": "likelihood", "distributions": labels, "data": [entry["name"] for entry in data]}],
    }
    if len(channels) > 1:
        index = {"index_cat": names.new("channel"), "indices": list(range(len(labels))), "labels": labels}
        whole = {
            "combined_distributions": {"combination": index | {"distributions": labels}},
            "combined_datasets": {"combination_data": index},
        }
        keys["misc"] = {"ROOT_internal": whole}
    return keys


def _variable(name: str, value: float, reach: float) -> dict[str, Any]:
    return {"name": name, "value": float(value), "min": float(value - reach), "max": float(value + reach)}


def _free_parameters(minima: Minima) -> Iterator[dict[str, Any]]:
    """HS3 has no open limits and no periodicity, so an open end lies far out, and an angle's a period away."""
    best, domain = minima.best, minima.space.domain
    for column, (name, axis) in enumerate(zip(minima.model.columns, np.eye(len(best.point)), strict=True)):
        error = best.error(axis) or float(best.unit[column])
        reach = PERIOD if minima.space.periodic[column] else 20 * max(domain.scale[column], error)
        entry = _variable(name, best.point[column], reach) | {"err": error}
        limits = {"min": float(domain.lower[column]), "max": float(domain.upper[column])}
        yield entry | {end: limit for end, limit in limits.items() if math.isfinite(limit)}


def _units(model: Model, parts: Sequence[Distribution]) -> Floats:
    """One for every observable, unless ROOT's product of densities would overflow or its inversions fail."""
    units = np.ones(len(model.observables))
    scalable = [(part.rows, part.covariance) for part in parts if part.covariance is not None]
    logs = [np.linalg.slogdet(2 * np.pi * covariance)[1] for _, covariance in scalable]
    if np.abs(logs).sum() / 2 < _LARGEST_LOG and model.sides.max(axis=0).min() > _SMALLEST_ERROR:
        return units
    for (rows, covariance), log in zip(scalable, logs, strict=True):
        errors = np.sqrt(np.diag(covariance))
        units[rows] = errors * math.exp(log / 2 / len(errors) - np.log(errors).mean())
    return units
