"""Tabulated likelihoods, against the Gaussians and other closed forms that they tabulate."""

import numpy as np
import pytest
import uproot
from helpers import TWO_SIGMA, ends
from scipy import stats

import combiner

X, Y = np.linspace(-5.3, 7.1, 63), np.linspace(-9, 14, 47)
INVERSE = np.linalg.inv([[1, 1.2], [1.2, 4]])


def holding(holds, chi2, axes=1):
    values = {"chi2": chi2 + 6, "nll": chi2 / 2 - 80, "likelihood": 3 * np.exp(-chi2 / 2)}
    return stats.chi2.sf(chi2, axes) if holds == "p_value" else values[holds]


def correlated(x, y):
    offsets = np.stack(np.meshgrid(x - 1, y - 2, indexing="ij"), axis=-1)
    return np.einsum("...i,ij,...j", offsets, INVERSE, offsets)


def as_matrix(x, y, z):
    return "\n".join(
        ["x\\y," + ",".join(map(str, y)), *(",".join(map(str, [a, *row])) for a, row in zip(x, z, strict=True))]
    )


def as_columns(*columns):
    return "\n".join(" ".join(map(str, row)) for row in zip(*(np.ravel(column) for column in columns), strict=True))


@pytest.fixture
def table(write):
    def table(text, holds="chi2", theory="x", parameters="{x: {}}", more="", name="t.csv", **options):
        if text is not None:
            write(text, name)
        entry = f"{{table: '{name}', holds: {holds}, theory: {theory}{more}}}"
        return combiner.load(write(f"parameters: {parameters}\nobservables:\n  t: {entry}\n"), **options)

    return table


def codes(result):
    return [warning.code for warning in result.warnings]


@pytest.mark.parametrize("holds", ["chi2", "nll", "likelihood", "p_value"])
def test_a_gaussian_curve_gives_the_fit_intervals_and_toys_of_the_gaussian(table, gaussian, holds):
    combination = table(as_columns(X, holding(holds, (X - 1) ** 2)), holds, "mu", "{mu: {limits: [0, null]}}")
    fit = combination.fit()
    assert (fit.chi2, fit.ndof, fit.warnings) == (pytest.approx(0, abs=1e-9), 0, ())
    assert (fit.parameters["mu"].value, fit.parameters["mu"].error) == pytest.approx((1, 1), abs=1e-5)
    plain = combiner.load(gaussian(1, 1, "g.yaml", "{limits: [0, null]}"))
    ours, theirs = (own.scan("mu", at=[0.2, 2, 3], toys=500) for own in (combination, plain))
    assert ends(ours.intervals, TWO_SIGMA) == pytest.approx([0, 3], abs=1e-4)
    assert ours.plugin.p_value == pytest.approx(theirs.plugin.p_value, abs=1.5 / 500)
    assert any("In toys, the table m:t is taken to be Gaussian" in remark for remark in ours.remarks)


@pytest.mark.parametrize("holds", ["chi2", "nll", "likelihood", "p_value"])
def test_a_gaussian_map_gives_the_fit_intervals_and_toys_of_the_gaussian(table, holds):
    combination = table(as_matrix(X, Y, holding(holds, correlated(X, Y), 2)), holds, "[x, y]", "{x: {}, y: {}}")
    fit = combination.fit()
    assert (fit.chi2, fit.observables, fit.warnings) == (pytest.approx(0, abs=1e-9), 2, ())
    assert fit.covariance == pytest.approx(np.linalg.inv(INVERSE), rel=1e-4)
    scan = combination.scan("y", at=[0, 5], toys=1000)
    assert ends(scan.intervals) == pytest.approx([0, 4], abs=1e-4)
    assert (np.abs(scan.plugin.p_value - scan.p_value) < 4 * scan.plugin.error).all()


