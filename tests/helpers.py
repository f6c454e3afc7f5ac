"""What tests of several folders share."""

from pathlib import Path

import combiner
from combiner.profiles.constraint import make_variable
from combiner.toys.planner import ToyPlanner

ROOT = Path(__file__).resolve().parent.parent
FAULTS = ROOT / "tests" / "data" / "faults"
ONE_SIGMA, TWO_SIGMA = 0.6827, 0.9545


def model(write, parameters, *observables, name="m.yaml"):
    """Each observable is (theory, value, error)."""
    lines = [f"  o{i}: {{theory: '{t}', value: {v}, errors: {{e: {e}}}}}" for i, (t, v, e) in enumerate(observables)]
    return combiner.load(write(f"parameters: {parameters}\nobservables:\n" + "\n".join(lines), name))


def planned(combination, name, value):
    """The fitter of toys, and the ensemble at one value of a variable."""
    minima = combination._context({}).minima
    planner = ToyPlanner(minima, [make_variable(minima, name)])
    return planner.fitter(), planner.ensemble(planner.profile([value]))


def ends(pieces, cl=ONE_SIGMA):
    return [end for piece in pieces if piece.cl == cl for end in (piece.lower, piece.upper)]


def holds(new, old):
    """Whether JSON data has all that older data had."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    return len(new) == len(old) and all(map(holds, new, old)) if isinstance(old, list) else new == old


def of_theories(parameters, *rows):
    """The combination of one measurement, whose observables are each a theory and a value."""
    observables = {f"o{i}": {"theory": theory, "value": value} for i, (theory, value) in enumerate(rows)}
    return combiner.load(combiner.Measurement("m", parameters=parameters, observables=observables), jobs=1)


def contour_lines(figure):
    """For each level, innermost first, the unbroken pieces of its contour."""
    found = {}
    for drawn in figure.axes[0].collections:
        if hasattr(drawn, "allsegs") and not drawn.filled:
            found.setdefault(drawn.levels[0], []).extend(drawn.allsegs[0])
    return [found[level] for level in sorted(found)]
