"""Which measurements a combination holds, and what the files that lead to each one say about it."""

import math
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from operator import or_
from typing import Any, TypeAlias

from combiner.arguments import option_text
from combiner.errors import InputError, Location, Problems, input_error, suggestion
from combiner.expressions.theory import Theory
from combiner.groups import grouped, inner_first, reached_from
from combiner.inputs import selectors
from combiner.inputs.catalogue import Catalogue
from combiner.inputs.origin import Origin
from combiner.inputs.references import ObservableKey
from combiner.inputs.schema import CombinationDeclaration, Declaration, Files, MeasurementDeclaration, PlaneEntry
from combiner.inputs.selectors import Picked, Selected, Tagged
from combiner.inputs.validation import declare
from combiner.model.auxiliary import Choice, Dependence, Keys, Names, Subset
from combiner.model.links import Reader
from combiner.model.options import Options
from combiner.model.provenance import check_provenance
from combiner.notices import Notice, Remark

MOST_ROUTES = 20_000


@dataclass(frozen=True)
class Route:
    """One way to a measurement: the combinations on it, outermost first."""

    measurement: MeasurementDeclaration
    chain: tuple[CombinationDeclaration, ...]

    @property
    def names(self) -> Collection[str]:
        """The observables that are listed this way: all, unless a selector picked some."""
        last = self.chain[-1]
        return last.names[self.measurement.id] if isinstance(last, Picked) else self.measurement.observables


@dataclass(frozen=True)
class Narrowings:
    """What `exclude` leaves out on each route, and what each combination's `only` selects, the innermost first."""

    excluded: "_Excluded"
    choices: dict[CombinationDeclaration, Choice] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Selection:
    """`top` declares the options. `read` has an edge from each declaration to those that it includes, lists or uses.

    `files` is `read` without the excluded measurements, and without what only they use. `targets` are the declarations
    that were asked for. `sources` holds the error sources that `top`, and each included selection's `top`, keeps.
    `external` stay in every subset. `tags` has the tags as each combination sees them. `narrowings` are what the
    entries of `only` ask for, and `subset` is what they came to.
    """

    top: CombinationDeclaration
    targets: tuple[Declaration, ...]
    read: Files
    files: Files
    routes: tuple[Route, ...]
    observables: dict[MeasurementDeclaration, list[str]]
    reached: tuple[MeasurementDeclaration, ...]
    sources: Mapping[Declaration, Sequence[str]]
    external: Keys
    tags: Mapping[Declaration, Tagged]
    narrowings: Narrowings
    subset: Subset = field(default_factory=Subset)

    @property
    def combinations(self) -> list[CombinationDeclaration]:
        return [file for file in self.files if isinstance(file, CombinationDeclaration)]

    @property
    def headings(self) -> list[tuple[str, str | None]]:
        """The title of each target, and its label."""
        return [(target.title or target.id, target.label) for target in self.targets]

    @property
    def published_ranges(self) -> dict[str, tuple[float, float, float]]:
        """What a single target records as published: the lower end, the value and the upper end, by name.

        An unofficial combination has none, since it records the values of other combinations.
        """
        if len(self.targets) > 1 or getattr(self.targets[0], "status", None) == "unofficial":
            return {}
        ranges = {}
        for name, entry in getattr(self.targets[0], "published", {}).items():
            up, down = (math.hypot(*(sizes[side] for sizes in entry.errors.values())) for side in (0, 1))
            ranges[name] = entry.value - down, entry.value, entry.value + up
        return ranges

    @cached_property
    def dropped_parameters(self) -> set[str]:
        """The names that the excluded declarations give to parameters."""
        dropped = [declaration for declaration in self.read if declaration not in self.files]
        names = {name for file in dropped for own, entry in file.parameters.items() for name in (own, *entry.aliases)}
        return names | {f"{file.id}:{name}" for file in dropped for name in file.private_names}

    def is_options(self, file: Declaration) -> bool:
        """Whether a declaration holds a user's options, here or in an included selection."""
        return file in self.sources

    def matching(self, selector: str, referrer: Declaration, where: Location | None = None) -> Selected:
        """The observables, excluded or not, that a selector means. Raises if there are none."""
        return selectors.select(selector, self.tagged(referrer), referrer, where)

    def tagged(self, referrer: Declaration | None = None) -> Tagged:
        """The tags of all observables, excluded or not. A file does not see those that outer combinations give."""
        if referrer is None:
            return self.tags[self.top]
        return self._own_tags | self.tags.get(referrer, {})

    @cached_property
    def _own_tags(self) -> Tagged:
        return selectors.own_tags(self.reached)

    @cached_property
    def labels(self) -> dict[str, dict[str, str]]:
        """The label of each value of each tag. An outer file overrides those that it includes or uses."""
        labels: dict[str, dict[str, str]] = {}
        for file in inner_first(self.read):
            for tag, own in file.labels.items():
                labels.setdefault(tag, {}).update(own)
        return labels

    @property
    def planes(self) -> list[PlaneEntry]:
        """How scans in two variables are to be drawn, with what the outermost file says first."""
        return [plane for file in inner_first(self.read) for plane in file.planes][::-1]


