"""What users stored with earlier releases."""

import json
import math
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from combiner.arguments import option_text
from combiner.errors import input_error
from combiner.groups import grouped
from combiner.inputs.fields import is_path
from combiner.model.model import Model
from combiner.toys.store import read_description

# The parameters of the catalogue that had no limits before release 3.
_LIMITED_SINCE_3 = ("phi_D",)


def upgraded_result(data: dict[str, Any]) -> dict[str, Any]:
    """The JSON of a saved result. Release 1 had no codes for its warnings, and marked a projection only by one."""
    if not isinstance(warnings := data.get("warnings"), list):
        return data
    is_projection = any(str(text).startswith("This is a projection, not a measurement") for text in warnings)
    return {"is_projection": is_projection, "warning_codes": ["unknown"] * len(warnings)} | data


def refuse_earlier_likelihood(folder: str | os.PathLike[str], model: Model, targets: Sequence[str]) -> None:
    """Refuse a toy store that release 1 or 2 made from another likelihood, with the step that leads back to that."""
    if not Path(folder, "store.json").exists():
        return
    run, _, version = read_description(Path(folder))
    if run.get("inputs") == model.digest or not version.startswith(("1.", "2.")):
        return
    unlimited = {
        name: replace(model.parameters[name], limits=(-math.inf, math.inf))
        for name in _LIMITED_SINCE_3
        if name in model.columns
    }
    as_before = replace(model, parameters={**model.parameters, **unlimited})
    step = f"If the inputs are the same, try {option_text('asymmetric', 'mean')}, or go on with combiner {version}"
    if run.get("inputs") == replace(model, asymmetric="mean").digest:
        step = f"To read and extend it, add {option_text('asymmetric', 'mean')}"
    for rule in (model.asymmetric, "mean") if unlimited else ():
        if run.get("inputs") == replace(as_before, asymmetric=rule).digest:
            # The order in which parameters are declared is part of the digest.
            parameters = {name: {"limits": [None, None]} if name in unlimited else {} for name in model.columns}
            text = json.dumps({**_listing(model, targets), "asymmetric": rule, "parameters": parameters})
            step = f"To read and extend it, save the line {text} as earlier.yaml, and make that the only target"
    cause = f"combiner {version} made the store {folder} from another likelihood, and its toys are left as they are"
    raise input_error(cause, f"{step}. Otherwise begin a new store in another folder")


def refuse_refitted_truth(folder: str | os.PathLike[str] | None) -> None:
    """Refuse the store of a coverage test that fitted the other true values again, as releases 1 and 2 always did."""
    if folder is not None and Path(folder, "store.json").exists():
        run = read_description(Path(folder))[0]
        if (run.get("truth") or run.get("along")) and "others" not in run:
            raise input_error(
                f"the toys in {folder} have true values that were fitted to the data with the given ones held",
                f"To read and extend it, add {option_text('refit', True)}. Otherwise begin a store in another folder",
            )


def _listing(model: Model, targets: Sequence[str]) -> dict[str, list[str]]:
    """The targets as the entries of a combination."""
    ids = {text for text in targets if not is_path(text)}
    return grouped(
        (
            "include" if target.kind == "combination" else "measurements",
            target.id if {target.id, *getattr(target, "aliases", ())} & ids else str(target.origin.path),
        )
        for target in model.selection.targets
    )
