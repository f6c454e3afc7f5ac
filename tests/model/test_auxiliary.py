"""A subset holds what was selected and the auxiliary inputs, and nothing else that measures the variable."""

import math
from importlib.resources import files

import numpy as np
import pytest

import combiner

PARAMETERS = {name: {} for name in ("mu", "k", "j", "nu")}


def measurement(name, experiment=None, parameters=PARAMETERS, **keys):
    """Each observable is its theory and its value, with an error of 1, and perhaps its tags."""
    observables = {
        f"x{place}": {"theory": theory, "value": value, "errors": {"stat": 1}, "tags": dict(*tags)}
        for place, (theory, value, *tags) in enumerate(keys.pop("has"))
    }
    return combiner.Measurement(name, experiment=experiment, parameters=parameters, observables=observables, **keys)


def quoted(scan):
    piece = scan.headline
    return piece.best, piece.upper - piece.best, piece.best - piece.lower


def gaussian(mean, variance):
    return pytest.approx((mean, math.sqrt(variance), math.sqrt(variance)), abs=2e-3)


def every_way(inputs, variable, tag, value):
    """The subset's result from `only`, `by` and `groups`, which must agree."""
    whole, selector = combiner.load(inputs), f"{tag}={value}"
    scans = [
        combiner.load(inputs, only=selector).scan(variable, at=[0]),
        whole.scan(variable, by=tag, at=[0]).subsets[value],
        whole.scan(variable, groups={"mine": selector}, at=[0]).subsets["mine"],
    ]
    assert len({(scan.observables, scan.auxiliary) for scan in scans}) == 1
    assert [quoted(scan) for scan in scans[1:]] == [pytest.approx(quoted(scans[0]), abs=1e-4)] * 2
    return scans[0]


@pytest.mark.slow
def test_auxiliary_inputs_come_from_any_experiment_and_through_each_other():
    inputs = [
        measurement("a", "A", has=[("mu + k", 6)]),
        measurement("b", "B", has=[("mu + k", 9)]),
        measurement("ratio", "B", has=[("k - j", 1)]),
        measurement("scale", "C", has=[("j", 2)]),
        measurement("unrelated", "C", has=[("nu", 7)]),
    ]
    scan = every_way(inputs, "mu", "experiment", "A")
    assert (quoted(scan), scan.auxiliary, scan.warnings) == (gaussian(3, 3), ("ratio", "scale"), ())
    assert "Auxiliary inputs: ratio, scale" in repr(scan)
    assert quoted(combiner.load(inputs, only="a").scan("mu")) == gaussian(3, 3)
    whole = combiner.load(inputs)
    assert quoted(whole.scan("mu", by="measurement").subsets["b"]) == gaussian(6, 3)
    impact = whole.impact("mu", by="experiment")
    without_b = next(entry for entry in impact.omissions if entry.measurement == "experiment=B")
    assert (without_b.members, without_b.result.value) == (("b",), pytest.approx(3, abs=1e-3))
    assert "Auxiliary inputs that stay without experiment=B: ratio" in impact.remarks


def test_what_comes_out_of_another_fit_for_the_variable_is_not_auxiliary():
    inputs = [
        measurement("a", "A", has=[("mu + k", 6), ("mu - k", 2)]),
        measurement("b", "B", has=[("mu", 9), ("k", -5)]),
    ]
    scan = every_way(inputs, "mu", "experiment", "A")
    assert (scan.observables, scan.auxiliary) == (2, ())


@pytest.mark.slow
def test_a_constraint_inside_another_result_serves_a_subset_that_has_none():
    inputs = [
        measurement("a", "A", has=[("mu + k", 6), ("2*mu + k", 10)]),
        measurement("b", "B", has=[("mu + k", 9), ("k", 2)]),
        measurement("c", "C", has=[("mu + k", 3), ("k", 1.5)]),
    ]
    assert every_way(inputs, "mu", "experiment", "A").auxiliary == ("b:x1", "c:x1")
    assert quoted(every_way(inputs, "mu", "experiment", "B")) == gaussian(7, 2)


