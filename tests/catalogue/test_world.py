"""The world's combinations, the tags of the catalogue, and the record of its audit."""

from collections import Counter

import pytest

import combiner
from combiner.inputs.catalogue import Catalogue
from combiner.inputs.selectors import own_tags

CATALOGUE = Catalogue()
DOUBLE_TAG = "lhcb/d_kpi_double_tag_2025"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("target", "observables", "chi2", "gamma"),
    [
        ("world_2026", 327, 295.452, (67.04, 64.51, 69.46)),
        ("world_2025", 327, 296.753, (65.60, 63.01, 68.10)),
        ("world_2026_approximate", 329, 297.427, (66.36, 64.05, 68.61)),
        ("lhcb_2025_approximate", 204, 150.566, (63.71, 61.07, 66.28)),
    ],
)
def test_gamma_as_release_1_finds_it(averaged, target, observables, chi2, gamma):
    scan = averaged(target).scan("gamma", range=(50, 80), points=2, cl=0.6827)
    assert (scan.observables, scan.chi2_min) == (observables, pytest.approx(chi2, abs=0.001))
    assert (scan.headline.best, scan.headline.lower, scan.headline.upper) == pytest.approx(gamma, abs=0.011)


def test_the_unbinned_analysis_gives_the_gamma_of_its_paper(loaded):
    scan = loaded("lhcb/b_dh_kshh_unbinned_2026").scan("gamma")
    assert scan.observables == 6
    assert (scan.headline.best, scan.headline.lower, scan.headline.upper) == pytest.approx((71.3, 66.3, 76.3), abs=0.05)


@pytest.mark.parametrize("suffix", ["", "_approximate"])
def test_world_is_an_alias_of_the_newest(suffix):
    newest = max(name for name in CATALOGUE.paths("combination") if name == f"world_{name[6:10]}{suffix}")
    assert CATALOGUE.find(f"world{suffix}") is CATALOGUE.find(newest)


def test_the_files_of_gamma_alone_are_marked_and_stay_out_of_the_world(loaded):
    stand_ins = {m.id for m in CATALOGUE.declarations("measurement") if m.status == "stand-in"}
    assert stand_ins == {name for name in CATALOGUE.paths("measurement") if name.endswith("_gamma")} != set()
    assert not stand_ins & set(loaded("world_2026").model.measurements)
    assert stand_ins <= set(loaded("world_2026_approximate").model.measurements)


def test_a_corrected_file_names_its_successor_which_answers_to_both_ids(loaded):
    (warning,) = loaded(DOUBLE_TAG).model.warnings
    assert warning.code == "corrected-input"
    assert f"Use {DOUBLE_TAG}_corrected." in warning
    with pytest.raises(combiner.InputError, match="may be counted twice"):
        combiner.load(DOUBLE_TAG, f"{DOUBLE_TAG}_corrected")
    left = combiner.load(f"{DOUBLE_TAG}_corrected", "cleo/d_kpi_2012", without=DOUBLE_TAG)
    assert left.model.measurements == ("cleo/d_kpi_2012",)


@pytest.mark.slow
def test_every_observable_that_depends_on_gamma_has_its_tags(loaded):
    seen = Counter()
    for measurement in CATALOGUE.declarations("measurement"):
        if not {"b_to_dh", "b_time_dependent", "b0_to_dpi"} & set(measurement.uses):
            continue
        model = loaded(measurement.id).model
        for observable in model.observables:
            tags = own_tags([measurement])[measurement][observable.name]
            if "gamma" in model.nodes.inputs_of(observable.theory.node):
                assert {"method", "parent", "B_decay"} <= set(tags), observable.key
                assert ("D_decay" in tags) != (tags["method"] == ("time-dependent",)), observable.key
                for tag in tags.keys() & {"parent", "B_decay", "D_decay"}:
                    assert set(tags[tag]) <= model.selection.labels[tag].keys(), observable.key
                seen[*tags["method"], *tags["parent"]] += 1
    methods = {"ADS/GLW": ("B+", "B0", "Bs"), "BPGGSZ": ("B+", "B0"), "time-dependent": ("B0", "Bs")}
    assert set(seen) == {(method, parent) for method, parents in methods.items() for parent in parents}


@pytest.mark.parametrize(
    ("audit", "message"),
    [
        ("[{verdict: confirmed, observables: [xx]}]", r"m\.yaml:3: the audit names 'xx'.*Did you mean 'x'"),
        ("[{verdict: confirmed, correlations: [stat]}]", "not among the file's correlations"),
        ("[{verdict: confirmed}, {verdict: doubted}]", "two verdicts on all other observables"),
    ],
)
def test_an_audit_of_what_the_file_lacks_is_refused(write, audit, message):
    text = f"parameters: {{a: }}\nobservables: {{x: {{value: 1 +- 1, theory: a}}}}\naudit: {audit}"
    with pytest.raises(combiner.InputError, match=message):
        combiner.load(write(text))
