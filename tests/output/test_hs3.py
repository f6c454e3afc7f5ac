import json
import math
import re

import numpy as np
import pytest

import combiner

FUNCTIONS = {name: getattr(math, name) for name in dir(math) if callable(getattr(math, name))} | {"abs": abs}


def chi2_of(document, **changes):
    """Evaluates an HS3 document with nothing of combiner's. Also gives the logarithm of the peak density."""
    values = {entry["name"]: entry["value"] for entry in document["parameter_points"][0]["parameters"]} | changes
    data = document["data"][0]
    values |= zip((axis["name"] for axis in data["axes"]), data["entries"][0], strict=True)
    for function in document["functions"]:
        assert not re.search(r"(?<![\w.])[0-9]+(?![\w.])", function["expression"]), "a whole number"
        values[function["name"]] = eval(function["expression"], FUNCTIONS, values)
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
    pulls = model.pulls(np.array(list(point.values())))
    expected = sum(pulls[block.indices] @ block.weight @ pulls[block.indices] for block in model.blocks)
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
    with pytest.raises(combiner.InputError, match="--asymmetric mean"):
        combiner.load(gaussian(1, "[+1, -2]"), asymmetric="split").export_hs3(tmp_path / "model.json")
    assert not (tmp_path / "model.json").exists()
