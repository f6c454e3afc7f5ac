"""Which measurements a combination holds, and what the files that lead to each one say about it."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import networkx as nx

from combiner.errors import Location, Problems, input_error, suggestion
from combiner.files.catalogue import Catalogue, refers_to
from combiner.files.document import AnyDocument, CombinationDocument, Document, MeasurementDocument, validate
from combiner.files.reader import Tree
from combiner.files.schema import CombinationFile, Rule

MOST_ROUTES = 20_000


@dataclass(frozen=True)
class Options:
    """What is asked for beside the targets. It acts as an outermost combination that includes them.

    Angles are in degrees. `without` holds `measurement` or `measurement:observable` entries, `sources` the error
    sources to keep, and `allow_overlap` pairs of measurements to combine although they share data.
    """

    fix: Mapping[str, float] = field(default_factory=dict)
    free: Sequence[str] = ()
    within: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    without: Sequence[str] = ()
    sources: Sequence[str] = ()
    asymmetric: Rule | None = None
    allow_overlap: Sequence[tuple[str, str]] = ()
    catalogues: Sequence[str | os.PathLike[str]] = ()


@dataclass(frozen=True)
class OptionsWithUses(Options):
    """Options that also bring in parameterisations, for a measurement whose theory a combination has to complete."""

    uses: Sequence[str] = ()


@dataclass(frozen=True)
class Route:
    """One way to a measurement: the combinations on it, outermost first."""

    measurement: MeasurementDocument
    chain: tuple[CombinationDocument, ...]


@dataclass(frozen=True)
class Selection:
    """`files` has an edge from each file to those that it includes, lists or uses, without the excluded ones.

    `dropped_parameters` holds the names that those excluded files declare.
    """

    top: CombinationDocument
    targets: tuple[AnyDocument, ...]
    files: nx.DiGraph
    routes: tuple[Route, ...]
    observables: dict[MeasurementDocument, list[str]]
    reached: tuple[MeasurementDocument, ...]
    warnings: tuple[str, ...]
    catalogue: Catalogue
    dropped_parameters: frozenset[str]

    @property
    def combinations(self) -> list[CombinationDocument]:
        return [document for document in self.files if document.kind == "combination"]

    def resolve(self, entry: str, referrer: AnyDocument, where: Location) -> tuple[MeasurementDocument, str | None]:
        """The measurement, excluded or not, and the observable that `measurement[:observable]` names."""
        return _resolve(entry, referrer, self.reached, where)


def select(targets: Sequence[str], options: Options, catalogue: Catalogue, problems: Problems) -> Selection:
    """Read the targets and all that they refer to. Raises if a file is unreadable; other problems are gathered."""
    if not targets:
        raise input_error("there is nothing to combine", "Name a measurement or a combination")
    top = _options_as_combination(options)
    files = _read_files(top, targets, catalogue, problems)
    problems.raise_any()
    _refuse_cycles(files)
    routes = list(_routes(files, top))
    reached = tuple(dict.fromkeys(route.measurement for route in routes))
    observables = _kept_observables(files, routes, problems)
    _refuse_shared_ids(reached, observables)
    if not observables:
        problems.add("no observable is left to fit", "Exclude less, or list a measurement")
        problems.raise_any()
    named, read = tuple(files.successors(top)), list(files)
    files.remove_nodes_from(measurement for measurement in reached if measurement not in observables)
    files.remove_nodes_from(set(files) - nx.descendants(files, top) - {top})
    kept = tuple(route for route in routes if route.measurement in observables)
    declared = (entry for document in read if document not in files for entry in document.content.parameters.items())
    dropped = frozenset(name for own, entry in declared for name in (own, *entry.aliases))
    return Selection(top, named, files, kept, observables, reached, tuple(_listed_again(kept)), catalogue, dropped)


def _options_as_combination(options: Options) -> CombinationDocument:
    for name in set(options.fix) & set(options.free):
        raise input_error(f"{name} is both fixed and freed", "Choose one")
    data = {
        "fix": {**options.fix, **dict.fromkeys(options.free)},
        "within": dict(options.within),
        "exclude": [os.fspath(entry) for entry in options.without],
        "asymmetric": options.asymmetric,
        "allow_overlap": list(options.allow_overlap),
        "uses": list(options.uses) if isinstance(options, OptionsWithUses) else [],
    }
    tree = Tree("the options", data, {})
    return Document(Path.cwd() / "options", "", "combination", validate(CombinationFile, tree), tree)


def _read_files(
    top: CombinationDocument, targets: Sequence[str], catalogue: Catalogue, problems: Problems
) -> nx.DiGraph:
    files = nx.DiGraph()
    files.add_node(top)
    waiting: list[AnyDocument] = [top]
    while waiting:
        referrer = waiting.pop(0)
        for reference, kinds, where in _references(referrer, targets):
            with problems.gathering():
                document = catalogue.find(reference, kinds, referrer, where)
                if document.kind == "measurement" and files.has_edge(referrer, document):
                    first = files.edges[referrer, document]["reference"]
                    cause = f"one measurement is given twice, as {first} and as {reference}, and would count double"
                    raise input_error(cause, "Remove one of the two", where or document.at())
                if document not in files:
                    waiting.append(document)
                files.add_edge(referrer, document, reference=reference, where=where)
    return files


def _references(
    document: AnyDocument, targets: Sequence[str]
) -> Iterator[tuple[str, tuple[str, ...], Location | None]]:
    if not document.id:
        yield from ((target, ("combination", "measurement"), None) for target in targets)
    for key, kind in (("include", "combination"), ("measurements", "measurement"), ("uses", "parameterisation")):
        for index, reference in enumerate(getattr(document.content, key, ())):
            yield reference, (kind,), document.at(key, index)


def _refuse_cycles(files: nx.DiGraph) -> None:
    if not nx.is_directed_acyclic_graph(files):
        cycle = nx.find_cycle(files)
        names = " -> ".join([*(referrer.id for referrer, _ in cycle), cycle[0][0].id])
        cause = f"these files include or use each other in a cycle: {names}"
        raise input_error(cause, "Remove one of the references", files.edges[cycle[-1]]["where"])


def _routes(files: nx.DiGraph, top: CombinationDocument) -> Iterator[Route]:
    waiting: list[tuple[CombinationDocument, ...]] = [(top,)]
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


def _refuse_shared_ids(reached: Sequence[MeasurementDocument], kept: Iterable[MeasurementDocument]) -> None:
    """An id must mean one file. Aliases matter only among the kept, so that an edited copy can replace a file."""
    problems = Problems()
    for measurements, with_aliases in ((reached, False), (kept, True)):
        first_with: dict[str, MeasurementDocument] = {}
        for measurement in measurements:
            for name in (measurement.id, *(measurement.content.aliases if with_aliases else ())):
                if (first := first_with.setdefault(name, measurement)) is measurement:
                    continue
                cause = f"{first.tree.file} and {measurement.tree.file} both have the id {name}, and may count double"
                remedy = "Remove one or, if it is another measurement or replaces the first, rename its file"
                if with_aliases:
                    remedy = f"Leave one out, as with --without {first.id}, or correct 'aliases'"
                problems.add(cause, remedy, measurement.at())
        problems.raise_any()


def _resolve(
    entry: str, referrer: AnyDocument, among: Sequence[MeasurementDocument], where: Location
) -> tuple[MeasurementDocument, str | None]:
    reference, colon, name = entry.rpartition(":")
    for measurement in sorted(among, key=lambda measurement: measurement.id not in (entry, reference.strip())):
        if refers_to(entry, referrer, measurement):
            return measurement, None
        if colon and refers_to(reference.strip(), referrer, measurement):
            known = measurement.content.observables
            if name.strip() not in known:
                remedy = suggestion(name, known, f"See 'combiner show {measurement.id}'")
                raise input_error(f"{measurement.id} has no observable '{name}'", remedy, where)
            return measurement, name.strip()
    remedy = suggestion(reference or entry, (measurement.id for measurement in among), "Add it, or drop this entry")
    raise input_error(f"'{reference or entry}' is not a measurement of this combination", remedy, where)


def _kept_observables(
    files: nx.DiGraph, routes: Sequence[Route], problems: Problems
) -> dict[MeasurementDocument, list[str]]:
    """What is left of each measurement. All routes to it must leave out the same, or an `exclude` would leak."""
    excluded: dict[Route, dict[str, tuple[str, Location]]] = {route: {} for route in routes}
    for combination in (document for document in files if document.kind == "combination"):
        inside = [route for route in routes if combination in route.chain]
        for index, entry in enumerate(combination.content.exclude):
            where = combination.at("exclude", index)
            with problems.gathering():
                measurement, name = _resolve(entry, combination, [route.measurement for route in inside], where)
                names = [name] if name else measurement.content.observables
                cause = (f"{measurement.id}:{name}" if name else measurement.id, where)
                for route in (route for route in inside if route.measurement is measurement):
                    excluded[route].update(dict.fromkeys(names, cause))
    kept: dict[MeasurementDocument, list[str]] = {}
    for measurement, own in _by_measurement(routes).items():
        anywhere = {name: cause for route in own for name, cause in excluded[route].items()}
        for route in own:
            for entry, where in dict.fromkeys(anywhere[name] for name in anywhere if name not in excluded[route]):
                problems.add(
                    f"{entry} is excluded here, but used {outside(route)}",
                    f"Restate the exclusion at the top level: 'exclude: [{entry}]', or --without {entry}",
                    where,
                )
        if names := [name for name in measurement.content.observables if name not in anywhere]:
            kept[measurement] = names
    return kept


def outside(route: Route) -> str:
    """Words for where a measurement is used."""
    return f"by {route.chain[-1].id}" if route.chain[-1].id else "as a target of its own"


def _by_measurement(routes: Sequence[Route]) -> dict[MeasurementDocument, list[Route]]:
    grouped: dict[MeasurementDocument, list[Route]] = {}
    for route in routes:
        grouped.setdefault(route.measurement, []).append(route)
    return grouped


def _listed_again(routes: Sequence[Route]) -> Iterator[str]:
    """Someone who lists a measurement beside a combination that holds it probably takes it for a new one."""
    for measurement, own in _by_measurement(routes).items():
        nearest, farthest = min(own, key=lambda route: len(route.chain)), max(own, key=lambda route: len(route.chain))
        if nearest.chain[-1] in farthest.chain[:-1]:
            yield f"{measurement.id} is already part of {farthest.chain[-1].id}, and counts once."
