"""A combination as numbers and theory, and the models that can be derived from one."""

from __future__ import annotations

import hashlib
import json
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import astuple, dataclass, field, replace
from functools import cached_property
from itertools import chain, combinations
from typing import Any

import numpy as np

from combiner.arguments import option_text
from combiner.arrays import Floats
from combiner.errors import input_error, listed, suggestion
from combiner.expressions.angles import RADIANS_PER_DEGREE
from combiner.expressions.derivatives import gradients
from combiner.expressions.graph import Nodes
from combiner.expressions.quantity import Quantity
from combiner.expressions.theory import Theory
from combiner.groups import grouped
from combiner.inputs.families.expansion import without_subscripts
from combiner.inputs.fields import DEFAULT_RULE, DEGREES, Rule
from combiner.inputs.parameter import PERIOD, Blind, Parameter
from combiner.inputs.parser import tokens
from combiner.inputs.references import ObservableKey
from combiner.inputs.schema import Declaration, MeasurementDeclaration
from combiner.inputs.selectors import refers_to
from combiner.likelihood.covariance import coefficients, covariance_matrix
from combiner.likelihood.kinds import make_terms
from combiner.likelihood.observable import Correlation, Observable
from combiner.likelihood.term import Contribution, Term
from combiner.model.auxiliary import Subset, short_names
from combiner.model.selection import Selection
from combiner.notices import Notice, Remark


def data_input(nodes: Nodes, index: int) -> int:
    """The node of one number that each fit brings along, such as an observed value. No parameter has its name."""
    return nodes.input(f"#{index}")


