"""Which inputs a subset holds beside the selected ones: the auxiliary inputs, and nothing that measures its subject.

The subject is what is being studied: the variables of an analysis, and the parameters that are `of_interest`.
"""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeAlias

from combiner.arguments import option_text
from combiner.errors import InputError, Problem, listed
from combiner.groups import grouped, leaders
from combiner.inputs.references import ObservableKey
from combiner.inputs.schema import MeasurementDeclaration
from combiner.inputs.selectors import Tagged
from combiner.notices import Notice, Remark

Keys: TypeAlias = frozenset[ObservableKey]
Names: TypeAlias = frozenset[str]


class Dependence(NamedTuple):
    """An observable's theory, with a node for each axis, and the parameters in it that are free or of interest."""

    nodes: tuple[int, ...]
    parameters: Names


@dataclass(frozen=True)
class Subset:
    """What a choice of observables comes to.

    `elsewhere` has the parameters of all that is `left_out`. `doubts` say what cannot be known, and stop every fit.
    """

    auxiliary: Keys = frozenset()
    left_out: Keys = frozenset()
    elsewhere: Names = frozenset()
    remarks: tuple[Notice, ...] = ()
    doubts: tuple[Problem, ...] = ()

    def refuse_doubts(self) -> None:
        if self.doubts:
            raise InputError(*self.doubts)

    def __or__(self, other: "Subset") -> "Subset":
        return Subset(
            self.auxiliary | other.auxiliary,
            self.left_out | other.left_out,
            self.elsewhere | other.elsewhere,
            self.remarks + other.remarks,
            self.doubts + other.doubts,
        )


