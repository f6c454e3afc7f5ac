"""Saved results side by side."""

import pytest

import combiner

PAPER = """
    title: A $5 paper
    parameters: {mu: {latex: '\\mu'}, nu: {}}
    observables:
      x: {value: 10, errors: {stat: 2}, theory: mu}
      y: {value: 1, errors: {stat: 1}, theory: nu}
    published: {mu: 11 ± 3 ± 4}
"""


def bars(figure):
    """The ends of the thick bars, from the top."""
    thick = [line for line in figure.axes[0].lines if line.get_linewidth() > 3]
    return [pytest.approx(list(line.get_xdata()), abs=1e-3) for line in thick]


def texts(figure):
    return [text.get_text() for text in figure.axes[0].texts]


@pytest.mark.slow
def test_each_method_has_a_row_and_the_published_value_follows_once(write, tmp_path):
    paper = combiner.load(write(PAPER))
    toys = paper.scan("mu", at=[6, 7, 8, 9, 10, 11, 12, 13, 14], toys=200, cl=0.6827)
    paper.fit().save(tmp_path / "fit.json")
    figure = combiner.plot(combiner.load_result(tmp_path / "fit.json"), toys, forest=True, published={"B": "9 +1 -2"})
    (piece,) = toys.plugin.intervals
    assert bars(figure) == [[8, 12], [8, 12], [piece.lower, piece.upper], [6, 16], [7, 10]]
    assert texts(figure)[1::2] == ["parabolic", "Prob", "Plugin", "published", "published"]
    assert [name.get_text() for name in figure.axes[0].get_yticklabels()] == [r"A \$5 paper", "B"]
    assert len(bars(combiner.plot(toys, forest=True, recorded=False))) == 2


def test_a_changed_combination_carries_no_published_value(write):
    assert not combiner.load(write(PAPER), fix={"nu": 0}).fit().published_intervals


def test_a_row_at_another_level_says_so(gaussian):
    combination = combiner.load(gaussian(0, 1))
    figure = combiner.plot(combination.scan("mu"), combination.scan("mu", cl=0.9), forest=True)
    assert bars(figure) == [[-1, 1], [-1.645, 1.645]] and texts(figure)[1::2] == ["Prob", "Prob, 90% CL"]


def test_angles_lie_in_one_turn(write):
    text = "parameters: {a: {unit: deg}}\nobservables: {x: {value: %d, errors: {stat: 5}, unit: deg, theory: a}}"
    fits = [combiner.load(write(text % value)).fit() for value in (2, 356)]
    assert bars(combiner.plot(*fits, forest=True)) == [[-3, 7], [-9, 1]]


@pytest.mark.parametrize(
    "options, words",
    [
        ({}, "share mu"),
        ({"variable": "rho"}, "no interval of rho"),
        ({"variable": "mu", "log": True}, "does not apply"),
        ({"variable": "mu", "published": {"B": "soon"}}, "cannot be read"),
    ],
)
def test_what_cannot_be_drawn_is_refused(write, options, words):
    with pytest.raises(combiner.InputError, match=words):
        combiner.plot(combiner.load(write(PAPER)).fit(), forest=True, **options)


def test_a_blind_result_stands_beside_no_true_value(write):
    plain = combiner.load(write(PAPER)).fit()
    blind = combiner.load(write(PAPER + "    blind: {mu: {phrase: words, scale: 100}}\n")).fit()
    assert not blind.published_intervals
    for results, options in (([blind, plain], {}), ([blind], {"published": {"B": "9 ± 1"}})):
        with pytest.raises(combiner.InputError, match="offset"):
            combiner.plot(*results, forest=True, variable="mu", **options)


def test_the_command_line(write, run, tmp_path):
    combiner.load(write(PAPER)).fit().save(tmp_path / "a.json")
    run("plot", "a.json", "--forest", "--var", "mu", "--published", "B=9 +- 1", "--label", "A", "-o", "a.svg")
    assert (tmp_path / "a.svg").read_text().count("<!-- published -->") == 2
