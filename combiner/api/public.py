"""The names that `import combiner` offers."""

from combiner.analyses.check import Check, Finding
from combiner.analyses.compatibility import Compatibility, Group
from combiner.analyses.coverage import Coverage, CoverageCurve, Rate
from combiner.analyses.describe import Correlated, Declared, Description, FileSummary, Listing, Measured
from combiner.analyses.diff import Diff, Step
from combiner.analyses.error_split import SourceShare
from combiner.analyses.fit import Estimate, Fit, Share, Solution
from combiner.analyses.goodness import ToyGoodness
from combiner.analyses.graph import Graph, MeasurementNode, ParameterNode
from combiner.analyses.impact import Impact, Omission
from combiner.analyses.limit import Bound, Limit
from combiner.analyses.posterior_result import Posterior
from combiner.analyses.prediction import Prediction
from combiner.analyses.projection import Projection
from combiner.analyses.report import Report
from combiner.analyses.reproduce import Comparison, Published, Reproduced, Reproduction
from combiner.analyses.results import Region, Result, Written
from combiner.analyses.saved import load_result
from combiner.analyses.scan_result import Beyond, Curve, Label, Plugin, Scan, ToyRegion
from combiner.analyses.table import Sheets
from combiner.api.catalogue import describe, list_catalogue, reproduce
from combiner.api.checking import check
from combiner.api.combination import Combination
from combiner.api.diff import diff
from combiner.api.load import load
from combiner.api.measurement import Measurement
from combiner.api.plotting import plot
from combiner.api.writing import json_schema, new
from combiner.distributions import Level
from combiner.engine.likelihood import Likelihood
from combiner.errors import Location, Problem
from combiner.hepdata.convert import import_hepdata
from combiner.model.changes import Change
from combiner.notices import Notice
from combiner.output.blocks import Table
from combiner.profiles.intervals import Determination, Interval
from combiner.settings import Settings
from combiner.toys.store import Merged, merge_stores

__all__ = [
    "Beyond",
    "Bound",
    "Change",
    "Check",
    "Combination",
    "Comparison",
    "Compatibility",
    "Correlated",
    "Coverage",
    "CoverageCurve",
    "Curve",
    "Declared",
    "Description",
    "Determination",
    "Diff",
    "Estimate",
    "FileSummary",
    "Finding",
    "Fit",
    "Graph",
    "Group",
    "Impact",
    "Interval",
    "Label",
    "Level",
    "Likelihood",
    "Limit",
    "Listing",
    "Location",
    "Measured",
    "Measurement",
    "MeasurementNode",
    "Merged",
    "Notice",
    "Omission",
    "ParameterNode",
    "Plugin",
    "Posterior",
    "Prediction",
    "Problem",
    "Projection",
    "Published",
    "Rate",
    "Region",
    "Report",
    "Reproduced",
    "Reproduction",
    "Result",
    "Scan",
    "Settings",
    "Share",
    "Sheets",
    "Solution",
    "SourceShare",
    "Step",
    "Table",
    "ToyGoodness",
    "ToyRegion",
    "Written",
    "check",
    "describe",
    "diff",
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
