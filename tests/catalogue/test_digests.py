"""Toy stores record a model's digest. `release_1_digests.json` was written by version 1.0.0, and never changes."""

import json

from helpers import ROOT

RELEASED = json.loads((ROOT / "tests" / "data" / "release_1_digests.json").read_text("utf-8"))


def test_every_released_target_keeps_its_digest_and_draws_no_warning_about_its_names(loaded):
    models = {name: loaded(name).model for name in RELEASED}
    assert {name: model.digest for name, model in models.items()} == RELEASED
    codes = {warning.code for model in models.values() for warning in model.warnings}
    assert not codes & {"group-member-dropped", "definition-not-shared", "shadowed-file"}