@pytest.mark.slow
def test_every_layout_is_the_same_table(table, tmp_path):
    z, (x, y) = correlated(X, Y), np.meshgrid(X, Y, indexing="ij")
    with uproot.recreate(tmp_path / "t.root") as file:
        file["map"] = (z, *(np.append(a - (a[1] - a[0]) / 2, a[-1] + (a[1] - a[0]) / 2) for a in (X, Y)))
    texts = [
        as_matrix(X, Y, z),
        as_matrix(X[::-1], Y, z[::-1]).replace(",", "\t"),
        "A title\nx y z\n" + as_columns(x, y, z),
        as_columns(x.T, y.T, z.T),
    ]
    options = {"theory": "[x, y]", "parameters": "{x: {}, y: {}}"}
    combinations = [*(table(text, **options) for text in texts), table(None, name="t.root:map", **options)]
    assert [c.likelihood()([0.3, -1.1]) for c in combinations] == pytest.approx([correlated(0.3, -1.1).item()] * 5)
    assert len({combination.model.digest for combination in combinations[:4]}) == 1
    assert table(as_matrix(X, Y, z + 0.01 * np.abs(x)), **options).model.digest != combinations[0].model.digest


def test_a_root_histogram_and_its_faults(table, tmp_path):
    edges = np.linspace(-4, 6, 41)
    with uproot.recreate(tmp_path / "t.root") as file:
        file["curve"] = (((edges[1:] + edges[:-1]) / 2 - 1) ** 2, edges)
    assert ends(table(None, name="t.root:curve").scan("x").intervals) == pytest.approx([0, 2], abs=1e-4)
    with pytest.raises(combiner.InputError, match="Did you mean 'curve'"):
        table(None, name="t.root:curv")
    with pytest.raises(combiner.InputError, match="there is no file missing"):
        table(None, name="missing.root:curve")


def test_a_coarse_skewed_curve_has_its_true_minimum(table):
    x = np.array([3, 5.5, 8, 11, 14, 17, 21, 25, 30])
    fit = table(as_columns(x, 2 * (x - 10 * np.log(x))), parameters="{x: {limits: [3, 30]}}").fit()
    assert fit.parameters["x"].value == pytest.approx(10, abs=0.01 * 10**0.5)


def test_a_curve_with_two_minima(table):
    x = np.linspace(-2, 2, 81)
    scan = table(as_columns(x, ((x**2 - 1) / 0.2) ** 2)).scan("x")
    assert ends(scan.intervals) == pytest.approx([-(1.2**0.5), -(0.8**0.5), 0.8**0.5, 1.2**0.5], abs=1e-4)


@pytest.mark.parametrize("nodes", [np.arange(0, 361, 5.0), np.arange(-177.5, 180, 5)])
def test_an_angle_wraps(table, nodes):
    combination = table(as_columns(nodes, 50 * (1 - np.cos(np.radians(nodes - 2)))), parameters="{x: {unit: deg}}")
    scan, half = combination.scan("x"), np.degrees(np.arccos(0.98))
    assert (ends(scan.intervals), scan.warnings) == (pytest.approx([2 - half, 2 + half], abs=1e-3), ())


def test_a_curve_of_gamma_repeats_after_180_degrees(table):
    nodes = np.arange(0, 180, 2.0)
    text = as_columns(nodes, 50 * (1 - np.cos(np.radians(2 * (nodes - 66)))))
    combination = table(text, parameters="{x: {unit: deg}}", more=", period: 180")
    assert combination.fit().ambiguities == (("x",),)
    assert combination.likelihood()([[246], [-24]]) == pytest.approx([0, 100], abs=1e-4)


def test_beyond_its_edge_a_table_rises_and_the_result_warns(table):
    x = np.linspace(-0.5, 4, 10)
    combination = table(as_columns(x, (x - 1) ** 2))
    assert (np.diff(combination.likelihood()(np.linspace(-0.5, -50, 99)[:, None])) > 0).all()
    assert "table-edge" in codes(combination.scan("x"))
    assert codes(combination.scan("x", cl=0.6827)) == []


