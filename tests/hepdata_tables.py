"""Small HEPData tables of our own."""

import numpy as np


def places(*items):
    """A pair is a bin's edges, and anything else its value."""
    return [
        dict(zip(("low", "high"), item, strict=True)) if isinstance(item, tuple) else {"value": item} for item in items
    ]


def row(value, **errors):
    """A pair is `plus` and `minus`, and anything else a `symerror`."""
    entries = [
        {"label": label} | ({"asymerror": {"plus": e[0], "minus": e[1]}} if isinstance(e, tuple) else {"symerror": e})
        for label, e in errors.items()
    ]
    return {"value": value, "errors": entries}


def table(rows, *axes, name="T", variable="w", header="y", units="", axis_units=""):
    return {
        "name": name,
        "independent_variables": [
            {"header": {"name": variable, "units": axis_units}, "values": places(*axis)} for axis in axes
        ],
        "dependent_variables": [{"header": {"name": header, "units": units}, "values": rows}],
    }


def matrix(cells, *labels, variable="w"):
    """The table M. Each of `labels` has one independent variable's place for every row."""
    pairs = list(np.ndindex(np.shape(cells)))
    axes = [[own[pair[side]] for pair in pairs] for side in (0, 1) for own in labels]
    return table([{"value": float(cells[i][j])} for i, j in pairs], *axes, name="M", variable=variable)
