"""Every command and every method on a blind model. The lists come from the program, so a new one fails here first."""

import inspect
import json
import pickle
import re
import shlex
import shutil
import warnings
from pathlib import Path

import click
import h5netcdf
import numpy as np
import pytest
from click.testing import CliRunner
from matplotlib.figure import Figure
from matplotlib.text import Text

import combiner
from combiner.analyses.context import analysis
from combiner.cli.main import cli

TRUE, START, RANGE, PHRASE = 7312.46, 7250, (7100, 7400), "tea at four"
BLIND = f"blind: {{mu: {{phrase: {PHRASE}, scale: 1000}}}}\n"
PARAMETERS = f"""
parameters:
  mu: {{start: {START}, range: {list(RANGE)}, aliases: [m]}}
  r: {{range: [0, 1], limits: [0, null]}}
"""
# The true value stands in the inputs, in a table, in the notes and under `published`.
FILES = {
    "first.yaml": f"""{PARAMETERS}
experiment: A
notes: We find {TRUE}.
audit: [{{verdict: confirmed, source: our note, notes: It has {TRUE}.}}]
published: {{mu: {TRUE} +- 0.3}}
define: {{same: mu + 0*r}}
observables:
  direct: {{value: {TRUE}, errors: {{stat: 0.4, syst: 0.1}}, theory: mu}}
  sum: {{value: {TRUE + 0.3}, errors: {{stat: 0.5}}, theory: mu + r}}
  rate: {{value: 0.3, errors: {{stat: 0.1}}, theory: r}}
correlations: {{stat: [[1, 0.2, 0], [0.2, 1, 0], [0, 0, 1]]}}
""",
    "second.yaml": f"""{PARAMETERS}
experiment: B
observables:
  curve: {{table: {[[round(TRUE + k, 2), k * k] for k in range(-6, 7)]}, holds: chi2, theory: mu}}
  rate: {{value: 0.32, errors: {{stat: 0.2}}, theory: r}}
""",
    "both.yaml": f"measurements: [first.yaml, second.yaml]\npublished: {{mu: {TRUE} +- 0.3}}\n",
    "paper.yaml": """include: [both.yaml]
report:
  results: {table: results, var: mu, intervals: true, method: plugin, toys: 250, cl: 0.5}
  inputs: {table: inputs, format: csv}
""",
}
KNOWN = f"{PARAMETERS}\nexperiment: C\nobservables: {{old: {{value: 7290, errors: {{stat: 9}}, theory: mu}}}}\n"

# These read no model.
NO_MODEL = {"new", "schema", "import-hepdata", "list", "merge", "json_schema", "import_hepdata", "list_catalogue"}
NO_MODEL |= {"merge_stores"}