@dataclass(frozen=True)
class Choice:
    """Some `selected` observables among the `inputs`, chosen by the values of the tags `by`, or else by name.

    `untagged` are not selected only because they lack such a tag. `external` stay whatever they measure.
    """

    inputs: Mapping[ObservableKey, Dependence]
    tagged: Tagged
    of_interest: Names
    external: Keys
    selected: Keys
    by: Sequence[str] = ()
    untagged: Keys = frozenset()

    def subset(self, variables: Sequence[Names] = ()) -> Subset:
        """The subset for studying some variables, each given by the parameters that it is made of.

        If the selected observables depend on none of them, it is the subset for a plain fit.
        """
        own = self._parameters(self.selected)
        measured = [names for names in variables if names & own]
        likely = [self._likely(names & own) for names in measured or [own]]
        studied = frozenset[str]().union(*likely, *(names for names in variables if measured and not names & own))
        needed = frozenset[str]().union(*measured) - own
        auxiliary, subject = self._auxiliary(studied, needed), studied | self.of_interest
        left_out = self._others - auxiliary
        untagged = left_out & self.untagged
        doubts = [*self._needed_but_untagged(self._depending(untagged, subject), auxiliary, subject)]
        if self.by:
            doubts += self._undecided([name for names in likely if len(names) > 1 for name in names], auxiliary)
        remarks = tuple(self._remarks(untagged, auxiliary, subject & own))
        return Subset(auxiliary, left_out, self._parameters(left_out), remarks, tuple(doubts))

    def _auxiliary(self, variables: Names, needed: Names = frozenset()) -> Keys:
        """All that is external, and all that constrains the nuisance parameters without measuring the subject.

        What the selected measure beside the subject, as R(D*) beside R(D), is no nuisance parameter: another result
        for it would move the subject through their correlation.
        """
        subject, external = variables | self.of_interest, self._others & self.external
        rivals = {self._results[key] for key in self._depending(self.inputs, subject)}
        free = {key for key in self._others - external if self._results[key] not in rivals}
        start = needed | self._parameters(self._depending(self.selected, subject))
        reach = _linked(start, (self.inputs[key].parameters for key in self.selected | external | free))
        beside = self._parameters(self.selected) - reach
        repeated = {self.inputs[key].parameters for key in self._depending(self.selected, beside)}
        untagged = {key for key in free & self.untagged if self.inputs[key].parameters not in repeated}
        results = grouped((self._results[key], key) for key in free if not self.inputs[key].parameters & beside)
        wholes = [(keys, self._parameters(keys)) for keys in results.values()]
        reach = _linked(reach, (parameters for _, parameters in wholes))
        kept = external.union(untagged, *(keys for keys, parameters in wholes if parameters & reach))
        return kept.union(self._borrowed(kept, reach - variables, subject))

    def _borrowed(self, kept: Keys, nuisances: Names, subject: Names) -> Iterator[ObservableKey]:
        """Direct measurements of nuisance parameters, of which the subset has none, from results that are left out.

        Each is auxiliary in its own result too, or the subset cannot determine that parameter.
        """
        held = self.selected | kept
        lacking = nuisances - self._parameters(filter(self._is_direct, held))
        if offered := self._depending(filter(self._is_direct, self._others - kept), lacking):
            measuring = grouped((self._results[key], key) for key in self._depending(self.inputs, subject))
            loose = self._loose(held)
            for key in offered:
                at_home = self._parameters(measuring.get(self._results[key], ())) - subject
                if self.inputs[key].parameters <= loose | at_home:
                    yield key

    def _likely(self, parameters: Names) -> Names:
        """Which of some parameters a study of them all is about: those of interest, or else those that are compared."""
        if parameters & self.of_interest:
            return parameters & self.of_interest
        others, likely = self._others - self.external, parameters
        needs = {name for key in self.selected for name in self._files[key.measurement].needs}
        likely = likely - needs or likely
        likely = likely & self._parameters(others - self.untagged) or likely
        return likely - self._parameters(self._others & (self.untagged | self.external)) or likely

    def _undecided(self, likely: Sequence[str], auxiliary: Keys) -> Iterator[Problem]:
        """An input that would be auxiliary for one of the likely variables, and is a result for another."""
        if not likely:
            return
        left, loose = self._others - auxiliary - self.untagged, self._loose(self.selected | auxiliary)
        if not (suspects := {*filter(self._is_direct, left), *self._depending(left, loose)}):
            return
        for name in sorted(likely):
            if found := suspects & self._auxiliary(frozenset([name])):
                names = self._names(found)
                yield Problem(
                    f"it cannot be known whether this subset should hold {listed(names, 4)}, which is an auxiliary "
                    f"input if the subset is about {name}, and a result of its own otherwise",
                    f"Say which of {listed(sorted(likely), 6)} it is about, with 'parameters: {{NAME: {{of_interest: "
                    f"true}}}}' in a file. Or add 'external: {names}' to the combination to keep that input, or "
                    f"{option_text('without', names)} to drop it",
                    self._files[min(found).measurement].at(),
                )
                return

    def _needed_but_untagged(
        self, untagged: Sequence[ObservableKey], auxiliary: Keys, subject: Names
    ) -> Iterator[Problem]:
        """An input that cannot measure the subject alone, and depends on a parameter that the subset lacks."""
        if not untagged:
            return
        lacking = self._loose(self.selected | auxiliary) - subject
        known = self._parameters(auxiliary) - lacking
        found: list[ObservableKey] = []
        for keys in grouped((self._results[key], key) for key in untagged).values():
            own = self._parameters(keys)
            if own & lacking and sum(len(self.inputs[key].nodes) for key in keys) <= len(own - subject - known):
                found += keys
        if found:
            names, own, tag = self._names(found), self._parameters(found), self.by[0]
            yield Problem(
                f"it cannot be known whether {listed(names, 4)} should be in every subset or in one. Without a tag "
                f"'{tag}', it depends on {listed(sorted(own & subject))}, and also on "
                f"{listed(sorted(own & lacking), 4)}, which a subset needs",
                f"For every subset, add 'external: {names}' to the combination. For one, add "
                f"'tags: {{{tag}: VALUE}}' to the measurement",
                self._files[min(found).measurement].at(),
            )

    def _remarks(self, untagged: Keys, auxiliary: Keys, subject: Names) -> Iterator[Notice]:
        if untagged:
            tags, names = " or ".join(map(repr, self.by)), listed(self._names(untagged))
            text = f"Left out, since they bear on {listed(sorted(subject), 4)} and have no tag {tags}: {names}."
            yield Remark("untagged-left-out", text)
        if shared := self._depending(auxiliary & self.external, subject):
            measured = listed(sorted(self._parameters(shared) & subject), 4)
            text = f"In every subset, as 'external', although they depend on {measured}: {listed(self._names(shared))}."
            yield Remark("subsets-share-inputs", text)

    @cached_property
    def _others(self) -> Keys:
        return frozenset(self.inputs) - self.selected

    @cached_property
    def _files(self) -> dict[str, MeasurementDeclaration]:
        return {measurement.id: measurement for measurement in self.tagged}

    @cached_property
    def _results(self) -> dict[ObservableKey, Hashable]:
        """The result that each observable is part of: those of one measurement that have the same tags.

        A ratio of hadronic parameters that comes out of a fit for gamma is part of a result for gamma. An observable
        that is left untagged among tagged ones stands alone.
        """
        results: dict[ObservableKey, Hashable] = {}
        for measurement, observables in self.tagged.items():
            values = {name: tuple(map(own.get, self.by or ["experiment"])) for name, own in observables.items()}
            for name, own in values.items():
                results[ObservableKey(measurement.id, name)] = measurement.id, own
            if self.by and len(set(values.values())) > 1:
                keys = (ObservableKey(measurement.id, name) for name in observables)
                results |= {key: key for key in keys if key in self.untagged}
        return results

    def _parameters(self, keys: Iterable[ObservableKey]) -> Names:
        return frozenset().union(*(self.inputs[key].parameters for key in keys))

    def _depending(self, keys: Iterable[ObservableKey], parameters: Names) -> list[ObservableKey]:
        return [key for key in keys if not parameters.isdisjoint(self.inputs[key].parameters)]

    def _is_direct(self, key: ObservableKey) -> bool:
        return len(self.inputs[key].parameters) == 1

    def _loose(self, keys: Iterable[ObservableKey]) -> Names:
        """The parameters for which some observables have too few different formulas, by a bipartite matching."""
        import networkx as nx

        own = {node: self.inputs[key].parameters for key in keys for node in self.inputs[key].nodes}
        graph = nx.Graph((node, name) for node, names in own.items() for name in names)
        matched = nx.bipartite.hopcroft_karp_matching(graph, own.keys() & graph)
        swaps = nx.DiGraph((name, matched[node]) for node, names in own.items() if node in matched for name in names)
        swaps.add_edges_from((0, name) for names in own.values() for name in names if name not in matched)
        return frozenset(nx.descendants(swaps, 0) if 0 in swaps else ())

    def _names(self, keys: Iterable[ObservableKey]) -> list[str]:
        return short_names(keys, self.inputs)


def short_names(keys: Iterable[ObservableKey], among: Iterable[ObservableKey]) -> list[str]:
    """Selectors for some observables: a measurement's id if they are all that it has `among` the others."""
    chosen, names = set(keys), list[str]()
    for measurement, own in grouped((key.measurement, key) for key in dict.fromkeys(among)).items():
        names += [measurement] if chosen.issuperset(own) else [str(key) for key in own if key in chosen]
    return names


def _linked(start: Names, links: Iterable[Names]) -> Names:
    """All parameters that can be reached from some, where each link joins those that it holds."""
    groups = leaders([start, *links])
    return frozenset(name for name in groups if start and groups[name] == groups[next(iter(start))])
