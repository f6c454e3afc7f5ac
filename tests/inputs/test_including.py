"""References between files: including leaks nothing, and nothing counts twice."""

import ast
import json
import re

import pytest
from helpers import ROOT

import combiner
from combiner.inputs.catalogue import Catalogue


@pytest.fixture
def direct(write):
    """direct(name, value, error, theory, more) writes `name.yaml`, one observable x of the parameters a, b and c."""
    write("parameters: {a: {aliases: [first]}, b: {}, c: {}}", "p.yaml")

    def direct(name, value, error=1, theory="a", more=""):
        observable = f"{{value: {value}, errors: {{stat: {error}}}, theory: '{theory}'}}"
        return write(f"uses: [p.yaml]\nobservables:\n  x: {observable}\n{more}", f"{name}.yaml")

    return direct


@pytest.fixture
def pair(write):
    """pair(name, value) writes `name.yaml`: x = value ± 1 and y = value + 2 ± 1, both of the parameter a."""

    def pair(name, value):
        lines = [f"  {key}: {{value: {value + 2 * i}, errors: {{stat: 1}}, theory: a}}" for i, key in enumerate("xy")]
        return write("\n".join(["parameters: {a: {}}", "observables:", *lines]), f"{name}.yaml")

    return pair


def refused(*targets, **options):
    with pytest.raises(combiner.InputError) as caught:
        combiner.load(*targets, **options)
    return str(caught.value)


def estimate(combination, name="a"):
    entry = combination.fit().parameters[name]
    return pytest.approx((entry.value, entry.error), abs=1e-4)


def test_split_errors_give_the_quoted_interval_and_the_rule_is_named(direct, write, run):
    path = direct("m", -0.67, "[+0.37, -0.41]")
    top = write("measurements: [m.yaml]\nasymmetric: split", "c.yaml")
    for combination, rule, ends in [
        (combiner.load(top), "split", (-1.08, -0.30)),
        (combiner.load(top, asymmetric="mean"), "mean", (-1.06, -0.28)),
        (combiner.load(path), "linear_variance", (-1.08, -0.30)),
    ]:
        scan = combination.scan("a")
        assert (scan.headline.lower, scan.headline.upper) == pytest.approx(ends, abs=1e-3)
        assert f"Asymmetric errors: {rule}" in repr(scan)
    result = json.loads(run("scan", path, "--var", "a", "--asymmetric", "split", "--json", "-").stdout)
    assert (result["asymmetric"], result["intervals"][0]["lower"]) == ("split", pytest.approx(-1.08, abs=1e-3))


@pytest.fixture
def folder(write):
    """The measurements of another catalogue, with its own parameterisations, and a former id of one of ours."""
    copies = {f"parameterisations/{name}": f"parameterisations/{name}" for name in ("charm", "b_to_dh")}
    copies["measurements/lhcb/b_dh_hhpi0_2022"] = "measurements/lhcb/b_dh_hhpi0_2022"
    copies["measurements/charm/hflav_mixing_2021"] = "measurements/averages/hflav_d_mixing_2021"
    for name, source in copies.items():
        text = re.sub(r"(?m)^aliases: .*\n", "", (ROOT / f"{source}.yaml").read_text("utf-8"))
        path = write(text, f"other/{name}.yaml")
    return path.parent.parent