OUT = "--json out.json --plot out.png"
TABLES = next(option for option in cli.commands["table"].params if option.name == "view").type.choices
SHOWN = [
    f"fit both.yaml --intervals --unfold --derive 2*r --show pulls --toys 20 --store toys {OUT}",
    "fit both.yaml --show correlation --show chi2 --without second --sources stat",
    f"fit both.yaml --var m* --var r --intervals --method plugin --toys 100 --cl 0.68 --store plugin {OUT}",
    "table both.yaml --var mu --intervals --method plugin --toys 100 --cl 0.68 --store toys -o out.csv",
    f"scan both.yaml --var m --by experiment --compare first.yaml {OUT}",
    f"scan both.yaml --var r --nuisance mu {OUT}",
    f"scan both.yaml --var mu --var r --points 8 {OUT}",
    f"scan first.yaml --var mu --points 3 --toys 20 --method plugin --store toys --control-plot toys.png {OUT}",
    "scan first.yaml --var mu --points 2 --toys 10 --method berger-boos --nuisance-points 2 --json out.json",
    "scan first.yaml --var mu --points 2 --toys 10 --method feldman-cousins --json out.json",
    "scan first.yaml --var mu --csv out.csv",
    "scan first.yaml --var r --points 5 --csv out.csv",
    f"sample first.yaml --var mu --prior r=1+r --ess 200 --draws 4000 --samples out.nc --corner-plot corner.png {OUT}",
    f"diff both.yaml later/both.yaml --var mu {OUT}",
    f"limit first.yaml --var r --at 0.2,0.6 --toys 20 --store toys {OUT}",
    "coverage first.yaml --var mu --experiments 9 --toys 0 --csv out.csv --pull-plot out.png",
    f"coverage first.yaml --var mu --experiments 3 --toys 10 --store toys {OUT}",
    f"coverage first.yaml --var mu --truth r=0.2,0.4 --experiments 2 --toys 10 {OUT}",
    f"impact both.yaml --var mu {OUT}",
    f"compatibility both.yaml --var mu {OUT}",
    f"impact first.yaml known.yaml --var mu {OUT}",
    f"compatibility first.yaml known.yaml --var m {OUT}",
    f"diff known.yaml first.yaml --var mu {OUT}",
    f"diff first.yaml known.yaml --var mu {OUT}",
    f"project both.yaml --var mu --luminosity *=4 {OUT}",
    f"predict both.yaml --observable first:rate {OUT}",
    f"graph both.yaml --dot out.dot {OUT}",
    "check both.yaml --json out.json",
    "show both.yaml --json out.json",
    "show first.yaml --json out.json",
    "show second.yaml --json out.json",
    "report both.yaml -o out.html --json out.json",
    "report paper.yaml -o out --store toys",
    *(f"table both.yaml --show {view} --json out.json" for view in TABLES),
    *(f"table both.yaml --format {form} -o out.txt" for form in ("text", "latex", "markdown", "csv")),
    "table both.yaml --show references --format bibtex -o out.bib",
    "plot ../blind.json ../blind.json -o out.png",
    "plot ../fit.json ../blind.json --forest --var mu -o out.png",
    "table both.yaml --show inputs --unit rate=%",
    "plot ../fit.json --show correlation -o out.png",
    "plot ../fit.json ../blind.json --year 2020 --year 2021 -o out.png",
    "table ../fit.json --caption Mine -o out.tex",
    "table ../fit.json ../blind.json --caption Mine -o out.md --json out.json",
]
REFUSED = [
    "fit both.yaml --derive same",
    "fit both.yaml --fix m=7000",
    "fit both.yaml --within mu 0 9000",
    "fit first.yaml known.yaml --without first",
    "fit first.yaml known.yaml --only experiment=C",
    "scan both.yaml --var mu+r",
    "scan both.yaml --var mu --compare known.yaml",
    "scan known.yaml --var mu --compare both.yaml",
    "scan first.yaml known.yaml --var mu --by experiment",
    "predict both.yaml --observable direct",
    "predict both.yaml --observable curve",
    "sample first.yaml --var r --prior m=mu",
    "check first.yaml --pdg",
    "reproduce both.yaml --json out.json",
    "export first.yaml --hs3 out.json",
    "export first.yaml --measurement out.yaml --var r",
    "export first.yaml --hepdata out --var r",
    "plot ../blind.json ../plain.json -o out.png",
    "plot ../blind.json ../plain.json --year 2020 --year 2021 -o out.png",
    "table ../blind.json ../plain.json -o out.tex",
    "plot ../blind.json ../plain.json --forest -o out.png",
    "plot ../blind.json --forest --published 'theirs=7290 +- 9' -o out.png",
    "show second.yaml --plot out.png",
    "check second.yaml --plot out.png",
]
CALLS = {
    "fit": lambda c: c.fit(intervals=True),
    "scan": lambda c: c.scan("mu", points=5),
    "sample": lambda c: c.sample("mu", ess=100, draws=4000),
    "limit": lambda c: c.limit("r", at=[0.2, 0.6], toys=10),
    "coverage": lambda c: c.coverage("mu", experiments=2, toys=10),
    "impact": lambda c: c.impact("mu"),
    "compatibility": lambda c: c.compatibility("mu"),
    "predict": lambda c: c.predict("second:rate"),
    "project": lambda c: c.project("mu", luminosity={"*": 4}),
    "projected": lambda c: [(future := c.projected()), future.fit(), future.table("inputs")],
    "graph": lambda c: c.graph(),
    "check": lambda c: c.check(),
    "table": lambda c: c.table("inputs"),
    "theory": lambda c: c.theory("direct"),
    "likelihood": lambda c: [(likelihood := c.likelihood()), likelihood.bounds],
    "minuit": lambda c: [(minuit := c.minuit()), list(minuit.values), list(minuit.limits), minuit.init_params],
}
REFUSED_CALLS = {
    "export_hs3": lambda c: c.export_hs3("out.json"),
    "export_measurement": lambda c: c.export_measurement("out.yaml", "r"),
    "export_hepdata": lambda c: c.export_hepdata("out", "r"),
}
# A command above is nothing but a call of each of these.
BY_COMMAND = {"report", "load", "load_result", "check", "describe", "reproduce", "plot", "table", "diff"}