# A path or an id, a declaration, or what an earlier model was made from.
Target: TypeAlias = str | Declaration | Selection
# Builds the theory of some files and their outermost combination, and passes over its mistakes.
TheoryOf: TypeAlias = Callable[[Files, Declaration], Theory]
# For each route, the entry that leaves out each observable, and where that is written.
_Excluded: TypeAlias = dict[Route, dict[str, tuple[str, Location]]]


def declare_options(options: Options) -> CombinationDeclaration:
    """The outermost combination, checked as any other is. It alone has an empty id."""
    if both := sorted(set(options.fix) & set(options.free)):
        raise input_error(f"{both[0]} is both fixed and freed", "Choose one")
    keys = {
        "fix": {**options.fix, **dict.fromkeys(options.free)},
        "within": dict(options.within),
        "exclude": list(options.without),
        "only": list(options.only),
        "asymmetric": options.asymmetric,
        "allow_overlap": list(options.allow_overlap),
    }
    return declare(CombinationDeclaration, keys, Origin("the options", lines={}), "")


def select(
    targets: Sequence[Target], options: Options, catalogue: Catalogue, theory_of: TheoryOf, problems: Problems
) -> Selection:
    """Read the targets and all that they refer to. Raises if a file is unreadable; other problems are gathered."""
    if not targets:
        raise input_error("there is nothing to combine", "Name a measurement or a combination")
    top = declare_options(options)
    sources: dict[Declaration, Sequence[str]] = {top: options.sources}
    reader, named = Reader(catalogue, problems), list[Declaration]()
    for target in targets:
        if isinstance(target, Selection):
            name = " + ".join(own.id for own in target.targets)
            included = target.top.placed(replace(target.top.origin, name=f"the options of {name}"), name)
            reader.include(
                top, included, {included if own is target.top else own: below for own, below in target.read.items()}
            )
            sources |= {included if own is target.top else own: kept for own, kept in target.sources.items()}
            named += target.targets
        elif found := reader.link(top, target, ("combination", "measurement")):
            named.append(found)
    read = reader.graph(top)
    routes = tuple(_routes(read, top))
    reached = tuple(dict.fromkeys(route.measurement for route in routes))
    tags, external = _tags(read, reached, problems), set[ObservableKey]()
    excluded: _Excluded = {route: {} for route in routes}
    combinations = [file for file in read if isinstance(file, CombinationDeclaration)]
    for combination in combinations:
        for chosen, _ in _entries(combination, "external", tags[combination], problems):
            external |= selectors.keys_in(chosen)
        for chosen, where in _entries(combination, "exclude", tags[combination], problems):
            _leave_out(excluded, combination, chosen, where)
    _check_labels(combinations, tags, problems)
    narrowings = Narrowings(excluded)
    if narrowing := [file for file in inner_first(read) if isinstance(file, CombinationDeclaration) and file.only]:
        _refuse_shared_ids(reached, ())
        listed = _listed(excluded, top)
        theory = theory_of(_used(read, top, listed), top)
        inputs, of_interest = _dependences(listed, theory, combinations)
        for combination in narrowing:
            everything = Choice(inputs, tags[combination], of_interest, frozenset(external), frozenset())
            narrowings.choices[combination] = _only(combination, everything, problems)
    asked = tuple(dict.fromkeys(map(reader.unique, named)))
    whole = Selection(top, asked, read, read, routes, {}, reached, sources, frozenset(external), tags, narrowings)
    return narrowed(whole, (), problems)


def narrowed(selection: Selection, variables: Sequence[Names], problems: Problems) -> Selection:
    """A selection with the observables that are kept for studying some variables, or for a plain fit.

    The `variables` matter only to `only`, whose auxiliary inputs must not measure them.
    """
    excluded = {route: dict(own) for route, own in selection.narrowings.excluded.items()}
    subsets = [Subset()]
    for combination, choice in selection.narrowings.choices.items():
        listed = selectors.keys_in(_listed(excluded, combination))
        inputs = {key: own for key, own in choice.inputs.items() if key in listed}
        choice = replace(choice, inputs=inputs, selected=choice.selected & listed)
        subsets.append(choice.subset(variables) if choice.selected else Subset())
        kept = choice.selected | subsets[-1].auxiliary
        others = {m: [name for name in m.observables if (m.id, name) not in kept] for m in choice.tagged}
        _leave_out(excluded, combination, others, combination.at("only"))
    observables = _kept_observables(excluded, problems)
    _refuse_shared_ids(selection.reached, observables)
    for measurement in observables:
        check_provenance(measurement, problems)
    if not observables:
        problems.add("no observable is left to fit", "Exclude less, or list a measurement")
        problems.raise_any()
    return replace(
        selection,
        files=_used(selection.read, selection.top, observables),
        routes=tuple(route for route in excluded if route.measurement in observables),
        observables=observables,
        subset=reduce(or_, subsets),
    )


