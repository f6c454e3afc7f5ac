"""Systematics that measurements share, against generalised least squares and the published top mass."""

from contextlib import nullcontext

import numpy as np
import pytest
from helpers import ROOT, ends

import combiner


@pytest.fixture
def combine(write):
    """Three measurements of x, with a stat error of 1 and these errors of the source JES."""

    def combine(rules, sizes=(1, 2, 3), more="", **options):
        for name, experiment, value, size in zip("abc", ["A", "A", "B"], [10, 12, 15], sizes, strict=True):
            entry = f"{{value: {value}, errors: {{stat: 1, JES: {size}}}, theory: x}}"
            write(f"experiment: {experiment}\nparameters: {{x: {{}}}}\nobservables: {{m: {entry}}}", f"{name}.yaml")
        lines = "".join(f"\n  - {rule}" for rule in rules)
        return combiner.load(
            write(f"measurements: [a.yaml, b.yaml, c.yaml]\ncorrelate:{lines}\n{more}", "all.yaml"), **options
        )

    return combine


CROSS = "cross_correlations: [{source: JES, rows: ['a:m'], columns: ['c:m'], matrix: [[0]]}]"


@pytest.mark.parametrize(
    ("rules", "sizes", "more", "rhos"),
    [
        (["{source: JES, rho: 1}"], (1, 2, 3), "", (1, 1, 1)),
        (["{source: JES, rho: 1, same: theory}"], (1, -2, 3), "", (1, 1, 1)),
        (["{source: JES, rho: 1, same: experiment}"], (1, 2, 3), "", (1, 0, 0)),
        (
            ["{source: JES, rho: 1}", "{source: JES, rho: 0.5, between: [experiment=B, experiment=A]}"],
            (1, 2, 3),
            "",
            (1, 0.5, 0.5),
        ),
        (["{source: JES, rho: 0.5}"], (-1, 2, 3), CROSS, (0.5, 0, 0.5)),
    ],
)
def test_rules_give_generalised_least_squares(combine, rules, sizes, more, rhos):
    rho = np.eye(3)
    rho[[0, 0, 1], [1, 2, 2]] = rho[[1, 2, 2], [0, 0, 1]] = rhos
    inverse = np.linalg.inv(np.eye(3) + rho * np.outer(sizes, sizes))
    weights, combination = inverse.sum(axis=0) / inverse.sum(), combine(rules, sizes, more)
    x = combination.fit().parameters["x"]
    assert (x.value, x.error) == pytest.approx((weights @ [10, 12, 15], inverse.sum() ** -0.5))
    assert list(combination.impact("x").weights.values()) == pytest.approx(weights, abs=1e-5)


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ("{source: JE, rho: 1}", "no measurement has the error source 'JE'. Did you mean 'JES'"),
        ("{source: JES, rho: 1, between: [experiment=A, experiment=C]}", "has experiment=C"),
        ("{source: JES, rho: 1, between: [c, c]}", "matches no two observables"),
        ("{source: JES, rho: 1, same: method}", "has the tag 'method'"),
        ("{source: JES, rho: -1}", "not positive definite"),
        ("{source: JES, rho: 2}", "less than or equal to 1"),
    ],
)
def test_a_bad_rule_gets_its_line_and_cause(combine, rule, words):
    with pytest.raises(combiner.InputError, match=f"all.yaml:3: .*{words}"):
        combine([rule])


def test_what_has_no_effect_is_named(combine):
    def codes(result):
        return [warning.code for warning in result.warnings]

    assert codes(combine(["{source: JES, rho: 1, same: experiment}"], without="b").fit()) == []
    assert "JES" in " ".join((checked := combine([], (1, -2, 3)).check()).warnings + checked.remarks)
    assert codes(combine(["{source: JES, rho: 0.5}"]).check()) == []


def test_the_world_top_mass_of_2014():
    combination = combiner.load(ROOT / "examples" / "top_mass" / "world_2014.yaml")
    fit, weights = combination.fit(), combination.impact("m_top").weights
    assert (fit.parameters["m_top"].value, fit.parameters["m_top"].error, fit.chi2) == pytest.approx(
        (173.332, 0.761, 4.330), abs=1e-3
    )
    expected = [0.348, -0.042, 0.055, 0.063, 0.104, 0.003, 0.159, -0.071, 0.275, 0.035, 0.071]
    assert list(weights.values()) == pytest.approx(expected, abs=1e-3)


