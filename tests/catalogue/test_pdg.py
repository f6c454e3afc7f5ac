"""`check --pdg`, and the catalogue's audit repeated with it."""

import sys

import pytest

import combiner
from combiner.inputs.catalogue import Catalogue
from combiner.model.provenance import findings

pytest.importorskip("pdg")

# Belle's ADS result, which the PDG lists as (1.63 +0.44-0.41 +0.07-0.13) E-2.
FILE = """
    inspire: 894464
    parameters: {r: }
    observables:
      R: {value: %s, theory: r, pdg: %s}
"""
PRINTED = "0.0163 +0.0044 -0.0041 +0.0007 -0.0013"


@pytest.mark.slow
def test_all_that_the_audit_found_in_the_listings_still_agrees():
    result = combiner.check(pdg=True)
    assert (result.ok, result.problems, result.warnings) == (True, (), ())
    audited = {
        f"{measurement.id}:{name}"
        for measurement in Catalogue().declarations("measurement")
        for name, entry in findings(measurement).items()
        if entry.source == "PDG 2026" and entry.verdict in ("confirmed", "same-source")
    }
    assert len(audited) == 239
    assert audited <= {key for key, entry in result.pdg.items() if entry.verdict == "agrees"}


@pytest.mark.parametrize(
    ("value", "pdg", "verdict"),
    [
        (PRINTED, "S041Q12", "agrees"),
        ("0.01634 +0.00446 -0.00430", "S041Q12", "agrees"),
        ("-0.0163 +0.0041 -0.0044 +0.0013 -0.0007", "{id: S041Q12, factor: -1}", "agrees"),
        (PRINTED.replace("163", "164"), "S041Q12", "value differs"),
        (PRINTED.replace("0007", "0008"), "S041Q12", "errors differ"),
        ("0.0163 +0.0044 -0.0041", "S041Q12", "errors differ"),
        (PRINTED, "S032AG", "not listed"),
    ],
)
def test_a_slip_in_the_last_digit_is_a_problem_with_its_line(write, value, pdg, verdict):
    result = combiner.check(write(FILE % (value, pdg)), pdg=True)
    assert result.pdg["m:R"].verdict == verdict
    assert [finding.line for finding in result.problems] == ([] if verdict == "agrees" else [4])


def test_the_command(write, run):
    text = run("check", write(FILE % (PRINTED, "S041Q12")), "--pdg").stdout
    assert "(1.63 +0.44-0.41 +0.07-0.13) E-2" in text
    assert "1 observable, and no value or error differs" in text


def test_what_cannot_be_compared_is_said(write, gaussian, monkeypatch):
    assert "has no identifier S041ZZZ" in repr(combiner.check(write(FILE % (PRINTED, "S041ZZZ")), pdg=True))
    unnamed = write((FILE % (PRINTED, "S041Q12")).replace("inspire", "title"))
    assert "'doi' or an 'inspire'" in repr(combiner.check(unnamed, pdg=True))
    assert combiner.check(gaussian(1, 1), pdg=True).warning_codes == ("no-pdg-identifier",)
    monkeypatch.setitem(sys.modules, "pdg", None)
    with pytest.raises(combiner.InputError, match=r"\.\[pdg\]"):
        combiner.check(unnamed, pdg=True)
