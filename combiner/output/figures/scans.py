"""The 1-CL curve of a scan."""

from typing import Any

from matplotlib.figure import Figure

from combiner.inference.scan import ScanResult


def plot_scans(scans: list[ScanResult], ax: Any = None, **options: Any) -> Figure:
    ax = ax or Figure().subplots()
    for scan in scans:
        ax.plot(scan.grid[0], scan.p_value)
    return ax.figure