class TestDoubleCounting:
    def test_a_file_given_twice(self, direct, write, tmp_path):
        path = direct("m", 1.0, 0.2)
        (tmp_path / "link.yaml").symlink_to(path)
        assert "given twice" in refused(path, path)
        assert "given twice" in refused(path, tmp_path / "link.yaml")
        assert "as m.yaml and as ./m.yaml" in refused(write("measurements: [m.yaml, ./m.yaml]", "c.yaml"))
        assert "given twice" in refused("charm/hflav_mixing_2021", "averages/hflav_d_mixing_2021")

    @pytest.mark.parametrize("theory", ["a", "first", "1*(a + 0)"])
    def test_a_copy_however_its_theory_is_spelt(self, direct, theory):
        message = refused(direct("m", 1.0, 0.2), direct("copy", "1.00", "2e-1", theory))
        assert "m has the same observables as copy" in message
        assert "without='copy'" in message

    def test_equal_numbers_about_other_things_are_no_copy(self, direct):
        one, two = (direct(name, 0, 1, "mine", f"define: {{mine: {name}}}") for name in "ab")
        combination = combiner.load(one, two)
        assert combination.parameters == ("a", "b")
        assert "counted twice" not in " ".join(combination.model.warnings)

    def test_a_copy_of_a_part_is_refused(self, direct, pair):
        files = pair("whole", 1), direct("part", 3)
        assert "part shares data with whole, through the same numbers for x" in refused(*files)
        assert combiner.load(*files, allow_overlap=[("part", "whole")]).fit().observables == 3
        assert combiner.load(*files, without="whole:y").model.warnings == ()

    @pytest.mark.parametrize("key", ["supersedes", "overlaps"])
    @pytest.mark.parametrize("reference", ["old", "old.yaml"])
    def test_either_file_may_declare_it(self, direct, key, reference):
        old, new = direct("old", 1.0, 0.2), direct("new", 1.1, 0.1, more=f"{key}: [{reference}, absent]")
        for files in ((old, new), (new, old)):
            assert re.search(r"new\.yaml:4: double counting: new .* old\. .*without='old'", refused(*files))
        assert estimate(combiner.load(old, new, without="old")) == (1.1, 0.1)
        assert combiner.load(new).model.warnings == ()

    def test_the_override_is_explicit_and_warns(self, direct, write, run):
        old, new = direct("old", 1.0, 0.2), direct("new", 1.2, 0.2, more="supersedes: [old]")
        third = direct("third", 5, more="overlaps: [old]")
        top = write("measurements: [old.yaml, new.yaml]\nallow_overlap: [[old, new]]", "c.yaml")
        assert estimate(combiner.load(top)) == (1.1, 0.2 / 2**0.5)
        assert "third shares data with old" in refused(top, third)
        assert "'typo' is not a measurement" in refused(old, new, allow_overlap=[("typo", "new")])
        assert (
            "Double counting is allowed: new supersedes old"
            in run("fit", old, new, "--allow-overlap", new, "old").stdout
        )
        assert "--allow-overlap" in run("fit", old, new, status=2).stderr

    def test_the_remedy_leaves_out_as_few_as_it_can(self, direct):
        files = [direct("an average", 0, more="overlaps: [one, two]"), direct("one", 1), direct("two", 2)]
        assert "conflicts, use without=['an average']." in refused(*files)

    def test_an_id_without_its_folder_guards_too(self, direct):
        new = direct("new", 1, more="supersedes: [b_dk_kshh_2012]")
        assert "new supersedes lhcb/b_dk_kshh_2012" in refused(new, "lhcb/b_dk_kshh_2012")

    def test_a_former_id_still_guards(self, direct):
        new = direct("new", 1, more="overlaps: [charm/hflav_mixing_2021]")
        assert "new shares data with averages/hflav_d_mixing_2021" in refused(new, "lhcb_hhpi0_2022")

    def test_original_files_are_guarded_beside_the_catalogue(self, folder, write):
        old = folder / "charm" / "hflav_mixing_2021.yaml"
        assert "lhcb/d_hh_ycp_2019 shares data with charm/hflav_mixing_2021" in refused(old, "lhcb/d_hh_ycp_2019")
        assert "may be counted twice" in refused(old, "averages/hflav_d_mixing_2021")
        for name in ("lhcb/b_dh_hhpi0_2022", "lhcb/bs_dsk_2024"):
            copy = write((ROOT / "measurements" / f"{name}.yaml").read_text("utf-8"), "copy.yaml")
            assert f"{name} has the same observables as copy" in refused(name, copy)


class TestCrossCorrelations:
    BLOCK = "cross_correlations:\n  - {source: stat, rows: ['one:x'], columns: ['two:x'], matrix: [[0.5]]}"

    def combination(self, direct, write, second="a"):
        direct("one", 10), direct("two", 12, theory=second)
        return write(f"measurements: [one.yaml, two.yaml]\n{self.BLOCK}", "c.yaml")

    def test_of_one_parameter(self, direct, write):
        combination = combiner.load(self.combination(direct, write))
        assert estimate(combination) == (11, 0.75**0.5)
        assert combination.fit().chi2 == pytest.approx(4)

    def test_of_two_parameters(self, direct, write):
        combination = combiner.load(self.combination(direct, write, "b"))
        assert (estimate(combination), estimate(combination, "b")) == ((10, 1), (12, 1))
        assert combination.fit().correlation[0, 1] == pytest.approx(0.5, abs=1e-4)

    def test_they_go_with_an_excluded_measurement(self, direct, write):
        assert estimate(combiner.load(self.combination(direct, write), without="two")) == (10, 1)

    def test_they_count_once_and_must_agree(self, direct, write):
        inner = self.combination(direct, write)
        again = f"measurements: [one.yaml, two.yaml]\n{self.BLOCK}"
        assert estimate(combiner.load(inner, write(again, "d.yaml"))) == (11, 0.75**0.5)
        assert "Make them agree" in refused(inner, write(again.replace("0.5", "0.4"), "d.yaml"))