def write_inputs(folder, blind):
    folder.mkdir()
    for name, text in FILES.items():
        (folder / name).write_text(text + (BLIND if blind and name not in ("both.yaml", "paper.yaml") else ""))
    (folder / "known.yaml").write_text(KNOWN)
    later = shutil.copytree(folder, folder / "later") / "first.yaml"
    later.write_text(later.read_text().replace(f"value: {TRUE},", f"value: {TRUE + 0.25},"))
    return folder


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """A folder of saved results. Each test works in a folder of its own inside it."""
    home = tmp_path_factory.mktemp("blind")
    for name in ("blind", "plain"):
        combination = combiner.load(write_inputs(home / name, name == "blind") / "both.yaml", jobs=1)
        combination.scan("mu", points=5).save(home / f"{name}.json")
    combiner.load(home / "blind/both.yaml", jobs=1).fit().save(home / "fit.json")
    return home


@pytest.fixture
def folder(home, tmp_path, monkeypatch):
    monkeypatch.chdir(write_inputs(home / tmp_path.name, blind=True))
    return Path.cwd()


@pytest.fixture(scope="module")
def secrets(home):
    """The true value, and what would give it away: the offset, and each declared number with the offset added."""
    blind, plain = (combiner.load_result(home / f"{name}.json").best[0] for name in ("blind", "plain"))
    offset = blind - plain
    assert abs(plain - TRUE) < 0.1 and abs(offset) >= 1000
    return np.abs([TRUE, offset, START + offset, 7290 + offset, *(end + offset for end in RANGE)])


@pytest.fixture
def figures(monkeypatch):
    """The words and numbers of each figure that is saved. Its pixels are not read, so a few are enough."""
    found, save = [], Figure.savefig

    def savefig(figure, *arguments, **options):
        save(figure, *arguments, **options | {"dpi": 40})
        found.append(contents(figure))

    monkeypatch.setattr(Figure, "savefig", savefig)
    return found


def contents(figure):
    numbers = [[ax.get_xlim(), ax.get_ylim(), *(line.get_xydata().tolist() for line in ax.lines)] for ax in figure.axes]
    return f"{[text.get_text() for text in figure.findobj(Text)]} {numbers}"


def leaks(text, secrets):
    text = re.sub(r"base64,[\w+/=]+|\b[0-9a-f]{12,}\b(?<![.\d]{13})|pytest-\d+", "", text)
    numbers = np.array(re.findall(r"\d+(?:\.\d+)?(?:e[+-]?\d{1,2}\b)?", text), dtype=float)
    near = np.abs(numbers[:, None] - secrets).min(axis=1) < 1
    return [*numbers[near], *re.findall(PHRASE, text)]


def invoke(line, *more):
    words = shlex.split(line)
    jobs = (
        ["--jobs", "1", "--starts", "40"]
        if any(option.name == "jobs" for option in cli.commands[words[0]].params)
        else []
    )
    return CliRunner().invoke(cli, [*words, *jobs, *more], catch_exceptions=False)


def written(folder):
    """The text of each file that a command made."""
    paths = (path for path in folder.rglob("*") if path.is_file() and path.suffix not in (".png", ".toys"))
    return {path: text_of(path) for path in paths if path.suffix != ".yaml"}


def text_of(path):
    if path.suffix != ".nc":
        return path.read_text(errors="replace")
    with h5netcdf.File(path) as file:
        group = file["posterior"]
        return f"{dict(group.attrs)} {[group[name][:].tolist() for name in ('mu', 'r')]}"


def test_every_command_with_every_output_is_tried():
    lines = [shlex.split(line) for line in (*SHOWN, *REFUSED)]
    for name in cli.commands.keys() - NO_MODEL:
        words = {word for line in lines if line[0] == name for word in line}
        assert name in words
        for option in cli.commands[name].params:
            if isinstance(option, click.Option) and option.metavar in ("FILE", "DIR") and option.name != "catalogues":
                assert words & set(option.opts), (name, option.opts)
            if option.name in ("view", "views", "form", "method") and name != "plot":
                assert words >= set(option.type.choices), (name, option.opts)


