"""Measurements and combinations as Python objects, and theory as sympy expressions."""

import copy
import json
import math
import pickle
import random
import re

import numpy as np
import pytest
import sympy

import combiner
from combiner.api.measurement import MeasurementKeys
from combiner.errors import Problems
from combiner.inputs.catalogue import BUILT_IN
from combiner.inputs.reader import read_tree
from combiner.inputs.schema import MeasurementDeclaration

QUICK = {"starts": 20, "jobs": 1}
a, b = sympy.symbols("a b")


def direct(name, value, theory="a", errors=None, **keys):
    observable = {"value": value, "errors": errors or {"stat": 1}, "theory": theory}
    return combiner.Measurement(name, **{"parameters": {"a": {}, "b": {}}, "observables": {"x": observable}} | keys)


def pair(**keys):
    observables = {"x": {"value": 1, "errors": {"s": 1}, "theory": a}, "y": {"value": "3 ± 2 (s)", "theory": b}}
    return combiner.Measurement("pair", parameters={a: None, b: None}, observables=observables, **keys)


def digest(*targets, **options):
    return combiner.load(*targets, **options).model.digest


def estimate(combination):
    found = combination.fit(**QUICK).parameters["a"]
    return pytest.approx((found.value, found.error), abs=1e-5)


def test_a_mode_joins_a_combination_and_is_saved(tmp_path):
    observables = {"R": {"value": 0.017, "errors": {"stat": 0.001}, "theory": "R_pm(+1, DK, Kpipi0)"}}
    mode = combiner.Measurement("my_mode", uses=["b_to_dh"], observables=observables)
    combination = combiner.load("lhcb_hhpi0_2022", mode)
    mode.save(tmp_path / "my_mode.yaml")
    assert combination.observables[-1] == "my_mode:R"
    assert digest("lhcb_hhpi0_2022", tmp_path / "my_mode.yaml") == combination.model.digest
    assert {"gamma", "r_B_DK", "x_D"} < {symbol.name for symbol in combination.theory("my_mode:R").free_symbols}
    assert "0.017 ± 0.001 (stat)" in repr(mode)


