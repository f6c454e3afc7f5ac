"""The names that `import combiner` offers."""

from combiner.analyses.check import Check
from combiner.analyses.compatibility import Compatibility
from combiner.analyses.coverage import Coverage
from combiner.analyses.describe import Description, Listing
from combiner.analyses.fit import Fit
from combiner.analyses.graph import Graph
from combiner.analyses.impact import Impact
from combiner.analyses.limit import Limit
from combiner.analyses.prediction import Prediction
from combiner.analyses.projection import Projection
from combiner.analyses.report import Report
from combiner.analyses.reproduce import Reproduction
from combiner.analyses.results import Written
from combiner.analyses.saved import load_result
from combiner.analyses.scan_result import Scan
from combiner.analyses.table import Sheets
from combiner.api.catalogue import describe, list_catalogue, reproduce
from combiner.api.checking import check
from combiner.api.combination import Combination
from combiner.api.hepdata import import_hepdata
from combiner.api.load import load
from combiner.api.measurement import Measurement
from combiner.api.plotting import plot
from combiner.api.writing import json_schema, new
from combiner.profiles.intervals import Interval
from combiner.settings import Settings
from combiner.toys.store import merge_stores

__all__ = [
    "Check",
    "Combination",
    "Compatibility",
    "Coverage",
    "Description",
    "Fit",
    "Graph",
    "Impact",
    "Interval",
    "Limit",
    "Listing",
    "Measurement",
    "Prediction",
    "Projection",
    "Report",
    "Reproduction",
    "Scan",
    "Settings",
    "Sheets",
    "Written",
    "check",
    "describe",
    "import_hepdata",
    "json_schema",
    "list_catalogue",
    "load",
    "load_result",
    "merge_stores",
    "new",
    "plot",
    "reproduce",
]
