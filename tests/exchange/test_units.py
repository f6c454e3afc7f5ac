"""Angles and other units, in values and in independent variables."""

import numpy as np
import pytest
from hepdata_tables import matrix, row, table

import combiner


def best(combination):
    return {name: (entry.value, entry.unit) for name, entry in combination.fit().parameters.items()}


@pytest.mark.parametrize(
    ("header", "size"),
    [
        ({"units": "DEG"}, 1),
        ({"units": "degrees"}, 1),
        ({"units": r"$^{\circ}$"}, 1),
        ({"header": r"$\gamma$ [$^\circ$]"}, 1),
        ({"units": "RAD"}, np.pi / 180),
    ],
)
def test_values_that_are_angles_are_averaged_across_the_seam(load_record, header, size):
    values = table([row(355 * size, stat=10 * size), row(15 * size, stat=10 * size)], **header)
    cells = matrix(100 * size**2 * np.eye(2), [1, 2])
    for options in ({}, {"covariance": "M"}):
        entry = load_record(values, cells, theory="phi", **options)[0].fit().parameters["phi"]
        assert (entry.value, entry.error, entry.unit) == (pytest.approx(5), pytest.approx(50**0.5), "deg")
    assert [(value % 360, unit) for value, unit in best(load_record(values)[0]).values()] == [
        (pytest.approx(355), "deg"),
        (pytest.approx(15), "deg"),
    ]


def test_the_parameters_that_an_angle_adds_up_are_in_degrees(load_record):
    values = table([row(30 + 4 * x, stat=1) for x in range(4)], range(4), units="DEG")
    found = best(load_record(values, theory="start + slope*x")[0])
    assert found == {"start": (pytest.approx(30), "deg"), "slope": (pytest.approx(4), "deg")}
    found = best(load_record(table([row(15, stat=1)], units="DEG"), theory="asin(S)/2")[0])
    assert found == {"S": (pytest.approx(0.5), None)}


@pytest.mark.parametrize("angle", ["x", "x*deg", "x * pi/180", "pi/180*x", "x + 360*deg", "(low + high)/2"])
def test_an_independent_variable_in_degrees_is_an_angle(load_record, angle):
    edges = [(0, 40), (40, 120), (120, 180)]
    rows = [row(float(0.3 * np.cos(np.radians(np.mean(own)))), stat=0.01) for own in edges]
    combination, _ = load_record(table(rows, edges, axis_units="DEG"), theory=f"a*cos({angle})")
    assert best(combination) == {"a": (pytest.approx(0.3), None)} and combination.fit().chi2 < 1e-9


@pytest.mark.parametrize("angle", ["(low + high)/2*deg", "x*0.01745", "2*pi*x/360"])
def test_an_angle_is_never_converted_twice(load_record, angle):
    with pytest.raises(combiner.InputError, match="Leave out the conversion"):
        load_record(table([row(1, stat=1)], [(0, 40)], axis_units="DEG"), theory=f"a*cos({angle})")


def test_other_units_are_labels_that_keep_tables_apart(load_record):
    tables = [table([row(1, stat=1)], name=unit, units=unit) for unit in ("GEV", "GeV", "MEV", "PCT")]
    combination, _ = load_record(*tables, name=["GEV", "PCT"])
    assert [observable.unit for observable in combination.model.observables] == ["GeV", None]
    with pytest.raises(combiner.InputError, match=r"is in MeV, but .* is in GeV"):
        load_record(*tables, name=["GeV", "MEV"], theory="m")
