"""Limits, flat directions, seams, second solutions and bad requests, on models small enough to solve by hand."""

import math

import numpy as np
import pytest
from pytest import approx

import combiner
from combiner.profiles.line import Profile

ANGLE = "mu: {unit: deg, range: [0, 180]}"


@pytest.fixture
def combine(write):
    """combine(parameters, name=observables...) loads one file for each name.

    An observable is `(value, errors, theory)`, with more of its keys as a fourth entry. A text adds keys to the file.
    """

    def combine(parameters, options=None, **measurements):
        paths = []
        for name, entries in measurements.items():
            lines = [f"parameters: {{{parameters}}}", *(e for e in entries if isinstance(e, str)), "observables:"]
            for index, (value, errors, theory, *more) in enumerate(e for e in entries if not isinstance(e, str)):
                errors = errors if isinstance(errors, str) else f"stat: {errors}"
                keys = [f"value: {value}", f"errors: {{{errors}}}", f"theory: '{theory}'", *more]
                lines.append(f"  x{index}: {{{', '.join(keys)}}}")
            paths.append(write("\n".join(lines), f"{name}.yaml"))
        return combiner.load(*paths, starts=128, **options or {})

    return combine


def ends(result):
    return [result.headline.lower, result.value, result.headline.upper]


def omissions(impact):
    return {omission.measurement: omission for omission in impact.omissions}


def half_turn(degrees):
    """Two observables that give an angle to 2.9 degrees, up to a half turn."""
    angle = math.radians(2 * degrees)
    return [(math.cos(angle), 0.1, "cos(2*mu)"), (math.sin(angle), 0.1, "sin(2*mu)")]


def test_impact_says_what_is_left_undetermined(combine):
    combination = combine("mu: {}, nu: {}, z: {}", total=[(3, 1, "mu + nu")], aux=[(1, 1, "nu")], apart=[(5, 1, "z")])
    impact = combination.impact("mu")
    assert [(o.measurement, o.result.value is None) for o in impact.omissions] == [
        ("total", True),
        ("aux", True),
        ("apart", False),
    ]
    assert (impact.omissions[2].shift, impact.omissions[2].width_ratio) == (0, 1)
    assert repr(impact).count("undetermined") == 2


def test_a_flat_valley_has_no_shift_even_if_it_ends(combine):
    parameters = "mu: {limits: [0, null]}, nu: {limits: [0, null]}"
    impact = combine(parameters, product=[(6, 0.1, "mu*nu")], aux=[(2, 0.1, "nu")]).impact("mu")
    assert [(omission.result.value, omission.shift) for omission in impact.omissions] == [(None, None)] * 2


def test_impact_of_a_lone_measurement(combine):
    impact = combine("mu: {}", only=[(1, "stat: 3, syst: 4", "mu")]).impact("mu")
    assert impact.omissions[0].result.value is None
    assert [impact.sources[source].up for source in ("stat", "syst")] == approx([3, 4], rel=1e-4)


def test_an_undetermined_quantity_has_no_impacts(combine):
    with pytest.raises(combiner.FitError, match="do not determine mu"):
        combine("mu: {}, nu: {}", total=[(3, 1, "mu + nu")]).impact("mu")


def test_a_measurement_acts_through_a_correlation_alone(combine, write):
    combine("mu: {}", one=[(1, 1, "mu")], two=[(2, 1, "0")])
    cross = "[{source: stat, rows: ['one:x0'], columns: ['two:x0'], matrix: [[0.6]]}]"
    path = write(f"measurements: [one.yaml, two.yaml]\ncross_correlations: {cross}", "all.yaml")
    omission = omissions(combiner.load(path).impact("mu"))["two"]
    assert (omission.shift, omission.width_ratio) == approx((1.2, 1.25), rel=1e-4)
    assert combiner.load(path).graph().correlated == (("one", "two"),)


def test_impact_notices_a_jump_to_another_solution(combine):
    impact = combine("mu: {}", square=[(4, 0.4, "mu^2")], plus=[(2, 1, "mu")], minus=[(-2, 1.5, "mu")]).impact("mu")
    found = omissions(impact)
    assert found["plus"].other_solution and found["plus"].result.value == approx(-2)
    assert not found["minus"].other_solution
    assert any("Without plus, the best fit moves to a different minimum" in remark for remark in impact.remarks)


