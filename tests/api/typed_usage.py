"""What an editor must know about the public interface. mypy checks this file; nothing runs it.

Each `type: ignore` marks a mistake that has to be found: mypy fails if one is not needed.
"""

# mypy: warn-unused-ignores

from typing import assert_type

import numpy as np
from iminuit import Minuit
from matplotlib.figure import Figure
from numpy.typing import NDArray

import combiner


def known_types(combination: combiner.Combination, error: combiner.InputError) -> None:
    fit, scan = combination.fit(), combination.scan("gamma", range=(0, 180), seed=1)
    assert_type(combiner.load("belle_lhcb"), combiner.Combination)
    assert_type(scan.delta_chi2, NDArray[np.float64])
    assert_type(scan.plugin, combiner.Plugin | None)
    assert_type(scan.plot(colours=["red"], log=True), Figure)
    assert_type(fit.correlation, NDArray[np.float64])
    assert_type(fit.covariance, NDArray[np.float64])
    assert_type(fit.parameters["gamma"], combiner.Estimate)
    assert_type(fit.warnings[0], combiner.Notice)
    assert_type(combination.impact("gamma").full, combiner.Determination)
    assert_type(combination.minuit(), Minuit)
    assert_type(combiner.load_result("scan.json"), combiner.Result)
    assert_type(combiner.load_result("scan.json", combiner.Scan), combiner.Scan)
    assert_type(error.problems[0], combiner.Problem)


def mistakes(combination: combiner.Combination, scan: combiner.Scan) -> None:
    combiner.lod("belle_lhcb")  # type: ignore[attr-defined]
    combination.fit(sead=1)  # type: ignore[call-arg]
    combination.scan("gamma", range="abc")  # type: ignore[arg-type]
    combination.table("results", interval=True)  # type: ignore[call-arg]
    combiner.check("belle_lhcb", witout="belle/*")  # type: ignore[call-arg]
    combination.minuit().migrade()  # type: ignore[attr-defined]
    scan.plot(colurs=["red"])  # type: ignore[call-arg]
    combiner.plot(scan, colurs=["red"])  # type: ignore[call-arg]
    scan.chi2_min = 0  # type: ignore[misc]
