"""The command, its files, and what it says."""

import json
from contextlib import nullcontext

import h5netcdf
import numpy as np
import pytest
from click.testing import CliRunner
from helpers import model

import combiner
from combiner.cli.main import cli

TEXT = """
parameters: {a: {limits: [0, null]}, draw: {prior: exp(-draw**2)}, c: {prior: c**2}}
observables: {x: {value: 1 ± 1, theory: a}, y: {value: 1 ± 1, theory: draw + c}}
"""


def invoke(*arguments):
    return CliRunner().invoke(cli, [str(argument) for argument in arguments])


@pytest.mark.slow
def test_the_command_prints_draws_and_saves(write, tmp_path, monkeypatch, few_pixels):
    monkeypatch.chdir(tmp_path)
    options = "--var a/2 --fix c=0 --within a 0 2 --draws 2000 --jobs 1 --json p.json --samples p.nc --plot p.svg"
    done = invoke("sample", write(TEXT), *options.split(), "--corner-plot", "c.png", "--prior", "a = 1 + a")
    assert done.exit_code == 1, done.output
    assert "a: proportional to 1 + a, from 0 to 2" in done.stdout
    assert "credible" in done.stdout and "NOT CONVERGED" in done.stdout
    assert "confidence" not in done.output and " CL" not in done.output
    saved = json.loads((tmp_path / "p.json").read_text())
    assert {"best", "intervals", "quartiles", "r_hat", "ess", "priors"} <= saved.keys() and "draws" not in saved
    assert "chains-not-converged" in saved["warning_codes"] and not saved["converged"] and not saved["is_valid"]
    assert "The prior of c has no effect" in done.stdout
    with h5netcdf.File(tmp_path / "p.nc") as file:
        draws = file["posterior"]
        assert draws["a"].dimensions == draws["draw_"].dimensions == ("chain", "draw")
        assert 0 <= draws["a"][:].min() < draws["a"][:].max() <= 2
        assert np.quantile(draws["a over 2"][:], [0.25, 0.5, 0.75]) == pytest.approx(saved["quartiles"])
    assert invoke("plot", "p.json", "-o", "again.svg").exit_code == 0
    assert (tmp_path / "again.svg").read_bytes() == (tmp_path / "p.svg").read_bytes()
    assert (tmp_path / "c.png").stat().st_size
    with pytest.raises(combiner.InputError, match="does not contain the draws"):
        combiner.load_result("p.json").plot_corner()


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        ("--var a --prior a=1/a", 1, "as a goes to 0"),
        ("--var a --prior a=-a", 2, "negative"),
        ("--var a --prior a", 2, "Write --prior NAME=EXPRESSION"),
        ("--var a --fix a=1", 2, "is fixed"),
        ("--var c --fix a=1 --prior a=1", 2, "takes no prior"),
        ("--var a --var a", 2, "both variables"),
        ("--var a --corner-var c", 2, "--corner-plot"),
        ("--var a --draws 5", 2, "from 1000 up"),
    ],
)
def test_refusals(write, options, status, message):
    done = invoke("sample", write(TEXT), *options.split())
    assert (done.exit_code, message in done.stderr) == (status, True), done.output


@pytest.mark.slow
def test_the_seed_alone_decides_the_draws(monkeypatch):
    monkeypatch.setattr("combiner.engine.machine._LEAST_SHARED_WORK", 0)
    first, same, other = (
        combiner.load("belle/b_dk_kspipi_2012").sample("gamma", draws=1000, seed=seed, jobs=jobs)
        for seed, jobs in ((1, 1), (1, 2), (2, 1))
    )
    assert np.array_equal(first.draws["gamma"], same.draws["gamma"]) and first.to_json() == same.to_json()
    assert first.quartiles != other.quartiles


@pytest.mark.slow
def test_the_chains_run_on_until_there_are_enough_effective_draws(write, monkeypatch):
    monkeypatch.setattr("combiner.posterior.draws._FIRST_SWEEPS", 20)
    posterior = model(write, "{a: {}}", ("a", 0, 1)).sample("sqrt(a + 2)", ess=3000, draws=10_000)
    assert posterior.converged and posterior.ess >= 3000 and posterior.r_hat < 1.01
    assert "undefined-draws" in posterior.warning_codes


@pytest.mark.slow
def test_a_small_model_with_rough_ends_runs_four_times_as_long(write, monkeypatch):
    monkeypatch.setattr("combiner.posterior.draws._FIRST_SWEEPS", 50)
    monkeypatch.setattr("combiner.posterior.draws.GOOD_R_HAT", 1.05)
    assert model(write, "{a: {}}", ("a", 0, 1)).sample("a", ess=100, draws=9600).draw_count == 4 * 50 * 32


@pytest.mark.slow
@pytest.mark.parametrize(("edge", "is_reached"), [(1.5, True), (3, False)])
def test_a_posterior_beyond_a_table_is_refused(write, edge, is_reached):
    write("x,delta_chi2\n" + "".join(f"{x},{x * x}\n" for x in np.linspace(-edge, edge, 21)), "t.csv")
    tabulated = combiner.load(write("parameters: {x: {}}\nobservables: {t: {table: t.csv, holds: chi2, theory: x}}"))
    with pytest.raises(combiner.InputError, match="beyond the edge") if is_reached else nullcontext():
        assert "table-edge" not in tabulated.sample("x", draws=5000, ess=1000).warning_codes
