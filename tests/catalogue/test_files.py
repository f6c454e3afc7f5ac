"""The catalogue's files: one consistent style, labels that can be drawn, and no unexpected warning."""

import fnmatch
import re
from collections import Counter

import pytest
from matplotlib.mathtext import MathTextParser

from combiner.inputs.catalogue import Catalogue

CATALOGUE = Catalogue()
MEASUREMENTS = list(CATALOGUE.paths("measurement"))
COMBINATIONS = list(CATALOGUE.paths("combination"))
EXPERIMENTS = {
    "averages": {"HFLAV", "PDG", "UTfit", "BaBar and Belle"},
    "babar": {"BaBar"},
    "belle": {"Belle", "Belle and Belle II"},
    "besiii": {"BESIII", "BESIII, CLEO and LHCb"},
    "cdf": {"CDF"},
    "cleo": {"CLEO"},
    "lattice": {"Fermilab Lattice and MILC", "FLAG"},
    "lhcb": {"LHCb", "BESIII and LHCb"},
    "theory": {"theory"},
}


@pytest.mark.parametrize("name", MEASUREMENTS)
def test_a_measurement_follows_the_scheme(name):
    content = CATALOGUE.find(name)
    folder, stem = name.split("/")
    assert content.experiment in EXPERIMENTS[folder]
    assert re.fullmatch(r"[a-z0-9_]+_20\d\d(_yields|_gamma|_corrected)?", stem)
    assert not stem.startswith(("aux_", "external_"))
    assert all([content.title, content.reference, content.notes, content.checked, content.year, content.audit])
    assert not (content.checked == "yes" and re.search("not checked|transcribed|[Aa]s quoted", content.notes))
    labels = Counter(entry.latex for entry in content.observables.values())
    assert None not in labels
    assert max(labels.values()) == 1
    assert all(fnmatch.filter(MEASUREMENTS, other) for other in content.supersedes + content.overlaps)


def test_ids_in_notes_exist():
    for kind in ("measurement", "combination", "parameterisation"):
        for document in CATALOGUE.declarations(kind):
            named = re.findall(r"\b[a-z]+/[a-z0-9_]+_20\d\d\w*", document.notes or "")
            assert set(named) <= set(MEASUREMENTS), document.id


@pytest.mark.slow
def test_every_label_can_be_drawn():
    labels = set()
    for kind in ("measurement", "parameterisation"):
        for content in (document for document in CATALOGUE.declarations(kind)):
            assert all(entry.latex for entry in content.parameters.values())
            entries = [*content.parameters.values(), *content.define.values()]
            labels |= {entry.latex for entry in (*entries, *getattr(content, "observables", {}).values())}
    # Labels that differ only in their digits, as those of bins do, are drawn alike.
    parser, patterns = MathTextParser("path"), {re.sub(r"\d", "1", label) for label in labels - {None}}
    assert min(parser.parse(f"${pattern}$").width for pattern in patterns) > 0


@pytest.mark.slow
@pytest.mark.parametrize("name", COMBINATIONS)
def test_only_an_approximate_combination_loads_with_a_warning(name, loaded):
    expected = {"overlap-allowed", "stand-in"} if name.endswith("_approximate") else set()
    assert {warning.code for warning in loaded(name).model.warnings} - {"recalled-input"} == expected
