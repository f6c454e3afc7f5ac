"""The offset of a blind parameter, and the inputs that cannot be blinded."""

import math
import pickle

import numpy as np
import pytest

import combiner

PHRASE = "tea at four"
OFFSET = 1447.4242227015566


def direct(value=5.0, error=0.1, declared=None, theory="mu", name="mine", **keys):
    observables = {"x": {"value": value, "errors": {"stat": error}, "theory": theory}}
    if keys.setdefault("blind", {"mu": PHRASE}) is False:
        del keys["blind"]
    return combiner.Measurement(name, parameters={"mu": declared or {}}, observables=observables, **keys)


def shift(*targets, name="mu", **options):
    blind, true = (combiner.load(*targets, unblind=unblind, jobs=1, **options).fit() for unblind in (False, True))
    assert blind.chi2 == pytest.approx(true.chi2, abs=1e-6)
    assert blind.parameters[name].error == pytest.approx(true.parameters[name].error, rel=1e-3)
    return blind.parameters[name].value - true.parameters[name].value


def test_the_offset_follows_from_the_phrase_and_not_from_the_data():
    offset = shift(direct())
    assert offset == pytest.approx(OFFSET, abs=1e-6)  # stores and saved results rely on the recipe
    assert shift(direct(-300, 20, name="other")) == pytest.approx(offset, abs=1e-4)
    assert shift(direct(declared={"aliases": ["m"]}, blind={"m": " tea  at four"})) == pytest.approx(offset, abs=1e-6)
    assert abs(shift(direct(blind={"mu": "tea at five"})) - offset) > 1


@pytest.mark.parametrize(
    ("value", "error", "declared", "entry", "scale"),
    [
        (3e-9, 4e-10, {"range": [0, 1e-8]}, PHRASE, 1e-7),
        (3e12, 4e10, {"start": 2e12}, PHRASE, 1e14),
        (3e-20, 4e-21, {}, {"phrase": PHRASE, "scale": 5e-19}, 5e-19),
        (3e-5, 2e-6, {}, PHRASE, 1000),
    ],
)
def test_the_offset_suits_any_scale(value, error, declared, entry, scale):
    mine = direct(value, error, declared, blind={"mu": entry})
    offset = shift(mine)
    assert scale <= abs(offset) <= 2 * scale
    piece = combiner.load(mine, jobs=1).scan("mu").headline
    assert (np.array([piece.lower, piece.upper]) - offset - value) / error == pytest.approx([-1, 1], abs=2e-3)


@pytest.mark.parametrize(("error", "words"), [(500, "too small to hide it"), (1e-9, "too large")])
def test_an_offset_that_does_not_suit_the_error_is_refused(error, words):
    with pytest.raises(combiner.InputError, match=f"{words}.*scale: "):
        combiner.load(direct(3 * error, error), jobs=1).fit()


@pytest.mark.parametrize(
    ("theory", "value", "declared"),
    [("exp(-mu)", 0.2, {}), ("1/mu", 4, {}), ("mu**2", 4, {"range": [-5, 0]}), ("cos(mu)", 0.3, {"range": [19, 21]})],
)
def test_the_search_finds_and_prefers_the_same_solution(theory, value, declared):
    entry = {"mu": {"phrase": PHRASE, "scale": 1000}}
    assert shift(direct(value, 0.01, declared, theory, blind=entry)) == pytest.approx(OFFSET, abs=1e-4)


@pytest.mark.parametrize("phrase", "abcd")
def test_an_angle_moves_alone_and_no_copy_shows_it(write, loaded, phrase):
    file = write(f"measurements: [belle/b_dk_kspipi_2012]\nblind: {{phi3: {phrase}}}\n")
    combination, true = combiner.load(file, jobs=1), loaded("belle/b_dk_kspipi_2012").fit().parameters
    blind = combination.fit().parameters
    assert abs(math.remainder(blind["gamma"].value - true["gamma"].value, 180)) >= 30
    for name in ("r_B_DK", "delta_B_DK"):
        assert blind[name].value == pytest.approx(true[name].value, rel=1e-5)
    assert combination.scan("gamma", points=3).grid[0].tolist() == [-90, 90, 270]


def test_an_angle_that_repeats_after_two_turns_has_no_more_solutions():
    observables = {
        f: {"value": v, "errors": {"stat": 0.02}, "theory": f"{f}(mu/2)"} for f, v in (("sin", 0.6), ("cos", 0.8))
    }
    mine = combiner.Measurement("m", parameters={"mu": {"unit": "deg"}}, observables=observables, blind={"mu": PHRASE})
    assert 30 <= abs(shift(mine)) <= 150
    assert len(combiner.load(mine, jobs=1).fit().solutions) == 1


