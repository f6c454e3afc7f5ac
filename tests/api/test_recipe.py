"""A report from a recipe."""

import json
import shutil

import jsonschema
import pytest
import yaml
from helpers import ROOT

import combiner
from combiner.analyses import context
from combiner.api.recipe.keys import ANALYSES, keys_of
from combiner.cli.main import cli
from combiner.toys.store import Store

INPUT = """
    experiment: {0}
    parameters: {{mu: {{}}, r: {{limits: [0, null]}}}}
    observables:
      x: {{value: {1}, errors: {{stat: 0.3, syst: 0.4}}, theory: mu}}
      y: {{value: 1.00000000{1}, errors: {{stat: 0.5}}, theory: r}}
"""


@pytest.fixture
def recipe(write):
    """recipe(*lines) writes a combination of mu = 1.0 ± 0.5 and 3.0 ± 0.5. The first of the lines is line 3."""
    write(INPUT.format("A", 1), "a.yaml")
    write(INPUT.format("B", 3), "b.yaml")

    def recipe(*lines, more=""):
        return write("measurements: [a.yaml, b.yaml]\nreport:\n" + "".join(f"  {s}\n" for s in lines) + more, "p.yaml")

    return recipe


@pytest.fixture
def searches(monkeypatch):
    """The digest of each model whose minima are searched for, but for the variants that an analysis makes."""
    found, start = [], context.Minima.__init__

    def counted(self, model, settings, *hints, **more):
        found.extend([] if hints or more else [model.digest])
        start(self, model, settings, *hints, **more)

    monkeypatch.setattr(context.Minima, "__init__", counted)
    return found


@pytest.fixture
def sketches(monkeypatch):
    """A figure is only the text of its options."""
    monkeypatch.setattr("combiner.api.recipe.run.plot", lambda *results, **options: [results[0].digest, options])
    monkeypatch.setattr("combiner.api.recipe.run.figure_bytes", lambda figure, kind: repr(figure).encode())


def made(path, **options):
    return combiner.load(path, jobs=1).report(folder=path.parent / "out", **options)