class TestMeasurement:
    def test_editors_are_offered_every_key(self):
        assert {"id", *MeasurementKeys.__annotations__} == {"tables", *MeasurementDeclaration.model_fields}

    def test_numpy_and_yaml_give_one_digest(self, write):
        path = write(
            """
            parameters: {a: {limits: [0, null], start: 0.1}, b: {unit: deg}}
            observables:
              x: {value: 0.30000000000000004, errors: {s: [0.1, -0.2], t: 1e-7}, theory: a*cos(b)}
              y: {value: 3, errors: {s: 2}, theory: a}
            correlations: {s: [[1, 0.3], [1]]}
            """
        )
        errors = {"s": np.array([0.1, -0.2]), "t": np.array(1e-7)}
        measurement = combiner.Measurement(
            "m",
            parameters={"a": {"limits": (0, np.inf), "start": np.float32(0.1)}, "b": {"unit": "deg"}},
            observables={
                "x": {"value": np.float64(0.1) + 0.2, "errors": errors, "theory": "a*cos(b)"},
                "y": {"value": np.int64(3), "errors": {"s": sympy.Integer(2)}, "theory": a},
            },
            correlations={"s": np.array([[1, 0.3], [0.3, 1]])},
            checked=True,
        )
        assert digest(measurement) == digest(path) == digest(pickle.loads(pickle.dumps(measurement)))

    @pytest.mark.parametrize("name", ["belle/b_dh_kskpi_2023", "lhcb/b_dh_hh_2021", "besiii/d_kpi_2022"])
    def test_a_catalogue_file_survives_python_and_any_file_name(self, name, tmp_path):
        measurement = combiner.Measurement(name, **read_tree(BUILT_IN / "measurements" / f"{name}.yaml", Problems())[0])
        measurement.save(tmp_path / "other.yaml")
        assert digest(measurement) == digest(name) == digest(tmp_path / "other.yaml")

    def test_text_stays_text(self, tmp_path):
        notes = "null\n  a: |\n b # c, 'd' µ.csv"
        direct("no", 1, title="null", reference="2110.02350", notes=notes).save(tmp_path / "no.yaml")
        shown = combiner.describe(tmp_path / "no.yaml")
        assert (shown.title, shown.file.reference, shown.notes) == ("null", "2110.02350", notes)

    def test_paths_start_where_it_was_made(self, write, tmp_path, monkeypatch):
        write("1, 0.5\n0.5, 1", "rho.csv"), write("define: {c: 2}", "p.yaml"), write("", "out/empty")
        monkeypatch.chdir(tmp_path)
        measurement = pair(uses=["p.yaml"], correlations={"s": "rho.csv"})
        monkeypatch.chdir(tmp_path / "out")
        measurement.save("pair.yaml")
        assert digest(measurement) == digest("pair.yaml") == digest(pair(correlations={"s": [[1, 0.5], [1]]}))

    def test_the_labels_of_a_data_frame_decide_its_order(self):
        frame = pytest.importorskip("pandas").DataFrame([[4, 1], [1, 1]], index=["y", "x"], columns=["y", "x"])
        assert digest(pair(covariances={"s": frame})) == digest(pair(covariances={"s": sympy.Matrix([[1, 1], [1, 4]])}))

    def test_it_keeps_a_copy(self):
        matrix = np.eye(2)
        measurement = pair(correlations={"s": matrix})
        matrix[0, 1] = matrix[1, 0] = 0.5
        assert digest(measurement) == digest(pair(correlations={"s": np.eye(2)}))

    @pytest.mark.parametrize(
        "keys",
        [
            {"observables": {"x": {"value": 1, "errors": {"stat": -1}, "theory": "a"}}},
            {"observables": {"x": {"value": 1, "erors": {"s": 1}}}},
            {"observables": {"x": {"value": 1, "errors": {"s": 1}, "theory": "aa"}}},
            {"correlations": {"stat": [[1, 0], [0, 1]]}},
            {"correlations": {"stat": "1\n2"}},
            {"paramters": {}},
            {"uses": ["b_to_dk"]},
        ],
    )
    def test_messages_are_those_of_a_file(self, write, keys):
        keys = {"parameters": {"a": {}}, "observables": {"x": {"value": "1 ± 1 (stat)", "theory": "a"}}} | keys
        with pytest.raises(combiner.InputError) as caught:
            combiner.load(combiner.Measurement("m", **keys))
        expected = combiner.check(write(json.dumps(keys))).problems
        assert {(p.cause, p.remedy) for p in caught.value.problems} == {(p.cause, p.remedy) for p in expected}
        assert all(p.where.line is None and "Measurement('m')" in p.where.file for p in caught.value.problems)

    @pytest.mark.parametrize(
        ("arguments", "message"),
        [
            (("m", np.nan), "not a finite number"),
            (("m", 1j), "observables.x.value: '1j' is not a number"),
            (("m.yaml", 1), "cannot be an id"),
            (("", 1), "cannot be an id"),
            (("m", 1, sympy.Symbol("a+b")), "cannot be a name"),
            (("m", 1, sympy.I * a), "is complex, and must be real"),
            (("m", 1, sympy.Piecewise((a, a > 0), (0, True))), "Piecewise"),
            (("m", 1, sympy.erf(a)), "observables.x.theory: the function 'erf' is not defined"),
        ],
    )
    def test_what_cannot_be_written_is_refused(self, arguments, message):
        with pytest.raises(combiner.InputError, match=message):
            combiner.load(direct(*arguments))

    def test_the_same_data_never_count_twice(self):
        measurement = direct("m", 1)
        for other in (measurement, direct("m", 2), direct("copy", 1)):
            assert re.search("counted twice|double counting", str(combiner.check(measurement, other)))

    def test_check_takes_objects(self):
        result = combiner.check(combiner.load(direct("one", 1)), direct("two", 2), "charm", **QUICK)
        assert (result.ok, result.measurements, list(result.parameterisations)) == (True, ("one", "two"), ["charm"])


class TestCombinationsAsTargets:
    def test_alone_it_is_itself(self):
        options = {"fix": {"r_B_DK": 0.1}, "within": {"gamma": (0, 90)}, "asymmetric": "split", "sources": "stat"}
        inner = combiner.load("belle_multibody_2019", without="belle/b_dk_kspipipi0_2019:x_plus", **options)
        assert digest(combiner.load(inner)) == inner.model.digest

    def test_it_acts_as_an_included_file(self, write, tmp_path):
        direct("one", 3, "a + b").save(tmp_path / "one.yaml")
        inner, two = combiner.load(tmp_path / "one.yaml", fix={"b": 2}), direct("two", 3)
        assert digest(inner, two) == digest(write("measurements: [one.yaml]\nfix: {b: 2}", "c.yaml"), two)
        assert estimate(combiner.load(inner, two)) == (2, 0.5**0.5)
        assert combiner.load(inner, two, free="b").parameters == ("a", "b")
        with pytest.raises(combiner.InputError, match="the options of one: 'fix' sets b here, but three depends"):
            combiner.load(inner, direct("three", 1, "b"))

    def test_its_sources_hold_for_its_own_measurements(self):
        one, two = (direct(name, value, errors={"stat": 3, "syst": 4}) for name, value in (("one", 0), ("two", 34)))
        inner = combiner.load(one, sources="stat")
        assert estimate(combiner.load(inner, two)) == (9, 15 / 34**0.5)
        with pytest.raises(combiner.InputError, match="different error sources"):
            combiner.load(inner, one)

    def test_shared_files_count_once(self, loaded):
        names = "belle_multibody_2019", "lhcb_hhpi0_2022"
        assert digest(*map(loaded, names)) == digest(*names)
        assert combiner.load(loaded(names[0]), names[0]).observables == loaded(names[0]).observables

    def test_it_keeps_the_inputs_that_it_was_loaded_with(self, gaussian):
        inner = combiner.load(path := gaussian(1, 1))
        gaussian(2, 1)
        with pytest.raises(combiner.InputError, match="has changed since"):
            combiner.load(inner, path)
        path.unlink()
        assert digest(inner) == inner.model.digest

    def test_asimov_data_are_not_taken_for_the_measured_ones(self):
        with pytest.raises(combiner.InputError, match="Asimov"):
            combiner.load(combiner.load(direct("m", 1)).projected(at={"a": 2}, **QUICK))

    def test_results_record_objects_as_text(self):
        fit = combiner.load(combiner.load(direct("one", 1), fix={"b": 2}), [direct("two", 2)]).fit(**QUICK)
        assert fit.to_dict()["options"]["targets"] == ["load('one', fix={'b': 2})", "two"]

    @pytest.mark.parametrize("duplicate", [lambda thing: pickle.loads(pickle.dumps(thing)), copy.deepcopy])
    def test_a_copy_needs_no_file_and_is_the_same_model(self, write, duplicate):
        text = "uses: [b_to_dh]\nparameters: {a: }\ndefine: {'f(x)': 'integral(w + w + sin(-x)*0, w, 0, x)'}\n"
        path = write(text + "observables: {x: {value: 4 ± 1, theory: sqrt(4)*f(a)/2}}")
        combination = combiner.load(path, within={"a": (0, 9)})
        combination.fit(**QUICK), path.unlink()
        twin = duplicate(combination)
        assert twin.model.with_values([4]).digest == combination.model.digest == digest(twin)
        assert estimate(twin) == (2, 0.25)
        assert twin.fit(derive="f(2*a)", **QUICK).derived["f(2*a)"].value == pytest.approx(16)


