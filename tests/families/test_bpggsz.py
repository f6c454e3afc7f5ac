"""The template of a binned Dalitz-plot analysis, against counts from amplitudes that are added up here."""

import numpy as np
import pytest

import combiner
from combiner.errors import Problems
from combiner.files.reader import read_tree

BINS = [*range(-8, 0), *range(1, 9)]


def asimov_counts(phases, fractions, gamma, r, delta):
    """In bin i a B- has the amplitude A_i + r exp(i(delta - gamma)) A_-i. For a B+, i and gamma change their signs."""
    rows = [["bin", "plus", "minus", "control"]]
    for i in BINS:
        row = [i]
        for q, total in ((+1, 5000), (-1, 7000)):
            favoured = -q * i
            ratio = r * np.exp(1j * np.radians(delta + q * gamma))
            phase = phases[favoured] if favoured > 0 else np.conj(phases[-favoured])
            interference = 2 * np.sqrt(fractions[i] * fractions[-i]) * (ratio * np.conj(phase)).real
            row.append(total * (fractions[favoured] + r**2 * fractions[-favoured] + interference))
        rows.append([*row, 8e4 * fractions[i]])
    return rows


@pytest.mark.parametrize(("gamma", "r", "delta"), [(65, 0.1, 130), (112, 0.15, 40)])
def test_asimov_counts_give_the_true_gamma_and_its_ambiguity(tmp_path, gamma, r, delta):
    combiner.new("bpggsz", tmp_path / "m.yaml")
    keys = read_tree(tmp_path / "m.yaml", Problems())[0]
    measured = np.loadtxt(keys["tables"]["phases[bin]"].splitlines()[1:])
    phases = {int(i): c + 1j * s for i, c, _, s, _ in measured}
    fractions = dict(zip(BINS, np.random.default_rng(2).dirichlet(np.full(16, 4)), strict=True))
    keys["tables"]["counts[bin]"] = asimov_counts(phases, fractions, gamma, r, delta)
    names = [f"F{i}".replace("-", "m") for i in BINS]

    fit = combiner.load(combiner.Measurement("m", **keys)).fit(derive=names)
    assert fit.chi2 == pytest.approx(0, abs=1e-6)
    found = [fit.parameters[name].value for name in ("gamma", "r_B_DK", "delta_B_DK")]
    assert found == pytest.approx([gamma, r, delta], rel=1e-4)
    assert [fit.derived[name].value for name in names] == pytest.approx(list(fractions.values()), rel=1e-4)
    assert "Ambiguity: adding 180 degrees to gamma and delta_B_DK together" in str(fit)
    assert not fit.warnings
