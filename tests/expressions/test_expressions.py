import math
import random

import numpy as np
import pytest

import combiner


@pytest.fixture
def value_of(write):
    """The value of a theory with its parameters fixed, by default at a = 2 and b = 3."""

    def value_of(theory, head="parameters: {a: , b: }", **fix):
        path = write(f"{head}\nobservables:\n  x:\n    value: 0 ± 1\n    theory: '{theory}'\n")
        return combiner.load(path, fix=fix or {"a": 2, "b": 3}).model.predict(np.empty(0))[0]

    return value_of


@pytest.mark.parametrize(
    ("theory", "expected"),
    [
        ("1/2", 0.5),
        ("-a^2", -4),
        ("2*a^b^2", 1024),
        ("a**-1*b", 1.5),
        ("a - b - 1", -2),
        ("12/a/b", 2),
        ("−a", -2),
        ("sin(30*deg) + cos(pi)", -0.5),
        ("atan2(a, -a)", 3 * math.pi / 4),
        ("sqrt((a - b)**2) + sign(a - b)*abs(-a)", -1),
        ("log(exp(a))", 2),
    ],
)
def test_arithmetic(value_of, theory, expected):
    assert value_of(theory) == pytest.approx(expected, rel=1e-14)


def test_every_declared_name_is_the_users(value_of):
    fix = {"gamma": 1, "lambda": 2, "S": 3, "E": 4, "I": 5}
    head = "parameters: {gamma: , lambda: , S: , E: , I: }\ndefine: {'beta(x)': x + 1, 'Add(x)': 2*x, N: '7'}"
    assert value_of("gamma + lambda + S + E*I", head, **fix) == 26
    assert value_of("beta(0.5) + Add(N)", head, **fix) == 15.5
    with pytest.raises(combiner.InputError, match=r"'gama' is not declared\. Did you mean 'gamma'"):
        value_of("gama", head, **fix)


@pytest.mark.parametrize(
    "theory",
    ['open("ran", "w")', '__import__("pathlib").Path("ran").touch()', "a.__class__", "eval(a)", "lambda: a", "[a][0]"],
)
def test_no_expression_runs_code(value_of, tmp_path, monkeypatch, theory):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(combiner.InputError):
        value_of(theory)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("theory", "message"),
    [
        ("f(a)", r"f\(x, y\) takes 2, not 1"),
        ("f(a, b, 1)", "takes 2, not 3"),
        ("f(a, z=1)", "no unassigned argument 'z'"),
        ("sin(a, b)", "takes 1"),
        ("f", "is a function"),
        ("a(b)", "not a function"),
        ("2 a", r"with '\*'"),
        ("a²", "superscript"),
        ("cos(a + 180°)", r"180\*deg"),
        ("ln(a)", "Write log"),
        ("(a", "close every bracket"),
        ("a/0", "not finite anywhere"),
        ("a + sqrt(-1)", "not finite anywhere"),
    ],
)
def test_a_wrong_expression_is_named(value_of, theory, message):
    with pytest.raises(combiner.InputError, match=f":6: .*{message}"):
        value_of(theory, "parameters: {a: , b: }\ndefine: {'f(x, y)': x - y}")


def test_a_cycle_of_definitions(value_of):
    with pytest.raises(combiner.InputError, match="cycle: p -> q -> p"):
        value_of("p", "parameters: {a: , b: }\ndefine: {p: q(a), 'q(x)': x + p}")


def test_scope_is_lexical(write, value_of):
    write("parameters: {a: , b: }\ndefine: {shared: 10*a, 'f(b)': b + g(1), 'g(x)': x*b}", "p.yaml")
    assert value_of("f(100)", "uses: [p.yaml]") == 103
    assert value_of("shared + a", "uses: [p.yaml]\ndefine: {a: '7'}") == 27
    assert value_of("integral(a + shared, a, 0, 1)", "uses: [p.yaml]") == pytest.approx(20.5)


def test_a_measurement_keeps_its_definitions_to_itself(write):
    text = "parameters: {{mu: }}\ndefine: {{k: '{}'}}\nobservables: {{x: {{value: 6 ± 1, theory: k*mu}}}}"
    one, two = write(text.format(2), "one.yaml"), write(text.format(3), "two.yaml")
    assert combiner.load(one, two).model.predict(np.ones(1)).tolist() == [2, 3]
    with pytest.raises(combiner.InputError, match="'k' is not declared"):
        combiner.load(one, write("observables: {y: {value: 1 ± 1, theory: k}}"))


