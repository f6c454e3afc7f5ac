"""Tags, and selectors wherever a measurement can be named."""

import json
import re

import pytest

import combiner


def measurement(name, values, **keys):
    """`values` gives each observable of mu its value, or its value and its tags."""
    observables = {}
    for observable, value in values.items():
        value, tags = value if isinstance(value, tuple) else (value, {})
        observables[observable] = {"value": value, "errors": {"stat": 1}, "theory": "mu", "tags": tags}
    return combiner.Measurement(name, parameters={"mu": {}}, observables=observables, **keys)


@pytest.fixture
def files(tmp_path):
    measurement("a/one", {"x": 1, "y[1]": (2, {"kind": "B+"})}, experiment="A", year=2020, tags={"kind": "B0"}).save(
        tmp_path / "one.yaml"
    )
    measurement("a/two", {"x": 3, "R(D*)": 4, "R(D)": 5}, experiment="A and C", year=2021, tags={"kind": "B+"}).save(
        tmp_path / "two.yaml"
    )
    measurement("b/three", {"x": 6, "z": (7, {"kind": None})}, experiment="B", tags={"kind": "Bs"}).save(
        tmp_path / "three.yaml"
    )
    measurement("outside", {"n=1": 8}).save(tmp_path / "outside.yaml")
    return "measurements: [one.yaml, two.yaml, three.yaml, outside.yaml]\n"


def values(combination):
    return [int(value) for value in combination.model.values]


@pytest.mark.parametrize(
    ("selector", "gone"),
    [
        ("a/one", [1, 2]),
        ("a/*", [1, 2, 3, 4, 5]),
        ("*:x", [1, 3, 6]),
        ("a/*:y[*]", [2]),
        ("a/two:R*", [4, 5]),
        ("a/two:R(D*)", [4]),
        ("outside:n=1", [8]),
        ("three.yaml:*", [6, 7]),
        ("kind=B+", [2, 3, 4, 5]),
        ("kind = B*", [1, 2, 3, 4, 5, 6]),
        ("year=2021", [3, 4, 5]),
        ("year<=2020", [1, 2]),
        ("year > 2020", [3, 4, 5]),
        ("experiment=A", [1, 2, 3, 4, 5]),
        ("experiment=A and C", [3, 4, 5]),
    ],
)
def test_exclude_takes_a_selector(files, write, selector, gone):
    combination = combiner.load(write(f"{files}exclude: ['{selector}']", "c.yaml"))
    assert values(combination) == [value for value in range(1, 9) if value not in gone]


@pytest.mark.parametrize(
    ("only", "kept"),
    [
        (["kind=B0"], [1]),
        (["kind=B0", "kind=Bs"], [1, 6]),
        (["kind=B+", "year=2020"], [2]),
        (["year>=2020", "year<2021"], [1, 2]),
        (["a/one", "*:z"], [1, 2, 7]),
    ],
)
def test_only_keeps_what_matches(files, write, only, kept):
    assert values(combiner.load(write(f"{files}only: {only}", "c.yaml"))) == kept


@pytest.mark.parametrize("key", ["exclude", "only"])
@pytest.mark.parametrize(
    ("selector", "message"),
    [
        ("c/*", "'c/*' matches no measurement"),
        ("a/*:w*", "a/* has no observable 'w*'"),
        ("kind=Bc", "has kind=Bc. Choose from B+, B0 and Bs"),
        ("year<2020", "has year<2020. Choose from 2020 and 2021"),
        ("year<=soon", "compares with 'soon', which is not a number"),
        ("a/on?", "'a/on?' is not a measurement"),
        ("knd=B0", "has the tag 'knd'. Did you mean 'kind'?"),
    ],
)
def test_a_selector_that_matches_nothing_is_refused_with_its_line(files, write, key, selector, message):
    with pytest.raises(combiner.InputError) as raised:
        combiner.load(write(f"{files}{key}:\n  - a/one\n  - '{selector}'", "c.yaml"))
    assert "c.yaml:4: " in str(raised.value)
    assert message in str(raised.value)