class TestIncluding:
    def test_a_measurement_of_two_combinations_counts_once(self, direct, write):
        direct("shared", 0), direct("one", 3), direct("two", 6)
        files = [write(f"measurements: [shared.yaml, {name}.yaml]", f"with_{name}.yaml") for name in ("one", "two")]
        combination = combiner.load(*files)
        assert (estimate(combination), combination.model.warnings) == ((3, 3**-0.5), ())
        (warning,) = combiner.load(files[0], direct("one", 3)).model.warnings
        assert "counts once" in warning

    def test_a_fix_holds_where_it_reaches_nothing_outside(self, direct, write):
        direct("sum", 5, theory="a + b")
        inner = write("measurements: [sum.yaml]\nfix: {b: 2}", "inner.yaml")
        assert estimate(combiner.load(inner, direct("other", 3))) == (3, 2**-0.5)

    def test_a_fix_that_leaks_must_be_restated(self, direct, write):
        direct("sum", 5, theory="a + b")
        files = write("measurements: [sum.yaml]\nfix: {b: 2}", "inner.yaml"), direct("outer", 1, theory="b")
        assert re.search(r"inner\.yaml:2: 'fix' sets b here, but outer depends on it.*free='b'", refused(*files))
        assert estimate(combiner.load(*files, free="b")) == (4, 2**0.5)
        assert estimate(combiner.load(*files, fix={"b": 3})) == (2, 1)
        top = write("include: [inner.yaml]\nmeasurements: [outer.yaml]\nfix: {b: null}", "top.yaml")
        assert estimate(combiner.load(write("include: [top.yaml]", "above.yaml"))) == (4, 2**0.5)
        assert "'fix' sets b" in refused(files[0], write("measurements: [sum.yaml]", "unfixed.yaml"))
        assert "disagrees" in refused(top, write("measurements: [sum.yaml]\nfix: {b: 2}", "again.yaml"))

    def test_a_fix_that_only_reaches_outside_is_not_dropped_in_silence(self, direct, write):
        direct("one", 1)
        inner = write("measurements: [one.yaml]\nfix: {b: 2}", "inner.yaml")
        assert "outer depends on it" in refused(inner, direct("outer", 1, theory="b"))

    @pytest.mark.parametrize("name", ["b", "c"])
    def test_two_fixes_must_agree(self, direct, write, name):
        direct("one", 5, theory="a + b"), direct("two", 6, theory="a + b")
        first = write(f"measurements: [one.yaml]\nfix: {{{name}: 2}}", "first.yaml")
        second = write(f"measurements: [two.yaml]\nfix: {{{name}: 2}}", "second.yaml")
        assert combiner.load(first, second).model.fixed == {name: 2}
        write(f"measurements: [two.yaml]\nfix: {{{name}: 3}}", "second.yaml")
        assert "second.yaml:2 disagrees" in refused(first, second)
        assert combiner.load(first, second, fix={name: 4}).model.fixed == {name: 4}

    def test_a_fix_by_alias_and_a_misspelt_one(self, direct):
        path = direct("sum", 5, theory="a + b")
        assert combiner.load(path, fix={"first": 1}).parameters == ("b",)
        assert "set twice" in refused(path, fix={"first": 1, "a": 2})
        assert "no parameter 'aa'" in refused(path, fix={"aa": 1})
        assert "no parameter 'aa'" in refused(path, free="aa")

    def test_a_fix_goes_with_the_only_measurement_that_brings_its_parameter(self, direct, gaussian, write):
        direct("sum", 5, theory="a + b"), gaussian(1, 2, "other.yaml")
        top = write("measurements: [sum.yaml, other.yaml]\nfix: {first: 2}", "c.yaml")
        assert estimate(combiner.load(top, without="sum"), "mu") == (1, 2)

    def test_a_fix_of_a_replaced_parameter_can_be_lifted(self, direct, write):
        direct("m", 6)
        write("measurements: [m.yaml]\nfix: {a: 2}", "inner.yaml")
        top = write("include: [inner.yaml]\ndefine: {a: 2*b}", "top.yaml")
        assert "a is a definition here" in refused(top)
        assert estimate(combiner.load(top, free="a"), "b") == (3, 0.5)

    def test_an_exclude_that_leaks_must_be_restated(self, pair, write):
        path = pair("m", 1)
        inner = write("measurements: [m.yaml]\nexclude: ['m:y']", "inner.yaml")
        sibling = write("measurements: [m.yaml]", "sibling.yaml")
        assert "m:y is excluded here, but used by sibling" in refused(inner, sibling)
        assert "used as a target of its own" in refused(inner, path)
        assert estimate(combiner.load(inner, sibling, without="m:y")) == (1, 1)
        assert estimate(combiner.load(inner, write("measurements: [m.yaml]\nexclude: ['m.yaml:y']", "s.yaml"))) == (
            1,
            1,
        )

    def test_an_exclude_names_something_of_its_own_combination(self, pair, direct, write):
        path = pair("m", 1)
        direct("other", 7)
        assert "not a measurement" in refused(path, write("measurements: [other.yaml]\nexclude: [m]", "inner.yaml"))
        assert "has no observable 'z'" in refused(path, without="m:z")
        assert "no observable is left" in refused(path, without=["m:x", "m:y"])

    def test_a_region_that_leaks_must_be_restated(self, direct, write):
        direct("square", 4, theory="a**2")
        inner, outer = write("measurements: [square.yaml]\nwithin: {a: [-5, 0]}", "inner.yaml"), direct("outer", 2, 5)
        assert combiner.load(inner, direct("b", 1, theory="b")).fit().parameters["a"].value == pytest.approx(-2)
        assert "'within' sets a here, but outer depends on it" in refused(inner, outer)
        assert combiner.load(inner, outer, within={"a": (-5, 0)}).fit().local.height > 0.5
        lifted = write("include: [inner.yaml]\nmeasurements: [outer.yaml]\nwithin: {a: null}", "top.yaml")
        assert combiner.load(lifted).fit().parameters["a"].value == pytest.approx(2)

    def test_a_fix_outside_a_region_is_refused(self):
        target = "lhcb/b_dk_kshh_2012"
        assert "outside its region" in refused(target, within={"gamma": (-10, 10)}, fix={"phi3": 50})
        assert combiner.load(target, within={"gamma": (-10, 10)}, fix={"gamma": 355}).model.fixed == {"gamma": 355}

    def test_the_rule_for_asymmetric_errors_does_not_leak(self, direct, write):
        direct("one", 1, "[+1, -2]")
        split, sided = write("measurements: [one.yaml]\nasymmetric: split", "split.yaml"), direct("two", 2, "[+2, -1]")
        assert combiner.load(split, direct("symmetric", 3)).model.asymmetric == "split"
        mean = write("measurements: [symmetric.yaml]\nasymmetric: mean", "mean.yaml")
        for other in (sided, mean, write("measurements: [two.yaml]", "silent.yaml")):
            assert "split.yaml:2: 'asymmetric' is 'split' here" in refused(split, other)
            for rule in ("mean", "split"):
                assert combiner.load(split, other, asymmetric=rule).model.asymmetric == rule

    def test_a_cycle_is_named(self, write):
        write("include: [one.yaml]", "two.yaml")
        assert "one -> two -> one" in refused(write("include: [two.yaml]", "one.yaml"))

    def test_belle_with_lhcb_is_refused_and_mended_as_the_message_says(self, loaded):
        message = refused("belle_2024", "lhcb_2024")
        conflicting = ast.literal_eval(re.search(r"conflicts, use without=(.*?)\. To keep", message)[1])
        without = [*conflicting, *re.findall(r"or without='(\S+)'\.", message)]
        free = re.findall(r"free='(\w+)'", message)
        assert sorted(free) == ["delta_B_Dstpi", "r_B_Dstpi"]
        assert not [entry for entry in without if entry.startswith(("lhcb/", "belle/"))]
        assert "'fix' sets r_B_Dstpi" in refused("belle_2024", "lhcb_2024", without=without)
        mended = combiner.load("belle_2024", "lhcb_2024", without=without, free=free)
        same = combiner.load("belle_lhcb", without=["belle/b0_dkst0_kspipi_2016", *(e for e in without if ":" in e)])
        assert sorted(mended.observables) == sorted(same.observables)
        assert sorted(mended.parameters) == sorted(loaded("belle_lhcb").parameters)

    @pytest.mark.parametrize("old", ["lhcb/b_dh_kshh_2021", "besiii/d_kpi_2022"])
    def test_three_lines_replace_an_input_by_an_edited_copy(self, old, write, loaded):
        write(Catalogue().find(old).origin.path.read_text().replace("stat: 0.0", "stat: 0.00"), "newer.yaml")
        replaced = combiner.load(write(f"include: [belle_lhcb]\nexclude: [{old}]\nmeasurements: [newer.yaml]"))
        expected = [key.replace(f"{old}:", "newer:") for key in loaded("belle_lhcb").observables]
        assert sorted(replaced.observables) == sorted(expected)