def test_every_method_and_function_is_tried():
    methods = {name for name, _ in inspect.getmembers(combiner.Combination, inspect.isfunction) if name[0] != "_"}
    functions = {name for name in combiner.__all__ if inspect.isfunction(getattr(combiner, name))}
    assert methods - BY_COMMAND <= {*CALLS, *REFUSED_CALLS}
    assert functions <= BY_COMMAND | NO_MODEL


@pytest.mark.slow
@pytest.mark.parametrize("line", SHOWN)
def test_a_command_says_that_it_is_blind_and_shows_no_secret(line, folder, secrets, figures):
    done = invoke(line)
    assert done.exit_code == 0, done.output
    assert "BLIND" in done.stderr and ("BLIND" in done.stdout or not done.stdout)
    files = written(folder)
    for text in (done.output, *files.values(), *figures):
        assert leaks(text, secrets) == []
    for path, text in files.items():
        assert "blind" in text.lower() or path.name in ("store.json", "outputs.json", "owner", "out.bib"), path
    assert all("'BLIND'" in figure for figure in figures)
    assert len(figures) >= line.count(".png")
    if (folder / "out.json").exists():
        assert list(combiner.load_result("out.json").blind) == ["mu"]


@pytest.mark.parametrize("line", REFUSED)
def test_a_command_that_would_give_the_offset_away_is_refused(line, folder, secrets):
    done = invoke(line)
    assert done.exit_code == 2
    assert re.search("the offset|true value|are withheld", done.stderr), done.stderr
    assert leaks(done.output, secrets) == []
    assert not list(folder.glob("out*"))


def everything_of(made):
    """All that an object shows through its own methods."""
    if isinstance(made, list):
        return " ".join(map(everything_of, made))
    texts = [repr(made), getattr(made, "_repr_html_", str)()]
    if isinstance(made, combiner.Result):
        assert "BLIND" in texts[0] and list(made.blind) == ["mu"]
        texts += [made.to_json(), repr(vars(pickle.loads(pickle.dumps(made))))]
        if hasattr(made, "to_frame"):
            texts.append(made.to_frame().to_csv())
            assert "blind" in texts[-1]
    return " ".join(texts)


@pytest.mark.slow
@pytest.mark.parametrize("name", CALLS)
def test_a_method_shows_no_secret(name, folder, secrets):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        text = everything_of(CALLS[name](combiner.load("both.yaml", jobs=1)))
    text += " ".join(str(warning.message) for warning in caught)
    assert leaks(text, secrets) == []
    assert "BLIND" in text or name == "theory"


@pytest.mark.parametrize("name", REFUSED_CALLS)
def test_a_method_that_would_give_the_offset_away_is_refused(name, folder):
    with pytest.raises(combiner.InputError, match="the offset"):
        REFUSED_CALLS[name](combiner.load("first.yaml"))


def test_an_analysis_that_nobody_allowed_is_refused(folder):
    @analysis()
    def novel(context):
        return context.model.values

    with pytest.raises(combiner.InputError, match="'novel' would reveal the offset"):
        novel(combiner.load("first.yaml")._context({}))


def test_a_diff_of_central_values_alone_shows_its_shift(folder):
    old, new = (combiner.load(name, "known.yaml", jobs=1) for name in ("first.yaml", "later/first.yaml"))
    true = combiner.diff(*(combiner.load(version, unblind=True) for version in (old, new)), "mu", jobs=1)
    assert combiner.diff(old, new, "mu").shift == pytest.approx(true.shift, abs=1e-5)


def mixed(value, error=3, phrase=PHRASE, known=(("b", 4),), **keys):
    """A new measurement of `mu`, and known ones at 7300."""

    def paper(name, value, error, **keys):
        own = {
            "x": {"value": value, "errors": {"stat": error}, "theory": "mu"},
            "y": {"value": f"1 +- {error}", "theory": "r"},
        }
        return combiner.Measurement(name, parameters={"mu": {}, "r": {}}, observables=own, experiment=name, **keys)

    new = [paper("a", value, error, blind={"mu": phrase})] if value else []
    return combiner.load(*new, *(paper(name, 7300, size) for name, size in known), jobs=1, starts=40, **keys)