def test_a_combination_tags_its_inputs_and_a_tag_may_have_several_values(files, write):
    plain = combiner.load(write(files, "plain.yaml"))
    tags = "tags:\n  'a/*': {era: old}\n  'a/two:R*': {era: [old, new], kind: null}\n  experiment=B: {era: new}\n"
    path = write(f"{files}{tags}labels: {{era: {{old: 'E_0'}}, kind: {{B+: 'B^+'}}}}", "c.yaml")
    combination = combiner.load(path)
    assert combination.model.digest == plain.model.digest
    assert values(combiner.load(path, only="era=new")) == [4, 5, 6, 7]
    assert values(combiner.load(path, only="kind=B+")) == [2, 3]
    subsets = combination.scan("mu", by="era").subsets
    assert {name: own.best[0] for name, own in subsets.items()} == pytest.approx({"new": 5.5, "old": 3}, abs=1e-4)
    assert combination.scan("mu", by="kind").subsets["B+"].label == "$B^+$"
    groups = combination.compatibility("mu", by="era").groups
    means = {name: group.result.value for name, group in groups.items()}
    assert means == pytest.approx({"old": 2, "new and old": 4.5, "new": 6.5, "others": 8}, abs=1e-4)
    described = combiner.describe(path)
    assert (described.observables["a/two:R(D)"].tags["era"], "era: new (4); old (5)" in repr(described)) == (
        ("new", "old"),
        True,
    )


def test_an_included_combination_does_not_see_the_tags_of_an_outer_one(files, write):
    write(f"{files}exclude: [kind=Bs]", "inner.yaml")
    outer = write("include: [inner.yaml]\ntags: {a/one: {kind: Bs}}", "outer.yaml")
    assert values(combiner.load(outer)) == [1, 2, 3, 4, 5, 7, 8]
    assert values(combiner.load(outer, only="kind=Bs")) == [1, 2]


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("tags: {c/*: {era: old}}", "'c/*' matches no measurement"),
        ("labels: {kind: {Bc: x}}", "has kind=Bc"),
        ("labels: {knd: {B0: x}}", "has the tag 'knd'"),
    ],
)
def test_a_tag_or_a_label_for_nothing_is_refused(files, write, entry, message):
    with pytest.raises(combiner.InputError, match=rf"c\.yaml:2: .*{re.escape(message)}"):
        combiner.load(write(files + entry, "c.yaml"))


def test_tags_and_provenance_leave_the_digest_alone():
    described = measurement(
        "m",
        {"x": (1, {"kind": "a"})},
        tags={"method": "b"},
        year=2020,
        doi="10.1007/JHEP12(2021)141",
        inspire=1939295,
        audit=[{"verdict": "confirmed", "source": "a thesis"}],
    )
    assert combiner.load(described).model.digest == combiner.load(measurement("m", {"x": 1})).model.digest


@pytest.mark.parametrize("keys", [{"year": 24}, {"doi": "https://doi.org/10.1/x"}, {"inspire": "Aaij:2021"}])
def test_a_malformed_identifier_is_refused(keys):
    with pytest.raises(combiner.InputError, match=next(iter(keys))):
        measurement("m", {"x": 1}, **keys)


@pytest.mark.parametrize(
    ("listed", "kept"),
    [
        (["t*.yaml"], [6, 7, 3, 4, 5]),
        (["one.yaml:x", "two.yaml:R*", "one.yaml:y[1]"], [1, 2, 4, 5]),
        (["*e.yaml:x", "outside.yaml"], [1, 6, 8]),
    ],
)
def test_measurements_can_be_listed_by_selectors_of_paths(files, write, listed, kept):
    combination = combiner.load(write(f"measurements: {listed}", "c.yaml"))
    assert (values(combination), combination.model.warnings) == (kept, ())


