"""Complex amplitudes."""

import pickle

import numpy as np
import pytest
import sympy
from helpers import model

import combiner

PARAMETERS = "{a: {range: [-1, 1]}, b: {range: [0, 2], limits: [0, null]}, phi: {unit: deg}}"
NUMPY = {name: getattr(np, name) for name in ("conj", "exp", "log", "sqrt", "sin", "cos", "tan", "sinh", "cosh")}
NUMPY |= {"re": np.real, "im": np.imag, "arg": np.angle, "abs": np.abs, "tanh": np.tanh, "pi": np.pi}
LEAVES = ["(a + 0.3j)", "(b*exp(1j*phi))", "(0.4 - 2e-1j*b)", "(1j + phi)", "(a - 1.5J*b)"]
UNARY = [f"{name}({{}})" for name in ("conj", "log", "sqrt", "tan", "tanh")] + ["({})**3", "({})**-2", "({})**0.37"]
UNARY += [f"{name}(tanh({{}})/3)" for name in ("exp", "sin", "cos", "sinh", "cosh")] + ["(-2)**tanh({})", "({})**a"]
UNARY += [f"({name}({{}}) + 0.2j)" for name in ("re", "im", "arg", "abs")] + ["(abs({})**3 - 1j)"]
BINARY = ["({} + {})", "({} - 2*{})", "({})*({})", "({})/({})", "({})**(tanh({})/2)"]


def random_amplitude(rng, depth):
    if depth == 0:
        return str(rng.choice(LEAVES))
    form = str(rng.choice(BINARY if rng.random() < 0.4 else UNARY))
    return form.format(*(random_amplitude(rng, depth - 1) for _ in range(form.count("{}"))))


def of(write, *theories, parameters=PARAMETERS):
    return model(write, parameters, *((theory, 0, 1) for theory in theories))


def in_numpy(theories, point):
    names = NUMPY | dict(zip(["a", "b", "phi"], point * [1, 1, np.pi / 180], strict=True))
    return np.array([eval(theory, names) for theory in theories])


@pytest.mark.parametrize("seed", range(4))
def test_random_amplitudes_agree_with_numpy_in_value_and_slope(write, seed):
    rng = np.random.default_rng(seed)
    theories = [f"{part}({z})" for z in (random_amplitude(rng, 3) for _ in range(15)) for part in ("re", "im")]
    combination, point = of(write, *theories), rng.uniform([-1, 0.2, 0], [1, 2, 360])
    own, expected = combination.model, in_numpy(theories, point)
    slopes = np.array([in_numpy(theories, point + h) - in_numpy(theories, point - h) for h in np.eye(3) * 1e-6]) / 2e-6
    assert own.predict(point) == pytest.approx(expected, rel=1e-9, abs=1e-11)
    assert own.jacobian([o.theory.node for o in own.observables], point) == pytest.approx(slopes.T, rel=1e-5, abs=1e-6)
    assert combination.likelihood()(point) == pytest.approx(expected @ expected, rel=1e-9)


def test_ads_and_glw_rates_are_those_of_the_catalogue(write):
    def likelihood(name, ads, glw):
        text = f"""
            uses: [b_to_dh]
            parameters: {{r: , d: {{unit: deg}}}}
            define:
              B(q): r_B_DK*exp(1j*(delta_B_DK + q*gamma))
              D: r*exp(-1j*d)
              cp(q, eta): abs(1 + eta*B(q))**2
            observables:
              ads_[c] for c in charge: {{value: 0.01 ± 0.002, theory: '{ads}'}}
              glw_[c] for c in charge: {{value: 0.1 ± 0.02, theory: '{glw}'}}
            tables: {{charge: {{plus: {{q: +1}}, minus: {{q: -1}}}}}}
        """
        return combiner.load(write(text.replace("Q", "charge.q[c]"), name)).likelihood()

    ours = likelihood("a.yaml", "abs((D + B(Q))/(1 + D*B(Q)))**2", "asymmetry(cp(-1, Q), cp(+1, Q))")
    theirs = likelihood("b.yaml", "R_pm(Q, DK, r, d, 1, alpha=0)", "A_glw(DK, (1 + Q)/2, alpha=0)")
    rng = np.random.default_rng(0)
    points = {name: rng.uniform(0, 0.5 if name[0] == "r" else 360, 50) for name in ours.parameters}
    assert ours(points) == pytest.approx(theirs(points), rel=1e-11)


