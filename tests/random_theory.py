"""Models whose theory is drawn at random from all the functions."""

import numpy as np

import combiner

UNARY = ["sin({})", "cos({})", "tan(0.3*sin({}))", "asin(0.9*sin({}))", "acos(0.9*cos({}))", "atan({})", "tanh({})"]
UNARY += ["sinh(sin({}))", "cosh(cos({}))", "sqrt(1 + ({})**2)", "exp(sin({}))", "log(2 + cos({}))", "abs({} + 0.1)"]
UNARY += ["({})**3", "(2 + sin({}))**-1.5", "(2 + sin({}))**0.37", "-({})", "sign({} + 0.1)*a"]
BINARY = ["({} + {})", "({} - {})", "({})*({})", "({})/(2 + sin({}))", "atan2({}, 0.1 + {})", "(2 + sin({}))**cos({})"]


def random_expression(rng, depth):
    if depth == 0:
        return str(rng.choice(["a", "b", "c", "phi", "held", "0.7"]))
    form = str(rng.choice(BINARY if rng.random() < 0.5 else UNARY))
    return form.format(*(random_expression(rng, depth - 1) for _ in range(form.count("{}"))))


def random_model(write, seed, **options):
    rng = np.random.default_rng(seed)
    mixing = rng.normal(size=(6, 9))
    correlation = np.corrcoef(mixing)
    lines = [
        f"  o{i}: {{value: {rng.normal():.3f}, errors: {{stat: [{rng.uniform(0.3, 1):.2f}, -0.5], syst: 0.2}}, "
        f"theory: '{random_expression(rng, 4)}'{', unit: deg' * (i == 0)}}}"
        for i in range(6)
    ]
    text = "parameters: {a: {range: [-1, 1]}, b: {range: [0, 2]}, c: {range: [-2, 0]}, phi: {unit: deg}, held: {}}\n"
    text += "observables:\n" + "\n".join(lines) + f"\ncorrelations: {{stat: {correlation.round(6).tolist()}}}\n"
    return combiner.load(write(text), fix={"held": 0.4}, **options).model