@pytest.mark.parametrize("sign", [1, -1])
def test_of_equally_good_solutions_the_nearest_is_quoted(combine, sign):
    impact = combine("mu: {}", square=[(4, 0.4, "mu^2")], side=[(2 * sign, 1, "mu")]).impact("mu")
    side = omissions(impact)["side"]
    assert side.shift == approx(0, abs=1e-4) and not side.other_solution
    assert [piece.best for piece in side.result.pieces] == approx([2 * sign, -2 * sign], abs=1e-4)


@pytest.mark.parametrize(
    ("declaration", "first", "second"),
    [
        (ANGLE, half_turn(176), half_turn(6)),
        ("mu: {unit: deg}", [(356, 10, "mu", "unit: deg")], [(6, 10, "mu", "unit: deg")]),
    ],
)
def test_angles_are_compared_across_the_seam(combine, declaration, first, second):
    combination = combine(declaration, first=first, second=second)
    assert {o.measurement: o.shift for o in combination.impact("mu").omissions} == approx(
        {"first": 5, "second": -5}, abs=1e-3
    )
    result = combination.compatibility("mu", "measurement")
    assert [group.result.value for group in result.groups.values()] == approx([-4, 6], abs=1e-3)
    assert all(len(group.result.pieces) == 1 for group in result.groups.values())
    assert result.sigma < 2.5


def test_a_half_turn_between_groups_is_a_tension_where_they_share_a_phase(combine):
    def cartesian(mu, error):
        angles = {"delta + mu": 100 + mu, "delta - mu": 100 - mu}
        return [
            (f(math.radians(a)), error, f"{f.__name__}({t})") for t, a in angles.items() for f in (math.cos, math.sin)
        ]

    result = combine(
        f"{ANGLE}, delta: {{unit: deg}}", first=cartesian(60, 0.1), second=cartesian(240, 0.2)
    ).compatibility("mu", "measurement")
    assert result.delta_chi2 == approx(2 * (2 / 0.2) ** 2, abs=1e-3)
    assert abs(result.groups["first"].result.value - result.groups["second"].result.value) == approx(180, abs=1e-3)


def test_a_negative_variance_is_signed_and_the_parts_still_add_up(combine):
    matrix = "correlations: {syst: [[1, -0.9, -0.9], [1, -0.9], [1]]}"
    impact = combine("mu: {}", only=[*[(0, "stat: 2, syst: 1", "mu")] * 3, matrix]).impact("mu")
    assert impact.sources["stat"].up == approx(math.sqrt(12 / 9), rel=1e-4)
    assert impact.sources["syst"].up == approx(-math.sqrt(2.4 / 9), rel=1e-4)
    assert impact.full.half_width == approx(math.sqrt(9.6 / 9), rel=1e-4)
    assert any("syst is negative" in remark for remark in impact.remarks)


def test_the_split_keeps_asymmetric_errors_on_their_sides(combine):
    errors = "stat: [+3, -5], syst: [+4, -12]"
    sources = combine("mu: {}", {"asymmetric": "split"}, only=[(0, errors, "mu")]).impact("mu").sources
    assert [size for part in sources.values() for size in (part.up, part.down)] == approx([3, 5, 4, 12], rel=1e-4)


def test_the_split_at_the_variables_own_limit(combine):
    impact = combine("mu: {limits: [0, null]}", only=[(-0.5, "stat: 0.6, syst: 0.8", "mu")]).impact("mu")
    reach = math.sqrt(1.25) - 0.5
    sizes = [size for part in impact.sources.values() for size in (part.up, part.down)]
    assert sizes == approx([0.6 * reach, 0, 0.8 * reach, 0], abs=1e-4)
    assert any("limit" in remark for remark in impact.remarks)


def test_a_nuisance_at_its_limit_adds_to_one_side_only(combine):
    combination = combine("mu: {}, nu: {limits: [0, null]}", total=[(1, 3, "mu + nu")], aux=[(0, "syst: 4", "nu")])
    sources = combination.impact("mu").sources
    assert [size for part in sources.values() for size in (part.up, part.down)] == approx([3, 3, 0, 4], abs=1e-3)


def test_a_group_that_does_not_constrain_the_parameter_adds_no_degree_of_freedom(combine):
    combination = combine("mu: {}, nu: {}", a=[(0, 1, "mu")], b=[(2, 1, "mu")], c=[(9, 1, "mu + nu")])
    result = combination.compatibility("mu", "measurement")
    assert (result.ndof, result.sigma, result.groups["c"].result.value) == (1, approx(math.sqrt(2)), None)
    assert any("1 of the 2 differences" in remark for remark in result.remarks)
    alone = combination.compatibility("mu", {"known": ["a", "b"], "loose": "c"})
    assert (alone.ndof, alone.sigma, alone.p_value) == (0, None, None)


