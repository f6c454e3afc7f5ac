import pytest

import combiner
from combiner.render.numbers import quote, quote_fraction, rounded


@pytest.mark.parametrize(
    ("arguments", "text"),
    [
        ((1.0, 0.2, 0.2), "1.00 ± 0.20"),
        ((65.44, 3.81, 4.23), "65.4 +3.8 -4.2"),
        ((-0.001, 0.2, 0.2), "0.00 ± 0.20"),
        ((0.5, 0.0996, 0.0996), "0.50 ± 0.10"),
        ((144.68, 9.69, 35.47, "degrees"), "(144.7 +9.7 -35.5) degrees"),
        ((9123, 456, 456), "9120 ± 460"),
        ((3.897e-9, 4.4e-10, 4.4e-10), "(3.90 ± 0.44)e-9"),
        ((3.897e9, 4.4e8, 4.4e8, "eV"), "(3.90 ± 0.44)e9 eV"),
        ((1.0, None, 0.5), "1.00 +inf -0.50"),
        ((0.0, 0.62, 0.0), "0.00 +0.62 -0"),
    ],
)
def test_two_digits_on_the_smaller_error(arguments, text):
    assert quote(*arguments) == text


def test_a_fraction_of_toys_has_no_power_of_ten():
    assert quote_fraction(0.0, 5e-4) == "0.00000 ± 0.00050"
    assert quote_fraction(2e-5, 1.4e-5) == "0.000020 ± 0.000014"
    assert quote_fraction(0.324, 0.0104) == "0.324 ± 0.010"


def test_a_limit_keeps_the_digits_that_set_it_apart_from_the_lower_limit():
    observables, parameters = {"x": {"value": "1.0002 ± 0.001", "theory": "a"}}, {"a": {"limits": [1, None]}}
    combination = combiner.load(combiner.Measurement("m", parameters=parameters, observables=observables))
    limit = combination.limit("a", toys=200)
    text = f"< {limit.observed.value:.5f}"
    assert text in str(limit)
    assert text in limit.plot().axes[0].get_title("right")
    assert text in [own.get_text() for own in combiner.plot(limit, forest=True).axes[0].texts]


@pytest.mark.slow
def test_a_value_far_larger_than_its_error_keeps_its_digits(tmp_path):
    curve = {"table": [[5279.341 + x / 100, x**2] for x in range(-5, 6)], "holds": "chi2", "theory": "a"}
    observables = {"x": curve, "y": {"value": "1 ± 0.1", "theory": "b"}}
    mine = combiner.Measurement("m", parameters={"a": {}, "b": {}}, observables=observables, experiment="Mine")
    mine.save(tmp_path / "m.yaml")
    combination = combiner.load(mine)
    assert "5279.341" in str(combination.table("inputs"))
    assert "5279.291" in str(combiner.describe(tmp_path / "m.yaml"))
    assert str(combination.scan("a", "b", points=5, by="experiment")).count("5279.341") == 2
    assert "Joint mode: a = 5279.3" in str(combination.sample("a", "b", ess=100, draws=1000))
    assert "5279.35" in combination.scan("a", at=[5279.35, 5279.36], toys=5).plot_control().axes[0].get_title()


@pytest.mark.slow
def test_the_rydberg_constant_keeps_its_digits(gaussian):
    path = gaussian(10973731.568157, 1e-5, declaration="{unit: 1/m, limits: [10973731.5681, null]}")
    combination = combiner.load(path)
    assert combination.fit().parameters["mu"].error == pytest.approx(1e-5, rel=1e-4)
    weights = combiner.load(path, gaussian(10973731.56816, 2e-5, "n.yaml")).impact("mu").weights
    assert weights == pytest.approx({"m:x": 0.8, "n:x": 0.2}, rel=1e-4)
    scan = combination.scan("mu", at=[10973731.56814, 10973731.56817])
    assert all(f"\n{value} " in str(scan) for value in scan.grid[0])
    ax = scan.plot().axes[0]
    assert ax.get_xlabel() == "mu − 10973731.5681 [$10^{-5}$ 1/m]"
    assert ax.xaxis.get_major_formatter()(10973731.568155) == "5.5"
    limit = str(combination.limit("mu", at=[10973731.56817, 10973731.56818], toys=5))
    assert "mu = 10973731.5681\n" in limit and "10973731.56818 " in limit
    held = combiner.load(path, fix={"mu": 10973731.568157}).fit()
    for shown in (held, held.table(), combination.table("inputs"), combiner.describe(path)):
        assert "10973731.568157" in str(shown)
    assert rounded(1.00115965218059, 1.3e-13) == "1.00115965218059"