def test_every_interval_that_passes_the_edge_of_a_table_warns(table):
    x = np.linspace(-0.5, 4, 10)
    combination = table(as_columns(x, (x - 1) ** 2))
    for cl, passes in ((0.6827, False), (0.9545, True)):
        for result in (
            combination.fit(intervals=True, cl=cl),
            combination.table(intervals=True, cl=cl),
            combination.impact("x", cl=cl),
            combination.project("x", cl=cl),
        ):
            assert ("table-edge" in result.warning_codes) == passes, result.kind


@pytest.mark.parametrize(("holds", "empty"), [("chi2", True), ("likelihood", False)])
def test_cells_that_hold_zero_are_excluded(table, holds, empty):
    chi2 = correlated(X, Y)
    fit = table(as_matrix(X, Y, np.where(chi2 > 20, 0, holding(holds, chi2))), holds, "[x, y]", "{x: {}, y: {}}").fit()
    assert [entry.value for entry in fit.parameters.values()] == pytest.approx([1, 2], abs=1e-4)
    assert (len(fit.solutions), "empty bin" in "".join(fit.remarks)) == (1, empty)


@pytest.mark.parametrize("seed", range(4))
def test_derivatives_agree_with_finite_differences(table, seed):
    rng = np.random.default_rng(seed)
    x, y = np.sort(rng.uniform(-3, 3, 17)), np.arange(0, 360, 20.0)
    z = np.add.outer(3 * x**2, 4 * np.cos(np.radians(y))) + rng.uniform(0, 0.3, (17, 18))
    text, theory = (
        (as_matrix(x, y, z), "[a*b, phi]") if seed % 2 else (as_columns(x, 3 * x**2 + x**3 / 2), "a*cos(phi)*b")
    )
    likelihood = table(text, theory=theory, parameters="{a: {}, b: {}, phi: {unit: deg}}").likelihood()
    points, steps = rng.uniform(-1, 1, (40, 1, 3)) * [2.5, 2.5, 500], 1e-6 * np.eye(3)
    differences = (likelihood(points + steps) - likelihood(points - steps)) / 2e-6
    assert likelihood.gradient(points[:, 0]) == pytest.approx(differences, rel=1e-5, abs=1e-5)


GOOD = ["-2 4", "-1 1", "0 0", "1 1", "2 4", "3 9"]


@pytest.mark.parametrize(
    ("line", "holds", "words"),
    [
        ("1", "chi2", "t.csv:4: this row of the table has 1 cell,"),
        ("#DIV/0! 1", "chi2", "t.csv:4: a point of the table has no finite place"),
        ("1 -1", "likelihood", "t.csv:4: the table has -1 here, but a likelihood"),
        ("1 1", "p_value", "t.csv:1: the table has 4 here, but a p-value"),
        ("1 1", "likelihood", "m.yaml:3: read as 'likelihood', the table has its best value at its edge"),
        ("1 1", "", "m.yaml:3: .*a table must say what it 'holds'"),
    ],
)
def test_a_bad_table_gets_its_file_line_and_cause(table, line, holds, words):
    with pytest.raises(combiner.InputError, match=words):
        table("\n".join([*GOOD[:3], line, *GOOD[4:]]), holds)


@pytest.mark.parametrize("first", ["-2 none yet", "#N/A 4", "-2"])
def test_a_bad_first_row_is_no_header(table, first):
    with pytest.raises(combiner.InputError, match=r"t.csv:2: "):
        table("\n".join(["x chi2", first, *GOOD[1:]]))


def test_a_map_with_too_many_nodes(table):
    options = {"theory": "[x, y]", "parameters": "{x: {}, y: {}}"}
    with pytest.raises(combiner.InputError, match="more than 400,000 nodes"):
        table(as_matrix(range(700), range(700), np.ones((700, 700), int)), **options)
