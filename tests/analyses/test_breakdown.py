"""`scan --by`: each curve is the scan of its subset."""

import json

import numpy as np
import pytest

import combiner
from combiner.analyses.scan.breakdown import breakdown

FILES = {
    "a": """
        experiment: A
        tags: {method: direct}
        parameters: {mu: {range: [-5, 10]}, k: }
        observables:
          x: {value: 1 +- 1, theory: mu}
          y: {value: 6 +- 1, theory: mu + k, tags: {method: sum}}
    """,
    "b": "experiment: A and B\ntags: {method: direct}\nobservables: {x: {value: 3 +- 1, theory: mu}}",
    "c": "experiment: C\ntags: {method: sum}\nobservables: {x: {value: 8 +- 1, theory: mu + k}}",
    "k": "experiment: K\nobservables: {k: {value: 2 +- 1, theory: k}}",
}
LISTED = "measurements: [a.yaml, b.yaml, c.yaml, k.yaml]\n"


@pytest.fixture
def path(write):
    for name, text in FILES.items():
        write(text, f"{name}.yaml")
    return write(LISTED, "all.yaml")


def test_each_subset_has_its_closed_form_and_the_external_input(path):
    scan = combiner.load(path).scan("mu", by="method")
    assert (scan.by, list(scan.subsets)) == ("method", ["direct", "sum"])
    for part, (mean, variance) in zip(scan.subsets.values(), [(2, 0.5), (5, 1.5)], strict=True):
        assert part.delta_chi2 == pytest.approx((part.grid[0] - mean) ** 2 / variance, abs=1e-5)
    assert scan.delta_chi2.tolist() == combiner.load(path).scan("mu").delta_chi2.tolist()
    assert scan.subsets["sum"].options["only"] == ["method=sum"]


def test_joint_work_joins_its_experiment_and_the_auxiliary_inputs_are_named(path):
    scan = combiner.load(path).scan("mu", by="experiment", at=[0, 1])
    found = {value: (part.title, part.observables, part.auxiliary) for value, part in scan.subsets.items()}
    assert found == {"A": ("A and B", 4, ("k",)), "C": ("C", 2, ("k",))}
    assert "Auxiliary inputs of every subset: k" in repr(scan)


def test_a_scan_takes_named_groups_and_each_measurement(path, run):
    arguments = ["--group", "first=a:x,b", "--group", "sum=method=sum", "--group", "none=k", "--json", "-"]
    scan = json.loads(run("scan", path, "--var", "mu", *arguments).stdout)
    means = {name: own["best"][0] for name, own in scan["subsets"].items()}
    assert (scan["by"], means) == ("group", pytest.approx({"first": 2, "sum": 5}, abs=1e-4))
    assert "Without a curve, as they do not constrain mu: none." in scan["remarks"]
    subsets = combiner.load(path).scan("mu", by="measurement").subsets
    assert {name: own.best[0] for name, own in subsets.items()} == pytest.approx({"a": 2, "b": 3, "c": 6}, abs=1e-4)


@pytest.mark.slow
def test_subsets_take_toys_which_are_stored_split_and_merged(path, tmp_path):
    combination, keywords = combiner.load(path), {"by": "method", "at": [3, 4], "toys": 2000}
    scan = combination.scan("mu", **keywords)
    for subset in scan.subsets.values():
        assert (abs(subset.plugin.p_value - subset.p_value) < 4 * subset.plugin.error).all()
    for part in (1, 2):
        combination.scan("mu", **keywords, store=tmp_path / f"part{part}", part=(part, 2))
    combiner.merge_stores([tmp_path / "part1", tmp_path / "part2"], tmp_path / "all")
    batches = sorted((tmp_path / "all").rglob("*.toys"))
    again = combination.scan("mu", **keywords, store=tmp_path / "all")
    assert sorted((tmp_path / "all").rglob("*.toys")) == batches
    assert again.subsets["sum"].plugin.p_value.tolist() == scan.subsets["sum"].plugin.p_value.tolist()


@pytest.mark.slow
def test_every_band_fills_the_frame(write):
    text = """
        parameters: {x: {range: [-1, 1]}, y: {range: [-1, 1]}}
        observables:
          angle: {value: (66 ± 3)°, theory: 'atan2(y, x)', tags: {input: wedge}}
          side: {value: 0.4 ± 0.02, theory: sqrt(x**2 + y**2), tags: {input: ring}}
          x: {value: 0.16 ± 0.01, theory: x, tags: {input: spot}}
          y: {value: 0.37 ± 0.01, theory: y, tags: {input: spot}}
    """
    scan = combiner.load(write(text)).scan("x", "y", by="input")
    ax = scan.plot().axes[0]
    assert (ax.get_xlim(), ax.get_ylim(), scan.warnings) == ((-1, 1), (-1, 1), ())
    assert {(axis[0], axis[-1]) for subset in scan.subsets.values() for axis in subset.grid} == {(-1, 1)}
    x, y = np.meshgrid(*scan.subsets["wedge"].grid, indexing="ij")
    exact = (np.degrees(np.arctan2(y, x)) - 66) ** 2 / 9
    assert scan.subsets["wedge"].delta_chi2[exact < 9] == pytest.approx(exact[exact < 9], abs=1e-4)
    assert [subset.dof for subset in scan.subsets.values()] == [1, 2, 1]