def test_a_difference_counts_although_neither_value_is_determined(combine):
    result = combine("mu: {}, nu: {}", a=[(0, 1, "mu + nu")], b=[(2, 1, "mu + nu")]).compatibility("mu", "measurement")
    assert (result.ndof, result.sigma, result.common.value) == (1, approx(math.sqrt(2)), None)


def test_a_huge_tension_stays_finite(combine):
    combination = combine("mu: {}", a=[(0, 1, "mu")], b=[(100, 1, "mu")], c=[(-100, 1, "mu")])
    result = combination.compatibility("mu", "measurement")
    assert (result.p_value, result.sigma) == (0, approx(math.sqrt(20000), abs=0.1))


def test_groups_are_checked(combine, tmp_path):
    combination = combine("mu: {}, z: {}", a1=[(0, 1, "mu")], a2=[(1, 1, "mu")], b=[(2, 1, "mu")], c=[(5, 1, "z")])
    result = combination.compatibility("mu", {"A": ["a1", tmp_path / "a2.yaml"], "Z": "c"})
    assert {name: group.measurements for name, group in result.groups.items()} == {"A": ("a1", "a2"), "others": ("b",)}
    assert "'Z'" in result.remarks[-2] and "'others': b" in result.remarks[-1]
    for name, groups, message in [
        ("mu", {"A": "a*", "B": "*2"}, "a2 is in the groups 'A' and 'B'"),
        ("mu", {"A": "d*"}, "matches no measurement"),
        ("mu", {"A": "*"}, "in one group"),
        ("mu", {"others": "b"}, "is taken"),
        ("mu", "year", "has the tag .year."),
        ("mu", ["a1"], "not a way to group"),
        ("z", "experiment", "only c depends on z"),
    ]:
        with pytest.raises(combiner.InputError, match=message):
            combination.compatibility(name, groups)


def test_a_region_holds_for_every_group(combine):
    combination = combine("mu: {}", {"within": {"mu": (-5, 0)}}, a=[(4, 0.4, "mu^2")], b=[(9, 0.6, "mu^2")])
    result = combination.compatibility("mu", "measurement")
    assert [group.result.value for group in result.groups.values()] == approx([-2, -3])
    assert "LOCAL" in repr(result)


@pytest.mark.slow
def test_a_projection_says_so_in_every_result(combine):
    combination = combine("mu: {}", a=[(0, 1, "mu")], b=[(2, 1, "mu")])
    future = combination.projected(luminosity={"a": 3})
    results = [future.fit(), future.scan("mu"), future.impact("mu"), future.graph(), combination.project("mu")]
    for result in results:
        assert result.title.startswith("Projection") and "not a measurement" in str(result) and not result.warnings
    assert (results[1].headline.lower, results[1].headline.upper) == approx((0.5, 1.5), abs=1e-4)
    assert combination.fit().chi2 == approx(2)
    for result in (results[2], future.compatibility("mu", "measurement"), future.predict("a:x0")):
        assert any("Projection" in ax.get_title("right") for ax in result.plot().axes)


def test_projections_are_checked(combine):
    matrix = "correlations: {syst: [[1, -0.9, -0.9], [1, -0.9], [1]]}"
    parameters = "mu: {limits: [0, 9]}"
    combination = combine(parameters, a=[*[(1, "stat: 2, syst: 1", "mu")] * 3, matrix], b=[(1, "total: 1", "mu")])
    assert "luminosity={'b:total': N}" in combination.project("mu", luminosity={"*": 2}).remarks[-1]
    assert "source-missing" not in combination.project("mu", luminosity={"*": 2, "b:total": 1}).warning_codes
    for asked, message in [
        ({"luminosity": {"a": 100}}, "with the scaled errors, the total correlation matrix is not positive"),
        ({"luminosity": {"a": 0}}, "positive"),
        ({"luminosity": {"b": 2}}, "has the error source 'stat'"),
        ({"scale": {"a:sist": 2}}, "Did you mean 'syst'"),
        ({"scale": {"a": -1}}, "positive"),
        ({"scale": {"a": math.nan}}, "a: "),
        ({"scale": {"b": 0}}, "b:x0 is zero"),
        ({"at": {"mu": 10}}, "outside its limits"),
        ({"at": {"nu": 1}}, "nu"),
    ]:
        with pytest.raises(combiner.InputError, match=message):
            combination.project("mu", **asked)


