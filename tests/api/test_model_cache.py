"""A model that a command kept is used again only if building it anew would give the same."""

import ast
import os
import pickle
import shutil
import subprocess
import sys

import pytest
from click.testing import CliRunner
from helpers import ROOT

import combiner
from combiner.api import load, model_cache
from combiner.cache import cache_folder
from combiner.cli.main import cli
from combiner.declarations import disk

MODE = """
    parameters: {mu: {range: [0, 9]}, nu: {aliases: [nu2]}}
    define: {twice(x): 2*x, total: mu + nu}
    observables:
      x: {value: 1, errors: {stat: [+0.2, -0.1]}, theory: mu, tags: {method: A}}
      y: {value: 4, errors: {stat: 0.5}, theory: twice(nu), tags: {method: B}}
      z: {value: 3, errors: {stat: 0.4}, theory: 'integral(total, t, 0, 1)', tags: {method: B}}
    correlations: {stat: {file: rho.csv}}
    published: {mu: 1 ± 0.2}
    label: M_1
    status: stand-in
"""


@pytest.fixture
def models(tmp_path, monkeypatch):
    """The folder of models in a new cache, which has the compiled solver. The test runs in its own folder."""
    shutil.copytree(cache_folder(), tmp_path / "cache", ignore=shutil.ignore_patterns("models", ".*"))
    monkeypatch.setenv("COMBINER_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    monkeypatch.chdir(tmp_path)
    return tmp_path / "cache" / "models"


@pytest.fixture
def builds(models, monkeypatch):
    """A list that grows by one with every model that is built."""
    calls, build = [], load.build_model
    monkeypatch.setattr(load, "build_model", lambda *arguments: calls.append(1) or build(*arguments))
    return calls


@pytest.fixture
def mode(write):
    write("1, 0.3, 0\n0.3, 1, 0\n0, 0, 1\n", "rho.csv")
    return write(MODE, "mode.yaml")


def command(line, status=0):
    outcome = CliRunner().invoke(cli, line.split(), catch_exceptions=False)
    assert outcome.exit_code == status, outcome.output
    return outcome.stdout, outcome.stderr


def values(*targets, **keywords):
    return model_cache.load_cached(targets, keywords).model.values.tolist()


@pytest.mark.parametrize(
    "line",
    [
        "scan mode.yaml --var mu --json -",
        "scan mode.yaml --var total --by method --json -",
        "scan mode.yaml --var total --at 2,3 --toys 50 --json -",
        "fit mode.yaml --derive twice(nu2)*mu --show pulls",
        "fit mode.yaml --derive unknown",
        "impact mode.yaml --var mu --json -",
        "predict mode.yaml --observable z --json -",
        "table mode.yaml --show theory",
        "graph mode.yaml --json -",
    ],
)
def test_a_second_run_builds_nothing_and_prints_the_same(mode, builds, monkeypatch, line):
    status = 2 if "unknown" in line else 0
    first = command(line, status)
    assert command(line, status) == first
    assert len(builds) == 1
    monkeypatch.setenv("COMBINER_NO_CACHE", "1")
    assert command(line, status) == first
    assert len(builds) == 2


def test_the_warnings_of_the_inputs_are_kept(mode, builds):
    assert ["stand-in" in command("fit mode.yaml")[1] for _ in range(2)] == [True, True]


def test_a_kept_model_can_be_pickled(mode, builds):
    built, kept = (model_cache.load_cached(["mode.yaml"], {}) for _ in range(2))
    copy = pickle.loads(pickle.dumps(kept))
    assert copy.theory("z").free_symbols == built.theory("z").free_symbols
    assert copy.model.with_values(built.model.values).digest == built.model.digest


def test_an_edit_counts_although_size_and_time_are_the_same(gaussian, write, builds):
    write("measurements: [m.yaml]", "inner.yaml")
    write("include: [inner.yaml]", "outer.yaml")
    before = (path := gaussian(1, 1)).stat()
    assert values("outer.yaml") == values("outer.yaml") == [1]
    path.write_text(gaussian(2, 1, "edited.yaml").read_text())
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert values("outer.yaml") == values("outer.yaml") == [2]
    assert len(builds) == 2
    os.remove("m.yaml")
    with pytest.raises(combiner.InputError, match="there is no file"):
        values("outer.yaml")


def test_an_edited_matrix_counts(mode, write, models):
    command("fit mode.yaml")
    write("1, -0.3, 0\n-0.3, 1, 0\n0, 0, 1\n", "rho.csv")
    assert model_cache.load_cached(["mode.yaml"], {}).model.covariance()[0, 1] < 0


def test_a_new_file_that_shadows_another_counts(gaussian, models, monkeypatch):
    gaussian(1, 1, "far/measurements/m.yaml")
    gaussian(0, 1, "near/measurements/other.yaml")
    assert values("m", catalogues=("near", "far")) == [1]
    gaussian(2, 1, "near/measurements/m.yml")
    assert values("m", catalogues=("near", "far")) == [2]
    for folder, value in (("far", 1), ("near", 2)):
        monkeypatch.setenv("COMBINER_PATH", folder)
        assert values("m") == [value]


@pytest.mark.parametrize("pattern", ["own/measurements/set/*.yaml", "set/*"])
def test_a_new_file_that_fits_a_pattern_counts(gaussian, models, pattern):
    gaussian(1, 1, "own/measurements/set/a.yaml")
    assert values(pattern, catalogues=("own",)) == [1]
    gaussian(2, 1, "own/measurements/set/b.yaml")
    assert values(pattern, catalogues=("own",)) == [1, 2]


def test_links_and_the_home_and_working_folders_count(gaussian, write, models, monkeypatch, tmp_path):
    for value in (1, 2):
        gaussian(value, 1, f"{value}/m.yaml")
        write("measurements: [m.yaml]", f"{value}/c.yaml")
    for value in (1, 2):
        (tmp_path / "link.yaml").unlink(missing_ok=True)
        (tmp_path / "link.yaml").symlink_to(f"{value}/c.yaml")
        monkeypatch.setenv("HOME", str(tmp_path / str(value)))
        monkeypatch.chdir(tmp_path)
        assert values("link.yaml") == values("~/m.yaml") == [value]
        monkeypatch.chdir(str(value))
        assert values("m.yaml") == [value]


def test_options_libraries_and_our_source_count(mode, builds, monkeypatch, write, tmp_path):
    assert values("mode.yaml") == [1, 4, 3]
    assert values("mode.yaml", without=("mode:y",)) == [1, 3]
    monkeypatch.setattr(model_cache, "library_stamp", lambda name: "newer")
    values("mode.yaml")
    package = shutil.copytree(ROOT / "combiner", tmp_path / "package", ignore=shutil.ignore_patterns("__pycache__"))
    monkeypatch.setattr(model_cache, "_PACKAGE", package)
    for text in ("a = 1", "a = 2", "a = 2"):
        write(text, "package/model/a.py")
        values("mode.yaml")
    assert len(builds) == 5


def test_a_file_that_changes_during_the_build_leaves_nothing_to_trust(gaussian):
    with disk.recording() as record:
        disk.read_text(gaussian(1, 1))
        assert record.complete
        disk.read_text(gaussian(2, 1))
    assert not record.complete


@pytest.mark.parametrize("keywords", [{}, {"unblind": True}, {"without": ("secret",)}])
def test_nothing_is_kept_of_a_blind_model(gaussian, write, models, keywords):
    write(gaussian(1, 1).read_text().replace("mu", "nu") + "blind: {nu: my own words}\n", "secret.yaml")
    values("secret.yaml", "m.yaml", **keywords)
    assert not models.exists()


def test_a_root_file_is_read_every_time(write, models):
    uproot, np = pytest.importorskip("uproot"), pytest.importorskip("numpy")
    write("parameters: {mu: {}}\nobservables: {x: {table: 't.root:h', holds: chi2, theory: mu}}")
    for best in (1, 2):
        with uproot.recreate("t.root") as file:
            file["h"] = (np.arange(-5.0, 9) - best) ** 2, np.arange(-5.5, 9)
        assert values("m.yaml") == pytest.approx([best], abs=1e-3)


@pytest.mark.parametrize("damage", [lambda old: b"", lambda old: old[:-9], lambda old: old[:99] + b"?!" + old[101:]])
def test_a_damaged_entry_is_replaced(gaussian, models, builds, damage):
    gaussian(1, 1)
    values("m.yaml")
    (entry,) = models.iterdir()
    entry.write_bytes(damage(entry.read_bytes()))
    assert values("m.yaml") == values("m.yaml") == [1]
    assert len(builds) == 2


def test_an_unwritable_cache_only_costs_time(mode, models):
    models.write_text("a file in the folder's place")
    first = command("fit mode.yaml")
    models.unlink()
    assert command("fit mode.yaml") == first


def test_the_entries_that_were_used_longest_ago_go(gaussian, models, builds, monkeypatch):
    monkeypatch.setattr(model_cache, "MOST_ENTRIES", 2)
    for name in "abacab":
        values(gaussian(1, 1, f"{name}.yaml").name)
        for entry in models.iterdir():
            os.utime(entry, (0, entry.stat().st_mtime - 10))
    assert len(builds) == 4
    assert len(list(models.iterdir())) == 2
    monkeypatch.setattr(model_cache, "MOST_ENTRIES", 100)
    monkeypatch.setattr(model_cache, "MOST_BYTES", 4.5 * entry.stat().st_size)
    for name in "defg":
        values(gaussian(1, 1, f"{name}.yaml").name)
    assert len(list(models.iterdir())) == 4


def test_runs_at_once_agree_and_the_next_imports_nothing_slow(models):
    script = "import sys; from combiner.cli.main import cli; cli(standalone_mode=False); print(*sys.modules)"
    line = [sys.executable, "-c", script, "scan", "lhcb_hhpi0_2022", "--var", "gamma"]
    runs = [subprocess.Popen(line, stdout=subprocess.PIPE, text=True) for _ in range(2)]
    outputs = [run.communicate()[0].splitlines() for run in runs]
    *result, modules = subprocess.check_output(line, text=True).splitlines()
    assert [lines[:-1] for lines in outputs] == [result] * 2
    assert len(list(models.iterdir())) == 1
    slow = {"matplotlib", "mpmath", "networkx", "numba", "pydantic", "rich", "scipy", "sympy", "yaml"}
    assert slow & set(modules.split()) == set()
    toys = subprocess.check_output([*line, "--at", "100,110", "--toys", "40", "--search", "local"], text=True)
    assert slow & set(toys.splitlines()[-1].split()) == set()


def test_a_build_reaches_the_file_system_only_through_disk():
    """Anything else would be missing from the record, and a kept model could then be out of date."""
    asking = {"open", "read_text", "read_bytes", "stat", "exists", "isfile", "is_file", "isdir", "is_dir", "resolve"}
    asking |= {"realpath", "expanduser", "glob", "rglob", "iterdir", "listdir", "scandir", "walk", "loadtxt", "environ"}
    found = set()
    for layer in ("declarations", "expressions", "families", "likelihood", "model", "files"):
        for path in (ROOT / "combiner" / layer).glob("*.py"):
            for node in ast.walk(ast.parse(path.read_text("utf-8"))):
                name = node.attr if isinstance(node, ast.Attribute) else getattr(getattr(node, "func", None), "id", "")
                if name in asking and not ast.unparse(node).startswith("disk.") and path.stem not in ("disk", "writer"):
                    found.add((path.stem, name))
    # The place of the package and COMBINER_PATH are in an entry's name, and a model with a ROOT file is not kept.
    assert found == {
        ("catalogue", "resolve"),
        ("catalogue", "is_dir"),
        ("catalogue", "environ"),
        ("table_reading", "open"),
    }
