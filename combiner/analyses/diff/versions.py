"""Two versions of a combination in common terms, so that they can be compared and mixed."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from combiner.errors import InputError, input_error
from combiner.expressions.graph import Nodes
from combiner.expressions.quantity import Quantity
from combiner.groups import grouped
from combiner.inputs.parameter import Parameter
from combiner.inputs.schema import MeasurementDeclaration
from combiner.inputs.selectors import refers_to
from combiner.likelihood.covariance import Pair, coefficients
from combiner.likelihood.observable import Correlation, Observable
from combiner.model.blinding import true_node, without_offsets
from combiner.model.model import Model

_TRIAL_POINTS = 64


@dataclass(frozen=True, eq=False)
class Version:
    """A model whose theory is copied into `nodes`, which the other version shares, under that one's `names`.

    `definitions` holds, for each parameter of the other version that this one defines, the node of that definition.
    `blind` are the parameters that either version blinds. If the two do so differently, `model` is in true values,
    and `offsets` are what was taken off.
    """

    model: Model
    nodes: Nodes
    names: Mapping[str, str]
    declared: dict[str, Parameter]
    fixed: dict[str, float]
    within: dict[str, tuple[float, float]]
    declarations: dict[str, MeasurementDeclaration]
    observables: dict[str, Observable]
    correlations: tuple[Correlation, ...]
    normalised: tuple[tuple[str, ...], ...]
    quantity: Quantity
    definitions: dict[str, int]
    blind: frozenset[str] = frozenset()
    offsets: Mapping[str, float] = field(default_factory=dict)

    @cached_property
    def measurements(self) -> dict[str, list[Observable]]:
        """Those that files declare, without the constraints of multiplicative sources."""
        own = (o for o in self.observables.values() if self.declarations[o.measurement] not in self.model.constraints)
        return grouped((observable.measurement, observable) for observable in own)

    @cached_property
    def parameters(self) -> dict[str, Parameter]:
        """Those that the observables or the quantity depend on, fixed or not."""
        roots = [self.quantity.node, *(observable.theory.node for observable in self.observables.values())]
        used = set().union(*map(self.nodes.inputs_of, roots))
        return {name: parameter for name, parameter in self.declared.items() if name in used}

    @cached_property
    def coefficients(self) -> dict[Pair, float]:
        """Each correlation coefficient that has an effect, with its two keys in alphabetical order."""
        found = coefficients(self.observables.values(), self.correlations)
        return {(source, min(keys), max(keys)): value for (source, *keys), value in found.items()}

    @cached_property
    def fingerprints(self) -> dict[str, object]:
        """What identifies the likelihood of each observable that has no errors to compare."""
        own = list(self.observables.values())
        terms = (term for term in self.model.terms if not own[term.rows[0]].errors)
        return {own[row].key: (term.kind, term.fingerprint()) for term in terms for row in term.rows}

    @property
    def follows_rule(self) -> bool:
        """Whether the rule for asymmetric errors matters."""
        return any(observable.is_asymmetric and not observable.rule for observable in self.observables.values())

    def has_error(self, key: str, source: str) -> bool:
        if key not in self.observables:
            return False
        is_summed = any(own.is_total and own.source == source and key in own.keys for own in self.correlations)
        return is_summed or self.observables[key].size(source) > 0

    def in_own_parameters(self, node: int) -> int:
        """Theory of the other version, with this one's definitions in place of the parameters that it lacks."""
        if not self.nodes.inputs_of(node) & self.definitions.keys():
            return node
        replacements = {self.nodes.input(name): body for name, body in self.definitions.items()}
        return self.nodes.substitute([node], replacements)[0]