def test_a_selector_picks_targets_from_the_catalogue(write):
    assert combiner.load("cdf/b_*").measurements == ("cdf/b_dh_kpi_2011", "cdf/b_dk_glw_2010")
    assert combiner.load("cdf/b_*:A_ads_DK").observables == ("cdf/b_dh_kpi_2011:A_ads_DK",)
    by_tag, by_id = (combiner.load(write(f"measurements: [{entry}]")) for entry in ("experiment=CDF", "cdf/*"))
    assert by_tag.model.digest == by_id.model.digest
    with pytest.raises(combiner.InputError, match=r"m\.yaml:1: 'cfd/\*' matches no measurement"):
        combiner.load(write("measurements: [cfd/*]"))


def test_compatibility_groups_observables_by_a_tag_or_by_selectors(files, write, run):
    combination = combiner.load(write(files, "c.yaml"))
    result = combination.compatibility("mu", "kind")
    means = {name: group.result.value for name, group in result.groups.items()}
    assert means == pytest.approx({"B0": 1, "B+": 3.5, "Bs": 6, "others": 7.5}, abs=1e-4)
    assert (result.groups["B+"].measurements, result.chi2_split) == (("a/one", "a/two"), pytest.approx(5.5))
    assert "so they form 'others': b/three and outside." in result.remarks[0]
    arguments = ["--group", "charged=kind=B+", "--group", "q=0=a/one:x,b/*", "--json", "-"]
    groups = json.loads(run("compatibility", "c.yaml", "--var", "mu", *arguments).stdout)["groups"]
    means = {name: group["result"]["value"] for name, group in groups.items()}
    assert means == pytest.approx({"charged": 3.5, "q=0": 14 / 3, "others": 8}, abs=1e-4)


def test_cross_correlations_take_selectors_in_the_order_of_the_files(files, write):
    def covariance(rows, columns):
        block = f"{{source: stat, rows: {rows}, columns: {columns}, matrix: [[0.1, 0.2], [0.3, 0.4]]}}"
        return combiner.load(write(f"{files}cross_correlations: [{block}]", "c.yaml")).model.covariance()

    written_out = covariance(["a/one:x", "a/one:y[1]"], ["a/two:R(D*)", "a/two:R(D)"])
    assert written_out[:2, 3:5].tolist() == [[0.1, 0.2], [0.3, 0.4]]
    assert covariance(["year=2020"], ["*:R*"]).tolist() == written_out.tolist()


def test_overlaps_are_declared_and_allowed_by_selectors(files, write):
    average = measurement("average", {"all": 9}, overlaps=["kind=B0", "b/*", "c/*"])
    path = write(files, "c.yaml")
    with pytest.raises(combiner.InputError) as raised:
        combiner.load(path, average)
    assert [problem.cause.split()[-1] for problem in raised.value.problems] == ["a/one", "b/three"]
    allowed = combiner.load(path, average, without="a/one:x", allow_overlap=[("average", "experiment=B")])
    assert [warning.code for warning in allowed.model.warnings] == ["overlap-allowed"]


def test_impact_leaves_out_each_value_of_a_tag_or_each_group(files, write, run):
    combination = combiner.load(write(files, "c.yaml"))
    found = {entry.measurement: entry for entry in combination.impact("mu", by="kind").omissions}
    means = {name: entry.result.value for name, entry in found.items()}
    assert means == pytest.approx({"kind=B+": 22 / 4, "kind=B0": 35 / 7, "kind=Bs": 30 / 7}, abs=1e-4)
    assert (found["kind=B+"].members, found["kind=B+"].weight) == (("a/one", "a/two"), pytest.approx(0.5, abs=1e-4))
    text = run("impact", "c.yaml", "--var", "mu", "--group", "early=year<=2020,*:z").stdout
    assert re.search(r"Leaving out one group\n.*\n.*\nearly +5\.20 ± 0\.45", text)


@pytest.mark.parametrize(
    ("luminosity", "weight"), [({"kind=B+": 4}, 20), ({"a/one:x": 4, "a/*:stat": 4}, 35), ({"*:R*:stat": 9}, 24)]
)
def test_a_projection_scales_the_observables_that_a_selector_means(files, write, luminosity, weight):
    projected = combiner.load(write(files, "c.yaml")).project("mu", luminosity=luminosity).projected
    assert projected.half_width == pytest.approx(weight**-0.5, rel=1e-3)
