"""A model in which each group of measurements has its own copies of the parameters behind some quantities."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from combiner.analyses.scan.bands import determined_functions
from combiner.analyses.variants import map_points, search_variant
from combiner.arrays import Floats
from combiner.expressions.quantity import Quantity
from combiner.minima.search import Minima
from combiner.model.model import Model
from combiner.profiles.constraint import Variable, make_variable
from combiner.profiles.points import ProfilePoints
from combiner.settings import rng_for

_STARTS = 24


@dataclass(frozen=True, eq=False)
class Split:
    """`members` holds the rows of each group. All other parameters of the model of `common` stay shared."""

    common: Minima
    quantities: Sequence[Quantity]
    members: Mapping[str, list[int]]

    @cached_property
    def copies(self) -> dict[str, dict[str, str]]:
        """By group, the name of its copy of each parameter. No file can use such names."""
        names = self.common.model.fitted_in(*(quantity.node for quantity in self.quantities))
        return {group: {name: f"{name} [{group}]" for name in names} for group in self.members}

    @cached_property
    def _originals(self) -> dict[str, str]:
        return {copy: name for own in self.copies.values() for name, copy in own.items()}

    def _in_group(self, roots: Sequence[int], group: str) -> list[int]:
        nodes = self.common.model.nodes
        return nodes.substitute(roots, {nodes.input(old): nodes.input(new) for old, new in self.copies[group].items()})

    @cached_property
    def minima(self) -> Minima:
        model = self.common.model
        observables = list(model.observables)
        for group, rows in self.members.items():
            for row, node in zip(rows, self._in_group([observables[r].theory.node for r in rows], group), strict=True):
                observables[row] = replace(observables[row], theory=replace(observables[row].theory, node=node))
        pairs = self._originals.items()
        copies = {copy: replace(model.parameters[name], name=copy, aliases=()) for copy, name in pairs}
        within = {copy: model.within[name] for copy, name in pairs if name in model.within}
        variant = replace(
            model,
            observables=tuple(observables),
            parameters={**copies, **model.parameters},
            within={**model.within, **within},
            unmeasured=frozenset(copies),
        )
        return search_variant(self.common, variant, self._originals)

    def own(self, quantity: Quantity, group: str) -> Quantity:
        """A group's own value of a quantity."""
        if quantity.name in self.copies[group]:
            return self.minima.model.quantity(self.copies[group][quantity.name])
        return replace(quantity, name=f"{quantity.name} [{group}]", node=self._in_group([quantity.node], group)[0])

    @property
    def is_one_parameter(self) -> bool:
        return len(self.quantities) == 1 and self.quantities[0].name in self.common.model.columns

    def worth_profiling(self, quantity: Quantity) -> dict[str, Quantity]:
        """The groups' own values of a quantity. A group that is a band across it has none."""
        found = {group: self.own(quantity, group) for group in self.members}
        if self.is_one_parameter:
            return found
        return {group: own for group, own in found.items() if determined_functions(self.minima, [own], self._agreeing)}

    @cached_property
    def _agreeing(self) -> Floats:
        """Points around the common best fit, at which all copies are equal."""
        common = self.common
        around = common.best.surroundings(rng_for(0, "bands"), common.space.domain, count=8)
        return map_points(around, common.model, self.minima.model, self._originals)

    def joined(self) -> Floats:
        """The minima as points of the common model, with each group's values in turn."""
        models: tuple[Model, Model] = self.minima.model, self.common.model
        return np.vstack([map_points(self.minima.points, *models, own) for own in self.copies.values()])

    @cached_property
    def _differences(self) -> list[Quantity]:
        nodes, (first, *others), found = self.common.model.nodes, self.members, []
        for quantity in self.quantities:
            below = nodes.scale(-1, self.own(quantity, first).node)
            for own in (self.own(quantity, group) for group in others):
                found.append(Quantity(f"{own.name} - [{first}]", nodes.add(own.node, below), quantity.unit))
        return found

    def determined_differences(self) -> int:
        """How many differences between the groups the data determine, where the groups agree."""
        return determined_functions(self.minima, self._differences, self._agreeing)

    def chi2_if_equal(self) -> float:
        """The minimum chi2 if the groups agree in the quantities, whether or not their parameters do."""
        common, minima = self.common, self.minima
        if all(quantity.name in common.model.columns for quantity in self.quantities):
            return common.best.chi2
        widths = [make_variable(common, quantity).width for quantity in self.quantities for _ in list(self.members)[1:]]
        pairs = zip(self._differences, widths, strict=True)
        variables = [Variable(difference, None, width, (-np.inf, np.inf), None) for difference, width in pairs]
        fits, alone = ProfilePoints(minima, variables), np.full((1, 2), -1)
        cell = fits.append(np.zeros((1, len(variables))))
        fits.offer(cell, map_points(common.best.point[None], common.model, minima.model, self._originals))
        fits.search(cell, alone, known=_STARTS, random=_STARTS, hops=_STARTS)
        fits.polish(alone)
        return min(common.best.chi2, float(fits.chi2[0]))
