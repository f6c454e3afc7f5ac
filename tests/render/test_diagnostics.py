"""The diagnostics as commands, saved files, figures and DOT."""

import html
import json
import shutil
import subprocess
from xml.etree import ElementTree

import pytest
from matplotlib.text import Text

import combiner

AWKWARD = r'<b>50% & $x_1</b> "q" \N &amp; \\'


@pytest.fixture
def files(write):
    def measurement(name, experiment, value):
        observable = f"{{value: {value}, errors: {{stat: 0.6, syst: 0.8}}, theory: mu, unit: GeV}}"
        text = f"title: '{AWKWARD}'\nexperiment: '{experiment}'\nparameters: {{mu: {{unit: GeV}}}}\n"
        return write(f"{text}observables: {{{name}: {observable}}}\n", f"{name}.yaml")

    return measurement("first", AWKWARD, 10), measurement("second", "B", 12)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("method", "arguments", "expected"),
    [
        ("impact", ["mu"], ["12.0 ± 1.0", "+41.4%", "36.0%", "quadrature"]),
        ("compatibility", ["mu"], [AWKWARD, "Tension: 1.4 sigma"]),
        ("project", ["mu"], ["PROJECTION", "11.00 ± 0.71"]),
        ("predict", ["first"], ["12.0 ± 1.0", "-2.0 ± 1.4"]),
        ("graph", [], ["first, second"]),
    ],
)
def test_results_print_save_and_draw(files, tmp_path, method, arguments, expected):
    result = getattr(combiner.load(*files), method)(*arguments)
    assert [text for text in expected if text not in repr(result)] == []
    assert html.escape(AWKWARD) in result._repr_html_()
    result.save(tmp_path / "result.json")
    again = combiner.load_result(tmp_path / "result.json")
    assert (type(again), again.to_dict(), repr(again)) == (type(result), result.to_dict(), repr(result))
    figure = again.plot(corner="Preliminary")
    figure.canvas.draw()
    texts = [text.get_text() for text in figure.findobj(Text)]
    assert "Preliminary" in texts
    if method in ("compatibility", "graph"):
        assert AWKWARD.replace("$", r"\$") in map(str.strip, texts)
    if method == "project":
        assert any("Projection" in text for text in texts)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "path", "expected"),
    [
        (["impact", "--var", "mu", "--top", "1"], ["sources", "syst", "share_up"], 0.64),
        (["compatibility", "--var", "mu", "--group", "B+=f*", "--group", "B0=second.yaml"], ["delta_chi2"], 2),
        (
            ["project", "--var", "mu", "--luminosity", "*=4", "--scale", "*:syst=0.5", "--at", "mu=0"],
            ["projected", "headline", "upper"],
            0.5**1.5,
        ),
        (["predict", "--observable", "second:second"], ["predicted", "value"], 10),
        (["graph", "--dot", "graph.dot"], ["measurements", "first", "parameters", "mu"], 1),
    ],
)
def test_commands(files, run, tmp_path, arguments, path, expected):
    found = json.loads(run(*arguments, *files, "--json", "-", "--plot", "figure.png").stdout)
    for key in path:
        found = found[key]
    assert found == pytest.approx(expected, rel=1e-4)
    assert (tmp_path / "figure.png").read_bytes().startswith(b"\x89PNG")
    assert (tmp_path / "graph.dot").exists() == ("--dot" in arguments)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["impact", "--var", "mu", "--var", "nu"], "takes one --var"),
        (["compatibility", "--var", "mu", "--group", "first"], "needs a name"),
        (["graph", "--dot", "missing/graph.dot"], "cannot be written"),
    ],
)
def test_bad_options(files, run, arguments, message):
    assert message in run(*arguments, *files, status=2).stderr


def test_dot_escapes_text(files):
    assert r'label="<b>50% &amp; $x_1</b> \"q\" \\N &amp;amp; \\\\"' in combiner.load(files[0]).graph().to_dot()


@pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is not installed")
def test_graphviz_draws_text_as_typed(files):
    source = combiner.load(files[0]).graph().to_dot()
    svg = subprocess.run(["dot", "-Tsvg"], input=source, capture_output=True, text=True, check=True).stdout
    assert {text.text for text in ElementTree.fromstring(svg).findall(".//{*}text")} == {AWKWARD, "first", "mu"}