def random_expression(rng, depth):
    if depth == 0:
        return rng.choice([a, b, a, b, sympy.Rational(-2, 3), sympy.Float(-1.25e-3), sympy.pi, sympy.E, a + 2])
    x, y = random_expression(rng, depth - 1), random_expression(rng, depth - 1)
    return rng.choice(
        [
            lambda: x - y,
            lambda: -x * y,
            lambda: x / (y**2 + 1),
            lambda: (x**2 + 1) ** -sympy.cos(y),
            lambda: sympy.tan(x + sympy.pi / 2) * 1e-3 + sympy.sec(y),
            lambda: sympy.Abs(x, evaluate=False) + 1 / sympy.sqrt(y**2 + 2),
            lambda: sympy.atan2(x, y**2 + 1) - sympy.exp(-(x**2)),
            lambda: sympy.Mul(-1, sympy.Add(x, -y, evaluate=False), evaluate=False),
        ]
    )()


class TestSympy:
    def test_theory_goes_in_and_comes_out_with_its_value(self, tmp_path):
        rng, point = random.Random(1), {a: 0.37, b: 1.9}
        expressions = [random_expression(rng, 2) + a * b for _ in range(20)]
        values = [complex(expression.subs(point)) for expression in expressions if not expression.has(sympy.zoo)]
        expressions = [expression for expression in expressions if not expression.has(sympy.zoo)]
        for _ in range(2):
            observables = {f"o{i}": {"value": "0 ± 1", "theory": e} for i, e in enumerate(expressions)}
            measurement = combiner.Measurement("m", parameters={"a": {}, "b": {}}, observables=observables)
            combination = combiner.load(measurement)
            assert combination.model.predict(np.array([0.37, 1.9])) == pytest.approx(np.real(values), rel=1e-9)
            measurement.save(tmp_path / "m.yaml")
            assert digest(tmp_path / "m.yaml") == combination.model.digest
            expressions = [combination.theory(name) for name in observables]

    def test_definitions_groups_and_integrals(self):
        x, w, f = sympy.Symbol("x"), sympy.Dummy("a"), sympy.Function("f")
        define = {f(x): sympy.Integral(w * x * a, (w, 0, x))}
        combination = combiner.load(direct("m", 1, f(sympy.Symbol("G")), define=define, groups={"G": {"x": 2 * b}}))
        assert combination.theory("x").doit() == 4 * a * b**3
        assert combination.model.predict(np.array([3.0, 2.0])) == pytest.approx([96])

    def test_angles_are_radians_and_symbols_are_plain(self, loaded):
        gamma, r, delta = sympy.symbols("gamma r_B_DK delta_B_DK")
        theory = loaded("belle_multibody_2019").theory("belle/b_dk_kspipipi0_2019:x_minus")
        assert theory == r * sympy.cos(delta - gamma)
        assert theory.diff(gamma).subs({r: 2, delta: math.pi / 2, gamma: 0}) == pytest.approx(2)
        assert combiner.load(direct("m", 1, "abs(a)")).theory("x").diff(a).subs(a, -3) == -1

    def test_an_unknown_observable_is_refused(self, loaded):
        with pytest.raises(combiner.InputError, match="Did you mean"):
            loaded("belle_multibody_2019").theory("belle/b_dk_kspipipi0_2019:x_pls")