CHECKS = {
    "compatibility": lambda value: mixed(value).compatibility("mu"),
    "second variable": lambda value: mixed(value).compatibility(["r", "mu"]),
    "impact": lambda value: mixed(value, known=(("b", 4), ("c", 12))).impact("mu"),
    "new added": lambda value: combiner.diff(mixed(None, known=(("b", 4), ("c", 12))), mixed(value), "mu"),
    "new removed": lambda value: combiner.diff(mixed(value), mixed(None), "mu"),
    "known added": lambda value: combiner.diff(mixed(value, known=()), mixed(value), "mu"),
    "error changed": lambda value: combiner.diff(mixed(value), mixed(value, 2), "mu"),
    "phrase changed": lambda value: combiner.diff(mixed(value + 1, phrase="other"), mixed(value, 2), "mu"),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", CHECKS)
def test_a_check_of_mixed_inputs_is_the_same_on_either_side_of_the_known_value(name, tmp_path):
    """So it holds no value, shifted or not, and no signed difference."""
    seen = []
    for value in (7310, 7290):
        CHECKS[name](value).save(tmp_path / "check.json")
        result = combiner.load_result(tmp_path / "check.json")
        text = f"{everything_of(result)} {contents(result.plot())}"
        assert "values-withheld" not in result.warning_codes and "withheld" in repr(result)
        text = re.sub(r"\b[0-9a-f]{64}\b|0x\w+", "", text)
        seen.append(np.array(re.findall(r"-?\d+(?:\.\d+)?(?:e[+-]?\d{1,2}\b)?", text), dtype=float))
    assert seen[0] == pytest.approx(seen[1], abs=2e-3)


@pytest.mark.slow
def test_checks_of_mixed_inputs_give_the_true_tension_and_errors():
    tension = CHECKS["compatibility"](7310)
    assert tension.sigma == pytest.approx(2, abs=1e-4)
    assert tension.to_frame()["error_up"].tolist() == pytest.approx([3, 4], abs=1e-3)
    assert CHECKS["second variable"](7310).groups["a"].result.value == pytest.approx(1)
    ratios = [omission.width_ratio for omission in mixed(7310).impact("mu").omissions]
    assert ratios == pytest.approx([4 / 2.4, 3 / 2.4], abs=1e-3)
    steps = CHECKS["new added"](7310).steps
    assert [step.label for step in steps] == ["removed c", "added a"]
    assert [step.error_shift for step in steps] == pytest.approx([4 - 12 / 10**0.5, 2.4 - 4], abs=1e-3)
    assert combiner.diff(mixed(None), mixed(7310), "r").new.half_width == pytest.approx(2.4, abs=1e-3)


def test_the_likelihood_is_that_of_the_shifted_values(folder):
    combination = combiner.load("both.yaml", jobs=1)
    fit = combination.fit()
    with pytest.warns(UserWarning, match="BLIND"):
        likelihood = combination.likelihood()
    assert likelihood({name: entry.value for name, entry in fit.parameters.items()}) == pytest.approx(fit.chi2)


def test_a_measurement_prints_no_value_and_no_phrase(secrets):
    observables = {"x": {"value": TRUE, "errors": {"stat": 1}, "theory": "mu"}}
    mine = combiner.Measurement("mine", parameters={"mu": {}}, observables=observables, blind={"mu": PHRASE})
    assert leaks(everything_of(mine), secrets) == []


@pytest.mark.parametrize(
    "line",
    [
        "fit both.yaml --derive same --intervals",
        "scan first.yaml --var mu --points 3 --toys 20",
        "table both.yaml --show inputs",
        "predict both.yaml --observable direct",
        "show first.yaml",
        "reproduce both.yaml",
    ],
)
def test_unblinded_results_are_those_of_the_plain_file(line, home, secrets, monkeypatch):
    results = []
    for name, more in (("blind", ["--unblind"]), ("plain", [])):
        monkeypatch.chdir(home / name)
        text = invoke(line, "--json", "-", *more).stdout.replace(str(Path.cwd()), "")
        assert leaks(text, secrets), "the search for secrets finds them where they are"
        results.append(json.loads(text) | {"options": None})
    assert results[0] == results[1]


def test_a_store_is_blind_or_not(folder):
    line = "scan first.yaml --var r --at 0.2 --toys 10"
    for store, first, second in (("a", [], ["--unblind"]), ("b", ["--unblind"], [])):
        assert invoke(line, "--store", store, *first).exit_code == 0
        assert "the inputs differ" in invoke(line, "--store", store, *second).stderr
    assert "the inputs differ" in invoke("merge a b -o c").stderr
