"""Which measurements a combination holds, and what the files that lead to each one say about it."""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeAlias

import networkx as nx

from combiner.arguments import option_text
from combiner.declarations import selectors
from combiner.declarations.origin import Origin
from combiner.declarations.references import Lookup, ObservableKey
from combiner.declarations.schema import CombinationDeclaration, Declaration, MeasurementDeclaration
from combiner.declarations.selectors import Picked, Selected
from combiner.declarations.validation import declare
from combiner.errors import Location, Problems, input_error
from combiner.groups import grouped
from combiner.model.links import Reader
from combiner.model.options import Options
from combiner.model.provenance import check_provenance
from combiner.notices import Notice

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


@dataclass(frozen=True, eq=False)
class Selection:
    """`top` declares the options. `read` has an edge from each declaration to those that it includes, lists or uses.

    `files` is `read` without the excluded measurements, and without what only they use. `targets` are the declarations
    that were asked for. `sources` holds the error sources that `top`, and each included selection's `top`, keeps.
    `external` has the keys of the observables that stay in every subset of a tag.
    """

    top: CombinationDeclaration
    targets: tuple[Declaration, ...]
    read: nx.DiGraph
    files: nx.DiGraph
    routes: tuple[Route, ...]
    observables: dict[MeasurementDeclaration, list[str]]
    reached: tuple[MeasurementDeclaration, ...]
    sources: Mapping[Declaration, Sequence[str]]
    external: frozenset[str]

    @property
    def combinations(self) -> list[CombinationDeclaration]:
        return [declaration for declaration in self.files if declaration.kind == "combination"]

    @property
    def headings(self) -> list[tuple[str, str | None]]:
        """The title of each target, and its label."""
        return [(target.title or target.id, target.label) for target in self.targets]

    @property
    def published_ranges(self) -> dict[str, tuple[float, float, float]]:
        """What a single target records as published: the lower end, the value and the upper end, by name.

        An unofficial combination has none, since it records the values of other combinations.
        """
        if len(self.targets) > 1 or any(getattr(file, "status", None) == "unofficial" for file in self.files):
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
        return selectors.select(selector, self.reached, referrer, where)


# A path or an id, a declaration, or what an earlier model was made from.
Target: TypeAlias = str | Declaration | Selection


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


def select(targets: Sequence[Target], options: Options, catalogue: Lookup, problems: Problems) -> Selection:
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
            reader.include(top, included, nx.relabel_nodes(target.read, {target.top: included}))
            sources |= {included if own is target.top else own: kept for own, kept in target.sources.items()}
            named += target.targets
        elif found := reader.link(top, target, ("combination", "measurement")):
            named.append(found)
    read = reader.graph(top)
    routes = list(_routes(read, top))
    reached = tuple(dict.fromkeys(route.measurement for route in routes))
    external = frozenset(_external(read, routes, problems))
    observables = _kept_observables(read, routes, external, problems)
    _refuse_shared_ids(reached, observables)
    for measurement in observables:
        check_provenance(measurement, problems)
    if not observables:
        problems.add("no observable is left to fit", "Exclude less, or list a measurement")
        problems.raise_any()
    files = read.copy()
    files.remove_nodes_from(measurement for measurement in reached if measurement not in observables)
    files.remove_nodes_from(set(files) - nx.descendants(files, top) - {top})
    kept = tuple(route for route in routes if route.measurement in observables)
    return Selection(
        top, tuple(dict.fromkeys(map(reader.unique, named))), read, files, kept, observables, reached, sources, external
    )


def _routes(files: nx.DiGraph, top: CombinationDeclaration) -> Iterator[Route]:
    waiting: list[tuple[CombinationDeclaration, ...]] = [(top,)]
    for _ in range(MOST_ROUTES):
        if not waiting:
            return
        chain = waiting.pop()
        if chain[-1].kind == "measurement":
            yield Route(chain[-1], chain[:-1])  # type: ignore[arg-type]
        else:
            children = [child for child in files.successors(chain[-1]) if child.kind != "parameterisation"]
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


