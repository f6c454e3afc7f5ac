"""The catalogue's files: the same numbers and theory as the published inputs, in one consistent style."""

import re
from collections import Counter

import numpy as np
import pytest
from matplotlib.mathtext import MathTextParser

import combiner
from combiner.families.expansion import expand_families
from combiner.files.catalogue import BUILT_IN, Catalogue
from combiner.files.declaration import read_declaration
from combiner.files.reader import read_tree

CATALOGUE = Catalogue()
MEASUREMENTS = list(CATALOGUE.paths("measurement"))
COMBINATIONS = list(CATALOGUE.paths("combination"))
EXPERIMENTS = {
    "averages": {"HFLAV", "PDG"},
    "babar": {"BaBar"},
    "belle": {"Belle", "Belle and Belle II"},
    "besiii": {"BESIII", "BESIII, CLEO and LHCb"},
    "cdf": {"CDF"},
    "cleo": {"CLEO"},
    "lattice": {"Fermilab Lattice and MILC"},
    "lhcb": {"LHCb", "BESIII and LHCb"},
}


def originals(shared, folder):
    root = shared / "published" / folder
    return {path.relative_to(root).with_suffix("").as_posix(): path for path in sorted(root.rglob("*.yaml"))}


def model_of(document, write, *catalogues):
    """The model of one measurement, with form factors if it needs them."""
    uses = "[dstar_bgl]" if "b_to_dstar_l_nu" in document.uses else "[]"
    text = f"uses: {uses}\nmeasurements: [{document.id}]"
    return combiner.load(write(text, "c.yaml"), catalogues=catalogues).model


def assert_same_theory(new, old, order):
    assert set(new.columns) == set(old.columns)
    random = np.random.default_rng(1)
    values = {p.name: random.uniform(*(p.range or (0, 360)), size=5) for p in old.free}
    ours, theirs = (m.predict(np.column_stack([values[name] for name in m.columns])) for m in (new, old))
    assert np.isfinite(theirs).all()
    np.testing.assert_allclose(ours[:, order], theirs, rtol=1e-10, atol=1e-15)


def assert_same_numbers(new, old, order):
    assert new.values[order].tolist() == old.values.tolist()
    assert [(new.observables[i].errors, new.observables[i].unit) for i in order] == [
        (observable.errors, observable.unit) for observable in old.observables
    ]
    for source in old.sources:
        np.testing.assert_array_equal(new.covariance(source)[np.ix_(order, order)], old.covariance(source))


def test_every_measurement_has_the_numbers_and_theory_of_its_original(shared, write):
    found = []
    for name, path in originals(shared, "measurements").items():
        ours, theirs = CATALOGUE.find(name), read_declaration(path)
        new_text, old_text = read_tree(ours.origin.path).data, read_tree(path).data
        found.append(ours.id)
        new_text, _ = expand_families(new_text, ours.origin)
        for key in ("correlations", "covariances"):
            assert new_text.get(key) == old_text.get(key), name
        assert [(key, e["value"], e["errors"]) for key, e in new_text["observables"].items()] == [
            (key, e["value"], e["errors"]) for key, e in old_text["observables"].items()
        ]
        if ours.normalised:
            # The original's covariance is singular, so it only loads once it is declared to be.
            text = f"{path.read_text()}normalised: {ours.normalised}\n"
            path = write(text, f"old/measurements/{name}.yaml")
        old = model_of(theirs, write, path.parents[2], shared / "published")
        new = model_of(ours, write)
        assert not old.declarations[name].origin.path.is_relative_to(BUILT_IN)
        order = list(range(len(old.observables)))
        assert_same_numbers(new, old, order)
        assert_same_theory(new, old, order)
    assert len(set(found)) == len(found) > 90


def test_the_same_pairs_share_data_as_in_the_originals(shared):
    def pairs(documents):
        named = ((d.id, other) for d in documents for other in d.supersedes + d.overlaps)
        return {frozenset(CATALOGUE.find(name).id for name in pair) for pair in named}

    theirs = map(read_declaration, originals(shared, "measurements").values())
    ours = (CATALOGUE.find(name) for name in originals(shared, "measurements"))
    assert pairs(ours) == pairs(theirs) != set()


def test_every_combination_has_the_numbers_and_theory_of_its_original(shared, loaded):
    for name, path in originals(shared, "combinations").items():
        new, old = loaded(name).model, combiner.load(path).model
        places = {observable.key: place for place, observable in enumerate(new.observables)}
        ids = {old_id: CATALOGUE.find(old_id).id for old_id in old.measurements}
        order = [places[f"{ids[o.measurement]}:{o.name}"] for o in old.observables]
        assert new.independent_observables == len(order), name
        assert new.fixed == old.fixed
        assert_same_numbers(new, old, order)
        assert_same_theory(new, old, order)


def test_no_number_or_source_of_the_original_notes_is_lost(shared):
    def facts(text):
        return set(re.findall(r"\d+\.\d+|(?<![\w.])\d+(?![\w.])|\b\w+/[\w-]+(?<!_\d{4})\b|Doubt|not checked", text))

    for folder in ("measurements", "combinations", "parameterisations"):
        for name, path in originals(shared, folder).items():
            ours = CATALOGUE.find(name, (folder[:-1],))
            named = [other for other in COMBINATIONS if other in (ours.notes or "")]
            texts = [document.origin.path.read_text() for document in (ours, *map(CATALOGUE.find, named))]
            kept = " ".join(" ".join(texts).split())
            notes = " ".join((read_declaration(path).notes or "").split())
            assert not [fact for fact in facts(notes) if fact not in kept], name


def test_the_original_parameterisations_work_beside_ours_without_a_warning(shared, write):
    for name, path in originals(shared, "parameterisations").items():
        text = f"uses: [{name}, {path}]\nmeasurements: [lhcb/b_dk_kshh_2012]"
        assert combiner.load(write(text)).model.warnings == (), name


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
    assert set(content.supersedes + content.overlaps) <= set(MEASUREMENTS)


def test_ids_in_notes_exist():
    for kind in ("measurement", "combination", "parameterisation"):
        for document in CATALOGUE.declarations(kind):
            named = re.findall(r"\b[a-z]+/[a-z0-9_]+_20\d\d\w*", document.notes or "")
            assert set(named) <= set(MEASUREMENTS), document.id


def test_every_label_can_be_drawn():
    labels = set()
    for kind in ("measurement", "parameterisation"):
        for content in (document for document in CATALOGUE.declarations(kind)):
            assert all(entry.latex for entry in content.parameters.values())
            entries = [*content.parameters.values(), *content.define.values()]
            labels |= {entry.latex for entry in (*entries, *getattr(content, "observables", {}).values())}
    parser = MathTextParser("path")
    assert min(parser.parse(f"${label}$").width for label in labels - {None}) > 0


@pytest.mark.parametrize("name", COMBINATIONS)
def test_only_an_approximate_combination_loads_with_a_warning(name, loaded):
    expected = {"overlap-allowed", "stand-in"} if CATALOGUE.find(name).status == "approximation" else set()
    assert {warning.code for warning in loaded(name).model.warnings} == expected
