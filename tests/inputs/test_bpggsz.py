"""The template of a binned Dalitz-plot analysis, against counts from amplitudes that are added up here."""

import numpy as np
import pytest

import combiner
from combiner.errors import Problems
from combiner.inputs.reader import read_tree

BINS = [*range(-8, 0), *range(1, 9)]
NAMES = [f"F{i}".replace("-", "m") for i in BINS]


def template(kind, folder):
    path = folder / f"{kind}.yaml"
    path.write_text(combiner.new(kind), encoding="utf-8")
    return read_tree(path, Problems())[0]


def asimov(folder, name, size, fractions, gamma, r, delta):
    """In bin i a B- has the amplitude A_i + r exp(i(delta - gamma)) A_-i. For a B+, i and gamma change their signs."""
    measured = np.loadtxt(template("cisi", folder)["tables"]["phases[bin]"].splitlines()[1:])
    phases = {int(i): c + 1j * s for i, c, _, s, _ in measured}
    rows = [["bin", "K_plus", "K_minus", "pi_plus", "pi_minus", "share"]]
    for i in BINS:
        row, share = [i], abs(i) / 72
        for signal, background, r_B, d_B in ((6000, 1500, r, delta), (80000, 2500, 0.01, 300)):
            for q in (+1, -1):
                favoured = -q * i
                ratio = r_B * np.exp(1j * np.radians(d_B + q * gamma))
                phase = phases[favoured] if favoured > 0 else np.conj(phases[-favoured])
                interference = 2 * np.sqrt(fractions[i] * fractions[-i]) * (ratio * np.conj(phase)).real
                rate = fractions[favoured] + r_B**2 * fractions[-favoured] + interference
                row.append(size * ((1 + q / 10) * signal * rate + background * share))
        rows.append([*row, share])
    keys = template("bpggsz", folder)
    keys["tables"]["counts[bin]"] = rows
    for channel, background in (("K", 1500), ("pi", 2500)):
        keys["tables"]["channel"][channel]["background"] = f"{size * background} ± 40"
    return combiner.Measurement(name, **keys)


@pytest.mark.slow
@pytest.mark.parametrize(("gamma", "r", "delta"), [(65, 0.1, 130), (112, 0.15, 40)])
def test_two_copies_with_one_input_of_phases_give_the_true_gamma(tmp_path, gamma, r, delta):
    rng, sizes = np.random.default_rng(2), {"large": 1, "small": 0.2}
    fractions = {name: dict(zip(BINS, rng.dirichlet([4] * 8 + [16] * 8), strict=True)) for name in sizes}
    copies = [asimov(tmp_path, name, size, fractions[name], gamma, r, delta) for name, size in sizes.items()]
    expected = {f"{name}:{own}": fractions[name][i] for name in sizes for own, i in zip(NAMES, BINS, strict=True)}

    fit = combiner.load(*copies, tmp_path / "cisi.yaml").fit(derive=list(expected))
    assert fit.chi2 == pytest.approx(0, abs=1e-5)
    found = [fit.parameters[name].value for name in ("gamma", "r_B_DK", "delta_B_DK", "small:h_K_plus", "large:b_K")]
    assert found == pytest.approx([gamma, r, delta, 1320, 1500], rel=1e-4)
    assert {name: entry.value for name, entry in fit.derived.items()} == pytest.approx(expected, rel=1e-4)
    assert "Ambiguity: adding 180 degrees to gamma, delta_B_DK and delta_B_Dpi together" in str(fit)
    assert not fit.warnings


@pytest.mark.slow
def test_the_templates_own_counts_are_those_of_65_degrees(tmp_path):
    for kind in ("bpggsz", "cisi"):
        template(kind, tmp_path)
    fit = combiner.load(*tmp_path.glob("*.yaml")).fit()
    assert fit.parameters["gamma"].value == pytest.approx(65, abs=0.2)
    assert fit.chi2 < 0.01
    assert not fit.warnings
    assert "needs other measurements of c1_KSpipi" in combiner.check(tmp_path / "bpggsz.yaml").remarks[-1]