def outputs(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


@pytest.mark.slow
def test_every_analysis_writes_its_result_and_its_figure_or_table(recipe, run, tmp_path):
    recipe(
        "curve: {scan: mu, by: experiment, labels: [all, one, two], mark: {SM: 2.5}}",
        "plane: {scan: [mu, r], points: 8, range: [[0, 4], null], format: svg}",
        "pulls: {fit: }",
        "results: {table: results, var: [r, 'm*'], intervals: yes, units: {r: '%'}}",
        "references: {table: references, format: markdown}",
        "impact: {impact: mu, top: 1}",
        "tension: {compatibility: mu, by: experiment}",
        "future: {project: mu, luminosity: {'*': 4}}",
        "predicted: {predict: 'a:x'}",
        "upper: {limit: r, at: [1, 2], toys: 50}",
        "covers: {coverage: mu, truth: {mu: [1, 2]}, experiments: 2, toys: 1e1}",
        "posterior: {sample: mu, ess: 100, draws: 4000}",
        "graph: {graph: true}",
        "forest: {fit: true, forest: true, variable: mu, compare: a.yaml, published: {theirs: 2.1 ± 0.4}}",
    )
    run("report", "p.yaml", "-o", "new/out")
    found = outputs(tmp_path / "new/out")
    results = {name.removesuffix(".json"): json.loads(text) for name, text in found.items() if name.endswith(".json")}
    assert len(found) == 2 * len(results) + 1 == 29
    assert {"plane.svg", "results.tex", "references.md"} < found.keys()
    assert sum(text.startswith(b"%PDF") for text in found.values()) == found["index.html"].count(b"<img") - 1 == 11
    assert results["curve"]["subsets"]["B"]["best"] == pytest.approx([3])
    assert results["curve"]["headline"]["upper"] == pytest.approx(2 + 0.5 / 2**0.5, abs=1e-3)
    assert results["tension"]["sigma"] == pytest.approx(2 / 0.5**0.5, abs=1e-3)
    assert [row[0] for row in results["results"]["tables"][0]["rows"]] == ["r", "mu"]
    assert results["covers"]["values"] == [1, 2]
    assert combiner.load_result(tmp_path / "new/out/upper.json").kind == "limit"


def test_an_entry_gives_what_its_command_does_whatever_came_before(recipe, run, tmp_path, sketches):
    recipe("first: {scan: mu, cl: 0.9999999999}", "second: {scan: r, toys: 100, at: [0.5, 1.5], seed: 0}")
    run("report", "p.yaml", "-o", "out")
    alone = json.loads(run("scan", "p.yaml", "--var", "r", "--toys", 100, "--at", "0.5,1.5", "--json", "-").stdout)
    entry = json.loads((tmp_path / "out/second.json").read_bytes())
    assert [key for key in alone if entry[key] != alone[key]] == ["remarks", "options"]  # they spell the options


def test_the_options_of_an_entry_add_to_those_of_the_command(recipe, sketches):
    path = recipe("one: {fit: , without: b}", "two: {fit: , fix: {r: 2}}", "other: {fit: , target: b.yaml}")
    report = combiner.load(path, sources="stat").report()
    one, two, other = report.results.values()
    assert "Inputs: without b, stat errors only." in report.html
    assert (one["parameters"]["mu"]["value"], one["parameters"]["mu"]["error"]) == pytest.approx((1, 0.3))
    assert (one["options"]["without"], one["options"]["sources"]) == (["b"], ["stat"])
    assert two["chi2"] == pytest.approx(8 + 2 / 0.09)
    assert (other["parameters"]["mu"]["value"], other["parameters"]["mu"]["error"]) == pytest.approx((3, 0.5))


def test_entries_share_their_minima(recipe, searches, sketches):
    made(recipe("a: {scan: mu, by: experiment}", "b: {scan: mu, only: experiment=A}", "c: {fit: }", "d: {table: }"))
    assert len(searches) == len(set(searches)) == 3


@pytest.mark.slow
def test_only_what_has_changed_is_made_again(recipe, write, tmp_path, searches, sketches):
    curve, table = "curve: {scan: mu, log: false}", "table: {table: results, intervals: true, units: {r: 1e-1}}"
    assert made(recipe(curve, table)).entries == {"curve": "fitted", "table": "fitted"}
    first, out = outputs(tmp_path / "out"), tmp_path / "out"
    searches.clear()
    assert set(made(recipe("# a comment", table, curve)).entries.values()) == {"unchanged"}
    assert set(made(recipe(curve.replace("false", "true"), table.replace("1e-1", "'%'"))).entries.values()) == {"drawn"}
    assert b"'log': True" in (out / "curve.pdf").read_bytes() and b"\\%" in (out / "table.tex").read_bytes()
    (out / "curve.json").write_text("{")
    (out / "table.tex").unlink()
    made(recipe(curve, table))
    assert outputs(out) == first and searches == []
    assert set(made(recipe(curve, table), seed=1).entries.values()) == {"fitted"}
    for changed in (INPUT.format("B", 5), INPUT.format("B", 5).replace("mu: {}", "mu: {latex: m_u}")):
        write(changed, "b.yaml")
        assert set(made(recipe(curve, table), seed=1).entries.values()) == {"fitted"}
    assert json.loads((out / "curve.json").read_bytes())["best"] == pytest.approx([3])
    made(recipe(curve))
    assert outputs(out).keys() == {"curve.json", "curve.pdf", "index.html"}


def test_a_changed_file_of_numbers_refits(write, sketches):
    path = write("measurements: [m.yaml]\nreport: {f: {fit: }}", "p.yaml")
    write("parameters: {mu: {}}\nobservables: {x: {table: t.csv, holds: chi2, theory: mu}}")
    for centre in (1, 2):
        write("mu,delta_chi2\n" + "".join(f"{x / 2},{(x / 2 - centre) ** 2}\n" for x in range(-10, 16)), "t.csv")
        assert made(path).results["f"]["parameters"]["mu"]["value"] == pytest.approx(centre, abs=1e-3)


@pytest.mark.slow
def test_a_stopped_run_leaves_nothing_stale_and_resumes(recipe, write, tmp_path, monkeypatch, sketches):
    path, out = recipe("f: {fit: }", "toys: {scan: mu, at: [1.5, 2, 2.5], toys: 300}"), tmp_path / "out"
    made(path)
    old_toys, saved, save = set(out.rglob("*.toys")), [], Store.save
    write(INPUT.format("B", 2), "b.yaml")

    def stopping(self, *batch):
        save(self, *batch)
        saved.append(batch[:2])
        if len(saved) == 2:
            raise KeyboardInterrupt

    monkeypatch.setattr(Store, "save", stopping)
    with pytest.raises(KeyboardInterrupt):
        made(path)
    assert outputs(out).keys() == {"f.json", "f.pdf"}
    resumed = made(path)
    assert resumed.entries == {"f": "unchanged", "toys": "fitted"}
    assert len(saved) == len(set(saved)) and old_toys < set(out.rglob("*.toys"))
    shutil.rmtree(out)
    assert made(path).results == resumed.results


def test_an_entry_that_fails_loses_no_other(recipe, run, tmp_path, sketches):
    recipe("bad: {fit: , derive: 'log(-mu)'}", "good: {scan: mu}", "spare: {impact: nu, optional: true}")
    for _ in range(2):
        done = run("report", "p.yaml", "-o", "out", status=1)
        assert "p.yaml:3: in the entry 'bad', log(-mu) is not finite" in done.stderr
    found = outputs(tmp_path / "out")
    assert found.keys() == {"good.json", "good.pdf", "index.html"}
    assert b"is not finite" in found["index.html"] and b"Left out: " in found["index.html"]


@pytest.mark.slow
def test_a_result_that_cannot_be_trusted_sets_the_status_again(recipe, run, sketches):
    recipe("short: {sample: mu, ess: 100000, draws: 1000}")
    for state in ("fitted", "unchanged"):
        assert state in run("report", "p.yaml", "-o", "out", status=1).stdout


MISTAKES = {
    "{scan: mu, toyz: 10}": "unknown key 'toyz' for scan. Did you mean 'toys'",
    "{scan: mu, label: x}": "Did you mean 'labels'",
    "{scna: mu}": "names no analysis. Did you mean 'scan'",
    "mu": "names no analysis",
    "{scan: mu, fit: pulls}": "names 2 analyses",
    "{scan: }": "one value is expected",
    "{scan: muu}": "muu",
    "{scan: [mu, mu]}": "both variables are mu",
    "{scan: mu, by: experimnt}": "experimnt",
    "{scan: mu, only: experiment=C}": "experiment=C",
    "{scan: mu, groups: {C: c}}": "'c'",
    "{scan: mu, fix: {s: 1}}": "'s'",
    "{scan: r, fix: {r: 1}}": "'r' is fixed",
    "{scan: mu, curve: plugin}": "needs toys",
    "{scan: mu, toys: many}": "toys: 'many' is not a number",
    "{scan: mu, range: [1, 2, 3]}": "does not have two ends",
    "{scan: mu, store: toys}": "is for toys",
    "{impact: mu, top: 0}": "top is 0",
    "{scan: mu, toys: 0}": "number of toys",
    "{scan: mu, method: berger-boos}": "as in 'toys: 2000'",
    "{scan: mu, xlim: [2, 1]}": "xlim is empty",
    "{scan: mu, labels: [a, b]}": "2 labels for 1",
    "{scan: mu, compare: c.yaml}": "no file",
    "{scan: mu, published: {a: 1 ± 1}}": "forest: true",
    "{scan: mu, unblind: true}": "--unblind",
    "{scan: mu, format: latex}": "'latex' is not a choice",
    "{fit: , forest: true}": "shows one quantity",
    "{fit: pull}": "Did you mean 'pulls'",
    "{table: results, var: 'x*'}": "matches no fitted parameter",
    "{table: results, units: {s: '%'}}": "matches no row",
    "{table: results, format: bibtex}": "only the references",
    "{limit: mu}": "lower limit",
    "{predict: z}": "not an observable",
    "{project: mu, luminosity: {c: 2}}": "'c'",
}


def test_all_mistakes_are_placed_before_the_first_fit(recipe, run, tmp_path, searches):
    path = recipe("fine: {scan: mu}", *(f"e{i}: {text}" for i, text in enumerate(MISTAKES)))
    for command in (["report", "p.yaml", "-o", "out"], ["check", "p.yaml"]):
        done = run(*command, status=2)
        lines = [line for line in done.output.splitlines() if "p.yaml:" in line]
        for number, (line, cause) in enumerate(zip(lines, MISTAKES.values(), strict=True), 4):
            assert f"p.yaml:{number}: " in line and cause in line
    assert searches == [] and not (tmp_path / "out").exists()
    assert combiner.load(path).fit().digest == combiner.load(tmp_path / "a.yaml", tmp_path / "b.yaml").fit().digest


def test_a_mistake_has_the_line_of_its_key(recipe):
    entries = ["a:", "  scan: mu", "  points: 5", "  by: colour", "b:", "  cl: 0.9", "  impact: nu"]
    path = recipe(*entries, "c:", "  scan: mu", "  without: [a, z]")
    assert [problem.line for problem in combiner.check(path).problems] == [6, 9, 12]


@pytest.mark.parametrize("name", ["../up", "/tmp/x", "a/b", r"a\b", "..", ".report", "''", "index", "F", "x" * 300])
def test_a_name_is_that_of_its_own_files_in_the_folder(recipe, name, tmp_path):
    with pytest.raises(combiner.InputError, match=r"p\.yaml:4: "):
        made(recipe("f: {fit: }", f"{name}: {{fit: }}"))
    assert not (tmp_path / "out").exists()


def test_only_its_own_files_are_replaced(recipe, write, run, tmp_path, sketches):
    recipe("paper: {table: inputs}", "kept: {table: theory}")
    mine = write("my paper", "out/paper.tex")
    assert "did not write" in run("report", "p.yaml", "-o", "out", status=2).stderr
    mine.rename(tmp_path / "paper.tex")
    run("report", "p.yaml", "-o", "out")
    write("edited", "out/kept.tex")
    mine.unlink()
    mine.symlink_to(tmp_path / "paper.tex")
    recipe("paper: {table: inputs}")
    run("report", "p.yaml", "-o", "out")
    assert ((tmp_path / "paper.tex").read_text(), (tmp_path / "out/kept.tex").read_text()) == ("my paper", "edited")
    for arguments in (["report.pdf"], ["a.yaml"], ["out", "--json", "out/paper.json"], ["out", "--var", "mu"]):
        run("report", "p.yaml", "-o", *arguments, status=2)


def test_a_blind_report_keeps_nothing_of_an_unblinded_one(recipe, write, run, tmp_path, sketches):
    write(INPUT.format("B", 7000), "b.yaml")
    blind = "blind: {mu: {phrase: some words, scale: 100}}"
    recipe("curve: {scan: mu}", "results: {table: results}", more=blind)
    for options, is_shown in ((["--unblind"], True), ([], False)):
        run("report", "p.yaml", "-o", "out", *options)
        files = [path.read_bytes() for path in (tmp_path / "out").rglob("*") if path.is_file()]
        assert any(b"3500.5" in text for text in files) == is_shown
    for entry in ("{scan: mu, target: a.yaml}", "{scan: mu, compare: a.yaml}", "{fit: , fix: {mu: 3500}}"):
        recipe(f"e: {entry}", more=blind)
        assert "reveal" in run("report", "p.yaml", "-o", "out", status=2).stderr


@pytest.mark.slow
def test_a_recipe_in_python_and_one_that_is_included(recipe, write, sketches):
    combination = combiner.load(recipe("f: {fit: }"))
    report = combination.report(recipe={"c": {"scan": "mu", "at": (1, 2.0), "heading": '"><b>', "notes": "<i>"}})
    assert report.results["c"]["delta_chi2"] == pytest.approx([8, 0], abs=1e-6)
    assert "<b>" not in report.html and "<i>" not in report.html
    with pytest.raises(combiner.InputError, match=r"the recipe, report\.c\.toys: toys: 1\.5 is not a whole number"):
        combination.report(recipe={"c": {"scan": "mu", "toys": 1.5}})
    assert "impact" in combiner.load(write("include: [p.yaml]", "outer.yaml")).report().entries


@pytest.mark.parametrize("analysis", ANALYSES)
def test_an_entry_takes_the_options_of_its_command(analysis):
    others = {"targets", "plot", "output", "json_path", "csv_path", "control_plot", "dot", "samples", "corner_plot"}
    others |= {"pull_plot", "shown", "view", "views", "form", "name", "variable", "variables", "observable"}
    others |= {"jobs", "unblind", "catalogues", "scheduler", "part"}
    idle = {"seed", "starts"} if analysis == "graph" else set()
    options = {option.name for option in cli.commands[analysis].params}
    assert options - others - idle <= keys_of(combiner.Combination, analysis).all.keys()


@pytest.mark.slow
@pytest.mark.parametrize("name", ["examples/paper.yaml", "plots/gallery.yaml"])
def test_the_recipes_of_the_repository_are_sound(name):
    jsonschema.validate(yaml.safe_load((ROOT / name).read_text("utf-8")), combiner.json_schema())
    assert combiner.check(ROOT / name).problems == ()


@pytest.mark.slow
@pytest.mark.parametrize("entry", [{"scan": "x", "toyz": 1}, {"scan": "x", "toys": "many"}, {"fit": "pull"}, {"cl": 1}])
def test_an_editor_finds_a_wrong_entry(entry):
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"include": ["a"], "report": {"e": entry}}, combiner.json_schema())


