import random
from decimal import Decimal

import pytest

import combiner
from combiner.inputs.declaration import read_declaration
from combiner.inputs.fields import BadValue
from combiner.inputs.values import read_printed


@pytest.mark.parametrize(
    ("text", "value", "errors"),
    [
        ("0.0179 ± 0.0024 ± 0.0003", 0.0179, {"stat": 0.0024, "syst": 0.0003}),
        ("0.0179+-0.0024 +/- 0.0003", 0.0179, {"stat": 0.0024, "syst": 0.0003}),
        (r"$0.0179 \pm 0.0024\,\pm\,0.0003$", 0.0179, {"stat": 0.0024, "syst": 0.0003}),
        ("0.220 +0.182 -0.541 ± 0.032", 0.22, {"stat": (0.182, 0.541), "syst": 0.032}),
        ("0.220^{+0.182}_{-0.541}", 0.22, {"total": (0.182, 0.541)}),
        (r"0.220\,{}_{-0.541}^{+0.182}{}^{+0.1}_{-0.2}", 0.22, {"stat": (0.182, 0.541), "syst": (0.1, 0.2)}),
        ("−0.220 +0.182/−0.541", -0.22, {"total": (0.182, 0.541)}),
        ("–0.5\xa0±\xa00.1", -0.5, {"total": 0.1}),
        ("(1.27 ± 0.16 ± 0.02)e-2", 0.0127, {"stat": 0.0016, "syst": 0.0002}),
        (r"(1.27 \pm 0.16) \times 10^{-2}", 0.0127, {"total": 0.0016}),
        (r"\left(1.27^{+0.16}_{-0.15}\right)\cdot 10^{3}", 1270, {"total": (160, 150)}),
        ("(1.27 ± 0.16) x 10^-2", 0.0127, {"total": 0.0016}),
        ("(1.27 ± 0.16) × 10⁻²", 0.0127, {"total": 0.0016}),
        ("1.27e-2 ± 1.6e-3", 0.0127, {"total": 0.0016}),
        ("0.0127 ± 1.6e-3", 0.0127, {"total": 0.0016}),
        ("(0.409 ± 0.048)%", 0.00409, {"total": 0.00048}),
        (r"(0.409 \pm 0.048)\,\%", 0.00409, {"total": 0.00048}),
        ("0.0441(11)", 0.0441, {"total": 0.0011}),
        ("0.0441(11)(5)", 0.0441, {"stat": 0.0011, "syst": 0.0005}),
        ("12.3(1.4)", 12.3, {"total": 1.4}),
        ("196(11)", 196, {"total": 11}),
        ("4.41(11)e-2", 0.0441, {"total": 0.0011}),
        ("1.2 ± 0.3 (Syst.) ± 0.1 (stat) ± 0.2 (model)", 1.2, {"syst": 0.3, "stat": 0.1, "model": 0.2}),
        (r"(1.2 \pm 0.3_{\rm stat} \pm 0.1\,\text{(syst)})e1", 12, {"stat": 3, "syst": 1}),
    ],
)
def test_a_printed_value_equals_the_one_typed_out(text, value, errors):
    printed = read_printed(text)
    assert (printed.value, printed.is_angle) == (value, False)
    assert printed.errors == {name: size if isinstance(size, tuple) else (size, size) for name, size in errors.items()}


