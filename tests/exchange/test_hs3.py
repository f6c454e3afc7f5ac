import itertools
import json
import math
import re

import helpers
import numpy as np
import pytest
from scipy.stats import poisson

import combiner

# All that the standard calls portable.
PORTABLE = ["sin", "cos", "tan", "asin", "acos", "atan", "sqrt", "exp", "log", "pow"]
FUNCTIONS = {name: getattr(math, name) for name in PORTABLE} | {"abs": abs}


def chi2_of(document, **changes):
    """Evaluates an HS3 document with nothing of combiner's. Also gives the most extreme logarithm of a product."""
    values = {entry["name"]: entry["value"] for entry in document["parameter_points"][0]["parameters"]} | changes
    for data in document["data"]:
        values |= zip((axis["name"] for axis in data["axes"]), data["entries"][0], strict=True)
    for function in document["functions"]:
        assert not re.search(r"(?<![\w.])[0-9]+(?![\w.])", function["expression"]), "a whole number"
        words = set(re.findall(r"[A-Za-z]\w*", function["expression"]))
        short = [word for word in words if word in values and len(word) < 5]
        assert not [name for name in short for word in words if name in word and name != word], "ROOT overlooks it"
        values[function["name"]] = eval(function["expression"], FUNCTIONS, values)
    assert not values.keys() & {"PI", "EULER", "TRUE", "FALSE", *FUNCTIONS}
    distributions = {entry["name"]: entry for entry in document["distributions"]}
    chi2, logs = 0, []
    for channel in document["likelihoods"][0]["distributions"]:
        logs.append(0)
        for entry in map(distributions.get, distributions[channel]["factors"]):
            if entry["type"] == "poisson_dist":
                assert entry["integer"] is True
                log, peak = poisson.logpmf(values[entry["x"]], [values[entry["mean"]], values[entry["x"]]])
            else:
                apart = [values[x] - values[mean] for x, mean in zip(entry["x"], entry["mean"], strict=True)]
                peak = -np.linalg.slogdet(2 * np.pi * np.array(entry["covariances"]))[1] / 2
                log = peak - np.linalg.solve(entry["covariances"], apart) @ apart / 2
            chi2 += 2 * (peak - log)
            logs[-1] += log
    assert all(re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII) for name in (*values, *distributions))
    return chi2, max(logs, key=abs)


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


@pytest.mark.parametrize("rule", ["mean", "split", "linear_sigma", "linear_variance"])
def test_every_rule_for_asymmetric_errors_is_exported(write, tmp_path, rule):
    path = write("""
        parameters: {x: , phi: {unit: deg}}
        observables:
          a: {value: 1, errors: {stat: [+0.7, -0.3]}, theory: x}
          b: {value: 2, errors: {stat: [+0.2, -0.5]}, theory: x + cos(phi)}
          c: {value: 350, errors: {stat: [+30, -12]}, unit: deg, theory: phi}
        correlations: {stat: [[1, 0.3, 0], [0.3, 1, 0.2], [0, 0.2, 1]]}
    """)
    combination = combiner.load(path, asymmetric=rule)
    document = exported(combination, tmp_path)
    for point in ({"x": 1.2, "phi": 10.0}, {"x": -4.0, "phi": -100.0}, {"x": 9.0, "phi": 500.0}):
        expected = combination.model.chi2_parts(np.array([point[name] for name in combination.model.columns])).sum()
        assert chi2_of(document, **point)[0] == pytest.approx(expected, rel=1e-8)


def test_asymmetric_errors_come_back_as_they_went_in(gaussian, tmp_path):
    combination = combiner.load(gaussian(1, "[+1, -2]"), asymmetric="linear_variance")
    document, (name,) = exported(combination, tmp_path), combination.model.columns
    assert [chi2_of(document, **{name: value})[0] for value in (-1, 1, 2)] == pytest.approx([1, 0, 1])


def test_many_counts_are_split_into_products_that_fit_a_double(write, tmp_path):
    counts = 10_000 + np.arange(-80, 80)
    lines = "".join(f"  n{count}: {{count: {count}, theory: s}}\n" for count in counts)
    document = exported(combiner.load(write(f"parameters: {{s: {{start: 9000}}}}\nobservables:\n{lines}")), tmp_path)
    chi2, log = chi2_of(document, s=10_020)
    assert chi2 == pytest.approx(2 * (10_020 - counts + counts * np.log(counts / 10_020)).sum())
    assert abs(log) < 500
    assert document["misc"]["ROOT_internal"]["combined_distributions"].keys() == {"combination"}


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


def test_amplitudes_are_exported_as_real_formulas(write, tmp_path):
    theory = "abs(1 + a*exp(2j))**2 + arg(a - 1j)"
    path = write(f"parameters: {{a: }}\nobservables: {{x: {{value: 0 ± 1, theory: '{theory}'}}}}")
    expected = abs(1 - 0.4 * np.exp(2j)) ** 2 + np.angle(-0.4 - 1j)
    assert chi2_of(exported(combiner.load(path), tmp_path), a=-0.4)[0] == pytest.approx(expected**2)


def test_reserved_names_are_changed(write, tmp_path):
    combination = helpers.model(write, "{PI: , EULER: }", ("PI", 1, 1), ("EULER", 2, 1))
    written = combination.export_hs3(tmp_path / "model.json")
    assert "PI is called PI_" in repr(written) and "Warning" not in repr(written)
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