def _external(files: nx.DiGraph, routes: Sequence[Route], problems: Problems) -> Iterator[str]:
    for combination in (declaration for declaration in files if declaration.kind == "combination"):
        for index, entry in enumerate(combination.external):
            among = by_measurement([route for route in routes if combination in route.chain])
            with problems.gathering():
                chosen = selectors.select(entry, among, combination, combination.at("external", index))
                yield from (str(ObservableKey(m.id, name)) for m, names in chosen.items() for name in names)


def _kept_observables(
    files: nx.DiGraph, routes: Sequence[Route], external: Collection[str], problems: Problems
) -> dict[MeasurementDeclaration, list[str]]:
    """What is left of each measurement. All routes to it must leave out the same, or an `exclude` would leak."""
    excluded: dict[Route, dict[str, tuple[str, Location]]] = {route: {} for route in routes}
    for combination in (declaration for declaration in files if declaration.kind == "combination"):
        inside = [route for route in routes if combination in route.chain]
        among = list(by_measurement(inside))
        for left_out, where in _left_out(combination, among, external, problems):
            for route in inside:
                measurement, names = route.measurement, left_out.get(route.measurement, [])
                whole = len(names) == len(measurement.observables)
                for name in names:
                    entry = measurement.id if whole else str(ObservableKey(measurement.id, name))
                    excluded[route][name] = (entry, where)
    kept: dict[MeasurementDeclaration, list[str]] = {}
    for measurement, own in by_measurement(routes).items():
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


def _left_out(
    combination: CombinationDeclaration,
    among: Sequence[MeasurementDeclaration],
    external: Collection[str],
    problems: Problems,
) -> Iterator[tuple[Selected, Location]]:
    """What each entry of `exclude`, and each tag in `only`, leaves out."""
    for index, entry in enumerate(combination.exclude):
        where = combination.at("exclude", index)
        with problems.gathering():
            yield selectors.select(entry, among, combination, where), where
    wanted: dict[str | None, set[tuple[MeasurementDeclaration, str]]] = {}
    for index, entry in enumerate(combination.only):
        with problems.gathering():
            chosen = selectors.select(entry, among, combination, combination.at("only", index))
            tag = None if selectors.named_exactly(entry, among, combination) else selectors.tag_in(entry)
            wanted.setdefault(tag, set()).update((m, name) for m, names in chosen.items() for name in names)

    def is_external(measurement: MeasurementDeclaration, name: str, tag: str) -> bool:
        return tag not in selectors.tags_of(measurement, name) or str(ObservableKey(measurement.id, name)) in external

    for tag, kept in wanted.items():
        others = {m: [name for name in m.observables if (m, name) not in kept] for m in among}
        if tag is not None:
            others = {m: [name for name in names if not is_external(m, name, tag)] for m, names in others.items()}
        yield others, combination.at("only")


def outside(route: Route) -> str:
    """Words for where a measurement is used."""
    return f"by {route.chain[-1].id}" if route.chain[-1].id else "as a target of its own"


def by_measurement(routes: Sequence[Route]) -> dict[MeasurementDeclaration, list[Route]]:
    return grouped((route.measurement, route) for route in routes)


def repetition_warnings(routes: Sequence[Route]) -> Iterator[Notice]:
    """Someone who lists a measurement beside a combination that holds it probably takes it for a new one."""
    for measurement, own in by_measurement(routes).items():
        nearest, farthest = min(own, key=lambda route: len(route.chain)), max(own, key=lambda route: len(route.chain))
        if nearest.chain[-1] in farthest.chain[:-1] and not isinstance(farthest.chain[-1], Picked):
            text = f"{measurement.id} is already part of {farthest.chain[-1].id}, and counts once."
            yield Notice("listed-twice", text)
