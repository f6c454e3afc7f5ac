"""Ways in which a check of a blind model could give the offset away."""

import pytest

import combiner

BLIND = "blind: {mu: {phrase: tea, scale: 100}}\n"


@pytest.fixture
def files(write):
    """files(name=observables) writes measurements of mu and k, of which `new` is blind."""

    def files(**observables):
        head = "parameters: {mu: {start: 4}, k: {start: 1}}\n"
        for name, text in observables.items():
            yield write(f"{head}{BLIND * (name == 'new')}experiment: {name}\nobservables: {{{text}}}", f"{name}.yaml")

    return lambda **observables: list(files(**observables))


def test_a_new_input_may_bear_on_it_through_a_nuisance_parameter(files):
    old = "a: {value: 4.0 ± 0.1, theory: mu*k}, b: {value: 1.0 ± 0.2, theory: k}"
    impact = combiner.load(files(old=old, new="c: {value: 0.87 ± 0.02, theory: k}")).impact("mu")
    assert impact.is_withheld and {omission.result.value for omission in impact.omissions} == {None}


def test_a_percentage_among_the_sources_is_not_sized(files):
    impact = combiner.load(files(new="a: {value: 4.321, errors: {stat: 0.3, lumi: 2%}, theory: mu}")).impact("mu")
    assert not impact.sources and "0.086" not in impact.to_json() + str(impact)
    assert impact.plot().axes


def test_a_combination_that_repeats_the_phrase_makes_no_known_input_new(files, write):
    files(old="a: {value: 3.8 ± 0.5, theory: mu}", new="b: {value: 4.3 ± 0.3, theory: mu}")
    assert combiner.load(write(f"{BLIND}measurements: [old.yaml, new.yaml]")).compatibility("mu").is_withheld


def test_a_fit_in_which_the_new_input_has_no_say_is_refused(files):
    new = "b: {value: 4.3 ± 0.3, theory: mu*k}, c: {value: 1.0 ± 0.05, theory: k}"
    with pytest.raises(combiner.InputError, match="no say in mu"):
        combiner.load(files(old="a: {value: 3.8 ± 0.5, theory: mu}", new=new), without="new:c").fit()
    other_way = files(old="a: {value: 3.8 ± 0.5, theory: mu*k}", new="b: {value: 4.3 ± 0.3, theory: mu}")
    assert combiner.load(other_way).fit().parameters["mu"].error == pytest.approx(0.3, rel=1e-3)


def test_a_poor_fit_names_no_pull(files):
    both = files(old="a: {value: 9.5 ± 0.5, theory: mu}", new="b: {value: 4.3 ± 0.3, theory: mu}")
    combination = combiner.load(both)
    for result in (combination.compatibility("mu"), combination.impact("mu")):
        assert "poor-fit" in result.warning_codes and "pulls" not in " ".join(result.warnings)
