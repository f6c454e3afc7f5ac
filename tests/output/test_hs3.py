import itertools
import json
import math
import re

import helpers
import numpy as np
import pytest

import combiner

# All that the standard calls portable.
PORTABLE = ["sin", "cos", "tan", "asin", "acos", "atan", "sqrt", "exp", "log", "pow"]
FUNCTIONS = {name: getattr(math, name) for name in PORTABLE} | {"abs": abs}


def chi2_of(document, **changes):
    """Evaluates an HS3 document with nothing of combiner's. Also gives the logarithm of the peak density."""
    values = {entry["name"]: entry["value"] for entry in document["parameter_points"][0]["parameters"]} | changes
    data = document["data"][0]
    values |= zip((axis["name"] for axis in data["axes"]), data["entries"][0], strict=True)
    for function in document["functions"]:
        assert not re.search(r"(?<![\w.])[0-9]+(?![\w.])", function["expression"]), "a whole number"
        words = set(re.findall(r"[A-Za-z]\w*", function["expression"]))
        short = [word for word in words if word in values and len(word) < 5]
        assert not [name for name in short for word in words if name in word and name != word], "ROOT overlooks it"
        values[function["name"]] = eval(function["expression"], FUNCTIONS, values)
    assert not values.keys() & {"PI", "EULER", "TRUE", "FALSE", *FUNCTIONS}
    distributions = {entry["name"]: entry for entry in document["distributions"]}
    chi2 = peak = 0
    for name in distributions[document["likelihoods"][0]["distributions"][0]]["factors"]:
        entry = distributions[name]
        apart = np.array([values[x] - values[mean] for x, mean in zip(entry["x"], entry["mean"], strict=True)])
        chi2 += apart @ np.linalg.solve(entry["covariances"], apart)
        peak -= np.linalg.slogdet(2 * np.pi * np.array(entry["covariances"]))[1] / 2
    assert all(re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII) for name in (*values, *distributions))
    return chi2, peak


def exported(combination, tmp_path):
    return json.loads(combination.export_hs3(tmp_path / "model.json").path.read_text())


@pytest.mark.parametrize("target", ["belle_2024", "charm_2024", "belle_lhcb", "vcb_cln"])
def test_the_export_has_our_chi2(loaded, tmp_path, target):
    """These bring fixed parameters, cross-correlations, a density past double precision, and normalised integrals."""
    combination = loaded(target)
    document, fit, model = exported(combination, tmp_path), combination.fit(), combination.model
    chi2, peak = chi2_of(document)
    assert chi2 == pytest.approx(fit.chi2, rel=1e-8)
    assert abs(peak) < 500
    rng = np.random.default_rng(0)
    point = {name: entry.value + rng.normal(0, entry.error or 0) for name, entry in fit.parameters.items()}
    expected = model.chi2_parts(np.array(list(point.values()))).sum()
    assert chi2_of(document, **point)[0] == pytest.approx(expected, rel=1e-8)


def test_angles_limits_and_fixed_parameters(write, run, tmp_path):
    write("""
        parameters: {γ: {unit: deg}, r: {limits: [0, 2]}, k: }
        observables:
          a-1: {value: (355 ± 10)°, theory: γ}
          a+1: {value: (5 ± 10)°, theory: γ}
          x: {value: 0.25 ± 0.1, theory: 1/2*k*r*cos(γ)*sign(r)}
    """)
    assert "chi2 = 0.5000" in run("export", "m.yaml", "--fix", "k=0.5", "--hs3", "model.json").stdout
    document = json.loads((tmp_path / "model.json").read_text())
    assert chi2_of(document, gamma=0, r=1)[0] == pytest.approx(0.5)
    assert chi2_of(document, gamma=-300, r=1)[0] == pytest.approx(6.5**2 + 5.5**2 + 1.25**2)
    assert {"name": "r", "min": 0, "max": 2} in document["domains"][0]["axes"]
    assert {"name": "k", "value": 0.5, "const": True} in document["parameter_points"][0]["parameters"]
    assert (document["metadata"]["hs3_version"], document["domains"][0]["name"]) == ("0.2", "default_domain")


def test_split_errors_are_refused(gaussian, tmp_path):
    with pytest.raises(combiner.InputError, match="asymmetric='mean'"):
        combiner.load(gaussian(1, "[+1, -2]"), asymmetric="split").export_hs3(tmp_path / "model.json")
    assert not (tmp_path / "model.json").exists()


@pytest.mark.parametrize(
    ("name", "theory", "expected"),
    [
        ("x", "exp(x)", math.exp(0.3)),
        ("r", "sqrt(r)", math.sqrt(0.3)),
        ("rt", "sqrt(rt)", math.sqrt(0.3)),
        ("s", "cos(s)", math.cos(0.3)),
    ],
)
def test_a_short_name_inside_a_function_name_is_kept_out_of_its_formula(write, tmp_path, name, theory, expected):
    document = exported(helpers.model(write, f"{{{name}: }}", (theory, 0.6, 0.1)), tmp_path)
    assert document["analyses"][0]["parameters_of_interest"] == [name]
    assert document["analyses"][0]["domain"] == "default_domain"
    assert chi2_of(document, **{name: 0.3})[0] == pytest.approx(((expected - 0.6) / 0.1) ** 2)


def test_a_short_name_inside_another_name(write, tmp_path):
    observables = [("sqrt(r)*e + ab*b", 1, 1), ("r", 1, 1), ("e", 1, 1), ("b", 1, 1)]
    document = exported(helpers.model(write, "{r: , e: , ab: , b: }", *observables), tmp_path)
    assert chi2_of(document, r=4, e=1, ab=3, b=1)[0] == pytest.approx(4**2 + 3**2)


def test_reserved_names_are_changed_with_a_warning(write, tmp_path):
    combination = helpers.model(write, "{PI: , EULER: }", ("PI", 1, 1), ("EULER", 2, 1))
    written = combination.export_hs3(tmp_path / "model.json")
    assert [warning.code for warning in written.warnings] == ["hs3-renamed"] * 2
    assert chi2_of(json.loads(written.path.read_text()), PI_=3, EULER_=2)[0] == pytest.approx(4)


@pytest.mark.parametrize("function", ["sinh", "cosh", "tanh", "atan2"])
def test_functions_that_are_not_portable_are_written_out(write, tmp_path, function):
    arguments = ["one", "two"] if function == "atan2" else ["one"]
    observables = [(f"{function}({', '.join(arguments)})", 0, 1), ("one", 0.1, 1), ("two", 1, 1)]
    document = exported(helpers.model(write, "{one: , two: }", *observables), tmp_path)
    chi2_of(document)
    numbers = [sign * size for sign in (1, -1) for size in (1e-12, 0.00099, 0.00101, 0.7, 30.0)] + [0.0]
    for point in itertools.product(numbers, repeat=len(arguments)):
        value = eval(document["functions"][0]["expression"], FUNCTIONS, dict(zip(arguments, point, strict=True)))
        assert value == pytest.approx(getattr(math, function)(*point), rel=1e-12, abs=0)