def test_an_untagged_result_for_the_variable_is_in_no_subset_even_in_the_same_file():
    has = [("mu + k", 6, {"way": "one"}), ("mu", 9, {"way": "two"}), ("mu", 0), ("k", 2)]
    scan = every_way([measurement("all", has=has)], "mu", "way", "one")
    assert (quoted(scan), scan.auxiliary) == (gaussian(4, 2), ("all:x3",))
    assert "Left out, since they bear on mu and have no tag 'way': all:x2." in scan.remarks


RD = {
    "BaBar": [(0.440, 0.058, 0.042), (0.332, 0.024, 0.018), -0.45],
    "LHCb": [(0.441, 0.060, 0.066), (0.281, 0.018, 0.024), -0.49],
    "BelleII": [None, (0.262, 0.040, 0.033), None],
    None: [None, (0.254, 0.005, 0.001), None],
}


@pytest.mark.slow
@pytest.mark.parametrize("files_of", ["all", "experiment", "observable"])
def test_another_result_for_a_correlated_quantity_stays_out(write, files_of):
    entries, blocks = {}, []
    for experiment, (*results, rho) in RD.items():
        keys = []
        for name, result in zip(("RD", "RDst"), results, strict=True):
            if result:
                home = {"all": "all", "experiment": f"{experiment}_", "observable": f"{experiment}_{name}"}[files_of]
                tags = f", tags: {{experiment: {experiment}}}" if experiment else ""
                value = " ± ".join(map(str, result))
                entries.setdefault(home, []).append(f"{experiment}_{name}: {{value: {value}, theory: {name}{tags}}}")
                keys.append(f"'{home}:{experiment}_{name}'")
        if rho and files_of == "observable":
            blocks.append(f"{{source: stat, rows: [{keys[0]}], columns: [{keys[1]}], matrix: [[{rho}]]}}")
    for home, own in entries.items():
        matrix = np.eye(len(own))
        for row, entry in enumerate(own[:-1]):
            if "_RD:" in entry:
                matrix[row, row + 1] = matrix[row + 1, row] = RD[entry.partition("_")[0]][2]
        text = f"parameters: {{RD: , RDst: }}\nobservables: {{{', '.join(own)}}}\n"
        write(f"{text}correlations: {{stat: {matrix.tolist()}}}", f"{home}.yaml")
    listed = ", ".join(f"{home}.yaml" for home in entries)
    path = write(f"measurements: [{listed}]\ncross_correlations: [{', '.join(blocks)}]", "rd.yaml")
    expected = pytest.approx((0.441, 0.0892, 0.0892), abs=1e-4)
    assert quoted(every_way([path], "RD", "experiment", "LHCb")) == expected
    assert combiner.load(path, only="experiment=LHCb").fit().parameters["RD"].value == pytest.approx(0.441, abs=1e-5)
    assert combiner.load(path).scan("RD/RDst", by="experiment").subsets["LHCb"].observables == 2


def test_a_plain_fit_is_refused_where_it_cannot_be_known_what_the_subset_is_about():
    def inputs(**keys):
        a = measurement("a", "A", has=[("mu + k", 6)], **keys)
        return [a, measurement("b", "B", has=[("mu", 9)]), measurement("c", "C", has=[("k", 2)])]

    subset = combiner.load(inputs(), only="experiment=A")
    assert (quoted(subset.scan("mu")), quoted(subset.scan("k"))) == (gaussian(4, 2), gaussian(-3, 2))
    for refused in (subset.fit, subset.likelihood):
        with pytest.raises(combiner.InputError, match=r"k and mu it is about.*of_interest: true.*'external: \['b"):
            refused()
    for keys in ({"parameters": PARAMETERS | {"mu": {"of_interest": True}}}, {"needs": ["k"]}):
        fit = combiner.load(inputs(**keys), only="experiment=A").fit()
        assert (fit.parameters["mu"].value, fit.auxiliary) == (pytest.approx(4, abs=1e-4), ("c",))


