"""Toy stores record a model's digest. `release_1_digests.json` was written by version 1.0.0, and never changes."""

import json
import math
from dataclasses import replace

import pytest
from helpers import ROOT

RELEASED = json.loads((ROOT / "tests" / "data" / "release_1_digests.json").read_text("utf-8"))


@pytest.mark.slow
def test_every_released_target_keeps_its_digest(loaded):
    models = {name: loaded(name).model for name in RELEASED}
    assert {name: as_released(model).digest for name, model in models.items()} == RELEASED


def as_released(model):
    """Until release 3, asymmetric errors were averaged by default, and phi_D had no limits."""
    unlimited = {"phi_D": replace(p, limits=(-math.inf, math.inf))} if (p := model.parameters.get("phi_D")) else {}
    return replace(model, asymmetric="mean", parameters={**model.parameters, **unlimited})