def test_the_outputs_of_another_recipe_are_not_removed(recipe, write, run, tmp_path, sketches):
    recipe("paper: {table: inputs}")
    write("measurements: [a.yaml]\nreport: {talk: {table: inputs}}", "talk.yaml")
    run("report", "p.yaml", "-o", "out")
    before = outputs(tmp_path / "out")
    assert "holds the report of p.yaml" in run("report", "talk.yaml", "-o", "out", status=2).stderr
    assert outputs(tmp_path / "out") == before


def test_compared_targets_are_fitted_by_the_same_rules(recipe, write, sketches):
    write("parameters: {mu: {}}\nobservables: {z: {value: 1.4 +0.9 -0.3, theory: mu}}", "c.yaml")
    assert "1.40 ± 0.60" in made(recipe("c: {scan: mu, asymmetric: mean, compare: c.yaml}")).html
    pair = "parameters: {mu: {}}\nobservables: {u: {value: 1.0 ± 0.1, theory: mu}, v: {value: 1.4 ± 0.1, theory: mu}}"
    write(pair, "c.yaml"), write(pair.replace("1.4", "1.5"), "d.yaml")
    entry = "c: {fit: true, target: d.yaml, forest: true, scale_errors: true, compare: c.yaml}"
    assert "1.20 ± 0.20" in made(recipe(entry)).html


def test_the_page_says_what_was_left_out_of_a_table(write, sketches):
    rows = [[x / 4, (x / 4 - 2) ** 2] for x in range(17)]
    text = "parameters: {{mu: {{}}}}\nobservables: {{t: {{table: {}, holds: chi2, theory: mu}}}}"
    path = write("measurements: [m.yaml]\nreport: {results: {table: results}}", "p.yaml")
    write(text.format(rows))
    assert "Left out" not in made(path).html
    rows[5][1] = 1e6
    write(text.format(rows))
    assert "Left out 1 node" in made(path).html
