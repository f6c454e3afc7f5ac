"""The draws of a posterior, in the layout of ArviZ's netCDF files."""

from __future__ import annotations

import io
import json
import os
from typing import TYPE_CHECKING

import h5netcdf
import numpy as np

from combiner.atomic import write_output

if TYPE_CHECKING:
    from combiner.analyses.posterior_result import Posterior

_DIMENSIONS = ("chain", "draw")


def write_draws(posterior: Posterior, path: str | os.PathLike[str]) -> None:
    buffer, shape = io.BytesIO(), next(iter(posterior.draws.values())).shape
    with h5netcdf.File(buffer, "w") as file:
        group = file.create_group("posterior")
        group.attrs.update(
            inference_library="combiner",
            inference_library_version=posterior.version,
            title=posterior.title,
            digest=posterior.digest,
            seed=str(posterior.seed),
            priors=json.dumps(posterior.priors),
            warnings=json.dumps(posterior.warnings),
            remarks=json.dumps(posterior.remarks),
        )
        group.dimensions = dict(zip(_DIMENSIONS, shape, strict=True))
        for name, size in zip(_DIMENSIONS, shape, strict=True):
            group.create_variable(name, (name,), data=np.arange(size))
        for name, values in posterior.draws.items():
            # netCDF takes a slash for a folder, and the dimensions have their names already.
            key = name.replace("/", " over ")
            while key in group.variables or (key != name and key in posterior.draws):
                key += "_"
            variable = group.create_variable(key, _DIMENSIONS, data=values)
            variable.attrs["long_name"] = name
            if unit := posterior.labels[name].unit:
                variable.attrs["units"] = unit
    write_output(path, buffer.getvalue())