def test_hiding_a_shared_parameter_draws_a_warning(write, gaussian):
    other = write("define: {mu: '2'}\nobservables: {y: {value: 1 ± 1, theory: mu}}", "other.yaml")
    assert "hides the shared parameter mu" in combiner.load(gaussian(1, 1), other).model.warnings[0]


GROUPS = """
parameters: {a: , b: }
define: {'f(q, r, d, k)': 1000*q + 100*r + 10*d + k, 'g(r_one, r_two)': r_one - r_two}
groups: {A: {r: a, d: b, k: 1}, B: {r: 2*b}, loop: {r: 'g(loop, 1)'}}
"""


@pytest.mark.parametrize(
    ("theory", "expected"),
    [("f(1, A)", 1231), ("f(1, A, k=5)", 1235), ("f(1, B, 7, 8)", 1678), ("g(A, B)", -4), ("f(A, q=2)", 2231)],
)
def test_groups_and_named_arguments(value_of, theory, expected):
    assert value_of(theory, GROUPS) == expected


@pytest.mark.parametrize(
    ("theory", "message"),
    [("f(A, 1)", "takes q in its place"), ("f(1, B)", "takes 4, not 2"), ("A + 1", "group"), ("g(loop, 1)", "cycle")],
)
def test_a_misplaced_group_is_refused(value_of, theory, message):
    with pytest.raises(combiner.InputError, match=message):
        value_of(theory, GROUPS)


@pytest.mark.parametrize(
    ("theory", "expected"),
    [
        ("integral(exp(-a*t), t, 0, b)", (1 - math.exp(-6)) / 2),
        ("integral(sqrt(a**2 - t**2), t, -a, a)", 2 * math.pi),
        ("integral(w*sqrt(w**2 - 1), w, 1, a)", math.sqrt(3)),
        ("integral(1/sqrt(t), t, 0, a)", 2 * math.sqrt(2)),
        ("integral(cos(10*a*t), t, b, 0)", -math.sin(60) / 20),
        ("integral(integral(t*u, u, 0, t), t, 0, a)", 2),
    ],
)
def test_integrals_against_closed_forms(value_of, theory, expected):
    assert value_of(theory) == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize(("integrand", "warned"), [("sign(t - 0.3)*a", True), ("t*a", False)])
def test_an_integral_that_has_not_converged_is_reported(write, integrand, warned):
    path = write(f"parameters: {{a: }}\nobservables: {{x: {{value: 1 ± 1, theory: 'integral({integrand}, t, 0, 1)'}}}}")
    assert any("has not converged" in warning for warning in combiner.load(path).fit().warnings) == warned


def random_expression(rng, depth):
    """A text with as few brackets as chance gives, so that precedence matters."""
    if depth == 0:
        return rng.choice(["a", "b", "2.0", "0.5", "1.5e0"])
    left, right = random_expression(rng, depth - 1), random_expression(rng, rng.randrange(depth))
    forms = ["{} + {}", "{} - {}", "{}*{}", "{}/(1 + ({})**2)", "-({} - {})", "sin({})**2*{}", "2.0**-cos({})/b*{}"]
    return rng.choice(forms).format(left, right)


@pytest.mark.slow
def test_random_expressions_agree_with_python(value_of):
    rng = random.Random(6)
    for _ in range(200):
        text = random_expression(rng, 4)
        expected = eval(text, {"a": 2.0, "b": 3.0, "sin": math.sin, "cos": math.cos})
        assert value_of(text.replace("**", rng.choice(["**", "^"]))) == pytest.approx(expected, abs=1e-9), text


@pytest.mark.slow
def test_random_tokens_give_a_number_or_our_error(value_of):
    rng, accepted = random.Random(7), 0
    pieces = [*"ab()+-*/^,=.09", "**", "sin(", "integral(", "f(", "A", "1e308", "pi", " ", "a)", "a+"]
    for _ in range(700):
        try:
            value = value_of("".join(rng.choices(pieces, k=rng.randint(1, 6))), GROUPS)
        except combiner.InputError:
            continue
        accepted += 1
        assert isinstance(value, float)
    assert accepted > 10