@dataclass(frozen=True, eq=False)
class Model:
    """Everything that a fit needs. `dataclasses.replace` gives a variant, such as one with fewer observables.

    A *point* is an array whose last axis runs over `free`. All values are in their own units: angles in degrees.
    `constraints` are the measurements that no file declares: those of the parameters of normalisations.
    `unmeasured` are parameters that are fitted although no observable depends on them, as along a band.
    """

    title: str
    selection: Selection
    observables: tuple[Observable, ...]
    correlations: tuple[Correlation, ...]
    normalised: tuple[tuple[str, ...], ...]
    parameters: Mapping[str, Parameter]
    theory: Theory
    fixed: Mapping[str, float] = field(default_factory=dict)
    within: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    asymmetric: Rule = DEFAULT_RULE
    notices: tuple[Notice, ...] = ()
    constraints: tuple[MeasurementDeclaration, ...] = ()
    unmeasured: frozenset[str] = frozenset()
    subset: Subset = field(default_factory=Subset)

    @property
    def nodes(self) -> Nodes:
        return self.theory.nodes

    @cached_property
    def used(self) -> set[tuple[str, str]]:
        """Each `("definition", key)` and `("parameter", name)` that an observable needs.

        A parameter counts if an observable depends on it once calls are inlined and constants folded.
        """
        keys = self.theory.definitions_behind(observable.theory.expression for observable in self.observables)
        names = (name for observable in self.observables for name in self.nodes.inputs_of(observable.theory.node))
        return {("definition", key) for key in keys} | {("parameter", name) for name in names}

    @cached_property
    def measurements(self) -> tuple[str, ...]:
        """The ids of the measurements that have an observable here; `declarations` has what each says."""
        return tuple(dict.fromkeys(observable.measurement for observable in self.observables))

    @cached_property
    def declarations(self) -> dict[str, MeasurementDeclaration]:
        """Every measurement, excluded or not, by its id: its title, reference, experiment, aliases and so on."""
        return {measurement.id: measurement for measurement in (*self.selection.reached, *self.constraints)}

    @cached_property
    def papers(self) -> dict[MeasurementDeclaration, list[int]]:
        """The measurements that files declare, with their rows: all but the `constraints`."""
        homes = (self.declarations[observable.measurement] for observable in self.observables)
        return grouped((paper, row) for row, paper in enumerate(homes) if paper not in self.constraints)

    @property
    def auxiliary(self) -> tuple[str, ...]:
        """In a subset, the measurements or observables that it holds although they were not selected."""
        keys = [ObservableKey(observable.measurement, observable.name) for observable in self.observables]
        return tuple(short_names(self.subset.auxiliary.intersection(keys), [*keys, *self.subset.left_out]))

    @property
    def main_parameter(self) -> str | None:
        """The first fitted parameter with a published value, or of interest; else the one most observables need."""
        published = (name for target in self.selection.targets for name in getattr(target, "published", ()))
        stated = [name for name in map(self.canonical, published) if name in self.columns]
        stated += [parameter.name for parameter in self.free if parameter.of_interest]
        uses = Counter(column for own in self.dependencies for column in own)
        return stated[0] if stated else max(self.columns, key=lambda name: uses[self.columns[name]], default=None)

    def measurements_named(self, text: str) -> list[str]:
        """The measurements that have a text as their id, alias or path."""
        return [name for name in self.measurements if refers_to(text, self.declarations[name])]

    def row_of(self, text: str) -> int:
        """The place in `observables` of `measurement:observable`, or of a name that only one measurement uses."""
        reference, name = ObservableKey.parse(text, self.measurements)
        owners = self.measurements_named(reference)
        rows = [
            row
            for row, o in enumerate(self.observables)
            if text in (o.key, o.name, o.label) or (name in (o.name, o.label) and o.measurement in owners)
        ]
        if len(rows) > 1:
            keys = listed(self.observables[row].key for row in rows)
            raise input_error(f"{len(rows)} measurements have an observable '{text}'", f"Name one of {keys}")
        if not rows:
            known = [o.key if reference else o.name for o in self.observables]
            remedy = suggestion(text, known, "Write MEASUREMENT:OBSERVABLE")
            raise input_error(f"'{text}' is not an observable of this combination", remedy)
        return rows[0]

    @cached_property
    def users(self) -> dict[str, set[str]]:
        """For each parameter that any observable depends on, the measurements that do."""
        users: dict[str, set[str]] = {}
        for observable in self.observables:
            for name in self.nodes.inputs_of(observable.theory.node):
                users.setdefault(name, set()).add(observable.measurement)
        return users

    @cached_property
    def free(self) -> tuple[Parameter, ...]:
        """The parameters that are fitted: those that an observable depends on, and that are not fixed."""
        used = (
            parameter for name, parameter in self.parameters.items() if name in self.users or name in self.unmeasured
        )
        return tuple(parameter for parameter in used if parameter.name not in self.fixed)

    @cached_property
    def blind(self) -> dict[str, Blind]:
        """The fitted parameters whose values, in every point, are shifted by a hidden offset."""
        return {parameter.name: parameter.blind for parameter in self.free if parameter.blind}

    @property
    def blind_tags(self) -> dict[str, str]:
        """What a result records of the blinding."""
        return {name: blind.tag for name, blind in self.blind.items()}

    @property
    def planned(self) -> list[Observable]:
        return [observable for observable in self.observables if observable.is_planned]

    def bare_percentages(self, observable: Observable) -> dict[str, tuple[float, float]]:
        """The errors in percent of an observable whose value cannot be shown, or does not exist yet."""
        if not observable.is_planned and observable.key not in self.withheld:
            return {}
        shares = self.declarations[observable.measurement].observables[observable.name].percentages
        kept = (source for source in shares if source in observable.errors or source in observable.scalings)
        return {source: (100 * abs(shares[source][0]), 100 * abs(shares[source][1])) for source in kept}

    def refuse_planned(self) -> None:
        if planned := self.planned:
            cause = f"{planned[0].name} has no value, so it is only planned and cannot be fitted"
            raise input_error(cause, "Give it its 'value' or 'count', or use project or coverage", planned[0].where)

    @cached_property
    def withheld(self) -> frozenset[str]:
        """The keys of the observables whose values no output may show: those that depend on a blind parameter."""
        names = self.blind.keys()
        return frozenset(o.key for o in self.observables if names and names & self.nodes.inputs_of(o.theory.node))

    @cached_property
    def columns(self) -> dict[str, int]:
        """Each free parameter's place in a point."""
        return {parameter.name: column for column, parameter in enumerate(self.free)}

    @cached_property
    def dependencies(self) -> list[list[int]]:
        """For each observable, the columns of the free parameters that it depends on."""
        needed = (sorted(self.nodes.inputs_of(observable.theory.node)) for observable in self.observables)
        return [[self.columns[name] for name in names if name in self.columns] for names in needed]

    def constraining(self, parameter: str) -> list[str]:
        """The measurements that depend on a parameter."""
        return [measurement for measurement in self.measurements if measurement in self.users.get(parameter, ())]

    @property
    def correlated_measurements(self) -> list[tuple[str, str]]:
        """The pairs of measurements whose errors are correlated with each other."""
        owners = {observable.key: observable.measurement for observable in self.observables}
        between = coefficients(self.observables, (entry for entry in self.correlations if entry.stated is not None))
        linked = {(owners[first], owners[second]) for _, first, second in between}
        if not linked:
            return []
        return [pair for pair in combinations(self.measurements, 2) if pair in linked or pair[::-1] in linked]

    @cached_property
    def terms(self) -> list[Term]:
        """The independent factors of the likelihood. Raises `InputError` if the numbers do not make one."""
        return make_terms(self.observables, self.correlations, self.normalised, self.asymmetric)

    @cached_property
    def contributions(self) -> list[Contribution]:
        """Each term's part of chi2, as nodes whose inputs are the parameters and the data."""
        nodes, theory = self.nodes, [observable.theory.node for observable in self.observables]
        return [
            term.contribution(nodes, [theory[row] for row in term.rows], [data_input(nodes, row) for row in term.rows])
            for term in self.terms
        ]

    @cached_property
    def count_rows(self) -> list[int]:
        """The places in `observables` of the counts."""
        return [row for term in self.terms if term.is_discrete for row in term.rows.tolist()]

    @cached_property
    def empty_rows(self) -> list[int]:
        """Those of the counts that are zero."""
        return [row for row in self.count_rows if self.values[row] == 0]

    @property
    def is_discrete(self) -> bool:
        """Whether some of the data are counts."""
        return bool(self.count_rows)

    @property
    def has_tables(self) -> bool:
        return any(term.kind == "tables" for term in self.terms)

    @property
    def independent_observables(self) -> int:
        """The number of observables, less one for each normalised list."""
        return sum(term.degrees_of_freedom for term in self.terms)

    @cached_property
    def declared_bounds(self) -> Floats:
        """The lower and the upper limit of each free parameter, inside its region `within`, as two rows."""
        regions = np.array([(p.limits, self.within.get(p.name, p.limits)) for p in self.free]).reshape(-1, 2, 2)
        return np.array([regions[:, :, 0].max(axis=1), regions[:, :, 1].min(axis=1)])

    @cached_property
    def bounds(self) -> Floats:
        """The same, inside what a table allows of a parameter that is its own theory, unless that leaves nothing."""
        bounds = self.declared_bounds.copy()
        for term in self.terms:
            for row, (low, high) in zip(term.rows, () if term.limits is None else term.limits.T, strict=False):
                if (
                    column := self.columns.get(self.nodes.inputs.get(self.observables[row].theory.node, ""))
                ) is not None:
                    low, high = max(low, bounds[0, column]), min(high, bounds[1, column])
                    bounds[:, column] = (low, high) if low < high else bounds[:, column]
        return bounds

    @cached_property
    def in_toys(self) -> Model:
        """The model with which toys are thrown and fitted. It is this one unless it has tables."""
        terms, model = [term.in_toys() for term in self.terms], replace(self)
        vars(model)["terms"] = terms
        return self if terms == self.terms else model

    @property
    def sources(self) -> list[str]:
        return list(dict.fromkeys(source for observable in self.observables for source in observable.errors))

    @cached_property
    def values(self) -> Floats:
        return np.array([observable.value for observable in self.observables])

    @cached_property
    def sides(self) -> Floats:
        """The upward and the downward total errors that chi2 uses, as two rows."""
        sides = np.empty((2, len(self.observables)))
        for term in self.terms:
            sides[:, term.rows] = term.sides
        return sides

    @property
    def rules(self) -> str | None:
        """The rules that asymmetric errors follow here, between commas, or None if there are no such errors."""
        return ", ".join(dict.fromkeys(o.rule or self.asymmetric for o in self.observables if o.is_asymmetric)) or None

    def covariance(self, source: str | None = None) -> Floats:
        """The covariance from one source or from all, with asymmetric errors averaged."""
        keys, sizes = [o.key for o in self.observables], [o.sizes for o in self.observables]
        return covariance_matrix(keys, sizes, self.correlations, source)

    def inputs(self, points: Floats) -> dict[str, Any]:
        """The value of every free and fixed parameter, by name."""
        return {**self.fixed, **{name: points[..., column] for name, column in self.columns.items()}}

    def true_inputs(self, points: Floats) -> dict[str, Any]:
        """As `inputs`, for the nodes that `theory` makes: unlike those of the observables, they take no offset off."""
        return {name: value - self.parameters[name].offset for name, value in self.inputs(points).items()}

    @cached_property
    def _data(self) -> dict[str, float]:
        return {f"#{row}": value for row, value in enumerate(self.values)}

    def evaluate(self, roots: Sequence[int], points: Floats) -> Floats:
        """The values of some nodes, along a last axis."""
        result = np.empty((*points.shape[:-1], len(roots)))
        for index, value in enumerate(self.nodes.evaluate(roots, self.inputs(points) | self._data)):
            result[..., index] = value
        return result

    def predict(self, points: Floats) -> Floats:
        """The theory of every observable."""
        return self.evaluate([observable.theory.node for observable in self.observables], points)

    def asimov(self, points: Floats) -> Floats:
        """The data of toys at some points, without fluctuations."""
        data = self.predict(points)
        for term in self.terms:
            data[..., term.rows] = term.asimov(data[..., term.rows])
        return data

    def jacobian(self, roots: Sequence[int], point: Floats) -> Floats:
        """The derivatives of some nodes (rows) by the free parameters (columns) at one point."""
        rows = gradients(self.nodes, roots, self.columns)
        cells = [(row, column, node) for row, gradient in enumerate(rows) for column, node in gradient.items()]
        matrix = np.zeros((len(roots), len(self.free)))
        for (row, column, _), value in zip(cells, self.evaluate([cell[2] for cell in cells], point), strict=True):
            matrix[row, column] = value
        return matrix

    def pulls(self, points: Floats) -> Floats:
        """By how many sigma each observed value lies above its theory."""
        return self.evaluate(self.pull_nodes, points)

    @cached_property
    def pull_nodes(self) -> list[int]:
        pulls = [pull for part in self.contributions for pull in part.pulls]
        return [pulls[place] for place in np.concatenate([term.rows for term in self.terms]).argsort()]

    def chi2_parts(self, point: Floats) -> Floats:
        """Each observable's part of chi2. Correlated ones share their cross terms equally."""
        roots = [(*part.residuals, self.nodes.zero if part.rest is None else part.rest) for part in self.contributions]
        values = np.split(self.evaluate([*chain(*roots)], point), np.cumsum([len(own) for own in roots])[:-1])
        parts = np.empty(len(self.observables))
        for term, part, own in zip(self.terms, self.contributions, values, strict=True):
            parts[term.rows] = own[:-1] * (part.weight @ own[:-1]) + own[-1] / len(term.rows)
        return parts

    def canonical(self, name: str, file: Declaration | None = None) -> str:
        """A parameter's own name, given that or another spelling, as a user or a file has it."""
        return self.theory.scope.canonical(name, None if file is None or self.selection.is_options(file) else file)

    def fitted_in(self, *roots: int) -> list[str]:
        """The fitted parameters on which some nodes depend."""
        return sorted(self.columns.keys() & frozenset().union(*map(self.nodes.inputs_of, roots)))

    def quantity(self, text: str) -> Quantity:
        """A free parameter, a definition or an expression, checked to follow from the fitted parameters."""
        name = self.canonical(text.strip())
        if name in self.columns:
            parameter = self.parameters[name]
            span = None if parameter.blind else parameter.range
            return Quantity(name, self.nodes.input(name), parameter.unit, parameter.label_as(text.strip()), span)

        written = name if name in self.theory.scope.definitions else without_subscripts(name)
        quantity = replace(self.theory.derived(written), name=name)
        if blind := sorted(self.nodes.inputs_of(quantity.node) & self.blind.keys()):
            remedy = f"Ask for {blind[0]} itself, or lift the blinding with {option_text('unblind', True)}"
            raise input_error(
                f"{name} depends on {blind[0]}, which is blind, so its value would reveal the offset", remedy
            )
        if missing := sorted(self.nodes.inputs_of(quantity.node) - self.columns.keys() - self.fixed.keys()):
            remedy = suggestion(missing[0], self.columns, "Add a measurement that does")
            raise input_error(f"no observable of this combination depends on {listed(missing)}", remedy)
        if not self.theory.scope.named(written) and not quantity.unit and self._is_sum_of_angles(quantity):
            return replace(self.theory.derived(written, DEGREES), name=name)
        return quantity

    def spanning(self, variables: Sequence[str]) -> Model:
        """The model for a scan in two variables, of which the observables may depend on only one."""
        everything = replace(self, unmeasured=frozenset(self.parameters))
        needed = {name for text in variables for name in everything.fitted_in(everything.quantity(text).node)}
        missing = needed - self.columns.keys()
        return replace(self, unmeasured=self.unmeasured | missing) if missing and missing != needed else self

    def _is_sum_of_angles(self, quantity: Quantity) -> bool:
        """Whether an expression adds whole multiples of angles, as gamma + 2*arg(z) does, and so is one itself."""
        nodes, node, phases = self.nodes, quantity.node, {}
        if "arg" in tokens(quantity.name):
            phases = {part: f"#arg{part}" for part in nodes.needed_for([node]) if nodes.operations[part] == "atan2"}
            in_radians = {part: nodes.scale(RADIANS_PER_DEGREE, nodes.input(name)) for part, name in phases.items()}
            (node,) = nodes.substitute([node], in_radians)
        names = sorted(nodes.inputs_of(node))
        if not names or not all(name in phases.values() or self.parameters[name].is_angle for name in names):
            return False
        points = np.random.default_rng(0).uniform(0, PERIOD, (len(names) + 4, len(names)))
        values = self.nodes.evaluate([node], dict(zip(names, points.T, strict=True)))[0] / RADIANS_PER_DEGREE
        design = np.column_stack([points, np.ones(len(points))])
        multiples = np.linalg.lstsq(design, np.nan_to_num(values, posinf=0, neginf=0))[0]
        whole = np.rint(multiples[:-1])
        return bool(whole.any() and np.allclose(points @ whole + multiples[-1], values, rtol=0, atol=1e-7))

    def with_values(self, values: Iterable[float]) -> Model:
        """The same model for other measured values."""
        pairs = zip(self.observables, values, strict=True)
        moved = (replace(o, value=float(value), shape=o.shape and o.shape.movable()) for o, value in pairs)
        return replace(self, observables=tuple(moved))

    def with_sources(self, sources: Sequence[str], measurements: Collection[str]) -> Model:
        """Keep only some error sources, in some measurements. An observable with none keeps its errors."""
        known = {*self.sources, *(source for own in self.declarations.values() for source in own.multiplicative)}
        if unknown := [source for source in sources if source not in known]:
            remedy = suggestion(unknown[0], self.sources, f"Choose from {listed(self.sources)}")
            raise input_error(f"no observable has the error source '{unknown[0]}'", remedy)
        observables, whole, unchanged, notices = list(self.observables), [], [], self.notices
        for row, observable in enumerate(observables):
            if observable.measurement not in measurements:
                continue
            if not observable.errors:
                whole.append(observable.key)
            elif errors := {name: size for name, size in observable.errors.items() if name in sources and any(size)}:
                observables[row] = replace(observable, errors=errors)
            else:
                unchanged.append(observable.key)
        if whole:
            text = f"These observables have no error sources, so they are unchanged: {listed(whole)}."
            notices += (Notice("source-missing", text),)
        if unchanged:
            text = (
                f"These observables have no {' or '.join(sources)} error, so they keep all their errors: "
                f"{', '.join(unchanged)}."
            )
            notices += (Notice("source-missing", text),)
        cut = {
            new.key: new.measurement
            for new, old in zip(observables, self.observables, strict=True)
            if new.errors != old.errors
        }
        if names := {cut[key] for own in self.correlations if own.is_total for key in own.keys if key in cut}:
            text = f"The total correlations of {listed(sorted(names))} are taken for the errors that are kept."
            notices += (Remark("total-correlation", text),)
        return replace(self, observables=tuple(observables), notices=notices)

    @cached_property
    def warnings(self) -> tuple[Notice, ...]:
        """What a user should know about the inputs, whatever is done with them."""
        found = [*self.notices, *self.subset.remarks, *(own for term in self.terms for own in term.input_warnings())]
        left_free: dict[str, None] = {}
        for measurement in self.measurements:
            unmet = self._unmet_needs(measurement)
            left_free |= dict.fromkeys(name for name in unmet if name in self.subset.elsewhere)
            if names := [name for name in unmet if name not in left_free]:
                text = f"{measurement} needs another measurement to constrain {listed(names)}, and none here does."
                found.append(Notice("unmet-need", text))
        if left_free:
            text = f"Only results outside this subset constrain {listed(left_free, 6)}, which it leaves free."
            found.append(Remark("left-free", text))
        return tuple(found)

    def _unmet_needs(self, measurement: str) -> list[str]:
        def needs(name: str) -> list[str]:
            return [self.canonical(need) for need in self.declarations[name].needs]

        own = [name for name in needs(measurement) if name in self.columns and measurement in self.constraining(name)]
        return [name for name in own if all(name in needs(other) for other in self.constraining(name))]

    @cached_property
    def digest(self) -> str:
        """A fingerprint of all that can change a number, and not of titles, notes, labels or spacing.

        Toy stores record it, so its recipe is part of their format.
        """
        keys, used = {observable.key for observable in self.observables}, self.theory.scope.definitions
        behind = self.theory.definitions_behind(observable.theory.expression for observable in self.observables)
        is_idle = self.asymmetric == DEFAULT_RULE and not any(o.is_asymmetric and not o.rule for o in self.observables)
        recipe: list[Any] = [
            [
                [o.key, o.value, o.errors, o.is_angle, self.theory.fingerprint(o.theory.expression)]
                for o in self.observables
            ],
            [[c.source, c.keys, c.matrix.tolist()] for c in self.correlations if keys.intersection(c.keys)],
            [[p.name, p.start, p.range, p.limits, p.is_angle] for p in self.free],
            sorted(self.theory.fingerprint(self.theory.bodies[key], used[key]) for key in behind),
            [self.normalised, dict(self.fixed), dict(self.within), "mean" if is_idle else self.asymmetric],
        ]
        if more := [[term.keys, own] for term in self.terms if (own := term.fingerprint()) is not None]:
            recipe.append(more)
        if scalings := [[o.key, *map(astuple, o.scalings.values())] for o in self.observables if o.scalings]:
            recipe.append(scalings)
        if totals := [c.keys for c in self.correlations if c.is_total and keys.intersection(c.keys)]:
            recipe.append({"totals": totals})
        if self.planned:
            recipe.append({"planned": [observable.key for observable in self.planned]})
        if self.blind:
            recipe.append(self.blind_tags)
        return hashlib.sha256(json.dumps(recipe, sort_keys=True).encode()).hexdigest()
