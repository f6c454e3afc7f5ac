"""The names that `import combiner` offers."""

from combiner.api.combination import Combination, load
from combiner.api.results import Fit, Scan, load_result
from combiner.inference.results import Interval
from combiner.inference.settings import Settings

__all__ = ["Combination", "Fit", "Interval", "Scan", "Settings", "load", "load_result"]