def test_b_to_pi_pi_has_eight_solutions(write):
    path = write("""
        parameters:
          alpha: {unit: deg, start: 90, range: [0, 180]}
          '[x] for x in (T, P, C)': {start: 1, range: [0, 3], limits: [0, null]}
          delta_[x] for x in (P, C): {unit: deg}
        define:
          pm(q): T*exp(-1j*q*alpha) + P*exp(1j*delta_P)
          zz(q): (C*exp(1j*(delta_C - q*alpha)) - P*exp(1j*delta_P))/sqrt(2)
          rate(A, Abar): (abs(A)**2 + abs(Abar)**2)/2
          direct(A, Abar): (abs(A)**2 - abs(Abar)**2)/(2*rate(A, Abar))
        observables:
          B_p0: {value: 5.31 ± 0.26, theory: 1.0832*abs(pm(1)/sqrt(2) + zz(1))**2}
          B_pm: {value: 5.37 ± 0.20, theory: 'rate(pm(1), pm(-1))'}
          B_00: {value: 1.46 ± 0.19, theory: 'rate(zz(1), zz(-1))'}
          C_pm: {value: -0.314 ± 0.030, theory: 'direct(pm(1), pm(-1))'}
          S_pm: {value: -0.670 ± 0.030, theory: 'im(pm(-1)*conj(pm(1)))/rate(pm(1), pm(-1))'}
          C_00: {value: -0.23 ± 0.18, theory: 'direct(zz(1), zz(-1))'}
    """)
    solutions = combiner.load(path).fit().solutions
    found = sorted({round(solution.values["alpha"] % 180, 2) for solution in solutions if solution.chi2 < 1e-4})
    assert found == pytest.approx([6.48, 83.52, 104.27, 120.61, 128.63, 141.37, 149.39, 165.73], abs=0.011)


def test_a_rate_is_smooth_where_its_amplitude_vanishes(write):
    own = of(write, "abs(a + 1j*b)**2 + a", "abs((a + 1j*b)**2)**2", "re((a + 1j*b)**1.5)").model
    assert "sqrt" not in {own.nodes.operations[node] for node in own.nodes.needed_for([own.observables[0].theory.node])}
    slopes = own.jacobian([o.theory.node for o in own.observables], np.zeros(2))
    assert slopes == pytest.approx(np.array([[1, 0], [0, 0], [0, 0]]))


@pytest.mark.parametrize(
    "theory",
    [
        "(a + 1j*b)*conj(a + 1j*b)*exp(1j*pi)*phi",
        "(a + b*exp(1j*phi))*conj(1j + a) + conj(a + b*exp(1j*phi))*(1j + a)",
        "sqrt(1 + b**2 + b*exp(1j*phi) + b*exp(-1j*phi))*a",
        "(a - b*phi)*exp(2j*pi/3)**3",
        "sqrt(b + 0j) + conj(a) + re(phi) + im(a) + arg(-2)",
    ],
)
def test_what_is_real_needs_no_re(write, theory):
    point = np.array([0.3, 0.7, 50])
    assert of(write, theory).model.predict(point) == pytest.approx(in_numpy([theory], point).real)


@pytest.mark.parametrize(
    ("theory", "cause"),
    [
        ("1 + b*exp(1j*phi)", "the expression is complex, and must be real. Take abs"),
        ("(a + 1j*b)**2", "is complex"),
        ("1e-20*(a + 1e-6j)", "is complex"),
        ("sqrt(a + 3 + 0j)", "is complex"),
        ("2j", "is complex"),
        ("b + im(sqrt(a - 4))", r"always zero.*sqrt\(x \+ 0j\)"),
        ("asin(a + 1j)", "the argument of asin is complex"),
        ("integral(a, w, 0, 1j)", "an end of an integral is complex"),
        ("abs(a/0j)", "not finite"),
        ("abs(exp(1j*(phi + 180)))", r"Write 180\*deg"),
        ("abs(a + I*b)", "Write 1j"),
        ("abs(a + 2i)", "as 2j"),
        ("Re(a + 1j)", "Write re"),
    ],
)
def test_refusals_name_the_line_and_the_cause(write, theory, cause):
    with pytest.raises(combiner.InputError, match=rf"m\.yaml:3.*{cause}"):
        of(write, theory)


