"""Following `include`, `measurements` and `uses`, to the graph of all declarations that a model is made from."""

from collections import deque
from collections.abc import Iterator, Sequence
from graphlib import CycleError
from pathlib import Path

from combiner.errors import Location, Problems, input_error, listed
from combiner.groups import inner_first
from combiner.inputs.catalogue import Catalogue
from combiner.inputs.schema import Declaration, Files
from combiner.notices import Notice, Remark

_KINDS = {"include": "combination", "measurements": "measurement", "uses": "parameterisation"}


class Reader:
    """Builds the graph breadth first. Its order is that of the parameters, and so enters a model's digest."""

    def __init__(self, catalogue: Catalogue, problems: Problems) -> None:
        self._catalogue = catalogue
        self._problems = problems
        self._graph: Files = {}
        self._first_read: dict[Path, Declaration] = {}
        self._listed: dict[tuple[Declaration, Declaration], str] = {}
        self._seen: set[tuple[Declaration, int]] = set()
        self._waiting: deque[tuple[Declaration, Files | None]] = deque()

    def link(
        self, referrer: Declaration, target: str | Declaration, kinds: tuple[str, ...], where: Location | None = None
    ) -> Declaration | None:
        """Add what a reference names, and return it. If that fails, the problem is gathered."""
        with self._problems.gathering():
            reference = target if isinstance(target, str) else target.id
            found = self._catalogue.find(target, kinds, referrer, where) if isinstance(target, str) else target
            if found.kind == "measurement" and (first := self._listed.get((referrer, found))):
                cause = f"one measurement is given twice, as {first} and as {reference}, and would be counted twice"
                raise input_error(cause, "Remove one of the two", where or found.at())
            self._listed[referrer, found] = reference
            shadowing = self._catalogue.shadowing(target, found) if isinstance(target, str) else ()
            self._add(referrer, found, None, (where, shadowing))
            return found
        return None

    def include(self, referrer: Declaration, top: Declaration, earlier: Files) -> None:
        """Add the graph of an earlier model. Its files are neither looked up nor read again."""
        self._add(referrer, top, earlier, (None, ()))

    def graph(self, top: Declaration) -> Files:
        """Follow all references. Raises if one leads nowhere, or in a cycle."""
        self._graph.setdefault(self.unique(top), {})
        self._seen.add((top, id(None)))
        self._follow(top)
        while self._waiting:
            referrer, earlier = self._waiting.popleft()
            if earlier is None:
                self._follow(referrer)
                continue
            for found, edge in earlier[referrer].items():
                with self._problems.gathering():
                    self._add(referrer, found, earlier, edge)
        self._problems.raise_any()
        try:
            inner_first(self._graph)
        except CycleError as error:
            cycle = error.args[1][::-1]
            cause = f"these files include or use each other in a cycle: {' -> '.join(file.id for file in cycle)}"
            raise input_error(cause, "Remove one of the references", self._graph[cycle[-2]][cycle[-1]][0]) from None
        return self._graph

    def unique(self, declaration: Declaration) -> Declaration:
        """The one node of a file that several earlier models may each have read."""
        if declaration.origin.path is None:
            return declaration
        first = self._first_read.setdefault(declaration.origin.path, declaration)
        if first is not declaration and repr(first) != repr(declaration):
            cause = "the file has changed since a combination that is given here was loaded"
            raise input_error(cause, "Load that combination again", declaration.at())
        return first

    def _follow(self, referrer: Declaration) -> None:
        for key, kind in _KINDS.items():
            for index, reference in enumerate(getattr(referrer, key, ())):
                self.link(referrer, reference, (kind,), referrer.at(key, index))

    def _add(
        self,
        referrer: Declaration,
        found: Declaration,
        earlier: Files | None,
        edge: tuple[Location | None, Sequence[str]],
    ) -> None:
        self._graph.setdefault(self.unique(referrer), {})[self.unique(found)] = edge
        self._graph.setdefault(self.unique(found), {})
        if (found, id(earlier)) not in self._seen:
            self._seen.add((found, id(earlier)))
            self._waiting.append((found, earlier))


def shadow_remarks(graph: Files) -> Iterator[Notice]:
    """Say which files are used in place of others with the same id."""
    ids: dict[str, dict[str, None]] = {}
    for found, (_, sentences) in (edge for edges in graph.values() for edge in edges.items()):
        for sentence in sentences:
            ids.setdefault(sentence, {})[found.id] = None
    for sentence, names in ids.items():
        yield Remark("shadowed-file", f"{sentence}: {listed(names, len(names))}.")