class TestReferences:
    def catalogue(self, write, folder, value):
        text = f"parameters: {{a: {{}}}}\nobservables: {{x: {{value: {value}, errors: {{stat: 1}}, theory: a}}}}"
        write(text, f"{folder}/measurements/lhcb/b_dk_kshh_2012.yaml")
        return write("measurements: [lhcb/b_dk_kshh_2012]", f"{folder}/combinations/from_{folder}.yaml").parents[1]

    def test_ids_are_looked_up_in_order(self, write, monkeypatch):
        first, second = self.catalogue(write, "first", 1), self.catalogue(write, "second", 2)
        monkeypatch.setenv("COMBINER_PATH", str(second))
        assert estimate(combiner.load("lhcb/b_dk_kshh_2012")) == (2, 1)
        assert estimate(combiner.load("lhcb/b_dk_kshh_2012", catalogues=first)) == (1, 1)
        assert estimate(combiner.load("from_second", catalogues=first)) == (2, 1)
        assert "may be counted twice" in refused("from_first", "from_second", catalogues=first)

    def test_a_path_starts_at_the_file_that_holds_it(self, gaussian, write):
        gaussian(3, 1, "data/m.yaml")
        combination = combiner.load(write("measurements: [../data/m.yaml]", "sets/c.yaml"))
        assert (combination.measurements, estimate(combination, "mu")) == (("m",), (3, 1))

    def test_original_and_new_spellings_mix(self, folder, loaded):
        others = [
            "charm/coherence_kpipi0_2021",
            "cleo/d_hhpi0_cp_fractions_2015",
            folder / "charm/hflav_mixing_2021.yaml",
        ]
        for first in ("lhcb/b_dh_hhpi0_2022", folder / "lhcb/b_dh_hhpi0_2022.yaml"):
            mixed = combiner.load(*others[::-1], first)
            assert mixed.model.warnings == ()
            assert mixed.fit().chi2 == pytest.approx(loaded("lhcb_hhpi0_2022").fit().chi2, abs=1e-4)