def test_declared_names_win(write):
    path = write("""
        parameters: {re: , j: }
        define: {im: 2*re, 'arg(x)': x + 1, 'abs(x)': 10*x}
        observables: {x: {value: 0 ± 1, theory: 'arg(re) + abs(im) + im(j*1j) + sum(re(j + 2j) for j in 1..2)'}}
    """)
    assert combiner.load(path).model.predict(np.array([1.0, 500])) == [2 + 20 + 500 + 3]


def test_complex_integrals(write):
    theories = ["abs(integral(exp((1j*phi - b)*t), t, 0, 3))**2", "im(integral(exp(40j*b*t), t, 0, 1))"]
    theories += ["integral(exp(1j*a*t)*exp(-1j*a*t), t, 0, 2)"]
    rate = np.pi / 2 * 1j - 1.5
    expected = [abs((np.exp(3 * rate) - 1) / rate) ** 2, (1 - np.cos(60)) / 60, 2]
    assert of(write, *theories).model.predict(np.array([0.3, 1.5, 90])) == pytest.approx(expected, rel=1e-6)


def test_derived_quantities_and_phases_in_degrees(write):
    path = write("""
        parameters: {x: , y: }
        define: {z: x + 1j*y}
        observables:
          size: {value: 2 ± 0.1, theory: abs(z)}
          phase: {value: (190 ± 5)°, theory: arg(z)}
    """)
    combination = combiner.load(path)
    expected = {"arg(z)": (190, 5), "arg(z) - arg(conj(z))": (20, 10), "abs(z)**2": (4, 0.4)}
    derived = combination.fit(derive=[*expected, "arg(z)/deg"]).derived
    for name, (value, error) in expected.items():
        assert (derived[name].value % 360, derived[name].error) == pytest.approx((value, error), rel=1e-3)
    assert derived["arg(z)/deg"].value == pytest.approx(-170, rel=1e-4)
    piece = combination.scan("arg(z)").intervals[0]
    assert (piece.lower % 360, piece.upper % 360) == pytest.approx((185, 195), abs=0.01)
    with pytest.raises(combiner.InputError, match="is complex"):
        combination.fit(derive=["z"])
    assert pickle.loads(pickle.dumps(combination.model.observables[0].theory)).expression.func is sympy.Abs


def test_a_product_of_thirty_factors_stays_small(write):
    theory = "abs(product(1 + a*exp(1j*(k*phi + b)) for k in 1..30))**2"
    own, point = of(write, theory).model, np.array([0.3, 0.7, 50])
    expected = abs(np.prod(1 + 0.3 * np.exp(1j * (np.arange(1, 31) * np.radians(50) + 0.7)))) ** 2
    assert own.predict(point) == pytest.approx([expected])
    assert len(own.nodes) < 1000


@pytest.mark.slow
def test_too_large_an_expansion_is_refused(write):
    with pytest.raises(combiner.InputError, match="expands to more than"):
        of(write, *(f"abs(sum((a + k + {n}j)**63 for k in 1..2000))" for n in (1, 2, 3)))


@pytest.mark.parametrize("real", [None, True])
def test_amplitudes_come_in_and_go_out_as_sympy(real):
    def loaded(theory, **more):
        observables = {"x": {"value": 0, "errors": {"stat": 1}, "theory": theory}}
        return combiner.load(combiner.Measurement("m", parameters={"r": {}, "d": {}}, observables=observables, **more))

    r, d, w, u = sympy.symbols("r d w u", real=real)
    z, number = 1 + r * sympy.exp(sympy.I * d), 1 + 0.4 * np.exp(2j)
    theory = abs(z) ** 3 + sympy.im(sympy.conjugate(z) ** 2) + sympy.arg(z) + sympy.Function("re")(w * u)
    expected = abs(number) ** 3 - (number**2).imag + np.angle(number) + (np.exp(1j * np.pi / 3) * (1 + 2j)).real
    first = loaded(theory, define={"w": sympy.exp(sympy.I * sympy.pi / 3), "u": 1 + 2j})
    out = first.theory("x")
    assert complex(out.subs({"r": 0.4, "d": 2})) == pytest.approx(expected)
    for combination in (first, loaded(out)):
        assert combination.model.predict(np.array([0.4, 2])) == pytest.approx([expected])
