"""The names that `import combiner` offers."""

from combiner.api.authoring import Check
from combiner.api.catalogue import Description, Listing, Reproduction, describe, list_catalogue, reproduce
from combiner.api.checking import check
from combiner.api.combination import Combination
from combiner.api.diagnostics import Compatibility, Graph, Impact, Prediction, Projection
from combiner.api.hepdata import import_hepdata
from combiner.api.load import load
from combiner.api.measurement import Measurement
from combiner.api.publishing import Report, plot
from combiner.api.results import Fit, Scan, Sheets, load_result
from combiner.api.toys import Coverage, Limit
from combiner.api.writing import Written, json_schema, new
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
