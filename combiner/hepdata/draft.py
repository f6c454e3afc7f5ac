"""A measurement in the making."""

from dataclasses import dataclass, field

import numpy as np

from combiner.arrays import Floats
from combiner.hepdata.tables import Bin, Shift, Table
from combiner.notices import Notice


@dataclass
class Draft:
    """`errors` has the bins that become observables, in order. Each matrix is over those bins, by its source.

    A bin in `widths` holds a density, and is written multiplied by that width.
    """

    tables: list[Table]
    errors: dict[Bin, dict[str, Shift]]
    correlations: dict[str, Floats] = field(default_factory=dict)
    covariances: dict[str, Floats] = field(default_factory=dict)
    widths: dict[Bin, float] = field(default_factory=dict)
    warnings: list[Notice] = field(default_factory=list)

    @property
    def sources(self) -> list[str]:
        return list(dict.fromkeys(source for shifts in self.errors.values() for source in shifts))

    def bins_of(self, table: Table) -> list[Bin]:
        return [entry for entry in table.bins if entry in self.errors]

    def sizes(self, source: str) -> Floats:
        """Each bin's error from a source, with its two sides averaged."""
        return np.array([sum(own[source].sizes) / 2 if source in own else 0.0 for own in self.errors.values()])

    def covariance(self) -> Floats:
        """From all sources together."""
        unit = np.eye(len(self.errors))
        total = sum(self.covariances.values(), 0 * unit)
        for source in self.sources:
            if source not in self.covariances:
                total += self.correlations.get(source, unit) * np.outer(self.sizes(source), self.sizes(source))
        return total

    def warn(self, code: str, text: str) -> None:
        self.warnings.append(Notice(code, text))
