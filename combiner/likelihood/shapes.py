"""The kinds of entry that stand in place of a value with errors."""

from combiner.likelihood.observable import Shape
from combiner.likelihood.poisson import Count
from combiner.likelihood.table import Table

SHAPES: tuple[type[Shape], ...] = (Count, Table)