def _used(read: Files, top: Declaration, measurements: Collection[MeasurementDeclaration]) -> Files:
    kept = {file: below for file, below in read.items() if file.kind != "measurement" or file in measurements}
    used = kept.keys() & reached_from(kept, top)
    return {file: {own: edge for own, edge in kept[file].items() if own in used} for file in kept if file in used}


def _routes(files: Files, top: CombinationDeclaration) -> Iterator[Route]:
    waiting: list[tuple[Any, ...]] = [(top,)]
    for _ in range(MOST_ROUTES):
        if not waiting:
            return
        chain = waiting.pop()
        if chain[-1].kind == "measurement":
            yield Route(chain[-1], chain[:-1])
        else:
            children = [child for child in files[chain[-1]] if child.kind != "parameterisation"]
            waiting.extend((*chain, child) for child in reversed(children))
    raise input_error(f"the includes expand to more than {MOST_ROUTES:,} entries", "Include each combination once")


def _refuse_shared_ids(reached: Sequence[MeasurementDeclaration], kept: Iterable[MeasurementDeclaration]) -> None:
    """An id must mean one file. Aliases matter only among the kept, so that an edited copy can replace a file."""
    problems = Problems()
    for measurements, with_aliases in ((reached, False), (kept, True)):
        first_with: dict[str, MeasurementDeclaration] = {}
        for measurement in measurements:
            for name in (measurement.id, *(measurement.aliases if with_aliases else ())):
                if (first := first_with.setdefault(name, measurement)) is measurement:
                    continue
                cause = (
                    f"{first.origin.name} and {measurement.origin.name} both have the id {name}, and may be counted "
                    "twice"
                )
                remedy = "Remove one or, if it is another measurement or replaces the first, rename its file"
                if with_aliases:
                    remedy = f"Leave one out, as with {option_text('without', first.id)}, or correct 'aliases'"
                problems.add(cause, remedy, measurement.at())
        problems.raise_any()


def _tags(read: Files, reached: Sequence[MeasurementDeclaration], problems: Problems) -> dict[Declaration, Tagged]:
    """The tags of the observables in each combination: its own `tags` override those of the files inside it."""
    own, found = selectors.own_tags(reached), dict[Declaration, Tagged]()
    for combination in (file for file in inner_first(read) if isinstance(file, CombinationDeclaration)):
        tagged = found[combination] = {}
        for child in read[combination]:
            inner = {child: own[child]} if isinstance(child, MeasurementDeclaration) else found.get(child, {})
            for m, tags in inner.items():
                if m not in tagged or tags is not own[m]:
                    tagged[m] = tags
        for selector, written in combination.tags.items():
            with problems.gathering():
                for m, names in selectors.select(
                    selector, tagged, combination, combination.at("tags", selector)
                ).items():
                    tagged[m] = tagged[m] | {name: selectors.retagged(tagged[m][name], written) for name in names}
    return found


def _check_labels(
    combinations: Iterable[CombinationDeclaration], tags: Mapping[Declaration, Tagged], problems: Problems
) -> None:
    """A parameterisation may label values that no measurement here has. A combination may not."""
    for combination in combinations:
        for tag, labels in combination.labels.items():
            with problems.gathering():
                values = selectors.tag_values(tag, tags[combination], combination.at("labels", tag))
                for value in (value for value in labels if value not in values):
                    where, remedy = combination.at("labels", tag, value), suggestion(value, values, "Remove its label")
                    problems.add(f"no observable of this combination has {tag}={value}", remedy, where)


def _entries(
    combination: CombinationDeclaration, key: str, among: Tagged, problems: Problems
) -> Iterator[tuple[Selected, Location]]:
    """What each selector under a key means, and where it is written."""
    for index, entry in enumerate(getattr(combination, key)):
        with problems.gathering():
            yield selectors.select(entry, among, combination, where := combination.at(key, index)), where