def test_what_the_others_say_nothing_about_is_not_predicted(combine):
    combination = combine("mu: {}, nu: {}", a=[(1, 1, "mu")], b=[(5, 1, "mu + nu")])
    for key in ("a:x0", "b:x0"):
        result = combination.predict(key)
        assert (result.predicted.value, result.sigma) == (None, None)
    with pytest.raises(combiner.InputError, match="Name one of a:x0 and b:x0"):
        combination.predict("x0")
    with pytest.raises(combiner.InputError, match="not an observable"):
        combination.predict("a:y")


def test_a_prediction_can_be_bounded_by_the_theory_alone(combine):
    combination = combine("r: {}, phase: {unit: deg}", size=[(2, 0.3, "r")], wave=[(3.5, 0.4, "r*cos(phase)")])
    result = combination.predict("wave:x0")
    (piece,) = result.predicted.pieces
    assert result.predicted.value is None and (piece.lower, piece.upper) == approx((-2.3, 2.3), abs=2e-3)
    assert "[-2.3, 2.3]" in repr(result)
    assert result.sigma == approx(3, abs=1e-4)


def test_a_constant_theory_is_predicted_exactly(combine):
    result = combine("mu: {}, nu: {}", {"fix": {"mu": 2}}, a=[(5, 1.5, "mu"), (0, 1, "nu")]).predict("x0")
    assert (ends(result.predicted), result.sigma) == ([2, 2, 2], approx(2))


def test_an_angle_is_predicted_across_the_seam(combine):
    combination = combine("mu: {unit: deg}", a=[(355, 3, "mu", "unit: deg")], b=[(5, 4, "mu", "unit: deg")])
    result = combination.predict("b:x0")
    assert ends(result.predicted) == approx([-8, -5, -2], abs=1e-3)
    assert ends(result.difference) == approx([5, 10, 15], abs=1e-3)


def test_a_normalised_bin_is_predicted_from_the_shape_of_the_rest(combine):
    """The two lower bins are in the ratio that p = 0.2 gives, so the last must be 0.4, whatever it was measured as."""
    fractions = np.array([0.5 / 3, 1 / 3, 0.5])
    covariance = (np.diag(fractions) - np.outer(fractions, fractions)) / 1000
    bins = [(value, "", theory) for value, theory in zip(fractions, ["p", "0.4", "0.6 - p"], strict=True)]
    extras = [f"covariances: {{stat: {covariance.tolist()}}}", "normalised: [[x0, x1, x2]]"]
    combination = combine("p: {range: [0, 0.6]}", spectrum=[*bins, *extras])
    result = combination.predict("x2")
    assert result.normalised and result.predicted.value == approx(0.4, abs=1e-5)
    assert result.delta_chi2 == approx(combination.fit().chi2) and result.sigma > 4


def test_every_interval_from_fits_that_did_not_converge_fails(write, monkeypatch):
    path = write("""
        parameters: {mu: {}}
        observables: {x: {value: 1 ± 0.2, theory: mu}}
        published: {mu: {value: 1, errors: {total: 0.2}}}
    """)
    monkeypatch.setattr(Profile, "unconverged", 1)
    for result in (combiner.load(path).fit(intervals=True), combiner.load(path).impact("mu"), combiner.reproduce(path)):
        assert "profile-not-converged" in result.warning_codes and not result.is_valid, result.kind


def test_groups_that_only_bound_a_parameter_have_no_more_ndof_than_the_common_fit(write):
    path = write("""
        parameters: {x: {range: [-1, 1]}, y: {range: [0, 1]}}
        observables:
          a: {value: 0.50 ± 0.02, theory: sqrt(x**2 + y**2), tags: {ring: a}}
          b: {value: 0.81 ± 0.02, theory: sqrt((1 - x)**2 + y**2), tags: {ring: b}}
          c: {value: 1.30 ± 0.02, theory: sqrt((1 + x)**2 + y**2), tags: {ring: c}}
    """)
    combination = combiner.load(path)
    result = combination.compatibility("x", by="ring")
    assert result.ndof == 1 and result.delta_chi2 == pytest.approx(combination.fit().chi2, abs=1e-3)
