"""The model between two versions of a combination: the old one with some of the changes made."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from combiner.analyses.diff.changes import Change
from combiner.analyses.diff.versions import Version
from combiner.expressions.graph import Nodes
from combiner.expressions.quantity import Quantity
from combiner.likelihood.observable import Correlation, Observable
from combiner.model.model import Model


@dataclass(frozen=True, eq=False, kw_only=True)
class Intermediate(Model):
    """It can be fitted, and profiled in `variable`. No files describe it: `selection` and `theory` are borrowed."""

    shared_nodes: Nodes
    variable: Quantity

    @property
    def nodes(self) -> Nodes:
        return self.shared_nodes


def intermediate(old: Version, new: Version, changes: Sequence[Change], made: int) -> Intermediate:
    """The model after the first `made` of all changes."""
    waiting = changes[made:]

    def side(*kinds: str, subject: str | None = None) -> Version:
        """The version that holds for a subject: the old one while its change is still to come."""
        own = (c for c in waiting if c.kind in kinds and (subject is None or subject in (*c.old, *c.new)))
        return old if any(own) else new

    inputs = ("added", "removed", "replaced", "changed")
    homes = {name: side(*inputs, subject=name) for name in old.measurements | new.measurements}
    theory = side("theory")
    moved = {key for change in changes if change.kind == "theory" for key in change.new}
    observables = []
    for name, home in homes.items():
        for observable in home.measurements.get(name, ()):
            formula = (theory.observables[observable.key] if observable.key in moved else observable).theory
            observables.append(
                replace(observable, theory=replace(formula, node=theory.in_own_parameters(formula.node)))
            )
    used = set().union(*(new.nodes.inputs_of(observable.theory.node) for observable in observables))
    constraints = [o for o in (old.observables | new.observables).values() if o.measurement not in homes]
    observables += [observable for observable in constraints if new.nodes.inputs_of(observable.theory.node) <= used]

    parameters, fixed, within = {}, {}, {}
    # A definition may bring in parameters that no observable of its own version depends on.
    for name in old.declared | new.declared:
        having = [v for v in (old, new) if name in v.parameters] or [v for v in (old, new) if name in v.declared]
        home = side("fixed", "limits", subject=name) if len(having) > 1 else having[0]
        parameters[name] = home.declared[name]
        if name in home.fixed:
            fixed[name] = home.fixed[name]
        if name in home.within:
            within[name] = home.within[name]
    rule = side("rule") if new.follows_rule else old
    return Intermediate(
        title=new.model.title,
        selection=new.model.selection,
        theory=new.model.theory,
        observables=tuple(observables),
        correlations=tuple(_correlations(old, new, observables, homes, side("correlations"))),
        normalised=tuple(
            keys for v in (old, new) for keys in v.normalised if homes[v.observables[keys[0]].measurement] is v
        ),
        parameters=parameters,
        fixed=fixed,
        within=within,
        asymmetric=rule.model.asymmetric,
        shared_nodes=new.nodes,
        variable=theory.quantity,
    )


def _correlations(
    old: Version, new: Version, observables: Sequence[Observable], homes: dict[str, Version], between: Version
) -> Iterator[Correlation]:
    """A measurement brings its own correlations. `between` gives those between errors that both versions have."""
    owners = {observable.key: observable.measurement for observable in observables}
    for version in (old, new):
        for entry in version.correlations:
            places = [
                place for place, key in enumerate(entry.keys) if key in owners and version.has_error(key, entry.source)
            ]
            if len(places) < 2:
                continue
            keys = tuple(entry.keys[place] for place in places)
            names = np.array([owners[key] for key in keys])
            at_home = np.array([homes.get(owners[key]) is version for key in keys])
            in_both = np.array([old.has_error(key, entry.source) and new.has_error(key, entry.source) for key in keys])
            across = ~np.outer(in_both, in_both) | (between is version)
            kept = np.where(names[:, None] == names, at_home, across)
            matrix = entry.matrix[np.ix_(places, places)] * kept
            np.fill_diagonal(matrix, 1)
            yield Correlation(entry.source, keys, matrix, entry.where, is_total=entry.is_total)


def unknown_correlations(old: Version, new: Version, model: Model) -> set[str]:
    """The sources that measurements share, and that a model has in two measurements which no version holds together."""
    sources = []
    for version, other in ((old, new), (new, old)):
        alone = (set(model.measurements) & version.measurements.keys()) - other.measurements.keys()
        own = set()
        for source, *keys in version.coefficients:
            pair = {version.observables[key].measurement for key in keys}
            if len(pair) > 1 and pair & alone:
                own.add(source)
        sources.append(own)
    return sources[0] & sources[1]
