"""The names that `import combiner` offers."""

from combiner.api.combination import Combination, load
from combiner.api.results import Fit, Scan, load_result
from combiner.api.toys import Coverage, Limit
from combiner.inference.results import Interval
from combiner.inference.settings import Settings
from combiner.inference.toys.store import merge_stores

__all__ = [
    "Combination",
    "Coverage",
    "Fit",
    "Interval",
    "Limit",
    "Scan",
    "Settings",
    "load",
    "load_result",
    "merge_stores",
]