@pytest.mark.parametrize("text", ["(196 ± 11)°", r"(196 \pm 11)^\circ", r"196^{\circ} \pm 11^{\circ}", "196 ± 11 deg"])
def test_degrees(text):
    printed = read_printed(text)
    assert (printed.value, printed.errors, printed.is_angle) == (196, {"total": (11, 11)}, True)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("5 ± 2%", "ambiguous"),
        ("5% ± 2%", "ambiguous"),
        ("1.2 ± 0.1 × 10^-2", "ambiguous"),
        ("1.27 ± 0.16e-2", "ambiguous"),
        ("1.2 × 10^-2 ± 0.1", "ambiguous"),
        ("1 ± 2 ± 3 ± 4", "3 errors, which need names"),
        ("1 ± 2 (stat) ± 3", "labels for stat"),
        ("1,2 ± 0,3", "decimal comma"),
        ("1 ± -0.3", "negative"),
        ("1 +0.3 +0.2", "sign"),
        ("1 +0.3", "cannot be read"),
        ("1 0.3", "cannot be read"),
        ("1 ± 0.3 GeV", "GeV"),
        ("nan ± 1", "finite"),
        ("(1 ± 1)e999", "finite"),
        ("5%", "no error"),
    ],
)
def test_what_is_ambiguous_or_wrong_is_refused_by_name(text, cause):
    with pytest.raises(BadValue) as caught:
        read_printed(text)
    assert cause in caught.value.cause


def test_a_file_with_printed_values_is_the_file_typed_out(write):
    head = "parameters: {a: {unit: deg}}\nobservables:\n"
    printed = head + "  x: {value: (196 +11 -12 ± 2 ± 1)°, theory: a}\nsources: [stat, syst, model]\n"
    printed += "published: {a: {value: 19 ± 3 ± 2 ± 1}, b: 5 ± 1 (total)}"
    typed = head + "  x: {value: 196, errors: {stat: [+11, -12], syst: 2, model: 1}, unit: deg, theory: a}"
    one, two = write(printed, "one/m.yaml"), write(typed, "two/m.yaml")
    assert combiner.load(one).model.digest == combiner.load(two).model.digest
    published = read_declaration(one).published
    assert published["a"].errors == {"stat": (3, 3), "syst": (2, 2), "model": (1, 1)}
    assert (published["b"].value, published["b"].errors) == (5, {"total": (1, 1)})


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("value: 1 ± 2", ":6: .*has 1 error, but 'sources' names 2: a and b"),
        ("value: 1 ± 2 ± 3\n    errors: {a: 1}", ":7: .*both here and in 'value'"),
        ("value: (1 ± 2 ± 3)°\n    unit: GeV", ":7: .*in degrees, but the unit"),
    ],
)
def test_a_printed_value_must_agree_with_its_file(write, entry, message):
    path = write(f"sources: [a, b]\nparameters: {{mu: }}\nobservables:\n  x:\n    theory: mu\n    {entry}\n")
    with pytest.raises(combiner.InputError, match=message):
        combiner.load(path)


def test_random_values_are_read_exactly():
    rng = random.Random(1)
    for _ in range(1000):
        places, power = rng.randint(0, 4), rng.randint(-9, 9)
        value, up, down, both = (Decimal(rng.randint(1, 99999)).scaleb(-places) for _ in range(4))
        sides = rng.choice([" +{} -{}", "^{{+{}}}_{{-{}}}", "+{}/−{}"]).format(f"{up:f}", f"{down:f}")
        scale = rng.choice(["e{}", r" \times 10^{{{}}}", "×10^{}"]).format(power)
        printed = read_printed(f"(-{value:f}{sides} {rng.choice(['±', '+-', '+/-'])}{both:f}){scale}")
        value, up, down, both = (float(f"{number:f}e{power}") for number in (value, up, down, both))
        assert (printed.value, printed.errors) == (-value, {"stat": (up, down), "syst": (both, both)})


def test_random_text_gives_sizes_or_our_error():
    rng, accepted = random.Random(2), 0
    pieces = [*"0159.+-±()%°e^_{} ,×/²", "10", "1.5", " ± 0.2", r"\pm", "(stat)", "e999", "٣"]
    for _ in range(10000):
        try:
            printed = read_printed("1" + "".join(rng.choices(pieces, k=rng.randint(1, 7))))
        except BadValue:
            continue
        accepted += 1
        assert all(0 <= side < float("inf") for sides in printed.errors.values() for side in sides)
    assert accepted > 50
