"""A file's short `label`, and its way into legends."""

import yaml
from helpers import ROOT

import combiner
from combiner.analyses.captions import result_name
from combiner.render.labels import can_draw

KEYS = {"parameters": {"mu": {}}, "observables": {"x": {"value": 1, "errors": {"stat": 1}, "theory": "mu"}}}


def test_a_saved_result_carries_the_label_and_the_digest_stays(tmp_path):
    combiner.Measurement("m", title="D -> K pi", label=r"D \to K\pi", **KEYS).save(tmp_path / "m.yaml")
    combiner.load(tmp_path / "m.yaml").scan("mu", points=3).save(tmp_path / "scan.json")
    scan = combiner.load_result(tmp_path / "scan.json")
    assert scan.plot().axes[0].get_legend().get_texts()[0].get_text().startswith("$D \\to K\\pi$\n")
    assert scan.title == "D -> K pi" and scan.digest == combiner.load(combiner.Measurement("m", **KEYS)).fit().digest


def test_a_label_hides_neither_other_targets_nor_a_projection():
    targets = combiner.Measurement("a", label="$A$", **KEYS), combiner.Measurement("b", title="$5", **KEYS)
    combination = combiner.load(*targets, allow_overlap=[("a", "b")])
    assert result_name(combination.fit()) == r"$A$ + \$5"
    assert result_name(combination.projected().fit()).startswith("Projection: $A$")


def test_every_combination_of_the_catalogue_has_a_label_that_can_be_drawn():
    for path in (ROOT / "combinations").glob("*.yaml"):
        assert can_draw(yaml.safe_load(path.read_text("utf-8"))["label"]), path.name
