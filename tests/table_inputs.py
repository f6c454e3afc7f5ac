"""Measurements that hold one table, from arrays."""

import numpy as np
import uproot

import combiner

# The parabola 1.23 ± 0.30, and its intervals at 1 and 2 sigma.
MU = np.linspace(0, 4, 41)
P, P_ENDS = ((MU - 1.23) / 0.3) ** 2, [0.93, 1.53, 0.63, 1.83]


def measurement(table, theory="x", parameters=None, others=None, blind=None, **keys):
    """`table` is a path, or columns."""
    rows = table if isinstance(table, str) else np.column_stack([np.ravel(own) for own in table]).tolist()
    parameters = parameters or {name: {} for name in np.atleast_1d(theory).tolist()}
    observables = {"t": {"table": rows, "holds": "chi2", "theory": theory} | keys} | (others or {})
    return combiner.Measurement(
        "m", parameters=parameters, observables=observables, **{"blind": blind} if blind else {}
    )


def load(*arguments, **keys):
    return combiner.load(measurement(*arguments, **keys), jobs=1)


def histogram(folder, values, *centres):
    """The name of a histogram in a new ROOT file."""
    with uproot.recreate(folder / "t.root") as file:
        file["h"] = (values, *(np.append(x, 2 * x[-1] - x[-2]) - (x[1] - x[0]) / 2 for x in centres))
    return f"{folder / 't.root'}:h"


def grid(x, y):
    return np.meshgrid(x, y, indexing="ij")


def all_ends(pieces):
    """Those at 1 sigma, and then those at 2."""
    return [end for piece in sorted(pieces, key=lambda piece: piece.cl) for end in (piece.lower, piece.upper)]


def said(result):
    return "\n".join([*result.remarks, *result.warnings])
