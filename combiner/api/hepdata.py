"""Importing tables of a HEPData record."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias

from combiner.analyses.results import Written
from combiner.api.writing import check_new
from combiner.arguments import several
from combiner.atomic import write_output
from combiner.files.catalogue import Catalogue

Names: TypeAlias = str | Sequence[str]


def import_hepdata(
    record: str | os.PathLike[str],
    tables: Names,
    output: str | os.PathLike[str],
    *,
    correlation: Names = (),
    covariance: Names = (),
    source: Names = (),
    correlated: Names = (),
    total: Names = (),
    percent: bool = False,
    percent_errors: bool = False,
    unsigned_minus: bool = False,
    normalised: bool = False,
    theory: Names = (),
    uses: Names = (),
    catalogues: Sequence[str | os.PathLike[str]] = (),
    force: bool = False,
) -> Written:
    """Write tables of a HEPData record as a measurement, which is checked to load.

    record: a .zip or .tar.gz download, a folder with `submission.yaml`, or a single YAML file.
    tables: their names, in the order in which a matrix counts their bins. `NAME:2` is a second dependent variable.
    correlation, covariance: the tables that hold matrices.
    source: for each matrix, correlations first, the error that it belongs to; `total` is all of them together.
    correlated: the errors that are fully correlated between bins, with their signs. `*` stands for any text.
    total: the errors that are sums of others, or `none`. By default they are known by their numbers.
    percent: the correlations are in percent.
    percent_errors: the errors are percentages of the value, even without a % sign.
    unsigned_minus: a positive `minus` is the size of the downward error, and not an upward shift.
    normalised: the bins of each table sum to a constant, as they stand or times their widths.
    theory: one expression for all bins, or one for each table, in `low`, `high` and `x`. Without one, each bin
        measures a parameter of its own.
    uses: parameterisations for the theory. Its other names become new parameters.
    force: replace the output if it exists.

    Returns what was `Written`, with warnings. Raises `InputError` if the tables cannot be read or do not fit together.

    >>> rate = "{header: {name: rate}, values: [{value: 4.2, errors: [{symerror: 0.3, label: stat}]}]}"
    >>> table = f"name: Table 1\\nindependent_variables: []\\ndependent_variables: [{rate}]"
    >>> _ = Path("record.yaml").write_text(table)
    >>> import_hepdata("record.yaml", "Table 1", "rate.yaml").summary
    'Wrote 1 observable to rate.yaml.'
    """
    # Every command imports this module, and no other needs the converter or the readers of archives.
    from combiner.hepdata.convert import Request, convert
    from combiner.hepdata.record import Record

    request = Request(
        tables=several(tables),
        correlation=several(correlation),
        covariance=several(covariance),
        source=several(source),
        correlated=several(correlated),
        total=several(total),
        percent=percent,
        percent_errors=percent_errors,
        unsigned_minus=unsigned_minus,
        normalised=normalised,
        theory=several(theory),
        uses=several(uses),
    )
    target = check_new(output, force)
    converted = convert(Record(Path(record)), request, target, Catalogue(catalogues))
    write_output(target, converted.text)
    count = f"{converted.observables} observable{'' if converted.observables == 1 else 's'}"
    return Written(target, f"Wrote {count} to {target}.", converted.warnings)