def versions(old: Model, new: Model, name: str) -> tuple[Version, Version]:
    """Both models with a quantity of each. A parameter or a measurement that was renamed goes by its new name."""
    before, after = old.quantity(name), new.quantity(name)
    if before.unit != after.unit:
        cause = (
            f"{after.name} has the unit '{before.unit or ''}' in the old version and '{after.unit or ''}' in the new"
        )
        raise input_error(cause, "Give it the same unit in both")
    ids = {
        former: present
        for former in set(old.measurements) - set(new.measurements)
        for present in set(new.measurements) - set(old.measurements)
        if refers_to(former, new.declarations[present]) or refers_to(present, old.declarations[former])
    }
    if len(set(ids.values())) < len(ids):
        ids = {}
    names = {}
    for own, parameter in old.parameters.items():
        measurement, _, short = own.rpartition(":")
        spellings = (own, *parameter.aliases, f"{ids.get(measurement)}:{short}")
        known = [new.canonical(text) for text in spellings if new.canonical(text) in new.parameters]
        if known and (known[0] == own or known[0] not in old.parameters):
            is_alike = new.parameters[known[0]].is_angle == parameter.is_angle
            names[own] = known[0] if is_alike else f"{own} (old)"
    nodes, blind = Nodes(), frozenset(new.blind).union(names.get(own, own) for own in old.blind)
    offsets: list[dict[str, float]] = [{}, {}]
    if old.blind_tags != new.blind_tags:
        offsets = [{name: own.offset for name, own in model.blind.items()} for model in (old, new)]
        old, new = without_offsets(old), without_offsets(new)
    return (
        replace(_version(old, new, before, nodes, names, ids), blind=blind, offsets=offsets[0]),
        replace(_version(new, old, after, nodes, {}, {}), blind=blind, offsets=offsets[1]),
    )


def _version(
    model: Model, other: Model, quantity: Quantity, nodes: Nodes, names: Mapping[str, str], ids: Mapping[str, str]
) -> Version:
    def renamed(name: str) -> str:
        return names.get(name, name)

    defined = _definitions(model, other)
    roots = [quantity.node, *defined.values(), *(observable.theory.node for observable in model.observables)]
    copies: dict[int, int] = {}
    for node in model.nodes.needed_for(roots):
        if node in model.nodes.constants:
            copies[node] = nodes.constant(model.nodes.constants[node])
        elif node in model.nodes.inputs:
            copies[node] = nodes.input(renamed(model.nodes.inputs[node]))
        else:
            operands = (copies[operand] for operand in model.nodes.operands[node])
            copies[node] = nodes.apply(model.nodes.operations[node], *operands)
    moved = {
        o.key: replace(
            o, measurement=ids.get(o.measurement, o.measurement), theory=replace(o.theory, node=copies[o.theory.node])
        )
        for o in model.observables
    }

    def keys(own: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(moved[key].key if key in moved else key for key in own)

    return Version(
        model=model,
        nodes=nodes,
        names=names,
        declared={renamed(name): replace(own, name=renamed(name)) for name, own in model.parameters.items()},
        fixed={renamed(name): value for name, value in model.fixed.items()},
        within={renamed(name): region for name, region in model.within.items()},
        declarations={ids.get(own, own): model.declarations[own] for own in model.measurements},
        observables={observable.key: observable for observable in moved.values()},
        correlations=tuple(replace(entry, keys=keys(entry.keys)) for entry in model.correlations),
        normalised=tuple(keys(own) for own in model.normalised if all(key in moved for key in own)),
        quantity=replace(quantity, name=renamed(quantity.name), node=copies[quantity.node]),
        definitions={name: copies[node] for name, node in defined.items()},
    )


def _definitions(model: Model, other: Model) -> dict[str, int]:
    """The nodes of what one model defines, and the other fits or fixes."""
    nodes, found = model.nodes, {}
    # Unlike the theory of an observable, a definition does not yet take the offset off a blind parameter.
    unshifted = {nodes.input(name): true_node(model, name) for name in model.blind}
    for name in sorted({*other.columns, *other.fixed} & model.theory.scope.shared.keys()):
        try:
            quantity = model.theory.derived(name)
        except InputError:
            continue  # It is a function, or needs names that this model does not have.
        if quantity.is_angle == other.parameters[name].is_angle:
            found[name] = nodes.substitute([quantity.node], unshifted)[0]
    return found


def same_theory(old: Version, new: Version, pairs: Mapping[str, tuple[int, int]]) -> dict[str, bool]:
    """Whether the nodes of each pair are one function, however it is written. They are compared at random points."""
    rng, inputs = np.random.default_rng(0), {}
    for name, parameter in (old.parameters | new.parameters).items():
        low, high = parameter.range or (
            (0.0, 360.0) if parameter.is_angle else (0.0, 2 * parameter.start if parameter.start else 1.0)
        )
        inputs[name] = low + (high - low) * rng.random(_TRIAL_POINTS)
    values = old.nodes.evaluate([node for pair in pairs.values() for node in pair], inputs)
    same = {}
    for (key, (first, second)), one, other in zip(pairs.items(), values[::2], values[1::2], strict=True):
        agree = np.isclose(one, other, rtol=1e-9, atol=0, equal_nan=True).all() and np.isfinite(one).any()
        same[key] = first == second or bool(agree)
    return same
