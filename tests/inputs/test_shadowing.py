"""A user's catalogue replaces built-in files of the same id, whoever names them."""

import re

import pytest

import combiner
from combiner.inputs.catalogue import BUILT_IN

MEASUREMENT = "lhcb/b_dsth_kshh_partial_2024"
DIRECT = "uses: [b_to_dh]\nobservables: {g: {value: (70 ± 2)°, theory: gamma}}"


def said(combination):
    (warning,) = (warning for warning in combination.model.warnings if warning.code == "shadowed-file")
    return warning


@pytest.mark.parametrize("through_environment", [False, True])
def test_a_measurement_of_a_built_in_combination(write, tmp_path, monkeypatch, through_environment):
    text = (BUILT_IN / "measurements" / f"{MEASUREMENT}.yaml").read_text("utf-8")
    write(re.sub(r"value: \S+", "value: 0.123", text, count=1), f"mine/measurements/{MEASUREMENT}.yaml")
    if through_environment:
        monkeypatch.setenv("COMBINER_PATH", str(tmp_path / "mine"))
    combination = combiner.load("lhcb_2024", catalogues=[] if through_environment else tmp_path / "mine")
    assert next(o.value for o in combination.model.observables if o.measurement == MEASUREMENT) == 0.123
    assert said(combination) == f"Read from {tmp_path / 'mine'}, and not from the built-in catalogue: {MEASUREMENT}."


def test_a_parameterisation_that_a_built_in_one_uses(write, tmp_path):
    text = (BUILT_IN / "parameterisations" / "charm.yaml").read_text("utf-8")
    write(text.replace("x_D: {start: 0.004", "x_D: {start: 0.003"), "parameterisations/charm.yml")
    combination = combiner.load("lhcb/b_dh_hhpi0_2022", catalogues=tmp_path)
    assert combination.model.parameters["x_D"].start == 0.003
    assert said(combination).endswith(": charm.")
    assert said(combiner.load(combination)) == said(combination)
    assert said(combination) in combiner.check("b_to_dh", catalogues=tmp_path).remarks
    assert said(combination) in combiner.describe("charm", catalogues=tmp_path).remarks


def test_an_included_combination(write, tmp_path):
    (included,) = combiner.describe("charm_2024_dispersive").references["include"]
    write("measurements: [averages/hflav_d_mixing_2021]\nuses: [charm_cpv]", f"combinations/{included}.yaml")
    combination = combiner.load("charm_2024_dispersive", catalogues=tmp_path)
    assert combination.measurements == ("averages/hflav_d_mixing_2021",)
    assert included in said(combination)


def test_a_file_that_loses_to_another_catalogue_is_mentioned(write, tmp_path):
    for folder in ("first", "second"):
        write(DIRECT, f"{folder}/measurements/direct.yaml")
    combination = combiner.load("direct", catalogues=[tmp_path / "first", tmp_path / "second"])
    assert said(combination) == f"Read from {tmp_path / 'first'}, and not from {tmp_path / 'second'}: direct."


def test_nothing_is_said_where_nothing_is_replaced(write, tmp_path):
    path = write(DIRECT, f"measurements/{MEASUREMENT}.yaml")
    assert combiner.load(path).model.warnings == ()
    assert combiner.load(write(f"measurements: [{MEASUREMENT}]", "combinations/c.yaml")).model.warnings == ()
    assert combiner.load("belle_multibody_2019", catalogues=[tmp_path, BUILT_IN]).model.warnings == ()