def scaled(name, value, **entry):
    entry = {"value": value, "errors": {"stat": "10%", "norm": "20%"}, "theory": "x"} | entry
    return combiner.Measurement(name, parameters={"x": {}}, observables={"o": entry}, multiplicative=["norm"])


def test_peelles_puzzle():
    combination = combiner.load(scaled("a", 1.0), scaled("b", 1.5))
    scan = combination.scan("x")
    assert (scan.best[0], scan.chi2_min, scan.ndof) == pytest.approx((1.1538, 7.692, 1), abs=5e-4)
    # The ends are those of the factor 1 + 0.2 theta, which the positive one meets at theta = 0 and ±1.
    assert ends(scan.intervals) == pytest.approx([1.1538 - 0.2069, 1.1538 + 0.3030], abs=2e-3)
    impact = combination.impact("x")
    assert ([omission.measurement for omission in impact.omissions], list(impact.sources)) == (
        ["a", "b"],
        ["stat", "norm"],
    )
    alone = combiner.load(scaled("a", 1.0), scaled("b", 1.5), sources=["stat"]).fit()
    assert (list(alone.parameters), alone.parameters["x"].error) == (["x"], pytest.approx((100 + 1 / 0.15**2) ** -0.5))


def test_a_multiplicative_error_scales_a_count():
    count = scaled("a", None, count=1e8, errors={"norm": "20%"})
    assert ends(combiner.load(count).scan("x").intervals) == pytest.approx([1e8 / 1.2, 1e8 / 0.8], rel=1e-4)


def cross(first, second, rho):
    block = f"{{source: norm, rows: ['{first}:o'], columns: ['{second}:o'], matrix: [[{rho}]]}}"
    return f"cross_correlations: [{block}]"


@pytest.mark.parametrize(
    ("statement", "left_out"),
    [
        (cross("a", "b", 0.3), "a:o and b:o"),
        (cross("a", "b", 0), "a:o and b:o"),
        (cross("a", "c", 1), "a:o"),
        ("correlate: [{source: norm, rho: 1}]", "a:o and b:o"),
        (cross("c", "d", 1), None),
        ("correlate: [{source: norm, rho: 1, between: [c, d]}]", None),
    ],
)
def test_a_correlation_of_a_multiplicative_error_is_refused(write, statement, left_out):
    for value, name in enumerate("abcd", 10):
        entry = f"{{value: {value}, errors: {{stat: 1, norm: 2}}, theory: x}}"
        more = "multiplicative: [norm]" if name in "ab" else ""
        write(f"parameters: {{x: {{}}}}\nobservables: {{o: {entry}}}\n{more}", f"{name}.yaml")
    problems = combiner.check(
        write(f"measurements: [a.yaml, b.yaml, c.yaml, d.yaml]\n{statement}", "all.yaml")
    ).problems
    assert [(p.line, f"multiplicative in {left_out}," in p.cause) for p in problems] == (
        [(2, True)] if left_out else []
    )


@pytest.mark.parametrize("entry", [{"count": 12}, {"table": [[8, 4], [9, 1], [10, 0], [12, 4]], "holds": "chi2"}])
@pytest.mark.parametrize(("matrix", "ok"), [([[4, 3], [3, 9]], False), ([[4, 0], [0, 0]], True)])
def test_a_covariance_of_a_count_or_a_table_is_refused(entry, matrix, ok):
    observables = {"v": {"value": 10, "theory": "x"}, "n": {**entry, "theory": "x"}}
    keys = {"parameters": {"x": {"start": 10}}, "observables": observables, "covariances": {"syst": matrix}}
    with nullcontext() if ok else pytest.raises(combiner.InputError, match="cannot be applied to n"):
        assert combiner.load(combiner.Measurement("m", **keys)).fit().ndof == 1


def test_a_source_that_is_multiplicative_in_one_measurement_and_additive_in_another(write):
    text = "parameters: {mu: {}}\nobservables: {x: {value: %s, errors: {stat: 1, lumi: 0.5}, theory: mu}}\n"
    both = write(text % 10 + "multiplicative: [lumi]", "a.yaml"), write(text % 11, "b.yaml")
    (warning,) = combiner.check(*both).remarks
    assert "under 'multiplicative' in each" in warning and "'correlate'" not in warning
    with pytest.raises(combiner.InputError, match=r"multiplicative in a, so no rule.*in all of these"):
        combiner.load(write("measurements: [a.yaml, b.yaml]\ncorrelate: [{source: lumi, rho: 1}]", "c.yaml"))
