"""`scan --by`: each curve is the scan of its subset."""

import json

import numpy as np
import pytest

import combiner
from combiner.analyses.breakdown import breakdown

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


def test_joint_work_joins_its_experiment_and_a_value_without_the_variable_is_named(path):
    scan = combiner.load(path).scan("mu", by="experiment", at=[0, 1])
    assert {value: (part.title, part.observables) for value, part in scan.subsets.items()} == {
        "A": ("A and B", 3),
        "C": ("C", 1),
    }
    assert "have no curve: K." in scan.warnings[scan.warning_codes.index("subset-without-variable")]
    assert any(warning.startswith("experiment=C: ") for warning in scan.warnings)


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
    assert scan.subsets["sum"].delta_chi2 == pytest.approx(2 * (mu + k - 7) ** 2 + (k - 2) ** 2, abs=1e-5)
    assert len(scan.plot().axes[0].get_legend().get_texts()) == 3


def test_an_unknown_tag_is_refused(path):
    with pytest.raises(combiner.InputError, match=r"has the tag 'metod'\. Did you mean 'method'"):
        combiner.load(path).scan("mu", by="metod")


def test_external_inputs_stay_in_every_subset_whatever_their_tags(path, write):
    marked = write(f"{LISTED}external: [experiment=K]\nparameters: {{mu: , k: }}", "marked.yaml")
    scan = combiner.load(marked).scan("mu", by="experiment", at=[6, 8])
    assert scan.subsets["C"].delta_chi2 == pytest.approx([0, 2], abs=1e-6)
    assert "subset-without-variable" not in scan.warning_codes
    assert combiner.load(marked, only="experiment=C").measurements == ("c", "k")
    assert "subsets-share-inputs" in combiner.load(marked).scan("k", by="method", at=[0]).warning_codes


@pytest.mark.parametrize(
    ("tag", "value", "b_decays"),
    [
        ("method", "time-dependent", ["lhcb/b0_dpi_2018", "lhcb/bs_dsk_2024", "lhcb/bs_dskpipi_2021"]),
        ("parent", "Bs", ["lhcb/bs_dsk_2024", "lhcb/bs_dskpipi_2021"]),
        ("experiment", "CDF", ["cdf/b_dk_glw_2010", "cdf/b_dh_kpi_2011"]),
    ],
)
def test_a_subset_of_the_world_is_the_one_written_out(loaded, tag, value, b_decays):
    world = loaded("world")
    others = [name for name in world.model.constraining("gamma") if name not in b_decays]
    by_hand = combiner.load("world", without=others)
    subset = breakdown(world.model, ["gamma"], tag).models[value]
    assert subset.digest == by_hand.model.digest == combiner.load("world", only=f"{tag}={value}").model.digest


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
