"""A saved result whose parts do not agree is refused when it is opened."""

import json
from functools import reduce
from operator import getitem

import pytest
from helpers import ROOT

import combiner

RELEASE = ROOT / "tests" / "data" / "release_1"


def shorter(entries):
    return entries[:-1]


def emptied(entries):
    return type(entries)()


@pytest.mark.parametrize(
    ("name", "key", "damage"),
    [
        ("scan", "grid", emptied),
        ("scan", "grid", lambda grid: [[]]),
        ("scan", "grid", lambda grid: [[None, *grid[0][1:]]]),
        ("scan", "delta_chi2", shorter),
        ("scan", "p_value", lambda values: 0.5),
        ("scan", "labels", emptied),
        ("scan", "best", emptied),
        ("scan", "levels", emptied),
        ("scan", "nuisances.phi", shorter),
        ("scan", "plugin.error", shorter),
        ("scan", "plugin.histogram", shorter),
        ("scan", "curve.delta_chi2", shorter),
        ("plane", "grid", shorter),
        ("plane", "delta_chi2", lambda rows: rows[0]),
        ("fit", "correlation", shorter),
        ("fit", "measurements", emptied),
        ("limit", "grid", emptied),
        ("limit", "clb", shorter),
        ("limit", "expected", shorter),
        ("limit", "expected_cls", shorter),
        ("graph", "parameters", emptied),
        ("impact", "omissions", emptied),
        ("impact", "full", emptied),
        ("prediction", "cls", emptied),
    ],
)
def test_the_damaged_key_is_named(tmp_path, name, key, damage):
    data = json.loads((RELEASE / f"{name}.json").read_text("utf-8"))
    *parents, last = key.split(".")
    holder = reduce(getitem, parents, data)
    holder[last] = damage(holder[last])
    (tmp_path / "r.json").write_text(json.dumps(data))
    with pytest.raises(combiner.InputError, match=f"damaged at '{key}'"):
        combiner.load_result(tmp_path / "r.json")


def test_a_fit_with_no_free_parameter_opens(gaussian, tmp_path):
    combiner.load(gaussian(1, 1), fix={"mu": 0}).fit().save(tmp_path / "r.json")
    assert combiner.load_result(tmp_path / "r.json").chi2 == pytest.approx(1)
