"""A coarse map on a fine grid, for smooth contours."""

import math

import numpy as np

from combiner.arrays import Floats

_FINE_POINTS = 360


def smoothed(x: Floats, y: Floats, z: Floats, outside: float) -> tuple[Floats, Floats, Floats]:
    """`z[x][y]` on a finer grid that holds the old one. Next to an infinite cell it takes the value `outside`.

    Akima's interpolation is exact for a parabola on an even grid, and does not ring where two solutions meet.
    """
    from scipy.interpolate import Akima1DInterpolator, make_interp_spline
    from scipy.ndimage import distance_transform_edt

    missing = ~np.isfinite(z)
    if missing.all():
        return x, y, np.full_like(z, outside)
    z = z[tuple(distance_transform_edt(missing, return_distances=False, return_indices=True))]
    fine, near = [], missing.astype(float)
    for axis, values in enumerate((x, y)):
        parts, places = math.ceil(_FINE_POINTS / len(values)), np.arange(len(values))
        fine.append(np.interp(np.arange(places[-1] * parts + 1) / parts, places, values))
        near = make_interp_spline(values, near, k=1, axis=axis)(fine[-1])
        curve = Akima1DInterpolator(values, z, axis) if len(values) > 2 else make_interp_spline(values, z, 1, axis=axis)
        z = curve(fine[-1])
    return fine[0], fine[1], np.where(near > 1e-9, outside, z)
