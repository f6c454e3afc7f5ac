"""What version 2.0.0 stored keeps opening. `data/release_2/` was written by that version and is never made again."""

import json
import re
import shutil

import pytest
from helpers import ROOT, holds

import combiner
from combiner.analyses.saved import result_classes

RELEASE = ROOT / "tests" / "data" / "release_2"
SEARCH = RELEASE / "counts.yaml", RELEASE / "curve.yaml"

# The run that made each store, and the saved result of the same name: its files, its method and its arguments.
RUNS = {
    "counts_and_tables": (SEARCH, "scan", "s", {"at": [1, 4], "toys": 100}),
    "derived": (SEARCH, "scan", "total", {"at": [4, 7], "toys": 100}),
    "feldman_cousins": (SEARCH, "scan", "s", {"at": [4], "toys": 100, "method": "feldman-cousins"}),
    "coverage_curve": (SEARCH, "coverage", "s", {"truth": {"s": [1, 3]}, "refit": True, "experiments": 2, "toys": 20}),
    "blind": ([RELEASE / "blind.yaml"], "scan", "mu", {"at": [-162], "toys": 100}),
}


def repeat(name, store):
    files, method, variable, options = RUNS[name]
    return getattr(combiner.load(files), method)(variable, **options, seed=1, search="local", store=store)


def from_toys(result):
    if result.kind == "scan":
        return result.plugin.histogram.tolist(), result.plugin.p_value.tolist()
    return [point.rates for point in result.points]


def test_every_kind_of_result_is_among_the_released_files():
    """A report only wraps other results and a large page."""
    paths = [*RELEASE.glob("*.json"), *RELEASE.parent.glob("release_[13]/*.json")]
    assert {json.loads(path.read_text("utf-8"))["kind"] for path in paths} == result_classes().keys() - {"report"}


@pytest.mark.slow
@pytest.mark.parametrize("path", sorted(RELEASE.glob("*.json")), ids=lambda path: path.name)
def test_a_released_result_opens_whole(path):
    result, saved = combiner.load_result(path), json.loads(path.read_text("utf-8"))
    assert holds(result.to_dict(), saved)
    assert [warning.code for warning in result.warnings] == saved["warning_codes"]
    assert str(result).strip()
    assert not hasattr(result, "plot") or result.plot().axes


@pytest.mark.slow
@pytest.mark.parametrize("name", RUNS)
def test_a_released_store_is_reused(name, tmp_path):
    def contents():
        return {path: path.read_bytes() for path in store.rglob("*") if path.is_file()}

    store = shutil.copytree(RELEASE / "stores" / name, tmp_path / "store")
    before, saved = contents(), combiner.load_result(RELEASE / f"{name}.json")
    result = repeat(name, store)
    assert any(path.suffix == ".toys" for path in before)
    assert contents() == before
    assert (result.digest, from_toys(result)) == (saved.digest, from_toys(saved))


@pytest.mark.slow
def test_a_store_of_the_world_is_read_and_extended_by_the_step_that_its_refusal_names(run, write, tmp_path):
    shutil.copytree(RELEASE / "stores" / "world_2026", tmp_path / "store")
    stored = {path: path.read_bytes() for path in (tmp_path / "store").rglob("*.toys")}
    command = ["--var", "gamma", "--at", "64,70", "--store", "store", "--json", "-", "--toys"]
    refusal = run("scan", "world_2026", *command, 20, status=2).stderr
    write(re.search(r"save the line (.*) as earlier.yaml", refusal)[1], "earlier.yaml")
    saved = combiner.load_result(RELEASE / "world_2026.json")
    again = json.loads(run("scan", "earlier.yaml", *command, 20).stdout)
    assert (again["digest"], again["plugin"]["histogram"]) == (saved.digest, saved.plugin.histogram.tolist())
    assert set((tmp_path / "store").rglob("*.toys")) == stored.keys()
    assert json.loads(run("scan", "earlier.yaml", *command, 30).stdout)["plugin"]["toys"] == [30, 30]
    assert all(path.read_bytes() == content for path, content in stored.items())