def test_a_curve_without_an_end_fills_the_frame(write):
    text = """
        parameters: {mu: , k: {limits: [0, null]}}
        observables:
          bound: {value: 1 ± 0.1, theory: mu - k, tags: {input: bound}}
          wide: {value: 5 ± 30, theory: mu, tags: {input: wide}}
    """
    scan = combiner.load(write(text)).scan("mu", by="input")
    assert scan.subsets["bound"].grid[0].max() >= scan.plot().axes[0].get_xlim()[1]


@pytest.mark.slow
def test_a_breakdown_is_printed_saved_and_drawn(path, run, tmp_path):
    arguments = ["--by", "method", "--json", "out.json", "--plot", "out.png", *("--label", "x") * 3]
    text = run("scan", path, "--var", "mu", *arguments).stdout
    saved = combiner.load_result(tmp_path / "out.json")
    assert "2.00 ± 0.71" in text[text.index("By method") :]
    assert repr(saved).startswith(text.strip())
    assert json.loads((tmp_path / "out.json").read_text())["subsets"]["sum"]["best"] == pytest.approx([5], abs=1e-4)
    legend = [entry.get_text().split("\n")[0] for entry in saved.plot().axes[0].get_legend().get_texts()]
    assert legend == ["Combined", "direct", "sum"]


def test_contours_by_a_tag(path):
    scan = combiner.load(path).scan("mu", "k", by="method", range=[(0, 6), (0, 4)], points=7)
    mu, k = np.meshgrid(*scan.grid, indexing="ij")
    assert scan.subsets["sum"].delta_chi2 == pytest.approx(2 * (mu + k - 7) ** 2, abs=1e-5)
    assert scan.subsets["direct"].delta_chi2 == pytest.approx(2 * (mu - 2) ** 2, abs=1e-5)
    assert len(scan.plot().axes[0].get_legend().get_texts()) == 3


def test_an_unknown_tag_is_refused(path):
    with pytest.raises(combiner.InputError, match=r"has the tag 'metod'\. Did you mean 'method'"):
        combiner.load(path).scan("mu", by="metod")


def test_external_inputs_stay_in_every_subset_whatever_their_tags(path, write):
    marked = write(f"{LISTED}external: [experiment=K]\nparameters: {{mu: , k: }}", "marked.yaml")
    scan = combiner.load(marked).scan("mu", by="experiment", at=[6, 8])
    assert scan.subsets["C"].delta_chi2 == pytest.approx([0, 2], abs=1e-6)
    assert combiner.load(marked, only="experiment=C").measurements == ("c", "k")
    remarks = combiner.load(marked).scan("k", by="method", at=[0]).remarks
    assert "In every subset, as 'external', although they depend on k: k." in remarks


@pytest.mark.parametrize(
    ("tag", "value", "b_decays"),
    [
        ("method", "time-dependent", ["lhcb/b0_dpi_2018", "lhcb/bs_dsk_2024", "lhcb/bs_dskpipi_2021"]),
        ("parent", "Bs", ["lhcb/bs_dsk_2024", "lhcb/bs_dskpipi_2021"]),
        ("experiment", "CDF", ["cdf/b_dk_glw_2010", "cdf/b_dh_kpi_2011"]),
    ],
)
def test_a_subset_of_the_world_holds_only_its_own_b_decays(loaded, tag, value, b_decays):
    subset = breakdown(loaded("world").model, ["gamma"], tag).models[value]
    assert sorted(subset.constraining("gamma")) == sorted(b_decays)
    assert subset.digest == combiner.load("world", only=f"{tag}={value}").model.digest


@pytest.mark.slow
def test_each_curve_equals_the_scan_of_its_subset_written_out(loaded):
    whole, grid = loaded("belle_2024"), {"range": (40, 120), "points": 9}
    b_decays = whole.model.constraining("gamma")
    dalitz = [name for name in b_decays if "kshh" in name or "kspipi" in name]
    scan = whole.scan("gamma", by="method", **grid)
    for value, others in (("ADS/GLW", dalitz), ("BPGGSZ", [name for name in b_decays if name not in dalitz])):
        by_hand, ours = combiner.load("belle_2024", without=others).scan("gamma", **grid), scan.subsets[value]
        assert (ours.observables, ours.chi2_min) == (by_hand.observables, pytest.approx(by_hand.chi2_min, abs=1e-5))
        assert ours.delta_chi2 == pytest.approx(by_hand.delta_chi2, abs=1e-4)


def test_the_figure_of_a_projected_breakdown_says_that_it_is_one(path):
    figure = combiner.load(path).projected(luminosity={"*:total": 4}).scan("mu", by="method").plot()
    assert figure.axes[0].get_legend().get_texts()[0].get_text().startswith("Projection")


def test_a_band_along_one_variable_does_not_widen_the_frame(write):
    text = """
        parameters: {x: , y: }
        observables:
          a_x: {value: 1 ± 0.1, theory: x, tags: {experiment: A}}
          a_y: {value: 2 ± 0.1, theory: y, tags: {experiment: A}}
          b_y: {value: 2.1 ± 0.1, theory: y, tags: {experiment: B}}
    """
    scan = combiner.load(write(text)).scan("x", "y", by="experiment", points=15)
    band = scan.subsets["B"]
    assert (band.dof, band.auxiliary, band.grid[0].tolist()) == (1, (), scan.subsets["A"].grid[0].tolist())
    assert np.ptp(band.grid[0]) < 1


@pytest.mark.slow
@pytest.mark.parametrize("tag", ["experiment", "parent", "method"])
def test_the_breakdowns_of_the_world_have_no_warning(loaded, tag):
    scan = loaded("world").scan("gamma", by=tag, at=[67])
    assert (scan.warnings, len(scan.subsets)) == ((), 4 if tag == "experiment" else 3)