def _leave_out(excluded: _Excluded, combination: CombinationDeclaration, chosen: Selected, where: Location) -> None:
    for route in (route for route in excluded if route.measurement in chosen and combination in route.chain):
        measurement, names = route.measurement, chosen[route.measurement]
        whole = len(names) == len(measurement.observables)
        for name in names:
            entry = measurement.id if whole else str(ObservableKey(measurement.id, name))
            excluded[route].setdefault(name, (entry, where))


def _listed(excluded: _Excluded, combination: CombinationDeclaration) -> Selected:
    """What is left inside a combination, on any route."""
    routes = (route for route in excluded if combination in route.chain)
    return grouped((route.measurement, name) for route in routes for name in route.names if name not in excluded[route])


def _dependences(
    observables: Selected, theory: Theory, combinations: Sequence[CombinationDeclaration]
) -> tuple[dict[ObservableKey, Dependence], frozenset[str]]:
    """What each observable depends on, and the parameters of interest. `combinations` has the outermost first."""
    of_interest = frozenset(name for name, parameter in theory.scope.parameters.items() if parameter.of_interest)
    stated = {theory.scope.canonical(name): own for file in combinations[::-1] for name, own in file.fix.items()}
    fixed = {name for name, value in stated.items() if value is not None} - of_interest
    found = {}
    for measurement, names in observables.items():
        for name in names:
            nodes: tuple[int, ...] = ()
            with suppress(InputError):  # it is reported later, if the observable is kept
                texts = measurement.observables[name].theories
                nodes = tuple(theory.formula(text, None, measurement, None).node for text in texts)
            parameters = frozenset[str]().union(*map(theory.nodes.inputs_of, nodes))
            found[ObservableKey(measurement.id, name)] = Dependence(nodes, parameters - fixed)
    return found, of_interest


def _only(combination: CombinationDeclaration, everything: Choice, problems: Problems) -> Choice:
    """An observable must match one of the ids, one of the values of each tag, and every comparison."""
    among, conditions = everything.tagged, dict[tuple[str | None, str | None], set[ObservableKey]]()
    for index, entry in enumerate(combination.only):
        with problems.gathering():
            chosen = selectors.select(entry, among, combination, combination.at("only", index))
            condition = (
                selectors.tag_selected(entry, among, combination),
                entry if selectors.is_comparison(entry) else None,
            )
            conditions.setdefault(condition, set()).update(selectors.keys_in(chosen))
    selected, untagged = set(), set()
    for measurement, observables in among.items():
        for name, tags in observables.items():
            key = ObservableKey(measurement.id, name)
            unmet = [tag for (tag, _), keys in conditions.items() if key not in keys]
            if not unmet:
                selected.add(key)
            elif all(tag and tag not in tags for tag in unmet):
                untagged.add(key)
    by = tuple(dict.fromkeys(tag for tag, _ in conditions if tag))
    return replace(everything, selected=frozenset(selected), by=by, untagged=frozenset(untagged))


def _kept_observables(excluded: _Excluded, problems: Problems) -> dict[MeasurementDeclaration, list[str]]:
    """What is left of each measurement. All routes to it must leave out the same, or an `exclude` would leak."""
    kept: dict[MeasurementDeclaration, list[str]] = {}
    for measurement, own in by_measurement(list(excluded)).items():
        anywhere = {name: cause for route in own for name, cause in excluded[route].items()}
        for route in own:
            leaking = [name for name in anywhere if name not in excluded[route] and name in route.names]
            for entry, where in dict.fromkeys(anywhere[name] for name in leaking):
                problems.add(
                    f"{entry} is excluded here, but used {outside(route)}",
                    f"Restate the exclusion at the top level: 'exclude: [{entry}]', or {option_text('without', entry)}",
                    where,
                )
        listed = {name for route in own for name in route.names}
        if names := [name for name in measurement.observables if name in listed and name not in anywhere]:
            kept[measurement] = names
    return kept


def outside(route: Route) -> str:
    """Words for where a measurement is used."""
    return f"by {route.chain[-1].id}" if route.chain[-1].id else "as a target of its own"


def by_measurement(routes: Sequence[Route]) -> dict[MeasurementDeclaration, list[Route]]:
    return grouped((route.measurement, route) for route in routes)


def repetition_remarks(routes: Sequence[Route]) -> Iterator[Notice]:
    """Someone who lists a measurement beside a combination that holds it probably takes it for a new one."""
    for measurement, own in by_measurement(routes).items():
        nearest, farthest = min(own, key=lambda route: len(route.chain)), max(own, key=lambda route: len(route.chain))
        if nearest.chain[-1] in farthest.chain[:-1] and not isinstance(farthest.chain[-1], Picked):
            text = f"{measurement.id} is already part of {farthest.chain[-1].id}, and counts once."
            yield Remark("listed-twice", text)
