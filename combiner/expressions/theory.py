"""The theory of a set of files: each definition built once in sympy, and the graph of which needs which."""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from graphlib import CycleError
from itertools import chain, count

import sympy
from sympy.core.function import AppliedUndef

from combiner.errors import MOST_PROBLEMS, InputError, Location, Problems, input_error, listed
from combiner.expressions.angles import RADIANS_PER_DEGREE, checked_angle, is_angle
from combiner.expressions.inlining import Inliner
from combiner.expressions.limits import LimitPassed
from combiner.expressions.pickling import Bodies, Held
from combiner.expressions.quadrature import Quadrature
from combiner.expressions.quantity import Formula, Quantity
from combiner.expressions.scaling import Scaling, scaled
from combiner.expressions.scope import INTEGRAL, Definition, Scope, UnknownName
from combiner.groups import backwards, inner_first, reached_from
from combiner.inputs.catalogue import Catalogue
from combiner.inputs.fields import DEGREES, BadValue
from combiner.inputs.parameter import Parameter
from combiner.inputs.parser import parse_signature
from combiner.inputs.schema import Declaration


class Theory:
    """`uses` has, for each definition's key, the definitions and parameters in its body."""

    def __init__(self, scope: Scope, top: Declaration, catalogue: Catalogue, problems: Problems) -> None:
        self.scope = scope
        self.bodies = Bodies()
        self.uses: dict[str, list[str]] = {}
        self.warnings, scope.warnings = scope.warnings, []
        self._top = top
        self._derived: dict[tuple[str, str | None], Quantity] = {}
        self._limit: InputError | None = None
        self._blocked_by: dict[str, str] = {}
        self._catalogue = catalogue
        self._broken: dict[str, InputError] = {}
        self._unknown: dict[str, UnknownName] = {}
        self._inliner = Inliner(scope, self.bodies)
        self.nodes = self._inliner.nodes
        self._build_definitions(problems)

    @property
    def replaced_parameters(self) -> list[str]:
        """The parameters whose place a shared definition takes."""
        return sorted(self.scope.shared.keys() & self.scope.parameters.keys())

    @property
    def quadratures(self) -> list[Quadrature]:
        return list(self._inliner.quadratures.values())

    def formula(self, text: str, unit: str | None, declaration: Declaration, where: Location | None) -> Formula:
        """Check and inline a text that is written in `declaration`."""
        if self._limit:
            raise self._limit
        self.scope.warnings.clear()
        with self._located(declaration, where):
            expression = self.scope.expression(text, declaration)
            if self._blocked_by and (blocked := names_in(expression) & self._blocked_by.keys()):
                raise self._failure(self._blocked_by[min(blocked)])
            node = self._inliner.inline(expression)
            numbers = self.nodes.constants.keys() & self._inliner.needed_for([node])
            if not all(math.isfinite(self.nodes.constants[part]) for part in numbers):
                remedy = "Look for a division by zero, too large a power, or a root or logarithm of a negative number"
                raise BadValue(f"'{' '.join(text.split())[:60]}' is not finite anywhere", remedy)
            if unit == DEGREES:
                self.scope.warnings += checked_angle(node, self.nodes, self.scope.parameters)
        self._collect_warnings(where)
        return Formula(
            text, Held(expression), self.nodes.scale(1 / RADIANS_PER_DEGREE if unit == DEGREES else 1.0, node)
        )

    def with_scalings(
        self, formula: Formula, scalings: Iterable[Scaling], unit: str | None, where: Location | None
    ) -> Formula:
        """A formula whose node includes the factors of some normalisations. Its text and expression stay as typed."""
        with self._located(self._top, where):
            node = self._inliner.inline(scaled(formula.expression, scalings, unit == DEGREES))
        return replace(formula, node=self.nodes.scale(1 / RADIANS_PER_DEGREE if unit == DEGREES else 1.0, node))

    def add_parameter(self, parameter: Parameter) -> str:
        """Declare a parameter that no file does, and return its name, which gets a number if it is taken."""
        taken = {*self.scope.parameters, *self.scope.aliases, *self.scope.definitions}
        names = chain([parameter.name], (f"{parameter.name}_{number}" for number in count(2)))
        name = next(name for name in names if name not in taken)
        self.scope.parameters[name] = replace(parameter, name=name)
        return name

    def is_angle(self, text: str, declaration: Declaration, where: Location | None) -> bool:
        """Whether a text is an angle: a sum of angles, an inverse of a wave, or a definition that is in degrees."""
        formula = self.formula(text, None, declaration, where)
        definition = self.scope.definitions.get(getattr(formula.expression, "name", ""))
        if definition and definition.entry.unit == DEGREES:
            return True
        return is_angle(formula.node, self.nodes, self.scope.parameters)

    def check_unused(self, declaration: Declaration, problems: Problems) -> None:
        """Check a file's definitions and groups, used or not. Only names that a parameterisation supplies may lack."""
        entries = [
            (d.entry.expression, d.arguments, d.where)
            for d in self.scope.definitions.values()
            if d.declaration is declaration
        ]
        for group, members in declaration.groups.items():
            entries += [(text, (), declaration.at("groups", group, member)) for member, text in members.items()]
        for text, arguments, where in entries:
            if len(problems.found) >= MOST_PROBLEMS:
                break
            with problems.gathering(), self._located(declaration, where):
                try:
                    self.scope.expression(text, declaration, arguments)
                except UnknownName as error:
                    if not self._suppliers(error.name, declaration):
                        raise
            self._collect_warnings(where)

    def derived(self, text: str, unit: str | None = None) -> Quantity:
        """A definition or an expression that a user asks for. Whether it is refused depends on no earlier one."""
        name = self.scope.canonical(text.strip())
        if (name, unit) not in self._derived:
            self._limit, known = None, len(self.warnings)
            self.scope.restart_limits()
            with self._located(self._top, None):
                definition = self.scope.named(name)
            replaced = self.scope.parameters.get(name, Parameter(name))
            entry = definition.entry if definition else replaced
            own_unit = unit or replaced.unit or entry.unit
            latex = entry.latex or replaced.latex
            span = entry.range or replaced.range
            written, home = (definition.name, definition.declaration) if definition else (name, self._top)
            with self._inliner.separately():
                node = self.formula(written, own_unit, home, None).node
            if ":" not in name and (not definition or definition.declaration.kind != "measurement"):
                self.warnings += [notice.about(name) for notice in self.scope.shared_name_warnings(name)]
            self._derived[name, unit] = Quantity(name, node, own_unit, latex, span, tuple(self.warnings[known:]))
        return self._derived[name, unit]

    def in_order(self, keys: Iterable[str]) -> list[str]:
        """Each definition after those that it needs."""
        wanted = dict.fromkeys(keys)
        return inner_first({key: [name for name in self.uses[key] if name in wanted] for key in wanted})

    def definitions_behind(self, expressions: Iterable[sympy.Expr]) -> list[str]:
        """The keys of all definitions that some expressions need."""
        direct = {name for expression in expressions for name in names_in(expression) if name in self.uses}
        return sorted(self.uses.keys() & reached_from(self.uses, *direct))

    def fingerprint(self, expression: sympy.Expr, definition: Definition | None = None) -> str:
        """An expression, or the definition that has it as its body, as text that depends on no library's printer."""
        words = [definition.name, *(argument.name for argument in definition.arguments), "="] if definition else []
        for part in sympy.preorder_traversal(expression):
            if part.args or part.is_Symbol:
                name = part.name if part.is_Symbol else part.func.__name__
                words.append(f"{name if name in self.scope.parameters else name.rpartition(':')[2]}/{len(part.args)}")
            else:
                words.append("1j" if part is sympy.I else repr(float(part)))
        return " ".join(words)

    def _build_definitions(self, problems: Problems) -> None:
        """An unknown name in a shared definition counts only once it is needed: a combination may supply it."""
        for key, definition in self.scope.definitions.items():
            self.uses[key] = []
            self.scope.warnings.clear()
            try:
                body = self.scope.expression(definition.entry.expression, definition.declaration, definition.arguments)
            except (BadValue, RecursionError) as error:
                if len(self._broken) >= MOST_PROBLEMS or isinstance(error, LimitPassed):
                    problems.found.extend(problem for broken in self._broken.values() for problem in broken.problems)
                    problems.found.extend(self._input_error(error, definition.declaration, definition.where).problems)
                    problems.raise_any()
                if isinstance(error, UnknownName) and definition.declaration.kind != "measurement":
                    self._unknown[key] = error
                else:
                    self._broken[key] = self._input_error(error, definition.declaration, definition.where)
            else:
                self.bodies[key] = body
                self._collect_warnings(definition.where)
                self.uses[key] = sorted(names_in(body))
        try:
            order = inner_first(self.uses)
        except CycleError:
            order = []
            self._broken |= self._cycles()
        for failure in self._broken.values():
            problems.found.extend(failure.problems)
        self._blocked_by = {key: key for key in (*self._broken, *self._unknown)}
        users = backwards(self.uses)
        for key in reached_from(users, *self._blocked_by):
            for user in users.get(key, ()):
                self._blocked_by.setdefault(user, self._blocked_by[key])
        if not self._broken:
            self._inline_in_order(order)

    def _failure(self, key: str) -> InputError:
        definition = self.scope.definitions[key]
        return self._broken.get(key) or self._input_error(self._unknown[key], definition.declaration, definition.where)

    def _collect_warnings(self, where: Location | None) -> None:
        self.warnings += [notice.about(where or "In the expression") for notice in dict.fromkeys(self.scope.warnings)]
        self.scope.warnings.clear()

    def _inline_in_order(self, order: list[str]) -> None:
        """Inline plain definitions after those that they need, so that a long chain of them needs no deep stack."""
        for key in order:
            body = self.bodies.get(key)
            if body is None or key in self._blocked_by or self.scope.definitions[key].arguments:
                continue
            if body.atoms(AppliedUndef):  # it may hold an integral, which is costly and perhaps not needed
                continue
            with suppress(BadValue):  # reported by `formula`, if anything needs it
                self._inliner.value(sympy.Symbol(key, real=True))
            self._collect_warnings(self.scope.definitions[key].where)

    def _cycles(self) -> dict[str, InputError]:
        """The error of each definition that needs itself."""
        import networkx as nx

        graph, found = nx.DiGraph(self.uses), dict[str, InputError]()
        for members in nx.strongly_connected_components(graph):
            if len(members) > 1 or graph.has_edge(min(members), min(members)):
                cycle = [self.scope.definitions[key] for key, _ in nx.find_cycle(graph.subgraph(members), min(members))]
                names = " -> ".join(definition.name for definition in (*cycle[:20], cycle[0]))
                cause, remedy = f"the definitions form a cycle: {names}", "Define one of them without the others"
                found |= dict.fromkeys(members, input_error(cause, remedy, cycle[0].where))
        return found

    @contextmanager
    def _located(self, declaration: Declaration, where: Location | None) -> Iterator[None]:
        try:
            yield
        except LimitPassed as error:
            self._limit = self._limit or self._input_error(error, declaration, where)
            raise self._limit from None
        except (BadValue, RecursionError) as error:
            raise self._input_error(error, declaration, where) from None

    def _input_error(self, error: Exception, declaration: Declaration, where: Location | None) -> InputError:
        if not isinstance(error, BadValue):
            return input_error("groups of arguments refer to each other in a cycle", "Write one of them out", where)
        if isinstance(error, UnknownName) and (suppliers := self._suppliers(error.name, declaration)):
            remedy = f"It comes from the parameterisation{'s' if len(suppliers) > 1 else ''} {listed(suppliers)}"
            return input_error(error.cause, f"{remedy}: name one under 'uses', in this file or in a combination", where)
        return input_error(error.cause, error.remedy, where)

    def _suppliers(self, name: str, declaration: Declaration) -> list[str]:
        suppliers = []
        for other in self._catalogue.declarations("parameterisation", declaration):
            with suppress(BadValue):
                defined = [parse_signature(key)[0] for key in other.define]
                if name in (*defined, *other.parameters, *other.groups):
                    suppliers.append(other.id)
        return suppliers


def names_in(expression: sympy.Expr) -> set[str]:
    """The parameters and the keys of the definitions that an expression names."""
    names, waiting = set(), [expression]
    while waiting:
        part = waiting.pop()
        waiting += part.args
        if part.is_Symbol and not part.is_Dummy:
            names.add(part.name)
        elif isinstance(part, AppliedUndef) and part.func != INTEGRAL:
            names.add(part.func.__name__)
    return names