class TestNeeds:
    def test_a_warning_until_another_measurement_constrains_it(self, direct):
        needy = direct("needy", 5, theory="a + b", more="needs: [b]")
        also = direct("also", 2, theory="a - b", more="needs: [b]")
        assert "needy needs another measurement to constrain b" in combiner.load(needy).fit().warnings[0]
        assert len(combiner.load(needy, also).model.warnings) == 2
        assert combiner.load(needy, direct("input", 1, theory="b")).model.warnings == ()
        assert combiner.load(needy, fix={"b": 1}).model.warnings == ()

    @pytest.mark.parametrize(
        ("target", "left_out", "name"),
        [
            ("lhcb_hhpi0_2022", "charm/hflav_mixing_2021", "x_D and y_D"),
            ("belle_kspipipi0_yields", "cleo/d_kspipipi0_cisi_2018", "c1_KS3pi"),
            ("lhcb_dsk_2024", "lhcb/bs_phis_2024", "phi_s"),
            ("vcb_cln", "averages/pdg_b_lifetimes_2023", "tau_B0"),
        ],
    )
    def test_the_catalogue_knows_its_external_inputs(self, target, left_out, name):
        (warning,) = combiner.load(target, without=left_out).model.warnings
        assert f"to constrain {name}" in warning


@pytest.mark.parametrize("call", ["R_pm(+1, Kpi, DK)", "R_pm(+1, Bs_DsK, Kpi)", "A_glw(DK, Kpi)", "A_ads(DK, Kpi, 1)"])
def test_a_group_of_the_catalogue_in_the_wrong_place_is_refused(call, write):
    path = write(f"uses: [b_time_dependent]\nobservables:\n  x: {{value: 1, errors: {{stat: 1}}, theory: '{call}'}}")
    assert re.search(r"m\.yaml:3: .*(in its place|number of arguments)", refused(path))
