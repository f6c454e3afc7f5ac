"""Results drawn over each other: their axes, their fills and their names."""

from dataclasses import replace

import numpy as np
import pytest

import combiner

CARTESIAN = r"""
    parameters: {xp: {latex: x_+}, yp: {latex: y_+}, xm: {latex: x_-}, ym: {latex: y_-}, phase: {unit: deg}}
    observables:
      a: {value: -0.004, errors: {stat: 0.001}, theory: xp}
      b: {value: 0.001, errors: {stat: 0.001}, theory: yp}
      c: {value: 0.005, errors: {stat: 0.001}, theory: xm}
      d: {value: 0.006, errors: {stat: 0.001}, theory: ym}
      e: {value: 30, errors: {stat: 5}, unit: deg, theory: phase}
"""


def names(figure):
    return [text.get_text() for text in figure.axes[0].get_legend().get_texts()]


@pytest.mark.slow
def test_two_pairs_of_variables_share_axes_with_the_power_of_ten_in_their_labels(write):
    combination = combiner.load(write(CARTESIAN))
    figure = combiner.plot(combination.scan("xp", "yp", points=8), combination.scan("xm", "ym", points=8))
    ax = figure.axes[0]
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("$x_+$, $x_-$ [$10^{-3}$]", "$y_+$, $y_-$ [$10^{-3}$]")
    assert [name.splitlines()[0] for name in names(figure)] == ["($x_+$, $y_+$)", "($x_-$, $y_-$)"]
    figure.draw_without_rendering()
    for axis in (ax.xaxis, ax.yaxis):
        shown = [
            float(text.get_text().strip("$").removeprefix(r"\mathdefault").strip("{}").replace("−", "-"))
            for text in axis.get_ticklabels()
        ]
        assert shown == pytest.approx(1000 * axis.get_ticklocs()) and not axis.get_offset_text().get_visible()


@pytest.mark.parametrize("other", [("yp", "xp"), ("xm", "xp"), ("xm", "phase"), ("xm",)])
def test_contours_with_swapped_axes_or_other_units_are_refused(write, other):
    combination = combiner.load(write(CARTESIAN))
    with pytest.raises(combiner.InputError, match="different axes"):
        combiner.plot(combination.scan("xp", "yp", points=4), combination.scan(*other, points=4))


def test_fills_are_opaque_and_the_narrower_lies_on_top(gaussian):
    scans = [combiner.load(gaussian(0, error)).scan("mu") for error in (1, 3)]
    ax = combiner.plot(*scans).axes[0]
    narrow, wide = ax.collections
    assert narrow.get_facecolor()[0, 3] == wide.get_facecolor()[0, 3] == 1
    assert wide.get_zorder() < narrow.get_zorder() < min(line.get_zorder() for line in ax.lines)


def test_the_curve_reaches_as_far_as_the_toys_grid(gaussian):
    scan = combiner.load(gaussian(0, 1)).scan("mu", range=(-3, 3), points=7, toys=20)
    kept = scan.curve.values < 2
    ax = replace(scan, curve=combiner.Curve(scan.curve.values[kept], scan.curve.delta_chi2[kept])).plot().axes[0]
    assert np.max(ax.lines[0].get_xdata()) == ax.get_xlim()[1] == 3