def test_an_untagged_input_that_a_subset_needs_but_that_depends_on_the_variable_is_refused(write):
    has = [("mu + k", 6, {"way": "one"}), ("mu", 9, {"way": "two"}), ("k + 0.001*mu", 2)]
    path = write("measurements: [all.yaml]", "c.yaml")
    measurement("all", has=has).save(path.parent / "all.yaml")
    with pytest.raises(combiner.InputError, match=r"add 'external: \['all:x2'\]'.*add 'tags: \{way: VALUE\}'"):
        combiner.load(path).scan("mu", by="way")
    with pytest.raises(combiner.InputError, match="external"):
        combiner.load(path, only="way=one").scan("mu")
    settled = write("measurements: [all.yaml]\nexternal: ['all:x2']", "settled.yaml")
    assert quoted(every_way([settled], "mu", "way", "one")) == gaussian(4 / 0.999, 2 / 0.999**2)


def test_a_derived_variable_keeps_the_inputs_that_supply_a_part_of_it():
    inputs = [
        measurement("a", "A", has=[("mu", 6)]),
        measurement("b", "B", has=[("mu", 9)]),
        measurement("lattice", "C", has=[("k", 2)]),
    ]
    assert quoted(combiner.load(inputs).scan("mu + k", by="experiment").subsets["A"]) == gaussian(8, 2)


def test_a_subset_keeps_the_normalisations_of_its_own_inputs():
    def scaled(name, value):
        rate = {"value": value, "errors": {"stat": 1, name: "10%"}, "theory": "mu"}
        return combiner.Measurement(
            name, experiment=name, parameters={"mu": {}}, observables={"rate": rate}, multiplicative=[name]
        )

    scan = every_way([scaled("A", 100), scaled("B", 80)], "mu", "experiment", "A")
    assert (scan.observables, quoted(scan)) == (2, pytest.approx(quoted(combiner.load(scaled("A", 100)).scan("mu"))))


@pytest.mark.slow
def test_belle_and_lhcb_each_get_their_auxiliary_inputs(loaded):
    whole = loaded("belle_lhcb")
    scan = whole.scan("gamma", by="experiment", at=[70])
    belle, lhcb = scan.subsets.values()
    assert (quoted(belle), scan.warnings) == (pytest.approx((74.4, 6.6, 7.1), abs=0.05), ())
    assert any("r_B_Dstpi" in remark and "moves gamma by less than" in remark for remark in scan.remarks)
    assert lhcb.chi2_min == pytest.approx(loaded("lhcb_2024").fit().chi2, abs=1e-4)
    assert not any(name in belle.auxiliary for name in whole.model.constraining("gamma"))
    for only in ("experiment=Belle", "belle/*"):
        assert combiner.load("belle_lhcb", only=only).model.auxiliary == belle.auxiliary
    omissions = whole.impact("gamma", groups={"LHCb": "lhcb/*"}).omissions
    assert omissions[0].result.value == pytest.approx(74.4, abs=0.05)


@pytest.mark.slow
def test_an_untagged_mode_stays_out_of_the_bs_curve(write):
    template = (files("combiner") / "templates" / "bpggsz.yaml").read_text(encoding="utf-8")
    tagged, untagged = write(template, "tagged.yaml"), write(template.replace("\ntags:", "\n# tags:"), "mine.yaml")
    subset = combiner.load("belle_lhcb", untagged, only="parent=Bs")
    assert "mine" not in subset.measurements
    assert quoted(subset.scan("gamma", at=[70])) == pytest.approx((74.2, 10.1, 9.9), abs=0.05)
    assert "tagged" in combiner.load("belle_2024", tagged, only="parent=B+").measurements


@pytest.mark.slow
def test_the_auxiliary_inputs_follow_the_variable(loaded):
    context = combiner.load("world", only="experiment=BaBar")._context({}, ["x_D"])
    assert {name.partition("/")[0] for name in context.model.constraining("x_D")} == {"babar"}
    context = combiner.load("world", only="parent=B+")._context({}, ["r_B_DK"])
    assert not any("/b0_" in name or "/bs_d" in name for name in context.model.measurements)