def test_contours_print_the_digits_that_the_offset_would_push_out():
    other = combiner.Measurement("o", parameters={"b": {}}, observables={"b": {"value": "1 +- 0.1", "theory": "b"}})
    assert f"mu = {5 + OFFSET:.3f}" in repr(combiner.load(direct(), other, jobs=1).scan("mu", "b", points=3))


def test_a_combination_stays_blind_inside_another_and_in_a_pickle():
    opened = combiner.load(direct(), unblind=True)
    assert list(combiner.load(opened).fit().blind) == ["mu"]
    copy = pickle.loads(pickle.dumps(combiner.load(direct())))
    assert copy.fit().parameters["mu"].value == pytest.approx(5 + OFFSET)


def test_a_parameterisation_blinds_and_a_saved_measurement_stays_blind(write, tmp_path):
    theory = write(f"parameters: {{mu: {{}}}}\nblind: {{mu: {PHRASE}}}\n", "theory.yaml")
    assert shift(direct(blind=False, uses=[theory])) == pytest.approx(OFFSET)
    direct().save(tmp_path / "mine.yaml")
    assert combiner.load(tmp_path / "mine.yaml").model.digest == combiner.load(direct()).model.digest


@pytest.mark.parametrize(
    ("keys", "options", "words"),
    [
        ({"blind": {"nu": PHRASE}}, {}, "no parameter 'nu' to blind"),
        ({"blind": {"nu": PHRASE}}, {"unblind": True}, "no parameter 'nu' to blind"),
        ({"blind": {}}, {}, "names no parameter"),
        ({"blind": None}, {}, "names no parameter"),
        ({"blind": {"mu": " "}}, {}, "phrase is empty"),
        ({"blind": {"mu": None}}, {}, "phrase"),
        ({"blind": {"mu": {"phrase": PHRASE, "scale": 0}}}, {}, "scale"),
        ({"blind": {"mu": {"phrase": PHRASE, "scale": 9}}, "declared": {"unit": "deg"}}, {}, "needs no 'scale'"),
        ({"declared": {"limits": [0, None]}}, {}, "has 'limits'"),
        ({}, {"fix": {"mu": 5}}, "blind and fixed"),
        ({}, {"within": {"mu": (0, 9)}}, "'within' a region"),
        ({}, {"unblind": "no"}, "True or False"),
    ],
)
def test_what_cannot_be_blinded_is_refused(keys, options, words):
    with pytest.raises(combiner.InputError, match=words) as caught:
        combiner.load(direct(**keys), **options)
    assert PHRASE not in str(caught.value)


def test_a_combination_can_lift_the_limits(write, gaussian):
    gaussian(5, 0.1, declaration="{limits: [0, null]}")
    file = write(
        f"measurements: [m.yaml]\nparameters: {{mu: {{limits: [null, null]}}}}\nblind: {{mu: {PHRASE}}}", "c.yaml"
    )
    assert shift(file) == pytest.approx(OFFSET)


def test_what_the_file_is_joined_with_does_not_change_the_offset():
    assert shift(direct(), direct(6, declared={"range": [0, 1e5]}, name="other", blind=False)) == pytest.approx(OFFSET)


def test_files_must_agree_on_the_phrase():
    assert shift(direct(), direct(6, name="other")) == pytest.approx(OFFSET)
    with pytest.raises(combiner.InputError, match="another phrase"):
        combiner.load(direct(), direct(6, name="other", blind={"mu": "other words"}))


def test_leaving_out_the_new_measurement_is_refused(write):
    known = direct(6, name="known", blind=False)
    assert shift(direct(), known, without="known") == pytest.approx(OFFSET)
    with pytest.raises(combiner.InputError, match="without mine only known results"):
        combiner.load(direct(), known, without="mine")
    write("uses: [b_to_dh]\nobservables: {g: {value: 70 +- 5 deg, theory: gamma}}", "new.yaml")
    file = write("measurements: [belle/b_dk_kspipi_2012, new.yaml]\nblind: {gamma: words}", "c.yaml")
    with pytest.raises(combiner.InputError, match="without new only known results"):
        combiner.load(file, without="new")


def test_an_undetermined_parameter_does_not_show_its_start():
    observables = {"x": {"value": 1, "errors": {"stat": 1}, "theory": "a + mu"}}
    mine = combiner.Measurement("m", parameters={"a": {}, "mu": {}}, observables=observables, blind={"mu": PHRASE})
    assert combiner.check(mine).ok
    with pytest.raises(combiner.InputError, match="do not determine mu"):
        combiner.load(mine).fit()


def test_an_entry_or_an_option_without_effect_is_named():
    idle = direct(uses=["b_to_dh"], blind={"gamma": PHRASE})
    with pytest.raises(combiner.InputError, match="nothing would be blind"):
        combiner.load(idle)
    assert "no file blinds" in str(combiner.load(direct(blind=False), unblind=True).fit())
