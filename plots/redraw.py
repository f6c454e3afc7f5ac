"""Redraw the gallery: `python plots/redraw.py [FOLDER]`."""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

import combiner
from combiner import plot
from combiner.render.style import LINE_STYLES, new_figure, save_figure

BELLE = {
    r"$D \to K_S^0 \pi^+ \pi^-$": ["belle/b_dk_kspipi_2012"],
    r"$D \to K_S^0 \pi^+ \pi^- \pi^0$": ["belle/b_dk_kspipipi0_2019"],
    "Both": ["belle/b_dk_kspipi_2012", "belle/b_dk_kspipipi0_2019"],
}
# The last bin of w runs to the kinematic limit, just above 1.5.
SPECTRA = {
    "w": ("$w$", 1, 1.5),
    "cos_l": (r"$\cos\theta_\ell$", -1, 1),
    "cos_V": (r"$\cos\theta_V$", -1, 1),
    "chi": (r"$\chi$ [°]", 0, 360),
}


def belle(*variables, **grid):
    """Belle calls gamma phi3."""
    scans = [combiner.load(*targets).scan(*variables, **grid) for targets in BELLE.values()]
    return [replace(s, labels=s.labels | {"gamma": replace(s.labels["gamma"], latex=r"\phi_3")}) for s in scans]


def belle_phi3():
    return plot(*belle("gamma", range=(-40, 140)), labels=list(BELLE), math=True, corner="Belle inputs")


def belle_phi3_r_b():
    scans = belle("gamma", "r_B_DK", range=[(-40, 140), (0, 0.85)], points=90)
    return plot(*scans, labels=list(BELLE), math=True, corner="Belle inputs")


def lhcb_hhpi0():
    modes = combiner.load("lhcb_hhpi0_2022").scan("gamma", "delta_B_DK", range=[(0, 180), (0, 180)], points=90)
    everything = combiner.load("lhcb_2021").scan("gamma", "delta_B_DK", points=30)
    labels = [r"$D \to h h' \pi^0$", "All modes, 2021"]
    return plot(modes, everything, labels=labels, math=True, corner="LHCb inputs")


def belle_lhcb():
    targets = {"Combined": "belle_lhcb", "LHCb": "lhcb_2024", "Belle and Belle II": "belle_2024"}
    scans = [combiner.load(target).scan("gamma", range=(50, 110)) for target in targets.values()]
    return plot(*scans, labels=list(targets))


def world_by_method():
    return combiner.load("world").scan("gamma", by="method").plot()


def world_by_parent():
    return combiner.load("world").scan("gamma", by="parent").plot()


def world_by_experiment():
    return combiner.load("world").scan("gamma", by="experiment").plot()


def triangle():
    return combiner.load("ckm_2026").scan("rhobar", "etabar", by="constraint").plot()


def year_by_year():
    targets = ("lhcb_2021", "lhcb_2024", "lhcb_2025_approximate", "belle_2024")
    scans = [combiner.load(target).scan("gamma", range=(50, 110)) for target in targets]
    return plot(*scans, forest=True)


def spectra():
    fits = {name: combiner.load(f"vcb_{name.lower()}") for name in ("CLN", "BGL")}
    with new_figure((8, 6)) as figure:
        for ax, (variable, (label, low, high)) in zip(figure.subplots(2, 2).flat, SPECTRA.items(), strict=True):
            edges = np.linspace(low, high, 11)
            for pen, (name, combination) in zip(LINE_STYLES, fits.items(), strict=False):
                fit, model = combination.fit(), combination.model
                theory = model.predict(np.array([entry.value for entry in fit.parameters.values()]))
                rows = [i for i, entry in enumerate(model.observables) if entry.name.rpartition("_")[0] == variable]
                key = rf"{name}, $\chi^2$/ndof = {fit.chi2:.1f}/{fit.ndof}"
                ax.stairs(theory[rows], edges, baseline=None, color=pen.colour, ls=pen.line, lw=1.6, label=key)
            centres, errors = (edges[1:] + edges[:-1]) / 2, model.sides[0, rows]
            ax.errorbar(centres, model.values[rows], errors, fmt="ko", markersize=3.5, elinewidth=1, label="Belle")
            ax.set(xlabel=label, ylabel="Fraction of decays", xlim=(low, high), ylim=(0, 0.17))
        title = r"$B \to D^* \ell \nu$"
        figure.legend(*ax.get_legend_handles_labels(), loc="outside upper center", ncols=3, title=title)
    return figure


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent
    world = (world_by_method, world_by_parent, world_by_experiment)
    for draw in (*world, belle_phi3, belle_phi3_r_b, lhcb_hhpi0, belle_lhcb, triangle, year_by_year, spectra):
        save_figure(draw(), folder / f"{draw.__name__}.png")
