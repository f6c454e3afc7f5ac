import pytest

from combiner.output.numbers import quote, quote_fraction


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
